"""Carries the table's muscles to a finished rig, by its feature points and its FAP maps. Lengths are cm."""

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.mesh.fields import smoothstep
from autorig.mesh.normals import dot, unit
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.points import Point
from autorig.rig.build.muscles.creases import lay_crease
from autorig.rig.build.muscles.face import Face, dental_arch, jaw_shares, read_face
from autorig.rig.muscles.record import Field, Muscles
from autorig.rig.muscles.table import CREASES, MUSCLES, Muscle, Ring
from autorig.rig.record import Rig

_SIDED = [(muscle, side) for muscle in MUSCLES for side in range(1 + muscle.paired)]  # as in MUSCLE_NAMES
_FAINTEST = 0.004  # a weight below which a vertex is left out
_LEAST_TRAVEL = 0.15  # creases never reach full depth on less compression than this


def make_muscles(rig: Rig) -> Muscles:
    face = read_face(rig)
    pulls = tuple(_pull(face, muscle, side) for muscle, side in _SIDED)
    patches = [
        strip for crease in CREASES for side in range(1 + crease.paired) for strip in lay_crease(face, crease, side)
    ]
    pulled = np.zeros(len(rig.vertices), bool)
    for pull in pulls:
        pulled[pull.vertices] = True
    rows = np.flatnonzero(pulled[face.vertices])
    near = [face.within(ball[:3], ball[3] + face.scales["eyes"]) for ball in face.balls]
    near.append(face.within(face.points[Point.UPPER_LIP_INNER], 5 * face.scales["mouth"]))
    frame, radii = dental_arch(rig, face.scales["mouth"])
    return Muscles(
        pulls=pulls,
        creases=tuple(field for field, _ in patches),
        gauges=np.array([gauge for _, gauge in patches]),
        gauge_travel=np.array([_gauge_travel(rig.vertices, gauge, pulls) for _, gauge in patches]),
        lids=tuple(_lid(rig, number) for number in (19, 20, 21, 22)),
        jaw=(_jaw(rig),),
        drives=np.array([_drives(face, muscle, side) for muscle, side in _SIDED]),
        skull=(Field.rounded(face.vertices[rows], np.c_[face.normals[rows], face.flesh[rows]]),),
        near=tuple(Field.rounded(face.vertices[each], np.zeros((len(each), 0))) for each in near),
        balls=face.balls,
        arch_frame=frame,
        arch_radii=radii,
    )


def _pull(face: Face, muscle: Muscle, side: int) -> Field:
    """A muscle's moves, laid along the skull, and its weights.

    Both lips have the same weight where they touch, even if only one of them moves. So a mean of pulls that
    each keep the lips in order does so too.
    """
    if muscle.ring:
        rows, weights, moves, lift = _ring(face, muscle, muscle.ring, side)
    elif muscle.fibres:
        rows, weights, moves, lift = _sheet(face, muscle, side)
    else:
        return Field.rounded(np.zeros(0, np.intp), np.zeros((0, 4)))
    normals = face.normals.take(rows, 0)
    moves += normals * (lift - dot(moves, normals))[:, None]
    share = face.free[rows] * smoothstep(weights, _FAINTEST, 3 * _FAINTEST)
    kept = share > 0
    if muscle.lip != "both":
        share *= smoothstep(face.on_jaw[rows], *((0.6, 0.0) if muscle.lip == "upper" else (0.3, 1.0)))
        # Along a muzzle, the way to the origin can lead toward the other lip.
        moves[:, 1] = np.maximum(moves[:, 1], 0) if muscle.lip == "upper" else np.minimum(moves[:, 1], 0)
    return Field.rounded(face.vertices[rows[kept]], np.c_[moves * share[:, None], weights][kept])


