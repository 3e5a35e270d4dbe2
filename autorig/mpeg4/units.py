"""The five lengths of the neutral face (FAPUs) that make one animation fit every head."""

from collections.abc import Mapping

from autorig.arrays import Floats

UNITS = ("ES0", "ENS0", "MNS0", "MW0", "IRISD0")


def measure_units(positions: Mapping[str, Floats]) -> dict[str, float]:
    """Undivided lengths from the (3,) positions of the core points, each along one axis of the face's frame."""

    def apart(first: str, second: str, axis: int) -> float:
        return float(positions[first][axis] - positions[second][axis])

    return {
        "ES0": apart("3.5", "3.6", 0),
        "ENS0": apart("3.5", "9.15", 1),
        "MNS0": apart("9.15", "2.2", 1),
        "MW0": apart("8.3", "8.4", 0),
        "IRISD0": max(apart("3.1", "3.3", 1), apart("3.2", "3.4", 1)),
    }
