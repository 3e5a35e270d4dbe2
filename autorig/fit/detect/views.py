"""Orthographic pictures of a mesh for the networks, and the way back from a picture to the surface.

Shading comes from the depth buffer alone, so winding, welding and stored normals cannot change it.
A camera is a (4, 4) similarity from the mesh to a frame in which the picture spans -0.5 to 0.5, with y up and z
toward the viewer.
"""

from dataclasses import dataclass
from functools import cached_property
from math import cos, radians, sin

import numpy as np
from PIL import Image

from autorig.arrays import Flags, Floats, Pixels
from autorig.mesh.colour import colours_at
from autorig.mesh.material import HALF_CLEAR
from autorig.mesh.raster import barycentric, rasterise
from autorig.mesh.record import Mesh, subset
from autorig.mesh.sampling import bilinear
from autorig.mesh.similarity import compose, transform
from autorig.mesh.topology import proper_triangles
from autorig.mesh.visibility import touching_box

_CLAY = np.array([0.9, 0.85, 0.82], np.float32)
_BACKGROUND = 0.6
_STEEPEST = 6.0  # a greater slope between two pixels is a step from one surface to another
_AMBIENT = 0.3
_SHADE_ON_COLOUR = 0.8  # shut lids and pale lips show in the shape more than in the colour
_SMOOTHING = 0.003  # this and the next are Gaussian widths, as shares of the picture
_CREASE_WIDTH = 0.007
_BLUR_REACH = 2.5  # widths


@dataclass(frozen=True)
class Lighting:
    elevation: float  # degrees above the camera
    creases: float  # a crease as deep as the picture's side over this is half as bright


PORTRAIT = Lighting(45, 600)  # for an upright face; lids and lips are then read best
HEADLAMP = Lighting(0, 100)  # for a rough mesh at any roll


@dataclass(frozen=True)
class Framing:
    """A square within a picture, in the camera's frame."""

    side: float
    right: float  # its middle
    up: float


WHOLE = Framing(1, 0, 0)


@dataclass(frozen=True, eq=False)
class View:
    camera: Floats  # (4, 4)
    depth: Floats  # (S, S) the camera's z, or NaN where there is no surface
    image: Pixels  # (S, S, 3)

    def resized(self, size: int, framing: Framing = WHOLE) -> Pixels:
        """A part of the image, in `size` pixels a side."""
        half, x, y = framing.side / 2, 0.5 + framing.right, 0.5 - framing.up
        left, top, right, bottom = (each * len(self.image) for each in (x - half, y - half, x + half, y + half))
        return np.asarray(self._picture.resize((size, size), Image.Resampling.BICUBIC, (left, top, right, bottom)))

    @cached_property
    def _picture(self) -> Image.Image:
        return Image.fromarray(self.image)

    def depth_at(self, places: Floats) -> Floats:
        """(N,) depths at (N, 2) places in the camera's frame, or NaN."""
        size = len(self.depth)
        column, row = ((places * (1, -1) + 0.5) * size - 0.5).clip(0, size - 1.001).T
        left, top = column.astype(int), row.astype(int)
        corners = self.depth[[top, top, top + 1, top + 1], [left, left + 1, left, left + 1]]
        nearest = self.depth[np.rint(row).astype(int), np.rint(column).astype(int)]
        smooth = bilinear(self.depth, row, column)
        return np.where(np.ptp(corners, axis=0) < _STEEPEST / size, smooth, nearest)


def look(mesh: Mesh, camera: Floats, size: int, lighting: Lighting, coloured: bool) -> View:
    """The mesh in `size` pixels a side, in its own colours or as clay."""
    points = transform(compose(np.diag([size, -size, 1]), np.array([size, size, 0]) / 2) @ camera, mesh.vertices)
    raster = rasterise(points.astype(np.float32), mesh.triangles, size, size)
    covered = raster.triangle >= 0
    depth = np.where(covered, raster.depth, np.nan)
    shade = _shade(depth, covered, lighting)
    if coloured:
        image = np.full((size, size, 3), _BACKGROUND, np.float32)
        pixels, triangles, weights = barycentric(points, mesh.triangles, raster)
        lit = 1 - _SHADE_ON_COLOUR * (1 - shade.ravel()[pixels, None])
        colours = colours_at(mesh, triangles, weights)[:, :3] * lit
        image.reshape(-1, 3)[pixels] = colours * _exposure(colours)
    else:
        image = np.stack([np.where(covered, shade * channel, np.float32(_BACKGROUND)) for channel in _CLAY], axis=2)
    return View(camera, depth, (image.clip(0, 1) * 255 + 0.5).astype(np.uint8))


