"""A scene that runs live: its clients, its trackers, and the takes that it plays and records."""

import ipaddress
import os
import secrets
import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

import msgspec

from autorig.errors import AutorigError, InputError
from autorig.formats.rig_folder import load_rig
from autorig.formats.takes import record, recording
from autorig.motion.clip import Clip
from autorig.rig.record import Rig
from autorig.stage import actions
from autorig.stage.packets import vmc_packet
from autorig.stage.preparing import SLOW, Sources
from autorig.stage.replay import Take
from autorig.stage.scene import TICKS, Message, Scene
from autorig.stage.server import Client, Server, bound_socket
from autorig.stage.trackers import Tracker

TOKEN_VARIABLE = "AUTORIG_STAGE_TOKEN"
_TIME_FOR_TOKEN = 5.0  # seconds


@dataclass(frozen=True, kw_only=True)
class Setup:
    host: str = "127.0.0.1"
    port: int = 0  # any that is free
    sources: Sources = field(default_factory=Sources)
    listen: Sequence[tuple[str, int, str | None]] = ()  # a tracker's kind, port and actor
    phone: str | None = None  # to greet, for iFacialMocap
    send: Sequence[tuple[str, int, str | None]] = ()  # a VMC receiver's host and port, and the actor
    record: Path | None = None
    play: Path | None = None


def cast_of(folders: Sequence[Path]) -> dict[str, Rig]:
    """By their folders' names. A name that comes again gets a number."""
    rigs: dict[str, Rig] = {}
    for folder in folders:
        stem = Path(os.path.abspath(folder)).name  # noqa: PTH100 - a link keeps its own name
        names = (stem, *(f"{stem}_{number}" for number in range(2, len(folders) + 2)))
        rigs[next(name for name in names if name not in rigs)] = load_rig(folder)
    return rigs


@contextmanager
def running(rigs: Mapping[str, Rig], setup: Setup) -> Iterator["Show"]:
    with ExitStack() as stack:
        yield Show(rigs, setup, stack)


