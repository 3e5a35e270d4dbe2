"""Read a head from a file of any known format."""

import hashlib
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.text import text_in
from autorig.formats.meshes import archives, cyberware
from autorig.formats.meshes.endings import UNPACKED_PREFIX
from autorig.formats.meshes.fbx.reader import read_fbx
from autorig.formats.meshes.gltf.reader import read_gltf
from autorig.formats.meshes.obj.reader import read_obj
from autorig.formats.meshes.off import OFF_HEADER, read_off
from autorig.formats.meshes.ply import read_ply
from autorig.formats.meshes.point_clouds import read_pcd, read_xyz
from autorig.formats.meshes.stl import is_binary_stl, read_stl
from autorig.formats.meshes.through_trimesh import read_3mf, read_dae
from autorig.formats.meshes.usd import read_usd
from autorig.formats.meshes.vrml.reader import read_vrml
from autorig.mesh.record import Mesh

_Reader = Callable[[Path, bytes, list[str]], Mesh]
Witness = Callable[[Path, bytes, _Reader], None]

_READERS: dict[str, _Reader] = {
    ".obj": read_obj,
    ".ply": read_ply,
    ".stl": read_stl,
    ".glb": read_gltf,
    ".gltf": read_gltf,
    ".vrm": read_gltf,
    ".fbx": read_fbx,
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), read_usd),
    **dict.fromkeys((".wrl", ".vrml"), read_vrml),
    ".dae": read_dae,
    ".3mf": read_3mf,
    ".off": read_off,
    ".xyz": read_xyz,
    ".pcd": read_pcd,
    ".cy": cyberware.read_cyberware,
    ".echo": cyberware.read_cyberware,
}

_SNIFFED = 4096  # bytes
_REMEDY = "Export the head as OBJ, PLY, GLB or FBX."
_OTHER_FILES = (
    (rb"BLENDER", f"Blender's own files are not read. {_REMEDY}"),
    (
        rb"\x1f\x8b\x08|7z\xbc\xaf|Rar!",
        "of archives, only ZIP is read. Unpack it and give the mesh inside.",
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


def read_mesh(path: Path, witness: Witness = lambda path, data, reader: None) -> MeshFile:
    """The mesh as the file gives it: nothing is welded, repaired or reordered.

    `witness` is shown the file that was read and its reader, while what lies beside that file can still be opened.
    """
    data = limits.read_bytes(path, "mesh", limits.MESH_BYTES)
    notes: list[str] = []
    with np.errstate(invalid="ignore"):  # NaN in a binary file is reported by the reader, not by numpy
        mesh = _read(path, data, notes, witness) if _reader(path, data) else _read_zip(path, data, notes, witness)
    whole = mesh.sizes >= 3
    if not whole.any():
        raise InputError(f"{path}: the file has no faces of three corners or more. Export it as a polygon mesh.")
    if not whole.all():
        notes.append(f"{path.name}: {np.count_nonzero(~whole):,} faces with under three corners were left out.")
        mesh = mesh.with_faces(whole)
    return MeshFile(mesh, tuple(dict.fromkeys(notes)), hashlib.sha256(data).hexdigest())


def _read(path: Path, data: bytes, notes: list[str], witness: Witness) -> Mesh:
    if (reader := _reader(path, data)) is None:
        raise InputError(f"{path}: this is an archive, not a mesh. Unpack it and give the mesh inside.")
    mesh = reader(path, data, notes)
    witness(path, data, reader)
    return mesh


def _read_zip(path: Path, data: bytes, notes: list[str], witness: Witness) -> Mesh:
    with tempfile.TemporaryDirectory(prefix=UNPACKED_PREFIX, ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch, "inside")  # so that the folder above it is ours too
        model = archives.unpack_model(path, data, folder, notes)
        try:
            mesh = _read(model, limits.read_bytes(model, "mesh", limits.MESH_BYTES), notes, witness)
        except InputError as error:
            raise type(error)(str(error).replace(str(folder), str(path))) from None
    notes[:] = [note.replace(str(folder), str(path)) for note in notes]
    return mesh


def _reader(path: Path, data: bytes) -> _Reader | None:
    """Chosen by the content, and only then by the name. None for an archive."""
    start = text_in(data[:_SNIFFED]).encode()
    if is_binary_stl(data):
        return read_stl
    signatures: tuple[tuple[bytes | re.Pattern[bytes], _Reader | None], ...] = (
        (rb"(?i)\s*ply\s", read_ply),
        (rb"glTF", read_gltf),
        (rb"Kaydara FBX|\s*; FBX", read_fbx),
        (rb"PXR-USDC|#usda", read_usd),
        (rb"\s*#VRML", read_vrml),
        (rb"(?s).{0,400}<COLLADA\s", read_dae),
        (rb"PK\x03\x04", {".usdz": read_usd, ".3mf": read_3mf}.get(path.suffix.lower())),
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
