"""Turns a script's placed moves and sentences into a clip.

After Pearce, Wyvill, Wyvill and Hill, "Speech and expression: a computer solution to face animation" (1986).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.easing import smoothstep
from autorig.motion.clip import COLUMNS, Clip
from autorig.motion.features import SIDED_FAPS, Action, Feature

INTERPOLATIONS: dict[str, Callable[[Floats], Floats]] = {
    "linear": lambda share: share,
    "smooth": lambda share: smoothstep(share, 0, 1),
    "accelerate": lambda share: share * share,
    "decelerate": lambda share: share * (2 - share),
    "step": np.floor,
}


@dataclass(frozen=True, kw_only=True)
class Move:
    """Takes a feature from wherever it is at frame `first` to `value` at frame `last`, and leaves it there."""

    action: Action
    sides: tuple[str, ...]
    first: int
    last: int
    value: float  # of the parameter
    interpolation: str
    origin: str  # such as "line 3, added on line 9"
    placement: tuple[int, ...] = ()  # the lines of the `add`s that put it here

    def share(self, frames: Floats) -> Floats:
        done = (frames - self.first) / (self.last - self.first) if self.last > self.first else np.ones(len(frames))
        return INTERPOLATIONS[self.interpolation](done.clip(0, 1))


@dataclass(frozen=True, kw_only=True)
class Spoken:
    """When a sentence is said, in frames."""

    first: int
    last: int
    origin: str


@dataclass(frozen=True)
class Run:
    move: Move
    start: float  # the parameter at the move's first frame

    def values(self, frames: Floats) -> Floats:
        return self.start + (self.move.value - self.start) * self.move.share(frames)

    @property
    def direction(self) -> int:
        change = self.move.value - self.start
        return self.move.action.direction if abs(change) < 1e-9 else int(math.copysign(1, change))


def keyframed(moves: Sequence[Move], count: int, rate: float) -> Clip:
    """`count` frames. Where two moves of one feature overlap, the later takes over."""
    faps = np.zeros((count, COLUMNS))
    shapes: dict[str, Floats] = {}
    for (feature, side), runs in runs_of(moves).items():
        track = track_of(runs, count)
        for effect, extreme in ((feature.up, 1), (feature.down, feature.lowest)):
            for key, amount in effect.items():
                levels = amount * ((track - feature.rest) / (extreme - feature.rest)).clip(0)
                name = key.format(side) if isinstance(key, str) else ""
                if name and name not in SIDED_FAPS:
                    shapes[name] = shapes.get(name, 0) + levels
                    continue
                for number, value in (SIDED_FAPS[name] if name else {int(key): 1}).items():
                    faps[:, number] += value * levels
    used = {name: weights.clip(0, 1) for name, weights in shapes.items() if weights.any()}
    return Clip(rate=rate, faps=faps, sent=frozenset(np.flatnonzero(faps.any(0)).tolist()), shapes=used)


def track_of(runs: Sequence[Run], count: int) -> Floats:
    """(count,) the parameter of one side of one feature."""
    track = np.full(count, runs[0].move.action.feature.rest, float)
    for run, end in zip(runs, [*(each.move.first for each in runs[1:]), count], strict=True):
        frames = np.arange(max(run.move.first, 0), min(end, count))
        track[frames] = run.values(frames.astype(float))
    return track


def runs_of(moves: Sequence[Move]) -> dict[tuple[Feature, str], list[Run]]:
    """The moves of each side of each feature, in order of time."""
    found: dict[tuple[Feature, str], list[Run]] = {}
    for move in sorted(moves, key=lambda move: (move.first, move.last)):
        for side in move.sides:
            runs = found.setdefault((move.action.feature, side), [])
            start = runs[-1].values(np.array([float(move.first)]))[0] if runs else move.action.feature.rest
            runs.append(Run(move, float(start)))
    return found
