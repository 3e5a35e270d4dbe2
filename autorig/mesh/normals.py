"""Rows of vectors, and the normals and areas of triangles.

numpy is several times slower along rows of three than along columns, which is why these stand in for its own.
"""

import numpy as np

from autorig.arrays import Floats, Integers

_IN_CACHE = 16_384  # triangles
_CREASE = 0.5  # the cosine beyond which two copies of a vertex are not one surface, as on touching lips


def lengths(vectors: Floats) -> Floats:
    """(...) of (..., 3) vectors. It is several times as fast as np.linalg.norm."""
    return np.asarray(np.sqrt(dot(vectors, vectors)))


def unit(vectors: Floats) -> Floats:
    """(..., 3) vectors at length 1. Zero stays zero."""
    return np.asarray(vectors / np.maximum(lengths(vectors)[..., None], 1e-30))


def dot(first: Floats, second: Floats) -> Floats:
    """(...) products of the rows of two (..., K) arrays. A sum along short rows takes ten times as long."""
    products = first * second
    return np.asarray(products @ np.ones(products.shape[-1], products.dtype))


def cross(first: Floats, second: Floats, axis: int = 1) -> Floats:
    """Cross products of two arrays of one shape, whose vectors lie along this axis. np.cross takes twice as long."""
    products = np.empty(first.shape, np.result_type(first, second))
    one, other, parts = (each.swapaxes(0, axis) for each in (first, second, products))
    for part, left, right in zip(parts, (1, 2, 0), (2, 0, 1), strict=True):
        np.subtract(one[left] * other[right], one[right] * other[left], out=part)
    return products


def put_rows(target: Floats, rows: Integers, values: Floats) -> None:
    """target[rows] = values for a C-ordered target, several times as fast for copying each row as one item."""
    row = np.dtype((np.void, target.strides[0]))
    target.view(row).put(rows, np.ascontiguousarray(values, target.dtype).view(row))


def area_vectors(vertices: Floats, triangles: Integers) -> Floats:
    """(T, 3) normals, each as long as its triangle's area."""
    areas = np.empty((len(triangles), 3), np.result_type(vertices, np.float32))
    for start in range(0, len(triangles), _IN_CACHE):
        rows = slice(start, start + _IN_CACHE)
        first, second, third = (vertices.take(triangles[rows, corner], 0) for corner in range(3))
        areas[rows] = cross(second - first, third - first) / 2
    return areas


def side_lengths(vertices: Floats, triangles: Integers) -> Floats:
    """(3, T) from each corner to the next."""
    first, second, third = (vertices.take(triangles[:, corner], 0) for corner in range(3))
    return np.stack([lengths(second - first), lengths(third - second), lengths(first - third)])


def sum_at_vertices(values: Floats, triangles: Integers, count: int) -> Floats:
    """(count, K) sums of (T, K) values over the triangles at each vertex."""
    corners, sums = np.ascontiguousarray(triangles.T, np.intp), np.zeros((values.shape[1], count))
    for total, column in zip(sums, np.ascontiguousarray(values.T, float), strict=True):
        for corner in corners:
            total += np.bincount(corner, column, count)
    return np.stack(list(sums), axis=1)


def vertex_normals(vertices: Floats, triangles: Integers) -> Floats:
    """(V, 3) unit normals, weighted by area. An unused vertex gets zero."""
    return unit(sum_at_vertices(area_vectors(vertices, triangles), triangles, len(vertices)))


def seam_owners(vertices: Floats, triangles: Integers) -> Integers:
    """(V,) one vertex that stands for all those at the same place on the same surface."""
    normals = vertex_normals(vertices, triangles)
    places = np.ascontiguousarray(vertices + 0.0, np.float64).view(np.uint64)
    mixed = places ^ places >> np.uint64(29)
    _, place = np.unique(mixed @ np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 1], np.uint64), return_inverse=True)
    shared = np.stack([np.bincount(place, column) for column in normals.T], axis=1, dtype=np.float64).take(place, 0)
    smooth = np.flatnonzero(dot(unit(shared - normals), normals) > _CREASE)
    owners, standing = np.arange(len(place)), np.zeros(len(place), np.int64)
    standing[place[smooth]] = smooth
    owners[smooth] = standing[place[smooth]]
    return owners
