"""The curve by which weights fade in and out."""

import numpy as np
from numpy.typing import ArrayLike

from autorig.arrays import Floats


def smoothstep(values: ArrayLike, start: float | Floats, end: float | Floats) -> Floats:
    """0 at `start` and 1 at `end`, level at both and beyond."""
    share = np.clip((np.asarray(values) - start) / (end - start), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))
