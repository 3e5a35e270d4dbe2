"""The stage's named cameras, and the view that they give."""

from collections.abc import Mapping

import numpy as np

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.render.view import View
from autorig.stage.actions import Camera, Cut
from autorig.stage.actor import Actor, Change

WIDE = "wide"
_MOST = 200


class Cameras:
    """At first there is one on all the actors, and one on each face, under that actor's name."""

    def __init__(self, actors: Mapping[str, Actor]) -> None:
        self._actors = actors
        everything = np.vstack([each.rig.vertices[each.rig.mesh.corners] + each.place(0) for each in actors.values()])
        x, y, z = ((everything.min(0) + everything.max(0)) / 2).tolist()
        self.named = {name: Camera(name=name, follow=name, at=(0, -3, 0)) for name in actors}
        self.named[WIDE] = Camera(name=WIDE, at=(x, y, z), height=1.1 * float(np.ptp(everything, axis=0)[:2].max()))
        self.chosen = WIDE
        self._travel = Change(np.zeros(6), np.zeros(6))

    def define(self, camera: Camera) -> None:
        if camera.follow is not None and camera.follow not in self._actors:
            raise InputError(f"there is no actor {camera.follow!r} to follow.")
        if len(self.named) >= _MOST and camera.name not in self.named:
            raise InputError(f"there are {_MOST} cameras already. Use one of their names.")
        self.named[camera.name] = camera

    def cut(self, action: Cut, time: float) -> None:
        if action.camera not in self.named:
            raise InputError(f"there is no camera {action.camera!r}. Choose from {', '.join(self.named)}.")
        self._travel, self.chosen = Change(self._numbers(time), np.zeros(6), time, action.seconds), action.camera

    def view(self, time: float) -> View:
        numbers = self._numbers(time)
        return View(numbers[:3], *numbers[3:].tolist())

    def _numbers(self, time: float) -> Floats:
        """(6,) the centre, height, yaw and pitch."""
        camera, travel = self.named[self.chosen], self._travel
        centre = np.array(camera.at) + (self._actors[camera.follow].place(time) if camera.follow else 0)
        return Change(
            travel.before, np.r_[centre, camera.height, camera.yaw, camera.pitch], travel.start, travel.seconds
        ).at(time)
