"""The elements of a PLY file, in text or binary, as arrays."""

import re
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autorig.arrays import Integers
from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.numbers import read_rows
from autorig.formats.files.text import plain_lines, quoted
from autorig.mesh.runs import run_items, run_starts

_TYPES = {  # as `struct` and numpy both spell them
    **dict(zip(("char", "uchar", "short", "ushort", "int", "uint", "float", "double"), "bBhHiIfd", strict=True)),
    **dict(zip(("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"), "bBhHiIqQ", strict=True)),
    **{"float32": "f", "float64": "d"},
}
_HEADER_BYTES = 1 << 20
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}


@dataclass(frozen=True)
class Property:
    name: str
    kind: str  # one of `_TYPES`' values
    length_kind: str | None  # None unless the property is a list


@dataclass
class Element:
    """N rows, such as the vertices."""

    name: str
    count: int
    properties: list[Property] = field(default_factory=list)
    values: dict[str, NDArray[Any]] = field(default_factory=dict)  # (N,), or for a list all its items in a row
    lengths: dict[str, Integers] = field(default_factory=dict)  # (N,) for each list
    lines: Integers | None = None  # (N,) in a text file


def read_elements(path: Path, data: bytes) -> tuple[dict[str, Element], list[str]]:
    """The elements by name, and the comments. Text is first turned into doubles, and then read like binary."""
    if not re.search(rb"(?i)[\r\n][ \t]*format[ \t]+binary", data[:_HEADER_BYTES]):
        data = plain_lines(data).encode()
    end = re.search(rb"(?i)[\r\n][ \t]*end_header[ \t]*(\r\n|\n|\r|$)", data[:_HEADER_BYTES])
    if end is None:
        raise InputError(f"{path}: this is not a PLY mesh: it has no complete header. Export the head again.")
    header = plain_lines(data[: end.end()]).split("\n")
    encoding, elements, comments = _parse_header(path, header)
    body, rows = data[end.end() :], None
    if encoding == "ascii":
        rows = read_rows(path, body, len(header) + np.arange(body.count(b"\n")))
        body = rows.values.tobytes()
    offset = 0
    for element in elements:
        stored = element.properties
        if rows:
            stored = [Property(each.name, "d", each.length_kind and "d") for each in stored]
        try:
            starts, offset = _read_element(element, stored, body, offset, _BYTE_ORDERS[encoding])
        except (ValueError, OverflowError, struct.error):
            raise InputError(
                f"{path}: the file is cut short or damaged in its {quoted(element.name)} data. Copy or export it again."
            ) from None
        if rows:
            element.lines = rows.lines[np.searchsorted(np.cumsum(rows.counts), starts // 8, "right")]
            _check_one_row_a_line(path, element, starts // 8, run_starts(rows.counts))
    return {element.name: element for element in elements}, comments


def _check_one_row_a_line(path: Path, element: Element, starts: Integers, line_starts: Integers) -> None:
    """A missing or extra number would otherwise shift all that follows it."""
    if element.lines is not None and not (aligned := np.isin(starts, line_starts)).all():
        line = element.lines[max(int(aligned.argmin()) - 1, 0)]
        raise InputError(f"{path}, line {line}: the numbers do not match the header. Export the mesh again.")


def _parse_header(path: Path, lines: list[str]) -> tuple[str, list[Element], list[str]]:
    encoding, comments = "", []
    elements: list[Element] = []
    for number, line in enumerate(lines, 1):
        match line.lower().split():
            case ["comment" | "obj_info", *_]:
                comments.append(line.strip().partition(" ")[2].strip())
            case ["format", name, *_] if name in _BYTE_ORDERS:
                encoding = name
            case ["element", name, count] if re.fullmatch(r"[0-9]{1,18}", count):
                elements.append(Element(name, int(count)))
                if name == "face":
                    limits.check_triangles(path, int(count))
            case ["property", "list", length, kind, name] if elements and length in _TYPES and kind in _TYPES:
                elements[-1].properties.append(Property(name, _TYPES[kind], _TYPES[length]))
            case ["property", kind, name] if elements and kind in _TYPES:
                elements[-1].properties.append(Property(name, _TYPES[kind], None))
            case ["format" | "element" | "property", *_]:
                raise InputError(f"{path}, line {number}: {quoted(line)} is not valid PLY. Export the mesh again.")
    if not encoding:
        raise InputError(f"{path}: the PLY header has no format line. Export the mesh again.")
    return encoding, [element for element in elements if element.properties], comments


def _read_element(
    element: Element, stored: list[Property], body: bytes, offset: int, order: str
) -> tuple[Integers, int]:
    """Fill in the element. Returns (N,) where its rows start, and where it ends."""
    if element.count > len(body) - offset or len({each.name for each in stored}) < len(stored):
        raise ValueError
    lengths, end = _walk(stored, body, offset, order, min(element.count, 1))
    width = end - offset
    starts: Integers = offset + width * np.arange(element.count)
    end = offset + width * element.count
    # Usually every row is as long as the first. If not, they have to be walked one by one.
    if end > len(body) or not _gather(element, stored, body, order, starts, lengths):
        if not lengths.size:
            raise ValueError
        lengths, end = _walk(stored, body, offset, order, element.count)
        fixed = sum(struct.calcsize(order + (each.length_kind or each.kind)) for each in stored)
        widths = fixed + lengths @ [struct.calcsize(order + each.kind) for each in stored if each.length_kind]
        starts = offset + run_starts(widths.astype(np.int64))
        _gather(element, stored, body, order, starts, lengths)
    return starts, end


def _walk(stored: list[Property], body: bytes, offset: int, order: str, count: int) -> tuple[Integers, int]:
    """(count, L) lengths of the lists in so many rows, and where those rows end."""
    steps = [
        (struct.Struct(order + each.length_kind) if each.length_kind else None, struct.calcsize(order + each.kind))
        for each in stored
    ]
    lengths = []
    for _ in range(count):
        for prefix, size in steps:
            if prefix is None:
                offset += size
                continue
            (length,) = prefix.unpack_from(body, offset)
            if length < 0 or length != int(length):
                raise ValueError
            lengths.append(length)
            offset += prefix.size + int(length) * size
    if offset > len(body):
        raise ValueError
    return np.array(lengths, np.int64).reshape(count, sum(prefix is not None for prefix, _ in steps)), offset


def _gather(
    element: Element, stored: list[Property], body: bytes, order: str, starts: Integers, lengths: Integers
) -> bool:
    """Read the rows at (N,) `starts`, unless their lists do not have these (N or 1, L) lengths."""

    def at(places: Integers, kind: str, count: int = 1) -> NDArray[Any]:
        """So many values from each place on."""
        size = np.dtype(order + kind).itemsize * count
        return np.ndarray(max(len(body) - size + 1, 0), f"V{size}", body, strides=(1,))[places].view(order + kind)

    places, columns = starts, iter(lengths.T)
    for each in stored:
        size = struct.calcsize(order + each.kind)
        if each.length_kind is None:
            element.values[each.name] = at(places, each.kind)
            places = places + size
            continue
        counts = np.broadcast_to(next(columns), len(starts))
        if (at(places, each.length_kind) != counts).any():
            return False
        places = places + struct.calcsize(order + each.length_kind)
        if len(lengths) == 1 and counts[0]:
            values = at(places, each.kind, counts[0])
        else:
            row, item = run_items(counts)
            values = at(places.take(row) + size * item, each.kind)
        element.values[each.name], element.lengths[each.name] = values, counts.copy()
        places = places + size * counts
    return True
