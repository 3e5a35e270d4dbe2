"""A head's muscles, and how they move it. Lengths are cm.

The stages are those of the Cornell thesis "An Automated Rigging System for Facial Animation": pulls, the skull,
creases, and then lids and jaw. We pull every vertex, where it pulls a few curves that carry the skin.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from autorig.arrays import Floats, Integers
from autorig.mesh.normals import dot, put_rows
from autorig.rig.muscles.names import MUSCLE_NAMES, PAIR_NAMES, muscle_levels
from autorig.template.arch import DentalArch
from autorig.template.ball import Eyeball

__all__ = ["MUSCLE_NAMES", "PAIR_NAMES", "Field", "Muscles"]

ARCH_CELLS, ARCH_ANGLE = 48, 2.0  # of the stored DentalArch: its rows and columns, and its `widest`

_CLEARANCE = 0.08  # that skin keeps from the teeth and the eyeballs, unless it began nearer
_VERSION = 1
_WIDTHS = {"pulls": 4, "creases": 3, "lids": 6, "jaw": 3, "skull": 4, "near": 0}  # values a vertex, in each set
_COUNTS = {"pulls": len(MUSCLE_NAMES), "lids": 4, "jaw": 1, "skull": 1, "near": 3}
_STEP = 2.0**-10  # stored values are whole numbers of this
_LARGEST = 2**15 - 1

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Field:
    """Values at some of a mesh's vertices."""

    vertices: Integers  # (N,) ascending
    values: Floats  # (N, K) float32

    @classmethod
    def rounded(cls, vertices: Integers, values: Floats) -> Self:
        """With the values as they will be stored, so that a saved rig poses like a new one."""
        return cls(vertices, np.rint(values / _STEP).clip(-_LARGEST, _LARGEST).astype(np.float32, order="C") * _STEP)


