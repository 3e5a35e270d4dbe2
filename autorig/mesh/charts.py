"""Keeps coarse triangles inside the UV charts of the fine ones that they replace."""

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.mesh.closest import Surface
from autorig.mesh.topology import border_vertices, half_edges, unique_edges, vertex_pieces

_SLACK = 2e-4  # of a texture's side: under a texel, which any padding covers
_ON_OUTLINE = 0.999  # of a place's weight on border vertices: all of it, but for rounding
_ROUNDS = 8
_FEW_EDGES = 40_000  # more than this are short, and it is enough to test those along a seam


def inward_shifts(uvs: Floats, fine: Integers, coarse: Integers) -> Floats:
    """(U, 2) moves for (U, 2) UVs that draw the (T, 3) coarse triangles' edges back into the fine triangles' charts.

    A straightened seam cuts across the chart's bays, and would show the gutter or a neighbouring chart there.
    """
    shifts = np.zeros(uvs.shape)
    outline = border_vertices(fine, len(uvs))
    edges = unique_edges(coarse)[0]
    touching = outline[edges].sum(1)
    few = np.count_nonzero(touching) < _FEW_EDGES
    edges = edges[touching >= (1 if few else 2)]
    along = np.array([0.17, 0.33, 0.5, 0.67, 0.83] if few else [0.25, 0.5, 0.75])[:, None, None]
    if not len(edges):
        return shifts
    charts = vertex_pieces(fine, len(uvs))
    places = np.c_[uvs.astype(float), charts]  # each chart on a level of its own
    rim = fine[outline[fine].any(1) & np.isin(charts[fine[:, 0]], charts[edges[:, 0]])]
    starts, ends = half_edges(rim)
    surface = Surface(places, rim, 2 * np.linalg.norm(places[starts] - places[ends], axis=1).mean() + _SLACK)
    tested = edges
    for _ in range(_ROUNDS):
        first, second = (places + np.c_[shifts, np.zeros(len(uvs))])[tested.T]
        points = (first + along * (second - first)).reshape(-1, 3)
        found = surface.closest(points, candidates=4)
        # From deep inside a chart, the nearest place of its rim is on the rim's inner side.
        outside = (found.distance > _SLACK) & ((outline[rim[found.triangle]] * found.weights).sum(1) > _ON_OUTLINE)
        strays = np.flatnonzero(outside & (found.position[:, 2].round() == points[:, 2].round()))
        if not len(strays):
            break
        strays = strays[np.argsort(found.distance[strays])]  # so the farthest is written last
        moves = np.zeros(uvs.shape)
        moves[tested[strays % len(tested)]] = 1.1 * (found.position - points)[strays, None, :2]
        shifts += moves
        tested = edges[moves[edges].any((1, 2))]
    return shifts
