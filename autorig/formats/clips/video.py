"""A clip as moving pictures: MP4 with sound, or GIF."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from autorig.arrays import Pixels
from autorig.errors import InputError
from autorig.extras import require
from autorig.motion.clip import Audible, Clip, frame_count
from autorig.render.frames import clip_pictures
from autorig.rig.record import Rig

_RATE = 25
_SOUND_RATE = 48_000
_GIF_PIXELS = 512 * 512 * 120 * _RATE  # Pillow holds all of a GIF's frames at once
_PALETTE_FRAMES = 6


def write_mp4(rig: Rig, clip: Clip, path: Path, size: int) -> None:
    """H.264, and AAC if the clip has sound. The last picture is held until the sound ends."""
    sound, rate = clip.sound, next((each for each in (25, 30, 24) if clip.rate % each == 0), _RATE)
    shown = clip.resampled(rate, max(clip.duration, sound.duration if sound else 0))
    size += size % 2  # colour is stored for blocks of 2 by 2
    encode_mp4(clip_pictures(rig, shown, size), sound, path, rate=rate, size=size)


def encode_mp4(pictures: Iterable[Pixels], sound: Audible | None, path: Path, *, rate: int, size: int) -> None:
    av = require("av", "video")
    with path.open("wb") as file, av.open(file, "w", format="mp4") as container:
        video = container.add_stream("libx264", rate=rate, options={"crf": "18", "preset": "veryfast"})
        video.width, video.height, video.pix_fmt = size, size, "yuv420p"
        audio = container.add_stream("aac", rate=_SOUND_RATE, layout="mono") if sound else None
        for index, pixels in enumerate(pictures):
            picture = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            picture.pts, picture.time_base = index, Fraction(1, rate)
            container.mux(video.encode(picture))
            if audio and sound:
                _add_sound(container, audio, sound, index * sound.rate // rate, (index + 1) * sound.rate // rate)
        for stream in filter(None, (video, audio)):
            container.mux(stream.encode())


def _add_sound(container: Any, stream: Any, sound: Audible, first: int, end: int) -> None:
    """These samples, or silence where the sound has ended."""
    piece = require("av", "video").AudioFrame.from_ndarray(
        sound.piece(first, end - first)[None], format="fltp", layout="mono"
    )
    piece.sample_rate, piece.pts, piece.time_base = sound.rate, first, Fraction(1, sound.rate)
    container.mux(stream.encode(piece))


def write_gif(rig: Rig, clip: Clip, path: Path, size: int) -> None:
    """It loops. One palette serves all frames, so what holds still neither flickers nor takes room."""
    if frame_count(clip.duration, _RATE) * size**2 > _GIF_PIXELS:
        longest = _GIF_PIXELS / size**2 / _RATE
        raise InputError(f"a GIF of {size} pixels may last {longest:.0f} s. Write an .mp4, or give a smaller --size.")
    shown = clip.resampled(_RATE)
    samples = clip_pictures(rig, shown, min(size, 256), np.linspace(0, shown.duration, _PALETTE_FRAMES))
    palette = Image.fromarray(np.vstack(list(samples))).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=3)
    first, *others = (
        Image.fromarray(pixels).quantize(palette=palette, dither=Image.Dither.NONE)
        for pixels in clip_pictures(rig, shown, size)
    )
    first.save(path, "GIF", save_all=True, append_images=others, duration=1000 // _RATE, loop=0)
