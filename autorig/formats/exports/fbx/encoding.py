"""A tree of FBX records as the bytes of a binary or an ASCII file."""

import base64
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autorig.formats.meshes.fbx.nodes import ARRAYS, MAGIC, SCALARS, WIDE_FROM, Node, Packed, Raw, Word

# The SDK checks that a file's id, its time of creation and its footer belong together. These three do.
FILE_ID, CREATED = bytes.fromhex("28b32aebb624ccc2bfc8b02aa92bfcf1"), b"1970-01-01 10:00:00:000"
_FOOTER_ID, _END = bytes.fromhex("fabcab09d0c8d466b176fb831cf7267e"), bytes.fromhex("f85a8c6adef5d97eece90ce3758f290b")
_SCALAR_KINDS = {np.dtype(dtype): kind for kind, dtype in SCALARS.items()}
_ARRAY_KINDS = {np.dtype(dtype): kind for kind, dtype in ARRAYS.items()}
_SMALLEST_DEFLATED = 128  # bytes
_ALWAYS_LISTS = ("AnimationStack", "AnimationLayer")  # the SDK wants their empty lists of children closed


def to_binary(root: Node) -> bytes:
    version = int(root.values[0])
    header = "<QQQB" if version >= WIDE_FROM else "<IIIB"
    data = bytearray(MAGIC + struct.pack("<I", version))

    def write(node: Node) -> None:
        start, name = len(data), node.name.encode("latin-1")
        fixed: dict[str, list[Any]] = {"FileId": [Raw(FILE_ID)], "CreationTime": [CREATED]}
        values = b"".join(map(_packed, fixed.get(node.name, node.values)))
        data.extend(bytes(struct.calcsize(header)) + name + values)
        for child in node.children:
            write(child)
        if node.children or not node.values or node.name in _ALWAYS_LISTS:
            data.extend(bytes(struct.calcsize(header)))
        struct.pack_into(header, data, start, len(data), len(node.values), len(values), len(name))

    for child in root.children:
        write(child)
    data.extend(bytes(struct.calcsize(header)) + _FOOTER_ID + bytes(4))
    return bytes(data + bytes(-len(data) % 16 or 16) + struct.pack("<I", version) + bytes(120) + _END)


def _packed(value: Any) -> bytes:
    if isinstance(value, np.ndarray):
        plain = value.tobytes()
        deflated = len(plain) >= _SMALLEST_DEFLATED
        value = Packed(_ARRAY_KINDS[value.dtype], value.size, deflated, zlib.compress(plain, 3) if deflated else plain)
    if isinstance(value, Packed):
        return value.kind + struct.pack("<III", value.count, value.deflated, len(value.data)) + value.data
    if isinstance(value, bytes):
        return (b"R" if isinstance(value, Raw) else b"S") + struct.pack("<I", len(value)) + value
    return bytes(_SCALAR_KINDS[value.dtype] + value.tobytes())


def to_text(root: Node) -> bytes:
    major, minor = divmod(int(root.values[0]) // 100, 10)
    lines = [line for child in root.children for line in _lines(child, "")]
    return "\n".join([f"; FBX {major}.{minor}.0 project file", *lines, ""]).encode()


def _lines(node: Node, indent: str) -> Iterator[str]:
    if node.values and isinstance(array := node.values[0], np.ndarray):
        yield f"{indent}{node.name}: *{array.size} {{\n{indent}\ta: {_listed(array)}\n{indent}}}"
        return
    lead = ", " if node.name == "Content" else ""
    opens = bool(node.children) or not node.values or node.name in _ALWAYS_LISTS
    yield f"{indent}{node.name}: {lead}{', '.join(map(_spelled, node.values))}" + " {" * opens
    for child in node.children:
        yield from _lines(child, indent + "\t")
    if opens:
        yield indent + "}"


def _listed(array: NDArray[Any]) -> str:
    whole = bool((array == np.rint(array)).all() and np.abs(array).max(initial=0) < 2**63)
    return ",".join(map(repr, (array.astype(np.int64) if whole else array).ravel().tolist()))


def _spelled(value: Any) -> str:
    if isinstance(value, Word):
        return value.decode()
    if isinstance(value, bytes):
        return (
            '"' + (base64.b64encode(value) if isinstance(value, Raw) else value).decode().replace('"', "&quot;") + '"'
        )
    return "FT"[bool(value)] if isinstance(value, np.bool_) else repr(value.item())
