"""Mixes layers into one face, live or ahead of time.

    mixer = Mixer()
    mixer.add(speech)  # a Clip; its sound comes along
    smile = mixer.add(Emotion("joy"), at=0.2)
    mixer.add(Blinks(seed=1))
    mixer.add(HeadMotion())
    mixer.release(smile, at=2.0)
    frame = mixer.frame(0.5)  # live: `Engine(rig).vertices(frame)` poses it
    clip = bake(mixer)

Layers add. The engine shuts the lips on p, b and m whatever the other layers do to them.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from autorig.arrays import Floats
from autorig.motion.clip import COLUMNS, SHUT_LIPS, Clip, Frame, Sound, check_duration, frame_count
from autorig.motion.layers import Blinks, Emotion, Gaze, HeadMotion, HeadTurn, Layer, envelope
from autorig.motion.lips import completed
from autorig.progress import counted

__all__ = ["Blinks", "Emotion", "Gaze", "HeadMotion", "HeadTurn", "Layer", "Mixer", "bake", "enlivened"]


@dataclass(frozen=True, eq=False)
class Cue:
    """A layer's place on the mixer's clock."""

    layer: Layer
    start: float
    strength: float
    released: float = math.inf
    fade: float = 0.0

    @property
    def end(self) -> float:
        return min(self.start + self.layer.duration, self.released + self.fade)

    def level(self, time: float) -> float:
        if not self.start - 1e-9 <= time < self.end - 1e-9:
            return 0
        return self.strength * envelope(max(time - self.released, 0), 0, 0, self.fade)


class Mixer:
    """Layers on one clock, in seconds. They may be added and released between any two frames."""

    def __init__(self) -> None:
        self.cues: dict[int, Cue] = {}
        self.now = 0.0  # the time of the last frame asked for
        self._added = 0

    def add(self, layer: Layer, at: float | None = None, strength: float = 1.0) -> int:
        """Start a layer at a time, by default now. Returns the handle that releases it."""
        self._added += 1
        whole = completed(layer) if isinstance(layer, Clip) else layer
        self.cues[self._added] = Cue(whole, self.now if at is None else at, strength)
        return self._added

    def release(self, handle: int, at: float | None = None, fade: float | None = None) -> None:
        """Fade a layer out from a time, by default now, over `fade` seconds or else its own release time."""
        cue, at = self.cues.get(handle), self.now if at is None else at
        if cue is not None and at < cue.released:
            fade = getattr(cue.layer, "release", 0.2) if fade is None else fade
            self.cues[handle] = replace(cue, released=at, fade=fade)

    def forget(self) -> None:
        """Drop the layers that have ended by now. A long live run calls this from time to time."""
        self.cues = {handle: cue for handle, cue in self.cues.items() if cue.end > self.now}

    def frame(self, time: float) -> Frame:
        """The mix at a time, which becomes `now`."""
        self.now = time
        faps, shapes = np.zeros(COLUMNS), dict[str, float]()
        for cue in self.cues.values():
            if level := cue.level(time):
                frame = cue.layer.frame(time - cue.start)
                faps += level * frame.faps
                for name, weight in frame.shapes.items():
                    shapes[name] = shapes.get(name, 0) + level * weight
        return Frame(faps, {name: min(weight, 1) for name, weight in shapes.items() if weight})


def bake(mixer: Mixer, duration: float | None = None, rate: float | None = None) -> Clip:
    """The mix from time 0 as a clip, with its clips' sounds and warnings. The mixer is left as it was.

    By default it lasts until the last layer that has an end is over, at the rate of its fastest clip, or else 25.
    """
    cues = list(mixer.cues.values())
    clips = [(cue, cue.layer) for cue in cues if isinstance(cue.layer, Clip)]
    if duration is None:
        duration = max((cue.end for cue in cues if cue.end < math.inf), default=0)
    check_duration(duration, "the mix")
    finest = max([25.0, *(clip.rate for _, clip in clips)])
    rate = rate or finest
    if rate < finest and any(SHUT_LIPS in clip.shapes for _, clip in clips):
        return bake(mixer, duration, finest).resampled(rate, duration)
    count = frame_count(duration, rate)
    faps, shapes = np.zeros((count, COLUMNS)), {}
    waiting, playing = sorted(cues, key=lambda cue: -cue.start), Mixer()
    for index in counted("Mixing", range(count), count):
        while waiting and waiting[-1].start <= (index + 1) / rate:
            playing.cues[len(waiting)] = waiting.pop()
        frame = playing.frame(index / rate)
        playing.forget()
        faps[index] = frame.faps
        for name, weight in frame.shapes.items():
            if name not in shapes:
                shapes[name] = np.zeros(count)
            shapes[name][index] = weight
    return Clip(
        rate=rate,
        faps=faps,
        sent=frozenset(np.flatnonzero(faps.any(0)).tolist()).union(*(clip.sent for _, clip in clips)),
        shapes=shapes,
        sound=_mixed_sound([(cue, clip.sound) for cue, clip in clips if clip.sound], duration),
        phones=tuple(each.later(cue.start) for cue, clip in clips for each in clip.phones),
        words=tuple(each.later(cue.start) for cue, clip in clips for each in clip.words),
        warnings=tuple(dict.fromkeys(warning for _, clip in clips for warning in clip.warnings)),
    )


def enlivened(
    clip: Clip, emotion: str | None = None, *, strength: float = 1.0, seed: int = 0, blinks: bool = True
) -> Clip:
    """Speech with blinks, a drifting head, and an emotion that comes at its start and goes at its end."""
    mixer, length = Mixer(), clip.duration
    mixer.add(replace(clip, sound=None))
    if blinks:
        mixer.add(Blinks(seed=seed, duration=length))
    mixer.add(HeadMotion(seed=seed, duration=length))
    if emotion is not None:
        ramp = min(0.3, length / 4)
        mixer.add(Emotion(emotion, strength, onset=ramp, hold=length - 2 * ramp, release=ramp))
    return replace(bake(mixer, length), sound=clip.sound)


def _mixed_sound(sounds: list[tuple[Cue, Sound]], duration: float) -> Sound | None:
    if not sounds:
        return None
    rate = max(sound.rate for _, sound in sounds)
    return Sound(mixed_piece([cue for cue, _ in sounds], rate, 0, round(duration * rate)), rate)


def mixed_piece(cues: Iterable[Cue], rate: int, first: int, count: int) -> Floats:
    """(count,) samples of the sounds of these cues' clips."""
    total = np.zeros(count, np.float32)
    for cue in cues:
        if isinstance(cue.layer, Clip) and (sound := cue.layer.sound):
            start, end = (
                min(max(round(time * rate) - first, 0), count) for time in (cue.start, cue.start + sound.duration)
            )
            if start < end:
                times = np.arange(first + start, first + end) / rate
                places = (times - cue.start) * sound.rate
                low = min(max(int(places[0]), 0), len(sound.samples) - 1)
                near = sound.samples[low : int(places[-1]) + 2]
                heard = np.interp(places - low, np.arange(len(near)), near)
                if cue.released < math.inf:
                    heard *= np.interp(times, (cue.released, cue.released + max(cue.fade, 0.005)), (1, 0))
                total[start:end] += heard
    return total.clip(-1, 1)
