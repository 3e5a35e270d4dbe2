"""Point clouds, which become meshes by screened Poisson reconstruction (Kazhdan and Hoppe, 2013) in open3d."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.extras import MissingExtraError
from autorig.formats.files import limits
from autorig.formats.files.numbers import read_rows
from autorig.formats.files.text import plain_lines
from autorig.formats.meshes.arrays import unit_colours
from autorig.mesh.record import Mesh

_FEWEST_POINTS = 500
_MOST_POINTS = 200_000  # larger clouds are thinned to this
_NEIGHBOURS = 16  # a point's reach is the distance to the last of so many
_STRAY_REACH = 4  # times the usual reach


def read_xyz(path: Path, data: bytes, notes: list[str]) -> Mesh:
    """Rows of x, y and z, which a normal and a colour may follow in either order."""
    text = plain_lines(data).encode().replace(b";", b" ")
    start = re.search(rb"(?m)^ *[-+.\d][^ \n]* +[-+.\d][^ \n]* +[-+.\d]|^ *[-+.\d]+,[-+.\d]", text)  # after any titles
    if start is None:
        raise InputError(f"{path}: this is not a point cloud. Give a row of x, y and z for each point.")
    first = 1 + text.count(b"\n", 0, start.start())
    rows = read_rows(path, text[start.start() :], np.arange(first, 1 + text.count(b"\n"))).filled()
    if (short := rows.counts < 3).any():
        raise InputError(f"{path}, line {rows.lines[short.argmax()]}: a point needs x, y and z. Export it again.")
    normals = colours = None
    width = int(rows.counts.min())
    for column in range(4 if width in (7, 10) else 3, min(width, 10) - 2, 3):  # the odd column is an intensity
        values = np.nan_to_num(rows.columns(column, 3)).clip(-1e6, 1e6)
        if np.mean(np.abs(np.linalg.norm(values, axis=1) - 1) < 0.01) > 0.9:
            normals = values
        elif values.min() >= 0:
            colours = unit_colours(values)
    return surface_of_points(path, rows.columns(0, 3), normals, colours, notes)


def read_pcd(path: Path, data: bytes, notes: list[str]) -> Mesh:
    """The Point Cloud Library's format, which open3d reads."""
    count = re.search(rb"(?m)^POINTS +(\d{1,18})\s", data[:4096])
    if count is None or int(count[1]) > 16 * len(data):
        raise InputError(f"{path}: this is not a PCD point cloud, or it is cut short. Export it again.")
    open3d = _open3d(path)
    with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
        cloud = open3d.io.read_point_cloud(str(path), format="pcd")
    if not cloud.has_points():
        raise InputError(f"{path}: no points can be read from this PCD file. Export it again.")
    normals = np.asarray(cloud.normals) if cloud.has_normals() else None
    colours = np.asarray(cloud.colors) if cloud.has_colors() else None
    return surface_of_points(path, np.asarray(cloud.points), normals, colours, notes)


def surface_of_points(
    path: Path, points: Floats, normals: Floats | None, colours: Floats | None, notes: list[str]
) -> Mesh:
    """A surface through (N, 3) points, open where they have a gap. NaN, a depth camera's "no reading", is skipped."""
    from scipy.spatial import KDTree

    kept = np.flatnonzero((np.abs(points) < limits.COORDINATE).all(1))
    kept = np.sort(np.random.default_rng(0).permutation(kept)[:_MOST_POINTS])
    kept = kept[np.unique(points[kept], axis=0, return_index=True)[1]]
    if len(kept) < _FEWEST_POINTS:
        raise InputError(
            f"{path}: the file has no faces, and {len(kept)} points are too few to make a surface. "
            f"Give a mesh, or a cloud of at least {_FEWEST_POINTS} points."
        )
    reach = KDTree(points[kept]).query(points[kept], [_NEIGHBOURS])[0][:, 0]
    near = reach <= _STRAY_REACH * np.median(reach)
    kept, reach = kept[near], reach[near]
    centre, size = points[kept].mean(0), float(np.ptp(points[kept], axis=0).max())
    if np.linalg.svd(points[kept] - centre, compute_uv=False)[2] <= 1e-4 * size * np.sqrt(len(kept)):
        raise InputError(f"{path}: the file has no faces, and its points lie in one plane. Give a 3D scan.")
    local, reach = (points[kept] - centre) / size, reach / size  # open3d reconstructs in single precision
    vertices, triangles = _poisson(path, local, None if normals is None else normals[kept], float(np.median(reach)))
    distances, nearest = KDTree(local).query(vertices)
    triangles = triangles[(distances < 0.8 * reach[nearest])[triangles].all(1)]
    if not len(triangles):
        raise InputError(f"{path}: no surface fits these points. Make a mesh in the scanner's software.")
    used, corners = np.unique(triangles.ravel(), return_inverse=True)
    notes.append(f"{path.name} is a point cloud, so a surface of {len(triangles):,} triangles was made from it.")
    return Mesh.from_faces(
        vertices[used] * size + centre,
        corners.reshape(-1, 3),
        colours=None if colours is None else colours[kept[nearest[used]]],
    )


def _poisson(path: Path, points: Floats, normals: Floats | None, reach: float) -> tuple[Floats, Any]:
    """(V, 3) vertices and (T, 3) triangles through (N, 3) points that span 1."""
    open3d = _open3d(path)
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    try:
        with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
            if normals is not None and (np.abs(normals) < 1e6).all() and np.mean(normals.any(1)) > 0.9:
                cloud.normals = open3d.utility.Vector3dVector(normals)
            else:
                cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(_NEIGHBOURS))
                cloud.orient_normals_consistent_tangent_plane(_NEIGHBOURS)
                found = np.asarray(cloud.normals)
                cloud.normals = open3d.utility.Vector3dVector(found if np.vdot(found, points) > 0 else -found)
            cloud.normalize_normals()
            depth = int(np.clip(np.ceil(np.log2(3 / reach)), 5, 9))  # cells about as wide as the gaps between points
            surface, _ = open3d.geometry.TriangleMesh.create_from_point_cloud_poisson(cloud, depth, n_threads=1)
    except RuntimeError:
        raise InputError(f"{path}: no surface fits these points. Make a mesh in the scanner's software.") from None
    return np.array(surface.vertices), np.array(surface.triangles)


def _open3d(path: Path) -> Any:
    try:
        import open3d
    except ModuleNotFoundError:
        raise MissingExtraError(
            f"{path}: the file has no faces, and point clouds need open3d. "
            'In autorig\'s folder, run: pip install ".[points]"'
        ) from None
    except (ImportError, OSError) as error:
        raise MissingExtraError(
            f"{path}: point clouds need open3d, which does not load ({error}).\n"
            "On Debian or Ubuntu, run: apt install libgl1 libegl1 libusb-1.0-0 libidn2-0"
        ) from None
    return open3d
