"""Lips from timed speech sounds, after Cohen and Massaro, "Modeling coarticulation in synthetic visual speech" (1993).

Each sound s has a target T_s and a dominance D_s(t) = a_s exp(-|t - t_s| / reach_s), and the mouth is
sum(D_s T_s) / sum(D_s). We depart from the paper in three ways. One dominance serves the whole viseme. It is level
over the middle of a long sound, so that the sound is held. And since a mean never reaches any one target, p, b and m
are then taken all the way.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from autorig.arrays import Floats
from autorig.motion.clip import SHUT_LIPS, Clip, Segment, check_duration, frame_count
from autorig.motion.speech.sounds import SILENCE, UNKNOWN, Gesture, gestures_of, is_known, is_vowel
from autorig.mpeg4.shapes import VISEMES

__all__ = ["Segment", "is_known", "is_vowel", "speech_clip"]

_EDGE = 0.04  # seconds at each end of a sound in which its dominance already falls
_REACHES = 8  # beyond this many, a dominance is nothing
_GAP = 1e-3  # seconds; a shorter one between two sounds comes of rounded times, and is no pause
_SETTLING = 0.2  # seconds for the mouth to come to rest after the last sound
_CLOSING, _OPENING = 0.07, 0.05  # seconds that the lips take for p, b and m


def speech_clip(segments: Sequence[Segment], rate: float) -> Clip:
    """Viseme weights that add up to at most 1, from time 0 until the mouth is at rest after the last sound.

    At any rate, the frame nearest to the middle of each p, b and m has the lips fully shut.
    """
    segments = sorted(segments, key=lambda segment: segment.start)
    gestures = gestures_of([segment.symbol for segment in segments])
    ends = (
        each.end + (0 if shown == (SILENCE,) else _SETTLING) for each, shown in zip(segments, gestures, strict=True)
    )
    duration = max(ends, default=0)
    check_duration(duration, "the speech")
    times = np.arange(frame_count(duration, rate)) / rate
    weights, total, shut = np.zeros((len(VISEMES), len(times))), np.full(len(times), 1e-9), np.zeros(len(times))
    for gesture, start, end in _timeline(segments, gestures, duration):
        edge = min(_EDGE, (end - start) / 2)
        near = slice(*np.searchsorted(times, (start - _REACHES * gesture.lead, end + _REACHES * gesture.lag)))
        early, late = (start + edge - times[near]).clip(0), (times[near] - end + edge).clip(0)
        dominance = gesture.dominance * np.exp(-early / gesture.lead - late / gesture.lag)
        weights[VISEMES.index(f"viseme_{gesture.viseme}"), near] += dominance * gesture.strength
        total[near] += dominance
        if _closes(gesture):
            shut[near] = np.maximum(shut[near], _bump(early / _CLOSING + late / _OPENING))
            shut[min(max(round((start + end) / 2 * rate), 0), len(times) - 1)] = 1
    weights *= (1 - shut) / total
    weights[VISEMES.index(SHUT_LIPS)] += shut
    weights = weights.round(3)
    unknown = dict.fromkeys(each.symbol[:20] for each, shown in zip(segments, gestures, strict=True) if shown is None)
    named = ", ".join(map(repr, list(unknown)[:8]))
    clip = Clip.of(
        rate,
        shapes={name: track for name, track in zip(VISEMES, weights, strict=True) if track.any() or name == SHUT_LIPS},
        warnings=[f"these sounds are not IPA, SAMPA or ARPAbet, and get a slack mouth: {named}."] if unknown else [],
    )
    return replace(clip, phones=tuple(segments))


def _timeline(
    segments: Sequence[Segment], gestures: Sequence[tuple[Gesture, ...] | None], duration: float
) -> Iterator[tuple[Gesture, float, float]]:
    """Each gesture with its start and end. A diphthong's parts share its time, and silence fills the gaps."""
    reached = -1.0
    for segment, shown in zip(segments, gestures, strict=True):
        if segment.start > reached + _GAP:
            yield SILENCE, reached, segment.start
        shown = shown or (UNKNOWN,)
        shares = np.cumsum([0, 1.5, *[1] * (len(shown) - 1)])
        bounds = segment.start + max(segment.end - segment.start, 0) * shares / shares[-1]
        care = min(max(segment.enunciation, 0), 1)
        for gesture, start, end in zip(shown, bounds, bounds[1:], strict=False):
            if not _closes(gesture):
                gesture = replace(
                    gesture, strength=gesture.strength * care, dominance=gesture.dominance * (1 + care) / 2
                )
            yield gesture, float(start), float(end)
        reached = max(reached, segment.end)
    yield SILENCE, reached, duration + 1


def _closes(gesture: Gesture) -> bool:
    return gesture.viseme == "PP" and gesture.strength == 1


def _bump(distance: Floats) -> Floats:
    """From 1 at a distance of 0 smoothly to 0 at 1."""
    return np.asarray((1 + np.cos(np.pi * distance.clip(0, 1))) / 2)
