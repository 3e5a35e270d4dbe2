"""The closest point on a surface."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from autorig.arrays import Floats, Integers
from autorig.cores import shared
from autorig.mesh.colour import interpolate
from autorig.mesh.normals import area_vectors, dot, lengths, side_lengths
from autorig.mesh.point import SurfacePoint
from autorig.mesh.runs import run_items

Scattered = tuple[Integers, Floats]  # the (N,) triangles and (N, 3) corner weights of places

_MOST_SAMPLES = 4096  # in one triangle
_POINTS_A_BATCH = 4000


@dataclass(frozen=True, eq=False)
class Closest:
    triangle: Integers  # (N,)
    weights: Floats  # (N, 3) of its corners
    position: Floats  # (N, 3)
    distance: Floats  # (N,)


def scatter(vertices: Floats, triangles: Integers, spacing: float | Floats) -> Scattered:
    """Places about `spacing` apart, and at least one in each triangle."""
    longest = side_lengths(vertices, triangles).max(0)
    areas = lengths(area_vectors(vertices, triangles))
    counts = np.maximum(areas / spacing**2, longest / (2 * spacing)).round().clip(1, _MOST_SAMPLES).astype(np.int64)
    owner, step = run_items(counts)
    square = (
        1 / 3 + np.arange(counts.max(initial=1))[:, None] * (0.7548776662, 0.5698402910)
    ) % 1  # Roberts's sequence
    square = np.where(square.sum(1, keepdims=True) > 1, 1 - square, square)
    return owner, np.c_[1 - square.sum(1), square].take(step, 0)


def quick_tree(points: Floats) -> cKDTree:
    """A k-d tree that is quick to build."""
    return cKDTree(points, leafsize=32, balanced_tree=False, compact_nodes=False)


class Surface:
    """Triangles prepared for many queries. A result is exact but for errors far below `spacing`.

    Without a spacing each triangle is sampled once, which suits a few queries with many candidates.
    In place of a spacing, it takes what `scatter` made of one.
    """

    def __init__(
        self, vertices: Floats, triangles: Integers, spacing: float | Floats | Scattered | None = None
    ) -> None:
        self.vertices, self.triangles = vertices, triangles
        self._owner: Integers
        if spacing is None:
            spacing = np.arange(len(triangles)), np.full((1, 3), 1 / 3)
        self._owner, weights = spacing if isinstance(spacing, tuple) else scatter(vertices, triangles, spacing)
        self._tree = quick_tree(interpolate(vertices, triangles.take(self._owner, 0), weights))

    def closest(self, points: Floats, candidates: int = 4) -> Closest:
        """For (N, 3) points, the best of the triangles that hold the `candidates` nearest samples."""
        batches = np.array_split(points, len(points) // _POINTS_A_BATCH + 1)
        found = shared(lambda batch: self._closest(batch, min(candidates, len(self._owner))), batches)
        return Closest(*(np.concatenate(part) for part in zip(*found, strict=True)))

    def _closest(self, points: Floats, candidates: int) -> tuple[Integers, Floats, Floats, Floats]:
        tried = self._owner[self._tree.query(points, candidates, eps=0.2)[1]].ravel()
        repeated, corners = np.repeat(points, candidates, axis=0), self.triangles.take(tried, 0)
        weights = closest_weights(self.vertices, corners, repeated)
        positions = interpolate(self.vertices, corners, weights)
        distances = np.sqrt(dot(positions - repeated, positions - repeated))
        best = distances.reshape(-1, candidates).argmin(1) + candidates * np.arange(len(points))
        return tried[best], weights.take(best, 0), positions.take(best, 0), distances[best]

    def point_near(self, position: Floats) -> SurfacePoint:
        return self.points_near(position[None])[0]

    def points_near(self, positions: Floats) -> list[SurfacePoint]:
        """For a few (N, 3) positions."""
        found = self.closest(positions, candidates=64)
        corners = self.triangles[found.triangle].tolist()
        return [SurfacePoint(*map(tuple, each)) for each in zip(corners, found.weights.tolist(), strict=True)]


def closest_weights(vertices: Floats, triangles: Integers, points: Floats) -> Floats:
    """(N, 3) corner weights of the place in each of (N, 3) triangles that is nearest to its point."""
    origin = vertices.take(triangles[:, 0], 0)
    first, second = vertices.take(triangles[:, 1], 0) - origin, vertices.take(triangles[:, 2], 0) - origin
    offset = points - origin
    a, b, c = dot(first, first) + 1e-30, dot(first, second), dot(second, second) + 1e-30
    d, e = dot(first, offset), dot(second, offset)
    determinant = np.maximum(a * c - b * b, 1e-12 * a * c + 1e-60)
    s, t = (c * d - b * e) / determinant, (a * e - b * d) / determinant
    across = ((c - b + d - e) / np.maximum(a - 2 * b + c, 1e-30)).clip(0, 1)
    zero = np.zeros(len(points))
    cost = np.where((s >= 0) & (t >= 0) & (s + t <= 1), s * (a * s + 2 * b * t - 2 * d) + t * (c * t - 2 * e), np.inf)
    for u, v in (((d / a).clip(0, 1), zero), (zero, (e / c).clip(0, 1)), (across, 1 - across)):
        on_side = u * (a * u + 2 * b * v - 2 * d) + v * (c * v - 2 * e)
        better = on_side < cost
        s, t, cost = np.where(better, u, s), np.where(better, v, t), np.minimum(on_side, cost)
    return np.stack([1 - s - t, s, t], axis=1)
