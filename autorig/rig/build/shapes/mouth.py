"""The jaw's shapes, and the repairs that put lips and tongue exactly where a shape needs them. Lengths are cm."""

from collections.abc import Mapping

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.easing import smoothstep
from autorig.mpeg4.face import LEFT, LIP_PAIRS, LOWER_LIP_FAPS, LOWER_RIM, RIGHT, UPPER_LIP_FAPS, UPPER_RIM
from autorig.mpeg4.faps import FapNumber
from autorig.mpeg4.parts import JAW_CENTER
from autorig.mpeg4.points import Point
from autorig.rig.build.shapes.face import Face, turn_change
from autorig.rig.build.shapes.recipes import Tongue
from autorig.rig.build.shapes.teeth import Jaw

_GAPE = 2.8  # between the lips in jawOpen, at the average size
_GAPE_NARROWS = 0.08  # the share of its width that the mouth loses
_SWING, _JUT = 0.9, 0.7  # of the lower lip in jawLeft and in jawForward
_SLIDING_PRESS = 10  # a FAP value, which keeps uneven lips together as one slides along the other
_UPPER_SHARE = 0.25  # of the gape, which the upper lip covers in mouthClose
_PRESS = 0.02  # by which sealed lips pass each other, so that no light does


def jaw_motions(face: Face) -> dict[str, Floats]:
    """The four shapes that move the jaw bone, and mouthClose."""
    on_jaw, on_lips = face.on_jaw[:, None], smoothstep(face.lips, 0, 0.95)[:, None]

    def with_bone(name: str) -> Floats:
        jaw = jaw_at(face, {name: 1})
        return np.asarray(face.rest @ jaw.turn.T + jaw.shift - face.rest)

    turn = with_bone("jawOpen")
    closing = on_lips * ((_UPPER_SHARE, _UPPER_SHARE, 0) - on_jaw) * turn  # shut lips stay forward, on the upper teeth
    pressed = face.flesh(dict.fromkeys((*UPPER_LIP_FAPS, *LOWER_LIP_FAPS), _SLIDING_PRESS))
    dragged = on_jaw + on_lips * (0.6 - on_jaw) / 2  # each lip takes the other part of the way
    return {
        "jawOpen": on_jaw * turn + gathered(face, _GAPE_NARROWS, 0),
        "mouthClose": closing.astype(np.float32),
        "jawForward": on_jaw * with_bone("jawForward") + pressed,
        "jawLeft": dragged * with_bone("jawLeft") + pressed,
        "jawRight": dragged * with_bone("jawRight") + pressed,
    }


def jaw_at(face: Face, weights: Mapping[str, float]) -> Jaw:
    """Where a blend of shapes puts the jaw bone. It opens and swings aside about its centre."""
    centre = face.rig.markers[JAW_CENTER]
    length = max(float(face.at(Point.LOWER_LIP_INNER)[2] - centre[2]) / face.mouth_size, 1e-6)
    pitch = float(np.clip(_GAPE / length, 0.15, 0.32))
    yaw = pitch * _SWING / _GAPE
    turns = {"jawOpen": (pitch, 0.0), "jawLeft": (0.0, yaw), "jawRight": (0.0, -yaw)}
    change = sum((weights[name] * turn_change(*turns[name]) for name in turns if name in weights), np.zeros((3, 3)))
    shift = np.array([0, 0, weights.get("jawForward", 0) * _JUT * face.mouth_size]) - change @ centre
    return Jaw((np.eye(3) + change).astype(np.float32), shift.astype(np.float32))


def gathered(face: Face, narrowing: float, pout: float) -> Floats:
    """Both lips drawn toward the middle by a share of their width, and forward by `pout` at the average size."""
    left, right, front = map(face.at, (LEFT.mouth_corner, RIGHT.mouth_corner, Point.UPPER_LIP_INNER))
    half, depth = (left[0] - right[0]) / 2, front[2] - (left[2] + right[2]) / 2
    across = np.tanh((face.rest[:, 0] - (left[0] + right[0]) / 2) / (1.3 * half))
    height = np.abs(face.rest[:, 1] - front[1]) / face.mouth_size
    motion = face.still()
    motion[:, 0] = -narrowing * 1.55 * half * across * face.lips * (1 - 0.6 * smoothstep(height, 0.3, 2.5))
    # Corners that come in also come forward, round the teeth.
    motion[:, 2] = face.lips * (pout * face.mouth_size * (1 - 0.7 * smoothstep(height, 0, 2.2)) * face.lips)
    motion[:, 2] += face.lips * narrowing * min(depth, half) * across**2 * 1.5
    return motion


