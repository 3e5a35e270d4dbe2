"""Checks the FAP values and shape weights that a user gives, and puts them under their own numbers and names."""

from collections.abc import Collection, Mapping

from autorig.errors import InputError
from autorig.mpeg4.faps import find_fap
from autorig.mpeg4.numbers import finite_number
from autorig.mpeg4.shapes import HighLevelValue, find_shape, high_level_fap, high_level_weights

_HEAVIEST = 10  # weight of a shape, either way; more is a FAP value or a percentage given by mistake

FapValues = Mapping[int | str, HighLevelValue] | Mapping[int, HighLevelValue] | Mapping[str, HighLevelValue]


def checked_controls(
    faps: FapValues, shapes: Mapping[str, float], own: Collection[str] = ()
) -> tuple[dict[int, float], dict[str, float]]:
    """The low-level FAPs' values, and the weights of the shapes that are named or that FAPs 1 and 2 choose.

    `own` are the names of a rig's shapes, which may be more than the standard ones.
    """
    values: dict[int, float] = {}
    weights: dict[str, float] = {}
    for key, weight in shapes.items():
        if (name := key if key in own else find_shape(key)) in weights:
            raise InputError(f"the shape {name} is given twice. Give it once.")
        weights[name] = finite_number(f"the shape {name}", weight)
        if abs(weights[name]) > _HEAVIEST:
            raise InputError(f"the shape {name} is {weights[name]:g}. Give a weight from 0 to 1, or a little beyond.")
    seen: set[int] = set()
    for given, value in faps.items():
        if number := high_level_fap(given):
            if number in seen:
                raise InputError(f"FAP {number} is given twice. Give it once: it blends two choices itself.")
            seen.add(number)
            for name, weight in high_level_weights(number, value):
                weights[name] = weights.get(name, 0) + weight
        elif (fap := find_fap(given)).number in values:
            raise InputError(f"FAP {fap.number} ({fap.name}) is given twice. Give it once.")
        else:
            values[fap.number] = finite_number(f"FAP {fap.number} ({fap.name})", value)
    return values, weights
