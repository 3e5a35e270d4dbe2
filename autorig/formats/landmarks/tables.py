"""Landmarks in rows: CSV and text as programs and spreadsheets save them, and 3D Slicer's .fcsv."""

import csv
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats
from autorig.formats.files.text import quoted
from autorig.formats.landmarks.names import known_point
from autorig.formats.landmarks.on_mesh import from_vertex_weights
from autorig.formats.landmarks.record import FileFault, Mark, MarkList, as_position, check_count, flat_points_fault
from autorig.formats.landmarks.values import position_of
from autorig.mesh.record import Mesh

_SEPARATORS = ("\t", ";", "|", " ", ",")  # the first of equally good ones is taken
_MISSING = {"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' \u2019])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")  # 1,234.5 or 1.234,5
_AXIS = re.compile(
    r"(?:(?:pos|position|coord|coordinate|point)[ _.-]?)?([xyz])(?:[ _.-]?(?:\W\w+\W|[mcu]?m|pos|coord\w*))?"
)
_LONGEST_ROW = 500  # characters, on average
_SLICER_COLUMNS = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID"


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_table(text: str, mesh: Mesh) -> MarkList:
    """The points in the rows of a table, whatever parts its cells."""
    check_count(max(text.count("\n"), text.count("\r")) // 2)
    check_count(len(text) // _LONGEST_ROW)
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    if re.search(r"(?im)^\W?# *((markups )?fiducial (file|list)|columns *= *id,x,y,z,ow)", text):
        return _slicer(text)
    lines = [(number, line) for number, line in enumerate(re.split(r"\r*\n|\r", text), 1) if line.strip()]
    tables = [[_Row(number, _split(line, separator)) for number, line in lines] for separator in _SEPARATORS]
    table = max(tables, key=lambda rows: (_rows_with(rows, 3), _rows_with(rows, 2)))
    if not _rows_with(table, 3):
        if _rows_with(table, 2):
            raise flat_points_fault()
        raise FileFault("no landmarks were found. Give a row of name, x, y and z for each point.")
    for index, row in enumerate(table):
        if axes := _axis_columns(row.cells):
            return MarkList(_under_header(_without_remarks(table[index + 1 :]), row, axes))
    return MarkList(_without_header(_without_remarks(table), mesh))


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(line.split())
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [line]
    return [_plain_cell(cell) for cell in cells]


def _plain_cell(cell: str) -> str:
    """Without a spreadsheet's marks for text, and with its (1.5) and 1.5- as -1.5."""
    cell = cell.strip().strip("'")
    if cell.startswith('="'):
        return cell[2:].rstrip('"')
    negative = re.fullmatch(r"\((\d[\d.,]*)\)|(\d[\d.,]*)-", cell)
    return f"-{negative[1] or negative[2]}" if negative else cell


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _GROUPED.fullmatch(cell))


def _rows_with(rows: Sequence[_Row], numbers: int) -> int:
    return sum(sum(map(_is_number, row.cells)) >= numbers for row in rows)


def _without_remarks(rows: Sequence[_Row]) -> list[_Row]:
    """Without comments, and without a spreadsheet's total. `#1` is a label, and `#REF!` a faulty cell."""
    remark = re.compile(r"(?i)#(?!\d|n/a|[\w/]+[!?]$)|//|%|(total|sum|mean|average)$")
    return [row for row in rows if not remark.match(next(filter(None, row.cells), ""))]


def _numbers(rows: Sequence[Sequence[str]]) -> list[list[float]]:
    """The values of cells that are numbers. Whether `1,234` is about one or a thousand follows from the others."""
    plain = "".join(cell for row in rows for cell in row if not (_GROUPED.fullmatch(cell) and _NUMBER.fullmatch(cell)))
    decimal = {mark for mark in ".," if re.search(rf"\{mark}", plain)}

    def value(cell: str) -> float:
        grouped = _GROUPED.fullmatch(cell)
        if grouped and (not _NUMBER.fullmatch(cell) or (decimal and grouped[1] not in decimal)):
            cell = cell.replace(grouped[1], "")
        return float(cell.replace(",", "."))

    return [[value(cell) for cell in row] for row in rows]


def _axis_columns(cells: Sequence[str]) -> list[int] | None:
    axes = [match[1] if (match := _AXIS.fullmatch(cell.lower().lstrip("#/ "))) else "" for cell in cells]
    return [axes.index(axis) for axis in "xyz"] if {"x", "y", "z"} <= set(axes) else None


def _under_header(rows: list[_Row], header: _Row, axes: list[int]) -> list[Mark]:
    if header.cells[0] in ("#", "//") and not any(len(row.cells) >= len(header.cells) for row in rows):
        axes = [axis - 1 for axis in axes]  # the comment sign is no column
    elif (
        rows
        and all(len(row.cells) > len(header.cells) and not _is_number(row.cell(0)) for row in rows)
        and axes[0] == 0
    ):
        header, axes = (
            _Row(header.line, ["", *header.cells]),
            [axis + 1 for axis in axes],
        )  # R's row names have no title
    rows = [row for row in rows if row.cells != header.cells and not _is_rule(row)]
    for row in rows:
        if any(map(_is_number, row.cells[len(header.cells) :])):
            raise FileFault("the row has more cells than the header. Part the cells with semicolons or tabs.", row.line)
    others = [column for column in range(len(header.cells)) if column not in axes]
    sides = [column for column in others if header.cells[column].lower() == "side"]

    def name(row: _Row, column: int | None) -> str:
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
    return _marks(rows, [name(row, column) for row in rows], [[row.cell(axis) for axis in axes] for row in rows])


def _is_rule(row: _Row) -> bool:
    """A line of dashes, or of units, under a header."""
    return bool(re.fullmatch(r"[-=:+ ]{6,}|(\W*([mcu]?m|in)\W*){3}", "".join(row.cells)[:200]))


def _marks(rows: Sequence[_Row], names: Sequence[str], coordinates: Sequence[Sequence[str]]) -> list[Mark]:
    complete = [all(map(_is_number, cells)) for cells in coordinates]
    values = iter(_numbers([cells for cells, whole in zip(coordinates, complete, strict=True) if whole]))
    marks = []
    for row, name, cells, whole in zip(rows, names, coordinates, complete, strict=True):
        if whole:
            marks.append(Mark(name, position_of(next(values), name, row.line), row.line))
        elif all(cell.lower() in _MISSING for cell in cells):
            marks.append(Mark(name, None, row.line))
        elif known_point(name) or any(map(_is_number, cells)):
            wrong = next(cell for cell in cells if not _is_number(cell))
            fault = f"{quoted(wrong)} is not a number" if wrong else "a coordinate is missing"
            raise FileFault(f"{fault}. Give x, y and z, or leave all three empty.", row.line)
    return marks


def _last_numbers(row: _Row) -> range:
    """The columns of the row's last run of numbers, of three or more if there is one."""
    flags = "".join("n" if _is_number(cell) else " " for cell in row.cells)
    runs = list(re.finditer("n{3,}", flags)) or list(re.finditer("n+", flags))
    return range(*runs[-1].span()) if runs else range(0)


def _without_header(rows: list[_Row], mesh: Mesh) -> list[Mark]:
    """Labels are not always quoted, so the position is found from the right."""
    runs = {row.line: run for row in rows if len(run := _last_numbers(row)) >= 3}
    if not runs:
        raise FileFault("no landmarks were found. Give a row of name, x, y and z for each point.")
    width = int(np.bincount([len(run) for run in runs.values()]).argmax())
    full = {
        row.line: row.cells[run.stop - width : run.stop]
        for row in rows
        if len(run := runs.get(row.line, range(0))) >= width
    }
    table = np.array(_numbers(list(full.values()))).clip(-1e30, 1e30)
    if width > 3 and (points := from_vertex_weights(table, mesh)) is not None and len(full) == len(runs):
        return [Mark("", as_position(point), line) for point, line in zip(points, full, strict=True)]
    skipped = _columns_before_position(table, [cells[0] for cells in full.values()])
    usual = next(runs[line].stop for line in full) - width + skipped
    kept, names, coordinates = [], [], []
    for row in rows:
        start = runs[row.line].stop - width + skipped if row.line in full else usual
        name, cells = " ".join(row.cells[:start]).strip(), [row.cell(start + axis) for axis in range(3)]
        if row.line in runs and row.line not in full:
            raise FileFault("the row has fewer numbers than the others. Complete it.", row.line)
        if row.line not in full and sum(map(_is_number, row.cells[start:])) < 2 and not known_point(name):
            absent = len(row.cells) >= start + 3 and all(cell.lower() in _MISSING for cell in cells)
            if not absent and not (min(full) < row.line < max(full) and any(map(_is_number, cells))):
                continue  # a title, a count or a footnote
        kept.append(row)
        names.append(name)
        coordinates.append(cells)
    return _marks(kept, names, coordinates)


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
    columns = _split((stated[1] if stated else _SLICER_COLUMNS).lower().rstrip('",'), ",")
    if not {"label", "x", "y", "z"} <= set(columns):
        raise FileFault("its columns do not include label, x, y and z. Save the points again from Slicer.")
    marks = []
    for number, line in enumerate(lines, 1):
        if line.strip(" ,\t") and not line.lstrip(' "').startswith("#"):
            row = _Row(number, _split(line, ","))
            name = row.cell(columns.index("label"))
            placed = row.cell(len(columns)) not in ("0", "1", "3")  # the status, which the header does not name
            cells = [row.cell(columns.index(axis)) for axis in "xyz"]
            marks.append(Mark(name, position_of(cells, name, number) if placed else None, number))
    return MarkList(marks, slicer_unit=1.0)
