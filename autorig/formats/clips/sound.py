"""Recordings. Plain WAV needs nothing more; the `video` extra reads other kinds."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from scipy.io import wavfile

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.extras import require
from autorig.formats.files import limits
from autorig.motion.clip import Sound, check_duration

SOUND_ENDINGS = (
    ".wav",
    ".mp3",
    ".ogg",
    ".oga",
    ".opus",
    ".flac",
    ".m4a",
    ".aac",
    ".aif",
    ".aiff",
    ".mp4",
    ".m4v",
    ".mov",
    ".mkv",
    ".webm",
    ".avi",
)
_RATES = range(4_000, 384_001)
_MOST_SAMPLES, _THRIFTY_RATE = 30_000_000, 16_000  # a recording with more is kept at this rate
_BLOCK = 30  # seconds that are converted at a time
# FFmpeg is told the format, so that it never takes a file for a playlist and opens what that lists.
_FORMATS = (
    *((8, b"AVI ", "avi"), (0, b"RIFF", "wav"), (0, b"RF64", "wav"), (0, b"fLaC", "flac"), (0, b"OggS", "ogg")),
    *((4, b"ftyp", "mp4"), (0, b"FORM", "aiff"), (0, b"\x1a\x45\xdf\xa3", "matroska"), (0, b"\xff\xf1", "aac")),
    *((0, start, "mp3") for start in (b"ID3", b"\xff\xfb", b"\xff\xfa", b"\xff\xf3", b"\xff\xf2", b"\xff\xe3")),
)
_REMEDY = "Save it again as WAV, MP3, FLAC, Ogg, AIFF or M4A."


def read_sound(path: Path) -> Sound:
    """Channels are mixed into one. A video gives its first sound track."""
    start = limits.first_bytes(path, "sound", 16)
    rate, samples = _plain_wav(path) or _decoded(path, start)
    if rate not in _RATES or not len(samples):
        raise InputError(f"{path}: the recording has {len(samples)} samples at {rate} Hz. {_REMEDY}")
    return Sound(np.nan_to_num(samples, copy=False).clip(-1, 1, out=samples), rate)


def _plain_wav(path: Path) -> tuple[int, Floats] | None:
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):  # of chunks that scipy skips
        for mapped in (True, False):  # samples of 24 bits, and a file that is cut short, cannot be mapped
            try:
                rate, stored = wavfile.read(path, mmap=mapped)
                stored = stored.reshape(len(stored), -1)
                break
            except Exception:  # scipy raises errors of many types for a broken header
                continue
        else:
            return None
        if rate not in _RATES:
            return rate, np.zeros(len(stored), np.float32)
        check_duration(len(stored) / rate, path)
        scale = 1 if stored.dtype.kind == "f" else 2.0 ** (1 - 8 * stored.itemsize)
        blocks = (stored[first : first + _BLOCK * rate] for first in range(0, len(stored), _BLOCK * rate))
        return _joined(
            rate, len(stored), (each.mean(1, dtype=np.float32) * scale - (each.dtype.kind == "u") for each in blocks)
        )


def _joined(rate: int, count: float, blocks: Iterable[Floats]) -> tuple[int, Floats]:
    if count > _MOST_SAMPLES and rate > _THRIFTY_RATE:
        from scipy.signal import resample_poly

        return _THRIFTY_RATE, np.concatenate([resample_poly(each, _THRIFTY_RATE, rate) for each in blocks], dtype="f")
    return rate, np.concatenate([np.zeros(0), *blocks], dtype="f")


def _decoded(path: Path, start: bytes) -> tuple[int, Floats]:
    if not (kind := next((name for place, mark, name in _FORMATS if start[place:].startswith(mark)), None)):
        raise InputError(f"{path}: this is not a recording of a known kind. {_REMEDY}")
    av = require("av", "video")
    try:
        with path.open("rb") as file, av.open(file, format=kind, metadata_errors="replace") as container:
            stream = container.streams.audio[0]
            resampler = av.AudioResampler("fltp", None, stream.rate, _BLOCK * stream.rate)

            def blocks() -> Iterator[Floats]:
                frames = chain(container.decode(stream), [None])
                for index, piece in enumerate(chain.from_iterable(map(resampler.resample, frames))):
                    check_duration(index * _BLOCK + piece.samples / stream.rate, path)
                    yield piece.to_ndarray().mean(0)

            return _joined(stream.rate, (container.duration or 0) / av.time_base * stream.rate, blocks())
    except (av.FFmpegError, ValueError, IndexError, AttributeError, ZeroDivisionError):
        raise InputError(f"{path}: the file is damaged, or holds no sound. {_REMEDY}") from None
