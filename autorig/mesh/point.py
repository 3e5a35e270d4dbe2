"""A place on a mesh that follows its vertices."""

from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats


@dataclass(frozen=True)
class SurfacePoint:
    """A weighted mean of a few vertices. The weights add up to 1."""

    vertices: tuple[int, ...]
    weights: tuple[float, ...]

    def of(self, values: Floats) -> Floats:
        """The (V, ...) per-vertex values, such as positions, at this point."""
        return np.asarray(np.array(self.weights) @ values[list(self.vertices)])
