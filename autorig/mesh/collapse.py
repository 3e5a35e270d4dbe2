"""Removes many vertices at once, each by sliding it into a neighbour (a half-edge collapse).

No vertex moves and no UV is made up, so what remains lies on the input and shows its texture. A border only
collapses along itself. So does a seam, unless the step is tiny beside the triangles that are being made elsewhere:
its triangles then keep their UVs, which stretches the texture a little but joins no two charts.
The error is Garland and Heckbert's (1997), taken from the present triangles alone.

A wedge is a vertex as one chart, group and material see it: a vertex on a seam has two.
"""

from dataclasses import dataclass, replace

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.normals import cross, dot, put_rows
from autorig.mesh.topology import edge_keys

FLAT = 0.004  # the bending that a plane counts as, so that its triangles stay even
_LEAST_AGREEMENT = 0.45  # the cosine between a triangle's normals before and after
_THINNEST = 0.04  # a triangle's area over its longest side squared
_WIDENED = 1.2  # a sliver whose area grows more than this is being mended, and is not fined
# Fines, as the bending that would cost as much. They are finite, so that nothing stays dense while the rest is ruined.
_THIN_FINE, _SEAM_FINE, _FOLD_FINE = 0.3, 8.0, 30.0
_OUTLINE = 0.5  # the weight of a seam's or border's line, against that of the surface


@dataclass(frozen=True, kw_only=True, eq=False)
class Patchwork:
    """Triangles on their way to being fewer."""

    vertices: Floats  # (V, 3)
    colours: Floats | None  # (V, K) and whatever else should vary as it did
    wedge_uvs: Floats  # (W, 2)
    triangles: Integers  # (T, 3) vertices
    wedges: Integers  # (T, 3)
    normals: Floats  # (T, 3) each as long as its triangle's area
    sources: Integers  # (T,) the input triangle that each once was

    def keep(self, rows: Integers) -> "Patchwork":
        names = ("triangles", "wedges", "normals", "sources")
        return replace(self, **{name: getattr(self, name).take(rows, 0) for name in names})


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    """A collapse for each of some vertices, no two of which share a triangle. N triangles lie around them."""

    errors: Floats  # (V,) infinite for a vertex that cannot go
    targets: Integers  # (V,) the neighbour that each goes into
    rows: Integers  # (N,) the triangles
    columns: Integers  # (N,) the corner that moves
    dying: Flags  # (N,)
    wedges: Integers  # (N,) that corner's new wedge
    normals: Floats  # (N, 3) the triangle's new normal


def plan_collapses(work: Patchwork, chosen: Flags, jitter: Floats) -> Plan:
    """The best collapse of each (V,) chosen vertex. (V,) `jitter` multiply the error of going into each vertex."""
    count = len(work.vertices)
    corners = np.flatnonzero(chosen.take(work.triangles.ravel()))
    corners = corners[np.argsort(work.triangles.take(corners))]
    rows, columns = np.divmod(corners, 3)
    fan = np.stack([corners, *_others(corners)])
    vertices, wedges, normals = work.triangles.take(fan), work.wedges.take(fan), work.normals.take(rows, 0)
    errors, targets, ring = _best_targets(work, vertices, wedges, normals, jitter)

    centre, target = vertices[0], targets.take(vertices[0])
    dying = (vertices[1] == target) | (vertices[2] == target)
    heirs = np.arange(len(work.wedge_uvs))
    heirs[wedges[0, dying]] = np.where(vertices[1] == target, wedges[1], wedges[2])[dying]
    new_wedges = heirs.take(wedges[0])
    tip, first, second = (work.vertices.take(each, 0) for each in (target, vertices[1], vertices[2]))
    new_normals = cross(first - tip, second - tip) / 2
    before, after = np.sqrt(dot(normals, normals)), np.sqrt(dot(new_normals, new_normals))
    folded = dot(normals, new_normals) < _LEAST_AGREEMENT * before * after
    longest = np.maximum.reduce([dot(side, side) for side in (first - tip, second - tip, second - first)])
    thin = (after <= _THINNEST * longest) & (after <= _WIDENED * before)
    old_uv, new_uv, first_uv, second_uv = (
        work.wedge_uvs.take(each, 0) for each in (wedges[0], new_wedges, *wedges[1:])
    )
    folded |= _turn(old_uv, first_uv, second_uv) * _turn(new_uv, first_uv, second_uv) < 0
    fines = np.zeros(count)
    fines[centre[thin & ~dying]], fines[centre[folded & ~dying]] = _THIN_FINE, _FOLD_FINE
    steps = work.vertices.take(targets, 0) - work.vertices
    errors += fines * dot(steps, steps) * np.bincount(centre, before, count)
    errors[_pinching(work.triangles, ring, targets, vertices[:, dying], np.isfinite(errors))] = np.inf
    return Plan(
        errors=errors, targets=targets, rows=rows, columns=columns, dying=dying, wedges=new_wedges, normals=new_normals
    )


