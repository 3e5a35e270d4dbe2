"""ARKit weights in CSV, as Live Link Face saves them: a timecode, a count, 52 weights and nine angles in radians."""

import itertools
import math
import re
from dataclasses import replace

import numpy as np

from autorig.arrays import Floats
from autorig.formats.clips.mocap.table import HEADER_ROWS, Row, Table, rising
from autorig.formats.files.text import quoted
from autorig.motion.clip import Clip
from autorig.motion.mocap.cleaning import resampled
from autorig.motion.mocap.solving import even_times
from autorig.motion.plausible import absurd_values
from autorig.mpeg4.faps import RADIANS_A_VALUE
from autorig.mpeg4.shapes import ARKIT_SHAPES

_SHAPES = {name.lower(): name for name in ARKIT_SHAPES}
# The FAP of each angle, and its sign. The head's pitch counts upward and the eyes' downward.
_HEAD = {"headpitch": (48, -1), "headyaw": (49, -1), "headroll": (50, 1)}
_EYES = {"lefteyeyaw": (23, 1), "righteyeyaw": (24, 1), "lefteyepitch": (25, 1), "righteyepitch": (26, 1)}
_TIMECODE = re.compile(r"(\d\d?):(\d\d):(\d\d)[:;](\d{1,3}(?:[.,]\d+)?)")
_TIMECODE_RATES = (24, 25, 30, 48, 50, 60, 100, 120, 240, 1000)
_USUAL_RATE = 60
_DAY = 86_400  # seconds


def arkit_header(table: Table) -> Row | None:
    """The row that names the shapes, if this is a table of ARKit weights."""
    rows = itertools.islice(table.rows(), HEADER_ROWS)
    return next((row for row in rows if sum(_key(cell) in _SHAPES for cell in row.cells) >= 2), None)


def read_arkit_table(table: Table, header: Row) -> Clip:
    keys = [_key(cell) for cell in header.cells]
    columns = {key: index for index, key in enumerate(keys) if key in _SHAPES | _HEAD | _EYES}
    clock = next((keys.index(key) for key in ("timecode", "time", "seconds") if key in keys), None)
    lines, stamps, values = [], [], []
    for row in table.frames(header):
        if "blendshapecount" in keys[:2] and row.cells[keys.index("blendshapecount") :][:1] == ["0"]:
            continue  # no face was in view
        table.check_width(row, max(*columns.values(), clock or 0) + 1, len(keys))
        lines.append(row.line)
        stamps.append((len(lines) / _USUAL_RATE, 0.0) if clock is None else _stamp(table, row, clock))
        values.append(table.numbers(row, list(columns.values())))
    times = _seconds(np.array(stamps, float).reshape(-1, 2))
    kept = rising(table, lines, times)

    def where(index: int) -> str:
        return table.where(lines[kept[index]])

    rate, times = even_times(times[kept], where)
    grid, numbers = np.arange(round(times[-1] * rate) + 1) / rate, np.array(values)[kept]
    warnings = [] if clock is not None else [f"{where(0)}: there are no timecodes, so 60 frames a second are assumed."]
    is_weight = np.array([key in _SHAPES for key in columns])
    weights, angles = np.nan_to_num(numbers * is_weight), np.nan_to_num(numbers * ~is_weight)
    if (weights > 1.5).sum() > 0.3 * (weights > 0).sum():
        numbers[:, is_weight] /= 100
        warnings.append(
            f"{where(int(weights.max(1).argmax()))}: the weights go far over 1, so they are read as percent."
        )
    if (np.abs(angles) > math.pi / 2).sum() > 0.3 * (angles != 0).sum():
        numbers[:, ~is_weight] *= math.pi / 180
        warnings.append(f"{where(0)}: the angles are too large for radians, so they are read as degrees.")
    for index, column in np.argwhere(is_weight & (np.abs(numbers - 0.5) > 1))[:1]:
        name = _SHAPES[list(columns)[column]]
        warnings.append(f"{where(index)}: {name} is {numbers[index, column]:g}. Weights are held between 0 and 1.")
    tracks = {key: resampled(times, numbers[:, [index]], grid)[:, 0] for index, key in enumerate(columns)}
    shapes = {_SHAPES[key]: track.clip(0, 1) for key, track in tracks.items() if key in _SHAPES and track.max() > 0}
    # The eyeLook weights and the eyes' angles are the same gaze twice. The weights also bring the lids along.
    turns = _HEAD if any(name.startswith("eyeLook") for name in shapes) else _HEAD | _EYES
    faps = {number: sign * tracks[key] / RADIANS_A_VALUE for key, (number, sign) in turns.items() if key in tracks}
    clip = Clip.of(rate, faps, shapes or {"jawOpen": np.zeros(len(grid))})
    warnings += absurd_values(clip.faps, lambda index: where(int(np.abs(times - index / rate).argmin())))
    return replace(clip, warnings=tuple(warnings))


def _key(label: str) -> str:
    """`EyeBlinkLeft`, `eyeBlink_L` and `Eye Blink Left` are one."""
    label = re.sub(r"_r$", "right", re.sub(r"_l$", "left", label.lower()))
    return re.sub(r"[^a-z]", "", label)


def _stamp(table: Table, row: Row, column: int) -> tuple[float, float]:
    """Seconds, and frames beyond them. In `14:03:52:28.207` the decimals are a part of frame 28."""
    cell = row.cells[column]
    if found := _TIMECODE.fullmatch(cell):
        return int(found[1]) * 3600 + int(found[2]) * 60 + int(found[3]), float(found[4].replace(",", "."))
    if ":" in cell:
        raise table.fault(row.line, f"{quoted(cell)} is not a timecode. Write it as in 14:03:52:28.207.")
    return float(table.numbers(row, [column])[0]), 0


def _seconds(stamps: Floats) -> Floats:
    """(K,) from (K, 2) seconds and frames. The file does not state its rate, so the highest frame number tells it."""
    seconds, frames = stamps.T
    steps = np.diff(seconds, prepend=seconds[:1])
    least = frames.max(initial=0) if steps.any() else max(frames.max(initial=0), _USUAL_RATE - 1)
    rate = next((rate for rate in _TIMECODE_RATES if rate > least), _USUAL_RATE)
    return np.asarray(seconds + _DAY * np.cumsum(steps < -_DAY / 2) + frames / rate)
