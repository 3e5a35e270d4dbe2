"""A depth buffer in numpy: which triangle covers each pixel."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.runs import run_items

_FEWEST_ROWS, _MOST_ROWS = 8000, 60_000  # in a batch: fewer are not worth its start, and more leave the cache
_TALLER = 1.3  # than a batch's first triangle, at most; each gets as many rows as its last
_FEW_SPANS = 300  # are not worth a step of their own
_FRAGMENTS_A_BATCH = 600_000
_EMPTY = np.iinfo(np.int64).min
_TILE = 4, 32  # pixels, least and most; a triangle within two tiles each way is skipped if they are covered before it
_WORTH_SKIPPING = 5000  # triangles


@dataclass(frozen=True, eq=False)
class Raster:
    triangle: Integers  # (H, W) the nearest triangle, or -1
    depth: Floats  # (H, W) its z, or -inf


@dataclass(frozen=True, eq=False)
class _Shapes:
    """T triangles, where the centres of pixels lie on whole numbers."""

    corners: Floats  # (3, 3, T) by axis and corner
    start: Floats  # (2, T) the first column and row
    size: Floats  # (2, T) the counts of columns and rows
    area: Floats  # (T,) doubled, and signed by the winding
    drawn: Flags  # (T,) those that may cover a pixel's centre


@dataclass(frozen=True, eq=False)
class _Spans:
    """S runs of pixels along rows, the longest first."""

    triangles: Integers
    first: Integers  # flat pixel indices
    counts: Integers
    depth: Floats  # at the first pixel
    slope: Floats  # from one pixel to the next

    def part(self, start: int, end: int) -> Self:
        return type(self)(*(each[start:end] for each in vars(self).values()))


def rasterise(points: Floats, triangles: Integers, width: int, height: int) -> Raster:
    """Draw (T, 3) triangles of (V, 3) points: x right and y down in pixels, z toward the viewer.

    The centre of the top left pixel is (0.5, 0.5). Both sides of a triangle are drawn.
    """
    shapes = _shapes(points, triangles, width, height)
    drawn, nearest_corner = shapes.drawn, shapes.corners[2].max(0)
    extent = np.abs(shapes.corners[2]).max(0).compress(drawn).max(initial=1e-6)
    reach = 2.0 ** math.frexp(2 * extent)[1]  # a power of two, so that what else is drawn changes no depth by rounding
    # One integer holds a depth and, in its low bits, the triangle's number, so one pass finds the nearest.
    bits = len(triangles).bit_length()
    scale, keys = np.float32((1 << 60 - bits) / reach), np.full(width * height, _EMPTY, np.int64)

    def draw(chosen: Flags) -> None:
        for spans in _batches(shapes, np.flatnonzero(chosen), width, height):
            first = (spans.depth.clip(-reach / 2, reach / 2) * scale).astype(np.int64) << bits | spans.triangles
            _keep_greatest(keys, spans, first, (spans.slope.clip(-reach, reach) * scale).astype(np.int64) << bits)

    if np.count_nonzero(drawn) < _WORTH_SKIPPING:
        draw(drawn)
    else:  # those of one winding mostly hide those of the other
        depths = nearest_corner.compress(drawn)
        facing = drawn & (shapes.area * np.sign(shapes.area.compress(drawn) @ (depths - depths.min())) > 0)
        draw(facing)
        rest, sizes = drawn & ~facing, shapes.size.max(0)
        tile = int(np.clip(3 * sizes.compress(rest).sum() / (np.count_nonzero(rest) + 1), *_TILE))
        farthest = (_farthest_round_tiles(keys.reshape(height, width), tile) >> bits) / scale
        back = np.flatnonzero(rest & (sizes <= tile))
        column, row = shapes.start.take(back, 1).astype(np.intp) // tile
        rest[back] = nearest_corner.take(back) >= farthest.take(row * farthest.shape[1] + column)
        draw(rest)
    empty = keys == _EMPTY
    nearest = keys.astype(np.int32) & (1 << bits) - 1
    keys >>= bits
    depth = keys.astype(np.float32)
    depth /= scale
    nearest[empty], depth[empty] = -1, -np.inf
    return Raster(nearest.reshape(height, width), depth.reshape(height, width))


def fragments(
    points: Floats, triangles: Integers, width: int, height: int
) -> Iterator[tuple[Integers, Integers, Floats]]:
    """Every pixel of every triangle, hidden or not, in batches: (N,) triangles, flat pixel indices and depths."""
    shapes = _shapes(points, triangles, width, height)
    for batch in _batches(shapes, np.flatnonzero(shapes.drawn), width, height):
        totals = np.cumsum(batch.counts)
        starts = np.searchsorted(totals, np.arange(0, totals.max(initial=0), _FRAGMENTS_A_BATCH))
        for spans in map(batch.part, starts, [*starts[1:], len(totals)]):
            run, step = run_items(spans.counts)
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
    sizes, (x, y, z) = np.array([[width], [height]], np.float32), corners
    start, end = (np.ceil(each).clip(0, sizes) for each in (corners[:2].min(1), corners[:2].max(1)))
    area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
    drawn = (end[0] > start[0]) & (end[1] > start[1]) & (np.abs(area) > 1e-12) & np.isfinite(z[0] + z[1] + z[2])
    return _Shapes(corners, start, end - start, area, drawn)


def _keep_greatest(keys: Integers, spans: _Spans, values: Integers, slopes: Integers) -> None:
    """Raise the flat keys under the spans to (S,) values, which grow by (S,) slopes with each pixel and are used up.

    All spans take a step together, so nothing is looked up pixel by pixel but the ends of the few longest.
    """
    shorter = np.searchsorted(spans.counts[::-1], np.arange(spans.counts[:1].sum() + 1), "right")
    lasting = len(values) - shorter  # how many are longer than each step
    for step, count in enumerate(lasting.tolist()):
        if count < _FEW_SPANS:
            run, further = run_items(spans.counts[:count] - step)
            np.maximum.at(keys[step:], spans.first[run] + further, values[run] + further * slopes[run])
            return
        np.maximum.at(keys[step:], spans.first[:count], values[:count])
        values[:count] += slopes[:count]


def _farthest_round_tiles(keys: Integers, tile: int) -> Integers:
    """The least of (H, W) keys in each tile and those to its right and below it."""
    for _ in range(2):
        tiles = keys[::tile].copy()
        for line in range(1, tile):
            lines = keys[line::tile]
            np.minimum(tiles[: len(lines)], lines, out=tiles[: len(lines)])
        tiles[:-1] = np.minimum(tiles[:-1], tiles[1:])
        keys = tiles.T
    return keys


def _batches(shapes: _Shapes, chosen: Integers, width: int, height: int) -> Iterator[_Spans]:
    """The spans of (N,) triangles. Those of about one height go together."""
    heights = shapes.size[1].take(chosen).astype(np.min_scalar_type(height))
    order = np.argsort(heights, kind="stable")
    chosen, heights, start = chosen.take(order), heights.take(order).astype(np.intp), 0
    while start < len(chosen):
        some = heights[start : start + _MOST_ROWS // heights[start] + 1]
        few = some[: _FEWEST_ROWS // some[0]]
        cheap = np.searchsorted(few * np.arange(1, len(few) + 1), _FEWEST_ROWS, "right")
        end = start + int(max(cheap, np.searchsorted(some, int(_TALLER * some[0]), "right")))
        yield _spans(shapes.corners, chosen[start:end], int(heights[end - 1]), width, height)
        start = end


def _spans(corners: Floats, triangles: Integers, rows: int, width: int, height: int) -> _Spans:
    """Scan-convert N of the triangles with (3, 3, T) corners, none of which covers more than so many rows.

    A pixel on a top or left edge is covered and one on a bottom or right edge is not. An edge is always followed
    from its top, so two triangles that share it leave no gap and no overlap.
    """
    y = corners[1].take(triangles, 1)
    top = np.maximum(y[1] < y[0], (y[2] < np.minimum(y[0], y[1])) * np.int8(2))
    bottom = np.maximum(y[1] >= y[0], (y[2] >= np.maximum(y[0], y[1])) * np.int8(2))
    order = np.stack([top, 3 - top - bottom, bottom], dtype=np.intp) * corners.shape[2] + triangles
    x, y, z = corners.reshape(3, -1).take(order, 1)
    area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
    area[area == 0] = np.inf
    slope = ((z[1] - z[0]) * (y[2] - y[0]) - (z[2] - z[0]) * (y[1] - y[0])) / area

    # Each triangle is an upper and a lower half, between one long edge and two short ones. Arrays are (rows, N).
    level = np.ceil(y[0]).clip(0) + np.arange(rows, dtype=np.float32)[:, None]
    below_top, below_middle, tall = level - y[0], level - y[1], np.maximum(y[2] - y[0], 1e-20)
    lean, lower = (x[1:] - x[:2]) / np.maximum(y[1:] - y[:2], 1e-20), (below_middle >= 0).astype(np.float32)
    long = x[0] + below_top * ((x[2] - x[0]) / tall)
    short = (x[0] + below_top * lean[0]) * (1 - lower) + (x[1] + below_middle * lean[1]) * lower
    first = np.ceil(np.minimum(long, short)).clip(0, width)
    counts = (np.ceil(np.maximum(long, short)).clip(0, width) - first) * (level < np.minimum(y[2], height))
    depth = z[0] + below_top * ((z[2] - z[0]) / tall) + slope * (first - long)

    counts = counts.astype(np.uint8 if counts.max() < 256 else np.min_scalar_type(width)).ravel()
    longest_first = np.argsort(~counts, kind="stable")[: np.count_nonzero(counts)]
    owner = longest_first - longest_first // len(triangles) * len(triangles)
    pixels = (level.astype(np.int32) * width + first.astype(np.int32)).take(longest_first).astype(np.intp)
    lengths = counts.take(longest_first).astype(np.intp)
    return _Spans(triangles.take(owner), pixels, lengths, depth.take(longest_first), slope.take(owner))
