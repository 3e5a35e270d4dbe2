"""The motion of a KTH model's lips and jaw, and the points of its tongue."""

from collections.abc import Mapping

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.fields import smoothstep
from autorig.mpeg4.parts import JAW_CENTER
from autorig.mpeg4.points import Point
from autorig.rig.build.kth.model import KthModel
from autorig.rig.build.kth.parts import LOWER_LIP, UPPER_LIP, Parts
from autorig.rig.build.kth.skin import Following, Surface
from autorig.rig.build.maps.parts import sparse_map
from autorig.rig.posing import FapMap

_FAR = 30.0  # cm
_LIP_REACH, _CORNER_REACH = 0.9, 1.15  # mouth widths
_NECK = 4.5  # cm from the jaw, where the skin is at rest again
_INNER_AND_OUTER = {
    Point.UPPER_LIP_INNER: Point.UPPER_LIP,
    Point.LOWER_LIP_INNER: Point.LOWER_LIP,
    Point.LEFT_INNER_MOUTH_CORNER: Point.LEFT_MOUTH_CORNER,
    Point.RIGHT_INNER_MOUTH_CORNER: Point.RIGHT_MOUTH_CORNER,
    Point.LEFT_UPPER_LIP_INNER: Point.LEFT_UPPER_LIP,
    Point.RIGHT_UPPER_LIP_INNER: Point.RIGHT_UPPER_LIP,
    Point.LEFT_LOWER_LIP_INNER: Point.LEFT_LOWER_LIP,
    Point.RIGHT_LOWER_LIP_INNER: Point.RIGHT_LOWER_LIP,
}


def falloff(distance: Floats, reach: float) -> Floats:
    """1 at the point, and smoothly 0 from `reach` on (Wendland 1995). It is a half at about a third of the way."""
    share = np.minimum(distance / reach, 1)
    return np.asarray((1 - share) ** 4 * (4 * share + 1))


def lip_weights(surface: Surface, held: Mapping[str, Integers], width: float) -> dict[str, Floats]:
    """(V,) weights for each point of the lips. `held` has the skin's vertices at each feature point.

    An inner point and its outer twin are too close for a falloff each: they share one, split between them.
    """
    distance = {name: surface.distance(held[name], _FAR) for pair in _INNER_AND_OUTER.items() for name in pair}
    below = smoothstep(_toward_lower_lip(surface, held), 0.37, 0.63)
    weights: dict[str, Floats] = {}
    for inner, outer in _INNER_AND_OUTER.items():
        nearest = np.minimum(distance[inner], distance[outer])
        if inner in (*UPPER_LIP, *LOWER_LIP):
            both: Floats = falloff(nearest, _LIP_REACH * width) * (below if inner in LOWER_LIP else 1 - below)
        else:
            both = falloff(nearest, _CORNER_REACH * width)
        apart = max(float(distance[inner][held[outer]].mean()), 1e-6)
        outward = smoothstep(distance[inner] - distance[outer], -apart, apart)
        weights[inner], weights[outer] = both * (1 - outward), both * outward
    return weights


def jaw_share(model: KthModel, parts: Parts, held: Mapping[str, Integers], at: Mapping[str, Floats]) -> Floats:
    """(V,) 1 on the JAW set, the chin and the lower lip; 0 on the skull, the upper lip, the neck, and off the skin."""
    vertices, lip = model.mesh.vertices, _toward_lower_lip(parts.surface, held)
    carried = np.r_[
        model.jaw[parts.skin[model.jaw]], held[Point.CHIN], held[Point.CHIN_FRONT], np.flatnonzero(lip > 0.75)
    ]
    from_jaw = parts.surface.distance(carried, _FAR)
    skull = (vertices[:, 1] > at[Point.NOSE_BASE][1]) | (
        vertices[:, 2] < min(model.markers[JAW_CENTER][2], at[Point.CHIN][2] - 6)
    )
    still = parts.skin & (from_jaw > 0) & ~parts.on_jaw & (skull | (lip < 0.25) | (from_jaw > _NECK))
    from_still = parts.surface.distance(np.flatnonzero(still), _FAR)
    return smoothstep(from_still / np.maximum(from_still + from_jaw, 1e-9), 0, 1) * parts.skin


def off_chin(surface: Surface, held: Mapping[str, Integers]) -> Floats:
    """(V,) 0 at the chin, rising to 1. A FAP that reached the chin would be cancelled by the jaw, teeth and all."""
    distance = surface.distance(held[Point.CHIN], _FAR)
    return smoothstep(distance, 0, 1.3 * float(np.clip(distance[held[Point.CHIN_FRONT]].mean(), 0.5, 3)))


def jaw_maps(
    model: KthModel, parts: Parts, following: Following, on_skin: Floats, chin: Floats, unit: float
) -> dict[int, FapMap]:
    """Opening is a turn about the jaw's centre, to first order. What hangs from the jaw keeps its shape."""
    vertices, hinge = model.mesh.vertices, model.markers[JAW_CENTER]
    rigid = (parts.on_jaw | parts.tongue) * (1 - following.share)
    length = max(float(chin[2] - hinge[2]), 4.0)
    lever = 1 + (vertices[:, 2] - chin[2]) / length
    # The chin may not swing back, which is FAP 14's axis. So the teeth tilt about their own height instead.
    level = np.average(vertices[:, 1], weights=rigid) if rigid.any() else 0
    tilt = np.outer(rigid * (vertices[:, 1] - level) * unit / length, [0, 0, 1])
    levered = following.of(on_skin * lever.clip(0)) + rigid * lever
    thrust = following.of(on_skin * smoothstep(lever, 0, 0.7)) + rigid
    return {3: sparse_map(levered, tilt), 14: sparse_map(thrust), 15: sparse_map(levered)}


def tongue_points(vertices: Floats, tongue: Flags) -> dict[str, Integers]:
    """The tip, the middle of the top and the two edges, each as one vertex."""
    indices = np.flatnonzero(tongue)
    if not len(indices):
        return {}
    low, high = vertices[indices].min(0), vertices[indices].max(0)
    x, y, z = ((vertices[indices] - (low + high) / 2) / np.maximum(high - low, 1e-9)).T
    scores = {
        Point.TONGUE_TIP: z - x**2,
        Point.TONGUE_MIDDLE: y - 2 * np.hypot(x, z),
        Point.LEFT_TONGUE_EDGE: x - 2 * z**2,
        Point.RIGHT_TONGUE_EDGE: -x - 2 * z**2,
    }
    return {name: indices[[score.argmax()]] for name, score in scores.items()}


def _toward_lower_lip(surface: Surface, held: Mapping[str, Integers]) -> Floats:
    """(V,) 0 on the upper lip's points, 1 on the lower lip's, and a half at the corners and far away."""
    upper, lower = (
        surface.distance(np.concatenate([held[name] for name in lip]), _FAR) + 1e-9 for lip in (UPPER_LIP, LOWER_LIP)
    )
    return np.asarray(upper / (upper + lower))
