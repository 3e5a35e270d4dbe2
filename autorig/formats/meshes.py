"""Read a head from a file of any known format."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from autorig.formats import limits
from autorig.formats.obj_reader import read_obj
from autorig.formats.ply import read_ply
from autorig.mesh.record import Mesh


@dataclass(frozen=True)
class MeshFile:
    mesh: Mesh
    notes: tuple[str, ...]  # what the user should be told, such as that a texture is missing
    sha256: str  # of the mesh file alone


def read_mesh(path: Path) -> MeshFile:
    """The mesh as the file gives it: nothing is welded, repaired or reordered."""
    data = limits.read_bytes(path, "mesh", limits.MESH_BYTES)
    notes: list[str] = []
    mesh = (read_ply if data.startswith(b"ply") else read_obj)(path, data, notes)
    return MeshFile(mesh, tuple(dict.fromkeys(notes)), hashlib.sha256(data).hexdigest())