def _exposure(colours: Floats) -> float:
    """The gain that gives (N, 3) colours bright highlights, since many scans are dark."""
    return 0.85 / max(float(np.quantile(colours[::7], 0.98)), 0.1) if len(colours) else 1.0


def _shade(depth: Floats, covered: Flags, lighting: Lighting) -> Floats:
    """(S, S) brightness under one light, with creases darkened."""
    size = len(depth)
    cover = covered.astype(np.float32)
    known = np.where(covered, depth, np.float32(0))

    def blurred(width: float) -> Floats:
        total, weight = (_blur(each, width * size) for each in (known, cover))
        return np.asarray(total / np.maximum(weight, 1e-6))

    smooth = blurred(_SMOOTHING)
    down, across = np.gradient(smooth * size)
    angle = radians(lighting.elevation)
    lit = ((cos(angle) + sin(angle) * down) / np.sqrt(1 + down**2 + across**2)).clip(0)
    hollow = (blurred(_CREASE_WIDTH) - smooth).clip(0)
    return np.asarray((_AMBIENT + (1 - _AMBIENT) * lit) / (1 + lighting.creases * hollow))


def _blur(image: Floats, width: float) -> Floats:
    """(S, S) a Gaussian blur of so many pixels, which mirrors the image at its edges."""
    size, reach = len(image), int(_BLUR_REACH * width + 0.5)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    padded, taps = np.pad(image, reach, "symmetric"), list(enumerate((weights / weights.sum()).tolist()))
    down = sum(weight * padded[start : start + size] for start, weight in taps)
    return np.asarray(sum(weight * np.asarray(down)[:, start : start + size] for start, weight in taps))


def crop(mesh: Mesh, matrix: Floats, low: Floats, high: Floats, *, cell: float = 0, most: int = 0) -> Mesh:
    """The mesh moved by a (4, 4) matrix, less clear shells and what lies outside the box from `low` to `high`.

    With a `cell`, it is coarsened to that if more than `most` triangles are left.
    """
    moved = mesh.moved(transform(matrix, mesh.vertices))
    solid = np.array([material.opacity >= HALF_CLEAR for material in mesh.materials])
    kept = touching_box(moved.vertices, mesh.triangles, low, high)
    if solid.any() and not solid.all() and (own := solid[mesh.face_materials]).any():
        kept &= own[mesh.triangle_faces]
    if cell and np.count_nonzero(kept) > most:
        return coarsen(moved, cell, kept)
    return subset(moved, np.flatnonzero(kept))


def coarsen(mesh: Mesh, cell: float, kept: Flags | None = None) -> Mesh:
    """A rough copy of all or the (T,) `kept` triangles: the vertices in each cube of side `cell` meet at their mean."""
    kept, used = np.ones(len(mesh.triangles), bool) if kept is None else kept, np.zeros(len(mesh.vertices), bool)
    used[mesh.triangles.compress(kept, 0)] = True
    vertices, clusters = mesh.vertices.compress(used, 0), np.zeros(len(used), np.int32)
    cubes = np.floor(vertices / cell).clip(-1000, 1000).astype(np.int64)
    _, cluster, counts = np.unique(cubes @ (1, 2001, 2001**2), return_inverse=True, return_counts=True)
    means = np.stack([np.bincount(cluster, column) for column in vertices.T], axis=1) / counts[:, None]
    clusters[used] = cluster
    left = np.flatnonzero(kept & proper_triangles(clusters.take(mesh.triangles)))
    return subset(mesh.moved(means.take(clusters, 0)), left)
