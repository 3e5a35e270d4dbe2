"""The shapes of lids and gaze. The lids' own FAP maps carry them, and their lashes, over this eyeball."""

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.mesh.normals import lengths
from autorig.mpeg4.face import SIDES
from autorig.rig.build.shapes.face import Face, turn_change
from autorig.template.ball import Eyeball

# How far the upper and the lower lid close, as shares of the gap between them.
# In a glance up or down both go the same way, so that a blink on top of it still shuts the eye.
_LIDS = {
    "eyeBlink": (0.94, 0.1),
    "eyeSquint": (0.06, 0.3),
    "eyeWide": (-0.25, -0.04),
    "eyeLookUp": (-0.18, 0.17),
    "eyeLookDown": (0.4, -0.22),
}
_USUAL_GAP, _LID = 1.0, 0.15  # cm between the lids, and through one
_NARROWS = 0.8  # of the lid's motion: an eye that takes so much is drawn on the skin, and its lids must not cross
_REACH = 1.5  # cm from the eyeball; farther skin never meets it
# Degrees downward, and toward the temple
_GLANCES = {"eyeLookUp": (-22, 0), "eyeLookDown": (25, 0), "eyeLookIn": (0, -28), "eyeLookOut": (0, 28)}


def eye_motions(face: Face) -> dict[str, Floats]:
    motions: dict[str, Floats] = {}
    for side in SIDES:
        upper, lower, gap = side.blink_fap, side.lower_lid_fap, face.rig.lid_gap(side)
        shut = face.fap_value(upper, gap)
        stretch = min(max(_USUAL_GAP * face.size / max(gap, 1e-6), 1), 1.5)  # a narrow eye opens as far as any
        narrows = face.weights([upper])[face.part(side.eye)].max(initial=0) > _NARROWS
        for name, (down, up) in _LIDS.items():
            up = min(up, 1 - down) if narrows else up
            motion = face.faps({upper: down * shut * (stretch if name == "eyeWide" else 1), lower: up * shut})
            if down < 0:  # a lid that had sunk back as it rose would cut into the eyeball under a blink
                motion[:, 2] = motion[:, 2].clip(0)
            motions[name + side.suffix] = motion
        arms = face.weights([side.yaw_fap])[:, None] * (face.rest - face.rig.markers[side.eye_centre].astype("f"))
        for name, (pitch, yaw) in _GLANCES.items():
            turn = arms @ turn_change(*np.radians([pitch, side.sign * yaw])).T
            motions[name + side.suffix] = turn + motions.get(name + side.suffix, 0)
    return motions


class EyeGuard:
    """Keeps a cheek that rises, or a brow that sinks, out of the eyeballs."""

    def __init__(self, face: Face) -> None:
        self._near: list[tuple[Eyeball, Integers, Floats, Floats]] = []
        for side in SIDES:
            centre = face.rig.markers[side.eye_centre]
            ball = Eyeball(centre, float(lengths(face.at(side.pupil) - centre)), cornea=False)
            clearance = ball.clearance(face.rest)
            rows = np.flatnonzero(~face.rigid & (clearance < _REACH * face.size))
            self._near.append((ball, rows, face.rest[rows], clearance[rows].clip(max=_LID * face.size)))

    def cleared(self, motion: Floats) -> Floats:
        """The motion, with no skin nearer to an eyeball than it was at rest or than a lid is thick."""
        cleared = motion.copy()
        for ball, rows, rest, least in self._near:
            posed = rest + motion.take(rows, 0)
            sunk = np.flatnonzero(ball.clearance(posed) < least)
            cleared[rows[sunk]] += ball.push_out(posed[sunk], least[sunk]) - posed[sunk]
        return cleared