class Show:
    """One thread owns it, and calls `advance`."""

    def __init__(self, rigs: Mapping[str, Rig], setup: Setup, stack: ExitStack) -> None:
        self.scene, self.over, self._sources = Scene(rigs), False, setup.sources
        self._take = Take(setup.play, setup.sources) if setup.play else None
        for *_, actor in (*setup.listen, *setup.send):
            self.scene.actor(actor)
        self.server = Server(setup.host, setup.port)
        stack.callback(self.server.close)
        exposed = not ipaddress.ip_address(self.server.host).is_loopback
        self.token = os.environ.get(TOKEN_VARIABLE) or (secrets.token_urlsafe(18) if exposed else "")
        self.trackers = [
            Tracker(kind, stack.enter_context(bound_socket(socket.SOCK_DGRAM, setup.host, port)), actor, setup.phone)
            for kind, port, actor in setup.listen
        ]
        self._receivers = [(stack.enter_context(_connected(host, port)), actor) for host, port, actor in setup.send]
        self._worker = ThreadPoolExecutor(1, "stage")
        stack.callback(self._worker.shutdown, wait=False, cancel_futures=True)
        self._slow: list[tuple[Client, actions.Action, Future[Clip | None]]] = []
        self._file: TextIO | None = None
        if setup.record:
            self._file = stack.enter_context(recording(setup.record, self._take.entries if self._take else []))
        if self._take:
            self._take.catch_up(self.scene)

    def run(self) -> None:
        """By the wall clock, until a client says `quit`."""
        began = time.monotonic()
        while not self.over:
            self.advance(time.monotonic() - began)
            time.sleep(max((self.scene.tick + 1) / TICKS - (time.monotonic() - began), 0) + 1e-4)

    def advance(self, seconds: float) -> None:
        """Bring the scene to this time, and answer what has come."""
        scene, before = self.scene, self.scene.tick
        while scene.tick < int(seconds * TICKS):
            scene.step()
            if self._take:
                self._take.catch_up(scene)
        for tracker in self.trackers if scene.tick > before else ():
            if frame := tracker.frame(scene.time):
                self._direct(frame, None)
        while self._slow and self._slow[0][2].done():
            client, action, work = self._slow.pop(0)
            client.waiting = False
            with _answering(client) as answer:
                answer |= self._direct(action, work.result())
        for client, line in self.server.lines(scene.time):
            self._take_line(client, line)
        self._publish(is_new=scene.tick > before)
        self.server.flush()

    def _take_line(self, client: Client, line: bytes) -> None:
        with _answering(client) as answer:
            request = actions.request_of(line)
            if isinstance(request, actions.Hello):
                client.trusted |= secrets.compare_digest(request.token.encode(), self.token.encode())
            if self.token and not client.trusted:
                raise InputError('this stage wants its token first: {"do": "hello", "token": "..."}.')
            request.actor = request.actor or client.actor
            self.scene.actor(request.actor)
            answer |= self._answer(client, request)
        if self.token and not client.trusted:
            self.server.drop(client)

    def _answer(self, client: Client, request: actions.Request) -> Message:
        scene = self.scene
        match request:
            case actions.Action() if isinstance(request, SLOW):
                client.waiting = True
                self._slow.append((client, request, self._worker.submit(self._sources.clip, request)))
            case actions.Action():
                return self._direct(request, None)
            case actions.Get():
                return scene.told(request.actor)
            case actions.Hello():
                client.actor = request.actor
            case actions.Subscribe():
                client.wants, client.actor = tuple(request.to), request.actor
            case actions.Describe():
                cast = {
                    name: {"place": each.place(scene.time).tolist(), "gestures": each.gesture_names}
                    for name, each in scene.actors.items()
                }
                return {
                    "time": scene.time,
                    "actors": cast,
                    "cameras": list(scene.cameras.named),
                    "camera": scene.cameras.chosen,
                }
            case actions.Track():
                if not (
                    own := [each for each in self.trackers if scene.actor(each.actor) is scene.actor(request.actor)]
                ):
                    raise InputError("this actor has no tracker. Start the stage with --listen.")
                for tracker in own:
                    tracker.adjust(request)
            case actions.Quit():
                self.over = True
        return {}

    def _direct(self, action: actions.Action, clip: Clip | None) -> Message:
        action.actor = action.actor or next(iter(self.scene.actors))  # a take may be played with another cast
        answer = self.scene.direct(action, clip)
        if self._file:
            record(self._file, (self.scene.time, msgspec.to_builtins(action)))
        return answer

    def _publish(self, *, is_new: bool) -> None:
        scene, frames = self.scene, dict[str, Message]()

        def frame(name: str) -> Message:
            return frames.get(name) or frames.setdefault(name, {"event": "frame", "actor": name, **scene.told(name)})

        for client in list(self.server.clients):
            if self.token and not client.trusted and scene.time - client.since > _TIME_FOR_TOKEN:
                self.server.drop(client)
            for event in scene.events if "events" in client.wants else ():
                client.send(event)
            for name in (
                ([client.actor] if client.actor else scene.actors) if is_new and "frames" in client.wants else ()
            ):
                client.send(frame(name), may_miss=True)
        scene.events.clear()
        for udp, actor in self._receivers if is_new else ():
            told = frame(actor or next(iter(scene.actors)))
            with suppress(OSError):  # nobody listens yet
                udp.send(vmc_packet(told["shapes"], told["faps"]))


@contextmanager
def _answering(client: Client) -> Iterator[Message]:
    """Whatever goes wrong with a request is its answer, and the show goes on."""
    answer: Message = {"ok": True}
    try:
        yield answer
    except Exception as error:
        client.send({"ok": False, "error": str(error) if isinstance(error, AutorigError) else f"unexpected {error!r}"})
    else:
        if not client.waiting:
            client.send(answer)


def _connected(host: str, port: int) -> socket.socket:
    try:
        family, kind, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)[0]
        udp = socket.socket(family, kind)
        udp.connect(address)
    except (OSError, OverflowError, UnicodeError) as error:
        raise InputError(f"cannot send to {host}, port {port} ({error}). Check the address.") from error
    udp.setblocking(False)
    return udp
