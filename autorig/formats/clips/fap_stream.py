"""The ASCII .fap format: a header, then for each frame a line of 68 flags and a line of values."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from autorig.errors import InputError
from autorig.formats.files.numbers import decimal_marks, is_ambiguous, parse_number
from autorig.formats.files.text import quoted, read_text
from autorig.motion.clip import COLUMNS, FASTEST, Clip, check_duration
from autorig.motion.plausible import absurd_values
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.shapes import high_level_weights

_FLAGS = 68
_HIGH_LEVEL_VALUES = {1: 4, 2: 6}
_MOST_SKIPPED = 216_000  # frames to fill in: an hour at 60 a second
_BYTES = 500 * 1024**2  # an hour of every FAP at 100 frames a second is less
_LARGEST = 1e9
_AGAIN = "It may have been cut short: save or copy it again."

_Line = tuple[int, str]  # its number, and its text
_Chosen = dict[int, list[tuple[str, float]]]  # the shapes and weights that FAPs 1 and 2 choose


@dataclass(frozen=True)
class _Mask:
    high_level: tuple[int, ...]
    low_level: list[int]
    holds: bool  # Greta writes 69 flags, and means by a 0 that the FAP keeps its value. Others mean zero


def read_fap_stream(path: Path) -> Clip:
    """Read any dialect. FAPs 1 and 2 become shapes. Frames that the numbering skips are interpolated."""
    text = read_text(path, "FAP", _BYTES)
    numbered = enumerate(map(str.strip, text.split("\n")), 1)
    lines = [(number, line) for number, line in numbered if line and not line.startswith(("#", "//"))]
    if len(lines) < 2:
        raise InputError(f"{path}, line {lines[0][0] if lines else 1}: the file ends before its first frame. {_AGAIN}")
    rate, promised = _header(path, lines[0])
    check_duration(promised / rate, f"{path}, line {lines[0][0]}")
    count = (len(lines) - 1) // 2
    has_commas = any("," in line for _, line in lines[2::2])
    marks = decimal_marks({word for _, line in lines[2::2] for word in line.split()}) if has_commas else ""
    faps, shapes = np.zeros((count, COLUMNS)), {}
    masks: dict[str, _Mask] = {}
    frames: list[int] = []
    chosen: _Chosen = {}
    for index, flags in enumerate(lines[1::2]):
        mask = masks.get(flags[1]) or masks.setdefault(flags[1], _mask(path, flags))
        if index == count:
            raise InputError(f"{path}, line {flags[0]}: the file ends before the values of this frame. {_AGAIN}")
        line = lines[2 + 2 * index]
        frame, high, low = _values(path, line, mask, marks)
        if frames and frame <= frames[-1]:
            raise InputError(f"{path}, line {line[0]}: frame {frame} follows frame {frames[-1]}. Number them upward.")
        frames.append(frame)
        check_duration((frame - frames[0] + 1) / rate, f"{path}, line {line[0]}")
        if mask.holds and index:
            faps[index] = faps[index - 1]
        faps[index, mask.low_level] = low
        chosen = chosen | high if mask.holds else high
        for name, weight in (pair for pairs in chosen.values() for pair in pairs if pair[1]):
            if name not in shapes:
                shapes[name] = np.zeros(count)
            shapes[name][index] += weight
    span = frames[-1] - frames[0] + 1
    if span - count > _MOST_SKIPPED:
        limit = f"the limit of {_MOST_SKIPPED:,} skipped frames"
        raise InputError(f"{path}, line {lines[-1][0]}: the numbering is over {limit}. Check it, and the rate.")
    if span < promised:
        raise InputError(f"{path}, line {lines[-1][0]}: the file ends after {span} of its {promised} frames. {_AGAIN}")

    def where(index: int) -> str:
        return f"{path}, line {lines[2 + 2 * index][0]}"

    warnings = []
    if count > promised:
        warnings.append(f"{path}, line {lines[0][0]}: the header says {promised} frames, but all {count} were read.")
    if (broken := ~(np.abs(faps) < _LARGEST)).any():
        first = int(broken.any(1).argmax())
        warnings.append(f"{where(first)}: a value is infinite, huge or not a number. The one before it was kept.")
        for index in np.flatnonzero(broken.any(1)).tolist():
            faps[index, broken[index]] = faps[index - 1, broken[index]] if index else 0
    warnings += absurd_values(faps, where)
    if span > count:
        places, wanted = np.array(frames) - frames[0], np.arange(span)
        faps = np.stack([np.interp(wanted, places, track) for track in faps.T], axis=1)
        shapes = {name: np.interp(wanted, places, track) for name, track in shapes.items()}
    sent = frozenset(number for mask in masks.values() for number in mask.low_level)
    return Clip(rate=rate, faps=faps, sent=sent, shapes=shapes, warnings=tuple(warnings), is_stream=True)


def _header(path: Path, line: _Line) -> tuple[float, int]:
    """The rate and the number of frames. The name between the version and them may hold blanks."""
    where, words = f"{path}, line {line[0]}", re.sub(r" (#|//)[^\d]*$", "", line[1]).split()
    try:
        version, rate, count = (parse_number(word, ",.") for word in (words[0], *words[1:][-2:]))
        if len(words) >= _FLAGS and set(words) <= {"0", "1"}:
            raise ValueError
    except ValueError:
        raise InputError(
            f"{where}: {quoted(line[1])} is not a header. Begin with the version, a name, the rate and the number of "
            "frames, as in `2.1 talk 25 100`."
        ) from None
    if version >= 3:
        raise InputError(f"{where}: version {version:g} of the format is newer than those known. Save it as 2.1.")
    if not 0.01 <= rate <= FASTEST:
        raise InputError(f"{where}: the rate is {rate:g} frames a second. Give one from 0.01 to {FASTEST:g}.")
    if count < 0 or not count.is_integer():
        raise InputError(f"{where}: the number of frames is {count:g}. Give a whole number.")
    return rate, int(count)


def _mask(path: Path, line: _Line) -> _Mask:
    where, flags = f"{path}, line {line[0]}", line[1].partition("#")[0].split()
    if odd := [flag for flag in flags if flag not in ("0", "1")]:
        raise InputError(
            f"{where}: {quoted(odd[0])} is not a flag. Each frame starts with a line of 68 zeros and ones."
        )
    if len(flags) != _FLAGS and flags[_FLAGS:] != ["0"]:
        raise InputError(f"{where}: there are {len(flags)} flags. Give 68, or copy the file again if it was cut short.")
    numbers = [number for number, flag in enumerate(flags, 1) if flag == "1"]
    high_level = tuple(number for number in numbers if number in _HIGH_LEVEL_VALUES)
    return _Mask(high_level, numbers[len(high_level) :], holds=len(flags) > _FLAGS)


def _values(path: Path, line: _Line, mask: _Mask, marks: str) -> tuple[int, _Chosen, list[float]]:
    """The frame's number, the shapes that FAPs 1 and 2 choose, and the low-level values."""
    where, words = f"{path}, line {line[0]}", line[1].partition(" #")[0].split()
    sizes = [_HIGH_LEVEL_VALUES[number] for number in mask.high_level]
    if mask.holds and len(words) - 1 == len(sizes) + len(mask.low_level):
        sizes = [1] * len(sizes)  # Greta gives every FAP one value
    if len(words) - 1 != (wanted := sum(sizes) + len(mask.low_level)):
        raise InputError(
            f"{where}: there are {len(words) - 1} values after the frame number, but the flags above call for "
            f"{wanted}. Correct one of the two lines, or copy the file again if it was cut short."
        )
    try:
        frame, *values = (_value(word, marks) for word in words)
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None
    if not (frame.is_integer() and 0 <= frame < _LARGEST):
        raise InputError(f"{where}: {quoted(words[0])} is not a frame number. Count the frames from 0.")
    high = {}
    for number, size in zip(mask.high_level, sizes, strict=True):
        try:
            high[number], values = high_level_weights(number, values[:size]), values[size:]
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
    return int(frame), high, values


def _value(word: str, marks: str) -> float:
    """Any number, or what a C library prints for infinity."""
    try:
        return parse_number(word, marks) if marks == "," and is_ambiguous(word) else float(word)
    except ValueError:
        broken = re.fullmatch(r"(?i)[-+]?(1\.#(inf|ind|qnan)\d*|nan\(\w*\))", word)
        return math.nan if broken else parse_number(word, marks)


def write_fap_stream(clip: Clip, path: Path, name: str) -> None:
    """Write the low-level FAPs in the form that both Xface and Greta read.

    That is: no comments, a one-word name, frames from 0, whole numbers, and one mask of 68 flags throughout.
    """
    numbers = [number for number in FAPS if number in clip.sent or clip.faps[:, number].any()]
    flags = " ".join("1" if number in numbers else "0" for number in range(1, _FLAGS + 1))
    word = re.sub(r"[^A-Za-z0-9_.-]+", "_", name)[:50] or "clip"
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write(f"2.1 {word} {clip.rate:.10g} {len(clip)}\n")
        for frame, values in enumerate(np.rint(clip.faps[:, numbers]).astype(np.int64)):
            file.write(f"{flags}\n{' '.join(map(str, (frame, *values.tolist())))}\n")
