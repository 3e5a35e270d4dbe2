"""A client of the stage."""

import json
import socket
from collections import deque
from typing import Any, Self

from autorig.defaults import STAGE_PORT
from autorig.errors import AutorigError, InputError


class StageClient:
    """Directs a running `autorig stage`. With an `actor`, every action that names none is that actor's.

    with autorig.StageClient() as stage:
        stage.do("say", text="Good morning")
    """

    def __init__(
        self, port: int = STAGE_PORT, *, host: str = "127.0.0.1", actor: str | None = None, token: str = ""
    ) -> None:
        try:
            self._socket = socket.create_connection((host, port))
        except OSError as error:
            raise AutorigError(f"no stage answers at {host}, port {port} ({error}). Start `autorig stage`.") from error
        self._lines = self._socket.makefile("rb")
        self._events: deque[dict[str, Any]] = deque(maxlen=10_000)
        self.do("hello", actor=actor, token=token)

    def do(self, verb: str, **fields: Any) -> dict[str, Any]:
        """The stage's answer. Raises InputError if it refuses."""
        try:
            self._socket.sendall(json.dumps({"do": verb, **fields}).encode() + b"\n")
        except OSError as error:
            raise AutorigError("the stage has closed the connection.") from error
        while "event" in (message := self._next()):
            self._events.append(message)
        if not message.pop("ok"):
            raise InputError(message["error"])
        return message

    def event(self) -> dict[str, Any]:
        """Waits for the next frame or event, after `do("subscribe")`."""
        return self._events.popleft() if self._events else self._next()

    def close(self) -> None:
        self._lines.close()
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _next(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._lines.readline()))
        except (OSError, ValueError) as error:
            raise AutorigError("the stage has closed the connection.") from error
