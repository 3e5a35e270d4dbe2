"""The five lengths of the neutral face (FAPUs) that make one animation fit every head."""

from collections.abc import Mapping

from autorig.arrays import Floats

# Each unit's axis, and the pairs of points that span it. Of two spans, the longer counts.
_SPANS = {
    "ES0": (0, [("3.5", "3.6")]),
    "ENS0": (1, [("3.5", "9.15")]),
    "MNS0": (1, [("9.15", "2.2")]),
    "MW0": (0, [("8.3", "8.4")]),
    "IRISD0": (1, [("3.1", "3.3"), ("3.2", "3.4")]),
}
UNITS = tuple(_SPANS)


def measure_units(positions: Mapping[str, Floats]) -> dict[str, float]:
    """Undivided lengths from the (3,) positions of the core points, each along one axis of the face's frame."""
    return {
        unit: max(float(positions[high][axis] - positions[low][axis]) for high, low in pairs)
        for unit, (axis, pairs) in _SPANS.items()
    }
