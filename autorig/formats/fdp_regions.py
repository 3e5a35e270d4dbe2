"""Fits Xface's deformation model to a rig's FAP maps.

Xface moves a vertex in a point's region by value * unit * axis * weight * (1 + cos(pi d / radius)), where d is its
distance from the point, in space or along one axis, and the radius is the largest d in the region.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.parts import Role
from autorig.rig.record import Rig

# Each kind of influence, with the axes along which it measures d.
_KINDS = {
    "RaisedCosInfluenceSph": (1, 1, 1),
    "RaisedCosInfluenceWaveX": (1, 0, 0),
    "RaisedCosInfluenceWaveY": (0, 1, 0),
    "RaisedCosInfluenceWaveZ": (0, 0, 1),
}
_APART = (Role.LEFT_EYE, Role.RIGHT_EYE, Role.LOWER_TEETH, Role.TONGUE)  # these need not follow the skin around them
_FAINT = 0.1  # weights below this stay out of a region, because a vertex takes only eight influences
_SAMPLES = 600
_RADII = np.geomspace(0.2, 12, 30)[:, None]  # in the largest distance of the region


@dataclass(frozen=True, kw_only=True, eq=False)
class Region:
    point: str
    vertices: Integers  # (N,) of the rig
    kind: str
    rim: Floats  # (3,) a place one radius from the point
    weights: Mapping[int, float]  # by FAP number


def regions(rig: Rig) -> Iterator[Region]:
    """For each point that a FAP shifts: a region on the skin and all that is joined to it, and one on each organ."""
    mesh = rig.mesh
    bodies = [mesh.vertices_of(mesh.faces_of(*(n for n, each in rig.parts.items() if each == role))) for role in _APART]
    bodies.insert(0, ~np.any(bodies, axis=0))
    for point in rig.points:
        numbers = [number for number, fap in FAPS.items() if fap.point == point and fap.kind == "translate"]
        maps = np.zeros((len(numbers), len(mesh.vertices)))
        for row, number in zip(maps, numbers, strict=True):
            row[rig.maps[number].vertices] = rig.maps[number].weights
        for body in bodies if numbers else ():
            if region := _fit(rig, point, dict(zip(numbers, maps, strict=True)), body):
                yield region


def _fit(rig: Rig, point: str, maps: Mapping[int, Floats], body: Flags) -> Region | None:
    """The kind and radius that follow the first FAP's (V,) map best. On the point's own body, it moves exactly."""
    first = next(iter(maps.values()))
    reached = np.flatnonzero(body & (first > _FAINT))
    if not len(reached):
        return None
    centre, holds_point = rig.position(point), bool(body[rig.points[point].vertices[0]])
    sample = reached[:: len(reached) // _SAMPLES + 1]
    fits = []
    for kind, axes in _KINDS.items():
        distances = np.linalg.norm((rig.vertices[sample] - centre) * axes, axis=1)
        radii = _RADII * max(distances.max(), 1e-3)
        bells = 1 + np.cos(np.pi * np.minimum(distances / radii, 1))
        heights = np.full(len(bells), 0.5) if holds_point else bells @ first[sample] / ((bells**2).sum(1) + 1e-9)
        errors = ((heights[:, None] * bells - first[sample]) ** 2).sum(1)
        best = int(errors.argmin())
        fits.append((float(errors[best]), kind, float(radii[best, 0]), bells[best]))
    _, kind, radius, bell = min(fits, key=lambda fit: fit[0])
    axes = _KINDS[kind]
    weights = {
        number: float(rig.points[point].of(each) / 2 if holds_point else bell @ each[sample] / (bell @ bell))
        for number, each in maps.items()
    }
    return Region(
        point=point,
        vertices=reached[np.linalg.norm((rig.vertices[reached] - centre) * axes, axis=1) < radius],
        kind=kind,
        rim=centre - radius * np.array(axes) / np.linalg.norm(axes),
        weights={number: weight for number, weight in weights.items() if abs(weight) > 1e-3},
    )
