"""What can be seen of a mesh from outside."""

from dataclasses import dataclass

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.raster import Raster, rasterise
from autorig.mesh.similarity import compose, transform, view_axes
from autorig.mesh.topology import touching

_GRAZING = 0.1  # the cosine to the viewer below which one pixel spans too much depth to tell


@dataclass(frozen=True, eq=False)
class DepthMap:
    """An orthographic view."""

    axes: Floats  # (3, 3) rows: right, down, and toward the viewer
    corner: Floats  # (3,) the view's top left, along those axes
    pixel: float  # its size, in the mesh's unit
    raster: Raster

    def pixels(self, points: Floats) -> Floats:
        """(N, 3) the column, row and depth of (N, 3) points, all in pixels."""
        return np.asarray((points @ self.axes.T - self.corner) / self.pixel)

    def behind(self, points: Floats) -> Floats:
        """(N,) how far each point lies behind the nearest surface; minus infinity where the view is empty."""
        column, row, depth = self.pixels(points).T
        height, width = self.raster.depth.shape
        inside = (column >= 0) & (column < width) & (row >= 0) & (row < height)
        front = self.raster.depth[row.clip(0, height - 1).astype(int), column.clip(0, width - 1).astype(int)]
        return np.asarray(np.where(inside, front - depth, -np.inf) * self.pixel)

    def sees(self, points: Floats, normals: Floats) -> Flags:
        """(N,) which points, with (N, 3) unit normals, face the viewer and are not covered."""
        facing = normals @ self.axes[2]
        slack = self.pixel * (0.3 + 0.8 * np.sqrt(1 - facing.clip(-1, 1) ** 2) / np.maximum(facing, 0.3))
        return np.asarray((facing > _GRAZING) & (self.behind(points) < slack))


def touching_box(vertices: Floats, triangles: Integers, low: Floats, high: Floats) -> Flags:
    """(T,) the triangles whose own boxes meet this one."""
    outside = np.zeros(len(vertices), np.uint8)
    for axis, values in enumerate(vertices.T):
        outside |= (values < low[axis]) * np.uint8(1 << axis) | (values > high[axis]) * np.uint8(8 << axis)
    first, second, third = outside.take(triangles).T
    return np.asarray(first & second & third == 0)


def redrawn(earlier: Raster, before: Floats, points: Floats, triangles: Integers) -> Raster:
    """What `rasterise` gives, from the raster of the same triangles at the (V, 3) points `before`.

    Only the triangles that moved are drawn, and those that may have been hidden by them.
    """
    height, width = earlier.depth.shape
    moved = touching(triangles, (points != before).any(1))
    left = np.append(moved, False).take(earlier.triangle)  # the pixels whose nearest triangle has gone
    rows, columns = (np.flatnonzero(left.any(axis)) for axis in (1, 0))
    if len(rows):
        low, high = np.array([columns[0], rows[0], -np.inf]), np.array([columns[-1] + 1, rows[-1] + 1, np.inf])
        moved |= touching_box(points, triangles, low, high)
    chosen = np.flatnonzero(moved)
    new = rasterise(points, triangles.take(chosen, 0), width, height)
    taken = left | (new.depth > earlier.depth)
    numbers = np.append(chosen, -1).astype(np.int32).take(new.triangle)
    return Raster(np.where(taken, numbers, earlier.triangle), np.where(taken, new.depth, earlier.depth))


def depth_map(
    vertices: Floats,
    triangles: Integers,
    *,
    yaw: float = 0,
    pitch: float = 0,
    centre: Floats,
    half: float,
    pixel: float,
) -> DepthMap:
    """The square of `half` around `centre`, seen from +z turned by `yaw` toward +x and `pitch` toward +y (degrees)."""
    axes = view_axes(yaw, pitch)
    corner, size = axes @ centre - (half, half, 0), round(2 * half / pixel)
    points = transform(compose(axes / pixel, -corner / pixel), vertices)
    return DepthMap(axes, corner, pixel, rasterise(points, triangles, size, size))
