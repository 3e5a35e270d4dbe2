"""Landmarks in rows: CSV and text as programs and spreadsheets save them, and 3D Slicer's .fcsv."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from autorig.arrays import Floats
from autorig.formats.files.numbers import is_number
from autorig.formats.files.tables import MISSING, Row, Table, count_numbers, split_cells, table_of
from autorig.formats.files.text import quoted
from autorig.formats.landmarks.names import known_point
from autorig.formats.landmarks.on_mesh import from_vertex_weights
from autorig.formats.landmarks.record import FileFault, Mark, MarkList, as_position, check_count, flat_points_fault
from autorig.formats.landmarks.values import position_of
from autorig.mesh.record import Mesh

_AXIS = re.compile(
    r"(?:(?:pos|position|coord|coordinate|point)[ _.-]?)?([xyz])(?:[ _.-]?(?:\W\w+\W|[mcu]?m|pos|coord\w*))?"
)
_LONGEST_ROW = 500  # characters, on average
_NONE_FOUND = "no landmarks were found. Give a row of name, x, y and z for each point."
_PANDAS_HEADERS = (["", "0", "1", "2"], ["0", "1", "2"])  # of columns without names
_SLICER_COLUMNS = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID"


def read_table(path: Path, text: str, mesh: Mesh, notes: list[str]) -> MarkList:
    """The points in the rows of a table."""
    check_count(max(text.count("\n"), text.count("\r")) // 2)
    check_count(len(text) // _LONGEST_ROW)
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    if re.search(r"(?im)^\W?# *((markups )?fiducial (file|list)|columns *= *id,x,y,z,ow)", text):
        return _slicer(text)
    table = table_of(path, text)
    rows = list(table.rows())
    if (most := max((count_numbers(row.cells, 3) for row in rows), default=0)) < 3:
        raise flat_points_fault() if most == 2 else FileFault(_NONE_FOUND)
    header = next((row for row in rows if _axis_columns(row.cells)), None)
    rows = [row for row in table.rows(header.line if header else 0) if not row.is_remark or _is_numbered(row)]
    if header:
        return MarkList(_marks(table, _under_header(rows, header), notes))
    return MarkList(_without_header(table, rows, mesh, notes))


def _is_numbered(row: Row) -> bool:
    """`#1` is a label, and no comment."""
    return bool(re.match(r"#\d", "".join(row.cells)))


def _axis_columns(cells: Sequence[str]) -> list[int]:
    axes = [match[1] if (match := _AXIS.fullmatch(cell.lower().lstrip("#/ "))) else "" for cell in cells]
    return [axes.index(axis) for axis in "xyz"] if {"x", "y", "z"} <= set(axes) else []


def _under_header(rows: list[Row], header: Row) -> list[Row]:
    """Rows of a name, x, y and z."""
    axes = _axis_columns(header.cells)
    if header.cells[0] in ("#", "//") and not any(len(row.cells) >= len(header.cells) for row in rows):
        axes = [axis - 1 for axis in axes]  # the comment sign is no column
    elif axes[0] == 0 and all(len(row.cells) > len(header.cells) and not is_number(row.cell(0)) for row in rows):
        header = Row(header.line, ["", *header.cells])  # R's row names have no title
        axes = _axis_columns(header.cells)
    rows = [row for row in rows if row.cells != header.cells and not _is_rule(row)]
    for row in rows:
        if any(map(is_number, row.cells[len(header.cells) :])):
            raise FileFault("the row has more cells than the header. Part the cells with semicolons or tabs.", row.line)
    others = [column for column in range(len(header.cells)) if column not in axes]
    sides = [column for column in others if header.cells[column].lower() == "side"]

    def name(row: Row, column: int | None) -> str:
        return "" if column is None else " ".join([*map(row.cell, sides), row.cell(column)]).strip()

    # The names are in the column that has the most known ones, or else the most different ones.
    column = max(
        others,
        key=lambda each: (
            sum(known_point(name(row, each)) is not None for row in rows),
            len({row.cell(each) for row in rows}),
        ),
        default=None,
    )
    return [Row(row.line, [name(row, column), *map(row.cell, axes)]) for row in rows]


def _is_rule(row: Row) -> bool:
    """A line of dashes, or of units, under a header."""
    return bool(re.fullmatch(r"[-=:+ ]{6,}|(\W*([mcu]?m|in)\W*){3}", "".join(row.cells)[:200]))


def _marks(table: Table, rows: Sequence[Row], notes: list[str]) -> list[Mark]:
    """From rows of a name, x, y and z."""
    table = table.with_marks_of([cell for row in rows for cell in row.cells[1:]], notes)
    marks = []
    for row in rows:
        name, *cells = row.cells
        if all(map(is_number, cells)):
            marks.append(Mark(name, as_position(table.numbers(row.line, cells)), row.line))
        elif all(cell.lower() in MISSING for cell in cells):
            marks.append(Mark(name, None, row.line))
        elif known_point(name) or any(map(is_number, cells)):
            wrong = next(cell for cell in cells if not is_number(cell))
            fault = f"{quoted(wrong)} is not a number" if wrong else "a coordinate is missing"
            raise FileFault(f"{fault}. Give x, y and z, or leave all three empty.", row.line)
    return marks


def _last_numbers(row: Row) -> range:
    """The columns of the row's last run of numbers, of three or more if there is one."""
    flags = "".join("n" if is_number(cell) else " " for cell in row.cells)
    runs = list(re.finditer("n{3,}", flags)) or list(re.finditer("n+", flags))
    return range(*runs[-1].span()) if runs else range(0)


