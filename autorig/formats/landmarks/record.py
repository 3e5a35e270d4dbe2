"""Points as a file lists them, before they are known as feature points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats
from autorig.errors import InputError

Position = tuple[float, float, float]
MOST_MARKS = 10_000


class FileFault(InputError):
    """A fault in a landmark file. The caller, who knows the file's name, puts that in front."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Mark:
    name: str  # may be empty
    position: Position | None  # None if the point is missing; it still holds its place in the order
    line: int | None = None


@dataclass(frozen=True)
class MarkList:
    marks: Sequence[Mark]
    strict: bool = False  # the product's own format, in which an unknown name is a mistake
    slicer_unit: float | None = None  # in mm, for 3D Slicer, whose frame may be half a turn from the mesh's
    parts: Sequence[tuple[str, Sequence[int]]] = ()  # labelled sets of marks, such as an eye


def positions_of(marks: Sequence[Mark]) -> Floats:
    """(N, 3) positions, with NaN for missing ones."""
    return np.array([mark.position or (np.nan,) * 3 for mark in marks], float).reshape(-1, 3)


def as_position(values: Floats) -> Position:
    """The (3,) array as plain numbers."""
    return float(values[0]), float(values[1]), float(values[2])


def flat_points_fault() -> FileFault:
    """The fault of a file with two coordinates a point."""
    return FileFault("these are 2D image points. Give x, y and z on the mesh.")


def check_count(count: int) -> None:
    """Refuse early what is a point cloud rather than a set of landmarks."""
    if count > MOST_MARKS:
        raise FileFault(f"the file is over the limit of {MOST_MARKS:,} landmarks. Is it the scan, not its landmarks?")
