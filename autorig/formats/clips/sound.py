"""Recordings. Plain WAV needs nothing more; the `video` extra reads other kinds."""

import io
import warnings
from pathlib import Path

import numpy as np
from scipy.io import wavfile

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.extras import require
from autorig.formats.files import limits
from autorig.motion.clip import Sound, check_duration

_RATES = range(4_000, 384_001)
# FFmpeg is told the format, so that it never takes a file for a playlist and opens what that lists.
_FORMATS = ((0, b"RIFF", "wav"), (0, b"fLaC", "flac"), (0, b"OggS", "ogg"), (4, b"ftyp", "mp4"), (0, b"FORM", "aiff"))
_MP3_STARTS = (b"ID3", b"\xff\xfb", b"\xff\xfa", b"\xff\xf3", b"\xff\xf2", b"\xff\xe3")
_REMEDY = "Save it again as WAV, MP3, FLAC, Ogg, AIFF or M4A."


def read_sound(path: Path) -> Sound:
    """Channels are mixed into one."""
    data = limits.read_bytes(path, "sound", limits.MESH_BYTES)
    rate, samples = _plain_wav(data) or _decoded(path, data)
    if rate not in _RATES or not len(samples):
        raise InputError(f"{path}: the recording has {len(samples)} samples at {rate} Hz. {_REMEDY}")
    check_duration(len(samples) / rate, path)
    return Sound(np.nan_to_num(samples).clip(-1, 1), rate)


def _plain_wav(data: bytes) -> tuple[int, Floats] | None:
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):  # of chunks that scipy skips
            rate, stored = wavfile.read(io.BytesIO(data))
            samples = stored.reshape(len(stored), -1).mean(1, dtype=np.float32)
    except Exception:  # scipy raises errors of many types for a broken header
        return None
    if stored.dtype.kind == "f":
        return rate, samples
    return rate, samples / 2.0 ** (8 * stored.itemsize - 1) - (stored.dtype.kind == "u")


def _decoded(path: Path, data: bytes) -> tuple[int, Floats]:
    kind = next((name for place, mark, name in _FORMATS if data[place:].startswith(mark)), None)
    if kind is None and not data.startswith(_MP3_STARTS):
        raise InputError(f"{path}: this is not a recording of a known kind. {_REMEDY}")
    av, pieces, count = require("av", "video"), [np.zeros(0, np.float32)], 0
    try:
        with av.open(io.BytesIO(data), format=kind or "mp3", metadata_errors="replace") as container:
            stream = container.streams.audio[0]
            rate, resampler = stream.rate, av.AudioResampler("fltp", None, stream.rate)
            for frame in container.decode(stream):
                for piece in resampler.resample(frame):
                    pieces.append(piece.to_ndarray().mean(0))
                    count += piece.samples
                check_duration(count / rate, path)
    except (av.FFmpegError, ValueError, IndexError, AttributeError, ZeroDivisionError):
        raise InputError(f"{path}: the file is damaged, or holds no sound. {_REMEDY}") from None
    return rate, np.concatenate(pieces)
