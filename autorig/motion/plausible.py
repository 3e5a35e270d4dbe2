"""How far a real face goes."""

from collections.abc import Callable

import numpy as np

from autorig.arrays import Floats
from autorig.motion.clip import COLUMNS
from autorig.mpeg4.faps import FAPS

# Well beyond the largest values in recorded and synthetic streams. That of an angle is a right angle.
_BY_UNIT = {"MNS0": 3000, "IRISD0": 2500, "MW0": 1024, "ES0": 800, "ENS0": 900, "AU": 157_080}
_MOST = np.array([_BY_UNIT[FAPS[number].unit] if number in FAPS else np.inf for number in range(COLUMNS)])
_NAMED = 3


def absurd_values(faps: Floats, where: Callable[[int], str]) -> list[str]:
    """Warnings of the (K, 69) values that no face reaches. `where` names the file and line of a frame's index."""
    beyond = np.abs(faps) > _MOST
    numbers = np.flatnonzero(beyond.any(0)).tolist()
    warnings = []
    for number in numbers[:_NAMED]:
        first = int(beyond[:, number].argmax())
        warnings.append(
            f"{where(first)}: FAP {number} ({FAPS[number].name}) is {faps[first, number]:g}, "
            f"and no face goes beyond {_MOST[number]:g}. Check the units."
        )
    if len(numbers) > _NAMED:
        warnings[-1] += f" FAPs {', '.join(map(str, numbers[_NAMED:]))} go too far as well."
    return warnings