def _without_header(table: Table, rows: list[Row], mesh: Mesh, notes: list[str]) -> list[Mark]:
    """Labels are not always quoted, so the position is found from the right."""
    rows = rows[1:] if rows and rows[0].cells in _PANDAS_HEADERS else rows
    runs = {row.line: run for row in rows if len(run := _last_numbers(row)) >= 3}
    if not runs:
        raise FileFault(_NONE_FOUND)
    width = int(np.bincount([len(run) for run in runs.values()]).argmax())
    full = {
        row.line: row.cells[run.stop - width : run.stop]
        for row in rows
        if len(run := runs.get(row.line, range(0))) >= width
    }
    marked = table.with_marks_of([cell for cells in full.values() for cell in cells], [])
    values = np.array([marked.numbers(line, cells) for line, cells in full.items()])
    if width > 3 and (points := from_vertex_weights(values, mesh)) is not None and len(full) == len(runs):
        return [Mark("", as_position(point), line) for point, line in zip(points, full, strict=True)]
    skipped = _columns_before_position(values, [cells[0] for cells in full.values()])
    usual = next(runs[line].stop for line in full) - width + skipped
    kept = []
    for row in rows:
        start = runs[row.line].stop - width + skipped if row.line in full else usual
        name, cells = " ".join(row.cells[:start]).strip(), [row.cell(start + axis) for axis in range(3)]
        if row.line in runs and row.line not in full:
            raise FileFault("the row has fewer numbers than the others. Complete it.", row.line)
        if row.line not in full and sum(map(is_number, row.cells[start:])) < 2 and not known_point(name):
            absent = len(row.cells) >= start + 3 and all(cell.lower() in MISSING for cell in cells)
            if not absent and not (min(full) < row.line < max(full) and any(map(is_number, cells))):
                continue  # a title, a count or a footnote
        kept.append(Row(row.line, [name, *cells]))
    return _marks(table, kept, notes)


def _columns_before_position(table: Floats, first: list[str]) -> int:
    """1 if the first of the (N, K) numbers is a label, else 0. A 1 or a normal may follow the position."""
    labelled = not (table[:, 0] % 1).any() or all(map(known_point, first))
    for skipped in (0, 1) if labelled else (0,):
        rest = table[:, skipped + 3 :]
        if rest.shape[1] in (0, 1, 3) and (not rest.size or np.allclose(np.linalg.norm(rest, axis=1), 1, atol=0.01)):
            return skipped
    raise FileFault(f"the rows have {table.shape[1]} numbers. Add a header row that names the columns x, y and z.")


def _slicer(text: str) -> MarkList:
    lines = text.replace("\r", "").split("\n") if "\n" in text else text.split("\r")  # Slicer leaves returns mid-row
    stated = re.search(r"(?im)^\W*columns *= *(.*)", "\n".join(lines))
    columns = split_cells((stated[1] if stated else _SLICER_COLUMNS).lower().rstrip('",'), ",")
    if not {"label", "x", "y", "z"} <= set(columns):
        raise FileFault("its columns do not include label, x, y and z. Save the points again from Slicer.")
    marks = []
    for number, line in enumerate(lines, 1):
        if line.strip(" ,\t") and not line.lstrip(' "').startswith("#"):
            row = Row(number, split_cells(line, ","))
            name = row.cell(columns.index("label"))
            placed = row.cell(len(columns)) not in ("0", "1", "3")  # the status, which the header does not name
            cells = [row.cell(columns.index(axis)) for axis in "xyz"]
            marks.append(Mark(name, position_of(cells, name, number) if placed else None, number))
    return MarkList(marks, slicer_unit=1.0)
