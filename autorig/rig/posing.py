"""The one place where FAP values, shape weights and muscle activations become vertices. Lengths are cm."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.errors import InputError
from autorig.mesh.similarity import rotation
from autorig.mpeg4.face import SIDES
from autorig.mpeg4.faps import FAPS, FULL_VALUE, HEAD_TURNS, RADIANS_A_VALUE, Fap, FapNumber
from autorig.mpeg4.shapes import AS_SCANNED, BLUSH, PALLOR
from autorig.rig.muscles.record import Muscles
from autorig.rig.rules import Factor, Rule, with_correctives


@dataclass(frozen=True, eq=False)
class FapMap:
    """What one FAP does to the N vertices that it reaches.

    With s = value / 1024, a vertex moves by s * (weight * unit * axis + slide) + s^2 * arc.
    A FAP of kind "rotate" instead takes it `weight` of the way to where the turn would put it.
    """

    vertices: Integers  # (N,) ascending
    weights: Floats  # (N,)
    slide: Floats | None = None  # (N, 3) cm: motion off the FAP's axis
    arc: Floats | None = None  # (N, 3) cm: bends the path, as of a lid over the eyeball

    def offsets(self, fap: Fap, fapu: Mapping[str, float]) -> Floats:
        """(N, 3) the move that s multiplies: all but the arc."""
        along = np.outer(fap.axis, self.weights * (fapu[fap.unit] if fap.kind == "translate" else 0)).T
        return along if self.slide is None else along + self.slide


@dataclass(frozen=True, eq=False)
class Shape:
    """A blend shape: how far each of the N vertices that it reaches moves at weight 1."""

    vertices: Integers  # (N,) ascending
    offsets: Floats  # (N, 3) cm
    rule: Rule = ()  # of a corrective


def with_strengths(shapes: Mapping[str, Shape], strengths: Mapping[str, float]) -> dict[str, Shape]:
    """With some made stronger or weaker, and the rules changed to suit."""

    def suited(factor: Factor) -> Factor:
        return replace(factor, gains={name: gain * strengths.get(name, 1) for name, gain in factor.gains.items()})

    return {
        name: Shape(
            shape.vertices,
            shape.offsets * np.float32(strengths[name]) if name in strengths else shape.offsets,
            tuple(map(suited, shape.rule)),
        )
        for name, shape in shapes.items()
    }


@dataclass(frozen=True, kw_only=True, eq=False)
class Poser:
    """Poses one rig, from any thread. Each FAP and shape is laid out sparsely when it is first used.

    Moves are summed as (3, V) in single precision, which is several times faster and good to a micron.
    """

    rest: Floats  # (V, 3)
    maps: Mapping[int, FapMap]
    shapes: Mapping[str, Shape]
    muscles: Muscles | None
    fapu: Mapping[str, float]
    markers: Mapping[str, Floats]
    pivot: Floats  # (3,)
    lid_gaps: tuple[float, ...]  # left and right
    _terms: dict[int | str, list[tuple[Integers, Floats]]] = field(default_factory=dict, init=False)
    _turning: dict[int, tuple[slice, Floats, Floats]] = field(default_factory=dict, init=False)

    def pose(
        self, faps: Mapping[int, float], shapes: Mapping[str, float], muscles: Mapping[str, float] | None = None
    ) -> Floats:
        """New (V, 3) positions under low-level FAPs by number, and shapes by their exact names."""
        posed: Floats = np.stack(list(self.from_rest(faps, shapes, muscles)), axis=1, dtype=float)
        posed += self.rest
        return posed

    def from_rest(
        self, faps: Mapping[int, float], shapes: Mapping[str, float], muscles: Mapping[str, float] | None = None
    ) -> Floats:
        """(3, V) the moves of a `pose`. Pupils change size, the eyes turn, all moves add, and last the head turns."""
        values = self._with_lids_stopped(faps)
        moves = self.moves({side.dilate_fap: values.pop(side.dilate_fap, 0) for side in SIDES})
        for side in SIDES:
            gaze = [values.pop(side.pitch_fap, 0), values.pop(side.yaw_fap, 0)]
            self._turn(moves, side.yaw_fap, self.markers[side.eye_centre], gaze)
        head = [values.pop(number, 0) for number in HEAD_TURNS]
        for number, value in values.items():
            self._add(moves, number, value / FULL_VALUE)
        for name, weight in self.driven(shapes).items():
            self._add(moves, name, weight * (name in self.shapes or name not in (BLUSH, PALLOR)))
        if muscles:
            if self.muscles is None:
                raise InputError("this rig has no muscles. Make the rig again.")
            moves += self.muscles.offsets(self.rest, muscles).T
        self._turn(moves, FapNumber.HEAD_PITCH, self.pivot, head)
        return moves

    @cached_property
    def rules(self) -> dict[str, Rule]:
        return {name: shape.rule for name, shape in self.shapes.items() if shape.rule}

    def driven(self, shapes: Mapping[str, float]) -> dict[str, float]:
        """The weights that are not 0, with those of the correctives."""
        return with_correctives(shapes, self.rules)

    def uncorrected(self, shapes: Mapping[str, float]) -> dict[str, float]:
        """The weights, with every corrective that they do not name held at 0."""
        return {**dict.fromkeys(self.rules, 0), **shapes}

    def moves(self, faps: Mapping[int, float]) -> Floats:
        """(3, V) the plain sum of FAPs that are not turns. Lids pass each other."""
        moves = np.zeros(self.rest.shape[::-1], np.float32)
        for number, value in faps.items():
            self._add(moves, number, value / FULL_VALUE)
        return moves

    def _with_lids_stopped(self, faps: Mapping[int, float]) -> dict[int, float]:
        """The lower lid stops at the upper lid's rest, and the upper lid stops on the lower."""
        values = dict(faps)
        for side, gap in zip(SIDES, self.lid_gaps, strict=True):
            shut, upper = FULL_VALUE * gap / self.fapu["IRISD0"], faps.get(side.blink_fap, 0)
            values[side.lower_lid_fap] = min(faps.get(side.lower_lid_fap, 0), shut - min(upper, 0))
            values[side.blink_fap] = min(upper, shut - values[side.lower_lid_fap])
        return values

    def _add(self, moves: Floats, key: int | str, share: float) -> None:
        if share:
            if key not in self._terms:
                self._terms[key] = self._laid_out(key)
            for power, (cells, offsets) in enumerate(self._terms[key], 1):
                np.add.at(moves.ravel(), cells, offsets * np.float32(share**power))  # quick only if flat, of one type

    def _laid_out(self, key: int | str) -> list[tuple[Integers, Floats]]:
        """For each power of a FAP's or a shape's share: the cells of the flattened moves, and what is added there."""
        if isinstance(key, int):
            fap_map = self.maps[key]
            vertices, terms = fap_map.vertices, [fap_map.offsets(FAPS[key], self.fapu), fap_map.arc]
        elif key in self.shapes:
            vertices, terms = self.shapes[key].vertices, [self.shapes[key].offsets]
        else:
            remedy = "No expression was taken off its scan." if key == AS_SCANNED else "Make the rig again."
            raise InputError(f"this rig has no shape {key}. {remedy}")
        cells = vertices + len(self.rest) * np.arange(3)[:, None]
        return [(cells[term.T != 0], term.T[term.T != 0].astype(np.float32)) for term in terms if term is not None]

    def _turn(self, moves: Floats, number: int, centre: Floats, angles: list[float]) -> None:
        """Turn a FAP's vertices, from where `moves` has them, by the FAP values of pitch, yaw and perhaps roll."""
        fap_map = self.maps[number]
        if not any(angles) or not len(fap_map.vertices):
            return
        if number not in self._turning:
            span = slice(fap_map.vertices.min(), fap_map.vertices.max() + 1)
            weights = np.bincount(fap_map.vertices, fap_map.weights)[span].astype(np.float32)
            self._turning[number] = span, weights, np.ascontiguousarray((self.rest[span] - centre).T, np.float32)
        span, weights, arms = self._turning[number]
        change = rotation(*(angle * RADIANS_A_VALUE for angle in angles)) - np.eye(3)
        swing = change.astype(np.float32) @ (arms + moves[:, span])
        swing *= weights
        moves[:, span] += swing
