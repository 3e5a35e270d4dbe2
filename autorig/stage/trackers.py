"""A tracker's datagrams as an actor's face: calibrated, mirrored and smoothed."""

import math
import socket
from contextlib import suppress

from autorig.errors import InputError
from autorig.stage import packets
from autorig.stage.actions import Track, Tracked
from autorig.stage.packets import TURNS, Values

PORTS = {"livelink": 11111, "vmc": 39539, "ifacialmocap": 49983}
_LOST_AFTER, _EASING, _GREETINGS_APART = 0.5, 0.2, 2.0  # seconds
_MOST_A_TICK, _WIDEST_TURN = 500, 160_000  # datagrams; a FAP value
_AT_REST = 0.002


class Tracker:
    def __init__(self, kind: str, udp: socket.socket, actor: str | None, phone: str | None = None) -> None:
        self.udp, self.actor, self._phone = udp, actor, phone if kind == "ifacialmocap" else None
        self._read = {"livelink": packets.read_live_link, "ifacialmocap": packets.read_ifacialmocap}.get(
            kind
        ) or packets.vmc_reader()
        self._latest: Values = {}
        self._neutral: Values = {}
        self._shown: Values = {}
        self._smoothing, self._mirror = 0.02, False
        self._heard = self._greeted = -math.inf
        self._time = 0.0

    def adjust(self, request: Track) -> None:
        if request.calibrate:
            if self._time - self._heard > _LOST_AFTER:
                raise InputError("the tracker sees no face to calibrate on.")
            self._neutral = dict(self._latest)
        self._smoothing = self._smoothing if request.smoothing is None else request.smoothing
        self._mirror = self._mirror if request.mirror is None else request.mirror

    def frame(self, time: float) -> Tracked | None:
        """None if nothing has changed."""
        with suppress(OSError):
            for _ in range(_MOST_A_TICK):
                if (values := self._read(self.udp.recv(65_535))) and all(map(math.isfinite, values.values())):
                    self._latest, self._heard = values, time
        lost, passed, self._time = time - self._heard > _LOST_AFTER, time - self._time, time
        if lost and self._phone and time - self._greeted > _GREETINGS_APART:
            self._greeted = time
            with suppress(OSError):
                self.udp.sendto(packets.GREETING, (self._phone, packets.PHONE_PORT))
        aim, lag = ({}, _EASING) if lost else (self._aim(), self._smoothing)
        kept, shown = math.exp(-passed / lag) if lag else 0, {}
        for name in {**self._shown, **aim}:
            value = aim.get(name, 0) + kept * (self._shown.get(name, 0) - aim.get(name, 0))
            if abs(value) > _AT_REST * (_WIDEST_TURN / 10 if name in TURNS else 1):
                shown[name] = round(value, 0 if name in TURNS else 4)
        if shown == self._shown:
            return None
        self._shown = shown
        faps = {name: value for name, value in shown.items() if name in TURNS}
        return Tracked(
            actor=self.actor, shapes={name: shown[name] for name in shown if name not in faps}, faps=faps, clear=True
        )

    def _aim(self) -> Values:
        aim = {}
        for name, value in self._latest.items():
            neutral = self._neutral.get(name, 0)
            if name in TURNS:
                way = -1 if self._mirror and name != TURNS[0] else 1
                aim[name] = way * min(max(value - neutral, -_WIDEST_TURN), _WIDEST_TURN)
            else:
                other = name.replace("Left", "Right") if name.endswith("Left") else name.replace("Right", "Left")
                aim[other if self._mirror else name] = min(max((value - neutral) / max(1 - neutral, 0.2), 0), 1)
        return aim
