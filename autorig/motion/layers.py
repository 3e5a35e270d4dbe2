"""What a mixer mixes, after Sannier et al., "VHD: a system for directing real-time virtual actors".

A layer gives a frame for any time since its own start, and keeps no state, so times may come in any order.
"""

import math
import random
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from autorig.errors import InputError
from autorig.mesh.easing import smoothstep
from autorig.motion.clip import COLUMNS, Frame
from autorig.mpeg4.face import SIDES
from autorig.mpeg4.faps import HEAD_TURNS, RADIANS_A_VALUE, FapNumber
from autorig.mpeg4.shapes import EXPRESSIONS

EMOTIONS = tuple(name.removeprefix("expression_") for name in EXPRESSIONS)
VALUES_A_DEGREE = math.radians(1) / RADIANS_A_VALUE

_YAWS, _PITCHES = [side.yaw_fap for side in SIDES], [side.pitch_fap for side in SIDES]


class Layer(Protocol):
    """A `Clip` is one too."""

    @property
    def duration(self) -> float:
        """Seconds; infinite if it runs until it is released."""

    def frame(self, time: float) -> Frame: ...


def envelope(time: float, onset: float, hold: float, release: float) -> float:
    """Rises from 0 to 1, stays there, and falls to 0."""
    if time < onset:
        return float(smoothstep(time, 0, onset)) if time > 0 else 0
    late = time - onset - hold
    return 1 if late <= 0 else float(smoothstep(late, release, 0)) if release else 0


@dataclass(frozen=True, kw_only=True)
class _Held:
    onset: float = 0.3  # seconds
    hold: float = math.inf  # by default, until the mixer releases it
    release: float = 0.4

    @property
    def duration(self) -> float:
        return self.onset + self.hold + self.release

    def level(self, time: float) -> float:
        return envelope(time, self.onset, self.hold, self.release)


@dataclass(frozen=True)
class Emotion(_Held):
    """One of `EMOTIONS`, as in `Emotion("joy", 0.8, onset=0.2, hold=2, release=0.5)`."""

    name: str
    strength: float = 1.0

    def __post_init__(self) -> None:
        if self.name not in EMOTIONS:
            raise InputError(f"{self.name!r} is not an emotion. Choose from {', '.join(EMOTIONS)}.")

    def frame(self, time: float) -> Frame:
        return Frame(shapes={f"expression_{self.name}": self.strength * self.level(time)})


@dataclass(frozen=True, kw_only=True)
class HeadTurn(_Held):
    """Turns the head, holds it, and brings it back. Degrees: down, to its left, and crown to its right."""

    pitch: float = 0.0
    yaw: float = 0.0
    roll: float = 0.0

    def frame(self, time: float) -> Frame:
        faps = np.zeros(COLUMNS)
        faps[list(HEAD_TURNS)] = np.multiply((self.pitch, self.yaw, self.roll), VALUES_A_DEGREE * self.level(time))
        return Frame(faps)


@dataclass(frozen=True, kw_only=True)
class Gaze(_Held):
    """Turns both eyes, in degrees down and to the face's left. The upper lids follow."""

    pitch: float = 0.0
    yaw: float = 0.0
    onset: float = 0.08
    release: float = 0.08

    def frame(self, time: float) -> Frame:
        faps, level = np.zeros(COLUMNS), self.level(time)
        faps[_YAWS] = self.yaw * VALUES_A_DEGREE * level
        faps[_PITCHES] = self.pitch * VALUES_A_DEGREE * level
        faps[[side.blink_fap for side in SIDES]] = 12 * self.pitch * level
        return Frame(faps)


@dataclass(frozen=True, kw_only=True)
class HeadMotion:
    """The slow drift of a living head, by up to `degrees`, while the eyes stay on the viewer."""

    degrees: float = 2.5
    seed: int = 0
    duration: float = math.inf

    def frame(self, time: float) -> Frame:
        draw, faps = random.Random(self.seed), np.zeros(COLUMNS)
        widest = self.degrees * VALUES_A_DEGREE * smoothstep(min(time, self.duration - time), 0, 0.5)
        for number, share in zip(HEAD_TURNS, (0.8, 1.0, 0.5), strict=True):
            waves = [math.sin(math.tau * (hertz * draw.uniform(0.8, 1.2) * time + draw.random())) for hertz in _SWAY]
            faps[number] = widest * share * sum(waves) / len(waves)
        faps[_YAWS], faps[_PITCHES] = -faps[FapNumber.HEAD_YAW], -faps[FapNumber.HEAD_PITCH]
        return Frame(faps)


_SWAY = (0.13, 0.31, 0.67)  # Hz
_BLINK = (0.07, 0.05, 0.15)  # seconds closing, shut and opening. At 20 frames a second or more, one shows it shut


def blink_level(time: float) -> float:
    return envelope(time, *_BLINK)


@dataclass(frozen=True, kw_only=True)
class Blinks:
    """One blink in each span of `interval` seconds, at a moment that the seed decides. None is cut short."""

    interval: float = 3.5
    seed: int = 0
    duration: float = math.inf

    def frame(self, time: float) -> Frame:
        span = math.floor(time / self.interval)
        start = (span + random.Random(f"{self.seed} {span}").uniform(0.1, 0.7)) * self.interval
        level = blink_level(time - start) if start + sum(_BLINK) <= self.duration else 0
        return Frame(shapes={"eyeBlinkLeft": level, "eyeBlinkRight": level})
