"""Marker paths in TRC and CSV: a row for each frame, and three columns for each marker.

The columns are named in one row (`chin_x`, `X chin`), or in two: markers' names above a row of X, Y and Z.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from autorig.arrays import Floats
from autorig.formats.clips.mocap.frames import (
    FRAME,
    TIME,
    TIMECODE,
    Frames,
    frame_rows,
    labelled_column,
    read_frames,
    top_rows,
)
from autorig.formats.files.numbers import parse_number
from autorig.formats.files.tables import Row, Table
from autorig.motion.mocap.solving import Take

_SHIFTED = 3  # times nearer to another marker's last place than to its own
_UNIT = re.compile(r"\s*[(\[].*[)\]]$|(?<=[xyzXYZ])_[mc]?m$")
_AXIS_LAST = re.compile(r"(?i)(.*?)[\s_.:-]*([xyz])(\d*)")
_AXIS_FIRST = re.compile(r"(?i)([xyz])[\s_.:-]*(.+)")
_RATE = re.compile(r"(?i)data ?rate|export frame rate|(frame ?)?rate|frequency|fps|trajectories")


@dataclass(frozen=True)
class _Header:
    row: Row  # as written
    labels: list[str]  # of every column
    markers: dict[str, list[int]]  # the columns of x, y and z, by name
    above: list[Row]


def read_marker_table(table: Table) -> tuple[Take, list[str]]:
    """The take, and warnings about its times."""
    header = _header(table)
    is_trc = any("PathFileType" in row.cells[0] for row in header.above)
    columns = [column for three in header.markers.values() for column in three]
    labels = ["" if column in columns else label for column, label in enumerate(header.labels)]
    clock, rate = labelled_column(labels, TIME, FRAME, TIMECODE), _stated(header, _RATE)
    promised = _stated(header, re.compile("NumFrames"))
    if is_trc or promised:
        ticks = [row.cell(clock or 0) for row in frame_rows(table, header.row)]
        if 0 < len(ticks) < (promised or 0):
            raise table.fault(
                len(table.lines), f"the file ends after {len(ticks)} of {promised:g} frames. Copy it again."
            )
        if is_trc and rate and any(before == after for before, after in pairwise(ticks)):
            clock = None  # times rounded too far; the rate is stated
    ragged = is_trc and table.separator == "\t"  # TRC writers may leave out the empty cells that end a row
    frames = read_frames(table, header.row, header.labels, columns, clock=clock, rate=rate, may_end_early=ragged)
    positions = frames.values.reshape(len(frames.times), -1, 3)
    positions[(positions == 0).all(2)] = np.nan  # how many programs write a hidden marker
    if ragged:
        _refuse_shifted(frames, positions, min(columns))
    return Take(
        names=tuple(header.markers), times=frames.times, positions=positions, where=frames.where
    ), frames.warnings


def _refuse_shifted(frames: Frames, positions: Floats, first_column: int) -> None:
    """In a short row that lost cells before its end, the last of the (K, M, 3) markers lies where the header's does."""
    for index, line in enumerate(frames.lines if len(positions) > 1 else ()):
        last = (frames.table.lines[line - 1].count("\t") - first_column) // 3
        if 0 <= last < positions.shape[1] - 1:
            own, final = np.linalg.norm(positions[abs(index - 1), [last, -1]] - positions[index, last], axis=1)
            if own > _SHIFTED * final:
                raise frames.table.fault(
                    line, "cells are missing, so later markers have shifted. Put them back, empty."
                )


def _header(table: Table) -> _Header:
    rows = top_rows(table)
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


def _stated(header: _Header, key: re.Pattern[str]) -> float | None:
    """A positive number above the header, which stands after its key or under it."""
    for row, below in zip(header.above, [*header.above[1:], header.row], strict=False):
        for index, cell in enumerate(row.cells):
            if key.fullmatch(cell):
                for value in (*row.cells[index + 1 : index + 2], *below.cells[index : index + 1]):
                    if re.fullmatch(r"\d{1,9}([.,]\d+)?", value):
                        return parse_number(value, ",.") or None
    return None
