"""A depth buffer in numpy: which triangle covers each pixel."""

from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats, Integers

_PIXELS_A_BATCH = 1_000_000


@dataclass(frozen=True, eq=False)
class Raster:
    triangle: Integers  # (H, W) the nearest triangle, or -1
    depth: Floats  # (H, W) its z, or -inf


def rasterise(points: Floats, triangles: Integers, width: int, height: int) -> Raster:
    """Draw (T, 3) triangles of (V, 3) points: x right and y down in pixels, z toward the viewer.

    The centre of the top left pixel is (0.5, 0.5). Both sides of a triangle are drawn.
    """
    x, y, z = ((points[:, axis] - (0.5 if axis < 2 else 0))[triangles.T] for axis in range(3))
    top = np.ceil(y.min(0)).clip(0, height).astype(np.int64)
    rows = np.floor(y.max(0)).clip(-1, height - 1).astype(np.int64) - top + 1
    columns = np.floor(x.max(0)).clip(-1, width - 1) - np.ceil(x.min(0)).clip(0, width) + 1
    area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
    drawn = np.flatnonzero((rows > 0) & (columns > 0) & (np.abs(area) > 1e-12))
    nearest, depth = np.full(width * height, -1, np.int32), np.full(width * height, -np.inf, np.float32)
    batch = np.cumsum(rows[drawn] * columns[drawn]) // _PIXELS_A_BATCH
    for chosen in np.split(drawn, np.flatnonzero(np.diff(batch)) + 1):
        owner, pixel, pixel_depth = _spans(
            x[:, chosen], y[:, chosen], z[:, chosen], area[chosen], top[chosen], rows[chosen], width
        )
        np.maximum.at(depth, pixel, pixel_depth)
        won = pixel_depth >= depth[pixel]
        nearest[pixel[won]] = chosen[owner[won]]
    return Raster(nearest.reshape(height, width), depth.reshape(height, width))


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


def _spans(
    x: Floats, y: Floats, z: Floats, area: Floats, top: Integers, rows: Integers, width: int
) -> tuple[Integers, Integers, Floats]:
    """Scan-convert N triangles, given as (3, N) coordinates: each covered pixel's triangle, index and depth."""
    owner = np.repeat(np.arange(len(rows)), rows)
    row = np.arange(len(owner)) + np.repeat(top - (np.cumsum(rows) - rows), rows)
    left, right = np.full(len(owner), np.inf), np.full(len(owner), -np.inf)
    for start, end in ((0, 1), (1, 2), (2, 0)):
        rise = y[end] - y[start]
        along = (row - y[start][owner]) / np.where(rise == 0, np.nan, rise)[owner]
        crossing = np.where((along >= 0) & (along <= 1), x[start][owner] + along * (x[end] - x[start])[owner], np.nan)
        left, right = np.fmin(left, crossing), np.fmax(right, crossing)
    first = np.ceil(left - 1e-7).clip(0, width).astype(np.int64)
    counts = (np.floor(right + 1e-7).clip(-1, width - 1).astype(np.int64) - first + 1).clip(0)
    slope_x = (((z[1] - z[0]) * (y[2] - y[0]) - (z[2] - z[0]) * (y[1] - y[0])) / area)[owner]
    slope_y = (((x[1] - x[0]) * (z[2] - z[0]) - (x[2] - x[0]) * (z[1] - z[0])) / area)[owner]
    first_depth = z[0][owner] + slope_x * (first - x[0][owner]) + slope_y * (row - y[0][owner])
    step = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    depth = np.repeat(first_depth, counts) + step * np.repeat(slope_x, counts)
    return np.repeat(owner, counts), np.repeat(row * width + first, counts) + step, depth.astype(np.float32)
