"""Rows of vectors, and the normals and areas of triangles."""

import numpy as np

from autorig.arrays import Floats, Integers

_IN_CACHE = 16_384  # triangles
_CREASE = 0.5  # the cosine beyond which two copies of a vertex are not one surface, as on touching lips


def lengths(vectors: Floats) -> Floats:
    """(...) of (..., 3) vectors. It is several times as fast as np.linalg.norm."""
    return np.asarray(np.sqrt(np.einsum("...i,...i->...", vectors, vectors)))


def unit(vectors: Floats) -> Floats:
    """(..., 3) vectors at length 1. Zero stays zero."""
    return np.asarray(vectors / np.maximum(lengths(vectors)[..., None], 1e-30))


def dot(first: Floats, second: Floats) -> Floats:
    """(N,) products of the rows of two (N, 3) arrays."""
    return np.asarray(np.einsum("ij,ij->i", first, second))


def area_vectors(vertices: Floats, triangles: Integers) -> Floats:
    """(T, 3) normals, each as long as its triangle's area."""
    areas = np.empty((len(triangles), 3), np.result_type(vertices, np.float32))
    for start in range(0, len(triangles), _IN_CACHE):
        rows = slice(start, start + _IN_CACHE)
        first, second, third = (vertices.take(triangles[rows, corner], 0) for corner in range(3))
        one, other = second - first, third - first
        for axis, (left, right) in enumerate(((1, 2), (2, 0), (0, 1))):  # np.cross takes twice as long
            areas[rows, axis] = (one[:, left] * other[:, right] - one[:, right] * other[:, left]) / 2
    return areas


def side_lengths(vertices: Floats, triangles: Integers) -> Floats:
    """(3, T) from each corner to the next."""
    first, second, third = (vertices.take(triangles[:, corner], 0) for corner in range(3))
    return np.stack([lengths(second - first), lengths(third - second), lengths(first - third)])


def sum_at_vertices(values: Floats, triangles: Integers, count: int) -> Floats:
    """(count, K) sums of (T, K) values over the triangles at each vertex."""
    flat = triangles.ravel()
    return np.stack([np.bincount(flat, np.repeat(column, 3), count) for column in values.T], axis=1)


def vertex_normals(vertices: Floats, triangles: Integers) -> Floats:
    """(V, 3) unit normals, weighted by area. An unused vertex gets zero."""
    return unit(sum_at_vertices(area_vectors(vertices, triangles), triangles, len(vertices)))


def seam_owners(vertices: Floats, triangles: Integers) -> Integers:
    """(V,) one vertex that stands for all those at the same place on the same surface."""
    normals = vertex_normals(vertices, triangles)
    places = np.ascontiguousarray(vertices + 0.0, np.float64).view(np.uint64)
    mixed = places ^ places >> np.uint64(29)
    _, place = np.unique(mixed @ np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 1], np.uint64), return_inverse=True)
    shared = np.stack([np.bincount(place, column) for column in normals.T], axis=1, dtype=np.float64)[place]
    smooth = np.flatnonzero((unit(shared - normals) * normals).sum(1) > _CREASE)
    owners, standing = np.arange(len(place)), np.zeros(len(place), np.int64)
    standing[place[smooth]] = smooth
    owners[smooth] = standing[place[smooth]]
    return owners
