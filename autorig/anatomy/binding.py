"""Ties places on the input to places on the fitted template, so that values can be carried across. Lengths are cm."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import sparse

from autorig.anatomy.head import Head
from autorig.anatomy.parts.lips import LIP_BAND, Lips, fitted_lips, rim_distance
from autorig.anatomy.subject import Subject
from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.closest import Surface, quick_tree
from autorig.mesh.easing import smoothstep
from autorig.mesh.topology import touching

_FOLLOWS, _STAYS = 1.5, 4.0  # from the template: a beard follows the jaw, and a collar stays
_LAST_INNER, _FIRST_OUTER = 1, -2  # levels: a lip's two sides overlap, as a model's rim is not quite the template's


@dataclass(frozen=True, eq=False)
class Ties:
    """N places on the template's skin."""

    matrix: sparse.csr_array  # (N, V) takes values at the skin's vertices to them
    triangles: Integers  # (N,)
    weights: Floats  # (N, 3)
    distances: Floats  # (N,) from the points that were asked for


class Binder:
    """The fitted skin as the input shows it, over the triangles that have one (or `only`) of the (V,) vertices."""

    def __init__(self, head: Head, vertices: Flags, *, only: bool = False) -> None:
        triangles = head.template.skin.triangles
        self._chosen = np.flatnonzero(~touching(triangles, ~vertices) if only else touching(triangles, vertices))
        spacing = 0.3 - 0.17 * smoothstep(head.template.face[triangles[self._chosen, 0]], 0, 0.5)
        self._surface = Surface(head.scanned, triangles.take(self._chosen, 0), spacing)

    def ties(self, points: Floats) -> Ties:
        """The places that are nearest to (N, 3) points."""
        found = self._surface.closest(points, candidates=3)
        rows = self._surface.triangles.take(found.triangle, 0).ravel(), np.arange(0, 3 * len(points) + 1, 3)
        matrix = sparse.csr_array((found.weights.flatten(), *rows), (len(points), len(self._surface.vertices)))
        return Ties(matrix, self._chosen[found.triangle], found.weights, found.distance)


def bind_mesh(subject: Subject, vertices: Floats, twins: Integers, flesh: Flags, moving: Flags) -> sparse.csr_array:
    """The (N, W) binding: it takes values at the template's skin and organs to the (N, 3) vertices of an own mesh.

    An added vertex takes those of its twin, given as (N,) indices or -1. Other (N,) `flesh` takes the nearest place,
    but a modelled lip the same lip's. Rows far from the (W,) `moving` vertices are empty.
    """
    head, template, lips = subject.head, subject.head.template, subject.lips
    rows = np.flatnonzero(flesh & (twins < 0))
    tree = quick_tree(head.scanned[moving[: len(head.scanned)]][::7])
    rows = rows[np.isfinite(tree.query(vertices[rows], distance_upper_bound=_STAYS, eps=0.5)[0])]
    nearest = Binder(head, ~template.lining | ((lips is not None) & (template.mouth.levels < 0))).ties(vertices[rows])
    added, on_lips = np.flatnonzero(twins >= 0), np.zeros(len(vertices))
    binding = sparse.csr_array((np.ones(len(added)), (added, twins[added])), (len(vertices), len(moving)))

    def placed(ties: Ties, own: Integers, shares: Floats) -> sparse.csr_array:
        entries = ties.matrix.tocoo()
        return sparse.csr_array((shares[entries.row] * entries.data, (own[entries.row], entries.col)), binding.shape)

    if lips is not None:
        for lower, inside in product((False, True), repeat=2):
            own = np.flatnonzero((lips.distance < LIP_BAND) & (lips.lower == lower) & (lips.inside == inside))
            if len(own):
                on_lips[own] = 1 if inside else 1 - smoothstep(lips.distance[own], 0.6 * LIP_BAND, LIP_BAND)
                binding += placed(_lip_ties(head, lips, vertices, own), own, on_lips[own])
    return binding + placed(nearest, rows, (1 - on_lips[rows]) * (1 - smoothstep(nearest.distances, _FOLLOWS, _STAYS)))


def _lip_ties(head: Head, lips: Lips, vertices: Floats, own: Integers) -> Ties:
    """For the `own` vertices, all on one side of one lip: that of the template, rim to rim and corner to corner."""
    mouth, fitted, points = head.template.mouth, fitted_lips(head, head.scanned), vertices[own]
    lower, inside = lips.lower[own[0]], lips.inside[own[0]]
    along = ((points[:, 0] - lips.rims.upper[0, 0]) / lips.rims.width).clip(0, 1)
    here, there = (rims.at(rims.upper[0, 0] + along * rims.width) for rims in (lips.rims, fitted))
    stretch = there.lower - here.lower if lower else there.upper - here.upper
    side = mouth.levels <= _LAST_INNER if inside else mouth.levels >= _FIRST_OUTER
    side &= rim_distance(fitted, head.scanned) < 2 * LIP_BAND
    side[mouth.rings[:, mouth.upper if lower else mouth.lower]] = False
    aims = points + stretch * (1 - smoothstep(lips.distance[own], 0, LIP_BAND))[:, None]
    return Binder(head, side, only=True).ties(aims)
