"""Maps that follow from the shape of a part, on any mesh. Lengths are cm, square to the axes."""

from collections.abc import Mapping

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.mesh.easing import smoothstep
from autorig.mesh.normals import dot
from autorig.mpeg4.face import Side
from autorig.mpeg4.faps import FULL_VALUE, HEAD_TURNS, RADIANS_A_VALUE, Fap, FapNumber
from autorig.mpeg4.points import Point
from autorig.rig.posing import FapMap


def sparse_map(weights: Floats, slide: Floats | None = None, arc: Floats | None = None) -> FapMap:
    """The map of (V,) weights and (V, 3) motions, at the vertices that move."""
    moves = np.abs(weights) > 1e-6
    for motion in (slide, arc):
        if motion is not None:
            moves |= dot(motion, motion) > 1e-18
    kept = np.flatnonzero(moves)
    return FapMap(kept, weights[kept], None if slide is None else slide[kept], None if arc is None else arc[kept])


def jaw_maps(vertices: Floats, on_jaw: Floats, hinge: Floats, chin: Floats) -> dict[int, FapMap]:
    """The jaw's FAPs, from (V,) shares of the jaw's motion.

    The chin must go straight down, so the jaw is a lever: motion grows from nothing at the hinge.
    """
    lever = ((vertices[:, 2] - hinge[2]) / max(chin[2] - hinge[2], 1e-6)).clip(0, 1.05)
    levered = sparse_map(on_jaw * lever)
    return {FapNumber.OPEN_JAW: levered, FapNumber.THRUST_JAW: sparse_map(on_jaw), FapNumber.SHIFT_JAW: levered}


def head_maps(vertices: Floats, pivot: Floats, chin: Floats) -> dict[int, FapMap]:
    """All that is above a plane under the chin and the pivot turns, and the neck bends below it."""
    size = np.linalg.norm((chin - pivot)[1:])
    slope = np.clip((chin[1] - pivot[1] + 0.15 * size) / max(chin[2] - pivot[2], 1e-6), -0.6, 0)
    up = np.array([0, 1, -slope]) / np.hypot(1, slope)
    return dict.fromkeys(HEAD_TURNS, sparse_map(smoothstep((vertices - chin) @ up / size, -0.55, -0.15)))


def lid_map(fap: Fap, shut: Floats, half_shut: Floats, gap: float, iris_unit: float) -> FapMap:
    """A lid whose (V, 3) offsets are `shut` when its point has crossed the gap, and `half_shut` half-way."""
    level, shuts = np.array([1, 0, 1]), iris_unit / gap  # a value of 1024 shuts it so many times
    bulge = 4 * (half_shut - shut / 2) * level
    return sparse_map(shut[:, 1] * fap.axis[1] / gap, (shut * level + bulge) * shuts, -bulge * shuts**2)


def eyeball_maps(
    side: Side, ball: Integers, carried: Floats, dilation: Floats | None, iris_unit: float
) -> dict[int, FapMap]:
    """Gaze, thrust and pupil of one eye, whose vertices are `ball`, ascending.

    A thrust also carries the skin by its (V,) shares. `dilation` widens the pupil by 1 cm, for each of `ball`.
    """
    turn, thrust = FapMap(ball, np.ones(len(ball))), carried.copy()
    thrust[ball] = 1
    pupil = sparse_map(np.zeros(0))
    if dilation is not None:
        iris = np.flatnonzero(dilation.any(1))
        pupil = FapMap(ball[iris], np.zeros(len(iris)), dilation[iris] * iris_unit)
    return {side.yaw_fap: turn, side.pitch_fap: turn, side.thrust_fap: sparse_map(thrust), side.dilate_fap: pupil}


def tongue_maps(vertices: Floats, tongue: Integers, points: Mapping[str, Floats]) -> dict[int, FapMap]:
    """The tongue's FAPs on the vertices `tongue`, ascending, from the positions of its four points."""
    offsets = vertices[tongue] - points[Point.TONGUE_MIDDLE]
    length = max(points[Point.TONGUE_TIP][2] - points[Point.TONGUE_MIDDLE][2], 1e-6)
    along = offsets[:, 2] / length  # 0 at the middle and 1 at the tip
    tip = FapMap(tongue, np.maximum(along + 0.5, 0) ** 2 / 2.25)
    # Rolling bends the cross-section into an arc whose edges turn by the FAP's angle; two terms of its series.
    half_width = max((points[Point.LEFT_TONGUE_EDGE][0] - points[Point.RIGHT_TONGUE_EDGE][0]) / 2, 1e-6)
    angle = FULL_VALUE * RADIANS_A_VALUE
    across, rolled = offsets[:, 0], smoothstep(along, -1.2, -0.2)
    rise = np.outer(rolled * across**2 * angle / (2 * half_width), (0.0, 1.0, 0.0))
    narrow = np.outer(rolled * across**3 * angle**2 / (6 * half_width**2), (-1.0, 0.0, 0.0))
    return {
        FapNumber.SHIFT_TONGUE_TIP: tip,
        FapNumber.RAISE_TONGUE_TIP: FapMap(tongue, np.maximum(along, 0) ** 2),
        FapNumber.THRUST_TONGUE_TIP: FapMap(tongue, smoothstep(along, -1.5, 0.9)),
        FapNumber.RAISE_TONGUE: FapMap(tongue, 1 - smoothstep(np.abs(along), 0, 1.1)),
        FapNumber.TONGUE_ROLL: FapMap(tongue, np.zeros(len(tongue)), rise, narrow),
    }


def columns_of(fap_map: FapMap, count: int) -> Floats:
    """(count, 4) a map's weight and slide at every vertex."""
    columns = np.zeros((count, 4))
    columns[fap_map.vertices, 0] = fap_map.weights
    if fap_map.slide is not None:
        columns[fap_map.vertices, 1:] = fap_map.slide
    return columns


def map_of(columns: Floats) -> FapMap:
    """The map of (V, 4) weights and slides."""
    return sparse_map(columns[:, 0], columns[:, 1:] if columns[:, 1:].any() else None)
