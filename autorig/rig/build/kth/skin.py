"""The skin of a KTH model as a graph on which to measure edge distance, and the loose parts that follow it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.fields import adjacency, edge_distance, edge_lengths, smoothstep
from autorig.mesh.topology import edge_keys, half_edges, label_connected, vertex_pieces
from autorig.mpeg4.points import Point

_SAME_PLACE = 1e-4  # cm
_LIP_LINE = (
    Point.RIGHT_INNER_MOUTH_CORNER,
    Point.RIGHT_UPPER_LIP_INNER,
    Point.UPPER_LIP_INNER,
    Point.LEFT_UPPER_LIP_INNER,
    Point.LEFT_INNER_MOUTH_CORNER,
)
_NEAR_THE_LIP_LINE = 0.4  # cm
_TOUCHING = 0.15  # cm


@dataclass(frozen=True, kw_only=True, eq=False)
class Surface:
    """Triangles whose seams are closed. Each set of copies of a vertex is one node, numbered as its first copy."""

    vertices: Floats  # (V, 3) cm
    nodes: Integers  # (V,) the node of each vertex
    triangles: Integers  # (T, 3) nodes
    pieces: Integers  # (V,) a label shared by connected vertices
    lengths: sparse.csr_array  # (V, V) the distance between neighbouring nodes

    def distance(self, sources: Integers, limit: float = np.inf) -> Floats:
        """(V,) the edge distance from the nearest of these vertices; `limit` beyond that, or where there is no way."""
        if not len(sources):
            return np.full(len(self.nodes), limit)
        return np.minimum(edge_distance(self.lengths, np.unique(self.nodes[sources]), limit), limit)[self.nodes]


@dataclass(frozen=True, eq=False)
class Following:
    """Each vertex takes `share` of the motion of its `leader`. A vertex of the skin leads itself."""

    leader: Integers  # (V,)
    share: Floats  # (V,)

    def of(self, values: Floats) -> Floats:
        """(V, ...) values on the skin, passed on to all that follows it."""
        return np.asarray((values[self.leader].T * self.share).T)


def closed_surface(vertices: Floats, triangles: Integers, on_jaw: Flags, at: Mapping[str, Floats]) -> Surface:
    """Join (T, 3) triangles along their seams, but not the upper lip to the lower.

    `on_jaw` (T,) marks triangles known to be below the lip line. `at` has the feature points' positions.
    """
    nodes = _weld(vertices, triangles, on_jaw, np.array([at[name] for name in _LIP_LINE]))
    joined = nodes[triangles]
    joined = joined[(joined != np.roll(joined, 1, axis=1)).all(1)]
    return Surface(
        vertices=vertices,
        nodes=nodes,
        triangles=joined,
        pieces=vertex_pieces(joined, len(vertices))[nodes],
        lengths=_lengths(vertices, joined),
    )


def follow(
    surface: Surface, followers: Flags, leaders: Flags, *, within: float, fade: tuple[float, float]
) -> Following:
    """Tie loose pieces to the nearest of `leaders`, if they come `within` that many cm of one.

    A piece is rooted where it comes nearest, and the rest of it goes with the nearest root, so that a lash stays
    whole. Motion fades between these two edge distances from the root.
    """
    leader, share = np.arange(len(followers)), np.zeros(len(followers))
    loose, fixed = np.flatnonzero(followers & (surface.nodes == leader)), np.flatnonzero(leaders)
    if not (len(loose) and len(fixed)):
        return Following(leader, share)
    gap, nearest = KDTree(surface.vertices[fixed]).query(surface.vertices[loose], distance_upper_bound=within)
    least = np.full(len(followers), np.inf)
    np.minimum.at(least, surface.pieces[loose], gap)
    rooted = np.isfinite(gap) & (gap <= least[surface.pieces[loose]] + _TOUCHING)
    if rooted.any():
        leader[loose[rooted]] = fixed[nearest[rooted]]
        away, _, root = dijkstra(surface.lengths, indices=loose[rooted], min_only=True, return_predecessors=True)
        reached = np.flatnonzero(np.isfinite(away))
        leader[reached], share[reached] = leader[root[reached]], 1 - smoothstep(away[reached], *fade)
    return Following(leader[surface.nodes], share[surface.nodes])


def _weld(vertices: Floats, triangles: Integers, on_jaw: Flags, lip_line: Floats) -> Integers:
    """(V,) the first copy of each vertex. Copies are the ends of border edges that lie on each other."""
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


def _lengths(vertices: Floats, triangles: Integers) -> sparse.csr_array:
    """Edges, and the way across each pair of triangles, so that it does not matter how a quad was split."""
    starts, ends = half_edges(triangles)
    opposite = np.roll(triangles, -2, axis=1).ravel()
    keys = edge_keys(starts, ends)
    order = np.argsort(keys, kind="stable")
    twins = np.flatnonzero(np.diff(keys[order]) == 0)
    one, other = order[twins], order[twins + 1]
    edges = np.stack([starts, ends], axis=1)
    sides = edge_lengths(vertices, edges)
    direction = (vertices[ends[one]] - vertices[starts[one]]) / sides[one, None]
    tips = vertices[opposite[np.stack([one, other])]] - vertices[starts[one]]
    along, off = (tips * direction).sum(2), np.linalg.norm(np.cross(tips, direction), axis=2)
    crossing = (along * off[::-1]).sum(0) / np.maximum(off.sum(0), 1e-12)
    straight = (crossing > 0) & (crossing < sides[one]) & (opposite[one] != opposite[other])
    edges = np.r_[edges, np.stack([opposite[one], opposite[other]], axis=1)[straight]]
    lengths = np.r_[sides, np.hypot(along[0] - along[1], off.sum(0))[straight] + 1e-9]
    _, first = np.unique(edge_keys(*edges.T), return_index=True)
    return adjacency(edges[first], len(vertices), lengths[first])
