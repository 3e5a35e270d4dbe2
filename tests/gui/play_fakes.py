"""A sound device that a test winds by hand, and files to play on it."""

import numpy as np
from scipy.io import wavfile

from autorig.errors import AutorigError


class FakeDevice:
    def __init__(self):
        self.missing, self.sounding, self.heard, self.starts = False, False, 0, []

    def start(self, sound, at):
        if self.missing:
            raise AutorigError("no sound device was found")
        self.sounding, self.heard = True, at
        self.starts.append(at)

    def position(self):
        return self.heard

    def stop(self):
        self.sounding = False


def write_clip(path):
    """Two seconds in which FAP 31 rises by 100 a second."""
    flags = " ".join("1" if number == 31 else "0" for number in range(1, 69))
    path.write_text("2.1 brow 25 50\n" + "".join(f"{flags}\n{frame} {4 * frame}\n" for frame in range(50)))
    return path


def write_sound(path, seconds):
    wavfile.write(path, 8000, np.zeros(8000 * seconds, np.int16))
    return path
