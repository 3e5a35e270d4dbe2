"""Makes FAPs independent: along its axis, each moves its own point exactly and no other FAP's point."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from autorig.arrays import Floats, Integers
from autorig.mesh.point import SurfacePoint
from autorig.mpeg4.faps import FAPS, JAW_FAPS, RIDE_THE_JAW
from autorig.rig.posing import FapMap

_NEGLIGIBLE = 2e-4  # a weight, or centimetres


def make_exact(maps: Mapping[int, FapMap], points: Mapping[str, SurfacePoint], vertex_count: int) -> dict[int, FapMap]:
    """Mix the maps of each axis by the inverse of their matrix of weights at the feature points.

    The points in RIDE_THE_JAW keep the motion that the jaw's FAPs give them. Slides and arcs are cancelled at
    the points too. Two points on the very same vertices cannot be told apart, and share their motion.
    """
    exact = dict(maps)
    tagged = np.zeros(vertex_count, bool)
    tagged[[vertex for point in points.values() for vertex in point.vertices]] = True
    for axis in range(3):
        numbers = [
            number
            for number, fap in FAPS.items()
            if fap.kind == "translate" and fap.axis[axis] and fap.point in points and len(maps[number].vertices)
        ]
        if not numbers:
            continue
        probes = _rows([(np.array(p.vertices), np.array(p.weights)) for p in _points_of(numbers, points)], vertex_count)
        weights = _rows([(maps[number].vertices, maps[number].weights) for number in numbers], vertex_count)
        at_points = (weights @ probes.T).toarray()
        inverse = np.linalg.pinv(at_points, rcond=1e-3)
        rides = np.outer(np.isin(numbers, JAW_FAPS), [FAPS[number].point in RIDE_THE_JAW for number in numbers])
        for number, mix in zip(numbers, np.where(rides, at_points, np.eye(len(numbers))) @ inverse, strict=True):
            _, slide, arc = _dense(exact[number], vertex_count)
            exact[number] = _sparse(mix @ weights, slide, arc, tagged)
        for number, reach in exact.items():
            if reach.slide is not None or reach.arc is not None:
                own, slide, arc = _dense(reach, vertex_count)
                held = ~rides[np.isin(numbers, JAW_FAPS)].any(0) if number in JAW_FAPS else 1
                for motion in (slide, arc):
                    if motion is not None:
                        motion[:, axis] -= (probes @ motion[:, axis] * held) @ inverse @ weights
                exact[number] = _sparse(own, slide, arc, tagged)
    return exact


def _points_of(numbers: list[int], points: Mapping[str, SurfacePoint]) -> list[SurfacePoint]:
    return [points[FAPS[number].point] for number in numbers]


def _rows(rows: list[tuple[Integers, Floats]], width: int) -> sparse.csr_array:
    starts = np.cumsum([0, *(len(columns) for columns, _ in rows)])
    columns, values = (np.concatenate(part) for part in zip(*rows, strict=True))
    return sparse.csr_array((values.astype(float), columns, starts), shape=(len(rows), width))


def _dense(reach: FapMap, vertex_count: int) -> tuple[Floats, Floats | None, Floats | None]:
    def spread(values: Floats) -> Floats:
        everywhere = np.zeros((vertex_count, *values.shape[1:]))
        everywhere[reach.vertices] = values
        return everywhere

    return (
        spread(reach.weights),
        None if reach.slide is None else spread(reach.slide),
        None if reach.arc is None else spread(reach.arc),
    )


def _sparse(weights: Floats, slide: Floats | None, arc: Floats | None, tagged: np.ndarray) -> FapMap:
    """Drop the vertices that hardly move, except those that hold a feature point."""
    size = np.abs(weights)
    for motion in (slide, arc):
        if motion is not None and motion.any():
            size = np.maximum(size, np.abs(motion).sum(1) / min(1, np.abs(motion).max()))
    kept = np.flatnonzero(size > np.where(tagged, 1e-9, _NEGLIGIBLE))
    return FapMap(kept, weights[kept], None if slide is None else slide[kept], None if arc is None else arc[kept])
