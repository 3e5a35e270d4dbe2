"""Numbers from text: one as a person or a spreadsheet writes it, or millions at once, which one by one take seconds."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from autorig.arrays import Floats, Integers
from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.text import quoted
from autorig.mesh.runs import run_starts

SPACE, NEWLINE = b" \n"
_PLAIN = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'\s\u2019])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")  # 1,234.5 or 1.234,5
_NEGATIVE = re.compile(r"^(?:\u2212(.*)|\((.*)\)|(.+)-)$")  # a typeset minus, or a spreadsheet's (1.5) and 1.5-


def is_number(word: str) -> bool:
    word = _NEGATIVE.sub(r"-\1\2\3", word)
    return bool(_PLAIN.fullmatch(word) or _GROUPED.fullmatch(word))


def is_ambiguous(word: str) -> bool:
    """Whether the word, like `1,234` and `1.234`, may be about one or about a thousand."""
    return bool(re.fullmatch(r"\W?[1-9]\d{0,2}[.,]\d{3}\W?", word))


def decimal_marks(words: Iterable[str]) -> str:
    """Which of `.` and `,` the numbers among these words show to be decimal marks."""
    last = (re.search(r"[.,](?=[^.,]*$)", word) for word in words if is_number(word) and not is_ambiguous(word))
    return "".join(sorted({mark[0] for mark in last if mark and mark.string.count(mark[0]) == 1}))


def parse_number(word: str, marks: str = "") -> float:
    """A usable number, or else a ValueError that says what is wrong and what to do.

    `marks` are the file's `decimal_marks`. In `1,234` and `1.234`, a mark that is not among them groups thousands.
    If there are none, the point is decimal and the comma is refused.
    """
    text = _NEGATIVE.sub(r"-\1\2\3", word)
    if not is_number(word):
        raise ValueError(f"{quoted(word)} is not a number. Correct it.")
    if is_ambiguous(word) and "," in word and not marks:
        raise ValueError(f"the comma in {quoted(word)} may mark thousands or decimals. Write it without.")
    if (grouped := _GROUPED.fullmatch(text)) and not (is_ambiguous(word) and grouped[1] in (marks or ".")):
        text = text.replace(grouped[1], "")
    if abs(value := float(text.replace(",", "."))) >= limits.COORDINATE:
        raise ValueError(f"{quoted(word)} is too large. Correct it.")
    return value


@dataclass(frozen=True)
class Rows:
    """N lines that hold K numbers in all."""

    values: Floats  # (K,)
    counts: Integers  # (N,) numbers on each line
    lines: Integers  # (N,) the number of each line in its file, from 1

    def filled(self) -> "Rows":
        """Without the lines that hold nothing."""
        return Rows(self.values, self.counts[self.counts > 0], self.lines[self.counts > 0])

    def part(self, first: int, count: int) -> "Rows":
        """So many lines, from the one with this index on."""
        start, counts = self.counts[:first].sum(), self.counts[first : first + count]
        return Rows(self.values[start : start + counts.sum()], counts, self.lines[first : first + count])

    def columns(self, first: int, count: int, missing: float = np.nan) -> Floats:
        """(N, count) numbers from column `first` on, with `missing` where a line is too short."""
        if len(self.counts) and self.counts.min() == self.counts.max() >= first + count:
            return self.values.reshape(len(self.counts), -1)[:, first : first + count].copy()
        wanted = first + np.arange(count)
        present = wanted < self.counts[:, None]
        table = np.full(present.shape, missing, np.float64)
        table[present] = self.values[(run_starts(self.counts)[:, None] + wanted)[present]]
        return table


def find_words(text: bytes) -> tuple[Integers, Integers]:
    """Where each word starts, and how many words each line has. Every line ends in a line feed."""
    letters = np.frombuffer(text, np.uint8)
    starts = letters > SPACE
    starts[1:] &= letters[:-1] <= SPACE
    places = np.flatnonzero(starts)
    return places, np.diff(np.searchsorted(places, np.flatnonzero(letters == NEWLINE)), prepend=0)


def bulk_numbers(text: bytes, count: int, kind: type) -> NDArray[Any] | None:
    """The `count` numbers between the blanks of `text`, or None if it holds anything else."""
    if count == 0:
        return np.zeros(0, kind)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", DeprecationWarning)  # how numpy before 2.3 reports a bad word
            values: NDArray[Any] = np.fromstring(text, kind, sep=" ")
    except (ValueError, DeprecationWarning):
        return None
    return values if len(values) == count else None


def read_rows(path: Path, text: bytes, lines: Integers) -> Rows:
    """The numbers on (N,) numbered lines. Comments are skipped. No exporter groups thousands."""
    text = without_comments(text)
    if not text.isascii():
        text = text.replace("\u2212".encode(), b"-").replace("\u00a0".encode(), b" ")
    if b"," in text:
        text = text.replace(b", ", b" ").replace(b",\n", b"\n")
        spaced = re.search(rb"\d +[-+.\d]", text)  # if blanks part the numbers, a comma lies within one
        text = text.replace(b",", b"." if spaced or not re.search(rb",[^\s,]*[,.]|\.[^\s,]*,", text) else b" ")
    places, counts = find_words(text)
    values = bulk_numbers(text, len(places), float)
    if values is None:
        refuse_words(path, text, lines, rb"(?i)[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|nan|inf|infinity)", "a number")
    return Rows(values, counts, lines)


def refuse_words(path: Path, text: bytes, lines: Integers, pattern: bytes, noun: str) -> NoReturn:
    """Name the first word on the (N,) numbered lines that does not match the pattern."""
    for line, row in zip(lines, text.split(b"\n"), strict=False):
        for word in row.split():
            if not re.fullmatch(pattern, word):
                raise InputError(f"{path}, line {line}: {quoted(word)} is not {noun}. Export the file again.")
    raise InputError(f"{path}: its numbers cannot be read. Export the file again.")


def without_comments(text: bytes) -> bytes:
    """The same lines, each cut off at its `#`."""
    return re.sub(rb"#[^\n]*", b"", text) if b"#" in text else text


def read_numbers(text: str) -> Floats:
    """(N,) the numbers in a text, separated by white space. Anything else, or a huge one, raises ValueError."""
    numbers = np.array(text.split(), np.float64)
    if not (np.abs(numbers) < limits.COORDINATE).all():
        raise ValueError("a number is NaN, infinite or huge")
    return numbers


def as_integers(numbers: Floats) -> Integers:
    """The same numbers as integers. A fraction raises ValueError."""
    if (numbers != np.rint(numbers)).any() or (np.abs(numbers) > 2**31).any():
        raise ValueError("an index is not a whole number")
    return numbers.astype(np.int64)
