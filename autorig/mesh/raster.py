"""A depth buffer in numpy: which triangle covers each pixel."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from autorig.arrays import Flags, Floats, Integers

_PIXELS_A_BATCH = 600_000  # more would not stay in the cache, and fewer make threads wait for each other
_PIXELS_A_ROW = 4  # what starting a row costs
_TILE = 8  # pixels; a triangle within two tiles each way is skipped if they are covered before it
_WORTH_SKIPPING = 5000  # triangles


@dataclass(frozen=True, eq=False)
class Raster:
    triangle: Integers  # (H, W) the nearest triangle, or -1
    depth: Floats  # (H, W) its z, or -inf


@dataclass(frozen=True, eq=False)
class _Shapes:
    """N triangles that may cover a pixel's centre, which lies on whole numbers."""

    numbers: Integers  # (N,)
    corners: Floats  # (3, 3, N) by axis and corner
    box: Floats  # (4, N) the first column and row, and the counts of columns and rows
    area: Floats  # (N,) doubled, and signed by the winding

    def only(self, chosen: Flags) -> Self:
        rows = np.flatnonzero(chosen)
        return type(self)(self.numbers[rows], *(each.take(rows, -1) for each in (self.corners, self.box, self.area)))


@dataclass(frozen=True, eq=False)
class _Spans:
    """S runs of pixels along rows."""

    triangles: Integers
    first: Integers  # flat pixel indices
    counts: Integers
    depth: Floats  # at the first pixel
    slope: Floats  # from one pixel to the next

    def spread(self) -> tuple[Integers, Integers]:
        """For each pixel of each run: the run, and how far along it the pixel is."""
        run = np.repeat(np.arange(len(self.counts)), self.counts)
        return run, np.arange(len(run)) - (np.cumsum(self.counts) - self.counts).take(run)


def rasterise(points: Floats, triangles: Integers, width: int, height: int) -> Raster:
    """Draw (T, 3) triangles of (V, 3) points: x right and y down in pixels, z toward the viewer.

    The centre of the top left pixel is (0.5, 0.5). Both sides of a triangle are drawn.
    """
    shapes = _shapes(points, triangles, width, height)
    depths = shapes.corners[2]
    # As a power of two, so that what else is drawn changes no depth by rounding.
    reach = 2.0 ** math.frexp(2 * np.abs(depths).max(initial=1e-6))[1]
    # One integer holds a depth and, in its low bits, the triangle's number, so one pass finds the nearest.
    bits = len(triangles).bit_length()
    zero = 1 << 60 - bits
    scale, keys = zero / reach, np.full(width * height, -1, np.int64)

    def draw(chosen: _Shapes) -> None:
        for spans in _batches(chosen, width, height):
            first = (spans.depth.astype(float).clip(-reach / 2, reach / 2) * scale).astype(np.int64) + zero
            slope = (spans.slope.astype(float).clip(-reach, reach) * scale).astype(np.int64)
            run, step = spans.spread()
            values, pixels = (slope << bits).take(run), spans.first.take(run)
            values *= step
            values += (first << bits | spans.triangles).take(run)
            pixels += step
            np.maximum.at(keys, pixels, values)

    if len(shapes.numbers) < _WORTH_SKIPPING:
        draw(shapes)
    else:  # those of one winding mostly hide those of the other
        facing = shapes.area * (shapes.area @ (depths[0] - depths[0].min())) > 0
        draw(shapes.only(facing))
        farthest = ((_farthest_round_tiles(keys.reshape(height, width)) >> bits) - zero) / scale
        column, row = shapes.box[:2].astype(np.intp) // _TILE
        hidden = (shapes.box[2:].max(0) <= _TILE) & (depths.max(0) < farthest[row, column])
        draw(shapes.only(~facing & ~hidden))
    empty = keys < 0
    nearest, depth = (keys & (1 << bits) - 1).astype(np.int32), ((keys >> bits) - zero).astype(np.float32)
    depth /= np.float32(scale)
    nearest[empty], depth[empty] = -1, -np.inf
    return Raster(nearest.reshape(height, width), depth.reshape(height, width))


