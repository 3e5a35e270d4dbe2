"""A depth buffer in numpy: which triangle covers each pixel."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats, Integers

_PIXELS_A_BATCH = 200_000  # few enough for a batch to stay in the processor's cache
_PIXELS_A_ROW = 4  # what starting a row costs


@dataclass(frozen=True, eq=False)
class Raster:
    triangle: Integers  # (H, W) the nearest triangle, or -1
    depth: Floats  # (H, W) its z, or -inf


def rasterise(points: Floats, triangles: Integers, width: int, height: int) -> Raster:
    """Draw (T, 3) triangles of (V, 3) points: x right and y down in pixels, z toward the viewer.

    The centre of the top left pixel is (0.5, 0.5). Both sides of a triangle are drawn.
    """
    nearest, depth = np.full(width * height, -1, np.int32), np.full(width * height, -np.inf, np.float32)
    for triangle, pixel, pixel_depth in fragments(points, triangles, width, height):
        np.maximum.at(depth, pixel, pixel_depth)
        won = pixel_depth >= depth[pixel]
        nearest[pixel[won]] = triangle[won]
    return Raster(nearest.reshape(height, width), depth.reshape(height, width))


def fragments(
    points: Floats, triangles: Integers, width: int, height: int
) -> Iterator[tuple[Integers, Integers, Floats]]:
    """Every pixel of every triangle, hidden or not, in batches: (N,) triangles, flat pixel indices and depths."""
    corners = np.ascontiguousarray(triangles.T)
    x, y, z = ((points[:, axis] - (0.5 if axis < 2 else 0))[corners] for axis in range(3))
    top = np.ceil(y.min(0)).clip(0, height)
    rows = np.ceil(y.max(0)).clip(0, height) - top
    columns = np.ceil(x.max(0)).clip(0, width) - np.ceil(x.min(0)).clip(0, width)
    area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
    drawn = np.flatnonzero((rows > 0) & (columns > 0) & (np.abs(area) > 1e-12))
    batch = np.cumsum(rows[drawn] * (columns[drawn] + _PIXELS_A_ROW)) // _PIXELS_A_BATCH
    for chosen in np.split(drawn, np.flatnonzero(np.diff(batch)) + 1):
        yield _spans(chosen, [axis.take(chosen, 1) for axis in (x, y, z)], width, height)


def barycentric(points: Floats, triangles: Integers, raster: Raster) -> tuple[Integers, Integers, Floats]:
    """For the N covered pixels: their flat indices (N,), triangles (N,) and corner weights (N, 3)."""
    pixel = np.flatnonzero(raster.triangle >= 0)
    triangle = raster.triangle.ravel()[pixel]
    row, column = np.divmod(pixel, raster.triangle.shape[1])
    corners = triangles.take(triangle, 0).T
    x = (points[:, 0] - 0.5).astype(np.float32)[corners] - column.astype(np.float32)
    y = (points[:, 1] - 0.5).astype(np.float32)[corners] - row.astype(np.float32)
    areas = np.abs(np.stack([x[1] * y[2] - x[2] * y[1], x[2] * y[0] - x[0] * y[2], x[0] * y[1] - x[1] * y[0]])) + 1e-12
    return pixel, triangle, (areas / areas.sum(0)).T


def _spans(triangles: Integers, corners: list[Floats], width: int, height: int) -> tuple[Integers, Integers, Floats]:
    """Scan-convert N triangles, given as (3, N) x, y and z: each covered pixel's triangle, index and depth.

    A pixel on a top or left edge is covered and one on a bottom or right edge is not. An edge is always followed
    from its top, so two triangles that share it leave no gap and no overlap.
    """
    count, y = len(triangles), corners[1]
    rank = np.stack([(y[0] > y[1]) * 1 + (y[0] > y[2]), (y[1] >= y[0]) * 1 + (y[1] > y[2])])
    order = np.empty(3 * count, np.int64)
    order[(np.vstack([rank, 3 - rank.sum(0)]) * count + np.arange(count)).ravel()] = np.arange(3 * count)
    x, y, z = (each.take(order).reshape(3, count) for each in corners)
    area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
    area[area == 0] = np.inf
    slope_x = ((z[1] - z[0]) * (y[2] - y[0]) - (z[2] - z[0]) * (y[1] - y[0])) / area
    slope_y = ((x[1] - x[0]) * (z[2] - z[0]) - (x[2] - x[0]) * (z[1] - z[0])) / area

    # Each triangle is an upper and a lower half, between one long edge and two short ones.
    levels = np.ceil(y).clip(0, height).astype(np.int64)
    rows = (levels[1:] - levels[:2]).ravel()
    half = np.repeat(np.arange(2 * count), rows)
    owner = np.tile(np.arange(count), 2)[half]
    row = np.arange(len(half)) + (levels[:2].ravel() - (np.cumsum(rows) - rows))[half]
    below_top, top_x = row - y[0][owner], x[0][owner]
    long = top_x + below_top * ((x[2] - x[0]) / np.maximum(y[2] - y[0], 1e-30))[owner]
    lean = (x[1:] - x[:2]) / np.maximum(y[1:] - y[:2], 1e-30)
    short = x.take(half) + (row - y.take(half)) * lean.take(half)
    first = np.ceil(np.minimum(long, short)).clip(0, width)
    counts = (np.ceil(np.maximum(long, short)).clip(0, width) - first).astype(np.int64)

    across = slope_x[owner]
    first_depth = z[0][owner] + across * (first - top_x) + slope_y[owner] * below_top
    span = np.repeat(np.arange(len(counts)), counts)
    step = np.arange(len(span)) - (np.cumsum(counts) - counts)[span]
    depth = (first_depth[span] + step * across[span]).astype(np.float32)
    return triangles[owner][span], (row * width + first.astype(np.int64))[span] + step, depth
