"""Removes many vertices at once, each by sliding it into a neighbour (a half-edge collapse).

No vertex moves and no UV is made up, so what remains lies on the input and shows its texture. A border only
collapses along itself. So does a seam, unless the step is tiny beside the triangles that are being made elsewhere:
its triangles then keep their UVs, which stretches the texture a little but joins no two charts.
The error is Garland and Heckbert's (1997), taken from the present triangles alone.
"""

from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.cores import shared
from autorig.mesh.normals import cross, dot, lengths, put_rows
from autorig.mesh.patchwork import Patchwork
from autorig.mesh.topology import edge_keys, half_edges, touching

FLAT = 0.004  # the bending that a plane counts as, so that its triangles stay even
_LEAST_AGREEMENT = 0.45  # the cosine between a triangle's normals before and after
_THINNEST = 0.04  # a triangle's area over its longest side squared
_WIDENED = 1.2  # a sliver whose area grows more than this is being mended, and is not fined
# Fines, as the bending that would cost as much. They are finite, so that nothing stays dense while the rest is ruined.
_THIN_FINE, _SEAM_FINE, _FOLD_FINE = 0.3, 8.0, 30.0
_IN_CACHE = 24_000  # triangles
_OUTLINE = 0.5  # the weight of a seam's or border's line, against that of the surface


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    """A collapse for each of some vertices, no two of which share a triangle. N triangles lie around them."""

    errors: Floats  # (V,) infinite for a vertex that cannot go
    targets: Integers  # (V,) the neighbour that each goes into
    corners: Integers  # (N,) the flat index of the corner that moves
    dying: Flags  # (N,)
    wedges: Integers  # (N,) that corner's new wedge
    normals: Floats  # (N, 3) the triangle's new normal


@dataclass(frozen=True, kw_only=True, eq=False)
class _Fans:
    """The N triangles round C centres, fan after fan."""

    centres: Integers  # (C,) ascending
    owners: Integers  # (N,) into `centres`
    vertices: Integers  # (3, N) the centre first
    wedges: Integers  # (3, N)
    normals: Floats  # (N, 3)

    def sums(self, values: Floats) -> Floats:
        """(C,) of (N,) values."""
        return np.asarray(np.bincount(self.owners, values), float)


def plan_collapses(work: Patchwork, chosen: Flags, jitter: Floats) -> Plan:
    """The best collapse of each (V,) chosen vertex. (V,) `jitter` multiply the error of going into each vertex."""
    corners = np.flatnonzero(chosen.take(work.triangles.ravel()))
    keys = np.sort(work.triangles.take(corners).astype(np.int64) << 32 | corners)
    corners = keys & 0xFFFFFFFF  # now in the order of their vertices
    plan = Plan(
        errors=np.full(len(chosen), np.inf),
        targets=np.arange(len(chosen)),
        corners=corners,
        dying=np.empty(len(corners), bool),
        wedges=np.empty(len(corners), np.intp),
        normals=np.empty((len(corners), 3), np.float32),
    )
    heirs, starts = np.arange(len(work.wedge_uvs)), np.searchsorted(keys, keys[::_IN_CACHE] >> 32 << 32)

    def fill_in(some: slice) -> Integers:
        """For whole fans, which share nothing that is written here. Gives their new edges."""
        fans = _fans(work, corners[some])
        errors, targets, ring = _best_targets(work, fans, jitter)
        target = targets.take(fans.owners)
        dying = (fans.vertices[1] == target) | (fans.vertices[2] == target)
        gone = np.flatnonzero(dying)
        near = (fans.vertices[2] == target).take(gone) + 1  # the corner of each that is the target
        heirs[fans.wedges[0].take(gone)] = fans.wedges.take(near * len(dying) + gone)
        plan.dying[some], plan.wedges[some] = dying, heirs.take(fans.wedges[0])
        fines, plan.normals[some] = _fines(work, fans, targets, dying, plan.wedges[some])
        plan.errors[fans.centres], plan.targets[fans.centres] = errors + fines, targets
        return _new_edges(fans, targets, ring.compress(np.isfinite(errors).take(ring[0]), 1), gone)

    new_edges = shared(fill_in, starmap(slice, pairwise(dict.fromkeys([*starts, len(keys)]))))
    plan.errors[_pinching(work.triangles, plan.targets, *np.hstack([np.zeros((2, 0), np.intp), *new_edges]))] = np.inf
    return plan