def thinned(face: Face, upper: float, lower: float, side: int) -> Floats:
    """Each lip drawn toward the line between them, by a share of its height: on the left (1), the right, or both (0).

    The motion depends on place alone, so lips that touch stay together.
    """
    line = np.array([*map(face.at, (RIGHT.inner_mouth_corner, *UPPER_RIM, *LOWER_RIM, LEFT.inner_mouth_corner))])
    middle, half = (line[0, 0] + line[-1, 0]) / 2, max((line[-1, 0] - line[0, 0]) / 2, 1e-6)
    across = (face.rest[:, 0] - middle) / half
    curve = np.linalg.lstsq(np.vander((line[:, 0] - middle) / half, 3), line[:, 1])[0]
    height = np.tanh((face.rest[:, 1] - np.polyval(curve, across.clip(-1, 1))) / face.mouth_size)
    share = np.where(height > 0, upper, lower) * smoothstep(np.abs(across), 1.4, 0.3) * face.lips**2
    motion = face.still()
    motion[:, 1] = -face.mouth_size * height * share * (smoothstep(side * across, -0.5, 0.5) if side else 1)
    return motion


def sealed(face: Face, motion: Floats) -> Floats:
    """The motion, with each lip moved up or down by as much as the other, so that they meet."""
    values, posed = dict[int, float](), face.rest + motion
    for pair in LIP_PAIRS:
        gap = (face.at(pair.upper.inner, posed) - face.at(pair.lower.inner, posed))[1]
        half = face.fap_value(pair.upper.inner_fap, (gap + _PRESS * face.mouth_size) / 2)
        values |= dict.fromkeys((*pair.upper.faps, *pair.lower.faps), half)
    return np.asarray(motion + face.flesh(values))


def upper_edge(face: Face) -> Floats:
    """(3,) the edge of the upper front teeth, or where it would be."""
    if Point.UPPER_TEETH_EDGE in face.rig.points:
        return face.at(Point.UPPER_TEETH_EDGE)
    return np.asarray(face.at(Point.UPPER_LIP_INNER) + face.mouth_size * np.array([0, -0.17, -0.8]))


def lip_to_teeth(face: Face, motion: Floats) -> Floats:
    """The motion, with the lower lip drawn in under the edge of the upper teeth."""
    wanted = upper_edge(face) + face.mouth_size * np.array([0, 0.03, 0.2])
    _, up, forward = wanted - face.at(Point.LOWER_LIP_INNER, face.rest + motion)
    moves = {**dict.fromkeys(LOWER_LIP_FAPS, up), FapNumber.PUSH_B_LIP: min(forward, 0)}
    return np.asarray(motion + face.flesh({number: face.fap_value(number, move) for number, move in moves.items()}))


def tongue_placed(face: Face, motion: Floats, tongue: Tongue) -> Floats:
    """The motion, with the tongue's tip and body moved on from where the jaw leaves them."""
    if not {Point.TONGUE_TIP, Point.TONGUE_MIDDLE} <= face.rig.points.keys():
        return motion
    moves = {FapNumber.RAISE_TONGUE: tongue.hump * face.mouth_size}
    if tongue.tip is not None:
        wanted = upper_edge(face) + face.mouth_size * np.array([0, *tongue.tip])
        _, up, forward = wanted - face.at(Point.TONGUE_TIP, face.rest + motion)
        moves |= {FapNumber.RAISE_TONGUE_TIP: up, FapNumber.THRUST_TONGUE_TIP: forward}
        moves[FapNumber.RAISE_TONGUE] += up * tongue.level
    return np.asarray(motion + face.faps({number: face.fap_value(number, move) for number, move in moves.items()}))
