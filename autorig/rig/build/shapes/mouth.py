"""The jaw's shapes, and the repairs that put lips and tongue exactly where a shape needs them. Lengths are cm."""

from collections.abc import Mapping

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.fields import smoothstep
from autorig.mpeg4.faps import FULL_VALUE
from autorig.mpeg4.parts import JAW_CENTER
from autorig.mpeg4.points import Point
from autorig.rig.build.shapes.face import LOWER_LIP, UPPER_LIP, Face, rotation
from autorig.rig.build.shapes.recipes import Tongue
from autorig.rig.build.shapes.teeth import Jaw

_GAPE = 2.8  # between the lips in jawOpen, at the average size
_GAPE_NARROWS = 0.08  # the share of its width that the mouth loses
_SWING, _JUT = 0.9, 0.7  # of the lower lip in jawLeft and in jawForward
_SLIDING_PRESS = 10  # a FAP value, which keeps uneven lips together as one slides along the other
_UPPER_SHARE = 0.25  # of the gape, which the upper lip covers in mouthClose
_PRESS = 0.02  # by which sealed lips pass each other, so that no light does
# Points that face each other across the mouth, and the FAPs that move the upper and the lower one toward the other
_PAIRS = (
    (Point.RIGHT_UPPER_LIP_INNER, Point.RIGHT_LOWER_LIP_INNER, (9, 56), (11, 58)),
    (Point.UPPER_LIP_INNER, Point.LOWER_LIP_INNER, (4, 51), (5, 52)),
    (Point.LEFT_UPPER_LIP_INNER, Point.LEFT_LOWER_LIP_INNER, (8, 55), (10, 57)),
)


def jaw_motions(face: Face) -> dict[str, Floats]:
    """The four shapes that move the jaw bone, and mouthClose."""
    on_jaw, on_lips = face.on_jaw[:, None], smoothstep(face.lips, 0, 0.95)[:, None]

    def with_bone(name: str) -> Floats:
        jaw = jaw_at(face, {name: 1})
        return np.asarray(face.rest @ jaw.turn.T + jaw.shift - face.rest)

    turn = with_bone("jawOpen")
    closing = on_lips * ((_UPPER_SHARE, _UPPER_SHARE, 0) - on_jaw) * turn  # shut lips stay forward, on the upper teeth
    pressed = face.flesh(dict.fromkeys((*UPPER_LIP, *LOWER_LIP), _SLIDING_PRESS))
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
    turns = {"jawOpen": rotation(pitch), "jawLeft": rotation(0, yaw), "jawRight": rotation(0, -yaw)}
    change = np.sum([weights.get(name, 0) * (turn - np.eye(3)) for name, turn in turns.items()], axis=0)
    shift = np.array([0, 0, weights.get("jawForward", 0) * _JUT * face.mouth_size]) - change @ centre
    return Jaw((np.eye(3) + change).astype(np.float32), shift.astype(np.float32))


def gathered(face: Face, narrowing: float, pout: float) -> Floats:
    """Both lips drawn toward the middle by a share of their width, and forward by `pout` at the average size."""
    left, right, front = (
        face.at(Point.LEFT_MOUTH_CORNER),
        face.at(Point.RIGHT_MOUTH_CORNER),
        face.at(Point.UPPER_LIP_INNER),
    )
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
    line = np.array(
        [
            face.at(name)
            for name in (
                Point.RIGHT_INNER_MOUTH_CORNER,
                Point.RIGHT_UPPER_LIP_INNER,
                Point.RIGHT_LOWER_LIP_INNER,
                Point.UPPER_LIP_INNER,
                Point.LOWER_LIP_INNER,
                Point.LEFT_UPPER_LIP_INNER,
                Point.LEFT_LOWER_LIP_INNER,
                Point.LEFT_INNER_MOUTH_CORNER,
            )
        ]
    )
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
    values: dict[int, float] = {}
    for upper, lower, lowering, raising in _PAIRS:
        gap = (face.at(upper) + face.at(upper, motion) - face.at(lower) - face.at(lower, motion))[1]
        half = float(gap + _PRESS * face.mouth_size) / 2
        values |= dict.fromkeys((*lowering, *raising), FULL_VALUE * half / face.rig.fapu["MNS0"])
    return np.asarray(motion + face.flesh(values))


def upper_edge(face: Face) -> Floats:
    """(3,) the edge of the upper front teeth, or where it would be."""
    if Point.UPPER_TEETH_EDGE in face.rig.points:
        return face.at(Point.UPPER_TEETH_EDGE)
    return np.asarray(face.at(Point.UPPER_LIP_INNER) + face.mouth_size * np.array([0, -0.17, -0.8]))


def lip_to_teeth(face: Face, motion: Floats) -> Floats:
    """The motion, with the lower lip drawn in under the edge of the upper teeth."""
    wanted = upper_edge(face) + face.mouth_size * np.array([0, 0.03, 0.2])
    _, up, forward = (
        FULL_VALUE
        * (wanted - face.at(Point.LOWER_LIP_INNER) - face.at(Point.LOWER_LIP_INNER, motion))
        / face.rig.fapu["MNS0"]
    )
    return np.asarray(motion + face.flesh({**dict.fromkeys(LOWER_LIP, up), 16: min(forward, 0)}))


def tongue_placed(face: Face, motion: Floats, tongue: Tongue) -> Floats:
    """The motion, with the tongue's tip and body moved on from where the jaw leaves them."""
    if not {Point.TONGUE_TIP, Point.TONGUE_MIDDLE} <= face.rig.points.keys():
        return motion
    units, size = face.rig.fapu, face.mouth_size
    values = {46: FULL_VALUE * tongue.hump * size / units["MNS0"]}
    if tongue.tip is not None:
        wanted = upper_edge(face) + size * np.array([0, *tongue.tip])
        _, up, forward = wanted - face.at(Point.TONGUE_TIP) - face.at(Point.TONGUE_TIP, motion)
        values |= {44: FULL_VALUE * up / units["MNS0"], 45: FULL_VALUE * forward / units["MW0"]}
        values[46] += values[44] * tongue.level
    return np.asarray(motion + face.faps(values))