def fragments(
    points: Floats, triangles: Integers, width: int, height: int
) -> Iterator[tuple[Integers, Integers, Floats]]:
    """Every pixel of every triangle, hidden or not, in batches: (N,) triangles, flat pixel indices and depths."""
    for spans in _batches(_shapes(points, triangles, width, height), width, height):
        run, step = spans.spread()
        yield spans.triangles[run], spans.first[run] + step, spans.depth[run] + step * spans.slope[run]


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


def _shapes(points: Floats, triangles: Integers, width: int, height: int) -> _Shapes:
    columns = np.ascontiguousarray(points.T, np.float32) - np.array([[0.5], [0.5], [0]], np.float32)
    corners = columns.take(np.ascontiguousarray(triangles.T), 1)
    sizes, (x, y, _) = np.array([[width], [height]], np.float32), corners
    start, end = (np.minimum(np.ceil(each).clip(0), sizes) for each in (corners[:2].min(1), corners[:2].max(1)))
    area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
    shapes = _Shapes(np.arange(len(triangles)), corners, np.vstack([start, end - start]), area)
    return shapes.only((end > start).all(0) & (np.abs(area) > 1e-12) & np.isfinite(corners[2].sum(0)))


def _farthest_round_tiles(keys: Integers) -> Integers:
    """The least of (H, W) keys in each tile and those to its right and below it."""
    for _ in range(2):
        tiles = keys[::_TILE].copy()
        for line in range(1, _TILE):
            lines = keys[line::_TILE]
            np.minimum(tiles[: len(lines)], lines, out=tiles[: len(lines)])
        tiles[:-1] = np.minimum(tiles[:-1], tiles[1:])
        keys = tiles.T
    return keys


def _batches(shapes: _Shapes, width: int, height: int) -> Iterator[_Spans]:
    work = np.cumsum(shapes.box[3] * (shapes.box[2] + _PIXELS_A_ROW), dtype=float)
    ends = [*np.searchsorted(work, np.arange(_PIXELS_A_BATCH, work.max(initial=0), _PIXELS_A_BATCH)), len(work)]
    for start, end in zip([0, *ends], ends, strict=False):
        yield _spans(shapes.numbers[start:end], shapes.corners[..., start:end], width, height)


def _spans(triangles: Integers, corners: Floats, width: int, height: int) -> _Spans:
    """Scan-convert N triangles with (3, 3, N) corners.

    A pixel on a top or left edge is covered and one on a bottom or right edge is not. An edge is always followed
    from its top, so two triangles that share it leave no gap and no overlap.
    """
    count, y = len(triangles), corners[1]
    top = np.maximum(y[1] < y[0], (y[2] < np.minimum(y[0], y[1])) * np.int8(2))
    bottom = np.maximum(y[1] >= y[0], (y[2] >= np.maximum(y[0], y[1])) * np.int8(2))
    order = np.stack([top, 3 - top - bottom, bottom], dtype=np.intp) * count + np.arange(count)
    x, y, z = corners.reshape(3, 3 * count).take(order, 1)
    area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
    area[area == 0] = np.inf
    slope = ((z[1] - z[0]) * (y[2] - y[0]) - (z[2] - z[0]) * (y[1] - y[0])) / area

    # Each triangle is an upper and a lower half, between one long edge and two short ones.
    levels = np.ceil(y).clip(0, height).astype(np.intp)
    rows = (levels[1:] - levels[:2]).ravel()
    half = np.repeat(np.arange(2 * count), rows)
    owner = half - count * (half >= count)
    row = np.arange(len(half)) + (levels[:2].ravel() - (np.cumsum(rows) - rows)).take(half)
    level, tall = row.astype(np.float32), np.maximum(y[2] - y[0], 1e-20)
    below_top = level - y[0].take(owner)
    long = x[0].take(owner) + below_top * ((x[2] - x[0]) / tall).take(owner)
    lean = (x[1:] - x[:2]) / np.maximum(y[1:] - y[:2], 1e-20)
    short = x.take(half) + (level - y.take(half)) * lean.take(half)
    first = np.ceil(np.minimum(long, short)).clip(0, width)
    counts = (np.ceil(np.maximum(long, short)).clip(0, width) - first).astype(np.intp)
    across = slope.take(owner)
    depth = z[0].take(owner) + below_top * ((z[2] - z[0]) / tall).take(owner) + across * (first - long)
    return _Spans(triangles.take(owner), row * width + first.astype(np.intp), counts, depth, across)
