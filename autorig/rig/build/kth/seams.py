"""Closes the seams of a KTH model, but not the slit between its lips, which the clusters mark. Lengths are cm."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.fields import adjacency, edge_lengths
from autorig.mesh.topology import edge_keys, half_edges, label_connected

_SAME_PLACE = 1e-4
_NEAR_THE_LIP_LINE = 0.4  # the slit curves between the clusters, but no farther than this


def close_seams(vertices: Floats, triangles: Integers, on_jaw: Flags, lip_line: Floats) -> Integers:
    """(V,) the first copy of each vertex. Copies are the ends of border edges that lie on each other.

    (T,) `on_jaw` marks the triangles known to be below the (N, 3) `lip_line`, which runs from corner to corner.
    """
    starts, ends = half_edges(triangles)
    _, edge, shared = np.unique(edge_keys(starts, ends), return_inverse=True, return_counts=True)
    border = np.flatnonzero(shared[edge] == 1)
    if not len(border):
        return np.arange(len(vertices))
    pairs = np.stack([starts[border], ends[border]], axis=1)
    cells, places = np.unique(np.rint(vertices[pairs.ravel()] / _SAME_PLACE), axis=0, return_inverse=True)
    places = places.reshape(-1, 2)
    backward = places[:, 0] > places[:, 1]
    pairs[backward], places[backward] = pairs[backward, ::-1], places[backward, ::-1]
    rise = vertices[triangles[border // 3], 1].mean(1) - vertices[pairs, 1].mean(1)
    lower_lip = _on_lip_line(cells * _SAME_PLACE, places, lip_line) & (on_jaw[border // 3] | (rise < 0))
    _, first, seam = np.unique(2 * edge_keys(*places.T) + lower_lip, return_index=True, return_inverse=True)
    labels = label_connected(pairs.ravel(), pairs[first[seam]].ravel(), len(vertices))
    return np.asarray(np.unique(labels, return_index=True)[1][labels])


def _on_lip_line(positions: Floats, edges: Integers, lip_line: Floats) -> Flags:
    """(E,) which of these edges make the slit between the lips: the way from its middle to each corner."""
    order = np.argsort(lip_line[:, 0])
    expected = np.stack(
        [np.interp(positions[:, 0], lip_line[order, 0], column) for column in lip_line[order].T], axis=1
    )
    astray = np.linalg.norm(positions - expected, axis=1)
    near = np.unique(edges[(astray[edges] < _NEAR_THE_LIP_LINE).all(1) & (edges[:, 0] != edges[:, 1])], axis=0)
    on_line = np.zeros(len(positions), bool)
    if len(near):
        costs = edge_lengths(positions, near) * (1 + astray[near].sum(1) / 0.05)
        start = near.flat[np.linalg.norm(positions[near.ravel()] - lip_line[len(lip_line) // 2], axis=1).argmin()]
        way, previous = dijkstra(adjacency(near, len(positions), costs), indices=start, return_predecessors=True)
        reached = np.flatnonzero(np.isfinite(way))
        for corner in lip_line[[0, -1]]:
            place = reached[np.linalg.norm(positions[reached] - corner, axis=1).argmin()]
            while place >= 0:
                on_line[place], place = True, previous[place]
    along = np.abs(positions[edges[:, 0]] - positions[edges[:, 1]])
    return np.asarray(on_line[edges].all(1) & (along[:, 0] > along[:, 1] / 2))
