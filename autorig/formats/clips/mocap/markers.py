"""Marker paths in TRC and CSV: a row for each frame, and three columns for each marker.

The columns are named in one row (`chin_x`, `X chin`), or in two: markers' names above a row of X, Y and Z.
"""

import itertools
import re
from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats
from autorig.formats.clips.mocap.table import HEADER_ROWS, Row, Table, rising
from autorig.motion.mocap.solving import Take

_ASSUMED_RATE = 60.0
_UNIT = re.compile(r"\s*[(\[].*[)\]]$|(?<=[xyzXYZ])_[mc]?m$")
_AXIS_LAST = re.compile(r"(?i)(.*?)[\s_.:-]*([xyz])(\d*)")
_AXIS_FIRST = re.compile(r"(?i)([xyz])[\s_.:-]*(.+)")
_RATE = re.compile(r"(?i)data ?rate|export frame rate|(frame ?)?rate|frequency|fps|trajectories")


@dataclass(frozen=True)
class _Header:
    row: Row
    labels: list[str]  # of every column
    markers: dict[str, list[int]]  # the columns of x, y and z, by name
    above: list[Row]


def read_marker_table(table: Table) -> tuple[Take, list[str]]:
    """The take, and warnings about its times."""
    header = _header(table)
    is_trc = any("PathFileType" in row.cells[0] for row in header.above)
    columns = [column for three in header.markers.values() for column in three]
    clocks = [_column(header, name) for name in (r"(time(.?stamp)?|t|seconds?)([\s_(\[].*)?", r"frames?\W*(n\w*)?")]
    clock = next((column for column in clocks if column is not None), None)
    wanted = [*columns, *([] if clock is None else [clock])]
    lines, values = list[int](), []
    for row in table.frames(header.row):
        # TRC writers may leave out the empty cells that end a row.
        ragged = is_trc and table.separator == "\t" and (len(row.cells) - min(columns)) % 3 == 0
        table.check_width(row, 2 if ragged else max(wanted) + 1, len(header.labels))
        lines.append(row.line)
        values.append(table.numbers(row, wanted))
    promised = _stated(table, header, re.compile("NumFrames"))
    if lines and promised and len(lines) < promised:
        raise table.fault(lines[-1], f"the file ends after {len(lines)} of {promised:g} frames. Copy it again.")
    numbers = np.array(values).reshape(len(lines), len(wanted))
    ticks = np.arange(len(lines), dtype=float) if clock is None else numbers[:, -1]
    rate = _stated(table, header, _RATE)
    if is_trc and rate and clocks[1] is not None and len(ticks) > 1 and (np.diff(ticks) == 0).any():
        ticks, clock = np.arange(len(lines), dtype=float), None  # times rounded too far; the rate is stated
    kept = rising(table, lines, ticks)
    label = header.labels[clock] if clock is not None and clock == clocks[0] else None
    times, doubts = _seconds(ticks[kept], label, rate)
    positions = numbers[kept, : len(columns)].reshape(len(kept), -1, 3)
    positions[(positions == 0).all(2)] = np.nan  # how many programs write a hidden marker
    take = Take(
        names=tuple(header.markers), times=times, positions=positions, where=lambda at: table.where(lines[kept[at]])
    )
    return take, [f"{table.where(header.row.line)}: {doubt}" for doubt in doubts]


def _seconds(ticks: Floats, label: str | None, rate: float | None) -> tuple[Floats, list[str]]:
    """`label` is that of the column of times, or None if the ticks count frames."""
    if label is not None and re.search(r"(?i)\bms\b|_ms|milli", label):
        return ticks / 1000, []
    step = np.median(np.diff(ticks)) if len(ticks) > 1 else 0
    if label is not None and step < 1:
        return ticks, []
    if label is not None and step > 1:
        return ticks / 1000, [f"the frames are {step:g} apart, so the times are read as milliseconds."]
    if rate:
        return ticks / rate, []
    remedy = "Add a column `time`, in seconds."
    return ticks / _ASSUMED_RATE, [f"there are no times, so {_ASSUMED_RATE:g} frames a second are assumed. {remedy}"]