def collapse(work: Patchwork, plan: Plan, going: Flags) -> Patchwork:
    """Carry out the plan for the (V,) flagged vertices."""
    centres = work.triangles[plan.rows, plan.columns]
    done = going[centres]
    alive = np.ones(len(work.triangles), bool)
    alive[plan.rows[done & plan.dying]] = False
    fewer, changed = work.keep(np.flatnonzero(alive)), np.flatnonzero(done & ~plan.dying)
    rows, columns = np.cumsum(alive)[plan.rows[changed]] - 1, plan.columns[changed]
    fewer.triangles[rows, columns] = plan.targets[centres[changed]]
    fewer.wedges[rows, columns] = plan.wedges[changed]
    put_rows(fewer.normals, rows, plan.normals.take(changed, 0))
    return fewer


def _best_targets(
    work: Patchwork, vertices: Integers, wedges: Integers, normals: Floats, jitter: Floats
) -> tuple[Floats, Integers, Integers]:
    """(V,) errors and targets, and the (2, E) edges from the centres, given (3, N) fans with the centre first."""
    count = len(work.vertices)
    keys = (vertices[0].astype(np.int64) << 32 | vertices[1:]).T.ravel()
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    shared = np.diff(starts, append=len(keys))
    one, other, ends = order[starts], order[starts + shared - 1], wedges[1:].T.ravel()
    centre, neighbour = keys[starts] >> 32, keys[starts] & 0xFFFFFFFF
    border = shared != 2
    outline = border | (wedges[0].take(one // 2) != wedges[0].take(other // 2)) | (ends[one] != ends[other])

    steps = work.vertices.take(neighbour, 0) - work.vertices.take(centre, 0)
    squares, areas = dot(steps, steps), np.sqrt(dot(normals, normals)) + 1e-30
    fan_areas, lines = np.bincount(vertices[0], areas, count).take(centre), np.flatnonzero(outline)
    errors = squares * (FLAT * fan_areas + _OUTLINE * np.bincount(centre[lines], squares[lines], count).take(centre))
    for i, j in ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)):
        quadric = np.bincount(vertices[0], normals[:, i] * normals[:, j] / areas, count).astype(float)
        quadric -= _OUTLINE * np.bincount(centre[lines], steps[lines, i] * steps[lines, j], count)
        errors += quadric.take(centre) * (steps[:, i] * steps[:, j] * (1 if i == j else 2))
    if work.colours is not None:
        change = work.colours.take(neighbour, 0) - work.colours.take(centre, 0)
        errors += dot(change, change) * squares * fan_areas

    line_count = np.bincount(centre[lines], minlength=count).take(centre)
    errors += _SEAM_FINE * squares * fan_areas * ((line_count > 0) & ~(outline & (line_count == 2)))
    allowed = border | (np.bincount(centre[border], minlength=count) == 0).take(centre)
    biased = np.where(allowed, np.abs(errors) * jitter.take(neighbour), np.inf)
    least = np.full(count, np.inf)
    np.minimum.at(least, centre, biased)
    best = np.flatnonzero(biased == least.take(centre))
    targets, chosen_errors = np.arange(count), np.full(count, np.inf)
    targets[centre[best]], chosen_errors[centre[best]] = neighbour[best], np.where(allowed, errors, np.inf)[best]
    return chosen_errors, targets, np.stack([centre, neighbour])


def _pinching(triangles: Integers, ring: Integers, targets: Integers, dying: Integers, going: Flags) -> Integers:
    """The centres whose collapse would make an edge that is there already, or that another collapse makes too."""
    centre, neighbour = ring[:, going.take(ring[0])]
    new = neighbour != targets.take(centre)
    beside = np.full((2, len(targets)), -1)  # the far corners of the one or two triangles that vanish
    far = dying[1] + dying[2] - targets.take(dying[0])
    beside[0, dying[0]], beside[1, dying[0, ::-1]] = far, far[::-1]
    new &= (neighbour != beside[0].take(centre)) & (neighbour != beside[1].take(centre))
    centre, keys = centre[new], edge_keys(targets.take(centre[new]), neighbour[new])
    is_target = np.zeros(len(targets), bool)
    is_target[targets[centre]] = True
    near = np.flatnonzero(is_target.take(triangles.ravel()))
    present = (edge_keys(triangles.take(near), triangles.take(other)) for other in _others(near))
    everything = np.sort(np.concatenate([*present, keys, [np.iinfo(np.int64).max]]))
    order = np.argsort(keys)
    return np.asarray(centre[order][everything[np.searchsorted(everything, keys[order]) + 1] == keys[order]])


def _others(corners: Integers) -> tuple[Integers, Integers]:
    """The next and the last corner in the triangle of each of (N,) flat corner indices."""
    columns = corners - corners // 3 * 3
    return corners + np.array([1, 1, -2]).take(columns), corners + np.array([2, -1, -1]).take(columns)


def _turn(first: Floats, second: Floats, third: Floats) -> Floats:
    """(N,) twice the signed area of (N, 2) corners."""
    one, other = second - first, third - first
    return np.asarray(one[:, 0] * other[:, 1] - one[:, 1] * other[:, 0])
