"""What the mesh readers share. `lines` give the line of each vertex or polygon, where a file has lines."""

import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.mesh.record import DEFAULT_MATERIAL, Mesh, join


def check_vertices(path: Path, vertices: Floats, lines: Integers | None = None) -> None:
    """Refuse (V, 3) positions that are not all finite."""
    sound = np.abs(vertices) < limits.COORDINATE
    if not sound.all():
        place = _place(path, "vertex", int(sound.all(1).argmin()), lines)
        raise InputError(f"{place}: a coordinate is NaN, infinite or huge. Remove that vertex, or export again.")


def check_corners(path: Path, corners: Integers, sizes: Integers, count: int, lines: Integers | None = None) -> None:
    """Refuse polygons of (F,) sizes whose (C,) corners are not among the `count` vertices."""
    limits.check_triangles(path, int(np.maximum(sizes - 2, 0).sum()))
    wrong = (corners < 0) | (corners >= count)
    if wrong.any():
        face = int(np.searchsorted(np.cumsum(sizes), wrong.argmax(), "right"))
        raise InputError(
            f"{_place(path, 'face', face, lines)}: a vertex index is out of range; the file has {count:,} vertices. "
            "Export the mesh again."
        )


def unstrip(indices: Integers) -> Integers:
    """(T, 3) triangles of strips that -1 separates. Those that only join two strips are left out."""
    places = np.arange(len(indices))
    odd = (places - np.maximum.accumulate(np.where(indices == -1, places + 1, 0)))[:-2] % 2 == 1
    first, second, third = indices[:-2], indices[1:-1], indices[2:]
    triangles = np.stack([np.where(odd, second, first), np.where(odd, first, second), third], axis=1)
    return np.asarray(triangles[(triangles != -1).all(1) & (first != second) & (second != third) & (first != third)])


def whole_numbers(values: Floats | Integers) -> Integers:
    """Indices or counts that may be stored as floats. What is no whole number becomes -2, which no range holds."""
    if values.dtype.kind == "f":
        values = np.where((np.abs(values) < 2**53) & (values == np.floor(values)), values, -2)
    return values.astype(np.int64)


def unit_colours(values: Floats) -> Floats:
    """(V, 3) colours from 0 to 1, from values that run to 1, to 255 or to 65,535."""
    values = np.nan_to_num(values, nan=0, posinf=0, neginf=0)
    top = values.max(initial=0)
    return np.asarray(np.clip(values / (1 if top < 2 else 255 if top < 256 else 65535), 0, 1))


def bare_mesh(vertices: Floats, corners: Integers, sizes: Integers) -> Mesh:
    """Polygons in one group, with no UVs and the default material."""
    return Mesh(
        vertices=vertices,
        corners=corners,
        sizes=sizes,
        uvs=np.zeros((0, 2)),
        corner_uvs=np.full(len(corners), -1),
        face_groups=np.zeros(len(sizes), np.int64),
        groups=("default",),
        face_materials=np.zeros(len(sizes), np.int64),
        materials=(DEFAULT_MATERIAL,),
    )


def placed(mesh: Mesh, matrices: Floats) -> Mesh:
    """The mesh under a (4, 4) matrix, or (V, 4, 4) one for each vertex. A mirror image stays right way out."""
    linear = matrices[..., :3, :3]
    moved = mesh.moved((linear @ mesh.vertices[..., None])[..., 0] + matrices[..., :3, 3])
    mirrored = np.broadcast_to(np.linalg.det(linear) < 0, len(mesh.vertices))[mesh.corners]
    return moved.reversed(np.ones(len(mesh.sizes), bool)) if 2 * mirrored.sum() > len(mirrored) else moved


def polygons_of(indices: Integers) -> tuple[Integers, Integers]:
    """(C,) corners and (F,) sizes of polygons that -1 separates."""
    sizes = np.diff(np.r_[-1, np.flatnonzero(indices == -1), len(indices)]) - 1
    return indices[indices != -1], sizes[sizes > 0]


def with_corner_colours(mesh: Mesh, colours: Floats) -> Mesh:
    """The mesh with (C, 3) colours of its corners on its vertices."""
    on_vertices = np.ones((len(mesh.vertices), 3))
    on_vertices[mesh.corners] = unit_colours(colours)
    return replace(mesh, colours=on_vertices)


def with_corner_uvs(mesh: Mesh, uvs: Floats, rows: Integers) -> Mesh:
    """The mesh with (C,) rows of (U, 2) UVs. A corner whose row is out of range has none."""
    rows = np.where((rows >= 0) & (rows < len(uvs)), rows, -1).reshape(len(mesh.corners))
    return replace(mesh, uvs=np.nan_to_num(uvs, posinf=0, neginf=0).clip(-1e6, 1e6), corner_uvs=rows)


def scene_of(path: Path, parts: Sequence[Mesh]) -> Mesh:
    """One mesh of a scene's placed parts."""
    if not parts:
        raise InputError(f"{path}: the scene has no faces. Export the head as a mesh.")
    mesh = join(parts)
    check_vertices(path, mesh.vertices)
    return mesh


@contextmanager
def damage_reported(path: Path, kind: str) -> Iterator[None]:
    """A damaged file raises the errors of plain lookups, such as KeyError. Within this block they become ours."""
    try:
        with np.errstate(all="ignore"):
            yield
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
        RecursionError,
        struct.error,
        zlib.error,
    ):
        raise InputError(f"{path}: this is not {kind}, or it is damaged or cut short. Export it again.") from None


def corner_mean(mesh: Mesh, face_colours: Floats) -> Floats:
    """(V, 3) the mean of the (F, 3) colours of the polygons round each vertex."""
    count = len(mesh.vertices)
    totals = [np.bincount(mesh.corners, np.repeat(channel, mesh.sizes), count) for channel in face_colours.T]
    return np.asarray(np.stack(totals, axis=1) / np.maximum(np.bincount(mesh.corners, minlength=count), 1)[:, None])


def _place(path: Path, noun: str, index: int, lines: Integers | None) -> str:
    return f"{path}, {noun} {index}" if lines is None else f"{path}, line {lines[index]}"
