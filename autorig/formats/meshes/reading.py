"""Read a head from a file of any known format."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.text import text_in
from autorig.formats.meshes import cyberware
from autorig.formats.meshes.gltf.reader import read_gltf
from autorig.formats.meshes.obj.reader import read_obj
from autorig.formats.meshes.off import OFF_HEADER, read_off
from autorig.formats.meshes.ply import read_ply
from autorig.formats.meshes.point_clouds import read_pcd, read_xyz
from autorig.formats.meshes.stl import is_binary_stl, read_stl
from autorig.mesh.record import Mesh

_Reader = Callable[[Path, bytes, list[str]], Mesh]

_READERS: dict[str, _Reader] = {
    ".obj": read_obj,
    ".ply": read_ply,
    ".stl": read_stl,
    ".glb": read_gltf,
    ".gltf": read_gltf,
    ".off": read_off,
    ".xyz": read_xyz,
    ".pcd": read_pcd,
    ".cy": cyberware.read_cyberware,
    ".echo": cyberware.read_cyberware,
}
MESH_ENDINGS = tuple(_READERS)

_SNIFFED = 4096  # bytes
_REMEDY = "Export the head as OBJ, PLY, STL or GLB."
_OTHER_FILES = (
    (rb"Kaydara FBX|; FBX", f"FBX is not read. {_REMEDY}"),
    (rb"BLENDER", f"Blender's own files are not read. {_REMEDY}"),
    (rb"PXR-USDC|#usda", f"USD is not read. {_REMEDY}"),
    (
        rb"PK\x03\x04|\x1f\x8b\x08|7z\xbc\xaf|Rar!",
        "this is an archive, not a mesh. Unpack it and give the mesh inside.",
    ),
    (
        rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*|\x01\xda[\0\1]",
        "this is an image, not a mesh. Give the scan it belongs to.",
    ),
    (rb"version https://git-lfs", "this is a Git LFS pointer, not the mesh. Run: git lfs pull"),
    (rb"(?i)\s*<(!doctype )?html", "this is a web page, not a mesh. Download the mesh again."),
)


@dataclass(frozen=True)
class MeshFile:
    mesh: Mesh
    notes: tuple[str, ...]  # what the user should be told, such as that a texture is missing
    sha256: str  # of the mesh file alone


def read_mesh(path: Path) -> MeshFile:
    """The mesh as the file gives it: nothing is welded, repaired or reordered."""
    data = limits.read_bytes(path, "mesh", limits.MESH_BYTES)
    notes: list[str] = []
    with np.errstate(invalid="ignore"):  # NaN in a binary file is reported by the reader, not by numpy
        mesh = _reader(path, data)(path, data, notes)
    whole = mesh.sizes >= 3
    if not whole.any():
        raise InputError(f"{path}: the file has no faces of three corners or more. Export it as a polygon mesh.")
    if not whole.all():
        notes.append(f"{path.name}: {np.count_nonzero(~whole):,} faces with under three corners were left out.")
        mesh = mesh.with_faces(whole)
    return MeshFile(mesh, tuple(dict.fromkeys(notes)), hashlib.sha256(data).hexdigest())


def _reader(path: Path, data: bytes) -> _Reader:
    """Chosen by the content, and only then by the name."""
    start = text_in(data[:_SNIFFED]).encode()
    if is_binary_stl(data):
        return read_stl
    signatures: tuple[tuple[bytes | re.Pattern[bytes], _Reader], ...] = (
        (rb"(?i)\s*ply\s", read_ply),
        (rb"glTF", read_gltf),
        (rb"(?i)\s*solid\b", read_stl),
        (OFF_HEADER, read_off),
        (cyberware.SIGNATURE, cyberware.read_cyberware),
    )
    for signature, reader in signatures:
        if re.match(signature, data[:_SNIFFED]) or re.match(signature, start):
            return reader
    for signature, message in _OTHER_FILES:
        if re.match(signature, data[:_SNIFFED]) or re.match(signature, start):
            raise InputError(f"{path}: {message}")
    if path.suffix.lower() in _READERS:
        return _READERS[path.suffix.lower()]
    if re.search(rb"(?m)^(v|mtllib)[ \t]", start):
        return read_obj
    raise InputError(f"{path}: this is not a mesh in a known format. {_REMEDY}")
