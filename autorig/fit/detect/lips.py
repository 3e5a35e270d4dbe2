"""Mends a misreading of the lips on clay, where the lit top of a full lower lip looks like a row of teeth."""

import numpy as np

from autorig.arrays import Floats
from autorig.fit.detect import layout
from autorig.mesh.easing import smoothstep

_OVER_SHUT = 0.3  # cm between the lips' edges: more than shut lips read
_BULGING, _SUNK = 0.2, 0.35  # cm: before the lower lip's outline, and behind the upper lip's
_LIP, _CHIN = 1.0, 3.0  # cm under the lower lip's edge: what moves with it, and what stays
_MIDDLE = 5  # of a lip's line


def without_false_teeth(points: Floats) -> Floats:
    """(468, 3) points in the face's frame. An open mouth is hollow, so lips are shut where the gap bulges."""
    upper, lower = points[list(layout.UPPER_LIP_INNER)], points[list(layout.LOWER_LIP_INNER)]
    top, bottom = points[[layout.UPPER_LIP_OUTER[_MIDDLE], layout.LOWER_LIP_OUTER[_MIDDLE]], 2]
    gaps = (upper - lower)[:, 1]
    if gaps[_MIDDLE] < _OVER_SHUT or lower[_MIDDLE, 2] < max(bottom + _BULGING, top - _SUNK):
        return points
    gap, edge = (np.interp(points[:, 0], lower[:, 0], each) for each in (gaps, lower[:, 1]))
    under = edge - points[:, 1]
    return np.asarray(points + np.outer(gap * (under > -gap / 2) * (1 - smoothstep(under, _LIP, _CHIN)), (0, 1, 0)))
