"""Fits Xface's deformation model to a rig's FAP maps.

Xface moves a vertex in a point's region by value * unit * axis * weight * (1 + cos(pi d / radius)), with d measured
from the point to the vertex, in space or along one axis. The region's farthest vertex sets the radius.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.mpeg4.face import LEFT_LIPS, LID_FAPS, MIDDLE_LIPS, OUTER_FAP_OF_INNER, RIGHT_LIPS, SIDES
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.parts import ORGANS
from autorig.mpeg4.points import Point
from autorig.rig.record import Rig

# Each kind of influence, with the axes along which it measures d.
_SPHERE = {"RaisedCosInfluenceSph": (1, 1, 1)}
_KINDS = _SPHERE | {
    "RaisedCosInfluenceWaveX": (1, 0, 0),
    "RaisedCosInfluenceWaveY": (0, 1, 0),
    "RaisedCosInfluenceWaveZ": (0, 0, 1),
}
# Xface fills in an inner lip FAP from its outer twin and the other way round, so the two share the work.
_TWINS = OUTER_FAP_OF_INNER | {outer: inner for inner, outer in OUTER_FAP_OF_INNER.items()}
_PAIRS = (MIDDLE_LIPS, LEFT_LIPS, RIGHT_LIPS)
_UPPER_LIP = (*(pair.upper.inner for pair in _PAIRS), *(pair.upper.outer for pair in _PAIRS))
_LOWER_LIP = (*(pair.lower.inner for pair in _PAIRS), *(pair.lower.outer for pair in _PAIRS))
_CORNERS = tuple((side.inner_mouth_corner, side.mouth_corner) for side in SIDES)
_LIDS = tuple(FAPS[number].point for number in LID_FAPS)
# A vertex keeps its first eight influences, so those that shape the mouth come first.
_FIRST = (Point.CHIN, *_UPPER_LIP, *_LOWER_LIP, *_CORNERS[0], *_CORNERS[1])
# Nor may these points' regions reach far past another point: the jaw's past the lip, or a side's past the middle.
_STOPS = {Point.CHIN: Point.LOWER_LIP} | {
    side: middle for lip in (_UPPER_LIP, _LOWER_LIP) for middle, *sides in (lip[:3], lip[3:]) for side in sides
}

_WITH_JAW = 0.5  # the share of the jaw's motion that parts the lower lip from the upper
_FAINT = 0.05  # a vertex with a lower weight does not widen a region
_IDLE = 1e-3  # a FAP with a lower weight moves nothing that shows, and is left out
_SAMPLES = 1000
_RADII = np.geomspace(0.1, 12, 60)[:, None]  # in the largest distance that the FAP reaches


@dataclass(frozen=True, kw_only=True, eq=False)
class Region:
    point: str
    vertices: Integers  # (N,) of the rig
    kind: str
    rim: Floats  # (3,) a place one radius from the point
    weights: Mapping[int, float]  # by FAP number


def regions(rig: Rig) -> list[Region]:
    """For each point that a FAP shifts: a region on the skin and all that is joined to it, and one on each organ."""
    on_jaw, organs = rig.jaw_shares() >= _WITH_JAW, [rig.vertices_in(role) for role in ORGANS]
    skin = ~np.any(organs, axis=0)
    on_skin, on_organs = {}, []
    for point in (each for each in dict.fromkeys((*_FIRST, *rig.points)) if each in rig.points):
        numbers = [number for number, fap in FAPS.items() if fap.point == point and fap.kind == "translate"]
        if not numbers:
            continue
        maps = {number: rig.fap_weights(*{number, _TWINS.get(number, number)}).clip(0, 1) for number in numbers}
        reached = maps[numbers[0]] > _FAINT
        side = ~on_jaw if point in _UPPER_LIP else on_jaw if point in _LOWER_LIP else True
        # Only a sphere fades out all round, and leaves no step in the skin. A lid must spare the other lid.
        allowed, kinds = (skin & reached, _KINDS) if point in _LIDS else (skin & side, _SPHERE)
        if (allowed & reached).any():
            on_skin[point] = _fit(rig, point, maps, allowed, kinds)
        on_organs += [_fit(rig, point, maps, organ, _KINDS) for organ in organs if (organ & reached).any()]
    for together in (_UPPER_LIP, _LOWER_LIP, *_CORNERS):
        on_skin |= _balanced(rig, [on_skin[point] for point in together if point in on_skin])
    return [*on_skin.values(), *on_organs]


def _balanced(rig: Rig, spheres: list[Region]) -> dict[str, Region]:
    """A lip's regions overlap, and its points mostly move together. They then move as far as their FAPs say."""
    places = np.array([rig.position(each.point) for each in spheres]).reshape(-1, 3)
    radii = np.linalg.norm(places - np.reshape([each.rim for each in spheres], (-1, 3)), axis=1)
    overlaps, shares = _bell(np.linalg.norm(places[:, None] - places, axis=2) / radii) / 2, np.ones(len(spheres))
    for _ in range(10):
        shares /= overlaps @ shares
    return {
        each.point: replace(each, weights={n: w * (share if n in _TWINS else 1) for n, w in each.weights.items()})
        for each, share in zip(spheres, shares.tolist(), strict=True)
    }


def _fit(
    rig: Rig, point: str, maps: Mapping[int, Floats], allowed: Flags, kinds: Mapping[str, tuple[int, int, int]]
) -> Region:
    """The kind and radius that follow the first FAP's (V,) map best. A region that holds its point moves it fully."""
    first, offsets = next(iter(maps.values())), rig.vertices - rig.position(point)
    holds_point = bool(allowed[list(rig.points[point].vertices)].any())
    squares = np.einsum("va,va->v", offsets, offsets)
    near = np.flatnonzero(allowed & (squares <= 2 * squares[allowed & (first > _FAINT)].max()))
    sample = near[:: len(near) // _SAMPLES + 1]
    widest = np.inf
    if holds_point and point in _STOPS:
        widest = max(1.15 * float(np.linalg.norm(rig.position(point) - rig.position(_STOPS[point]))), 1e-3)
    fits = []
    for kind, axes in kinds.items():
        distances = np.linalg.norm(offsets[sample] * axes, axis=1)
        radii = np.minimum(_RADII * max(distances.max(), 1e-3), widest)
        bells = _bell(distances / radii)
        heights = np.full(len(bells), 0.5) if holds_point else bells @ first[sample] / ((bells**2).sum(1) + 1e-9)
        errors = ((heights[:, None] * bells - first[sample]) ** 2).sum(1)
        best = int(errors.argmin())
        fits.append((float(errors[best]), kind, float(radii[best, 0]), bells[best]))
    _, kind, radius, bell = min(fits, key=lambda fit: fit[0])
    weights = {
        number: float(rig.points[point].of(each) / 2 if holds_point else bell @ each[sample] / (bell @ bell + 1e-9))
        for number, each in maps.items()
    }
    direction = np.array(kinds[kind])
    return Region(
        point=point,
        vertices=np.flatnonzero(allowed & (offsets**2 @ direction < radius**2)),
        kind=kind,
        rim=rig.position(point) - radius * direction / np.linalg.norm(direction),
        weights={number: weight for number, weight in weights.items() if weight > _IDLE},
    )


def _bell(shares: Floats) -> Floats:
    """The raised cosine at these shares of the radius: 2 at the centre."""
    return np.asarray(1 + np.cos(np.pi * np.minimum(shares, 1)))
