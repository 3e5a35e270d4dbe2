"""Loudness and pitch of a recording, and where in it somebody speaks. K counts hundredths of a second."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, signal

from autorig.arrays import Floats
from autorig.motion.clip import Sound

RATE, STEPS = 16_000, 100  # samples, and measures, a second
_WINDOW, _SPECTRUM = 640, 1024  # samples
_PERIODS = slice(RATE // 420, RATE // 65)  # of a voice, in samples
_HARMONICS = slice(6, 200)  # the bins from 100 to 3,000 Hz
_APART = 12  # steps between spectra that are compared: longer than a speech sound holds, and shorter than a note
_BLOCK = 3000  # steps that are measured at a time
_SILENT, _ABOVE_FLOOR, _RANGE = -65.0, 5.0, 40.0  # dB: of full scale; over the background; under the loudest
_PAUSE, _MARGIN, _SHORTEST, _LONGEST = 45, 20, 8, 1500  # steps
_PERIODIC, _LEAST_VOICED = 0.55, 0.15  # autocorrelation of a voiced step, and their share in speech
_HELD, _MOST_HELD = 0.7, 0.4  # likeness of the spectra of a held note, and the share of such steps in speech


@dataclass(frozen=True, eq=False)
class Contours:
    loudness: Floats  # (K,) dB of full scale
    pitch: Floats  # (K,) semitones; NaN where there is no voice
    held: Floats  # (K,) how like the spectrum is to that of a moment before, from -1 to 1


def samples_between(sound: Sound, first: int, end: int) -> Floats:
    """Those of these steps, at RATE."""
    piece = sound.samples[first * sound.rate // STEPS : end * sound.rate // STEPS]
    piece = signal.resample_poly(piece, RATE, sound.rate) if len(piece) else piece
    wanted = (end - first) * RATE // STEPS
    return np.pad(piece[:wanted], (0, max(wanted - len(piece), 0))).astype(np.float32)


def contours_of(sound: Sound) -> Contours:
    count = int(np.ceil(sound.duration * STEPS))
    blocks = [_measured(sound, first, min(first + _BLOCK, count)) for first in range(0, count, _BLOCK)]
    return Contours(*np.hstack(blocks))


def _measured(sound: Sound, first: int, end: int) -> Floats:
    frames = sliding_window_view(np.pad(samples_between(sound, first, end), _WINDOW // 2), _WINDOW)[
        : -1 : RATE // STEPS
    ]
    window = np.hanning(_WINDOW)
    frames = (frames - frames.mean(1, keepdims=True)) * window
    power = np.abs(np.fft.rfft(frames, _SPECTRUM)) ** 2 + 1e-12
    likeness, own = np.fft.irfft(power), np.fft.irfft(np.abs(np.fft.rfft(window, _SPECTRUM)) ** 2)
    likeness = likeness[:, _PERIODS] / likeness[:, :1]
    best = likeness.argmax(1)
    voiced = likeness.max(1) / (own[_PERIODS] / own[0])[best] > _PERIODIC
    pitch = np.where(voiced, -12 * np.log2((best + _PERIODS.start) / RATE), np.nan)
    fine = np.log(power[:, _HARMONICS] + 1e-4 * power.max(1, keepdims=True))
    fine -= ndimage.uniform_filter1d(fine, 15, axis=1)
    fine /= np.linalg.norm(fine, axis=1, keepdims=True) + 1e-9
    held = np.maximum(*((fine * np.roll(fine, way * _APART, axis=0)).sum(1) for way in (1, -1)))
    return np.array([10 * np.log10((frames**2).mean(1) / (window**2).mean() + 1e-12), pitch, held])


def utterances(contours: Contours) -> Iterator[tuple[int, int]]:
    """The first step and the end of each stretch of speech. Noise has no voice, and music holds its notes."""
    loudness = contours.loudness
    floor = ndimage.minimum_filter1d(ndimage.uniform_filter1d(loudness, 5), 5 * STEPS)
    loudest = ndimage.maximum_filter1d(loudness, 5 * STEPS)
    heard = loudness > np.maximum(np.maximum(floor + _ABOVE_FLOOR, loudest - _RANGE), _SILENT)
    for (run,) in ndimage.find_objects(ndimage.label(ndimage.maximum_filter1d(heard, 2 * _MARGIN + 1))[0]):
        for first, end in _pieces(loudness, run.start, run.stop):
            own = first + np.flatnonzero(heard[first:end])
            voiced = np.isfinite(contours.pitch[own])
            if (
                len(own) >= _SHORTEST
                and voiced.mean() > _LEAST_VOICED
                and (contours.held[own] > _HELD).mean() < _MOST_HELD
            ):
                yield first, end


def _pieces(loudness: Floats, first: int, end: int) -> Iterator[tuple[int, int]]:
    """A long stretch is cut where it is quietest."""
    while end - first > _LONGEST:
        middle = first + _LONGEST // 3
        cut = middle + int(ndimage.uniform_filter1d(loudness[middle : first + _LONGEST - _PAUSE], 10).argmin())
        yield first, cut
        first = cut
    yield first, end