@dataclass(frozen=True, kw_only=True, eq=False)
class Muscles:
    """M is the number of MUSCLE_NAMES, and C the number of patches of creases."""

    pulls: tuple[Field, ...]  # M: the move at full activation, and the muscle's weight where others pull too
    creases: tuple[Field, ...]  # C: the move at full depth
    gauges: Integers  # (C, 2) the vertices between which each patch measures the skin's compression
    gauge_travel: Floats  # (C,) how much nearer they come at full depth
    lids: tuple[Field, ...]  # upper left, upper right, lower left, lower right: a move is s * [:3] + s^2 * [3:]
    jaw: tuple[Field, ...]  # one: the move when the chin drops by 1 cm
    drives: Floats  # (M, 5) each muscle's s for the four lids, 1 being shut, and its drop of the chin
    skull: tuple[Field, ...]  # one, of all that is pulled: the skull's normal, and the depth of flesh over it
    near: tuple[Field, ...]  # the skin that can reach the left eyeball, the right one and the teeth
    balls: Floats  # (2, 4) the eyeballs' centres and radii
    arch_frame: Floats  # (4,) the DentalArch's base and row height
    arch_radii: Floats  # (ARCH_CELLS, ARCH_CELLS)

    def offsets(self, rest: Floats, activations: Mapping[str, float]) -> Floats:
        """(V, 3) moves of the neutral vertices `rest`. An activation runs from 0 to 1, and stops there."""
        named = muscle_levels(activations)
        levels = np.array([named.get(name, 0.0) for name in MUSCLE_NAMES])
        moves = self._pulled(len(rest), levels)
        self.add_creases(rest, moves)
        carried = self._lids(len(rest), levels)
        for near, stored in zip(self.near, self.balls, strict=False):
            ball, at = Eyeball(stored[:3], stored[3], cornea=False), _moving(near, moves)
            start = rest.take(at, 0) + carried.take(at, 0)
            moves[at] = ball.push_out(start + moves.take(at, 0), ball.clearance(start).clip(max=_CLEARANCE)) - start
        self._keep_off_teeth(rest, moves)
        _add(carried, self.jaw[0], float(levels @ self.drives[:, 4]))
        moves += carried
        return moves

    def _pulled(self, count: int, levels: Floats) -> Floats:
        """(V, 3) the weighted mean of the pulls. Where weights add up to less than 1, skin at rest has the rest."""
        sums = np.zeros((count, 4), np.float32)
        for pull, level in zip(self.pulls, levels.tolist(), strict=True):
            _add(sums, pull, level)
        skull = self.skull[0]
        rows = np.flatnonzero(sums[:, 3].take(skull.vertices))
        at, bone = skull.vertices[rows], skull.values.take(rows, 0)
        pulled, moves = sums.take(at, 0), np.zeros((count, 3), np.float32)
        mean, normals, flesh = pulled[:, :3] / np.maximum(pulled[:, 3:], 1), bone[:, :3], bone[:, 3]
        sunk = np.maximum(-flesh - dot(mean, normals), 0)
        put_rows(moves, at, mean + normals * sunk[:, None])  # none enters the skull
        return moves

    def add_creases(self, rest: Floats, moves: Floats) -> None:
        """In place, as deep as the (V, 3) moves compress the skin."""
        first, second = self.gauges.T
        before = rest[second] - rest[first]
        shortening = -dot(moves[second] - moves[first], before) / np.maximum(np.sqrt(dot(before, before)), 1e-9)
        for crease, depth in zip(self.creases, (shortening / self.gauge_travel).clip(0, 1).tolist(), strict=True):
            _add(moves, crease, depth)

    def _keep_off_teeth(self, rest: Floats, moves: Floats) -> None:
        base, row_height = self.arch_frame[:3], self.arch_frame[3]
        arch = DentalArch(base=base, row_height=row_height, widest=ARCH_ANGLE, radii=self.arch_radii)
        at = _moving(self.near[2], moves)
        start = rest.take(at, 0)
        before = arch.clearance(start)
        outside = (1 + before / (5 * _CLEARANCE)).clip(0, 1)  # the lining behind the teeth is left there
        moves[at] = arch.push_out(start + moves.take(at, 0), before.clip(max=_CLEARANCE), outside) - start

    def _lids(self, count: int, levels: Floats) -> Floats:
        shares = levels @ self.drives[:, :4]
        shares /= np.tile(np.maximum(shares[:2] + shares[2:], 1), 2)  # lids stop where they meet
        moves = np.zeros((count, 3), np.float32)
        for lid, share in zip(self.lids, shares.tolist(), strict=True):
            if share:
                _add(moves, Field(lid.vertices, lid.values[:, :3] + share * lid.values[:, 3:]), share)
        return moves

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Plain arrays. Indices are stored as steps and values as columns of small integers, which zip well."""
        arrays: dict[str, NDArray[Any]] = {"version": np.array([_VERSION]), "gauges": self.gauges}
        arrays |= {name: getattr(self, name) for name in _shapes(0)}
        for name, width in _WIDTHS.items():
            fields: Sequence[Field] = getattr(self, name)
            steps = [np.zeros(0), *(np.diff(field.vertices, prepend=-1) for field in fields)]
            values = np.concatenate([np.zeros((0, width)), *(field.values for field in fields)])
            arrays[f"{name}_sizes"] = np.array([len(field.vertices) for field in fields], np.int32)
            arrays[f"{name}_steps"] = np.concatenate(steps).astype(np.int32)
            arrays[f"{name}_values"] = (values.T / _STEP).astype(np.int16, order="C")
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, vertex_count: int) -> Self:
        """What `to_arrays` gave, for a mesh of so many vertices. Raises ValueError if it is damaged."""
        version = int(_checked(arrays, "version", "i", (1,))[0])
        if version != _VERSION:
            raise ValueError(f"the muscles are of version {version}, and this autorig reads version {_VERSION}")
        fields = {name: _fields(arrays, name, vertex_count) for name in _WIDTHS}
        patches = len(fields["creases"])
        floats = {name: _checked(arrays, name, "f", shape) for name, shape in _shapes(patches).items()}
        gauges = _checked(arrays, "gauges", "i", (patches, 2))
        if ((gauges < 0) | (gauges >= vertex_count)).any():
            raise ValueError("the muscles' gauges name a vertex that the mesh lacks")
        if (floats["gauge_travel"] < _STEP).any() or floats["arch_frame"][3] < _STEP:
            raise ValueError("the muscles hold a length that is not positive")
        members: dict[str, Any] = {**fields, **floats}
        return cls(gauges=gauges, **members)


def _add(sums: Floats, field: Field, share: float) -> None:
    if share:
        put_rows(sums, field.vertices, sums.take(field.vertices, 0) + share * field.values)


def _moving(field: Field, moves: Floats) -> Integers:
    own = moves.take(field.vertices, 0)
    return np.asarray(field.vertices[dot(own, own) > 0])


def _shapes(patches: int) -> dict[str, tuple[int, ...]]:
    return {
        "gauge_travel": (patches,),
        "drives": (len(MUSCLE_NAMES), 5),
        "balls": (2, 4),
        "arch_frame": (4,),
        "arch_radii": (ARCH_CELLS, ARCH_CELLS),
    }


def _checked(arrays: Arrays, name: str, kind: str, shape: tuple[int | None, ...]) -> NDArray[Any]:
    """The array of this name, kind of number and shape, in which None is any length."""
    if name not in arrays:
        raise ValueError(f"the muscles lack the array {name}")
    array = np.asarray(arrays[name])
    fits = array.ndim == len(shape) and all(size in (None, own) for size, own in zip(shape, array.shape, strict=True))
    if array.dtype.kind != kind or not fits or not (np.abs(array.astype(float)) < 2**31).all():
        raise ValueError(f"the muscles' array {name} has the wrong shape or holds the wrong numbers")
    return array


def _fields(arrays: Arrays, name: str, vertex_count: int) -> tuple[Field, ...]:
    sizes = _checked(arrays, f"{name}_sizes", "i", (_COUNTS.get(name),))
    steps = _checked(arrays, f"{name}_steps", "i", (int(sizes.sum()),))
    values = _checked(arrays, f"{name}_values", "i", (_WIDTHS[name], len(steps))).T.astype(np.float32, order="C")
    spans = [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)]
    if (sizes < 0).any() or (steps < 1).any() or any(steps[span].sum() > vertex_count for span in spans):
        raise ValueError(f"the muscles' {name} name a vertex that the mesh lacks")
    return tuple(Field(np.cumsum(steps[span], dtype=np.intp) - 1, values[span] * _STEP) for span in spans)
