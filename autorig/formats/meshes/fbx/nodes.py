"""An FBX file as its tree of records. Damage raises the errors of plain lookups, for the caller to report."""

import base64
import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.numbers import bulk_numbers
from autorig.formats.files.text import text_in

MAGIC = b"Kaydara FBX Binary  \0\x1a\0"
WIDE_FROM = 7500  # the version from which a record's header has 64-bit numbers
NAME_END = b"\0\1"  # between an object's name and its class, in a binary file
SCALARS = {b"Y": "<i2", b"C": "?", b"Z": "i1", b"B": "u1", b"I": "<i4", b"F": "<f4", b"D": "<f8", b"L": "<i8"}
ARRAYS = {b"b": "?", b"c": "u1", b"i": "<i4", b"l": "<i8", b"f": "<f4", b"d": "<f8"}

_DEEPEST = 50
_MOST_RECORDS = 5_000_000
_TOKEN = re.compile(
    r'[\s,]+|;[^\n]*|(?P<name>[A-Za-z_][\w|]*) *:|"(?P<text>[^"]*)"|(?P<array>\*\d+\s*\{\s*(?:a *:)?(?P<items>[^}]*)\})'
    r"|(?P<numbers>[-+.\d](?:[-+.\deE\s,]*[\d.])?)|(?P<word>\w+)|(?P<brace>[{}])|(?P<stray>.)"
)


class Raw(bytes):
    """Bytes that are no text, such as an embedded image."""


class Word(bytes):
    """A bare word of an ASCII file, such as T."""


@dataclass(frozen=True)
class Packed:
    """An array as a binary file holds it."""

    kind: bytes  # a key of ARRAYS
    count: int
    deflated: bool
    data: bytes = field(repr=False)

    @property
    def size(self) -> int:
        return self.count * np.dtype(ARRAYS[self.kind]).itemsize

    def unpacked(self) -> NDArray[Any]:
        data = zlib.decompressobj().decompress(self.data, self.size + 1) if self.deflated else self.data
        return np.frombuffer(data, ARRAYS[self.kind], self.count)


@dataclass(eq=False)
class Node:
    """Text stands in `values` as bytes. A number has the numpy type that the file gives it."""

    name: str
    values: list[Any] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)

    def all(self, name: str) -> Iterator["Node"]:
        return (child for child in self.children if child.name == name)

    def first(self, name: str) -> "Node":
        """The child of this name, or an empty one."""
        return next(self.all(name), None) or Node(name)

    def text(self, place: int = 0) -> str:
        value = self.values[place] if place < len(self.values) else b""
        return text_in(value) if isinstance(value, bytes) else ""

    @property
    def count(self) -> int:
        """The length of `array`, known before it is unpacked."""
        first = self.values[0] if self.values else None
        return first.count if isinstance(first, Packed) else len(self.array())

    def array(self) -> NDArray[Any]:
        first = self.values[0] if self.values else None
        if isinstance(first, Packed):
            return first.unpacked()
        return first if isinstance(first, np.ndarray) else np.array(self.values, float)

    def content(self) -> bytes:
        """An embedded file, which ASCII holds in base64."""
        if self.values and isinstance(self.values[0], Raw):
            return bytes(self.values[0])
        return base64.b64decode(b"".join(self.values) + b"==")


def parse(path: Path, data: bytes) -> Node:
    """A root without a name, whose one value is the file's version."""
    if data.startswith(MAGIC[:18]):
        version = struct.unpack_from("<I", data, len(MAGIC))[0]
        return Node("", [version], _Binary(path, data, "<QQQB" if version >= WIDE_FROM else "<IIIB").records(27, 0)[0])
    root = _from_text(text_in(data))
    root.values = [int(root.first("FBXHeaderExtension").first("FBXVersion").values[0])]
    return root


@dataclass
class _Binary:
    path: Path
    data: bytes
    header: str
    unpacked: int = 0  # bytes that the arrays so far say that they hold
    seen: int = 0

    def records(self, at: int, depth: int, stop: int | None = None) -> tuple[list[Node], int]:
        """Those from this offset to the empty one that ends their list, and the offset after it."""
        nodes: list[Node] = []
        while stop is None or at < stop:
            end, count, _, length = struct.unpack_from(self.header, self.data, at)
            at += struct.calcsize(self.header)
            if not end:
                break
            if not at + count <= end <= (stop or len(self.data)) or depth > _DEEPEST:
                raise ValueError(end)
            if (seen := self.seen + 1) > _MOST_RECORDS:
                raise InputError(
                    f"{self.path}: it is over the limit of {_MOST_RECORDS:,} records. Export the head alone."
                )
            node, self.seen = Node(self.data[at : at + length].decode("latin-1")), seen
            at += length
            for _ in range(count):
                at = self._value(at, node.values)
            node.children, at = self.records(at, depth + 1, end)[0], end
            nodes.append(node)
        return nodes, at

    def _value(self, at: int, values: list[Any]) -> int:
        kind, at = self.data[at : at + 1], at + 1
        if kind in SCALARS:
            values.append(np.frombuffer(self.data, SCALARS[kind], 1, at)[0])
            return at + int(values[-1].itemsize)
        if kind in ARRAYS:
            count, deflated, length = struct.unpack_from("<III", self.data, at)
            values.append(Packed(kind, count, bool(deflated), self.data[at + 12 : at + 12 + length]))
            self.unpacked += values[-1].size
            limits.check_unpacked(self.path, self.unpacked)
            return int(at + 12 + length)
        length = struct.unpack_from("<I", self.data, at)[0]
        values.append({b"S": bytes, b"R": Raw}[kind](self.data[at + 4 : at + 4 + length]))
        return int(at + 4 + length)


def _from_text(text: str) -> Node:
    inside, node = [Node("")], Node("")
    for token in _TOKEN.finditer(text):
        if token["name"]:
            inside[-1].children.append(node := Node(token["name"]))
        elif token["text"] is not None:
            node.values.append(token["text"].replace("&quot;", '"').encode())
        elif token["array"]:
            node.values.append(_numbers(token["items"]))
        elif token["numbers"] and token["numbers"].count(",") > 16:  # version 6 has no mark for arrays
            node.values.append(_numbers(token["numbers"]))
        elif token["numbers"]:
            words = token["numbers"].replace(",", " ").split()
            node.values += [np.int64(word) if word.lstrip("+-").isdigit() else np.float64(word) for word in words]
        elif token["word"]:
            node.values.append(Word(token["word"].encode()))
        elif token["brace"] == "{" and len(inside) < _DEEPEST:
            inside.append(node)
        elif token["brace"] == "}" and len(inside) > 1:
            inside.pop()
        elif token["brace"]:
            raise ValueError(token[0])
    (root,) = inside
    return root


def _numbers(text: str) -> NDArray[Any]:
    """Writers break long lines, after a comma or before one."""
    words = text.replace(",", " ").encode()
    values = bulk_numbers(words, len(words.split()), np.float64)
    if values is None:
        raise ValueError(text[:20])
    return values
