"""Phoneme timing files: Crystal's, Xface's and MBROLA's .pho, labels as HTK and Audacity save them, and TextGrids."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from autorig.errors import InputError
from autorig.formats.clips.textgrid import textgrid_segments
from autorig.formats.files.numbers import decimal_marks, is_number, parse_number
from autorig.formats.files.text import quoted, read_text
from autorig.motion.clip import Clip, check_duration
from autorig.motion.speech.articulation import Segment, speech_clip
from autorig.motion.speech.sounds import SILENCE, gestures_of

_FRAME_RATE = 100.0
_LONGEST_SOUND = 5.0  # seconds
_TIME_RATIO = r"(?m)^;;\s*T\s*=\s*(\d{1,3}(?:\.\d+)?)"
_HTK_TICK = 1e-7
_FEWEST_TICKS = 10_000  # a millisecond in HTK's ticks, and hours in seconds
_ORDERLY_SHARE = 0.7  # of the rows must follow a dialect's order; the rest may be slips


@dataclass(frozen=True)
class _Row:
    line: int
    symbol: str
    numbers: list[float]


def read_phoneme_clip(path: Path) -> Clip:
    """The lips for a file of timed phonemes. The dialect is told from the content."""
    text = read_text(path, "phoneme timing")
    notes: list[str] = []
    try:
        placed = (
            textgrid_segments(text, notes) if re.search("oo(Text|Binary)File", text[:200]) else _listed_segments(text)
        )
        for line, segment in placed:
            check_duration(segment.end, f"line {line}")
            if not 0 <= segment.start <= segment.end:
                raise InputError(
                    f"line {line}: {quoted(segment.symbol)} runs from {segment.start:g} s to {segment.end:g} s. "
                    "Times start at 0 and go forward."
                )
        gestures = gestures_of([segment.symbol for _, segment in placed])
        sounds = [(*each, shown) for each, shown in zip(placed, gestures, strict=True) if shown != (SILENCE,)]
        unknown = [(line, segment.symbol) for line, segment, shown in sounds if shown is None]
        if 2 * len(unknown) > len(sounds):
            line, symbol = unknown[0]
            raise InputError(f"line {line}: {quoted(symbol)} is not a phoneme. Write them in IPA, SAMPA or ARPAbet.")
        clip = speech_clip([segment for _, segment in placed], _FRAME_RATE)
    except InputError as error:  # each begins with its place in the file
        raise InputError(f"{path}, {error}") from None
    warnings = [f"{path}, line {unknown[0][0]}: {warning}" for warning in clip.warnings]
    warnings += [f"{path}: {note}" for note in notes]
    warnings += [
        f"{path}, line {line}: {quoted(segment.symbol)} lasts {segment.end - segment.start:.3g} s. Check the units."
        for line, segment, _ in sounds
        if segment.end - segment.start > _LONGEST_SOUND
    ][:3]
    return replace(clip, warnings=tuple(warnings))


def _listed_segments(text: str) -> list[tuple[int, Segment]]:
    """Each segment with its line."""
    if re.match(r'\s*[{\[]\s*["{]', text):
        raise InputError("line 1: this is JSON. Give a .pho file of Xface or MBROLA, or a Praat TextGrid.")
    lines = [
        (line, words) for line, each in enumerate(text.split("\n"), 1) if (words := _words(each)) and words[0] != "\\"
    ]  # Audacity's frequencies
    if not lines:
        raise InputError("line 1: there are no phonemes. Write one on each line, with its time.")
    marks = decimal_marks(word for _, words in lines for word in words) or ",."  # times are seldom in thousands
    times_first = [len(words) > 2 and is_number(words[0]) and not is_number(words[2]) for _, words in lines]
    if 2 * sum(times_first) > len(lines):
        rows = [_row(line, [words[2] if words[2:] else "_", *words[:2]], marks) for line, words in lines]
        starts, ends = _column(rows, 0), _column(rows, 1)
        tick = _HTK_TICK if np.median(np.subtract(ends, starts)) > _FEWEST_TICKS else 1
        starts, ends = [tick * time for time in starts], [tick * time for time in ends]
    else:
        rows = [_row(line, words, marks) for line, words in lines]
        ratios = [(text.count("\n", 0, each.start()), float(each[1])) for each in re.finditer(_TIME_RATIO, text)]
        starts, ends = _times([_stretched(row, ratios) for row in rows])
    return [(row.line, Segment(row.symbol, *times)) for row, *times in zip(rows, starts, ends, strict=True)]


def _stretched(row: _Row, ratios: list[tuple[int, float]]) -> _Row:
    """By the last of MBROLA's time ratios, each given with its line, that stands above it."""
    ratio = next((ratio for line, ratio in reversed(ratios) if line < row.line), 1)
    return replace(row, numbers=[*(ratio * each for each in row.numbers[:1]), *row.numbers[1:]])


