"""Turns a clip's shapes into low-level FAPs, for players that know nothing else."""

import math

import numpy as np

from autorig.arrays import Floats
from autorig.motion.clip import COLUMNS, Clip
from autorig.motion.engine import Player
from autorig.mpeg4.faps import FAPS, RADIANS_A_VALUE
from autorig.mpeg4.parts import LEFT_EYE_CENTER, RIGHT_EYE_CENTER
from autorig.mpeg4.points import Point
from autorig.rig.record import Rig

_RATE = 25.0  # Greta plays every file at this rate
_SPOKEN = frozenset((*range(3, 14), *range(51, 61)))  # jaw and lips: with these sent, no player infers them
_PROBE = 100  # a FAP value at which no lid has met the other
_EYES = (
    (Point.LEFT_PUPIL, LEFT_EYE_CENTER, 23, 25),
    (Point.RIGHT_PUPIL, RIGHT_EYE_CENTER, 24, 26),
)  # pupil, centre, yaw, pitch


def low_level(rig: Rig, clip: Clip) -> Clip:
    """A clip without shapes that puts the rig's feature points where this one does, along the FAPs' axes.

    A stream of low-level FAPs comes back as it is. Any other clip but a stream comes back at 25 frames a second.
    """
    if clip.is_stream and not clip.shapes:
        return clip
    player = Player(rig, clip if clip.is_stream else clip.resampled(_RATE))
    frames = [player.frame(time) for time in player.clip.times]
    faps = np.array([frame.faps for frame in frames])
    if names := sorted({name for frame in frames for name, weight in frame.shapes.items() if weight}):
        faps += np.array([[frame.shapes.get(name, 0) for name in names] for frame in frames]) @ shape_faps(rig, names)
    return Clip(rate=player.clip.rate, faps=faps, sent=player.clip.sent | _SPOKEN, sound=clip.sound)


def shape_faps(rig: Rig, names: list[str]) -> Floats:
    """(S, 69) the FAP values that move the feature points as each shape does at weight 1."""
    moving = [
        fap
        for fap in FAPS.values()
        if fap.kind == "translate"
        and fap.point in rig.points
        and fap.point not in (Point.LEFT_PUPIL, Point.RIGHT_PUPIL)
    ]

    def travel(vertices: Floats) -> list[float]:
        return [float((rig.position(fap.point, vertices) - rig.position(fap.point)) @ fap.axis) for fap in moving]

    # Not diagonal, since the tongue and the chin's bulge ride on the jaw.
    response = np.array([travel(rig.pose({fap.number: _PROBE})) for fap in moving]).T / _PROBE
    inverse, values = np.linalg.pinv(response, rcond=1e-3), np.zeros((len(names), COLUMNS))
    for row, name in zip(values, names, strict=True):
        posed = rig.pose(shapes={name: 1})
        row[[fap.number for fap in moving]] = inverse @ travel(posed)
        for pupil, centre, yaw, pitch in _EYES:
            before, after = (_bearing(rig.position(pupil, each) - rig.markers[centre]) for each in (None, posed))
            row[[yaw, pitch]] = (after - before) / RADIANS_A_VALUE
    return np.where(np.abs(values) < 0.5, 0, values)


def _bearing(sight: Floats) -> Floats:
    """Yaw and pitch in radians."""
    x, y, z = sight
    return np.array([math.atan2(x, z), math.atan2(-y, math.hypot(x, z))])
