"""Landmarks as a NumPy array."""

import io
import math
import warnings

import numpy as np

from autorig.formats.landmarks.record import FileFault, Mark, MarkList, check_count, flat_points_fault
from autorig.formats.landmarks.values import position_of

SIGNATURE = b"\x93NUMPY"


def read_npy(data: bytes) -> MarkList:
    """An (N, 3) or (1, N, 3) array of numbers. A row of NaN is a missing point."""
    file = io.BytesIO(data)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            first = np.lib.format.read_magic(file) == (1, 0)
            read_header = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
            shape, by_column, dtype = read_header(file)
    except Exception:  # numpy parses the header as Python, and lets several kinds of error through
        raise FileFault("this NumPy file is damaged. Save it again.") from None
    if dtype.kind not in "fiu":
        raise FileFault("the array holds objects, not numbers, and nothing is unpickled. Save an (N, 3) float array.")
    if shape[-1:] == (2,):
        raise flat_points_fault()
    if len(shape) < 2 or shape[-1] != 3 or shape[:-2] not in ((), (1,)) or shape[-2] < 0:
        raise FileFault(f"the array has the shape {shape}. Save an (N, 3) array.")
    if len(data) - file.tell() < math.prod(shape) * dtype.itemsize:
        raise FileFault("this NumPy file is cut short. Save it again.")
    rows = np.frombuffer(data, dtype, math.prod(shape), file.tell()).reshape((-1, 3), order="F" if by_column else "C")
    check_count(len(rows))
    return MarkList([Mark("", None if np.isnan(row).all() else position_of(row, "")) for row in rows])
