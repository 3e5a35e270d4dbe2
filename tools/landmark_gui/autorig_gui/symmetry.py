"""The plane that a head is symmetric about, found from its shape alone."""

from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.closest import Surface
from autorig.mesh.normals import area_vectors, unit

_SAMPLES, _ROUNDS = 400, 8
_WORST_MISS = 0.04  # of the head's radius, for the median sample


@dataclass(frozen=True, eq=False)
class Plane:
    point: Floats  # (3,)
    normal: Floats  # (3,) of length 1

    def reflect(self, points: Floats) -> Floats:
        return np.asarray(points - 2 * ((points - self.point) @ self.normal)[..., None] * self.normal)


def symmetry_plane(surface: Surface) -> Plane | None:
    """Iterated closest points between the surface and its reflection, from each principal and coordinate axis."""
    areas = np.linalg.norm(area_vectors(surface.vertices, surface.triangles), axis=1)
    if not areas.sum() > 0:
        return None
    chosen = np.random.default_rng(0).choice(len(areas), 10 * _SAMPLES, p=areas / areas.sum())
    samples = surface.vertices[surface.triangles[chosen]].mean(1)
    centre = samples.mean(0)
    _, spreads, axes = np.linalg.svd((samples - centre) / np.sqrt(len(samples)), full_matrices=False)
    found = [_refined(surface, samples[:_SAMPLES], Plane(centre, axis)) for axis in (*axes, *np.eye(3))]
    miss, plane = min(found, key=lambda pair: pair[0])
    return plane if miss < _WORST_MISS * np.linalg.norm(spreads) else None


def _refined(surface: Surface, samples: Floats, plane: Plane) -> tuple[float, Plane]:
    """Gauss-Newton steps on the distances of the reflected samples from the surface's tangent planes."""
    for _ in range(_ROUNDS):
        reflected = plane.reflect(samples)
        nearest = surface.closest(reflected, 8)
        close = nearest.distance <= np.quantile(nearest.distance, 0.8)
        normals = unit(area_vectors(surface.vertices, surface.triangles[nearest.triangle[close]]))
        offsets, tangents = samples[close] - plane.point, np.linalg.svd(plane.normal[None])[2][1:]
        facing, heights = (normals @ plane.normal)[:, None], (offsets @ plane.normal)[:, None]
        slopes = 2 * np.c_[-(facing * offsets + heights * normals) @ tangents.T, facing]
        step = np.linalg.lstsq(slopes, ((nearest.position - reflected)[close] * normals).sum(1))[0]
        plane = Plane(plane.point + step[2] * plane.normal, unit(plane.normal + step[:2] @ tangents))
    return float(np.median(surface.closest(plane.reflect(samples), 8).distance)), plane
