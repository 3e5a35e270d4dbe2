"""A whole face from a recording: lips from its phones, and the rest from its loudness and pitch."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy import ndimage, signal

from autorig.arrays import Floats
from autorig.motion.clip import Clip, Segment, Sound
from autorig.motion.layers import VALUES_A_DEGREE, Emotion, blink_level
from autorig.motion.mixer import enlivened
from autorig.motion.speech.articulation import speech_clip
from autorig.motion.speech.listening import STEPS, Contours, contours_of, samples_between, utterances
from autorig.motion.speech.recognition import Recogniser
from autorig.motion.speech.wording import corrected
from autorig.mpeg4.faps import FapNumber
from autorig.progress import counted

_SOFTEST, _SOFT_BY = 0.8, 18.0  # the enunciation of a sound that is so many dB under the loud ones
_ACCENT, _ACCENTS_APART = 1.5, 70  # semitones over the voice's middle, and steps
_BROWS, _NOD = 0.45, 2.2  # a weight, and degrees
_BLINKS_APART = (1.2, 4.5)  # seconds


def heard_clip(
    sound: Sound,
    *,
    text: str | None = None,
    language: str = "en",
    model: str | None = None,
    emotion: str | None = None,
    seed: int = 0,
) -> Clip:
    """It lasts at least as long as the sound."""
    if emotion is not None:
        Emotion(emotion)  # refuses a wrong name before the work is done
    lips, contours = heard_lips(sound, text, language, model)
    random, spans = np.random.default_rng(seed), list(utterances(contours))
    accents = _accents(contours, spans, len(lips), random)
    blinks = _blinks(lips.duration, [end / STEPS for _, end in spans], len(lips), random)
    shapes = dict.fromkeys(("browInnerUp", "browOuterUpLeft", "browOuterUpRight"), _BROWS * accents)
    shapes |= dict.fromkeys(("eyeBlinkLeft", "eyeBlinkRight"), blinks)
    faps = lips.faps.copy()
    faps[:, FapNumber.HEAD_PITCH] = _NOD * VALUES_A_DEGREE * accents
    return enlivened(replace(lips, faps=faps, shapes={**lips.shapes, **shapes}), emotion, seed=seed, blinks=False)


def heard_lips(
    sound: Sound, text: str | None = None, language: str = "en", model: str | None = None
) -> tuple[Clip, Contours]:
    english = language.lower().replace("_", "-").partition("-")[0] in ("en", "english")
    recogniser, contours = _recogniser(english), contours_of(sound)
    phones, words, spans = list[Segment](), list[Segment](), list(utterances(contours))
    expected = recogniser.expect(text)
    said = [recogniser.said(samples_between(sound, *span), model) for span in counted("Listening", spans, len(spans))]
    utterance_words = zip(spans, corrected(said, expected) if expected else said, strict=True)
    for (first, end), own in counted("Timing the sounds", utterance_words, len(spans)):
        for found, new in zip((phones, words), recogniser.timed(samples_between(sound, first, end), own), strict=True):
            found += [each.later(first / STEPS) for each in new]
    warnings = ["no speech was heard, so the mouth stays shut."] * (not phones)
    warnings += ["the words are used only for English."] * bool(text and not english)
    pause = Segment("_", phones[-1].end if phones else 0, max(sound.duration, phones[-1].end if phones else 0))
    lips = speech_clip([*_enunciated(phones, contours), pause], STEPS)
    return replace(lips, sound=sound, words=tuple(words), warnings=tuple(warnings)), contours


@cache
def _recogniser(english: bool) -> Recogniser:
    return Recogniser(english=english)


def _enunciated(phones: list[Segment], contours: Contours) -> list[Segment]:
    """A quiet syllable opens the jaw less."""
    around = ndimage.maximum_filter1d(contours.loudness, 15)
    levels = around[[min(int((each.start + each.end) / 2 * STEPS), len(around) - 1) for each in phones]]
    loud = np.percentile(levels, 75) if phones else 0
    shares = np.interp(levels, (loud - _SOFT_BY, loud), (_SOFTEST, 1))
    return [replace(phone, enunciation=float(share)) for phone, share in zip(phones, shares, strict=True)]


def _accents(contours: Contours, spans: list[tuple[int, int]], count: int, random: np.random.Generator) -> Floats:
    """(K,) from 0 to 1: a swell at each loud peak of the pitch."""
    speaking = np.zeros(len(contours.pitch), bool)
    for first, end in spans:
        speaking[first:end] = True
    voiced, pulses = speaking & np.isfinite(contours.pitch), np.zeros(count)
    if voiced.any():
        rise = np.where(voiced, contours.pitch - np.median(contours.pitch[voiced]), 0).clip(0, 6)
        rise = ndimage.median_filter(rise, 7) * (contours.loudness > np.percentile(contours.loudness[voiced], 30))
        peaks = signal.find_peaks(rise[:count], height=_ACCENT, distance=_ACCENTS_APART)[0]
        pulses[peaks] = (rise[peaks] / 4).clip(0.4, 1) * random.uniform(0.4, 1, len(peaks))
    return np.asarray(signal.oaconvolve(pulses, np.hanning(_ACCENTS_APART), "same").clip(0, 1).round(4))


def _blinks(duration: float, pauses: list[float], count: int, random: np.random.Generator) -> Floats:
    """(K,) at the end of a phrase, or when none has come for a while."""
    track, blink = np.zeros(count), np.array([blink_level(step / STEPS) for step in range(30)])
    time = -_BLINKS_APART[0] / 2
    while True:
        due = time + random.uniform(0.7, 1) * _BLINKS_APART[1]
        time = min([due, *(each - 0.3 for each in pauses if time + _BLINKS_APART[0] < each < due)])
        if (first := max(int(time * STEPS), 0)) + len(blink) > min(count, duration * STEPS):
            return track
        track[first : first + len(blink)] = blink
