"""Carries the table's muscles to a finished rig, by its feature points and its FAP maps. Lengths are cm."""

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.mesh.easing import smoothstep
from autorig.mesh.normals import dot, unit
from autorig.mpeg4.face import LID_FAPS, SIDES, Side
from autorig.mpeg4.faps import FAPS, FapNumber
from autorig.mpeg4.points import Point
from autorig.rig.build.muscles.creases import lay_crease
from autorig.rig.build.muscles.tissue import Tissue, dental_arch, jaw_drops, read_tissue
from autorig.rig.muscles.record import Field, Muscles
from autorig.rig.muscles.table import CREASES, MUSCLES, Muscle, Ring
from autorig.rig.record import Rig

_SIDED = [(muscle, side) for muscle in MUSCLES for side in SIDES[: 1 + muscle.paired]]  # as in MUSCLE_NAMES
_FAINTEST = 0.004  # a weight below which a vertex is left out
_LEAST_TRAVEL = 0.15  # creases never reach full depth on less compression than this


def make_muscles(rig: Rig) -> Muscles:
    tissue = read_tissue(rig)
    pulls = tuple(_pull(tissue, *sided) for sided in _SIDED)
    patches = [
        strip for crease in CREASES for side in SIDES[: 1 + crease.paired] for strip in lay_crease(tissue, crease, side)
    ]
    pulled = np.zeros(len(rig.vertices), bool)
    for pull in pulls:
        pulled[pull.vertices] = True
    rows = np.flatnonzero(pulled[tissue.vertices])
    near = [tissue.within(ball.centre, ball.radius + tissue.scales["eyes"]) for ball in tissue.balls]
    near.append(tissue.within(tissue.points[Point.UPPER_LIP_INNER], 5 * tissue.scales["mouth"]))
    arch = dental_arch(rig, tissue.scales["mouth"])
    return Muscles(
        pulls=pulls,
        creases=tuple(field for field, _ in patches),
        gauges=np.array([gauge for _, gauge in patches]),
        gauge_travel=np.array([_gauge_travel(rig.vertices, gauge, pulls) for _, gauge in patches]),
        lids=tuple(_lid(rig, number, side) for number, side in zip(LID_FAPS, 2 * SIDES, strict=True)),
        jaw=(_jaw(rig),),
        drives=np.array([_drives(tissue, muscle, side) for muscle, side in _SIDED]),
        skull=(Field.rounded(tissue.vertices[rows], np.c_[tissue.normals[rows], tissue.flesh[rows]]),),
        near=tuple(Field.rounded(tissue.vertices[each], np.zeros((len(each), 0))) for each in near),
        balls=np.array([(*ball.centre, ball.radius) for ball in tissue.balls]),
        arch_frame=np.r_[arch.base, arch.row_height],
        arch_radii=arch.radii,
    )


def _pull(tissue: Tissue, muscle: Muscle, side: Side) -> Field:
    """A muscle's moves, laid along the skull, and its weights.

    Both lips have the same weight where they touch, even if only one of them moves. So a mean of pulls that
    each keep the lips in order does so too.
    """
    if muscle.ring:
        rows, weights, moves, lift = _ring(tissue, muscle, muscle.ring, side)
    elif muscle.fibres:
        rows, weights, moves, lift = _sheet(tissue, muscle, side)
    else:
        return Field.rounded(np.zeros(0, np.intp), np.zeros((0, 4)))
    normals = tissue.normals.take(rows, 0)
    moves += normals * (lift - dot(moves, normals))[:, None]
    share = tissue.free[rows] * smoothstep(weights, _FAINTEST, 3 * _FAINTEST)
    kept = share > 0
    if muscle.lip != "both":
        share *= smoothstep(tissue.on_jaw[rows], *((0.6, 0.0) if muscle.lip == "upper" else (0.3, 1.0)))
        # Along a muzzle, the way to the origin can lead toward the other lip.
        moves[:, 1] = np.maximum(moves[:, 1], 0) if muscle.lip == "upper" else np.minimum(moves[:, 1], 0)
    return Field.rounded(tissue.vertices[rows[kept]], np.c_[moves * share[:, None], weights].compress(kept, 0))


