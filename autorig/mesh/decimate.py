"""Brings a dense mesh under a triangle limit, sparing what matters."""

from dataclasses import dataclass, replace

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.charts import inward_shifts
from autorig.mesh.collapse import FLAT, collapse, plan_collapses
from autorig.mesh.fields import corner_sums
from autorig.mesh.normals import dot, lengths
from autorig.mesh.patchwork import Patchwork, in_input_order, in_order_of_place, patchwork_of
from autorig.mesh.record import Mesh
from autorig.mesh.topology import half_edges, touching, vertex_pieces

_WHOLE_FACE, _FACE_SHARE = 0.8, 0.7  # of the limit: the most that an untouched face takes, and what a reduced one gets
_IMPORTANCE = 30  # how many times more an error counts where importance is 1
_OFFERED = 0.7  # the most of a region's vertices that one round considers, cheapest first
_SAMPLED = 20_000  # vertices, from which the cost of that share is read
_IN_CACHE = 30_000  # triangles
_SMALL_PIECE = 60  # triangles that a separate piece keeps
_ON_FACE = 0.5  # the importance above which a vertex counts as the face's
_PROGRESS = 0.01  # of the excess triangles; a round that removes fewer has stalled
_PATIENCE = 5  # rounds without progress before nothing is spared, and again before giving up


@dataclass(frozen=True, eq=False)
class _Prices:
    likely: Floats  # (V,) the guessed cost of removing each vertex
    weights: Floats  # (V,) how much its error counts
    refusals: Floats  # (V,) the cost that it was last found to have


@dataclass(frozen=True, kw_only=True, eq=False)
class Care:
    """What must survive decimation."""

    importance: Floats  # (V,) 1 or more on the face and 0 away from it
    locked: Flags | None = None  # (V,) these vertices stay, even if the limit is then missed
    features: Floats | None = None  # (V, K) values that should change as little as colours do


def decimate(mesh: Mesh, limit: int, importance: Floats) -> Mesh:
    """At most `limit` triangles, on a subset of the vertices. A mesh within the limit is returned as it is.

    `importance` (V,) is 1 on the face and 0 away from it. Triangles at a vertex above 0.5 are all kept if they need
    no more than 80% of the limit, and otherwise get 70%. Copies of a vertex along a seam become one.
    """
    if len(mesh.triangles) <= limit:
        return mesh
    return in_order_of_place(*_collapsed(mesh, limit, Care(importance=importance)))


def thinned(mesh: Mesh, limit: int, care: Care) -> Mesh:
    """As `decimate`, but triangles keep their order and vertices their numbers. Those that go stay unused."""
    if len(mesh.triangles) <= limit:
        return mesh
    return in_input_order(*_collapsed(mesh, limit, care))


def _collapsed(mesh: Mesh, limit: int, care: Care) -> tuple[Mesh, Patchwork, Integers]:
    """The mesh with any new UVs, the triangles that are left, and (W,) the row of those UVs that each wedge has."""
    work, uv_rows = patchwork_of(mesh, care.features)
    fine, importance = work.wedges, care.importance.take(work.origins)
    count, random = len(mesh.vertices), np.random.default_rng(0)
    face = importance > _ON_FACE
    weights, pieces, spared = _weights(work, importance, limit)
    if care.locked is not None:
        weights[work.triangles[care.locked[mesh.triangles[work.sources]]]] = 0
    spare_face = touching(work.triangles, face).sum() <= _WHOLE_FACE * limit
    if spare_face:
        face[work.triangles.compress(touching(work.triangles, face), 0)] = True
    refusals: Floats = np.zeros(count)
    stalled = 0
    while len(work.triangles) > limit and stalled < 2 * _PATIENCE:
        costs = _likely_errors(work) * weights
        quotas: list[tuple[Flags, float]]
        if stalled >= _PATIENCE:
            quotas = [(costs > 0, len(work.triangles) - limit)]
        else:
            sizes = np.bincount(pieces.take(work.triangles[:, 0]), minlength=len(spared))
            free = (costs > 0) & ~(spared & (sizes <= _SMALL_PIECE))[pieces]
            on_face = touching(work.triangles, importance > _ON_FACE).sum()
            rest = len(work.triangles) - on_face
            face_budget = on_face if spare_face else min(on_face, max(_FACE_SHARE * limit, limit - rest))
            quotas = [(free & face, on_face - face_budget), (free & ~face, rest - (limit - face_budget))]
        before = len(work.triangles)
        work, refusals = _round(work, _Prices(costs, weights, refusals), quotas, random)
        stalled += before - len(work.triangles) < _PROGRESS * (before - limit)
    work = work if care.locked is not None and care.locked.any() else _without_crumbs(work, pieces, limit)
    mapped = ~touching(work.wedges, uv_rows < 0)
    if mapped.any():
        shifts = inward_shifts(work.wedge_uvs, fine.compress(~touching(fine, uv_rows < 0), 0), work.wedges[mapped])
        shifted = np.flatnonzero(shifts.any(1))
        mesh = replace(mesh, uvs=np.vstack([mesh.uvs, mesh.uvs[uv_rows[shifted]] + shifts[shifted]]))
        uv_rows[shifted] = len(mesh.uvs) - len(shifted) + np.arange(len(shifted))
    return mesh, work, uv_rows