def _times(rows: list[_Row]) -> tuple[list[float], list[float]]:
    """The starts and ends, in seconds. No phoneme takes five seconds, and few take less than five milliseconds."""
    first = np.array(_column(rows, 0))
    steps = np.diff(first, prepend=0)
    several = 2 * sum(len(row.numbers) > 1 for row in rows) > len(rows)
    rising = not several and np.mean(steps > 0) > _ORDERLY_SHARE and np.median(steps) < 1
    if several:
        second = np.array([row.numbers[1] if row.numbers[1:] else np.nan for row in rows])
        if len(rows) > 1 and np.mean(first[1:] == second[:-1]) > _ORDERLY_SHARE and np.nanmedian(second - first) < 1:
            return first.tolist(), _column(rows, 1)  # start and end
        if np.median(first) < _LONGEST_SOUND:  # Crystal: the pause before, and the duration
            _refuse_negative(rows)
            ends = np.cumsum(first + _column(rows, 1))
            return (ends - second).clip(0).tolist(), ends.tolist()
    if rising:  # Xface: the end
        return [0, *first[:-1].tolist()], first.tolist()
    _refuse_negative(rows)
    if 0 < np.median(first) < _LONGEST_SOUND:
        row = rows[int(np.argmax(steps <= 0))]
        raise InputError(
            f"line {row.line}: {row.numbers[0]:g} is neither a later end in seconds (Xface) "
            "nor a duration in milliseconds (MBROLA). Correct the times."
        )
    ends = np.cumsum(first) / 1000  # MBROLA: the duration, and then pitches
    return [0, *ends[:-1].tolist()], ends.tolist()


def _words(line: str) -> list[str]:
    """`;` starts a comment, and so does `#`, unless it is the symbol of a pause. MBROLA may bracket its pitches."""
    line = re.sub(r"\((\s*[\d.]+)\s*,([\s\d.]+)\)", r" \1 \2 ", line.partition(";")[0])
    words = line.split()
    if (
        words
        and words[0].startswith(("#", "//"))
        and not (words[0] == "#" and words[1:] and all(map(is_number, words[1:])))
    ):
        return []
    return words[: next((index for index, word in enumerate(words) if index > 1 and word[0] == "#"), None)]


def _row(line: int, words: list[str], marks: str) -> _Row:
    try:
        return _Row(line, words[0], [parse_number(word, marks) for word in words[1:3]])
    except ValueError as error:
        raise InputError(f"line {line}: {error}") from None


def _column(rows: list[_Row], index: int) -> list[float]:
    for row in rows:
        if len(row.numbers) <= index:
            raise InputError(f"line {row.line}: {quoted(row.symbol)} lacks a time. Is the file cut short?")
    return [row.numbers[index] for row in rows]


def _refuse_negative(rows: list[_Row]) -> None:
    for row in rows:
        if min(row.numbers) < 0:
            raise InputError(f"line {row.line}: {quoted(row.symbol)} has a negative duration. Correct it.")
