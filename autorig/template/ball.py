"""The room that an eyeball takes, and the ways in which skin is kept out of it. Lengths are cm."""

from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.normals import lengths, unit
from autorig.mesh.sampling import bilinear

CELLS = 72  # of a table of radii, in each angle
_BULGE, _CORNEA_RADIUS = 0.045, 0.58  # of the generated eyeball, whose radius is 1


class Push(Enum):
    """The axes along which a point may leave an eyeball."""

    OUTWARD = (1, 1, 1)
    LEVEL = (1, 0, 1)
    FORWARD = (0, 0, 1)  # what lies behind the centre stays there


@dataclass(frozen=True, eq=False)
class Eyeball:
    """The generated eyeball; without its `cornea`, a sphere; or, with `radii`, a model's own of any shape."""

    centre: Floats  # (3,)
    radius: float
    gaze: Floats = field(default_factory=lambda: np.array([0.0, 0.0, 1.0]))  # (3,) level, of length 1
    cornea: bool = field(default=True, kw_only=True)
    radii: Floats | None = field(default=None, kw_only=True)  # (CELLS, CELLS) of the front half, by `direction_cells`

    def radius_toward(self, points: Floats) -> Floats:
        """(...) the distance from the centre to the surface, toward each of (..., 3) points."""
        if self.radii is not None:
            rows, columns = direction_cells((points - self.centre).reshape(-1, 3)) - 0.5
            return bilinear(self.radii, rows, columns).reshape(points.shape[:-1])
        if not self.cornea:
            return np.full(points.shape[:-1], self.radius, points.dtype)
        forward = unit(points - self.centre) @ self.gaze
        aside = np.sqrt(np.maximum(1 - forward**2, 0))
        return np.asarray(self.radius * np.where(forward > 0, np.hypot(aside, front_height(aside)), 1))

    def clearance(self, points: Floats) -> Floats:
        """(...) how far each of (..., 3) points is outside the surface."""
        return np.asarray(lengths(points - self.centre) - self.radius_toward(points))

    def push_out(self, points: Floats, clearance: float | Floats, way: Push = Push.OUTWARD) -> Floats:
        """(..., 3) points at least `clearance` off the surface. Those that are so already stay exactly."""
        for _ in range(1 if self.radii is None else 3):  # a measured radius changes as a point slides over it
            offsets = points - self.centre
            free = offsets * np.array(way.value, offsets.dtype)
            held = lengths(offsets - free)
            if way is Push.FORWARD:
                free = free.clip(0)
            needed = np.sqrt(np.maximum((self.radius_toward(points) + clearance) ** 2 - held**2, 0))
            points = points + free * np.maximum(needed / np.maximum(lengths(free), 1e-9) - 1, 0)[..., None]
        return points


def direction_cells(offsets: Floats) -> Floats:
    """(2, N) the places of (N, 3) directions in a table of radii. Cell i spans i to i + 1."""
    x, y, z = unit(offsets).T
    return np.asarray((np.array([np.arctan2(x, z), np.arcsin(y.clip(-1, 1))]) / np.pi + 0.5) * CELLS)


def front_height(radial: Floats) -> Floats:
    """The z of the generated eyeball's front at these distances from its axis; 0 beyond it."""
    squared = np.square(radial)
    return np.asarray(
        np.sqrt(np.maximum(1 - squared, 0)) + _BULGE * np.maximum(1 - squared / _CORNEA_RADIUS**2, 0) ** 2
    )