def collapse(work: Patchwork, plan: Plan, going: Flags) -> Patchwork:
    """Carry out the plan for the (V,) flagged vertices."""
    centres = work.triangles.take(plan.corners)
    done = going.take(centres)
    alive = np.ones(len(work.triangles), bool)
    alive[plan.corners.compress(done & plan.dying) // 3] = False
    fewer, changed = work.keep(np.flatnonzero(alive)), np.flatnonzero(done & ~plan.dying)
    corners = plan.corners.take(changed)
    corners -= 3 * np.cumsum(~alive).take(corners // 3)
    fewer.triangles.put(corners, plan.targets.take(centres.take(changed)))
    fewer.wedges.put(corners, plan.wedges.take(changed))
    put_rows(fewer.normals, corners // 3, plan.normals.take(changed, 0))
    return fewer


def _fans(work: Patchwork, corners: Integers) -> _Fans:
    """Of (N,) flat corner indices, in the order of their vertices."""
    rows = corners // 3
    columns = corners - 3 * rows
    fan = np.stack([corners, corners + 1 - 3 * (columns == 2), corners - 1 + 3 * (columns == 0)])
    vertices = work.triangles.take(fan).astype(np.intp)
    new = np.diff(vertices[0], prepend=-1) > 0
    return _Fans(
        centres=vertices[0].compress(new),
        owners=np.cumsum(new) - 1,
        vertices=vertices,
        wedges=work.wedges.take(fan).astype(np.intp),
        normals=work.normals.take(rows, 0),
    )


def _best_targets(work: Patchwork, fans: _Fans, jitter: Floats) -> tuple[Floats, Integers, Integers]:
    """(C,) errors and targets, and the (2, E) edges from the centres: each one's fan, and its far end."""
    count, normals, wedges = len(fans.centres), fans.normals, fans.wedges
    keys = np.stack(list(fans.owners << 32 | fans.vertices[1:]), axis=1).ravel()
    order = np.argsort(keys, kind="stable")
    keys = keys.take(order)
    starts = np.flatnonzero(np.diff(keys, prepend=-1) > 0)
    sharers = np.diff(starts, append=len(keys))
    one, other, ends = order.take(starts), order.take(starts + sharers - 1), np.stack(list(wedges[1:]), axis=1)
    fan, neighbour = keys.take(starts) >> 32, keys.take(starts) & 0xFFFFFFFF
    centre, border = fans.centres.take(fan), sharers != 2
    outline = border | (wedges[0].take(one >> 1) != wedges[0].take(other >> 1)) | (ends.take(one) != ends.take(other))

    steps = work.vertices.take(neighbour, 0) - work.vertices.take(centre, 0)
    squares, areas, lines = dot(steps, steps), lengths(normals) + 1e-30, np.flatnonzero(outline)
    fan_areas = fans.sums(areas).take(fan)
    errors = squares * (FLAT * fan_areas + _OUTLINE * np.bincount(fan[lines], squares[lines], count).take(fan))
    for i, j in ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)):
        products = steps[:, i] * steps[:, j]
        quadric = fans.sums(normals[:, i] * normals[:, j] / areas)
        quadric -= _OUTLINE * np.bincount(fan[lines], products[lines], count)
        errors += (quadric * (1 if i == j else 2)).take(fan) * products
    if work.colours is not None:
        change = work.colours.take(neighbour, 0) - work.colours.take(centre, 0)
        errors += dot(change, change) * squares * fan_areas

    line_count = np.bincount(fan[lines], minlength=count).take(fan)
    errors += _SEAM_FINE * squares * fan_areas * ((line_count > 0) & ~(outline & (line_count == 2)))
    errors[~border & (np.bincount(fan.compress(border), minlength=count) > 0).take(fan)] = np.inf
    biased, least = np.abs(errors) * jitter.take(neighbour), np.full(count, np.inf)
    np.minimum.at(least, fan, biased)
    best = np.flatnonzero(biased == least.take(fan))
    targets, chosen_errors = fans.centres.copy(), np.full(count, np.inf)
    targets[fan[best]], chosen_errors[fan[best]] = neighbour[best], errors[best]
    return chosen_errors, targets, np.stack([fan, neighbour])


def _fines(work: Patchwork, fans: _Fans, targets: Integers, dying: Flags, wedges: Integers) -> tuple[Floats, Floats]:
    """(C,) for the slivers and folds that going to (C,) targets with (N,) wedges makes, and the (N, 3) new normals."""
    tips = work.vertices.take(targets, 0)
    first, second = (work.vertices.take(each, 0) - tips.take(fans.owners, 0) for each in fans.vertices[1:])
    normals = cross(first, second) / 2
    before, after = lengths(fans.normals), lengths(normals)
    folded = dot(fans.normals, normals) < _LEAST_AGREEMENT * before * after
    longest = np.maximum.reduce([dot(side, side) for side in (first, second, second - first)])
    thin = (after <= _THINNEST * longest) & (after <= _WIDENED * before)
    old_uv, first_uv, second_uv, new_uv = (work.wedge_uvs.take(each, 0) for each in (*fans.wedges, wedges))
    folded |= _turn(old_uv, first_uv, second_uv) * _turn(new_uv, first_uv, second_uv) < 0
    fines, steps = np.zeros(len(targets)), tips - work.vertices.take(fans.centres, 0)
    fines[fans.owners.compress(thin & ~dying)], fines[fans.owners.compress(folded & ~dying)] = _THIN_FINE, _FOLD_FINE
    return fines * dot(steps, steps) * fans.sums(before), normals


def _new_edges(fans: _Fans, targets: Integers, ring: Integers, dying: Integers) -> Integers:
    """(2, M) those of the (2, E) edges that will start at a target and did not: their centres and far ends."""
    owners, (fan, neighbour) = fans.owners.take(dying), ring
    beside = np.full((2, len(targets)), -1)  # the far corners of the one or two triangles that vanish
    far = fans.vertices[1:].take(dying, 1).sum(0) - targets.take(owners)
    beside[0][owners], beside[1][owners[::-1]] = far, far[::-1]
    new = (neighbour != targets.take(fan)) & (neighbour != beside[0].take(fan)) & (neighbour != beside[1].take(fan))
    return np.stack([fans.centres.take(fan), neighbour]).compress(new, 1)


def _pinching(triangles: Integers, targets: Integers, centres: Integers, ends: Integers) -> Integers:
    """Those of (M,) centres whose new edge to its end is there already, or is made by another collapse too."""
    is_target = np.zeros(len(targets), bool)
    is_target[targets.take(centres)] = True
    keys = edge_keys(targets.take(centres), ends)
    near = (
        some.compress(touching(some, is_target), 0)
        for some in np.array_split(triangles, len(triangles) // _IN_CACHE + 1)
    )
    everything = np.concatenate([keys << 1 | 1, *(edge_keys(*half_edges(some)) << 1 for some in near)])
    everything.sort()  # a new edge, which is odd, comes after any other of its kind
    twice = everything[1:].compress(everything[:-1] | 1 == everything[1:]) >> 1
    twice = np.append(twice, np.iinfo(np.int64).max)
    return np.asarray(centres.compress(twice.take(np.searchsorted(twice, keys)) == keys))


def _turn(first: Floats, second: Floats, third: Floats) -> Floats:
    """(N,) twice the signed area of (N, 2) corners."""
    one, other = second - first, third - first
    return np.asarray(one[:, 0] * other[:, 1] - one[:, 1] * other[:, 0])
