"""Read a head from a file of any known format."""

import hashlib
import pkgutil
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
from autorig.formats.meshes.off import OFF_HEADER
from autorig.formats.meshes.stl import is_binary_stl
from autorig.mesh.record import Mesh

Witness = Callable[[Path, bytes, str], None]

_READERS = {  # each is imported when it is needed
    ".obj": "obj.reader:read_obj",
    ".ply": "ply:read_ply",
    ".stl": "stl:read_stl",
    **dict.fromkeys((".glb", ".gltf", ".vrm"), "gltf.reader:read_gltf"),
    ".fbx": "fbx.reader:read_fbx",
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), "usd:read_usd"),
    **dict.fromkeys((".wrl", ".vrml"), "vrml.reader:read_vrml"),
    ".dae": "through_trimesh:read_dae",
    ".3mf": "through_trimesh:read_3mf",
    ".off": "off:read_off",
    ".xyz": "point_clouds:read_xyz",
    ".pcd": "point_clouds:read_pcd",
    **dict.fromkeys((".cy", ".echo"), "cyberware:read_cyberware"),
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


def read_mesh(path: Path, witness: Witness = lambda path, data, ending: None) -> MeshFile:
    """The mesh as the file gives it: nothing is welded, repaired or reordered.

    `witness` is shown the file that was read and its true ending, while what lies beside it can still be opened.
    """
    data = limits.read_bytes(path, "mesh", limits.MESH_BYTES)
    notes: list[str] = []
    with np.errstate(invalid="ignore"):  # NaN in a binary file is reported by the reader, not by numpy
        mesh = _read(path, data, notes, witness) if _ending(path, data) else _read_zip(path, data, notes, witness)
    whole = mesh.sizes >= 3
    if not whole.any():
        raise InputError(f"{path}: the file has no faces of three corners or more. Export it as a polygon mesh.")
    if not whole.all():
        notes.append(f"{path.name}: {np.count_nonzero(~whole):,} faces with under three corners were left out.")
        mesh = mesh.with_faces(whole)
    return MeshFile(mesh, tuple(dict.fromkeys(notes)), hashlib.sha256(data).hexdigest())


def _read(path: Path, data: bytes, notes: list[str], witness: Witness) -> Mesh:
    if (ending := _ending(path, data)) is None:
        raise InputError(f"{path}: this is an archive, not a mesh. Unpack it and give the mesh inside.")
    mesh: Mesh = pkgutil.resolve_name(f"{__package__}.{_READERS[ending]}")(path, data, notes)
    witness(path, data, ending)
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


def _ending(path: Path, data: bytes) -> str | None:
    """The ending that suits the content, or else the name's. None for an archive."""
    start, named = text_in(data[:_SNIFFED]).encode(), path.suffix.lower()
    if is_binary_stl(data):
        return ".stl"
    signatures: tuple[tuple[bytes | re.Pattern[bytes], str | None], ...] = (
        (rb"(?i)\s*ply\s", ".ply"),
        (rb"glTF", ".glb"),
        (rb"Kaydara FBX|\s*; FBX", ".fbx"),
        (rb"PXR-USDC|#usda", ".usd"),
        (rb"\s*#VRML", ".wrl"),
        (rb"(?s).{0,400}<COLLADA\s", ".dae"),
        (rb"PK\x03\x04", named if named in (".usdz", ".3mf") else None),
        (rb"(?i)\s*solid\b", ".stl"),
        (OFF_HEADER, ".off"),
        (cyberware.SIGNATURE, ".cy"),
    )
    for signature, ending in signatures:
        if re.match(signature, data[:_SNIFFED]) or re.match(signature, start):
            return ending
    for signature, message in _OTHER_FILES:
        if re.match(signature, data[:_SNIFFED]) or re.match(signature, start):
            raise InputError(f"{path}: {message}")
    if named in _READERS:
        return named
    if re.search(rb"(?m)^(v|mtllib)[ \t]", start):
        return ".obj"
    raise InputError(f"{path}: this is not a mesh in a known format. {_REMEDY}")
