"""Shaded pictures of a mesh, drawn with numpy alone.

Each pixel has four depth samples. It is shaded once, or on an edge once for each triangle.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autorig.arrays import Floats, Integers, Pixels
from autorig.mesh.colour import interpolate
from autorig.mesh.raster import Raster, fragments, rasterise
from autorig.mesh.record import Mesh
from autorig.mesh.visibility import redrawn
from autorig.render.light import WET, diffuse, highlight, lid_shade
from autorig.render.occlusion import Occlusion, occlusion
from autorig.render.paint import Paint
from autorig.render.surface import ProjectedMesh, smooth_surface
from autorig.render.view import View, project

__all__ = ["Picture", "View", "draw", "project", "render"]

_BACKDROP_TOP, _BACKDROP_BOTTOM = (0.3, 0.33, 0.38), (0.19, 0.21, 0.25)
_SAMPLES = ((0, 0), (0, 1), (1, 0), (1, 1))  # row and column within a pixel
_FAINTEST = 0.002  # a layer that adds less than this cannot be seen
_PREFERENCE = np.array([[1], [1.02], [1.04], [1.06]])  # on an even slope, rounding must not pick among equals
_EDGE_DEPTH = 2.5  # pixels between the samples of one pixel


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Pixels  # (size, size, 3) sRGB
    depth: Floats  # (size, size) the z of the opaque surface, as `project` gives it, or -inf
    points: Floats  # (V, 3) as `project` gives them
    samples: Raster  # (2 * size, 2 * size) of the opaque triangles


def render(mesh: Mesh, view: View, size: int = 512) -> Pixels:
    """(size, size, 3) sRGB."""
    return draw(Paint(mesh), mesh.vertices, view, size).pixels


def draw(
    paint: Paint, vertices: Floats, view: View, size: int, tint: Floats | None = None, *, like: Picture | None = None
) -> Picture:
    """A mesh at these (V, 3) positions, with a (V, 3) `tint`. Pictures of one mesh may share its `Paint`.

    It is drawn sooner if it is `like` another of this paint and size, with many vertices in the same place.
    """
    points = project(vertices, view, size)
    solid, clear = np.flatnonzero(~paint.clear), np.flatnonzero(paint.clear)
    triangles = paint.corners.take(solid, 1).T
    if like is None:
        raster = rasterise(2 * points, triangles, 2 * size, 2 * size)
    else:
        raster = redrawn(like.samples, 2 * like.points, 2 * points, triangles)
    drawn, depths = _by_sample(raster.triangle), _by_sample(raster.depth)
    depths /= 2
    depth, numbers = depths.max(0).reshape(size, size), np.append(solid, -1)
    shader = _Shader(paint, smooth_surface(points, paint.corners, paint.owners), occlusion(depth), size, tint)

    materials = np.append(paint.materials[solid], -1).astype(np.int32)[drawn]
    edge = (materials[1:] != materials[0]).any(0) | (depth.ravel() > depths.min(0) + _EDGE_DEPTH)
    image = np.repeat(np.linspace(_BACKDROP_TOP, _BACKDROP_BOTTOM, size, dtype=np.float32).T, size, axis=1)
    inner, outer = np.flatnonzero(~edge & (drawn[0] >= 0)), np.flatnonzero(edge)
    plain = shader.shade(numbers.take(drawn[0].take(inner)), inner, 0.5, 0.5, lit_as=inner)
    mixed = _edge_colours(shader, numbers.take(drawn.take(outer, 1)), depths, depth, outer, image.take(outer, 1))
    for channel, within, along in zip(image, plain, mixed, strict=False):
        channel[inner], channel[outer] = within, along
    if len(clear):
        _add_clear_layers(image, shader, 2 * points, clear, raster)
    pixels = (image.clip(0, 1) * 255 + 0.5).astype(np.uint8)
    return Picture(np.stack(list(pixels), axis=1).reshape(size, size, 3), depth, points, raster)


@dataclass(frozen=True, eq=False)
class _Shader:
    paint: Paint
    surface: ProjectedMesh
    shadows: Occlusion
    size: int
    tint: Floats | None

    def shade(
        self, triangles: Integers, pixels: Integers, across: Floats | float, down: Floats | float, *, lit_as: Integers
    ) -> Floats:
        """(4, N) sRGB times opacity, and opacity, of (N,) triangles at an offset within (N,) flat pixel indices.

        Shadows are read at the pixels `lit_as`.
        """
        row, column = np.divmod(pixels, self.size)
        x, y = (column + across).astype(np.float32), (row + down).astype(np.float32)
        weights, normals = self.surface.at(triangles, x, y)
        colours = self.paint.sample(triangles, weights, np.abs(self.surface.facets[2]) / 2)
        if self.tint is not None:
            colours[:3] *= interpolate(self.tint, self.paint.corners.take(triangles, 1).T, weights.T).T
        materials = self.paint.materials[triangles]
        ambient, key = self.shadows.ambient.take(lit_as), self.shadows.key.take(lit_as)
        colours[3] = np.where(self.paint.clear[triangles], colours[3], 1)
        colours[:3] *= diffuse(normals, self.paint.painted[triangles], ambient, key) * colours[3]
        shininess = self.paint.shininess[materials]
        wet = np.flatnonzero(shininess > WET)
        colours[:3, wet] *= lid_shade(normals.take(wet, 1), shininess[wet], self.shadows.overhead.take(lit_as[wet]))
        glint = highlight(normals, shininess, ambient)
        glint *= np.where(self.paint.cut_out[materials], colours[3], 1)
        colours[:3] += (self.paint.speculars.take(materials, 1) * glint).clip(0, 1) * (1 - colours[:3]).clip(0)
        return colours


def _by_sample(image: NDArray[Any]) -> NDArray[Any]:
    """(4, H * W) from (2H, 2W)."""
    return np.stack([image[row::2, column::2] for row, column in _SAMPLES]).reshape(len(_SAMPLES), -1)


def _edge_colours(
    shader: _Shader, triangles: Integers, depths: Floats, depth: Floats, pixels: Integers, backdrop: Floats
) -> Floats:
    """(3, N) means of the (4, N) triangles sampled in these pixels, over a (3, N) backdrop.

    `depths` are (4, P), and `depth` is the nearest of them.
    """
    alike = np.repeat(np.arange(len(_SAMPLES))[:, None], len(pixels), axis=1)  # the first sample of the same triangle
    for earlier in reversed(range(len(_SAMPLES))):
        alike[earlier:][triangles[earlier:] == triangles[earlier]] = earlier
    sample, owner = np.nonzero((triangles >= 0) & (alike == np.arange(len(_SAMPLES))[:, None]))
    down, across = np.divmod(sample, 2)
    pixel = pixels[owner]
    # A pixel's shadow is that of its nearest sample, so one that lies behind borrows from a neighbour on its side.
    sideways, upright = 2 * across - 1, (2 * down - 1) * shader.size
    around = np.stack([pixel, pixel + sideways, pixel + upright, pixel + sideways + upright]).clip(
        0, depths.shape[1] - 1
    )
    closest = (np.abs(depth.take(around) - depths[sample, pixel]) * _PREFERENCE).argmin(0)
    lit_as = around[closest, np.arange(len(pixel))]
    colours = np.repeat(backdrop[:, None], len(_SAMPLES), axis=1)
    shaded = shader.shade(triangles[sample, owner], pixel, 0.25 + across / 2, 0.25 + down / 2, lit_as=lit_as)
    colours[:, sample, owner] = shaded[:3]
    return np.asarray(colours.reshape(3, -1).take(alike * len(pixels) + np.arange(len(pixels)), 1).mean(1))


def _add_clear_layers(image: Floats, shader: _Shader, points: Floats, clear: Integers, solid: Raster) -> None:
    """Blend the see-through triangles into the (3, P) image, nearest first. `points` are in samples."""
    width = 2 * shader.size
    found = []
    for owner, sample, depth in fragments(points, shader.paint.corners.take(clear, 1).T, width, width):
        front = depth > solid.depth.take(sample)
        row, column = np.divmod(sample[front], width)
        pixel = row // 2 * shader.size + column // 2
        shaded = shader.shade(clear[owner[front]], pixel, 0.25 + column % 2 / 2, 0.25 + row % 2 / 2, lit_as=pixel)
        shows = shaded.max(0) > _FAINTEST
        found.append((sample[front][shows], depth[front][shows], pixel[shows], shaded[:, shows]))
    if not found:
        return
    sample, depth, pixel, colours = (np.concatenate(each, axis=-1) for each in zip(*found, strict=True))
    order = np.lexsort((-depth, sample))
    sample, pixel, colours = sample[order], pixel[order], colours[:, order]
    absorbed = np.log((1 - colours[3].astype(np.float64)).clip(1e-4, 1))
    before = np.cumsum(absorbed) - absorbed
    nearest = np.maximum.accumulate(np.where(np.diff(sample, prepend=-1) > 0, np.arange(len(sample)), 0))
    share = np.exp(before - before[nearest]) / len(_SAMPLES)
    layers = np.array([np.bincount(pixel, channel * share, image.shape[1]) for channel in colours])
    image *= 1 - layers[3]
    image += layers[:3]
