"""Polygons for the parts that are generated as rings or rows of vertices."""

from dataclasses import replace

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.mesh.material import Material
from autorig.mesh.record import Mesh


def grid_quads(index: Integers) -> Integers:
    """(F, 4) quads over (rows, columns) vertex indices. Normals are along column step x row step."""
    return np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1).reshape(-1, 4)


def polygons(vertices: Floats, uvs: Floats, quads: Integers, *, group: str, material: Material) -> Mesh:
    """A mesh with a UV for each vertex. A quad that repeats a vertex, as at a pole, becomes a triangle."""
    kept = quads != np.roll(quads, 1, axis=1)
    mesh = Mesh.from_faces(vertices, quads, uvs=uvs, group=group, material=material)
    return replace(mesh, corners=quads[kept], corner_uvs=quads[kept], sizes=kept.sum(1))


def ring_quads(rings: int, around: int, *, closed_end: bool = True) -> Integers:
    """(F, 4) quads from a pole, which is vertex 0, through rings of vertices to a last pole, if the end is closed.

    They face outward when the rings run anticlockwise as seen from outside the first pole.
    """
    index = 1 + np.arange(rings)[:, None] * around + np.arange(around, -1, -1) % around
    rows = [np.zeros((1, around + 1), np.int64), index]
    if closed_end:
        rows.append(np.full((1, around + 1), 1 + rings * around))
    return grid_quads(np.vstack(rows))
