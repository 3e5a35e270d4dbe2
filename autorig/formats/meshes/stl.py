"""STL, in text or binary."""

import re
from pathlib import Path

import numpy as np

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.numbers import NEWLINE, read_rows
from autorig.formats.files.text import plain_lines
from autorig.formats.meshes.arrays import check_vertices
from autorig.mesh.record import Mesh

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def is_binary_stl(data: bytes) -> bool:
    """The format has no signature, and its header may even start with `solid`, but its length gives it away."""
    return len(data) == _HEADER_BYTES + _FACET.itemsize * int.from_bytes(data[80:84], "little")


def read_stl(path: Path, data: bytes, notes: list[str]) -> Mesh:
    """STL repeats each corner. Identical positions become one vertex, in order of first use."""
    text = b"" if is_binary_stl(data) else plain_lines(data).encode().lower()
    positions = (
        _from_text(path, text) if re.match(rb"\s*solid", text) and b"\0" not in text else _from_binary(path, data)
    )
    if not len(positions):
        raise InputError(f"{path}: the file has no faces. Export the head again.")
    keys = np.ascontiguousarray(positions + 0.0).view(f"V{3 * positions.itemsize}").ravel()  # adding 0 turns -0 into 0
    _, first, corners = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return Mesh.from_faces(positions[first[order]], np.argsort(order)[corners].reshape(-1, 3))


def _from_binary(path: Path, data: bytes) -> Floats:
    count = int.from_bytes(data[80:84], "little")
    if len(data) < _HEADER_BYTES + _FACET.itemsize * count:
        raise InputError(f"{path}: this is not an STL mesh, or it is cut short. Copy or export it again.")
    limits.check_triangles(path, count)
    positions = np.frombuffer(data, _FACET, count, _HEADER_BYTES)["corners"].reshape(-1, 3)
    check_vertices(path, positions)
    return positions


def _from_text(path: Path, text: bytes) -> Floats:
    limits.check_triangles(path, text.count(b"endfacet"))
    found = list(re.finditer(rb"\n *vertex\b([^\n]*)", text))
    breaks = np.flatnonzero(np.frombuffer(text, np.uint8) == NEWLINE)
    lines = np.searchsorted(breaks, [each.start() for each in found]) + 2
    rows = read_rows(path, b"".join(each[1] + b"\n" for each in found), lines)
    if (wrong := rows.counts != 3).any():
        raise InputError(f"{path}, line {lines[wrong.argmax()]}: a vertex needs x, y and z. Export it again.")
    if len(found) != 3 * text.count(b"endfacet"):
        raise InputError(f"{path}: the file is cut short, or a facet does not have three corners. Export it again.")
    positions = rows.columns(0, 3)
    check_vertices(path, positions, lines)
    return positions
