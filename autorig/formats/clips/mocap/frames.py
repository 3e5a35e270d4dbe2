"""The rows of a table as frames with times, for markers and for ARKit weights alike. K counts frames."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from autorig.arrays import Floats
from autorig.formats.files.numbers import parse_number
from autorig.formats.files.tables import Row, Table
from autorig.formats.files.text import quoted

# The labels of the columns that can time a take.
TIME, TIMECODE, FRAME = r"(time(.?stamp)?|t|seconds?)([\s_(\[].*)?", r"time[\W_]*code", r"frames?\W*(n\w*)?"

_HEADER_ROWS = 60  # a header is looked for among this many
_SAMPLED_ROWS = 100  # show the decimal mark
_MOST_REPEATS = 0.6  # the share of frames that may repeat a time; half do where a take is saved at twice its rate
_ASSUMED_RATE = 60
_TIMECODE_RATES = (24, 25, 30, 48, 50, 60, 100, 120, 240, 1000)
_FRACTIONAL = r"(\d{1,3}(?:[.,]\d+)?)"
_TIMECODE = re.compile(rf"(\d\d?):(\d\d):(\d\d)[:;]{_FRACTIONAL}")
_CLOCK = re.compile(rf"(?:[\d/.-]+[ T])?(?:(\d\d?):)?(\d\d?):{_FRACTIONAL}Z?()")  # perhaps after a date
_DAY = 86_400  # seconds


@dataclass(frozen=True)
class Frames:
    table: Table
    lines: list[int]
    times: Floats  # (K,) seconds, rising
    values: Floats  # (K, C), NaN where missing
    warnings: list[str]

    def where(self, index: int) -> str:
        return self.table.where(self.lines[index])


def top_rows(table: Table) -> list[Row]:
    """The rows among which a header may be."""
    return list(islice((row for row in table.rows() if any(row.cells)), _HEADER_ROWS))


def labelled_column(labels: Sequence[str], *patterns: str) -> int | None:
    """The first column whose label matches the first of these patterns that any does."""
    found = (index for each in patterns for index, label in enumerate(labels) if re.fullmatch(each, label, re.I))
    return next(found, None)


def frame_rows(table: Table, header: Row) -> Iterator[Row]:
    """The rows below the header, but for a row of units, remarks, the header's repeats and frames without a face."""
    count = labelled_column(header.cells[:2], r"blend[\W_]*shape[\W_]*count")
    for index, row in enumerate(row for row in table.rows(header.line) if any(row.cells)):
        is_units = index == 0 and not re.search(r"\d", "".join(row.cells))
        is_faceless = count is not None and row.cell(count) == "0"
        if not (is_units or is_faceless or row.is_remark or row.cells == header.cells):
            yield row


def read_frames(
    table: Table,
    header: Row,
    labels: Sequence[str],
    columns: Sequence[int],
    *,
    clock: int | None,
    rate: float | None = None,
    may_end_early: bool = False,
) -> Frames:
    """The values in C `columns`, timed by the column `clock`. `rate` is the one that the file states, if any.

    With `may_end_early`, a row may leave out whole markers at its end.
    """
    doubts: list[str] = []
    sample = [cell for row in islice(frame_rows(table, header), _SAMPLED_ROWS) for cell in row.cells]
    table, least, most = table.with_marks_of(sample, doubts), max(*columns, clock or 0) + 1, len(labels)
    lines, stamps, values = list[int](), [], []
    for row in frame_rows(table, header):
        if len(row.cells) < (2 if may_end_early and (len(row.cells) - min(columns)) % 3 == 0 else least):
            raise table.fault(row.line, f"there are {len(row.cells)} of {least} values. Is the file cut short?")
        if any(row.cells[most:]):
            raise table.fault(row.line, f"there are more values than the header's {most}. Check the separators.")
        stamps.append((len(lines), np.nan) if clock is None else _stamp(table, row.line, row.cell(clock)))
        values.append(table.numbers(row.line, [row.cell(column) for column in columns]))
        lines.append(row.line)
    if not lines:
        raise table.fault(len(table.lines), "no frames follow the header. Is the file cut short?")
    ticks, beyond = np.array(stamps, float).T
    by_clock = not np.isnan(beyond).all()
    ticks = _clock_seconds(ticks, np.nan_to_num(beyond)) if by_clock else ticks
    kept = _rising(table, lines, ticks)
    label = "" if clock is None else labels[clock].lower()
    times = ticks[kept] / (1 if by_clock else _ticks_a_second(ticks[kept], label, rate, doubts))
    warnings = [f"{table.where(header.line)}: {doubt}" for doubt in doubts]
    return Frames(table, [lines[index] for index in kept], times, np.array(values)[kept], warnings)


def _stamp(table: Table, line: int, cell: str) -> tuple[float, float]:
    """Seconds and frames beyond them, or a plain number and NaN. In `14:03:52:28.207`, 28.207 counts frames."""
    if ":" not in cell:
        return float(table.numbers(line, [cell])[0]), np.nan
    if not (found := _TIMECODE.fullmatch(cell) or _CLOCK.fullmatch(cell)):
        raise table.fault(line, f"{quoted(cell)} is not a time. Write it as in 14:03:52.467 or 14:03:52:28.207.")
    hours, minutes, seconds, frames = (parse_number(part or "0", ",.") for part in found.groups())
    return hours * 3600 + minutes * 60 + seconds, frames


def _clock_seconds(seconds: Floats, frames: Floats) -> Floats:
    """(K,) from seconds of the day and frames. A timecode does not state its rate, so the highest frame tells it."""
    steps = np.diff(seconds, prepend=seconds[:1])
    least = frames.max() if steps.any() else max(frames.max(), _ASSUMED_RATE - 1)
    rate = next((rate for rate in _TIMECODE_RATES if rate > least), _ASSUMED_RATE)
    return np.asarray(seconds + _DAY * np.cumsum(steps < -_DAY / 2) + frames / rate)


def _ticks_a_second(ticks: Floats, label: str, rate: float | None, doubts: list[str]) -> float:
    """Told by the label of the column of (K,) plain numbers, or else by their step."""
    if label and not re.fullmatch(FRAME, label):
        step = np.median(np.diff(ticks)) if len(ticks) > 1 else 0
        if re.search(r"\bms\b|_ms|milli", label):
            return 1000
        if step < 1 or re.search(r"\bs\b|_s$|sec", label):
            return 1
        if step > 1:
            doubts.append(f"the frames are {step:g} apart, so the times are read as milliseconds.")
            return 1000
    if not rate:
        cause = "the times count frames" if label else "there are no times"
        doubts.append(f"{cause}, so {_ASSUMED_RATE} frames a second are assumed. Give a column `time (s)`, in seconds.")
    return rate or _ASSUMED_RATE


def _rising(table: Table, lines: Sequence[int], times: Floats) -> list[int]:
    """The indices of the rows whose (K,) times go forward. A repeated time is dropped; an earlier one is refused."""
    steps = np.diff(times, prepend=-np.inf)
    standing = (steps == 0) & ((steps == 0).mean() > _MOST_REPEATS)
    for wrong, message in (
        (np.isnan(times), "the frame has no time. Give it one, or remove the line."),
        (steps < 0, "the time goes backward. Sort the frames, or split the take."),
        (standing, "the time stands still. Save the times with more decimals."),
    ):
        if wrong.any():
            raise table.fault(lines[int(wrong.argmax())], message)
    return [int(index) for index in np.flatnonzero(steps > 0)]
