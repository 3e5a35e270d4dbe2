"""Writes speech so that its sound is never lost."""

import io
import wave
from pathlib import Path

import numpy as np

from autorig.errors import InputError
from autorig.formats.clips.by_ending import ClipOptions, write_clip
from autorig.formats.files.writing import writing_file
from autorig.motion.clip import Clip
from autorig.rig.record import Rig

_MADE_BY = b"LIST\x14\0\0\0INFOISFT\x08\0\0\0autorig\0"  # the chunk that names the software


def write_speech(rig: Rig, clip: Clip, path: Path, *, size: int = 512) -> Path | None:
    """Write the clip. If the format holds no sound, that goes into a .wav beside it, whose path is returned."""
    if clip.sound is None or path.suffix.lower() == ".mp4":
        write_clip(rig, clip, path, ClipOptions(size=size))
        return None
    beside = path.with_suffix(".wav")
    if beside.exists() and not _is_ours(beside):
        raise InputError(f"{beside}: the speech would replace this recording. Move it, or choose another name.")
    sound = io.BytesIO()
    with wave.open(sound, "wb") as file:
        file.setparams((1, 2, clip.sound.rate, 0, "NONE", ""))
        file.writeframes(np.rint(clip.sound.samples * 2**15).clip(-(2**15), 2**15 - 1).astype(np.int16).tobytes())
    chunks = sound.getvalue()[8:] + _MADE_BY
    with writing_file(beside) as partial:
        partial.write_bytes(b"RIFF" + len(chunks).to_bytes(4, "little") + chunks)
        write_clip(rig, clip, path, ClipOptions(size=size))
    return beside


def _is_ours(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            file.seek(-len(_MADE_BY), io.SEEK_END)
            return file.read() == _MADE_BY
    except OSError:
        return False
