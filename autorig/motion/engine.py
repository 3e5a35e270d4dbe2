"""Plays frames and clips on a rig."""

from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.easing import smoothstep
from autorig.motion.clip import SHUT_LIPS, Clip, Frame
from autorig.motion.lips import completed
from autorig.mpeg4.face import LIP_PAIRS, OUTER_FAP_OF_INNER, SIDES, TOUCHING
from autorig.mpeg4.faps import FAPS, FULL_VALUE
from autorig.mpeg4.points import Point
from autorig.mpeg4.shapes import EXPRESSIONS, VISEMES
from autorig.rig.record import Rig

JAW_SHAPE = "jawOpen"  # the one shape that the engine may add to a frame

# The FAPs that close each of the five gaps in TOUCHING: three of the mouth, and then the eyes.
_UPPER_FAPS = [*(pair.upper.inner_fap for pair in LIP_PAIRS), *(side.blink_fap for side in SIDES)]
_LOWER_FAPS = [*(pair.lower.inner_fap for pair in LIP_PAIRS), *(side.lower_lid_fap for side in SIDES)]
_LIPS, _LIDS = slice(0, 3), slice(3, 5)
_BLINKS = ("eyeBlinkLeft", "eyeBlinkRight")
_SEAL_FROM, _SEAL_BY = 0.6, 0.9  # weights of the shape for p, b and m
_UPPER_SHARE = 0.4  # of a correction to the lips; the lower lip makes the rest
_FULL_SPEECH = 0.6  # the visemes' total weight at which speech has the mouth
_YIELDED = 0.6  # of the parting that an expression gives the lips, beyond its jaw's


@dataclass(frozen=True, eq=False)
class _Effect:
    """What a shape does at weight 1."""

    opening: Floats  # (5,) of the gaps, as FAP values
    jaw_drop: float  # cm


class Engine:
    """Poses one rig, a frame at a time. Lips never cross and meet on p, b and m; a blink shuts even a staring eye."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self._rest_gaps = self._gaps(rig.vertices)
        self._effects: dict[str, _Effect] = {}

    def vertices(self, frame: Frame) -> Floats:
        """(V, 3) cm."""
        return self.pose(self.settled(frame))

    def pose(self, frame: Frame) -> Floats:
        """(V, 3) cm, with no regard for contact."""
        return self.rig.poser.pose(dict(enumerate(frame.faps.tolist())), frame.shapes)

    def settled(self, frame: Frame) -> Frame:
        """The frame with its jaw, lips and lids corrected for speech and for contact on this rig."""
        faps, shapes = frame.faps.copy(), dict(frame.shapes)
        yielded = self._yield_to_speech(shapes)
        opened = -faps[_UPPER_FAPS] - faps[_LOWER_FAPS]
        for name, weight in self.rig.poser.driven(shapes).items():
            if name not in _BLINKS:
                opened += weight * self._effect(name).opening
        room = opened + self._rest_gaps.clip(0)

        seal = smoothstep(shapes.get(SHUT_LIPS, 0), _SEAL_FROM, _SEAL_BY)
        closing = room[_LIPS] - (1 - seal) * (room[_LIPS] - yielded).clip(0)
        for numbers, share in ((_UPPER_FAPS[_LIPS], _UPPER_SHARE), (_LOWER_FAPS[_LIPS], 1 - _UPPER_SHARE)):
            faps[numbers] += share * closing
            faps[[OUTER_FAP_OF_INNER[number] for number in numbers]] += share * closing

        # A blink's shape closes the gap of the neutral eye, so the upper lid takes back what else has changed that.
        blinks = np.clip([shapes.get(name, 0) for name in _BLINKS], 0, 1)
        faps[_UPPER_FAPS[_LIDS]] += blinks * opened[_LIDS] + (1 - blinks) * room[_LIDS].clip(max=0)
        return Frame(faps, shapes)

    def _yield_to_speech(self, shapes: dict[str, float]) -> Floats:
        """Take the expressions' jaw out of `shapes` while visemes act. Returns (3,) how far the lips should close too.

        Else a smile's parted lips would add to every sound, and f, s and u would gape.
        """
        speaking = smoothstep(sum(shapes.get(name, 0) for name in VISEMES[1:]), 0, _FULL_SPEECH)
        closing = np.zeros(3)
        for name in EXPRESSIONS:
            if weight := speaking * shapes.get(name, 0):
                feeling, jaw = self._effect(name), self._effect(JAW_SHAPE)
                share = max(feeling.jaw_drop / jaw.jaw_drop, 0) if jaw.jaw_drop > 0 else 0
                shapes[JAW_SHAPE] = shapes.get(JAW_SHAPE, 0) - float(weight * share)
                closing += weight * _YIELDED * (feeling.opening - share * jaw.opening)[_LIPS].clip(0)
        return closing

    def _gaps(self, vertices: Floats) -> Floats:
        """(5,) as FAP values."""
        upper, lower = np.array([[self.rig.position(point, vertices)[1] for point in pair] for pair in TOUCHING]).T
        return np.asarray((upper - lower) * FULL_VALUE / [self.rig.fapu[FAPS[number].unit] for number in _UPPER_FAPS])

    def _effect(self, shape: str) -> _Effect:
        if shape not in self._effects:
            posed = self.rig.pose(shapes=self.rig.poser.uncorrected({shape: 1}))
            bone = Point.LOWER_TEETH_EDGE if Point.LOWER_TEETH_EDGE in self.rig.points else Point.CHIN
            drop = self.rig.position(bone)[1] - self.rig.position(bone, posed)[1]
            self._effects[shape] = _Effect(self._gaps(posed) - self._rest_gaps, float(drop))
        return self._effects[shape]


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
