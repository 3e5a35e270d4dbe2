"""Makes FAPs independent: along its axis, each moves its own point exactly and no other FAP's point."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.point import SurfacePoint
from autorig.mpeg4.faps import FAPS, FLESH_FAPS, JAW_FAPS, RIDE_THE_JAW
from autorig.rig.posing import FapMap

_NEGLIGIBLE = 2e-4  # a weight, or centimetres
_ZERO, _ROUNDING = 1e-9, 1e-13


def make_exact(maps: Mapping[int, FapMap], points: Mapping[str, SurfacePoint], rigid: Flags) -> dict[int, FapMap]:
    """Mix the maps of each axis by the inverse of their matrix of weights at the feature points.

    The points in RIDE_THE_JAW keep the motion that the jaw's FAPs give them. Slides and arcs are cancelled at
    the points too. Two points on the very same vertices cannot be told apart, and share their motion.
    The (V,) `rigid` teeth and tongue take none of the jaw's motion that is mixed into a FAP of the flesh.
    """
    exact = dict(maps)
    tagged = np.zeros(len(rigid), bool)
    tagged[[vertex for point in points.values() for vertex in point.vertices]] = True
    for axis in range(3):
        numbers = [
            number
            for number, fap in FAPS.items()
            if fap.kind == "translate" and fap.axis[axis] and fap.point in points and len(maps[number].vertices)
        ]
        if not numbers:
            continue
        probes = [points[FAPS[number].point] for number in numbers]
        reached = np.zeros(len(rigid), bool)
        reached[np.concatenate([maps[number].vertices for number in numbers])] = True
        vertices = np.flatnonzero(reached)
        columns, own = np.cumsum(reached) - 1, [maps[number] for number in numbers]
        at_points = np.array([_at_points(maps[number].vertices, maps[number].weights, probes) for number in numbers])
        inverse = np.linalg.pinv(at_points, rcond=1e-3)
        riders = np.array([FAPS[number].point in RIDE_THE_JAW for number in numbers])
        wanted = np.where(np.outer(np.isin(numbers, JAW_FAPS), riders), at_points, np.eye(len(numbers)))
        for number, shares in zip(numbers, wanted @ inverse, strict=True):
            mixed = _mixed(own, shares, columns)
            if number in FLESH_FAPS and number not in JAW_FAPS:
                mixed[rigid[vertices]] = 0
            kept = _matters(mixed, tagged[vertices])
            widened = _widened(exact[number], vertices[kept], drop_weights=True)
            weights = np.where(reached.take(widened.vertices), mixed.take(columns.take(widened.vertices)), 0)
            exact[number] = replace(widened, weights=weights)
        for number in exact:
            for name in ("slide", "arc"):
                if (motion := getattr(exact[number], name)) is None:
                    continue
                stray = _at_points(exact[number].vertices, motion[:, axis], probes) * ~(riders & (number in JAW_FAPS))
                if np.abs(stray).max() > _ZERO:
                    cancel = _mixed(own, stray @ inverse, columns)
                    kept = _matters(cancel / min(np.abs(motion).max(), 1), tagged[vertices])
                    exact[number] = _widened(exact[number], vertices[kept], drop_weights=False)
                    getattr(exact[number], name)[:, axis] -= _at(vertices, cancel, exact[number].vertices)
    return exact


def _mixed(maps: list[FapMap], shares: Floats, columns: Integers) -> Floats:
    """The sum of the maps' weights by (M,) shares, most of which are nothing. Each of (V,) vertices has its column."""
    total = np.zeros(columns[-1] + 1)
    for fap_map, share in zip(maps, shares, strict=True):
        if abs(share) > _ROUNDING:
            np.add.at(total, columns.take(fap_map.vertices), share * fap_map.weights)
    return total


def _matters(values: Floats, tagged: Flags) -> Flags:
    """Vertices that hardly move are dropped, except those that hold a feature point."""
    return np.asarray(np.abs(values) > np.where(tagged, _ZERO, _NEGLIGIBLE))


def _at(vertices: Integers, values: Floats, wanted: Integers) -> Floats:
    """The (N, ...) values at (N,) ascending vertices, looked up at others; zero where there is none."""
    if not len(vertices):
        return np.zeros((len(wanted), *values.shape[1:]))
    rows = np.searchsorted(vertices, wanted).clip(0, len(vertices) - 1)
    return np.asarray((values[rows].T * (vertices[rows] == wanted)).T, float)


def _at_points(vertices: Integers, values: Floats, points: list[SurfacePoint]) -> Floats:
    holders = np.array([vertex for point in points for vertex in point.vertices])
    shares = _at(vertices, values, holders) * [weight for point in points for weight in point.weights]
    return np.asarray(
        np.bincount(np.repeat(np.arange(len(points)), [len(point.vertices) for point in points]), shares), float
    )


def _widened(fap_map: FapMap, more: Integers, *, drop_weights: bool) -> FapMap:
    """A copy that also has these vertices. With `drop_weights`, a map without slide or arc has only them."""
    plain = drop_weights and fap_map.slide is None and fap_map.arc is None
    vertices = more if plain else np.flatnonzero(np.bincount(np.r_[fap_map.vertices, more]))
    slide, arc = (
        None if each is None else _at(fap_map.vertices, each, vertices) for each in (fap_map.slide, fap_map.arc)
    )
    return FapMap(vertices, _at(fap_map.vertices, fap_map.weights, vertices), slide, arc)
