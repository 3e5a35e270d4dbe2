"""PLY meshes: polygons or triangle strips, colours, and UVs on vertices or on faces."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.errors import InputError
from autorig.formats.meshes.arrays import (
    bare_mesh,
    check_corners,
    check_vertices,
    corner_mean,
    unit_colours,
    unstrip,
    whole_numbers,
)
from autorig.formats.meshes.images import TextureShelf
from autorig.formats.meshes.ply_elements import Element, read_elements
from autorig.formats.meshes.point_clouds import surface_of_points
from autorig.mesh.material import Material
from autorig.mesh.record import Mesh

_COLOUR_NAMES = ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
_UV_NAMES = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")


def read_ply(path: Path, data: bytes, notes: list[str]) -> Mesh:
    """The mesh in `data`. What the user should know is added to `notes`."""
    elements, comments = read_elements(path, data)
    points = elements.get("vertex", Element("vertex", 0))
    vertices = _columns(points, "x y z")
    if vertices is None or not len(vertices):
        raise InputError(f"{path}: this is not a mesh: it has no vertices with x, y and z. Export the head again.")
    faces = elements.get("face", Element("face", 0))
    corners, sizes = _index_lists(faces)
    strips, strip_sizes = _index_lists(elements.get("tristrips", Element("tristrips", 0)))
    if not len(corners) and not len(strips):
        if faces.count:
            raise InputError(f"{path}: its faces have no list of vertex_indices. Export the mesh again.")
        return surface_of_points(path, vertices, _columns(points, "nx ny nz"), _colours(points), notes)
    check_vertices(path, vertices, points.lines)
    check_corners(path, corners, sizes, len(vertices), faces.lines)
    mesh = _painted(bare_mesh(vertices, corners, sizes), points, faces)
    mesh = _textured(path, mesh, faces, comments, notes)
    if len(strips):
        triangles = unstrip(np.insert(strips, np.cumsum(strip_sizes), -1))
        check_corners(path, triangles.ravel(), np.full(len(triangles), 3), len(vertices))
        per_vertex = _columns(points, *_UV_NAMES) is not None and "texcoord" not in faces.lengths
        mesh = replace(
            mesh,
            corners=np.r_[mesh.corners, triangles.ravel()],
            sizes=np.r_[mesh.sizes, np.full(len(triangles), 3)],
            corner_uvs=np.r_[mesh.corner_uvs, triangles.ravel() if per_vertex else np.full(triangles.size, -1)],
            face_groups=np.pad(mesh.face_groups, (0, len(triangles))),
            face_materials=np.pad(mesh.face_materials, (0, len(triangles))),
        )
    return mesh


def _columns(element: Element, *spellings: str) -> Floats | None:
    """(N, K) values of the first set of K properties that the element has."""
    for names in map(str.split, spellings):
        if all(name in element.values and name not in element.lengths for name in names):
            return np.stack([element.values[name] for name in names], axis=1).astype(np.float64)
    return None


def _index_lists(element: Element) -> tuple[Integers, Integers]:
    """(C,) indices and (F,) their lists' lengths."""
    for name in ("vertex_indices", "vertex_index"):
        if name in element.lengths:
            return whole_numbers(element.values[name]), element.lengths[name]
    return np.zeros(0, np.int64), np.zeros(0, np.int64)


def _colours(element: Element) -> Floats | None:
    values = _columns(element, *_COLOUR_NAMES)
    if values is None:
        return None
    in_bytes = any(each.kind == "B" for each in element.properties if each.name in ("red", "diffuse_red", "r"))
    return np.clip(np.nan_to_num(values) / 255, 0, 1) if in_bytes else unit_colours(values)


def _painted(mesh: Mesh, points: Element, faces: Element) -> Mesh:
    """With the colours of its vertices, or else of its faces, and the UVs of its faces, or else of its vertices."""
    colours = _colours(points)
    if colours is None and len(mesh.sizes) and (face_colours := _colours(faces)) is not None:
        colours = corner_mean(mesh, face_colours)
    lengths = faces.lengths.get("texcoord")
    if lengths is not None and len(lengths) == len(mesh.sizes) > 0:
        mapped = lengths == 2 * mesh.sizes
        pairs = np.nan_to_num(
            faces.values["texcoord"][np.repeat(mapped, lengths)].astype(np.float64), posinf=0, neginf=0
        )
        shared, rows = np.unique(pairs.view(np.complex128), return_inverse=True)  # equal UVs are no seam
        corner_uvs = np.full(len(mesh.corners), -1)
        corner_uvs[np.repeat(mapped, mesh.sizes)] = rows
        return replace(mesh, colours=colours, uvs=shared.view(np.float64).reshape(-1, 2), corner_uvs=corner_uvs)
    if (uvs := _columns(points, *_UV_NAMES)) is not None:
        return replace(mesh, colours=colours, uvs=np.nan_to_num(uvs, posinf=0, neginf=0), corner_uvs=mesh.corners)
    return replace(mesh, colours=colours)


def _textured(path: Path, mesh: Mesh, faces: Element, comments: list[str], notes: list[str]) -> Mesh:
    """With a material for each `comment TextureFile`, chosen by the faces' `texnumber`."""
    files = [comment[12:] for comment in comments if comment.lower().startswith("texturefile ")]
    if not files or not len(mesh.uvs):
        return mesh
    shelf = TextureShelf(notes)
    materials = [Material(name=f"material_{index}", texture=shelf.load(path, file)) for index, file in enumerate(files)]
    numbers = _columns(faces, "texnumber")
    if numbers is not None and len(numbers) == len(mesh.sizes):
        mesh = replace(mesh, face_materials=np.clip(np.nan_to_num(numbers[:, 0]), 0, len(files) - 1).astype(np.int64))
    return replace(mesh, materials=tuple(materials))
