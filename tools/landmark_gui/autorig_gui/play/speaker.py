"""Plays a sound, and tells how much of it has been heard. Times are seconds."""

import time
from collections.abc import Generator, Sequence
from typing import Any, Protocol

from autorig.errors import AutorigError
from autorig.extras import require
from autorig.motion.clip import Audible

_PERIOD, _PERIODS = 0.04, 3  # the device's buffer: long enough to outlast the posing of a frame
_PATIENCE = 1.5  # a device that asks for nothing for so long has been unplugged


class Device(Protocol):
    def start(self, sound: Audible, at: float) -> None:
        """Play from this time on, and silence after the end. Raises AutorigError if nothing can play."""

    def position(self) -> float | None:
        """The time in the sound that is heard now, or None if the device has been lost."""

    def stop(self) -> None: ...


class Speaker:
    """The system's default output, which is held only while it plays."""

    def __init__(self, backends: Sequence[str] = ()) -> None:
        """`backends` are miniaudio's names. The default is all but NULL, which only pretends to play."""
        self._backends = backends
        self._device: Any = None
        self._start = 0.0
        self._handed = (0.0, 0.0)  # how far the device has been fed, and when; replaced whole by its thread

    def start(self, sound: Audible, at: float) -> None:
        self.stop()
        miniaudio = require("miniaudio", "gui")
        names = self._backends or [backend.name for backend in miniaudio.Backend if backend.name != "NULL"]
        feed = self._feed(sound, at)
        next(feed)
        try:
            self._device = miniaudio.PlaybackDevice(
                miniaudio.SampleFormat.FLOAT32,
                nchannels=1,
                sample_rate=sound.rate,
                buffersize_msec=round(1000 * _PERIOD),
                callback_periods=_PERIODS,
                backends=[miniaudio.Backend[name] for name in names],
                app_name="autorig",
            )
            self._start, self._handed = at, (at, time.monotonic())
            self._device.start(feed)
        except miniaudio.MiniaudioError as error:
            self.stop()
            raise AutorigError("no sound device was found") from error

    def position(self) -> float | None:
        handed, when = self._handed
        since = time.monotonic() - when
        if since > _PATIENCE:
            return None
        return max(handed - _PERIOD * _PERIODS + min(since, _PERIOD * _PERIODS), self._start)

    def stop(self) -> None:
        if self._device is not None:
            self._device.close()
            self._device = None

    def _feed(self, sound: Audible, at: float) -> Generator[bytes, int, None]:
        place = round(at * sound.rate)
        count = yield b""
        while True:
            piece = sound.piece(place, count)
            place += count
            self._handed = (place / sound.rate, time.monotonic())
            count = yield piece.tobytes()
