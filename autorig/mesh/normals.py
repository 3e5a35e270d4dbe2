"""Rows of vectors, and the normals and areas of triangles."""

import numpy as np

from autorig.arrays import Floats, Integers


def lengths(vectors: Floats) -> Floats:
    """(...) of (..., 3) vectors. It is several times as fast as np.linalg.norm."""
    return np.asarray(np.sqrt(np.einsum("...i,...i->...", vectors, vectors)))


def unit(vectors: Floats) -> Floats:
    """(..., 3) vectors at length 1. Zero stays zero."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30))


def dot(first: Floats, second: Floats) -> Floats:
    """(N,) products of the rows of two (N, 3) arrays."""
    return np.asarray(np.einsum("ij,ij->i", first, second))


def area_vectors(vertices: Floats, triangles: Integers) -> Floats:
    """(T, 3) normals, each as long as its triangle's area."""
    first, second, third = (vertices.take(triangles[:, corner], 0) for corner in range(3))
    return np.asarray(np.cross(second - first, third - first) / 2)


def sum_at_vertices(values: Floats, triangles: Integers, count: int) -> Floats:
    """(count, K) sums of (T, K) values over the triangles at each vertex."""
    flat = triangles.ravel()
    return np.stack([np.bincount(flat, np.repeat(column, 3), count) for column in values.T], axis=1)


def vertex_normals(vertices: Floats, triangles: Integers) -> Floats:
    """(V, 3) unit normals, weighted by area. An unused vertex gets zero."""
    return unit(sum_at_vertices(area_vectors(vertices, triangles), triangles, len(vertices)))
