"""The slow part of an action, which may run on another thread: speaking a text, or reading a file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from autorig.errors import InputError
from autorig.formats.clips.by_ending import read_clip
from autorig.formats.clips.sound import read_sound
from autorig.motion.clip import Clip, Segment, Sound
from autorig.motion.speech.articulation import speech_clip
from autorig.motion.speech.performance import heard_lips
from autorig.motion.speech.voice import spoken_lips
from autorig.stage import actions

SLOW = (actions.Say, actions.Stream, actions.Play)


@dataclass(frozen=True)
class Sources:
    folders: Sequence[Path] = ()  # the only ones that files are read from
    voice: str = "en-us"

    def clip(self, action: actions.Request) -> Clip | None:
        if isinstance(action, actions.Play):
            return read_clip(self._file(action.file))
        if isinstance(action, actions.Stream):
            if len(action.samples) < 2 or len(action.samples) % 2:
                raise InputError("the samples are not whole numbers of 16 bits.")
            return heard_lips(Sound(np.frombuffer(action.samples, "<i2") / np.float32(2**15), action.rate))[0]
        if not isinstance(action, actions.Say):
            return None
        if action.file is not None:
            return heard_lips(read_sound(self._file(action.file)), action.text)[0]
        if action.voice and action.voice.lower().startswith("kokoro"):  # it would fetch a model
            raise InputError("Kokoro is chosen when the stage starts, with --voice.")
        return _as_timed(action, spoken_lips(action.text or "", action.voice or self.voice))

    def _file(self, name: str) -> Path:
        """Links are followed first, so that none leads out."""
        for folder in (Path(os.path.realpath(each)) for each in self.folders if "\0" not in name):
            if Path(os.path.abspath(folder / name)).is_relative_to(folder):  # noqa: PTH100 - it must not touch the path
                path = Path(os.path.realpath(folder / name))
                if path.is_relative_to(folder) and os.path.isfile(path):  # noqa: PTH113 - the name may be too long
                    return path
        raise InputError(f"{name[:80]!r} is in none of the stage's folders. Name its folder with --files at the start.")


def _as_timed(action: actions.Say, spoken: Clip) -> Clip:
    """With the action's own timing. One that has none, or another text's, is given that of `spoken`."""
    assert spoken.sound is not None
    if action.timing is None or action.timing.text != action.text:
        phones, words = (
            [(each.symbol, round(each.start, 3), round(each.end, 3)) for each in tier]
            for tier in (spoken.phones, spoken.words)
        )
        action.timing = actions.Timing(action.text or "", round(spoken.sound.duration, 3), phones, words)
    timing, rate = action.timing, spoken.sound.rate
    lips = speech_clip([Segment(*each) for each in timing.phones], spoken.rate)
    sound = Sound(spoken.sound.piece(0, round(timing.seconds * rate)), rate)
    return replace(lips, sound=sound, words=tuple(Segment(*each) for each in timing.words))
