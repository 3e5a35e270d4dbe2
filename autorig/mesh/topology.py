"""How triangles hang together: edges, borders, pieces, welding and winding."""

import numpy as np

from autorig.arrays import Flags, Floats, Integers


def half_edges(faces: Integers) -> tuple[Integers, Integers]:
    """The start and end vertices of every side of (F, K) faces, face after face."""
    starts = faces.ravel()
    ends = np.roll(starts, -1)
    ends[faces.shape[1] - 1 :: faces.shape[1]] = faces[:, 0]
    return starts, ends


def edge_keys(starts: Integers, ends: Integers) -> Integers:
    """One number for each edge, the same in both directions."""
    return np.asarray(np.minimum(starts, ends).astype(np.int64) << 32 | np.maximum(starts, ends))


def unique_edges(faces: Integers) -> tuple[Integers, Integers]:
    """The (E, 2) edges of (F, K) faces, and (E,) how many faces share each."""
    keys, counts = np.unique(edge_keys(*half_edges(faces)), return_counts=True)
    return np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1), counts


def border_vertices(faces: Integers, count: int) -> Flags:
    """(count,) which vertices lie on an edge that only one face has."""
    keys = np.sort(edge_keys(*half_edges(faces)))  # `unique_edges` takes up to twice as long
    new = np.r_[True, keys[1:] != keys[:-1], True][: len(keys) + 1]
    single, border = keys.compress(new[1:] & new[:-1]), np.zeros(count, bool)
    border[single >> 32] = border[single & 0xFFFFFFFF] = True
    return border


def touching(triangles: Integers, vertices: Flags) -> Flags:
    """(T,) which triangles have one of the (V,) flagged vertices."""
    flags = vertices.take(triangles)
    return np.asarray(flags[:, 0] | flags[:, 1] | flags[:, 2])


def label_connected(first: Integers, second: Integers, count: int) -> Integers:
    """(count,) a label for each node, shared by those that the pairs (first, second) connect.

    Labels are in the order of their lowest nodes. Each node follows its lowest neighbour, and the clumps that this
    makes are joined in the same way.
    """
    nodes = np.arange(count)
    leaders = nodes.copy()
    np.minimum.at(leaders, np.maximum(first, second), np.minimum(first, second).astype(leaders.dtype, copy=False))
    while not np.array_equal(further := leaders.take(leaders), leaders):
        leaders = further
    roots = leaders == nodes
    clumps = (np.cumsum(roots, dtype=np.int32) - 1).take(leaders)
    one, other = clumps.take(first), clumps.take(second)
    apart = np.flatnonzero(one != other)
    if not len(apart):
        return clumps
    return label_connected(one.take(apart), other.take(apart), int(roots.sum())).take(clumps)


def vertex_pieces(faces: Integers, count: int) -> Integers:
    """(count,) a label for each vertex, shared within a connected piece."""
    return label_connected(faces[:, :-1].ravel(), faces[:, 1:].ravel(), count)


def weld(vertices: Floats, triangles: Integers, tolerance: float) -> Integers:
    """(V,) the first copy of each vertex. Only vertices on a border are joined.

    So seams and triangle soup close, while lips that touch, or lids that lie on an eyeball, stay apart.
    """
    copies = np.arange(len(vertices))
    border = np.flatnonzero(border_vertices(triangles, len(vertices)))
    cells = np.rint(vertices[border] / tolerance).astype(np.int64)
    order = np.lexsort(cells.T)
    new = np.r_[True, np.diff(cells[order], axis=0).any(1)][: len(border)]
    copies[border[order]] = border[order][new][np.cumsum(new) - 1]
    return copies


def proper_triangles(triangles: Integers) -> Flags:
    """(T,) true for a triangle of three different vertices."""
    first, second, third = triangles.T
    return np.asarray((first != second) & (second != third) & (third != first))


def distinct_triangles(triangles: Integers) -> Flags:
    """(T,) true for a triangle of three different vertices that no earlier triangle has too."""
    corners = np.ascontiguousarray(triangles.T, np.int64)
    low, high = corners.min(0), corners.max(0)
    middle = corners.sum(0) - low - high
    order = np.lexsort((high, low << 32 | middle))
    first = np.ones(len(triangles), bool)
    first[order[1:]] = np.diff((low << 32 | middle)[order]) | np.diff(high[order])
    return np.asarray(first & (low != middle) & (middle != high))


def consistent_winding(triangles: Integers) -> tuple[Flags, Integers]:
    """(T,) which triangles to reverse so that neighbours agree, and (T,) the sheet that each belongs to.

    A sheet is connected across edges of exactly two triangles. Which of its sides is the outside stays open.
    """
    count = len(triangles)
    starts, ends = half_edges(triangles)
    keys = edge_keys(starts, ends)
    order = np.argsort(keys)
    same = np.r_[False, keys[order[1:]] == keys[order[:-1]], False]
    pairs = np.flatnonzero(same[1:-1] & ~same[:-2] & ~same[2:])
    one, other = order[pairs], order[pairs + 1]
    clash = starts[one] == starts[other]
    one, other = one // 3, other // 3
    if not clash.any():
        return np.zeros(count, bool), label_connected(one, other, count)
    # Each triangle stands twice, as it is and reversed; an orientable sheet falls into two mirror pieces.
    labels = label_connected(np.r_[one, one + count], np.r_[other + count * clash, other + count * ~clash], 2 * count)
    as_given, reversed_ = labels[:count], labels[count:]
    return np.asarray(as_given > reversed_), np.unique(np.minimum(as_given, reversed_), return_inverse=True)[1]
