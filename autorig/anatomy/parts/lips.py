"""Finds lips that can part, and the cavity that they lead to. Lengths are cm.

Touching lips lie at one place, so they are told apart along upright sections of the skin: a section that starts on
the upper lip reaches the lower one only by way of the throat, or never.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from autorig.anatomy.head import Head
from autorig.anatomy.parts.eyes import Rims
from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.closest import quick_tree
from autorig.mesh.fields import adjacency, edge_distance, edge_lengths
from autorig.mesh.point import SurfacePoint
from autorig.mesh.runs import run_items
from autorig.mesh.topology import edge_keys, label_connected, unique_edges
from autorig.mesh.visibility import touching_box

LIP_BAND = 1.2  # from the rims: here a lip's motion is its own

_STEP = 0.05  # between sections
_START = 0.6  # above and below the fitted lip line, where a section is surely on one lip
_LIP_LENGTH = 2.2  # along a section, from there to beyond the rim
_DETOUR = 1.8  # a way from lip to lip that is so much longer than the straight one is more than a crease
_NARROWEST = 0.78  # the slit's share of the fitted mouth
_SHORT_CUT = 0.25  # by which the way from rim to rim may be shorter than that to the nearer corner
_FEWEST = 9  # vertices along a rim
_SEAM = 0.6  # from the fitted lip line, which the fit may miss by so much
_LEANS_DOWN = -0.6  # of -1 to 1: a vertex whose triangles hang below it ends the lower lip
_SHALLOW, _DEEP = 0.2, 0.55  # under the fitted skin: within the fit's error, and surely the back of a lip
_ROLL = (0.4, 2.0)  # from the rims: nearer is neither front nor back, and farther may be the inside of the nose
_MOSTLY_HIDDEN = 0.7  # of a region that is the mouth's lining and no fold of the face


@dataclass(frozen=True, kw_only=True, eq=False)
class Lips:
    rims: Rims
    upper_points: tuple[SurfacePoint, ...] = ()  # the places of `rims`, unless the user told the lips' points
    lower_points: tuple[SurfacePoint, ...] = ()
    copies: Integers  # (V,) the vertex that each is welded to, never across the lips
    lower: Flags  # (V,) nearer to the lower rim than to the upper, along the skin
    distance: Floats  # (V,) from the rims, along the skin; infinite on other pieces
    inside: Flags  # (V,) the skin behind the rims


@dataclass(frozen=True, eq=False)
class _Crossings:
    """N places where edges cross the planes."""

    plane: Integers  # (N,)
    ends: Integers  # (N, 2) the edge
    weights: Floats  # (N, 2)
    points: Floats  # (N, 3)
    lengths: sparse.csr_array  # (N, N) between neighbours along a section


def edge_graph(vertices: Floats, triangles: Integers) -> sparse.csr_array:
    """(V, V) the length of each edge."""
    edges = unique_edges(triangles)[0]
    edges = edges[edges[:, 0] != edges[:, 1]]
    return adjacency(edges, len(vertices), edge_lengths(vertices, edges))


def fitted_lips(head: Head, vertices: Floats, level: int = 0) -> Rims:
    """One ring of the template's mouth, at (V, 3) vertices."""
    ring = vertices[head.template.mouth.ring(level)]
    upper, lower = (ring[half][np.argsort(ring[half, 0], kind="stable")] for half in head.template.mouth.halves())
    return Rims(upper, lower)


