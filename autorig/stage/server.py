"""Lines in and out over TCP. Nothing here ever waits for a client."""

import json
import re
import selectors
import socket
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from autorig.errors import InputError

LONGEST_LINE, MOST_CLIENTS = 1024**2, 64
_BEHIND, _MOST_UNSENT = 256 * 1024, 4 * 1024**2  # bytes at which a client misses frames, and at which it is dropped
_LINES_A_TURN = 10
_HTTP = re.compile(rb"[A-Z]{3,20} \S+ HTTP/")


@dataclass(eq=False)
class Client:
    """Without a connection it is one in this process, which fills and empties the buffers itself."""

    connection: socket.socket | None
    trusted: bool
    since: float = 0.0
    actor: str | None = None
    wants: tuple[str, ...] = ()
    waiting: bool = False  # for the answer to a slow request, before which no other line is read
    finished: bool = False  # it will send no more
    unread: bytearray = field(default_factory=bytearray)
    unsent: bytearray = field(default_factory=bytearray)

    def send(self, message: dict[str, Any], *, may_miss: bool = False) -> None:
        if not (may_miss and len(self.unsent) > _BEHIND):
            self.unsent += json.dumps(message).encode() + b"\n"


def bound_socket(kind: socket.SocketKind, host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=kind)[0]
        made = (
            socket.create_server(address[:2], family=family)
            if kind == socket.SOCK_STREAM
            else socket.socket(family, kind)
        )
        if kind != socket.SOCK_STREAM:
            made.bind(address)
    except (OSError, OverflowError, UnicodeError) as error:
        raise InputError(f"cannot listen on {host}, port {port} ({error}). Choose another.") from error
    made.setblocking(False)
    return made


class Server:
    def __init__(self, host: str, port: int) -> None:
        self._listener = bound_socket(socket.SOCK_STREAM, host, port)
        self.host, self.port = self._listener.getsockname()[:2]
        self.clients: list[Client] = []
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._listener, selectors.EVENT_READ)

    def lines(self, time: float) -> Iterator[tuple[Client, bytes]]:
        """A few of each client's, in turn."""
        for key, _ in self._selector.select(0):
            self._accept(time) if key.data is None else self._receive(key.data)
        for client in list(self.clients):
            for _ in range(_LINES_A_TURN):
                if client.waiting or client not in self.clients or (end := client.unread.find(b"\n")) < 0:
                    break
                line = bytes(client.unread[:end]).removeprefix(b"\xef\xbb\xbf")
                del client.unread[: end + 1]
                if _HTTP.match(line):  # any web page can send one, with actions in its body
                    self.drop(client)
                elif line.strip():
                    yield client, line
            if len(client.unread) > LONGEST_LINE and b"\n" not in client.unread:
                client.send({"ok": False, "error": f"the line is over the limit of {LONGEST_LINE} bytes."})
                self.drop(client)

    def flush(self) -> None:
        for client in list(self.clients):
            done = client.finished and not (client.waiting or client.wants or b"\n" in client.unread)
            if not _sent(client) or len(client.unsent) > _MOST_UNSENT or (done and not client.unsent):
                self.drop(client)

    def drop(self, client: Client) -> None:
        if client in self.clients and client.connection:
            _sent(client)
            self.clients.remove(client)
            if not client.finished:
                self._selector.unregister(client.connection)
            client.connection.close()

    def close(self) -> None:
        for client in list(self.clients):
            self.drop(client)
        self._selector.close()
        self._listener.close()

    def _accept(self, time: float) -> None:
        try:
            connection = self._listener.accept()[0]
            connection.setblocking(False)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        except OSError:
            return
        self.clients.append(client := Client(connection, trusted=False, since=time))
        self._selector.register(connection, selectors.EVENT_READ, client)
        if len(self.clients) > MOST_CLIENTS:
            client.send({"ok": False, "error": f"the stage has its limit of {MOST_CLIENTS} clients."})
            self.drop(client)

    def _receive(self, client: Client) -> None:
        if client.connection is None or len(client.unread) > LONGEST_LINE:
            return
        try:
            data = client.connection.recv(LONGEST_LINE // 4)
        except BlockingIOError:
            return
        except OSError:
            self.drop(client)
            return
        client.unread += data
        if not data:
            client.finished = True
            self._selector.unregister(client.connection)


def _sent(client: Client) -> bool:
    """Sends what it can. False if the client has gone."""
    try:
        if client.unsent and client.connection:
            del client.unsent[: client.connection.send(client.unsent)]
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return True
