"""The script's `check`: finds lines that pull one feature in opposing directions, or speak at once."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from autorig.arrays import Integers
from autorig.motion.features import MOUTH, Feature, pulled_by_showing
from autorig.motion.keyframes import Move, Run, Spoken, runs_of, track_of

_SLIGHT = 0.02  # a feature this near to its rest is not pulled


def conflicts(moves: Sequence[Move], sentences: Sequence[Spoken]) -> Iterator[str]:
    """A line for each pair. A pair may come twice, once for each side."""
    tracks = runs_of(moves)
    for (feature, _), runs in tracks.items():
        yield from _overlapping(feature, runs)
        yield from _interrupted(feature, runs)
    yield from _against_what_is_shown(tracks, max((move.last for move in moves), default=0) + 1)
    spoken = sorted(sentences, key=lambda sentence: sentence.first)
    for earlier, sentence in itertools.pairwise(spoken):
        if _overlap(earlier, sentence):
            yield _clash(earlier, sentence, "speak at once")
    firsts, lasts = np.array([(each.first, each.last) for each in spoken]).reshape(-1, 2).T
    for move in moves:
        if move.action.feature is MOUTH:
            for index in np.flatnonzero((firsts < move.last) & (lasts > move.first)).tolist():
                yield _clash(move, spoken[index], _opposing(MOUTH))


def backward(moves: Sequence[Move]) -> Iterator[Move]:
    """The moves that say `close` and open, as `close eyes ... value 1` does."""
    for runs in runs_of(moves).values():
        for run in runs:
            if run.move.action.direction != run.move.action.sign and run.direction > 0:
                yield run.move


def _overlapping(feature: Feature, runs: list[Run]) -> Iterator[str]:
    for index, run in enumerate(runs):
        for later in (runs[each] for each in range(index + 1, len(runs))):
            if later.move.first > run.move.first and later.move.first >= run.move.last:
                break
            if later.direction != run.direction and _overlap(run.move, later.move):
                yield _clash(run.move, later.move, _opposing(feature))


def _interrupted(feature: Feature, runs: list[Run]) -> Iterator[str]:
    """Where a definition holds a feature between two of its moves, and another line takes it to the other side."""
    ends = {run.move.placement: run.move.first for run in runs if run.move.placement}
    for held, move in itertools.pairwise(run.move for run in runs):
        holding = held.placement != move.placement and held.last <= move.first < ends.get(held.placement, 0)
        if holding and (held.value - feature.rest) * (move.value - feature.rest) < 0:
            yield _told(held, move, _opposing(feature), move.first, min(move.last, ends[held.placement]))


def _against_what_is_shown(tracks: dict[tuple[Feature, str], list[Run]], count: int) -> Iterator[str]:
    """A shape or an expression adds to the features that it moves, so it clashes for as long as both are held."""
    pulls: dict[tuple[Feature, str], list[tuple[list[Run], int]]] = {}
    for (shown, _), runs in tracks.items():
        for feature, side, way in pulled_by_showing(shown):
            own = [(tracks[feature, side], 1)] if (feature, side) in tracks else []
            pulls.setdefault((feature, side), own).append((runs, way))
    for (feature, _), pullers in pulls.items():
        ways = [way * _pull(runs, count) for runs, way in pullers]
        for first, second in itertools.combinations(range(len(ways)), 2):
            edges = np.flatnonzero(np.diff(ways[first] * ways[second] < 0, prepend=False, append=False))
            for start, end in edges.reshape(-1, 2).tolist():
                one, other = (_ruling(pullers[each][0], start) for each in (first, second))
                yield _told(one, other, _opposing(feature), start, end - 1)


def _pull(runs: list[Run], count: int) -> Integers:
    """(count,) 1, -1 or 0: the side of its rest that a feature is on, or that a move keeps it from leaving."""
    feature = runs[0].move.action.feature
    away = track_of(runs, count) - feature.rest
    ways = np.where(np.abs(away) > _SLIGHT, np.sign(away), 0).astype(np.int64)
    for run in runs:
        if run.start == run.move.value == feature.rest and run.move.action.direction != run.move.action.sign:
            ways[run.move.first : run.move.last + 1] = run.direction
    return ways


def _ruling(runs: list[Run], frame: int) -> Move:
    return next(run.move for run in reversed(runs) if run.move.first <= frame)


def _overlap(first: Move | Spoken, second: Move | Spoken) -> bool:
    same = (first.first, first.last) == (second.first, second.last)
    return same or (first.first < second.last and second.first < first.last)


def _opposing(feature: Feature) -> str:
    return f"pull {feature.name} in opposing directions"


def _clash(first: Move | Spoken, second: Move | Spoken, fault: str) -> str:
    return _told(first, second, fault, max(first.first, second.first), min(first.last, second.last))


def _told(first: Move | Spoken, second: Move | Spoken, fault: str, start: int, end: int) -> str:
    return f"{first.origin} and {second.origin} {fault} from frame {start} to {end}."
