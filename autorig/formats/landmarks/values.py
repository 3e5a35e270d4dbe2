"""Positions from the values of a JSON file or a Python mapping."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from autorig.formats.files import limits
from autorig.formats.files.text import quoted
from autorig.formats.landmarks.record import FileFault, Position


def position_of(value: Any, name: str, line: int | None = None) -> Position | None:
    """Three finite numbers, in a sequence or under x, y and z. None, or three of them, means missing."""
    if isinstance(value, Mapping):
        axes = {str(key).lower(): number for key, number in value.items()}
        value = [axes[axis] for axis in "xyz" if axis in axes]
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if value is None:
        return None
    subject = f"landmark {quoted(name)}" if name else "a landmark"
    if isinstance(value, list | tuple) and len(value) == 2:
        raise FileFault(f"{subject} has two numbers, like a 2D image point. Give x, y and z on the mesh.", line)
    if not isinstance(value, list | tuple) or len(value) != 3:
        raise FileFault(f"{subject} is not three numbers. Write it as [x, y, z].", line)
    if all(number is None for number in value):
        return None
    try:
        x, y, z = (float(number) for number in value if not isinstance(number, bool))
    except (TypeError, ValueError, OverflowError):
        raise FileFault(f"{subject} has a coordinate that is not a number. Write it as [x, y, z].", line) from None
    if not all(abs(number) < limits.COORDINATE for number in (x, y, z)):
        raise FileFault(f"{subject} has a NaN, infinite or huge coordinate. Correct it, or leave the point out.", line)
    return x, y, z
