"""Values that vary smoothly over a mesh: edge distance, harmonic fill, smoothing and sums."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import splu

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.normals import lengths


def adjacency(edges: Integers, count: int, weights: Floats | None = None) -> sparse.csr_array:
    """The symmetric (count, count) matrix with the weight, 1 by default, of each of (E, 2) distinct edges."""
    values = np.ones(len(edges)) if weights is None else weights
    half = sparse.csr_array((values, (edges[:, 0], edges[:, 1])), shape=(count, count))
    return half + half.T


def edge_lengths(vertices: Floats, edges: Integers) -> Floats:
    return np.asarray(lengths(vertices.take(edges[:, 0], 0) - vertices.take(edges[:, 1], 0)) + 1e-9)


def laplacian(graph: sparse.csr_array) -> sparse.csr_array:
    """Degree less adjacency, so positive semi-definite."""
    return sparse.csr_array(sparse.diags_array(graph.sum(1)) - graph)


def averaging(graph: sparse.csr_array) -> sparse.csr_array:
    """The matrix that replaces each value by the weighted mean of its neighbours."""
    return sparse.csr_array(sparse.diags_array(1 / np.maximum(graph.sum(1), 1e-30)) @ graph)


def edge_distance(lengths: sparse.csr_array, sources: Integers, limit: float = np.inf) -> Floats:
    """(V,) the shortest way along edges to any source; infinite beyond `limit`."""
    return np.asarray(dijkstra(lengths, indices=sources, min_only=True, limit=limit))


def factorise(matrix: sparse.sparray) -> Callable[[Floats], Floats]:
    """A solver for a symmetric positive definite matrix. Without `relax=1` SuperLU can be fifty times slower."""
    options = {"SymmetricMode": True}
    solve: Callable[[Floats], Floats] = splu(
        sparse.csc_array(matrix),
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        relax=1,
        panel_size=1,
        options=options,
    ).solve
    return solve


def harmonic_fill(graph: sparse.csr_array, known: Flags, values: Floats) -> Floats:
    """(V, ...) values, the unknown ones each the mean of its neighbours. A piece with no known value gets zero."""
    filled = np.array(values, float)
    free = np.flatnonzero(~known)
    if len(free):
        filled[free] = 0
        rows = laplacian(graph)[free]
        filled[free] = factorise(rows[:, free] + 1e-9 * sparse.eye_array(len(free)))(-(rows @ filled))
    return filled


def smooth(graph: sparse.csr_array, values: Floats, steps: int) -> Floats:
    """(V, ...) values after `steps` half-way moves toward the mean of their neighbours."""
    mean = averaging(graph)
    for _ in range(steps):
        values = (values + mean @ values) / 2
    return values


def corner_sums(triangles: Integers, count: int) -> sparse.csc_array:
    """The (count, T) matrix that sums values over the (T, 3) triangles at each vertex, in single precision.

    It pays for many columns. `sum_at_vertices` suits a few, and needs no scipy.
    """
    starts, corners = np.arange(0, triangles.size + 1, 3, dtype=np.int32), np.asarray(triangles, np.int32).ravel()
    return sparse.csc_array((np.ones(triangles.size, np.float32), corners, starts), (count, len(triangles)))
