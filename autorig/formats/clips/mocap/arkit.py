"""ARKit weights in CSV, as Live Link Face saves them: a timecode, a count, 52 weights and nine angles in radians."""

import math
import re
from dataclasses import replace

import numpy as np

from autorig.formats.clips.mocap.frames import TIMECODE, labelled_column, read_frames, top_rows
from autorig.formats.files.tables import Row, Table
from autorig.formats.files.text import quoted
from autorig.motion.clip import Clip
from autorig.motion.livelink import ANGLES, MIRRORED
from autorig.motion.mocap.cleaning import resampled
from autorig.motion.mocap.solving import even_times
from autorig.motion.plausible import absurd_values
from autorig.mpeg4.faps import RADIANS_A_VALUE
from autorig.mpeg4.shapes import ARKIT_SHAPES

_SHAPES = {name.lower(): name for name in ARKIT_SHAPES}
_HEAD, _EYES = (
    {name.lower(): turn for name, turn in ANGLES.items() if turn[1] and name.startswith("Head") == head}
    for head in (True, False)
)
_PASSED_OVER = r"(left|right)eyeroll|blendshapecount|frames?|frame\w*|time\w*|seconds?\w*|t|neutral|"
_TIME = r"(time|seconds)[\W_]*(m?s|sec\w*|milli\w*)?\W*"  # a `frame` or a `timestamp` may hold anything, such as a name
_OVERSHOOT = 0.5  # a tracker's weights may leave 0 to 1 by this much
_OTHER_UNIT_SHARE = 0.3  # so many values out of range are no glitch


def arkit_header(table: Table) -> Row | None:
    """The row that names the shapes, if this is a table of ARKit weights."""
    return next((row for row in top_rows(table) if sum(_key(cell) in _SHAPES for cell in row.cells) >= 2), None)


def read_arkit_table(table: Table, header: Row) -> Clip:
    keys = [_key(cell) for cell in header.cells]
    columns = {key: keys.index(key) for key in keys if key in _SHAPES | _HEAD | _EYES}
    labels = [cell.lstrip("# ") for cell in header.cells]
    clock = labelled_column(labels, TIMECODE, _TIME)
    frames = read_frames(table, header, labels, list(columns.values()), clock=clock)
    where, numbers, warnings = frames.where, frames.values, frames.warnings
    for index, key in enumerate(keys):
        if columns.get(key) != index and index != clock and not re.fullmatch(_PASSED_OVER, key):
            fault = "comes twice, and the first is used" if key in columns else "is no ARKit shape, and is left out"
            warnings.append(f"{table.where(header.line)}: the column {quoted(labels[index])} {fault}.")
    rate, times = even_times(frames.times, where)
    grid = np.arange(round(times[-1] * rate) + 1) / rate
    is_weight = np.array([key in _SHAPES for key in columns])
    weights, angles = np.nan_to_num(numbers * is_weight), np.nan_to_num(numbers * ~is_weight)
    if (weights > 1 + _OVERSHOOT).sum() > _OTHER_UNIT_SHARE * (weights > 0).sum():
        numbers[:, is_weight] /= 100
        warnings.append(
            f"{where(int(weights.max(1).argmax()))}: the weights go far over 1, so they are read as percent."
        )
    if (np.abs(angles) > math.pi / 2).sum() > _OTHER_UNIT_SHARE * (angles != 0).sum():
        numbers[:, ~is_weight] *= math.pi / 180
        warnings.append(f"{where(0)}: the angles are too large for radians, so they are read as degrees.")
    for index, column in np.argwhere(is_weight & (np.abs(numbers - 0.5) > 0.5 + _OVERSHOOT))[:1]:
        name = _SHAPES[list(columns)[column]]
        warnings.append(f"{where(index)}: {name} is {numbers[index, column]:g}. Weights are held between 0 and 1.")
    tracks = {key: resampled(times, numbers[:, [index]], grid)[:, 0] for index, key in enumerate(columns)}
    shapes = {_SHAPES[key]: track.clip(0, 1) for key, track in tracks.items() if key in _SHAPES and track.max() > 0}
    if "blendshapecount" in keys:
        shapes = {MIRRORED.get(name, name): track for name, track in shapes.items()}
    # The eyeLook weights and the eyes' angles are the same gaze twice. The weights also bring the lids along.
    turns = _HEAD if any(name.startswith("eyeLook") for name in shapes) else _HEAD | _EYES
    faps = {number: sign * tracks[key] / RADIANS_A_VALUE for key, (number, sign) in turns.items() if key in tracks}
    clip = Clip.of(rate, faps, shapes or {"jawOpen": np.zeros(len(grid))})
    warnings += absurd_values(clip.faps, lambda index: where(int(np.abs(times - index / rate).argmin())))
    return replace(clip, warnings=tuple(warnings))


def _key(label: str) -> str:
    """`EyeBlinkLeft`, `eyeBlink_L` and `Eye Blink Left` are one."""
    label = re.sub(r"[_.]r$", "right", re.sub(r"[_.]l$", "left", label.lower()))
    return re.sub(r"[^a-z]", "", label)
