"""Writes and reads tables of numbers in bulk. Formatting millions of them one by one would take seconds."""

import numpy as np

from autorig.arrays import Floats, Integers

_SPACE, _NEWLINE, _MINUS, _POINT, _ZERO = b" \n-.0"


def rows_text(table: Floats | Integers, decimals: int = 0) -> bytes:
    """A line for each row of the finite (N, K) table, rounded to `decimals` places, without trailing zeros."""
    if not table.size:
        return b""
    scaled = np.rint(table.ravel() * np.float64(10**decimals))
    largest = int(np.abs(scaled).max())
    if largest >= 2**63:
        return "".join(" ".join(map(repr, row)) + "\n" for row in table.tolist()).encode()
    rest: Integers = np.abs(scaled).astype(np.uint32 if largest < 2**32 else np.uint64)
    digits = max(len(str(largest)), decimals + 1)
    # Every number gets the same cells, last first. Those that it does not need hold 0, and are dropped at the end.
    cells = [np.tile(np.array([_SPACE] * (table.shape[1] - 1) + [_NEWLINE], np.uint8), len(table))]
    has_fraction = np.zeros(len(rest), bool)
    for place in range(digits):
        higher = rest // 10
        digit = (rest - higher * 10).astype(np.uint8)
        if place < decimals:
            has_fraction |= digit > 0
            cells.append((digit + _ZERO) * has_fraction)
        elif place == decimals:
            cells += [has_fraction * np.uint8(_POINT), digit + _ZERO]
        else:
            cells.append((digit + _ZERO) * (rest > 0))
        rest = higher
    cells.append((scaled < 0) * np.uint8(_MINUS))
    return np.stack(cells[::-1], axis=1).tobytes().translate(None, b"\0")


def read_numbers(text: str) -> Floats:
    """(N,) the finite numbers in a text, separated by white space. Anything else raises ValueError."""
    numbers = np.array(text.split(), np.float64)
    if not np.isfinite(numbers).all():
        raise ValueError("a number is not finite")
    return numbers


def as_integers(numbers: Floats) -> Integers:
    """The same numbers as integers. A fraction raises ValueError."""
    if (numbers != np.rint(numbers)).any() or (np.abs(numbers) > 2**31).any():
        raise ValueError("an index is not a whole number")
    return numbers.astype(np.int64)
