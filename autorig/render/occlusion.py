"""Soft shadows from a depth buffer, by the horizon that each pixel sees in eight directions.

After Bavoil, Sainz and Dimitrov (2008). Far samples come from blurred depths instead of being jittered, and opposite
horizons are added, so a slope cancels itself and no normals are needed.
"""

import math
from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats

_DIRECTIONS = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))  # rows, columns; up comes first
_REACH = 0.22  # of the picture's height
_NEAREST = 2  # pixels
_STEEPEST = 0.4  # slope for each pixel of distance: a surface far in front draws no hard outline on what is behind
_FACETS = 0.06  # of a half turn: shallower creases are only the edges of flat triangles


@dataclass(frozen=True, eq=False)
class Occlusion:
    ambient: Floats  # (H, W) the share of the surrounding light that arrives, 0 to 1
    key: Floats  # (H, W) the share of the key light, which is above and to the right


def occlusion(depth: Floats) -> Occlusion:
    """From (H, W) depths in pixels, toward the viewer, with -inf where there is nothing."""
    horizons = np.arctan(_steepest_rises(depth))
    closed = (horizons[:4] + horizons[4:]) * np.float32(1 / np.pi)
    closed = (closed - _FACETS).clip(0) * np.float32(1 / (1 - _FACETS))
    enclosure = 0.6 * closed.mean(0) + 0.4 * closed.max(0)
    overhang = 0.6 * horizons[0] + 0.4 * horizons[1]
    lit = ((1.45 - overhang) * 1.25).clip(0, 1)
    return Occlusion(((1 - enclosure) * (1 + 0.45 * enclosure)).clip(0, 1) ** 1.5, lit * lit * (3 - 2 * lit))


def _steepest_rises(depth: Floats) -> Floats:
    """(8, H, W) the slope up to the horizon in each direction."""
    height, width = depth.shape
    covered = np.isfinite(depth)
    surface = np.where(covered, depth, depth[covered].min() if covered.any() else 0).astype(np.float32)
    slopes = np.full((len(_DIRECTIONS), height, width), -np.inf, np.float32)
    rise = np.empty_like(surface)
    blurred, radius = _blur(np.pad(surface, 1, "edge"), 1, 1), _NEAREST
    while radius == _NEAREST or radius <= _REACH * height:
        padded = np.pad(blurred, radius, "edge")
        for slope, (down, across) in zip(slopes, _DIRECTIONS, strict=True):
            step = round(radius / math.hypot(down, across))
            top, left = radius + down * step, radius + across * step
            np.subtract(padded[top : top + height, left : left + width], surface, out=rise)
            rise *= 1 / (step * math.hypot(down, across))
            np.maximum(slope, rise, out=slope)
        np.minimum(slopes, radius * _STEEPEST, out=slopes)
        blurred = _blur(padded, radius, radius // 2)
        radius *= 2
    return slopes


def _blur(padded: Floats, margin: int, stride: int) -> Floats:
    """A 1-2-1 filter with taps `stride` apart, on an image that loses its `margin`."""
    height, width = padded.shape[0] - 2 * margin, padded.shape[1] - 2 * margin
    above, level, below = (padded[margin + shift : margin + shift + height] for shift in (-stride, 0, stride))
    rows = above + below + 2 * level
    left, middle, right = (rows[:, margin + shift : margin + shift + width] for shift in (-stride, 0, stride))
    return np.asarray((left + right + 2 * middle) * np.float32(1 / 16))
