"""The shapes of lids and gaze. The lids' own FAP maps carry them, and their lashes, over this eyeball."""

import math

from autorig.arrays import Floats
from autorig.mpeg4.faps import FAPS, FULL_VALUE
from autorig.mpeg4.parts import LEFT_EYE_CENTER, RIGHT_EYE_CENTER
from autorig.rig.shapes_face import Face

# How far the upper and the lower lid close, as shares of the gap between them.
# In a glance up or down both go the same way, so that a blink on top of it still shuts the eye.
_LIDS = {
    "eyeBlink": (0.94, 0.1),
    "eyeSquint": (0.06, 0.3),
    "eyeWide": (-0.3, -0.06),
    "eyeLookUp": (-0.18, 0.17),
    "eyeLookDown": (0.28, -0.2),
}
_USUAL_GAP = 1.0  # cm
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