def find_lips(head: Head, vertices: Floats, skin: Integers, copies: Integers) -> Lips | None:
    """The lips of the (N, 3) `skin` triangles, whose vertices are joined by (V,) `copies`, if they can part.

    They cannot if they are joined anywhere but at the corners, or have too few vertices for their feature points.
    """
    fitted = fitted_lips(head, head.scanned)
    low, high = fitted.upper.min(0) - (3, 5, 11), fitted.upper.max(0) + np.array([3, 4, 3])
    triangles = copies[skin[touching_box(vertices, skin, low, high)]]
    planes = np.arange(fitted.upper[0, 0] - 1, fitted.upper[-1, 0] + 1, _STEP) + 1e-4 * np.pi
    middle = planes[len(planes) // 2 - 10 : len(planes) // 2 + 11 : 10]
    if not len(triangles) or not _trace(head, _cut(vertices, triangles, middle), middle)[0].all():
        return None
    sections = _cut(vertices, triangles, planes)
    parted, upper, lower = _trace(head, sections, planes)
    runs = np.cumsum(~parted)
    slit = parted & (runs == runs[len(planes) // 2])
    if slit[[0, -1]].any() or slit.sum() * _STEP < _NARROWEST * fitted.width:
        return None
    upper, lower = upper[slit], lower[slit]
    rims = Rims(sections.points[upper], sections.points[lower])
    lengths = edge_graph(vertices, triangles)
    from_upper, from_lower = (_distance_from(lengths, vertices, sections, rim) for rim in (upper, lower))
    distance = np.minimum(from_upper, from_lower)
    to_corner = np.minimum(planes[slit] - planes[slit][0], planes[slit][-1] - planes[slit])
    across = (from_upper + from_lower)[sections.ends[lower]].min(1)
    fewest = min(len(np.unique(sections.ends[rim])) for rim in (upper, lower))
    if (across < to_corner - _SHORT_CUT).any() or fewest < _FEWEST:
        return None

    def places(rim: Integers) -> tuple[SurfacePoint, ...]:
        pairs = zip(sections.ends[rim].tolist(), sections.weights[rim].tolist(), strict=True)
        return tuple(SurfacePoint(tuple(ends), tuple(weights)) for ends, weights in pairs)

    return Lips(
        rims=rims,
        upper_points=places(upper),
        lower_points=places(lower),
        copies=copies,
        lower=(from_lower < from_upper)[copies],
        distance=distance[copies],
        inside=behind_rims(head, vertices, lengths, distance)[copies],
    )


def unwelded_lips(head: Head, vertices: Floats, skin: Integers, copies: Integers) -> Integers:
    """(V,) `copies`, but for lips that end on the very same places, which welding has sealed."""
    line = fitted_lips(head, head.scanned).at(vertices[:, 0])
    near = np.linalg.norm(vertices - (line.upper + line.lower) / 2, axis=1) < _SEAM
    rise = (vertices[skin, 1].mean(1, keepdims=True) - vertices[skin, 1]).ravel()
    lean = np.bincount(skin.ravel(), rise, len(vertices)) / (
        np.bincount(skin.ravel(), np.abs(rise), len(vertices)) + 1e-12
    )
    _, first, keys = np.unique(2 * copies + (near & (lean < _LEANS_DOWN)), return_index=True, return_inverse=True)
    return np.asarray(first[keys])


def _cut(vertices: Floats, triangles: Integers, planes: Floats) -> _Crossings:
    """The sections at rising values of x."""
    slots = np.searchsorted(planes, vertices[:, 0])[triangles]
    first, counts = slots.min(1), np.ptp(slots, axis=1)
    owner, step = run_items(counts)
    plane = first[owner] + step
    beyond = slots[owner] > plane[:, None]
    crossed = beyond != np.roll(beyond, -1, axis=1)  # two sides of each triangle
    starts, ends = triangles[owner][crossed], np.roll(triangles[owner], -1, axis=1)[crossed]
    edge = np.unique(edge_keys(starts, ends), return_inverse=True)[1]
    _, kept, nodes = np.unique(edge * len(planes) + np.repeat(plane, 2), return_index=True, return_inverse=True)
    plane, pairs = np.repeat(plane, 2)[kept], np.c_[starts[kept], ends[kept]]
    x = vertices[pairs, 0]
    share = (planes[plane] - x[:, 0]) / (x[:, 1] - x[:, 0])
    weights = np.c_[1 - share, share]
    points = np.einsum("nk,nkj->nj", weights, vertices[pairs])
    links = nodes.reshape(-1, 2)
    return _Crossings(plane, pairs, weights, points, adjacency(links, len(points), edge_lengths(points, links)))


def _trace(head: Head, sections: _Crossings, planes: Floats) -> tuple[Flags, Integers, Integers]:
    """For each plane: whether the lips part there, and the places of the upper and the lower rim."""
    if len(np.unique(sections.plane)) < len(planes):
        return np.zeros(len(planes), bool), np.zeros(len(planes), np.int64), np.zeros(len(planes), np.int64)

    def least(costs: Floats) -> Integers:
        order = np.lexsort((costs, sections.plane))
        return np.asarray(order[np.searchsorted(sections.plane[order], np.arange(len(planes)))])

    line, red = fitted_lips(head, head.scanned).at(planes), fitted_lips(head, head.scanned, 7).at(planes)
    above = np.c_[planes, line.upper[:, 1] + _START, red.upper[:, 2] + 0.2]
    below = np.c_[planes, line.lower[:, 1] - _START, red.lower[:, 2] + 0.2]
    top, bottom = (
        least(np.linalg.norm((sections.points - aim[sections.plane]) * (1, 1, 0.6), axis=1)) for aim in (above, below)
    )
    from_top, from_bottom = edge_distance(sections.lengths, top), edge_distance(sections.lengths, bottom)
    parted = from_top[bottom] > np.linalg.norm(sections.points[top] - sections.points[bottom], axis=1) + _DETOUR
    _, y, z = sections.points.T
    upper = least(np.where((from_top < _LIP_LENGTH) & (from_top < from_bottom), y - 0.06 * z, np.inf))
    lower = least(np.where((from_bottom < _LIP_LENGTH) & (from_bottom < from_top), -y - 0.06 * z, np.inf))
    return parted, upper, lower


def _distance_from(lengths: sparse.csr_array, vertices: Floats, sections: _Crossings, rim: Integers) -> Floats:
    """(V,) along edges, from places that lie on edges."""
    ends = sections.ends[rim].ravel()
    steps = np.full(len(vertices), np.inf)
    np.minimum.at(steps, ends, np.linalg.norm(vertices[ends] - np.repeat(sections.points[rim], 2, axis=0), axis=1))
    entry = sparse.csr_array(np.where(np.isfinite(steps), steps + 1e-9, 0)[None])
    graph = sparse.block_array([[lengths, entry.T], [entry, None]], format="csr")
    return edge_distance(graph, np.array([len(vertices)]))[:-1]


def behind_rims(head: Head, vertices: Floats, lengths: sparse.csr_array, distance: Floats) -> Flags:
    """(V,) what is deep under the face and leads to the rims, as the inside of the nose does not."""
    reached = np.flatnonzero(np.isfinite(distance))
    depth = head.outer_skin.depth(vertices[reached])[0]
    near = distance[reached] < _ROLL[1]
    deep, outer = reached[near & (depth > _DEEP) & (distance[reached] > _ROLL[0])], reached[near & (depth < _SHALLOW)]
    if not len(deep) or not len(outer):
        return np.zeros(len(vertices), bool)
    behind = edge_distance(lengths, deep) < edge_distance(lengths, outer)
    first, second = lengths.nonzero()
    joined = behind[first] & behind[second]
    regions = label_connected(first[joined], second[joined], len(vertices))
    hidden = np.bincount(regions[reached], depth > _SHALLOW, regions.max() + 1) > _MOSTLY_HIDDEN * np.bincount(regions)
    return np.asarray(behind & hidden[regions] & np.isin(regions, regions[behind & (distance < LIP_BAND)]))


def rim_distance(rims: Rims, points: Floats) -> Floats:
    """(N,) the straight distance of (N, 3) points from the nearer rim."""
    return np.asarray(quick_tree(np.vstack([rims.upper, rims.lower])).query(points)[0])
