"""A clip, and where in it we are. Times are seconds."""

import time
from collections.abc import Callable
from pathlib import Path

from autorig.errors import AutorigError
from autorig.formats.clips.by_ending import read_clip
from autorig.motion.clip import Clip
from autorig_gui.play.speaker import Device


class Timeline:
    """The sound is the clock, so that a slow picture drops frames and never lags. Without sound, the wall clock is."""

    def __init__(self, device: Device, wall_clock: Callable[[], float] = time.monotonic) -> None:
        self.device, self._wall_clock = device, wall_clock
        self.clip: Clip | None = None
        self.path: Path | None = None
        self.audio: Path | None = None
        self.time = 0.0
        self.playing = False
        self.looping = False
        self.showing = False  # whether the face takes the clip's frame
        self.silence = ""  # why the clip's sound is not heard
        self._sounding = False
        self._ticked = 0.0  # by the wall clock

    @property
    def duration(self) -> float:
        """Of the clip or its sound, whichever is longer."""
        if self.clip is None:
            return 0.0
        return max(self.clip.duration, self.clip.sound.duration if self.clip.sound else 0)

    def open(self, path: Path, audio: Path | None = None) -> None:
        """If either file is bad, this raises and changes nothing."""
        self.take(read_clip(path, audio), path, audio)

    def take(self, clip: Clip, path: Path | None = None, audio: Path | None = None) -> None:
        self.stop()
        self.clip, self.path, self.audio, self.showing, self.silence = clip, path, audio, True, ""

    def play(self) -> None:
        if self.clip is None or self.playing:
            return
        if self.time >= self.duration:
            self.time = 0.0
        if self.clip.sound is not None:
            try:
                self.device.start(self.clip.sound, self.time)
                self._sounding, self.silence = True, ""
            except AutorigError as error:
                self.silence = str(error)
        self.playing, self.showing, self._ticked = True, True, self._wall_clock()

    def pause(self) -> None:
        if self._sounding:
            self.device.stop()
        self.playing = self._sounding = False

    def stop(self) -> None:
        """Rewind, and let go of the face."""
        self.pause()
        self.time, self.showing = 0.0, False

    def seek(self, to: float) -> None:
        resume = self.playing
        self.pause()
        self.time, self.showing = min(max(to, 0), self.duration), self.clip is not None
        if resume and (self.looping or self.time < self.duration):
            self.play()

    def tick(self) -> None:
        """Bring `time` up to date."""
        if not self.playing:
            return
        heard = self.device.position() if self._sounding else None
        if self._sounding and heard is None:
            self.device.stop()
            self._sounding, self.silence = False, "the sound device stopped"
        now = self._wall_clock()
        self.time = self.time + now - self._ticked if heard is None else max(self.time, heard)
        self._ticked = now
        if self.time >= self.duration:
            self.seek(self.duration)
