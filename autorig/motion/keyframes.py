"""Turns a script's placed moves and sentences into a clip, and finds those that clash.

After Pearce, Wyvill, Wyvill and Hill, "Speech and expression: a computer solution to face animation" (1986).
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats
from autorig.motion.clip import COLUMNS, Clip
from autorig.motion.features import MOUTH, SIDED_FAPS, Action, Feature

INTERPOLATIONS: dict[str, Callable[[Floats], Floats]] = {
    "linear": lambda share: share,
    "smooth": lambda share: share * share * (3 - 2 * share),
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
class _Run:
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
    for (feature, side), runs in _runs(moves).items():
        track = np.full(count, feature.rest, float)
        for run, end in zip(runs, [*(each.move.first for each in runs[1:]), count], strict=True):
            frames = np.arange(max(run.move.first, 0), min(end, count))
            track[frames] = run.values(frames.astype(float))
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


def conflicts(moves: Sequence[Move], sentences: Sequence[Spoken]) -> Iterator[str]:
    """Each pair that pulls one feature in opposing directions at once. A pair may come twice, once for each side."""
    for (feature, _), runs in _runs(moves).items():
        for index, run in enumerate(runs):
            for later in (runs[each] for each in range(index + 1, len(runs))):
                if later.move.first > run.move.first and later.move.first >= run.move.last:
                    break
                if later.direction != run.direction and _overlap(run.move, later.move):
                    yield _clash(run.move, later.move, f"pull {feature.name} in opposing directions")
    spoken = sorted(sentences, key=lambda sentence: sentence.first)
    for earlier, sentence in itertools.pairwise(spoken):
        if _overlap(earlier, sentence):
            yield _clash(earlier, sentence, "speak at once")
    firsts, lasts = np.array([(each.first, each.last) for each in spoken]).reshape(-1, 2).T
    for move in moves:
        if move.action.feature is MOUTH:
            for index in np.flatnonzero((firsts < move.last) & (lasts > move.first)).tolist():
                yield _clash(move, spoken[index], "pull the mouth in opposing directions")


def backward(moves: Sequence[Move]) -> Iterator[Move]:
    """The moves that say `close` and open, as `close eyes ... value 1` does."""
    for runs in _runs(moves).values():
        for run in runs:
            if run.move.action.direction != run.move.action.sign and run.direction > 0:
                yield run.move


def _overlap(first: Move | Spoken, second: Move | Spoken) -> bool:
    same = (first.first, first.last) == (second.first, second.last)
    return same or (first.first < second.last and second.first < first.last)


def _clash(first: Move | Spoken, second: Move | Spoken, fault: str) -> str:
    span = f"from frame {max(first.first, second.first)} to {min(first.last, second.last)}"
    return f"{first.origin} and {second.origin} {fault} {span}."


def _runs(moves: Sequence[Move]) -> dict[tuple[Feature, str], list[_Run]]:
    """The moves of each side of each feature, in order of time."""
    found: dict[tuple[Feature, str], list[_Run]] = {}
    for move in sorted(moves, key=lambda move: (move.first, move.last)):
        for side in move.sides:
            runs = found.setdefault((move.action.feature, side), [])
            start = runs[-1].values(np.array([float(move.first)]))[0] if runs else move.action.feature.rest
            runs.append(_Run(move, float(start)))
    return found
