"""The shapes of lids and gaze. The lids' own FAP maps carry them, and their lashes, over this eyeball."""

import math

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.mpeg4.faps import FAPS, FULL_VALUE
from autorig.mpeg4.parts import LEFT_EYE_CENTER, RIGHT_EYE_CENTER
from autorig.mpeg4.points import Point
from autorig.rig.build.shapes.face import Face

# How far the upper and the lower lid close, as shares of the gap between them.
# In a glance up or down both go the same way, so that a blink on top of it still shuts the eye.
_LIDS = {
    "eyeBlink": (0.94, 0.1),
    "eyeSquint": (0.06, 0.3),
    "eyeWide": (-0.3, -0.06),
    "eyeLookUp": (-0.18, 0.17),
    "eyeLookDown": (0.4, -0.22),
}
_USUAL_GAP, _LID = 1.0, 0.15  # cm between the lids, and through one
_REACH = 1.5  # cm from the eyeball; farther skin never meets it
# Degrees downward, and toward the temple
_GLANCES = {"eyeLookUp": (-22, 0), "eyeLookDown": (25, 0), "eyeLookIn": (0, -28), "eyeLookOut": (0, 28)}


def eye_motions(face: Face) -> dict[str, Floats]:
    motions: dict[str, Floats] = {}
    for side, (ending, marker, outward) in enumerate((("Left", LEFT_EYE_CENTER, 1), ("Right", RIGHT_EYE_CENTER, -1))):
        upper, lower = 19 + side, 21 + side
        gap = float((face.at(FAPS[upper].point) - face.at(FAPS[lower].point))[1])
        shut = FULL_VALUE * max(gap, 0) / face.rig.fapu["IRISD0"]
        stretch = min(max(_USUAL_GAP * face.size / max(gap, 1e-6), 1), 1.5)  # a narrow eye opens as far as any
        for name, (down, up) in _LIDS.items():
            motion = face.faps({upper: down * shut * (stretch if name == "eyeWide" else 1), lower: up * shut})
            if down < 0:  # a lid that had sunk back as it rose would cut into the eyeball under a blink
                motion[:, 2] = motion[:, 2].clip(0)
            motions[name + ending] = motion
        ball = face.weights([23 + side])[:, None]
        for name, (pitch, yaw) in _GLANCES.items():
            turn = face.turned(face.rig.markers[marker], pitch=math.radians(pitch), yaw=math.radians(outward * yaw))
            motions[name + ending] = ball * turn + motions.get(name + ending, 0)
    return motions


class Eyeballs:
    """Keeps a cheek that rises, or a brow that sinks, out of the eyeballs."""

    def __init__(self, face: Face) -> None:
        self._near: list[tuple[Integers, Floats, Floats]] = []
        for marker, pupil in ((LEFT_EYE_CENTER, Point.LEFT_PUPIL), (RIGHT_EYE_CENTER, Point.RIGHT_PUPIL)):
            offsets = face.rest - face.rig.markers[marker]
            distances, radius = np.linalg.norm(offsets, axis=1), np.linalg.norm(face.at(pupil, offsets))
            rows = np.flatnonzero(~face.rigid & (distances < radius + _REACH * face.size))
            self._near.append((rows, offsets[rows], np.minimum(distances[rows], radius + _LID * face.size)))

    def cleared(self, motion: Floats) -> Floats:
        """The motion, with no skin nearer to an eyeball than it was at rest or than a lid is thick."""
        cleared = motion.copy()
        for rows, offsets, least in self._near:
            posed = offsets + motion.take(rows, 0)
            shortfall = least / np.sqrt(np.einsum("ij,ij->i", posed, posed) + 1e-12) - 1
            sunk = np.flatnonzero(shortfall > 1e-4)
            cleared[rows[sunk]] += posed[sunk] * shortfall[sunk, None]
        return cleared
