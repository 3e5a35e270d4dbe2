"""The maps of all 66 FAPs on a fitted head: its skin, and then its organs in order. They are not yet exact."""

from collections.abc import Mapping

import numpy as np

from autorig.anatomy.head import Head
from autorig.mesh.easing import smoothstep
from autorig.mesh.point import SurfacePoint
from autorig.mpeg4.face import SIDES, Side
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.parts import JAW_CENTER, Role
from autorig.mpeg4.points import PIVOT, Point
from autorig.rig.build.maps.parts import eyeball_maps, head_maps, jaw_maps, lid_map, sparse_map, tongue_maps
from autorig.rig.posing import FapMap
from autorig.template.lids import follow_ball
from autorig.template.weights import SkinWeights

_LID_OVERLAP = 0.04  # cm by which the hidden edge of a shut lid passes the other lid


def organ_starts(head: Head) -> dict[Role, int]:
    """The index of each organ's first vertex."""
    counts = [len(head.neutral), *(len(organ.mesh.vertices) for organ in head.organs.values())]
    return dict(zip(head.organs, np.cumsum(counts).tolist(), strict=False))


def head_points(head: Head) -> dict[str, SurfacePoint]:
    points = dict(head.points)
    for role, start in organ_starts(head).items():
        for name, point in head.organs[role].points.items():
            points[name] = SurfacePoint(tuple(start + vertex for vertex in point.vertices), point.weights)
    return points


def fap_maps(head: Head, weights: SkinWeights, fapu: Mapping[str, float]) -> dict[int, FapMap]:
    vertices = np.vstack([head.neutral, *(organ.mesh.vertices for organ in head.organs.values())])
    spans = {
        role: start + np.arange(len(head.organs[role].mesh.vertices)) for role, start in organ_starts(head).items()
    }
    points = {name: point.of(vertices) for name, point in head_points(head).items()}
    maps = {number: sparse_map(np.zeros(0)) for number in FAPS}
    maps |= {number: sparse_map(values) for number, values in weights.maps.items()}
    maps |= _corner_maps(head, weights, fapu)

    on_jaw = np.zeros(len(vertices))
    on_jaw[: len(weights.jaw)] = weights.jaw
    on_jaw[np.r_[spans[Role.LOWER_TEETH], spans[Role.TONGUE]]] = 1
    maps |= jaw_maps(vertices, on_jaw, head.markers[JAW_CENTER], points[Point.CHIN])
    maps |= tongue_maps(vertices, spans[Role.TONGUE], points)
    maps |= head_maps(vertices, head.markers[PIVOT], points[Point.CHIN])
    for side in SIDES:
        carried = np.zeros(len(vertices))
        carried[: len(head.neutral)] = 1 - smoothstep(head.template.eyes[side.index].levels, 2, 19)
        maps |= eyeball_maps(side, spans[side.eye], carried, head.organs[side.eye].dilation, fapu["IRISD0"])
        maps |= _lid_maps(head, side, fapu["IRISD0"])
    return maps


def _corner_maps(head: Head, weights: SkinWeights, fapu: Mapping[str, float]) -> dict[int, FapMap]:
    """A mouth corner that moves out also moves back: around the teeth, or along a muzzle."""
    maps = {}
    for side in SIDES:
        along = head.position(side.mouth_corner) - head.position(side.own(Point.LEFT_UPPER_LIP_INNER))
        back = fapu["MW0"] * float(np.clip(-0.75 * along[2] / max(abs(along[0]), 1e-6), 0.3, 3))
        for number in weights.maps.keys() & side.stretch_corner_faps:
            maps[number] = sparse_map(weights.maps[number], np.outer(weights.maps[number], (0, 0, -back)))
    return maps


def _lid_maps(head: Head, side: Side, iris_unit: float) -> dict[int, FapMap]:
    opening, eye = head.template.eyes[side.index], head.eyes[side.index]
    upper, lower = head.points[side.upper_lid], head.points[side.lower_lid]
    gap = float((upper.of(head.neutral) - lower.of(head.neutral))[1])
    maps = {}
    lids = (side.blink_fap, eye.upper_travel, upper), (side.lower_lid_fap, eye.lower_travel, lower)
    for number, travel, point in lids:
        # The lid's point must travel the gap exactly, so the hidden edge behind it makes sure of the seal.
        own = max(abs(point.of(travel)[1]), 1e-6)
        sealed = travel.copy()
        sealed[:, 1] *= np.where(opening.levels <= 0, (max(gap, own) + _LID_OVERLAP) / own, gap / own)
        half_way = follow_ball(head.neutral, head.neutral + sealed / 2, opening, eye.ball) - head.neutral
        maps[number] = lid_map(FAPS[number], sealed, half_way, gap, iris_unit)
    return maps
