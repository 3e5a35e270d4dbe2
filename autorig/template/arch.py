"""The room that teeth take, and the way in which lips and cheeks are kept out of it. Lengths are cm."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.mesh.sampling import bilinear


@dataclass(frozen=True, kw_only=True, eq=False)
class DentalArch:
    """Teeth seen from an upright axis behind them, as a wall whose radius depends on height and angle."""

    base: Floats  # (3,) the point on the axis where the first row lies
    row_height: float
    widest: float  # radians from straight ahead to the first and to the last column
    radii: Floats  # (rows, columns)

    def around(self, points: Floats) -> Self:
        """With each cell's radius that of the farthest of (N, 3) points in it, or else zero."""
        rows, columns, distances = self._polar(points)
        row, column = np.rint([rows, columns]).astype(np.intp)
        seen = (row >= 0) & (row < self.radii.shape[0]) & (column >= 0) & (column < self.radii.shape[1])
        radii = np.zeros_like(self.radii)
        np.maximum.at(radii, (row[seen], column[seen]), distances[seen])
        return replace(self, radii=radii)

    def clearance(self, points: Floats) -> Floats:
        """(N,) how far each of (N, 3) points is outside the wall."""
        rows, columns, distances = self._polar(points)
        return np.asarray(distances - bilinear(self.radii, rows, columns))

    def push_out(self, points: Floats, clearance: Floats, share: float | Floats = 1) -> Floats:
        """(N, 3) points moved away from the axis, by a `share` of what they lack of their (N,) `clearance`."""
        near = self._candidates(points, clearance)
        rows, columns, distances = self._polar(points.take(near, 0))
        sunk = np.maximum(clearance[near] - distances + bilinear(self.radii, rows, columns), 0)
        sunk = sunk * (share[near] if isinstance(share, np.ndarray) else share)
        pushed, stretch = points.astype(np.result_type(points, self.base, sunk)), sunk / np.maximum(distances, 1e-9)
        for axis in (0, 2):
            pushed[near, axis] += (points[near, axis] - self.base[axis]) * stretch
        return pushed

    def _candidates(self, points: Floats, clearance: Floats) -> Integers:
        """The rows of (N, 3) points that may lack their (N,) `clearance`. It takes no angles, which are slow."""
        across, rows, forward = self._from_axis(points)
        widest = np.pad(self.radii.max(1), (0, 1), "edge")
        walls = np.maximum(widest[:-1], widest[1:]).take(rows.astype(np.intp), mode="clip")
        return np.flatnonzero(np.sqrt(across**2 + forward**2) < walls + clearance)

    def _polar(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """The (N,) rows and columns, not rounded, and distances from the axis."""
        across, rows, forward = self._from_axis(points)
        columns = (np.arctan2(across, forward) / self.widest + 1) * (self.radii.shape[1] - 1) / 2
        return rows, columns, np.sqrt(across**2 + forward**2)

    def _from_axis(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Of (N, 3) points: the (N,) offsets across, the rows, not rounded, and the offsets forward."""
        across, up, forward = (points[:, axis] - self.base[axis] for axis in range(3))
        return across, up / self.row_height, forward
