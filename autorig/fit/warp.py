"""A smooth warp of space through the landmarks, and how much of a miss it should make good."""

import numpy as np
from scipy.spatial.distance import cdist

from autorig.arrays import Floats


def excess(misses: Floats, slack: float) -> Floats:
    """The part of each of (..., 3) misses that is beyond the slack."""
    return np.asarray(misses * (1 - slack / np.linalg.norm(misses, axis=-1, keepdims=True).clip(1e-12)).clip(0))


def rbf_offsets(points: Floats, centres: Floats, offsets: Floats, *, reach: float, slack: float) -> Floats:
    """(N, K) offsets at (N, 3) points that pass through the (A, K) offsets at (A, 3) centres.

    The basis is Matérn's 3/2 function, with no affine term: five clicks are nearly coplanar and cannot fix one.
    The warp dies away over a few times `reach`. With `slack` above zero it only comes near each offset.
    """

    def basis(first: Floats) -> Floats:
        distances = cdist(first, centres) / reach
        return np.asarray((1 + distances) * np.exp(-distances))

    return np.asarray(basis(points) @ np.linalg.solve(basis(centres) + slack * np.eye(len(centres)), offsets))
