"""Turns FAP values and shape weights into vertices."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.errors import InputError
from autorig.mpeg4.faps import FAPS, FULL_VALUE, RADIANS_A_VALUE, find_fap
from autorig.mpeg4.parts import LEFT_EYE_CENTER, RIGHT_EYE_CENTER
from autorig.mpeg4.shapes import HighLevelValue, find_shape, high_level_fap, high_level_weights

_PUPILS = (29, 30)
_HEAVIEST = 10  # weight of a shape, either way

FapValues = Mapping[int | str, HighLevelValue] | Mapping[int, HighLevelValue] | Mapping[str, HighLevelValue]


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


@dataclass(frozen=True, eq=False)
class Shape:
    """A blend shape: how far each of the N vertices that it reaches moves at weight 1."""

    vertices: Integers  # (N,) ascending
    offsets: Floats  # (N, 3) cm

    @cached_property
    def cells(self) -> Integers:
        """(3 N,) where the offsets belong in a flattened array of vertices."""
        return (3 * self.vertices[:, None] + np.arange(3)).ravel()


@dataclass(frozen=True, kw_only=True, eq=False)
class PoseMeasures:
    """The measures of a neutral face that posing needs, in cm."""

    fapu: Mapping[str, float]
    markers: Mapping[str, Floats]
    pivot: Floats
    left_lid_gap: float
    right_lid_gap: float


def pose_vertices(
    rest: Floats,
    maps: Mapping[int, FapMap],
    skeleton: PoseMeasures,
    faps: Iterable[tuple[int | str, object]],
    *,
    shapes: Sequence[tuple[Shape, float]] = (),
    pulls: Floats | None = None,
) -> Floats:
    """(V, 3) positions under low-level FAPs, weighted shapes and the (V, 3) `pulls` of muscles.

    Pupils change size, then the eyes turn, then all moves add, then the head turns.
    """
    values = _stop_lids(_checked(faps), skeleton)
    posed = rest.copy()
    for number in _PUPILS:
        _move(posed, number, values.pop(number, 0), maps, skeleton)
    _turn(posed, maps[23], skeleton.markers[LEFT_EYE_CENTER], pitch=values.pop(25, 0), yaw=values.pop(23, 0))
    _turn(posed, maps[24], skeleton.markers[RIGHT_EYE_CENTER], pitch=values.pop(26, 0), yaw=values.pop(24, 0))
    pitch, yaw, roll = (values.pop(number, 0) for number in (48, 49, 50))
    for number, value in values.items():
        _move(posed, number, value, maps, skeleton)
    if shapes:
        blend = np.zeros(posed.size, np.float32)
        for shape, weight in shapes:  # add.at is quick only on flat arrays of one type
            np.add.at(blend, shape.cells, np.multiply(shape.offsets.ravel(), weight, dtype=np.float32))
        posed += blend.reshape(-1, 3)
    if pulls is not None:
        posed += pulls
    _turn(posed, maps[48], skeleton.pivot, pitch=pitch, yaw=yaw, roll=roll)
    return posed


def shape_weights(faps: Iterable[tuple[int | str, HighLevelValue]], shapes: Mapping[str, float]) -> dict[str, float]:
    """The weights, other than 0, of the shapes that are named and of those that FAPs 1 and 2 choose."""
    weights: dict[str, float] = {}
    for key, weight in shapes.items():
        if (name := find_shape(key)) in weights:
            raise InputError(f"the shape {name} is given twice. Give it once.")
        weights[name] = _finite(f"the shape {name}", weight)
        if abs(weights[name]) > _HEAVIEST:
            raise InputError(f"the shape {name} is {weights[name]:g}. Give a weight from 0 to 1, or a little beyond.")
    seen: set[int] = set()
    for fap, value in faps:
        if number := high_level_fap(fap):
            if number in seen:
                raise InputError(f"FAP {number} is given twice. Give it once: it blends two choices itself.")
            seen.add(number)
            for name, weight in high_level_weights(number, value):
                weights[name] = weights.get(name, 0) + weight
    return {name: weight for name, weight in weights.items() if weight}


def _finite(what: str, value: object) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{what} is {value}. Give a finite number.")
    return float(value)


def _checked(faps: Iterable[tuple[int | str, object]]) -> dict[int, float]:
    values: dict[int, float] = {}
    for key, value in faps:
        fap = find_fap(key)
        if fap.number in values:
            raise InputError(f"FAP {fap.number} ({fap.name}) is given twice. Give it once.")
        values[fap.number] = _finite(f"FAP {fap.number} ({fap.name})", value)
    return values


def _stop_lids(values: dict[int, float], skeleton: PoseMeasures) -> dict[int, float]:
    """The lower lid stops at the upper lid's rest, and the upper lid stops on the lower."""
    stopped = dict(values)
    for upper, lower, gap in ((19, 21, skeleton.left_lid_gap), (20, 22, skeleton.right_lid_gap)):
        shut = FULL_VALUE * max(gap, 0) / skeleton.fapu["IRISD0"]
        stopped[lower] = min(values.get(lower, 0), shut - min(values.get(upper, 0), 0))
        stopped[upper] = min(values.get(upper, 0), shut - stopped[lower])
    return stopped


def _move(posed: Floats, number: int, value: float, maps: Mapping[int, FapMap], skeleton: PoseMeasures) -> None:
    if not value:
        return
    fap, reach, share = FAPS[number], maps[number], value / FULL_VALUE
    if fap.kind == "translate":
        axis = int(np.flatnonzero(fap.axis)[0])
        posed[:, axis][reach.vertices] += reach.weights * (share * skeleton.fapu[fap.unit] * fap.axis[axis])
    if reach.slide is not None:
        posed[reach.vertices] += share * reach.slide
    if reach.arc is not None:
        posed[reach.vertices] += share**2 * reach.arc


def _turn(posed: Floats, reach: FapMap, centre: Floats, *, pitch: float, yaw: float, roll: float = 0) -> None:
    """Roll about z, then pitch about x, then yaw about y."""
    if not (pitch or yaw or roll):
        return
    rotation = np.eye(3)
    for value, (first, second) in ((roll, (0, 1)), (pitch, (1, 2)), (yaw, (2, 0))):
        step = np.eye(3)
        step[first, first] = step[second, second] = math.cos(value * RADIANS_A_VALUE)
        step[second, first] = math.sin(value * RADIANS_A_VALUE)
        step[first, second] = -step[second, first]
        rotation = step @ rotation
    before = posed.take(reach.vertices, 0)
    posed[reach.vertices] = before + reach.weights[:, None] * ((before - centre) @ (rotation - np.eye(3)).T)
