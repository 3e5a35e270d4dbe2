"""The scene and its clock. What it shows at a tick follows from the actions and their ticks alone."""

import heapq
import itertools
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.formats.characters.gestures import skeleton_of
from autorig.mesh.record import Mesh, join
from autorig.motion import layers
from autorig.motion.clip import Clip
from autorig.motion.mixer import mixed_piece
from autorig.mpeg4.faps import FAPS
from autorig.rig.record import Rig
from autorig.rig.tints import tint_of
from autorig.stage import actions
from autorig.stage.actor import Actor
from autorig.stage.cameras import Cameras

TICKS = 60  # a second
_MOST_WAITING = 5000
_GAP = 12.0  # cm between the actors at the start
Message = dict[str, Any]


class Scene:
    rate = 44_100  # of its sound

    def __init__(self, rigs: Mapping[str, Rig]) -> None:
        widths = np.array([np.ptp(rig.vertices[rig.mesh.corners, 0]) + _GAP for rig in rigs.values()])
        places = np.cumsum(widths) - (widths + widths.sum()) / 2
        self.actors = {
            name: Actor(rig, skeleton_of(rig), np.array([x, 0, 0]))
            for (name, rig), x in zip(rigs.items(), places, strict=True)
        }
        self.cameras, self.tick = Cameras(self.actors), 0
        self.events: list[Message] = []  # since they were last taken
        self._waiting: list[tuple[int, int, actions.Action, Clip | None]] = []
        self._order = itertools.count()

    @property
    def time(self) -> float:
        return self.tick / TICKS

    @property
    def busy(self) -> bool:
        """Whether anything that has an end is still to end."""
        cues = (cue for actor in self.actors.values() for cue in actor.mixer.cues.values())
        return bool(self._waiting) or any(cue.end < math.inf for cue in cues)

    def actor(self, name: str | None) -> Actor:
        if name is not None and name not in self.actors:
            raise InputError(f"there is no actor {name!r}. Choose from {', '.join(self.actors)}.")
        return self.actors[name or next(iter(self.actors))]

    def direct(self, action: actions.Action, clip: Clip | None = None) -> Message:
        """Do it now, or when it says. `clip` is what `Sources.clip` gave for it. Returns what there is to tell."""
        self.actor(action.actor)
        first = action.delay + (0 if action.word is None else self._until_word(action, action.word))
        if len(self._waiting) + action.repeat > _MOST_WAITING:
            raise InputError(f"{_MOST_WAITING} actions are waiting already. Send this one later.")
        ticks = [self.tick + round((first + turn * action.every) * TICKS) for turn in range(action.repeat)]
        answer = self._do(action, clip) if ticks[0] == self.tick else {}
        for tick in ticks[ticks[0] == self.tick :]:
            heapq.heappush(self._waiting, (max(tick, self.tick + 1), next(self._order), action, clip))
        return {"time": ticks[0] / TICKS, **answer}

    def step(self) -> None:
        self.tick += 1
        for name, actor in self.actors.items():
            for start, clip in actor.speeches.values():
                begun = (each for each in clip.words if self.time - 1 / TICKS < start + each.start <= self.time)
                self.events += [
                    {"event": "word", "actor": name, "time": self.time, "word": each.symbol} for each in begun
                ]
            self.events += [{"event": "said", "actor": name, "time": self.time} for _ in actor.forget(self.time)]
        while self._waiting and self._waiting[0][0] <= self.tick:
            *_, action, own = heapq.heappop(self._waiting)
            try:
                self._do(action, own)
            except InputError as error:
                self.events.append({"event": "error", "time": self.time, "error": str(error)})

    def told(self, name: str | None) -> Message:
        """An actor's present frame."""
        frame = self.actor(name).frame(self.time)
        faps = {
            FAPS[number].name: round(value, 1)
            for number, value in enumerate(frame.faps.tolist())
            if value and number in FAPS
        }
        return {
            "time": self.time,
            "shapes": {key: round(float(each), 4) for key, each in frame.shapes.items()},
            "faps": faps,
        }

    @cached_property
    def mesh(self) -> Mesh:
        """All the actors as one."""

        def own(number: int, actor: Actor) -> Mesh:
            mesh = actor.rig.mesh.moved(actor.rig.vertices + actor.place(0))
            materials = tuple(replace(each, name=f"{each.name} {number}") for each in mesh.materials)
            return replace(mesh, groups=tuple(f"{each} {number}" for each in mesh.groups), materials=materials)

        return join([own(*each) for each in enumerate(self.actors.values())])

    def vertices(self) -> Floats:
        """(V, 3) of `mesh`, now."""
        return np.vstack([actor.vertices(self.time) for actor in self.actors.values()])

    def tint(self) -> Floats | None:
        """(V, 3) factors on its colours now, if anyone blushes or pales."""
        rigs = [actor.rig for actor in self.actors.values()]
        tints = [tint_of(actor.rig, actor.frame(self.time).shapes) for actor in self.actors.values()]
        if all(each is None for each in tints):
            return None
        pairs = zip(rigs, tints, strict=True)
        return np.vstack([np.ones(rig.vertices.shape, np.float32) if each is None else each for rig, each in pairs])

    def piece(self, first: int, count: int) -> Floats:
        """Of the sound of all that is playing or waiting. The sound device's thread may ask."""
        return mixed_piece(
            [cue for actor in self.actors.values() for cue in list(actor.mixer.cues.values())], self.rate, first, count
        )

    def _until_word(self, action: actions.Action, word: str) -> float:
        speeches = self.actor(action.speaker or action.actor).speeches.values()
        times = [
            start + each.start - self.time
            for start, clip in speeches
            for each in clip.words
            if each.symbol.casefold() == word.casefold()
        ]
        if not (coming := [time for time in times if time >= 0]):
            raise InputError(f"the word {word!r} is not still to be said. Send the sentence first.")
        return min(coming)

    def _do(self, action: actions.Action, clip: Clip | None) -> Message:
        actor, time = self.actor(action.actor), self.time
        match action:
            case actions.Speech() if clip:
                if action.interrupt:
                    actor.hush(time)
                start = actor.speak(clip, time)
                return {"start": start, "end": start + (clip.sound or clip).duration}
            case actions.Play() if clip:
                actor.play(clip, time, action.weight)
            case actions.Hush():
                actor.hush(time)
            case actions.Emotion():
                actor.keep("emotion", layers.Emotion(action.name, action.strength) if action.name else None, time)
            case actions.Automate():
                actor.keep("blinks", layers.Blinks(seed=action.seed) if action.blinks else None, time)
                actor.keep("idle", layers.HeadMotion(seed=action.seed) if action.idle else None, time)
            case actions.Set():
                actor.hold(action)
            case actions.Look(at=str(other)):
                actor.look(self.actor(other).place, time)
            case actions.Look(at=place):
                actor.look(None if place is None else lambda _: np.array(place, float), time)
            case actions.Turn():
                actor.turn(action, time)
            case actions.Move():
                actor.move(action, time)
            case actions.Gesture():
                actor.gesture(action, time)
            case actions.Camera():
                self.cameras.define(action)
            case actions.Cut():
                self.cameras.cut(action, time)
        return {}
