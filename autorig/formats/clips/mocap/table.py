"""Tables of frames as capture programs and spreadsheets save them. K counts rows."""

import csv
import io
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.text import quoted, text_in

HEADER_ROWS = 60  # a header is looked for among this many
_MISSING = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-", "-1.#ind", "1.#qnan"}
_REMARK = re.compile(r"(?i)#(?!n/a|[\w/]+[!?]$)|//|```|(total|sum|mean|average)$")


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    path: Path
    text: str
    separator: str

    def rows(self, after: int = 0) -> Iterator[Row]:
        """The rows that hold anything, below this line."""
        for line, text in enumerate(itertools.islice(io.StringIO(self.text), after, None), after + 1):
            try:
                if self.separator == " ":
                    cells = text.split()
                else:
                    cells = next(csv.reader([text], delimiter=self.separator, skipinitialspace=True), [])
            except csv.Error:
                raise self.fault(line, "this is not a row of a table. Export the take again.") from None
            cells = [cell.strip().removeprefix("=").strip("'\"") for cell in cells]
            if any(cells):
                yield Row(line, cells)

    def frames(self, header: Row) -> Iterator[Row]:
        """The rows below the header, but for a row of units, remarks and the header's repeats."""
        for index, row in enumerate(self.rows(header.line)):
            if index == 0 and not re.search(r"\d", "".join(row.cells)):
                continue
            if row.cells != header.cells and not _REMARK.match(next(filter(None, row.cells))):
                yield row

    def where(self, line: int) -> str:
        return f"{self.path}, line {line}"

    def fault(self, line: int, message: str) -> InputError:
        return InputError(f"{self.where(line)}: {message}")

    def check_width(self, row: Row, least: int, most: int) -> None:
        if len(row.cells) < least:
            raise self.fault(row.line, f"there are {len(row.cells)} of {least} values. Is the file cut short?")
        if any(row.cells[most:]):
            raise self.fault(row.line, f"there are more values than the header's {most}. Check the separators.")

    def numbers(self, row: Row, columns: Sequence[int]) -> Floats:
        """The values in these columns; NaN where one is missing."""
        cells = [row.cells[column] if column < len(row.cells) else "" for column in columns]
        try:
            values = np.array(cells, float)
        except ValueError:
            values = np.array([self.number(row.line, cell) for cell in cells])
        if (huge := np.abs(values) > limits.COORDINATE).any():
            raise self.fault(row.line, f"{quoted(cells[huge.argmax()])} is too large. Correct it, or leave it empty.")
        return values

    def number(self, line: int, cell: str) -> float:
        if cell.lower() in _MISSING:
            return math.nan
        text = re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", cell.replace("\N{MINUS SIGN}", "-"))
        if grouped := re.fullmatch(r"[-+]?\d{1,3}([.,'\s])\d{3}(\1\d{3})*(?!\1)[.,]\d+", text):
            text = text.replace(grouped[1], "")
        try:
            return float(text.replace(",", "."))
        except ValueError:
            raise self.fault(line, f"{quoted(cell)} is not a number. Correct it, or leave it empty.") from None


def table_of(path: Path, data: bytes) -> Table:
    text = re.sub(r"\r+\n|\r", "\n", text_in(data))
    start = text[:200_000].split("\n")[:HEADER_ROWS]
    # Commas may be decimal marks, so they come last.
    wide = (mark for mark in "\t;|," if sum(line.count(mark) >= 2 for line in start) > sum(map(bool, start)) // 3)
    return Table(path, text, next(wide, " "))


def rising(table: Table, lines: Sequence[int], times: Floats) -> list[int]:
    """The indices of the rows whose (K,) times go forward. A repeated time is dropped; an earlier one is refused."""
    if not len(times):
        raise table.fault(table.text.rstrip().count("\n") + 1, "no frames follow the header. Is the file cut short?")
    if np.isnan(times).any():
        raise table.fault(
            lines[int(np.isnan(times).argmax())], "the frame has no time. Give it one, or remove the line."
        )
    steps = np.diff(times, prepend=-np.inf)
    if (steps < 0).any():
        raise table.fault(
            lines[int((steps < 0).argmax())], "the time goes backward. Sort the frames, or split the take."
        )
    if len(times) > 2 and (steps == 0).mean() > 0.6:
        raise table.fault(
            lines[int((steps == 0).argmax())], "the time stands still. Save the times with more decimals."
        )
    return [int(index) for index in np.flatnonzero(steps > 0)]
