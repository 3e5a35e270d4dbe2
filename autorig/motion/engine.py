"""Plays frames and clips on a rig."""

import numpy as np

from autorig.arrays import Floats
from autorig.motion.clip import SHUT_LIPS, Clip, Frame
from autorig.motion.layers import ease
from autorig.motion.lips import OUTER_TWIN, completed
from autorig.mpeg4.faps import FAPS, FULL_VALUE
from autorig.rig.record import Rig

# Five gaps: the middle, left and right of the mouth, and each eye. Their upper and lower points, and the FAPs of those.
_UPPER_POINTS, _LOWER_POINTS = ("2.2", "2.6", "2.7", "3.1", "3.2"), ("2.3", "2.8", "2.9", "3.3", "3.4")
_UPPER_FAPS, _LOWER_FAPS = [4, 8, 9, 19, 20], [5, 10, 11, 21, 22]
_LIPS, _LIDS = slice(0, 3), slice(3, 5)
_BLINKS = ("eyeBlinkLeft", "eyeBlinkRight")
_SEAL_FROM, _SEAL_BY = 0.6, 0.9  # weights of the shape for p, b and m
_UPPER_SHARE = 0.4  # of a correction to the lips; the lower lip makes the rest


class Engine:
    """Poses one rig, a frame at a time. Lips never cross and meet on p, b and m; a blink shuts even a staring eye."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self._rest_gaps = self._gaps(rig.vertices)
        self._shape_gaps: dict[str, Floats] = {}

    def vertices(self, frame: Frame) -> Floats:
        """(V, 3) cm."""
        return self.pose(self.settled(frame))

    def pose(self, frame: Frame) -> Floats:
        """(V, 3) cm, with no regard for contact."""
        faps = {number: value for number, value in enumerate(frame.faps.tolist()) if value}
        return self.rig.pose(faps, {name: weight for name, weight in frame.shapes.items() if weight})

    def settled(self, frame: Frame) -> Frame:
        """The frame with its lip and lid FAPs corrected for contact on this rig."""
        faps, blinks = frame.faps.copy(), np.array([frame.shapes.get(name, 0) for name in _BLINKS])
        opened = -faps[_UPPER_FAPS] - faps[_LOWER_FAPS]
        for name, weight in frame.shapes.items():
            if weight and name not in _BLINKS:
                opened += weight * self._opening(name)

        excess = (opened + self._rest_gaps.clip(0))[_LIPS]
        seal = ease((frame.shapes.get(SHUT_LIPS, 0) - _SEAL_FROM) / (_SEAL_BY - _SEAL_FROM))
        closing = np.where(excess < 0, excess, seal * excess)
        for numbers, share in ((_UPPER_FAPS[_LIPS], _UPPER_SHARE), (_LOWER_FAPS[_LIPS], 1 - _UPPER_SHARE)):
            faps[numbers] += share * closing
            faps[[OUTER_TWIN[number] for number in numbers]] += share * closing

        # A blink's shape closes the gap of the neutral eye, so the upper lid takes back what else has changed that.
        faps[_UPPER_FAPS[_LIDS]] += blinks.clip(0, 1) * opened[_LIDS]
        if frame.shapes:  # the rig itself stops lids that only FAPs move
            crossing = (opened + self._rest_gaps.clip(0))[_LIDS].clip(max=0)
            faps[_UPPER_FAPS[_LIDS]] += (1 - blinks.clip(0, 1)) * crossing
        return Frame(faps, frame.shapes)

    def _gaps(self, vertices: Floats) -> Floats:
        """(5,) as FAP values."""
        upper, lower = (
            np.array([self.rig.position(point, vertices)[1] for point in points])
            for points in (_UPPER_POINTS, _LOWER_POINTS)
        )
        return np.asarray((upper - lower) * FULL_VALUE / [self.rig.fapu[FAPS[number].unit] for number in _UPPER_FAPS])

    def _opening(self, shape: str) -> Floats:
        if shape not in self._shape_gaps:
            self._shape_gaps[shape] = self._gaps(self.pose(Frame(shapes={shape: 1}))) - self._rest_gaps
        return self._shape_gaps[shape]


class Player:
    """One clip on one rig. Times are seconds, in any order; outside the clip, its first or last frame is held."""

    def __init__(self, rig: Rig, clip: Clip) -> None:
        self.rig, self.clip, self.engine = rig, completed(clip), Engine(rig)

    def frame(self, time: float) -> Frame:
        """The FAPs and shapes that are played: with missing lip FAPs filled in, and the lips held in contact."""
        return self.engine.settled(self.clip.frame(time))

    def vertices(self, time: float) -> Floats:
        """(V, 3) cm."""
        return self.engine.pose(self.frame(time))