def _round(
    work: Patchwork, prices: _Prices, quotas: list[tuple[Flags, float]], random: np.random.Generator
) -> tuple[Patchwork, Floats]:
    """Remove cheap vertices from each (V,) region, up to so many triangles. Also gives the new (V,) refusals."""
    count, refusals = len(work.vertices), prices.refusals
    expected, bars = np.maximum(prices.likely, refusals), np.zeros(count)
    wishes = [(region, int(0.52 * excess) + 2) for region, excess in quotas if excess > 0 and region.any()]
    for region, wanted in wishes:
        rows = np.flatnonzero(region)
        bars[rows] = np.quantile(
            expected[rows[:: len(rows) // _SAMPLED + 1]], min(_OFFERED, 6 * wanted / len(rows) + 0.02)
        )
    offered, ranks = np.flatnonzero((expected <= bars) & (bars > 0)), np.zeros(count, np.float32)
    ranks[offered] = (1 - random.random(len(offered))) * np.sqrt(np.sqrt(bars[offered] / expected[offered]))
    chosen = _apart(work.triangles, ranks)
    if not chosen.any():
        return work, refusals / 2
    plan = plan_collapses(work, chosen, 1 + random.random(count, np.float32) * (1 + np.float32(7) * (refusals > 0)))
    tried, going, refusals = np.flatnonzero(chosen), np.zeros(count, bool), 0.8 * refusals
    errors = plan.errors[tried] * prices.weights[tried]
    for region, wanted in wishes:
        able = np.flatnonzero(region[tried] & np.isfinite(errors))
        if len(able):
            able = able[errors[able] <= max(bars[tried[able[0]]], np.median(errors[able]))]
            going[tried[able[np.argpartition(errors[able], min(wanted, len(able) - 1))[:wanted]]]] = True
    refusals[tried] = np.where(np.isfinite(errors), errors, 3 * bars[tried])
    return collapse(work, plan, going), refusals


def _weights(work: Patchwork, importance: Floats, limit: int) -> tuple[Floats, Integers, Flags]:
    """(V,) how much an error counts, (V,) each vertex's piece, and which pieces are large enough to be spared."""
    pieces = vertex_pieces(work.triangles, len(work.vertices))
    areas = np.bincount(pieces.take(work.triangles[:, 0]), lengths(work.normals), pieces.max() + 1)
    spared = np.zeros(len(areas), bool)
    spared[np.argsort(-areas)[: limit // (3 * _SMALL_PIECE)]] = True
    smallness = np.where(spared, np.clip(0.02 * areas.sum() / (areas + 1e-30), 1, 30), 1)
    return (1 + _IMPORTANCE * importance) * smallness[pieces], pieces, spared


def _likely_errors(work: Patchwork) -> Floats:
    """(V,) a guess at the error of removing each vertex, from the area and the bending of its fan. 0 if unused."""
    sizes = lengths(work.normals) + 1e-20
    parts = [*work.normals.T, sizes]
    if work.colours is not None:
        change = work.colours.take(work.triangles[:, 0], 0) - work.colours.take(work.triangles[:, 1], 0)
        parts.append(sizes * dot(change, change))
    sums = corner_sums(work.triangles, len(work.vertices)) @ np.stack(parts, axis=1)
    x, y, z, areas, *changes = np.ascontiguousarray(sums.T, float)
    return np.asarray(areas * (FLAT * areas + np.abs(areas - np.sqrt(x * x + y * y + z * z)) + sum(changes)))


def _apart(triangles: Integers, ranks: Floats) -> Flags:
    """(V,) many vertices of a rank above 0, no two in one triangle, by preference of high rank (Luby 1986)."""
    edges = []
    for some in np.array_split(triangles, len(triangles) // _IN_CACHE + 1):
        starts, ends = half_edges(some.astype(np.intp))
        one, other = ranks.take(starts), ranks.take(ends)
        swap = (ends - starts) * (one < other)
        edges.append(np.stack([starts + swap, ends - swap]).compress(np.minimum(one, other) > 0, 1))
    (higher, lower), offered, chosen = np.hstack(edges), ranks > 0, np.zeros(len(ranks), bool)
    for _ in range(3):
        winners = offered.copy()
        winners[lower] = False
        chosen |= winners
        offered &= ~winners
        offered[lower.compress(winners.take(higher))] = False
        left = np.flatnonzero(offered.take(higher) & offered.take(lower))
        higher, lower = higher.take(left), lower.take(left)
    return chosen


def _without_crumbs(work: Patchwork, pieces: Integers, limit: int) -> Patchwork:
    """The last resort, for countless loose bits: drop the smallest pieces, and then the smallest triangles."""
    if len(work.triangles) <= limit:
        return work
    areas, piece = lengths(work.normals), pieces.take(work.triangles[:, 0])
    return work.keep(np.sort(np.lexsort((-areas, piece, -np.bincount(piece, areas)[piece]))[:limit]))
