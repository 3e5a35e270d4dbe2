"""Pairs vertices of the template with places on the scan that lie near and face the same way."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.cores import shared
from autorig.fit.scan import NORMAL_LENGTH, Scan
from autorig.mesh.easing import smoothstep
from autorig.mesh.normals import area_vectors, dot, sum_at_vertices, unit, vertex_normals
from autorig.template.record import Template, derived


@dataclass(frozen=True, eq=False)
class Probes:
    """The P control vertices that are matched."""

    vertices: Integers  # (P,)
    weights: Floats  # (P,) how much each counts
    face: Floats  # (P,) 1 on the face, 0 away from it
    triangles: Integers  # (T, 3) of the whole control mesh


@dataclass(frozen=True, eq=False)
class Matches:
    offsets: Floats  # (P, 3) cm, from each probe to its match
    normals: Floats  # (P, 3) the mean of the two normals
    trust: Floats  # (P,) 0 to 1
    costs: Floats  # (P,) cm: distance and the difference of normals, together

    @property
    def heights(self) -> Floats:
        """(P,) the offsets along the normals."""
        return dot(self.offsets, self.normals)


@derived
def choose_probes(template: Template) -> Probes:
    count, triangles = template.control_count, template.control_triangles
    sizes = np.linalg.norm(area_vectors(template.vertices, triangles), axis=1, keepdims=True)
    areas = sum_at_vertices(sizes, triangles, count)[:, 0] / 3
    face, ears = template.face[:count], template.ears[:count]
    weights = (areas / 0.1) ** 0.25 * (0.25 + 0.75 * face) * (1 - 0.6 * ears)
    chosen = np.flatnonzero(template.exposed[:count])
    return Probes(chosen, weights[chosen], face[chosen], triangles)


def match(scan: Scan, probes: Probes, control: Floats, radius: Floats) -> Matches:
    """Match the probes at (N, 3) control vertices. Trust falls off beyond the (P,) radius, in cm."""
    points, normals = (each.take(probes.vertices, 0) for each in (control, vertex_normals(control, probes.triangles)))
    samples = scan.samples
    limit = 3 * radius.max() + 2 * NORMAL_LENGTH
    asked = np.array_split(np.c_[points, NORMAL_LENGTH * normals], 2)
    answers = shared(partial(samples.tree.query, eps=0.2, distance_upper_bound=limit), asked)
    costs, nearest = map(np.concatenate, zip(*answers, strict=True))
    found = np.isfinite(costs)
    nearest[~found] = 0
    offsets, facing = samples.points.take(nearest, 0) - points, samples.normals.take(nearest, 0)
    agreement = smoothstep(dot(normals, facing), 0.2, 0.7)
    trust = (found & ~samples.on_border[nearest]) * agreement / (1 + dot(offsets, offsets) / radius**2) ** 2
    return Matches(offsets, unit(normals + facing), trust, np.minimum(costs, limit))
