"""Many lines of numbers, read at once."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autorig.arrays import Floats, Integers
from autorig.errors import InputError
from autorig.formats.files.text import quoted

NEWLINE, SPACE = ord("\n"), ord(" ")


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
        table[present] = self.values[((np.cumsum(self.counts) - self.counts)[:, None] + wanted)[present]]
        return table


def find_words(text: bytes) -> tuple[Integers, Integers]:
    """Where each word starts, and how many words each line has. Every line ends in a line feed."""
    letters = np.frombuffer(text, np.uint8)
    starts = letters > SPACE
    starts[1:] &= letters[:-1] <= SPACE
    places = np.flatnonzero(starts)
    return places, np.diff(np.searchsorted(places, np.flatnonzero(letters == NEWLINE)), prepend=0)


def parse_numbers(text: bytes, count: int, kind: type) -> NDArray[Any] | None:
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
    """The numbers on (N,) numbered lines. Comments are skipped, and decimal commas understood."""
    text = without_comments(text)
    if not text.isascii():
        text = text.replace("\u2212".encode(), b"-").replace("\u00a0".encode(), b" ")
    if b"," in text:
        text = text.replace(b", ", b" ").replace(b",\n", b"\n")
        spaced = re.search(rb"\d +[-+.\d]", text)  # if blanks part the numbers, a comma lies within one
        text = text.replace(b",", b"." if spaced or not re.search(rb",[^\s,]*[,.]|\.[^\s,]*,", text) else b" ")
    places, counts = find_words(text)
    values = parse_numbers(text, len(places), float)
    if values is None:
        for line, row in zip(lines, text.split(b"\n"), strict=False):
            for word in row.split():
                if not re.fullmatch(rb"(?i)[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|nan|inf|infinity)", word):
                    raise InputError(f"{path}, line {line}: {quoted(word)} is not a number. Export the file again.")
        raise InputError(f"{path}: its numbers cannot be read. Export the file again.")
    return Rows(values, counts, lines)


def without_comments(text: bytes) -> bytes:
    """The same lines, each cut off at its `#`."""
    return re.sub(rb"#[^\n]*", b"", text) if b"#" in text else text
