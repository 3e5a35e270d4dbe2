"""Turns a clip's shapes into low-level FAPs, for players that know nothing else."""

import math

import numpy as np

from autorig.arrays import Floats
from autorig.motion.clip import COLUMNS, Clip, Frame
from autorig.motion.engine import Player
from autorig.mpeg4.face import OUTER_FAP_OF_INNER, SIDES
from autorig.mpeg4.faps import FAPS, RADIANS_A_VALUE, FapNumber
from autorig.progress import counted
from autorig.rig.record import Rig

_RATE = 25.0  # Greta plays every file at this rate
# With these sent, no player infers the jaw or the lips.
_SPOKEN = frozenset((FapNumber.OPEN_JAW, *OUTER_FAP_OF_INNER, *OUTER_FAP_OF_INNER.values()))
_PROBE = 100  # a FAP value at which no lid has met the other
_ROUNDS_TO_ZERO = 0.5  # streams hold whole numbers


def low_level(rig: Rig, clip: Clip) -> Clip:
    """A clip without shapes that puts the rig's feature points where this one does, along the FAPs' axes.

    A stream of low-level FAPs comes back as it is. Any other clip but a stream comes back at 25 frames a second.
    """
    if clip.is_stream and not clip.shapes:
        return clip
    player = Player(rig, clip if clip.is_stream else clip.resampled(_RATE))
    frames = [player.frame(time) for time in counted("Solving", player.clip.times, len(player.clip))]
    faps = np.array([frame.faps for frame in frames])
    frames = [Frame(frame.faps, rig.poser.driven(frame.shapes)) for frame in frames]
    if names := sorted({name for frame in frames for name, weight in frame.shapes.items() if weight}):
        faps += np.array([[frame.shapes.get(name, 0) for name in names] for frame in frames]) @ shape_faps(rig, names)
    return Clip(rate=player.clip.rate, faps=faps, sent=player.clip.sent | _SPOKEN, sound=clip.sound)


def shape_faps(rig: Rig, names: list[str]) -> Floats:
    """(S, 69) the FAP values that move the feature points as each shape does at weight 1."""
    points = rig.points.keys() - {side.pupil for side in SIDES}
    moving = [fap for fap in FAPS.values() if fap.kind == "translate" and fap.point in points]

    def travel(vertices: Floats) -> list[float]:
        return [float((rig.position(fap.point, vertices) - rig.position(fap.point)) @ fap.axis) for fap in moving]

    # Not diagonal, since the tongue and the chin's bulge ride on the jaw.
    response = np.array([travel(rig.pose({fap.number: _PROBE})) for fap in moving]).T / _PROBE
    inverse, values = np.linalg.pinv(response, rcond=1e-3), np.zeros((len(names), COLUMNS))
    for row, name in zip(values, names, strict=True):
        posed = rig.pose(shapes=rig.poser.uncorrected({name: 1}))
        row[[fap.number for fap in moving]] = inverse @ travel(posed)
        for side in SIDES:
            centre = rig.markers[side.eye_centre]
            before, after = (_bearing(rig.position(side.pupil, each) - centre) for each in (None, posed))
            row[[side.yaw_fap, side.pitch_fap]] = (after - before) / RADIANS_A_VALUE
    return np.where(np.abs(values) < _ROUNDS_TO_ZERO, 0, values)


def _bearing(sight: Floats) -> Floats:
    """Yaw and pitch in radians."""
    x, y, z = sight
    return np.array([math.atan2(x, z), math.atan2(-y, math.hypot(x, z))])
