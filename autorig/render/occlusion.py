"""Soft shadows from a depth buffer, by the horizon that each pixel sees in eight directions.

After Bavoil, Sainz and Dimitrov (2008). Far samples come from blurred depths instead of being jittered, and opposite
horizons are added, so a slope cancels itself and no normals are needed. Shadows are soft, so cells of 2 by 2 pixels do.
"""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from autorig.arrays import Floats
from autorig.mesh.easing import smoothstep

_DIRECTIONS = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))  # rows, columns; up comes first
_REACH = 0.22  # of the picture's height
_STEEPEST = 0.8  # slope for each cell of distance: a surface far in front draws no hard outline on what is behind
_FACETS = 0.06  # of a half turn: shallower creases are only the edges of flat triangles


@dataclass(frozen=True, eq=False)
class Occlusion:
    ambient: Floats  # (H, W) the share of the surrounding light that arrives, 0 to 1
    key: Floats  # (H, W) the share of the key light, which is above and to the right
    overhead: Floats  # (H, W) radians from the picture's plane to the horizon straight above


def occlusion(depth: Floats) -> Occlusion:
    """From (H, W) depths in pixels, toward the viewer, with -inf where there is nothing."""
    covered = np.isfinite(depth)
    surface = np.where(covered, depth, depth[covered].min() if covered.any() else 0).astype(np.float32)
    slopes = _steepest_rises(np.asarray(Image.fromarray(surface).reduce(2)) / 2)
    horizons = slopes / (0.405 + np.sqrt(0.349 + 0.405 * slopes * slopes))  # the arctangent within 0.002, but quicker
    closed = (horizons[:4] + horizons[4:]) * np.float32(1 / np.pi)
    closed = (closed - _FACETS).clip(0) * np.float32(1 / (1 - _FACETS))
    # A slit, as of a smile, lets in much light along its length; a cave is closed in every direction.
    enclosure = 0.6 * closed.mean(0) + 0.4 * closed.min(0)
    ambient = ((1 - enclosure) * (1 + 0.8 * enclosure)).clip(0, 1) ** 1.9
    lit = smoothstep(0.7 * horizons[0] + 0.3 * horizons[1], 1.25, 0.34)
    return Occlusion(*(_doubled(each, depth.shape) for each in (ambient, lit, horizons[0])))


def _doubled(cells: Floats, shape: tuple[int, ...]) -> Floats:
    height, width = shape
    box = (0, 0, width / 2, height / 2)
    return np.asarray(Image.fromarray(cells).resize((width, height), Image.Resampling.BILINEAR, box))


def _steepest_rises(surface: Floats) -> Floats:
    """(8, H, W) the slope up to the horizon in each direction."""
    height, width = surface.shape
    levels, blurred, radius = {}, surface, 1
    while radius == 1 or radius <= _REACH * height:
        levels[radius] = _falling_away(blurred, radius)
        blurred = _blur(blurred, max(radius // 2, 1)) if 2 * radius <= _REACH * height else blurred
        radius *= 2
    slopes = np.full((len(_DIRECTIONS), height, width), -np.inf, np.float32)
    rise = np.empty_like(surface)
    for slope, (down, across) in zip(slopes, _DIRECTIONS, strict=True):
        for radius, padded in levels.items():
            step = round(radius / math.hypot(down, across))
            top, left = radius + down * step, radius + across * step
            np.subtract(padded[top : top + height, left : left + width], surface, out=rise)
            rise *= 1 / (step * math.hypot(down, across))
            np.minimum(rise, radius * _STEEPEST, out=rise)
            np.maximum(slope, rise, out=slope)
    return slopes


def _falling_away(image: Floats, margin: int) -> Floats:
    """The depths with a margin that slopes away, so that the picture's border neither casts a shadow nor cuts one."""
    padded = np.pad(image, margin, "edge")
    fall = np.arange(1, margin + 1, dtype=np.float32)[:, None]
    for lines in (padded, padded.T):
        lines[:margin] -= fall[::-1]
        lines[-margin:] -= fall
    return padded


def _blur(image: Floats, stride: int) -> Floats:
    """A 1-2-1 filter with taps `stride` apart."""
    for _ in range(2):
        total = image * np.float32(2)
        total[stride:] += image[:-stride]
        total[:-stride] += image[stride:]
        total[:stride] += image[0]
        total[-stride:] += image[-1]
        image = total.T
    image *= 1 / 16
    return image
