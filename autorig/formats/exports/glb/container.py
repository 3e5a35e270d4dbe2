"""The binary side of glTF 2.0: buffer views, accessors and the GLB file around them."""

import json
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from autorig.arrays import Floats, Integers

Json = dict[str, Any]

_FLOAT, _UNSIGNED_SHORT, _UNSIGNED_INT = 5126, 5123, 5125
_COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123}
_MESHOPT = "EXT_meshopt_compression"
_SPARSE_UNDER = 0.8  # the share of moving vertices under which listing them takes less room
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_VERTEX_DATA, _INDEX_DATA = 34962, 34963


@dataclass
class Container:
    """A glTF document and its one buffer, as they grow. Each `add` returns the index of what it added."""

    document: Json
    compressed: bool = False  # whether triangles and whole attributes go through meshopt
    _unpacked: int = 0  # the bytes that those stand for
    _pieces: list[bytes] = field(default_factory=list)  # of the buffer, which is never held in one block as it grows
    _length: int = 0

    def add(self, kind: str, entry: Json) -> int:
        entries = self.document.setdefault(kind, [])
        entries.append(entry)
        return len(entries) - 1

    def use(self, *extensions: str, required: bool = False) -> None:
        for key in ("extensionsUsed", "extensionsRequired")[: 1 + required]:
            self.document[key] = list(dict.fromkeys([*self.document.get(key, []), *extensions]))

    def add_bytes(self, data: bytes) -> int:
        """Returns where in the buffer they start."""
        start, padding = self._length, bytes(-len(data) % 4)
        self._pieces += [data, padding]
        self._length += len(data) + len(padding)
        return start

    def add_view(self, data: bytes, target: int | None = None) -> int:
        view = {"buffer": 0, "byteOffset": self.add_bytes(data), "byteLength": len(data)}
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

    def add_whole_attribute(self, values: Integers, *, normalized: bool = False, bounded: bool = False) -> int:
        """An accessor of (N, 2 to 4) bytes or shorts, one for each vertex."""
        accessor = {
            "componentType": _COMPONENTS[values.dtype.name],
            "type": _TYPES[values.shape[1]],
            "count": len(values),
        }
        rows = np.pad(values, ((0, 0), (0, -values.shape[1] % (4 // values.itemsize))))
        accessor |= {"normalized": normalized, "bufferView": self._add_rows(rows, "ATTRIBUTES", _VERTEX_DATA)}
        if rows.shape != values.shape:
            self.document["bufferViews"][-1]["byteStride"] = rows[0].nbytes
        return self.add("accessors", accessor | (_bounds(values, with_zero=False) if bounded else {}))

    def add_triangles(self, triangles: Integers) -> int:
        component, indices = _packed_indices(triangles)
        view = self._add_rows(indices.ravel(), "TRIANGLES", _INDEX_DATA)
        return self.add(
            "accessors", {"bufferView": view, "componentType": component, "type": "SCALAR", "count": triangles.size}
        )

    def _add_rows(self, rows: Integers, mode: str, target: int) -> int:
        if not self.compressed:
            return self.add_view(rows.tobytes(), target)
        import meshopt

        index = self.add_view(meshopt.encode_gltf_buffer(rows if rows.ndim > 1 else rows.astype(np.uint32), mode))
        packed = self.document["bufferViews"][index] | {"mode": mode, "count": len(rows), "byteStride": rows[0].nbytes}
        view = {"buffer": 1, "byteOffset": self._unpacked, "byteLength": rows.nbytes, "target": target}
        self.document["bufferViews"][index] = view | {"extensions": {_MESHOPT: packed}}
        self._unpacked += rows.nbytes + -rows.nbytes % 4
        return index

    def add_offsets(self, offsets: Floats) -> int:
        """An accessor of (N, 3) values for a target, sparse if that is smaller."""
        moved = np.flatnonzero(offsets.any(1)) if offsets.any() else np.zeros(1, np.int64)
        if len(moved) < _SPARSE_UNDER * len(offsets):
            return self.add_sparse(len(offsets), moved, offsets[moved])
        return self.add_attribute(offsets, bounded=True)

    def add_sparse(self, count: int, rows: Integers, values: Floats) -> int:
        """An accessor of (count, 3) values that are zero but in these ascending rows: one at least."""
        stored = values.astype("<f4")
        component, indices = _packed_indices(rows)
        sparse = {
            "count": len(rows),
            "indices": {"bufferView": self.add_view(indices.tobytes()), "componentType": component},
            "values": {"bufferView": self.add_view(stored.tobytes())},
        }
        accessor = {"componentType": _FLOAT, "type": "VEC3", "count": count, "sparse": sparse}
        return self.add("accessors", accessor | _bounds(stored, with_zero=len(rows) < count))

    def encoded(self) -> bytes:
        return b"".join([self._preamble(), *self._pieces])

    def _preamble(self) -> bytes:
        first, *others = self.document.get("buffers", [{}])
        others += [{"byteLength": self._unpacked, "extensions": {_MESHOPT: {"fallback": True}}}] * self.compressed
        document = self.document | {"buffers": [first | {"byteLength": self._length}, *others]}
        text = json.dumps(document, separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode(
            "utf-8", "replace"
        )
        text += b" " * (-len(text) % 4)
        header = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + self._length, len(text), b"JSON")
        return b"".join([header, text, struct.pack("<I4s", self._length, b"BIN\0")])

    def write(self, path: Path) -> None:
        with path.open("wb") as file:
            file.writelines([self._preamble(), *self._pieces])


def _packed_indices(indices: Integers) -> tuple[int, Integers]:
    if indices.max() < 0xFFFF:  # that value itself restarts a strip
        return _UNSIGNED_SHORT, indices.astype("<u2")
    return _UNSIGNED_INT, indices.astype("<u4")


def _bounds(values: Floats | Integers, *, with_zero: bool) -> Json:
    columns = np.ascontiguousarray(values.T)
    low, high = columns.min(1), columns.max(1)
    if with_zero:
        low, high = np.minimum(low, 0), np.maximum(high, 0)
    return {"min": low.tolist(), "max": high.tolist()}
