"""A clip of weights and angles as JSON, and as Live Link Face's CSV."""

import json
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from autorig.errors import InputError
from autorig.formats.files.documents import check_format, read_json
from autorig.formats.stored.rig_checks import fault_of
from autorig.motion import livelink
from autorig.motion.clip import FASTEST, Clip, check_duration
from autorig.motion.retargeting import ANGLES, with_gaze_as_shapes
from autorig.mpeg4.faps import FAPS_BY_NAME, FULL_VALUE, RADIANS_A_VALUE
from autorig.mpeg4.shapes import find_shape
from autorig.rig.edits import OWN_NAME

FORMAT = 1
_LIVE_LINK_RATE = 60
_LARGEST_BYTES = 512 * 1024**2


class _Stored(msgspec.Struct):
    rate: Annotated[float, msgspec.Meta(gt=0, le=FASTEST)]
    names: Annotated[list[Annotated[str, msgspec.Meta(pattern=OWN_NAME)]], msgspec.Meta(min_length=1)]
    frames: Annotated[list[list[Annotated[float, msgspec.Meta(ge=-10, le=10)]]], msgspec.Meta(min_length=1)]


def write_json_clip(clip: Clip, path: Path) -> None:
    angles = {name: clip.faps[:, number] * RADIANS_A_VALUE for name, number in ANGLES.items()}
    tracks = {**clip.shapes, **{name: track for name, track in angles.items() if track.any()}}
    table = np.array([*tracks.values()]).T
    with path.open("w", encoding="ascii") as file:
        file.write(f'{{"format": {FORMAT}, "rate": {clip.rate:.6g}, "names": {json.dumps(list(tracks))}, "frames": [')
        for index, row in enumerate(table):
            file.write(f"{',' * bool(index)}\n{json.dumps((row.round(4) + 0.0).tolist())}")
        file.write("\n]}\n")


def read_json_clip(path: Path) -> Clip:
    """A name that is not a standard one is taken for a shape of the user's own."""
    document = read_json(path, "clip", _LARGEST_BYTES)
    check_format(path, document.get("format", FORMAT), FORMAT)
    try:
        stored = msgspec.convert(document, _Stored)
    except ValueError as error:
        raise InputError(f"{path}: {fault_of(error)}. A clip has a rate, names and frames.") from error
    check_duration(len(stored.frames) / stored.rate, path)
    if any(len(frame) != len(stored.names) for frame in stored.frames) or len(set(stored.names)) < len(stored.names):
        raise InputError(f"{path}: each frame needs one number for each name, and each name may come once.")
    faps, shapes = {}, {}
    for name, track in zip(stored.names, np.array(stored.frames).T, strict=True):
        if name in ANGLES:
            faps[ANGLES[name]] = track / RADIANS_A_VALUE
        elif name in FAPS_BY_NAME:
            faps[FAPS_BY_NAME[name].number] = track * FULL_VALUE
        else:
            shapes[_standard(name)] = track
    return Clip.of(stored.rate, faps, shapes)


def _standard(name: str) -> str:
    try:
        return find_shape(name)
    except InputError:
        return name


def write_live_link(clip: Clip, path: Path) -> None:
    """At the app's 60 frames a second. The gaze is in the eyeLook shapes."""
    clip = with_gaze_as_shapes(clip).resampled(_LIVE_LINK_RATE)
    tracks = [clip.shapes.get(livelink.MIRRORED.get(name, name), np.zeros(len(clip))) for name in livelink.SHAPE_ORDER]
    tracks += [sign * clip.faps[:, number] * RADIANS_A_VALUE for number, sign in livelink.ANGLES.values()]
    names = [name[0].upper() + name[1:] for name in (*livelink.SHAPE_ORDER, *livelink.ANGLES)]
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write(",".join(("Timecode", "BlendShapeCount", *names)) + "\n")
        for index, row in enumerate(np.array(tracks).T.round(4) + 0.0):
            seconds, frame = divmod(index, _LIVE_LINK_RATE)
            stamp = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{frame:02}.000"
            file.write(f"{stamp},{len(names)},{','.join(f'{value:.4f}' for value in row)}\n")
