"""Weight maps on the template's skin, from the recipes in its folder. Every array is (V,) unless it says otherwise."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.closest import quick_tree
from autorig.mesh.easing import smoothstep
from autorig.mesh.fields import edge_distance, harmonic_fill
from autorig.mesh.normals import lengths
from autorig.mesh.point import SurfacePoint
from autorig.mpeg4.face import INNER_CORNERS, LOWER_RIM, OUTER_OF_INNER, UPPER_RIM
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.parts import JAW_CENTER
from autorig.mpeg4.points import Point
from autorig.template.record import Recipe, Template, derived

_SPOTS = ("spot", "ear")  # the shapes of recipe that follow their point
_LIP_BORDER = 10  # the level of the ring at the edge of the lips' red
_SOCKET = 2  # the level of the last ring of a lid that lies on the eyeball
_ON_EAR, _NEAR_EAR = 0.5, 0.1  # of the template's ear weights: what moves as the ear, and what the jaw leaves still
_ABOVE_NOSE, _BEHIND_HINGE, _BELOW_CHIN = 0.6, 1.0, 3.0  # cm; beyond these the skin stays with the skull or the neck
_PAST_LIPS = 1.0  # cm into the cavity, from where the bite rather than a lip says which jaw it is on


@dataclass(frozen=True, eq=False)
class SkinWeights:
    maps: Mapping[int, Floats]  # by FAP number, for the FAPs that have a recipe
    jaw: Floats  # 1 where the skin moves with the jaw bone, 0 where it stays with the skull
    jaw_set: Integers  # the vertices of the KTH system's JAW cluster


@dataclass(frozen=True, eq=False)
class _Lips:
    shares: Mapping[str, Floats]  # by inner point: maps that add up to 1, each 1 at its own place
    across: Floats  # -1 at the right corner to 1 at the left
    distance: Floats  # from the lips, along edges
    inner: Floats  # 1 at the rim and inside, 0 from the lips' border outward


def skin_weights(template: Template, points: Mapping[str, SurfacePoint]) -> SkinWeights:
    """`points` are the feature points of one head, which a user may have moved."""
    usual = _usual_weights(template)
    moved = {
        number: _off_lids(template) * _spot(template, points.get(point), recipe)
        for recipe in template.recipes
        for number in recipe.faps
        if recipe.shape in _SPOTS and points.get(point := FAPS[number].point) != template.points.get(point)
    }
    return replace(usual, maps={**usual.maps, **moved})


@derived
def _usual_weights(template: Template) -> SkinWeights:
    """With the template's own points."""
    lips, maps = _lips(template), {}
    for recipe in template.recipes:
        for number in recipe.faps:
            point, is_spot = FAPS[number].point, recipe.shape in _SPOTS
            maps[number] = _off_lids(template) * (
                _spot(template, template.points.get(point), recipe) if is_spot else _lip(lips, point, recipe)
            )
    jaw_set = _jaw_set(template)
    return SkinWeights(maps, _jaw(template, lips, jaw_set), np.flatnonzero(jaw_set))


@derived
def _off_lids(template: Template) -> Floats:
    """Lids stay on the eyeball. A cheek has room to fade out before them; a brow has only the lid's fold."""
    from_lids = edge_distance(template.lengths, np.concatenate([eye.ring(_SOCKET) for eye in template.eyes]), 3)
    in_socket = np.minimum(*(eye.levels for eye in template.eyes)) <= _SOCKET
    above = smoothstep(template.vertices[:, 1] - template.position(Point.LEFT_EYE_OUTER)[1], -1, 0.5)
    return np.asarray(smoothstep(from_lids, 0, 2.3 - 0.9 * above) * ~in_socket)


def _lip(lips: _Lips, point: str, recipe: Recipe) -> Floats:
    place = next((inner for inner, outer in OUTER_OF_INNER.items() if point in (inner, outer)), None)
    if place is None:
        return np.zeros_like(lips.inner)
    fade = 1 - smoothstep(lips.distance, 0, recipe.reach)
    if recipe.shape == "push":
        lip = sum(lips.shares[each] for each in (UPPER_RIM if place in UPPER_RIM else LOWER_RIM))
        return np.asarray(fade * lip * (1 - 0.6 * lips.across**2))
    toward = lips.across * (1 if place == Point.LEFT_INNER_MOUTH_CORNER else -1)
    share = lips.shares[place] if recipe.shape == "lip" else (toward + np.hypot(toward, 0.15)) / 2
    if place in INNER_CORNERS:  # a corner draws the cheek farther than it draws the nose and the chin
        fade = 1 - smoothstep(lips.distance, 0, recipe.reach * (0.5 + 0.5 * smoothstep(toward, 0.2, 0.95)))
    return np.asarray(fade * share * (lips.inner if point == place else 1 - lips.inner))


