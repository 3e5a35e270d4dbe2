"""Plays frames and clips on a rig."""

import numpy as np

from autorig.arrays import Floats
from autorig.motion.clip import SHUT_LIPS, Clip, Frame
from autorig.motion.layers import ease
from autorig.motion.lips import OUTER_TWIN, completed
from autorig.mpeg4.faps import FULL_VALUE
from autorig.rig.record import Rig

# The middle, left and right of the mouth: the inner points of both lips, and the FAPs that move them together.
_UPPER_POINTS, _LOWER_POINTS = ("2.2", "2.6", "2.7"), ("2.3", "2.8", "2.9")
_UPPER_FAPS, _LOWER_FAPS = [4, 8, 9], [5, 10, 11]
_SEAL_FROM, _SEAL_BY = 0.6, 0.9  # weights of the shape for p, b and m
_UPPER_SHARE = 0.4  # of a correction; the lower lip makes the rest


class Engine:
    """Poses one rig, a frame at a time. Lips never cross, and they meet on p, b and m."""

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
        shapes = {name: weight for name, weight in frame.shapes.items() if weight}
        return self.rig.pose(faps, shapes) if shapes else self.rig.pose(faps)

    def settled(self, frame: Frame) -> Frame:
        """The frame with its lip FAPs corrected for contact on this rig."""
        faps = frame.faps.copy()
        gaps = self._rest_gaps - faps[_UPPER_FAPS] - faps[_LOWER_FAPS]
        for name, weight in frame.shapes.items():
            if weight:
                gaps += weight * self._opening(name)
        excess = gaps - np.minimum(self._rest_gaps, 0)
        seal = ease((frame.shapes.get(SHUT_LIPS, 0) - _SEAL_FROM) / (_SEAL_BY - _SEAL_FROM))
        closing = np.where(excess < 0, excess, seal * excess)
        for numbers, share in ((_UPPER_FAPS, _UPPER_SHARE), (_LOWER_FAPS, 1 - _UPPER_SHARE)):
            faps[numbers] += share * closing
            faps[[OUTER_TWIN[number] for number in numbers]] += share * closing
        return Frame(faps, frame.shapes)

    def _gaps(self, vertices: Floats) -> Floats:
        """(3,) how far the lips are apart, as FAP values."""
        upper, lower = (
            np.array([self.rig.position(point, vertices)[1] for point in points])
            for points in (_UPPER_POINTS, _LOWER_POINTS)
        )
        return np.asarray((upper - lower) * FULL_VALUE / self.rig.fapu["MNS0"])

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
