"""Splits long edges, so that a coarse mesh can bend. Its shape, its colours and its vertices' numbers stay."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.normals import side_lengths
from autorig.mesh.record import Mesh
from autorig.mesh.topology import edge_keys


def refined(mesh: Mesh, faces: Flags, too_long: Callable[[Floats, Floats], Flags], short: float = 0) -> Mesh:
    """With edges of the (F,) flagged polygons halved until none is too long. Polygons that are split become triangles.

    `too_long` is given the (N, 3) middles and (N,) lengths of edges. As that alone decides, seams stay closed.
    It is not asked about edges that are no longer than `short`.
    """
    points = mesh.vertices if mesh.colours is None else np.c_[mesh.vertices, mesh.colours]
    uvs = mesh.uvs
    point_halves: dict[int, int] = {}
    uv_halves: dict[int, int] = {}

    def excess(triangles: Integers) -> Floats:
        starts, ends = points[triangles.ravel(), :3], points[np.roll(triangles, -1, axis=1).ravel(), :3]
        lengths = np.linalg.norm(ends - starts, axis=1)
        return np.asarray((lengths * too_long((starts + ends) / 2, lengths)).reshape(-1, 3))

    suspect = np.flatnonzero(side_lengths(mesh.vertices, mesh.triangles).max(0) > short)
    split = faces & (np.bincount(mesh.triangle_faces[suspect], excess(mesh.triangles[suspect]).any(1), len(faces)) > 0)
    chosen = split[mesh.triangle_faces]
    triangles, rows, owners = (
        mesh.triangles[chosen],
        mesh.corner_uvs[mesh.triangle_corners[chosen]],
        mesh.triangle_faces[chosen],
    )
    while (sides := excess(triangles)).any():
        long = np.flatnonzero(sides.any(1))
        order = (sides[long].argmax(1)[:, None] + np.arange(3)) % 3  # the longest side first
        corners, corner_rows = (np.take_along_axis(each[long], order, 1) for each in (triangles, rows))
        points, middles = _halved(points, corners, point_halves)
        mapped, middle_rows = corner_rows.min(1) >= 0, np.full(len(long), -1)
        uvs, middle_rows[mapped] = _halved(uvs, corner_rows[mapped], uv_halves)
        triangles, rows = _in_two(triangles, corners, middles, long), _in_two(rows, corner_rows, middle_rows, long)
        owners = np.r_[owners, owners[long]]
    whole = np.repeat(~split, mesh.sizes)
    owners = np.r_[np.flatnonzero(~split), owners]
    return replace(
        mesh,
        vertices=points[:, :3],
        colours=None if mesh.colours is None else points[:, 3:],
        uvs=uvs,
        corners=np.r_[mesh.corners[whole], triangles.ravel()],
        corner_uvs=np.r_[mesh.corner_uvs[whole], rows.ravel()],
        sizes=np.r_[mesh.sizes[~split], np.full(len(triangles), 3)],
        face_groups=mesh.face_groups[owners],
        face_materials=mesh.face_materials[owners],
    )


def _halved(values: Floats, corners: Integers, known: dict[int, int]) -> tuple[Floats, Integers]:
    """The values with a row for the middle of each first side that is not yet `known`, and (N,) those rows."""
    count, keys = len(known), edge_keys(corners[:, 0], corners[:, 1]).tolist()
    rows = np.array([known.setdefault(key, len(values) + len(known) - count) for key in keys], np.int64)
    grown = np.pad(values, ((0, len(known) - count), (0, 0)))
    grown[rows] = (values[corners[:, 0]] + values[corners[:, 1]]) / 2
    return grown, rows


def _in_two(triangles: Integers, turned: Integers, middles: Integers, chosen: Integers) -> Integers:
    """With each chosen triangle replaced by one half, and its other half added."""
    halves = triangles.copy()
    halves[chosen] = np.c_[turned[:, 0], middles, turned[:, 2]]
    return np.vstack([halves, np.c_[middles, turned[:, 1:]]])
