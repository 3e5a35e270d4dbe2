"""Tables as programs and spreadsheets save them, whatever parts their cells."""

import csv
import heapq
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.numbers import decimal_marks, is_ambiguous, is_number, parse_number

MISSING = {"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "-1.#ind", "1.#qnan"}
_SEPARATORS = "\t;| ,"  # the first of equally good ones is taken; commas may be decimal marks
_JUDGED_LINES = 100  # the longest ones, which are no titles, and no frames in which nothing was seen
_REMARK = re.compile(r"(?i)#(?!n/a|[\w/]+[!?]$)|//|%|```|(total|sum|mean|average)$")  # `#REF!` is a faulty cell


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def is_remark(self) -> bool:
        """A comment, or a spreadsheet's total."""
        return bool(_REMARK.match(next(filter(None, self.cells), "")))


@dataclass(frozen=True)
class Table:
    path: Path
    lines: list[str]
    separator: str
    marks: str = ""  # the decimal marks of its numbers

    def rows(self, after: int = 0) -> Iterator[Row]:
        """A row for each line below this one that is not blank."""
        numbered = enumerate(islice(self.lines, after, None), after + 1)
        return (Row(line, split_cells(text, self.separator)) for line, text in numbered if text.strip())

    def where(self, line: int) -> str:
        return f"{self.path}, line {line}"

    def fault(self, line: int, message: str) -> InputError:
        return InputError(f"{self.where(line)}: {message}")

    def with_marks_of(self, cells: Sequence[str], notes: list[str]) -> "Table":
        """With the decimal marks that these cells show. Where they leave that open, a note says what is assumed."""
        marks = decimal_marks(cells)
        if not marks and (doubtful := [cell for cell in cells if "," in cell and is_ambiguous(cell)]):
            marks = ",."
            if self.separator != ";":  # which spreadsheets use where the comma is decimal
                notes.append(f"the comma in {doubtful[0]} is read as decimal. If it marks thousands, remove it.")
        return replace(self, marks=marks)

    def numbers(self, line: int, cells: Sequence[str]) -> Floats:
        """(N,) the values of these cells of a line; NaN where one is missing."""
        if self.marks != ",":
            with suppress(ValueError):  # most rows are plain, and are read at once
                values = np.array([cell or "nan" for cell in cells], float)
                if not (np.abs(values) >= limits.COORDINATE).any():
                    return values
        try:
            return np.array([math.nan if cell.lower() in MISSING else parse_number(cell, self.marks) for cell in cells])
        except ValueError as error:
            raise self.fault(line, str(error)) from None


def table_of(path: Path, text: str) -> Table:
    """The table, parted by the separator that gives the most rows of numbers, or else the most cells."""
    lines = re.split(r"\r*\n|\r", text.rstrip("\r\n"))
    judged = heapq.nlargest(_JUDGED_LINES, lines, key=len)

    def merit(separator: str) -> tuple[int, int, int]:
        rows = [split_cells(line, separator) for line in judged]
        counts = [count_numbers((cell for cell in row if not cell.endswith(",")), 3) for row in rows]
        return counts.count(3), counts.count(2), 0 if max(counts) > 1 else sum(map(len, rows))

    return Table(path, lines, max(_SEPARATORS, key=merit))


def count_numbers(cells: Iterable[str], most: int) -> int:
    """How many of the cells are numbers, counting no further than `most`."""
    return len(list(islice(filter(is_number, cells), most)))


def split_cells(line: str, separator: str) -> list[str]:
    """The cells of a line, without a spreadsheet's marks for text."""
    line = " ".join(line.split()) if separator == " " else line
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # a cell is too long for the module
        return [line]
    return [cell.strip().removeprefix("=").strip("'\"") for cell in cells]
