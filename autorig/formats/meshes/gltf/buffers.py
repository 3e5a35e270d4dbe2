"""The container of a glTF 2.0 file: its JSON, its buffers, and the arrays in them."""

import base64
import json
import re
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.text import quoted, text_in
from autorig.formats.meshes.images import find_file

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_MOST_GROWTH = 2000  # meshopt shrinks nothing by more than half of this
_BUFFER_ENDINGS = (".bin", ".glbin", ".glbuf")
DRACO, MESHOPT = "KHR_draco_mesh_compression", ("EXT_meshopt_compression", "KHR_meshopt_compression")
# What is read, or changes neither the place nor the colour of a surface.
_UNDERSTOOD = re.compile(
    rf"{DRACO}|(EXT|KHR)_meshopt_compression|KHR_mesh_quantization|KHR_node_\w+|KHR_animation_pointer|KHR_xmp\w*"
    r"|(KHR|EXT)_(materials|texture|lights)_\w+|MSFT_(lod|texture_dds)|VRM\w*"
)


@dataclass
class Gltf:
    """A file's parts. A damaged one raises the errors of plain lookups, such as KeyError, for the caller to report."""

    path: Path
    tree: dict[str, Any]
    binary: bytes  # a GLB's own buffer
    _buffers: dict[int, bytes] = field(default_factory=dict)
    _views: dict[int, bytes] = field(default_factory=dict)  # those that were compressed
    _decoded: dict[int, Floats] = field(default_factory=dict)  # by accessor: what Draco holds

    def item(self, kind: str, index: int) -> Any:
        """An entry of a top-level list, such as "nodes"."""
        if index < 0:
            raise IndexError(kind)
        return self.tree[kind][index]

    def view(self, index: int) -> memoryview:
        """The bytes of a buffer view."""
        view = self.item("bufferViews", index)
        packed = next((view["extensions"][name] for name in MESHOPT if name in view.get("extensions", ())), None)
        if packed is None:
            return self._stored(view)
        if index not in self._views:
            import meshopt

            count, stride = int(packed["count"]), int(packed["byteStride"])
            limits.check_unpacked(self.path, count * stride + sum(map(len, self._views.values())))
            if min(count, stride) < 1 or count * stride > _MOST_GROWTH * len(data := bytes(self._stored(packed))):
                raise ValueError(count)
            rows = meshopt.decode_gltf_buffer(data, count, stride, packed["mode"], packed.get("filter"))
            self._views[index] = (rows if packed["mode"] == "ATTRIBUTES" else rows.astype(f"<u{stride}")).tobytes()
        return memoryview(self._views[index])

    def unpack(self, primitive: dict[str, Any]) -> None:
        """Decode a primitive's Draco data, if it has any, so that `array` can give it."""
        packed = primitive.get("extensions", {}).get(DRACO)
        if packed is None or primitive["attributes"]["POSITION"] in self._decoded:
            return
        import DracoPy

        try:
            decoded = DracoPy.decode(bytes(self.view(packed["bufferView"])))
        except DracoPy.FileTypeException:
            raise ValueError(DRACO) from None
        for name, number in packed["attributes"].items():
            self._decoded[primitive["attributes"][name]] = np.array(
                decoded.get_attribute_by_unique_id(number)["data"], float
            )
        self._decoded[primitive["indices"]] = np.array(decoded.faces, float).reshape(-1, 1)

    def buffer(self, index: int) -> bytes:
        if index not in self._buffers:
            self._buffers[index] = self._load(self.item("buffers", index).get("uri"))
        return self._buffers[index]

    def _stored(self, view: dict[str, Any]) -> memoryview:
        return memoryview(self.buffer(view["buffer"]))[view.get("byteOffset", 0) :][: view["byteLength"]]

    def array(self, index: int) -> Floats:
        """(N, K) values of an accessor."""
        accessor = self.item("accessors", index)
        shape, kind = (accessor["count"], _WIDTHS[accessor["type"]]), accessor["componentType"]
        values = self._decoded[index].copy() if index in self._decoded else self._table(accessor, shape, kind)
        if sparse := accessor.get("sparse"):
            rows = self._table(sparse["indices"], (sparse["count"], 1), sparse["indices"]["componentType"])
            values[rows[:, 0].astype(np.int64)] = self._table(sparse["values"], (sparse["count"], shape[1]), kind)
        return np.maximum(values / np.iinfo(_COMPONENTS[kind]).max, -1) if accessor.get("normalized") else values

    def _table(self, place: dict[str, Any], shape: tuple[int, int], kind: int) -> Floats:
        if not 0 <= shape[0] <= 3 * limits.TRIANGLES:
            raise ValueError(shape)
        if "bufferView" not in place:
            limits.check_scene(self.path, vertices=shape[0])
            return np.zeros(shape)
        dtype = np.dtype(_COMPONENTS[kind])
        stride = max(self.item("bufferViews", place["bufferView"]).get("byteStride", 0), dtype.itemsize * shape[1])
        data = self.view(place["bufferView"])[place.get("byteOffset", 0) :]
        if len(data) < stride * (shape[0] - 1) + dtype.itemsize * shape[1]:
            raise ValueError(shape)
        return np.ndarray(shape, dtype, data, strides=(stride, dtype.itemsize)).astype(np.float64)

    def _load(self, uri: str | None) -> bytes:
        if uri is None:
            return self.binary
        if uri.startswith("data:"):
            return embedded(uri)
        name = unquote(uri).replace("\\", "/")
        if not name.lower().endswith(_BUFFER_ENDINGS):
            raise InputError(f"{self.path}: the buffer {quoted(name)} is not a .bin file. Export the head as GLB.")
        outside = name.startswith("/") or ":" in name or ".." in name.split("/")
        found = find_file(self.path.parent, name.rpartition("/")[2] if outside else name)
        if found is None:
            raise InputError(f"{self.path}: the buffer {quoted(name)} was not found. Put it beside this file.")
        return limits.read_bytes(found, "mesh", limits.MESH_BYTES)


def embedded(uri: str) -> bytes:
    """The bytes of a `data:` URI."""
    return base64.b64decode(uri.partition(",")[2])


def _number(text: str) -> float:
    """Some exporters write indices as `1.0`."""
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def open_gltf(path: Path, data: bytes) -> Gltf:
    """The parts of a .gltf or .glb file."""
    binary, version = b"", 2
    if data.startswith(b"glTF"):
        version, _, length = struct.unpack_from("<III", data, 4)
        data, binary = data[20 : 20 + length], data[28 + length :]
    tree = json.loads(text_in(data), parse_float=_number) if version == 2 else {"asset": {"version": version}}
    if not (stated := str(tree["asset"]["version"])).startswith("2"):
        raise InputError(f"{path}: glTF version {quoted(stated)} is not read. Export the head as glTF 2.0.")
    for name in tree.get("extensionsRequired", ()):
        if not _UNDERSTOOD.fullmatch(name):
            raise InputError(f"{path}: it needs the extension {quoted(name)}, which is not read. Export it without.")
    return Gltf(path, tree, binary)
