"""One actor: its mixer, where it stands, what it looks at and what its body does. Lengths are cm."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.mesh.easing import smoothstep
from autorig.mesh.similarity import rotation
from autorig.motion import layers
from autorig.motion.body import Skeleton
from autorig.motion.clip import Clip, Frame
from autorig.motion.engine import Engine
from autorig.motion.mixer import Cue, Mixer
from autorig.mpeg4.faps import HEAD_TURNS
from autorig.rig.controls import checked_controls
from autorig.rig.record import Rig
from autorig.rig.tints import TINTS
from autorig.stage import actions

_MOST_CUES, _LONGEST_QUEUE = 200, 3600.0
_GLANCE, _HEAD_SHARE, _WIDEST_GAZE, _WIDEST_LOOK = 0.35, 0.65, 28, 85  # seconds; of a look; degrees
_FADE, _WALKING_SPEED = 0.25, 120.0  # seconds into and out of a gesture; cm a second of a walk as it was made
Target = Callable[[float], Floats] | None  # where it is at a time


@dataclass(frozen=True, eq=False)
class Change:
    """From some numbers to others."""

    before: Floats
    after: Floats
    start: float = 0
    seconds: float = 0

    def share(self, time: float) -> float:
        return min(max((time - self.start) / self.seconds, 0), 1) if self.seconds else 1

    def at(self, time: float, *, eased: bool = True) -> Floats:
        share = self.share(time)
        return np.asarray(self.before + (smoothstep(share, 0, 1) if eased else share) * (self.after - self.before))


@dataclass(frozen=True)
class _Playing:
    action: actions.Gesture
    start: float
    end: float
    pace: float = 1.0
    walks: bool = False


class Actor:
    def __init__(self, rig: Rig, skeleton: Skeleton | None, place: Floats) -> None:
        self.rig, self.skeleton, self.mixer, self.engine = rig, skeleton, Mixer(), Engine(rig)
        self.speeches: dict[int, tuple[float, Clip]] = {}  # with their starts, by the mixer's handle
        self._path, self._heading, self._turn = (Change(each, each) for each in (place, np.zeros(1), np.zeros(3)))
        self._looks: tuple[Target, Target, float] = None, None, 0.0  # the last, the present, and since when
        self._held: dict[type, tuple[dict[int, float], dict[str, float]]] = {}
        self._handles: dict[str, int] = {}
        self._gestures: list[_Playing] = []

    def place(self, time: float) -> Floats:
        """(3,) of its eyes at rest."""
        return self._path.at(time, eased=False)

    def silent_from(self, time: float) -> float:
        return max([time, *(start + (clip.sound or clip).duration for start, clip in self.speeches.values())])

    def speak(self, clip: Clip, time: float) -> float:
        """After what it is saying already. Returns when that is."""
        if (start := self.silent_from(time)) - time > _LONGEST_QUEUE:
            raise InputError("an hour of speech is waiting already. Wait, or interrupt it.")
        self.speeches[self.play(clip, start)] = start, clip
        return start

    def hush(self, time: float) -> None:
        for handle, (start, _) in self.speeches.items():
            self.mixer.release(handle, time, 0.1 * (start < time))
        self.speeches = {}

    def play(self, clip: Clip, time: float, weight: float = 1) -> int:
        if lacking := clip.shapes.keys() - self.rig.shapes.keys() - TINTS.keys():
            raise InputError(f"this actor has no shape {min(lacking)}.")
        if len(self.mixer.cues) >= _MOST_CUES:
            raise InputError(f"{_MOST_CUES} things are playing or waiting already. Wait, or interrupt them.")
        return self.mixer.add(clip, time, weight)

    def keep(self, slot: str, layer: layers.Layer | None, time: float) -> None:
        """A layer that runs until another takes its slot."""
        if slot in self._handles:
            handle = self._handles.pop(slot)
            self.mixer.release(
                handle, time, None if handle in self.mixer.cues and self.mixer.cues[handle].start < time else 0
            )
        if layer is not None:
            self._handles[slot] = self.mixer.add(layer, time)

    def hold(self, action: actions.Set) -> None:
        faps, shapes = checked_controls(action.faps, action.shapes, self.rig.shapes)
        if lacking := shapes.keys() - self.rig.shapes.keys() - TINTS.keys():
            raise InputError(f"this actor has no shape {min(lacking)}.")
        before = ({}, {}) if action.clear else self._held.get(type(action), ({}, {}))
        self._held[type(action)] = before[0] | faps, before[1] | shapes

    def look(self, target: Target, time: float) -> None:
        self._looks = self._looks[1], target, time

    def turn(self, action: actions.Turn, time: float) -> None:
        self._turn = Change(
            self._turn.at(time), np.array([action.pitch, action.yaw, action.roll]), time, action.seconds
        )
        if action.body is not None:
            self._face(action.body, time, action.seconds)

    def move(self, action: actions.Move, time: float) -> None:
        way = np.array(action.to) - self.place(time)
        self._path = Change(
            self.place(time), np.array(action.to, float), time, float(np.linalg.norm(way)) / action.speed
        )
        self._gestures = [
            replace(each, end=min(each.end, time + _FADE)) if each.walks else each for each in self._gestures
        ]
        walk = next((name for name in self.gesture_names if "walk" in name.lower()), None)
        if walk and self._path.seconds > _FADE:
            self._face(math.degrees(math.atan2(way[0], way[2])), time, 2 * _FADE)
            pace, end = action.speed / _WALKING_SPEED, time + self._path.seconds
            self._gestures.append(_Playing(actions.Gesture(name=walk, loop=True), time, end, pace, walks=True))

    @property
    def gesture_names(self) -> list[str]:
        return list(self.skeleton.gestures) if self.skeleton else []

    def gesture(self, action: actions.Gesture, time: float) -> None:
        """It takes over from an earlier one of its name, so weight 0 ends that."""
        if self.skeleton is None or action.name not in self.skeleton.gestures:
            raise InputError(
                f"this actor has no gesture {action.name!r}. It has: {', '.join(self.gesture_names) or 'none'}."
            )
        ending = [
            replace(each, end=min(each.end, time + _FADE)) if each.action.name == action.name else each
            for each in self._gestures
        ]
        end = math.inf if action.loop else time + self.skeleton.gestures[action.name].duration + _FADE
        self._gestures = [*ending[-_MOST_CUES:], *[_Playing(action, time, end)] * (action.weight > 0)]

    def forget(self, time: float) -> list[Cue]:
        """Drops what has ended, and returns the cues of the speeches among that."""
        ended = {handle: cue for handle in self.speeches if (cue := self.mixer.cues[handle]).end <= time}
        self.speeches = {handle: each for handle, each in self.speeches.items() if handle not in ended}
        self._gestures = [each for each in self._gestures if each.end > time]
        self.mixer.now = time
        self.mixer.forget()
        return list(ended.values())

    def frame(self, time: float) -> Frame:
        mixed = self.mixer.frame(time)
        faps, shapes = mixed.faps, dict(mixed.shapes)
        for values, weights in self._held.values():
            faps[list(values)] += list(values.values())
            shapes |= {name: shapes.get(name, 0) + weight for name, weight in weights.items() if weight}
        faps[list(HEAD_TURNS)] += self._turn.at(time) * layers.VALUES_A_DEGREE
        last, present, since = self._looks
        if last or present:
            bearing = Change(self._bearing(last, time), self._bearing(present, time), since, _GLANCE).at(time)
            pitch, yaw = ((1 - _HEAD_SHARE) * bearing).clip(-_WIDEST_GAZE, _WIDEST_GAZE)
            faps[list(HEAD_TURNS[:2])] += _HEAD_SHARE * bearing * layers.VALUES_A_DEGREE
            faps += layers.Gaze(pitch=pitch, yaw=yaw, onset=0).frame(0).faps
        return Frame(faps, shapes)

    def vertices(self, time: float) -> Floats:
        """(V, 3) on the stage."""
        posed = self.engine.vertices(self.frame(time))
        if self.skeleton and self._gestures:
            poses = []
            for each in self._gestures:
                gesture, since = self.skeleton.gestures[each.action.name], (time - each.start) * each.pace
                pose = gesture.at(
                    since % (gesture.duration or 1) if each.action.loop else since, on_the_spot=each.walks
                )
                poses.append(
                    (pose, each.action.weight * float(smoothstep(min(time - each.start, each.end - time), 0, _FADE)))
                )
            posed = self.skeleton.posed(posed, poses)
        return np.asarray(posed @ self._facing(time).T + self.place(time))

    def _face(self, degrees: float, time: float, seconds: float) -> None:
        now = self._heading.at(time)
        self._heading = Change(now, now + (degrees - now + 180) % 360 - 180, time, seconds)

    def _facing(self, time: float) -> Floats:
        return rotation(0, math.radians(self._heading.at(time)[0]))

    def _bearing(self, target: Target, time: float) -> Floats:
        """(2,) degrees down and to its left."""
        if target is None:
            return np.zeros(2)
        x, y, z = (target(time) - self.place(time)) @ self._facing(time)
        return np.degrees([math.atan2(-y, math.hypot(x, z)), math.atan2(x, z)]).clip(-_WIDEST_LOOK, _WIDEST_LOOK)
