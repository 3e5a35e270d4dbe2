"""The binary side of glTF 2.0: buffer views, accessors and the GLB file around them."""

import json
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from autorig.arrays import Floats, Integers

Json = dict[str, Any]

_FLOAT, _UNSIGNED_BYTE, _UNSIGNED_SHORT, _UNSIGNED_INT = 5126, 5121, 5123, 5125
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_VERTEX_DATA, _INDEX_DATA = 34962, 34963


@dataclass
class Container:
    """A glTF document and its one buffer, as they grow. Each `add` returns the index of what it added."""

    document: Json
    buffer: bytearray = field(default_factory=bytearray)

    def add(self, kind: str, entry: Json) -> int:
        entries = self.document.setdefault(kind, [])
        entries.append(entry)
        return len(entries) - 1

    def use(self, *extensions: str, required: bool = False) -> None:
        for key in ("extensionsUsed", "extensionsRequired")[: 1 + required]:
            self.document[key] = list(dict.fromkeys([*self.document.get(key, []), *extensions]))

    def add_view(self, data: bytes, target: int | None = None) -> int:
        view = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": len(data)}
        self.buffer += data
        self.buffer += bytes(-len(data) % 4)
        return self.add("bufferViews", view | ({"target": target} if target else {}))

    def add_numbers(self, values: Floats, *, bounded: bool = False, target: int | None = None) -> int:
        """An accessor of (N, 1 to 4 or 16) values."""
        stored = values.astype("<f4")
        accessor = {"componentType": _FLOAT, "type": _TYPES[values.shape[1]], "count": len(values)}
        accessor["bufferView"] = self.add_view(stored.tobytes(), target)
        return self.add("accessors", accessor | (_bounds(stored, with_zero=False) if bounded else {}))

    def add_attribute(self, values: Floats, *, bounded: bool = False) -> int:
        """An accessor of (N, 2 to 4) values, one for each vertex."""
        return self.add_numbers(values, bounded=bounded, target=_VERTEX_DATA)

    def add_whole_attribute(self, values: Integers, *, normalized: bool = False) -> int:
        """An accessor of (N, 4) unsigned bytes or shorts, one for each vertex."""
        component = _UNSIGNED_BYTE if values.itemsize == 1 else _UNSIGNED_SHORT
        accessor = {"componentType": component, "type": "VEC4", "count": len(values), "normalized": normalized}
        return self.add("accessors", accessor | {"bufferView": self.add_view(values.tobytes(), _VERTEX_DATA)})

    def add_triangles(self, triangles: Integers) -> int:
        component, data = _packed_indices(triangles)
        view = self.add_view(data, _INDEX_DATA)
        return self.add(
            "accessors", {"bufferView": view, "componentType": component, "type": "SCALAR", "count": triangles.size}
        )

    def add_sparse(self, count: int, rows: Integers, values: Floats) -> int:
        """An accessor of (count, 3) values that are zero but in these ascending rows: one at least."""
        stored = values.astype("<f4")
        component, data = _packed_indices(rows)
        sparse = {
            "count": len(rows),
            "indices": {"bufferView": self.add_view(data), "componentType": component},
            "values": {"bufferView": self.add_view(stored.tobytes())},
        }
        accessor = {"componentType": _FLOAT, "type": "VEC3", "count": count, "sparse": sparse}
        return self.add("accessors", accessor | _bounds(stored, with_zero=len(rows) < count))

    def write(self, path: Path) -> None:
        document = self.document | {"buffers": [{"byteLength": len(self.buffer)}]}
        text = json.dumps(document, separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode(
            "utf-8", "replace"
        )
        text += b" " * (-len(text) % 4)
        with path.open("wb") as file:
            file.write(struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(self.buffer), len(text), b"JSON"))
            file.write(text + struct.pack("<I4s", len(self.buffer), b"BIN\0"))
            file.write(self.buffer)


def _packed_indices(indices: Integers) -> tuple[int, bytes]:
    if indices.max() < 0xFFFF:  # that value itself restarts a strip
        return _UNSIGNED_SHORT, indices.astype("<u2").tobytes()
    return _UNSIGNED_INT, indices.astype("<u4").tobytes()


def _bounds(values: Floats, *, with_zero: bool) -> Json:
    columns = np.ascontiguousarray(values.T)
    low, high = columns.min(1), columns.max(1)
    if with_zero:
        low, high = np.minimum(low, 0), np.maximum(high, 0)
    return {"min": low.tolist(), "max": high.tolist()}