def _sheet(face: Face, muscle: Muscle, side: int) -> tuple[Integers, Floats, Floats, Floats]:
    """The rows that the fibres reach, and there (N,) weights, (N, 3) moves and (N,) lifts off the skull."""
    scale = face.scales[muscle.region]
    origins = np.array([face.place(fibre.origin, muscle.region, side) for fibre in muscle.fibres])
    insertions = np.array([face.place(fibre.insertion, muscle.region, side) for fibre in muscle.fibres])
    lengths = np.linalg.norm(origins - insertions, axis=1).clip(1e-6)
    directions = (origins - insertions) / lengths[:, None]
    width, drag = muscle.width * scale, muscle.drag * scale

    def reach(points: Floats) -> tuple[Floats, Floats]:
        """(F, N) each fibre's hold on the points, and how far toward its origin they lie, from 0 to 1."""
        holds, ways = [], []
        for insertion, direction, length in zip(insertions, directions, lengths.tolist(), strict=True):
            apart = points - insertion.astype(np.float32)
            along = apart @ direction.astype(np.float32)
            aside = (dot(apart, apart) - along**2) / width**2
            way = along / np.where(along > 0, np.float32(length), np.float32(drag))
            holds.append(np.maximum(1 - aside - way**2, 0) ** 2)
            ways.append(way.clip(0, 1))
        return np.array(holds), np.array(ways)

    middle = (origins + insertions).mean(0) / 2
    rows = face.within(middle, np.linalg.norm(insertions - middle, axis=1).max() + max(width, drag))
    holds, ways = reach(face.positions.take(rows, 0))
    held = np.flatnonzero(holds.sum(0) > _FAINTEST)
    holds, ways = holds.take(held, 1) / reach(insertions)[0].sum(0)[:, None], ways.take(held, 1)
    travels = scale * np.array([fibre.travel for fibre in muscle.fibres])
    lift = scale * (holds * (muscle.pout + muscle.bulge * 2 * smoothstep(ways, 0, 0.55))).sum(0)
    return rows[held], holds.sum(0), holds.T @ (directions * travels[:, None]), lift


def _ring(face: Face, muscle: Muscle, ring: Ring, side: int) -> tuple[Integers, Floats, Floats, Floats]:
    """As `_sheet`, for a ring."""
    scale = face.scales[muscle.region]
    start, end = (face.place(at, muscle.region, side) for at in ring.between)
    centre, half, width = (start + end) / 2, float(np.linalg.norm(end - start)) / 2, muscle.width * scale
    rows = face.within(centre, half + width)
    apart = face.positions.take(rows, 0) - centre
    outer = apart / (half + width, ring.height * scale + 0.8 * width, half + width)
    distance = np.sqrt(dot(outer, outer))
    weights = smoothstep(distance, 1, 0.25)
    moves = -apart * (*ring.squeeze, 0) * weights[:, None]
    inner = apart / (half + width / 2, ring.height * scale + width / 2, half + width)
    return rows, weights, moves, muscle.pout * scale * smoothstep(np.sqrt(dot(inner, inner)), 1, 0.1)


def _drives(face: Face, muscle: Muscle, side: int) -> Floats:
    drives = np.zeros(5)
    drives[[side, 2 + side, 4]] = muscle.upper_lid, muscle.lower_lid, muscle.jaw * face.scales[muscle.region]
    return drives


def _jaw(rig: Rig) -> Field:
    moves, reach = np.outer(jaw_shares(rig), FAPS[3].axis), rig.maps[3]
    if reach.slide is not None:
        moves[reach.vertices] += reach.slide / rig.fapu["MNS0"]
    vertices = np.flatnonzero(dot(moves, moves) > 1e-6)
    return Field.rounded(vertices, moves[vertices])


def _lid(rig: Rig, number: int) -> Field:
    """The path of a lid's FAP, measured in shares of this eye's opening."""
    reach = rig.maps[number]
    upper, lower = (
        (Point.LEFT_UPPER_LID, Point.LEFT_LOWER_LID) if number % 2 else (Point.RIGHT_UPPER_LID, Point.RIGHT_LOWER_LID)
    )
    shut = max(float((rig.position(upper) - rig.position(lower))[1]), 0) / rig.fapu["IRISD0"]
    slide, arc = (np.zeros((len(reach.vertices), 3)) if part is None else part for part in (reach.slide, reach.arc))
    straight = np.outer(reach.weights * rig.fapu["IRISD0"], FAPS[number].axis)
    return Field.rounded(reach.vertices, np.c_[(straight + slide) * shut, arc * shut**2])


def _gauge_travel(rest: Floats, gauge: Integers, pulls: tuple[Field, ...]) -> float:
    """The most that any one muscle, with its twin, shortens the line between two vertices."""
    line = unit(rest[gauge[1]] - rest[gauge[0]])
    travels = {muscle.name: 0.0 for muscle in MUSCLES}
    for (muscle, _), pull in zip(_SIDED, pulls, strict=True):
        if len(pull.vertices):
            rows = np.searchsorted(pull.vertices, gauge).clip(max=len(pull.vertices) - 1)
            first, second = pull.values[rows, :3] @ line * (pull.vertices[rows] == gauge)
            travels[muscle.name] += float(first - second)
    return max([_LEAST_TRAVEL, *travels.values()])