def _sheet(tissue: Tissue, muscle: Muscle, side: Side) -> tuple[Integers, Floats, Floats, Floats]:
    """The rows that the fibres reach, and there (N,) weights, (N, 3) moves and (N,) lifts off the skull."""
    scale = tissue.scales[muscle.region]
    origins = np.array([tissue.place(fibre.origin, muscle.region, side) for fibre in muscle.fibres])
    insertions = np.array([tissue.place(fibre.insertion, muscle.region, side) for fibre in muscle.fibres])
    lengths = np.linalg.norm(origins - insertions, axis=1).clip(1e-6)
    directions = (origins - insertions) / lengths[:, None]
    width, drag = muscle.width * scale, muscle.drag * scale

    def holds_at(points: Floats) -> tuple[Floats, Floats]:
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
    rows = tissue.within(middle, np.linalg.norm(insertions - middle, axis=1).max() + max(width, drag))
    holds, ways = holds_at(tissue.positions.take(rows, 0))
    held = np.flatnonzero(holds.sum(0) > _FAINTEST)
    holds, ways = holds.take(held, 1) / holds_at(insertions)[0].sum(0)[:, None], ways.take(held, 1)
    travels = scale * np.array([fibre.travel for fibre in muscle.fibres])
    lift = scale * (holds * (muscle.pout + muscle.bulge * 2 * smoothstep(ways, 0, 0.55))).sum(0)
    return rows[held], holds.sum(0), holds.T @ (directions * travels[:, None]), lift


def _ring(tissue: Tissue, muscle: Muscle, ring: Ring, side: Side) -> tuple[Integers, Floats, Floats, Floats]:
    """As `_sheet`, for a ring."""
    scale = tissue.scales[muscle.region]
    start, end = (tissue.place(at, muscle.region, side) for at in ring.between)
    centre, half, width = (start + end) / 2, float(np.linalg.norm(end - start)) / 2, muscle.width * scale
    rows = tissue.within(centre, half + width)
    apart = tissue.positions.take(rows, 0) - centre
    outer = apart / (half + width, ring.height * scale + 0.8 * width, half + width)
    distance = np.sqrt(dot(outer, outer))
    weights = smoothstep(distance, 1, 0.25)
    moves = -apart * (*ring.squeeze, 0) * weights[:, None]
    inner = apart / (half + width / 2, ring.height * scale + width / 2, half + width)
    return rows, weights, moves, muscle.pout * scale * smoothstep(np.sqrt(dot(inner, inner)), 1, 0.1)


def _drives(tissue: Tissue, muscle: Muscle, side: Side) -> Floats:
    drives = np.zeros(5)
    drives[[side.index, 2 + side.index, 4]] = (
        muscle.upper_lid,
        muscle.lower_lid,
        muscle.jaw * tissue.scales[muscle.region],
    )
    return drives


def _jaw(rig: Rig) -> Field:
    moves, opening = np.outer(jaw_drops(rig), FAPS[FapNumber.OPEN_JAW].axis), rig.maps[FapNumber.OPEN_JAW]
    if opening.slide is not None:
        moves[opening.vertices] += opening.slide / rig.fapu["MNS0"]
    vertices = np.flatnonzero(dot(moves, moves) > 1e-6)
    return Field.rounded(vertices, moves[vertices])


def _lid(rig: Rig, number: int, side: Side) -> Field:
    """The path of a lid's FAP, measured in shares of this eye's opening."""
    lid, shut = rig.maps[number], rig.lid_gap(side) / rig.fapu["IRISD0"]
    arc = np.zeros((len(lid.vertices), 3)) if lid.arc is None else lid.arc
    return Field.rounded(lid.vertices, np.c_[lid.offsets(FAPS[number], rig.fapu) * shut, arc * shut**2])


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