def _header(table: Table) -> _Header:
    rows = list(itertools.islice(table.rows(), HEADER_ROWS))
    for index, row in enumerate(rows):
        cells, above = [_UNIT.sub("", cell[:200]) for cell in row.cells], rows[:index]
        cells[0] = cells[0].lstrip("# ")
        is_axis = [bool(re.fullmatch(r"(?i)[xyz]\d*", cell)) for cell in cells]
        if sum(is_axis) >= 6 and (header := _two_rows(table, row, cells, is_axis, above)):
            return header
        found = [_AXIS_LAST.fullmatch(cell) for cell in cells]
        last = _grouped([each and (each[1] + each[3], each[2]) for each in found])
        first = _grouped([each and (each[2], each[1]) for each in map(_AXIS_FIRST.fullmatch, cells)])
        if markers := max(last, first, key=len):
            labels = [row.cells[0].lstrip("# "), *row.cells[1:]]
            return _Header(row, labels, markers, above)
    raise table.fault(
        rows[0].line if rows else 1,
        "no header names markers or ARKit shapes. Name the columns as in `time,chin_x,chin_y,chin_z`.",
    )


def _grouped(columns: list[tuple[str, str] | None]) -> dict[str, list[int]]:
    """The markers that have all three axes, from each column's marker and axis."""
    found: dict[str, dict[str, int]] = {}
    for column, each in enumerate(columns):
        if each:
            name, axis = each[0], each[1].lower()
            while axis in found.get(name, ()):
                name += "'"
            found.setdefault(name, {})[axis] = column
    return {name: [axes[axis] for axis in "xyz"] for name, axes in found.items() if len(axes) == 3}


def _two_rows(table: Table, row: Row, cells: list[str], is_axis: list[bool], above: list[Row]) -> _Header | None:
    """TRC and Vicon put each name above its X. Motive repeats it, among rows of types, ids and quantities."""
    if not above:
        return None
    titles = next((each for each in above if "Name" in each.cells[:2] and len(each.cells) >= len(cells) - 2), above[-1])
    if table.separator == " " and is_axis[0]:  # blanks cannot show the empty cells
        names = [each for name in titles.cells[2:] for each in (name, "", "")]
        titles, cells, is_axis = Row(0, titles.cells[:2] + names), ["", "", *cells], [False, False, *is_axis]
    padded, quantities = [*titles.cells, *[""] * len(cells)], [*above[-1].cells, *[""] * len(cells)]
    starts = [
        column
        for column in range(len(cells) - 2)
        if all(is_axis[column : column + 3])
        and "".join(cell[0] for cell in cells[column : column + 3]).lower() == "xyz"
        and quantities[column] != "Rotation"
    ]
    names = [padded[column] or f"marker {count}" for count, column in enumerate(starts, 1)]
    named: list[tuple[str, str] | None] = [None] * len(cells)
    for name, column in zip(names, starts, strict=True):
        named[column : column + 3] = [(name, axis) for axis in "xyz"]
    labels = [cell or title for cell, title in zip(cells, padded, strict=False)]
    return _Header(row, labels, _grouped(named), above) if starts else None


def _column(header: _Header, pattern: str) -> int | None:
    taken = {column for three in header.markers.values() for column in three}
    found = (index for index, label in enumerate(header.labels) if re.fullmatch(pattern, label, re.IGNORECASE))
    return next((index for index in found if index not in taken), None)


def _stated(table: Table, header: _Header, key: re.Pattern[str]) -> float | None:
    """A positive number above the header, which stands after its key or under it."""
    for row, below in zip(header.above, [*header.above[1:], header.row], strict=False):
        for index, cell in enumerate(row.cells):
            if key.fullmatch(cell):
                for value in (*row.cells[index + 1 : index + 2], *below.cells[index : index + 1]):
                    if re.fullmatch(r"\d{1,9}([.,]\d+)?", value):
                        return table.number(row.line, value) or None
    return None
