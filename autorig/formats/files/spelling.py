"""Numbers into text, by the million."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from autorig.arrays import Floats, Integers
from autorig.formats.files.numbers import NEWLINE, SPACE

_MINUS, _POINT, _ZERO = b"-.0"
_LISTED = 100_000  # whole numbers, or last places, below which many are looked up rather than worked out
_EXACT_BELOW = 2**51  # a double still holds halves
_MANY, _IN_CACHE = 3000, 100_000  # numbers


def rows_text(table: Floats | Integers, decimals: int = 0) -> bytes:
    """A line for each row of the finite (N, K) table, rounded to `decimals` places, without trailing zeros."""
    if not table.size:
        return b""
    if np.abs(table).max() * 10.0**decimals >= 2**63:
        return "".join(" ".join(map(repr, row)) + "\n" for row in table.tolist()).encode()
    return numbers_text(table.ravel(), _row_endings(table), decimals)


def padded_rows_text(table: Floats, decimals: int) -> bytes:
    """A line for each row of the (N, K) table, with each number exactly as the format `%f` gives so many decimals."""
    scaled = np.abs(table, dtype=np.float64).ravel() * 10**decimals
    if not (scaled < _EXACT_BELOW).all():
        return (b" ".join([b"%%.%df" % decimals] * table.shape[1]) + b"\n") * len(table) % tuple(table.ravel().tolist())
    rounded = np.rint(scaled)
    halves = np.flatnonzero(np.abs(scaled - rounded) == 0.5)  # the product's own rounding may have made them so
    rounded[halves] = [int(f"{abs(value):.{decimals}f}".replace(".", "")) for value in table.take(halves).tolist()]
    cells = _cells(rounded.astype(np.int64), decimals, padded=True)
    cells[:, 0], cells[:, -1] = np.signbit(table).ravel() * np.uint8(_MINUS), _row_endings(table)
    return cells.tobytes().translate(None, b"\0")


def _row_endings(table: Floats | Integers) -> NDArray[np.uint8]:
    endings = np.full(table.size, SPACE, np.uint8)
    endings[table.shape[1] - 1 :: table.shape[1]] = NEWLINE
    return endings


def numbers_text(values: Floats | Integers, endings: NDArray[np.uint8], decimals: int = 0) -> bytes:
    """(N,) numbers in that style, each followed by its one of (N,) letters."""
    return b"".join(_pieces(values, endings, decimals))


def _pieces(values: Floats | Integers, endings: NDArray[np.uint8], decimals: int) -> Iterator[bytes]:
    for start in range(0, len(values), _IN_CACHE):
        scaled = np.rint(values[start : start + _IN_CACHE] * np.float64(10**decimals)).astype(np.int64)
        listed = len(scaled) > _MANY and np.abs(scaled).max() < _LISTED
        cells = _listed(decimals).take(scaled + _LISTED, 0) if listed else _cells(scaled, decimals)
        cells[:, -1] = endings[start : start + _IN_CACHE]
        yield cells.tobytes().translate(None, b"\0")


@cache
def _listed(decimals: int) -> NDArray[np.uint8]:
    cells = _cells(np.arange(1 - _LISTED, _LISTED), decimals)
    return np.pad(cells, ((1, 0), (max(8 - cells.shape[1], 0), 0)))  # rows of eight are the quickest to copy


def _cells(scaled: Integers, decimals: int, *, padded: bool = False) -> NDArray[np.uint8]:
    """(N, K) the letters of (N,) counts of the last place. Cells that a number does not need, and the last, hold 0."""
    largest = int(np.abs(scaled).max())
    rest: Integers = np.abs(scaled).astype(np.uint32 if largest < 2**32 else np.uint64)
    cells, has_fraction = [np.zeros(len(rest), np.uint8)], np.full(len(rest), padded)
    for place in range(max(len(str(largest)), decimals + 1)):
        higher = rest // 10
        digit = (rest - higher * 10).astype(np.uint8)
        if place < decimals:
            has_fraction |= digit > 0
            cells.append((digit + _ZERO) * has_fraction)
        elif place == decimals:
            cells += [has_fraction * np.uint8(_POINT)] * (decimals > 0) + [digit + _ZERO]
        else:
            cells.append((digit + _ZERO) * (rest > 0))
        rest = higher
    cells.append((scaled < 0) * np.uint8(_MINUS))
    return np.stack(cells[::-1], axis=1)
