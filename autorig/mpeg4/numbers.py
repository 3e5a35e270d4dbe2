"""The numbers that a user may give to a control of the face, or to an option."""

import math
from contextlib import suppress
from numbers import Rational, Real
from typing import Any

from autorig.errors import InputError

_LARGEST = 1e15  # its square, as in the arc of a lid, still fits single precision


def finite_number(what: str, value: Any, remedy: str = "Give a finite number.") -> float:
    """`value`, if it is one number that cannot overflow in posing."""
    if not isinstance(value, Real) or _too_large(value) or not math.isfinite(value):
        raise InputError(f"{what} is {spelled(value)}. {remedy}")
    return float(value)


def one_number(what: str, value: Any) -> float:
    """An option's `value` as a float, which may be infinite or NaN: its range is for the caller to check."""
    if hasattr(value, "__float__") and not getattr(value, "ndim", 0):
        with suppress(OverflowError, TypeError, ValueError):
            return float(value)
    raise InputError(f"{what} is {spelled(value)}. Give one number of an ordinary size.")


def spelled(value: Any) -> str:
    """Any value, in a few characters on one line."""
    if not isinstance(value, Real):
        return " ".join(repr(value).split())[:60]
    return "too large" if _too_large(value) else f"{float(value):g}"


def _too_large(number: Any) -> bool:
    """A whole number is compared as it is, since it may not fit a float."""
    size: Any = abs(number if isinstance(number, Rational) else float(number))
    return bool(_LARGEST < size < math.inf)
