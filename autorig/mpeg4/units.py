"""The five lengths of the neutral face (FAPUs) that make one animation fit every head."""

from collections.abc import Mapping

from autorig.arrays import Floats
from autorig.mpeg4.points import Point

# Each unit's axis, and the pairs of points that span it. Of two spans, the longer counts.
_SPANS = {
    "ES0": (0, [(Point.LEFT_PUPIL, Point.RIGHT_PUPIL)]),
    "ENS0": (1, [(Point.LEFT_PUPIL, Point.NOSE_BASE)]),
    "MNS0": (1, [(Point.NOSE_BASE, Point.UPPER_LIP_INNER)]),
    "MW0": (0, [(Point.LEFT_MOUTH_CORNER, Point.RIGHT_MOUTH_CORNER)]),
    "IRISD0": (1, [(Point.LEFT_UPPER_LID, Point.LEFT_LOWER_LID), (Point.RIGHT_UPPER_LID, Point.RIGHT_LOWER_LID)]),
}
UNITS = tuple(_SPANS)


def measure_units(positions: Mapping[str, Floats]) -> dict[str, float]:
    """Undivided lengths from the (3,) positions of the core points, each along one axis of the face's frame."""
    return {
        unit: max(float(positions[high][axis] - positions[low][axis]) for high, low in pairs)
        for unit, (axis, pairs) in _SPANS.items()
    }
