"""Writes speech so that its sound is never lost."""

import wave
from pathlib import Path

import numpy as np

from autorig.formats.clips import write_clip
from autorig.formats.staging import replacing
from autorig.motion.clip import Clip
from autorig.rig.record import Rig


def write_speech(rig: Rig, clip: Clip, path: Path, *, size: int = 512) -> Path | None:
    """Write the clip. If the format holds no sound, that goes into a .wav beside it, whose path is returned."""
    if clip.sound is None or path.suffix.lower() == ".mp4":
        write_clip(rig, clip, path, size=size)
        return None
    beside = path.with_suffix(".wav")
    with replacing(beside) as partial:
        with wave.open(str(partial), "wb") as file:
            file.setparams((1, 2, clip.sound.rate, 0, "NONE", ""))
            file.writeframes(np.rint(clip.sound.samples * 2**15).clip(-(2**15), 2**15 - 1).astype(np.int16).tobytes())
        write_clip(rig, clip, path, size=size)
    return beside
