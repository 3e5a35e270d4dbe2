"""Small meshes whose answers are known."""

import numpy as np
from scipy.spatial import ConvexHull

from autorig.mesh.normals import area_vectors

CUBE_VERTICES = np.array([(x, y, z) for x in (-1.0, 1) for y in (-1, 1) for z in (-1, 1)])
CUBE_QUADS = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])


def grid(side):
    """Vertices and quads of `side` by `side` points, one apart in the plane z = 0. Vertex y * side + x is (x, y)."""
    y, x = np.divmod(np.arange(side * side), side)
    first = np.flatnonzero((x < side - 1) & (y < side - 1))[:, None]
    return np.c_[x, y, 0 * x].astype(float), first + np.array([0, 1, side + 1, side])


def triangulated(quads):
    return np.vstack([quads[:, :3], quads[:, [0, 2, 3]]])


def sphere(count):
    """The vertices and outward triangles of a unit sphere."""
    step = np.arange(count) + 0.5
    z, turn = 1 - 2 * step / count, np.pi * (3 - np.sqrt(5)) * step
    vertices = np.c_[np.sqrt(1 - z**2) * np.cos(turn), np.sqrt(1 - z**2) * np.sin(turn), z]
    triangles = ConvexHull(vertices).simplices.astype(np.int64)
    inward = (area_vectors(vertices, triangles) * vertices[triangles[:, 0]]).sum(1) < 0
    return vertices, np.where(inward[:, None], triangles[:, ::-1], triangles)
