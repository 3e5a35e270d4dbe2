"""Readings between the cells of a grid."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from autorig.arrays import Floats, Integers, Pixels


def bilinear(grid: NDArray[Any], rows: Floats, columns: Floats, *, repeat: bool = False) -> Floats:
    """(N, ...) readings of an (H, W, ...) grid, whose cells lie at whole rows and columns.

    Beyond its edge the grid starts again if it is to `repeat`, and otherwise stays as it is there.
    """
    height, width = grid.shape[:2]
    flat = grid.reshape(height * width, *grid.shape[2:])
    top, bottom, down = _neighbours(rows, height, repeat)
    left, right, across = _neighbours(columns, width, repeat)
    precision = np.result_type(grid, np.float32)

    def along(row: Integers) -> Floats:
        # Channels come first, as numpy is slow along short rows.
        first, second = (flat.take(row * width + column, 0).T.astype(precision, order="C") for column in (left, right))
        return np.asarray(first + (second - first) * across.astype(precision, copy=False))

    upper = along(top)
    return np.asarray(upper + (along(bottom) - upper) * down.astype(precision, copy=False)).T


def texels(pixels: Pixels, u: Floats, v: Floats) -> Floats:
    """(N, K) values from 0 to 1 of a repeating (H, W, K) image, whose first row is the top. v runs upward."""
    height, width, _ = pixels.shape
    rows, columns = (1 - (v - np.floor(v))) * height - 0.5, (u - np.floor(u)) * width - 0.5
    return bilinear(pixels, rows, columns, repeat=True) / 255


def _neighbours(places: Floats, size: int, repeat: bool) -> tuple[Integers, Integers, Floats]:
    """(N,) the cells before and after each place, and the share of the way between them."""
    before = np.floor(places)
    cells = before.astype(np.intp)
    if repeat:
        cells -= cells // size * size  # several times as fast as %
        return cells, (cells + 1) * (cells < size - 1), places - before
    return cells.clip(0, size - 1), (cells + 1).clip(0, size - 1), places - before
