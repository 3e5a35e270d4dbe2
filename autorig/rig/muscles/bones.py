"""What skin slides over and may not enter: the skull, the teeth and the eyeballs. Lengths are cm."""

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.mesh.normals import dot

_CLEARANCE = 0.08  # that skin keeps from the teeth and the eyeballs, unless it began nearer
ARCH_CELLS = 48  # rows and columns of the teeth's height map
ARCH_ANGLE = 2.0  # radians that the map spans on each side of straight ahead


def off_skull(moves: Floats, normals: Floats, flesh: Floats) -> Floats:
    """(N, 3) moves, none of which sinks along the skull's normal by more than the (N,) flesh over it."""
    return np.asarray(moves + normals * np.maximum(-flesh - dot(moves, normals), 0)[:, None])


def off_ball(start: Floats, moves: Floats, ball: Floats) -> Floats:
    """(N, 3) moves from `start` that end outside a ball, given as (4,) its centre and radius."""
    before = start - ball[:3]
    after = before + moves
    least = np.minimum(np.sqrt(dot(before, before)), ball[3] + _CLEARANCE)
    return np.asarray(moves + after * np.maximum(least / np.maximum(np.sqrt(dot(after, after)), 1e-9) - 1, 0)[:, None])


def arch_places(points: Floats, frame: Floats) -> tuple[Floats, Floats, Floats]:
    """(N,) rows, columns and radii of (N, 3) points about the upright axis of the dental arch.

    `frame` is (4,): the point on that axis where the map's first row lies, and the height of a row.
    """
    across, up, forward = (points - frame[:3]).T
    columns = (np.arctan2(across, forward) / ARCH_ANGLE + 1) * (ARCH_CELLS - 1) / 2
    return up / frame[3], columns, np.sqrt(across**2 + forward**2)


def off_teeth(start: Floats, moves: Floats, frame: Floats, radii: Floats) -> Floats:
    """(N, 3) moves from `start` that sink no deeper into the teeth, whose outside is the square map `radii`."""
    rows, columns, radius = arch_places(start, frame)
    before = radius - sample(radii, rows, columns)
    rows, columns, radius = arch_places(start + moves, frame)
    sunk = np.maximum(np.minimum(before, _CLEARANCE) - (radius - sample(radii, rows, columns)), 0)
    sunk *= (1 + before / (5 * _CLEARANCE)).clip(0, 1)  # the lining behind the teeth is left there
    return np.asarray(moves + (start + moves - frame[:3]) * (1, 0, 1) * (sunk / np.maximum(radius, 1e-9))[:, None])


def sample(grid: Floats, rows: Floats, columns: Floats) -> Floats:
    """(..., N) bilinear readings of a (..., H, W) grid. Its edge goes on for ever."""
    height, width = grid.shape[-2:]
    rows, columns = rows.clip(0, height - 1.001), columns.clip(0, width - 1.001)
    row, column = rows.astype(np.intp), columns.astype(np.intp)
    flat, cell = grid.reshape(*grid.shape[:-2], -1), row * width + column
    rightward = columns - column

    def along_row(first: Integers) -> Floats:
        left = flat.take(first, -1)
        return np.asarray(left + (flat.take(first + 1, -1) - left) * rightward)

    low = along_row(cell)
    return np.asarray(low + (along_row(cell + width) - low) * (rows - row))