def _spot(template: Template, point: SurfacePoint | None, recipe: Recipe) -> Floats:
    if point is None:
        return np.zeros(len(template.vertices))
    position = point.of(template.vertices)
    if recipe.shape == "ear":
        ear = np.flatnonzero((template.ears > _ON_EAR) & (template.vertices[:, 0] * position[0] > 0))
        whole = 1 - smoothstep(edge_distance(template.lengths, ear, recipe.reach), 0, recipe.reach)
        return whole * (1 - 0.6 * smoothstep(lengths(template.vertices - position), 0, 6))
    along = edge_distance(template.lengths, np.array(point.vertices), recipe.reach)
    # Near the point a straight line is the truer distance; farther off, edges keep a map from crossing a gap.
    reached, shares = np.flatnonzero(np.isfinite(along)), np.zeros(len(along))
    straight = lengths(template.vertices.take(reached, 0) - position)
    shares[reached] = (1 - np.minimum(np.maximum(straight, 0.9 * along[reached]) / (0.9 * recipe.reach), 1) ** 2) ** 3
    return shares


def _lips(template: Template) -> _Lips:
    mouth, vertices = template.mouth, template.vertices
    across = 2 * mouth.progress(vertices) - 1
    rim_x = vertices[mouth.ring(0), 0]
    upper_half, lower_half = mouth.halves()

    def place_of(point: str) -> float:
        return float(
            np.interp(template.position(point)[0], np.maximum.accumulate(rim_x[upper_half]), across[upper_half])
        )

    corner = (place_of(Point.LEFT_INNER_MOUTH_CORNER) - place_of(Point.RIGHT_INNER_MOUTH_CORNER)) / 2
    across = (across / corner).clip(-1, 1)
    on_spokes = {name: np.zeros(len(across)) for name in OUTER_OF_INNER}
    for half, names in ((upper_half, UPPER_RIM), (lower_half, LOWER_RIM)):
        # Interpolating in the angle, not in x, makes an open mouth round rather than pointed.
        knots = np.arcsin(0.9 * np.array([-1, *(place_of(name) for name in names), 1]).clip(-1, 1))
        curves = _cardinal_splines(knots, np.arcsin(0.9 * across[half]))
        for name, curve in zip((INNER_CORNERS[0], *names, INNER_CORNERS[1]), curves.T, strict=True):
            on_spokes[name][half] = curve
    values = np.zeros((len(vertices), len(OUTER_OF_INNER) + 1))
    values[mouth.rings] = np.c_[np.array(list(on_spokes.values())).T, across]
    on_lips = np.abs(mouth.levels - 2) <= _LIP_BORDER - 2
    *shares, across = _spread(template, on_lips, values).T
    by_name = dict(zip(OUTER_OF_INNER, shares, strict=True))
    at_corner = np.clip(sum(by_name[name] for name in INNER_CORNERS), 0, 1)
    return _Lips(
        shares=by_name,
        across=across,
        distance=edge_distance(template.lengths, np.flatnonzero(on_lips), 8),
        inner=1 - smoothstep(mouth.levels, 0, 9 - 3 * at_corner),
    )


def _cardinal_splines(knots: Floats, places: Floats) -> Floats:
    """(N, K) natural cubic splines, each 1 at its own knot and 0 at the others. scipy.interpolate is slow to import."""

    def basis(at: Floats) -> Floats:
        return np.column_stack([np.abs(at[:, None] - knots) ** 3, np.ones(len(at)), at])

    system = np.vstack([basis(knots), np.c_[basis(knots)[:, -2:].T, np.zeros((2, 2))]])
    return np.asarray(basis(places) @ np.linalg.pinv(system)[:, : len(knots)])


def _spread(template: Template, known: Flags, values: Floats) -> Floats:
    """(V, K) values, filled in smoothly where they are not known."""
    count = template.control_count
    filled = template.subdivision @ harmonic_fill(template.control_graph, known[:count], values[:count])
    return np.where(known[:, None], values, filled)


def _jaw_set(template: Template) -> Flags:
    corners = [template.position(point) for point in template.jaw.along]
    line = np.vstack([np.linspace(start, end, 20) for start, end in pairwise(corners)])
    near = quick_tree(line).query(template.vertices, distance_upper_bound=template.jaw.within)[0]
    return np.asarray(np.isfinite(near) & ~template.lining)


def _jaw(template: Template, lips: _Lips, jaw_set: Flags) -> Floats:
    _, height, depth = template.vertices.T
    levels, chin = template.mouth.levels, template.position(Point.CHIN)
    on_lips, in_cavity = np.abs(levels - 2) <= _LIP_BORDER - 2, levels < -template.mouth.depth
    below_bite = smoothstep(template.position(Point.LOWER_LIP_INNER)[1] - height, -1.2, 1.2)
    still = (height > template.position(Point.NOSE_BASE)[1] + _ABOVE_NOSE) | (template.ears > _NEAR_EAR)
    still |= (depth < template.markers[JAW_CENTER][2] - _BEHIND_HINGE) | (height < chin[1] - _BELOW_CHIN)
    lower_lip = sum(lips.shares[name] for name in LOWER_RIM) + 0.45 * sum(lips.shares[name] for name in INNER_CORNERS)
    values = np.select([on_lips, in_cavity, jaw_set], [lower_lip, below_bite, 1.0], 0.0)
    known = on_lips | (in_cavity & (lips.distance > _PAST_LIPS)) | jaw_set | (still & ~template.lining)
    jaw = _spread(template, known, values[:, None])[:, 0].clip(0, 1)
    return np.asarray(np.where(on_lips, jaw, jaw + (smoothstep(jaw, 0, 1) - jaw) * smoothstep(lips.distance, 0, 1.5)))
