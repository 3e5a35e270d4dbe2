"""Keeps a character's file with its rig."""

from pathlib import Path

from autorig.formats.meshes.reading import MeshFile, read_mesh
from autorig.rig.record import Character


def read_with_character(path: Path) -> tuple[MeshFile, Character | None]:
    """The mesh in a file and, if it has a skeleton, the file itself."""
    found: list[Character | None] = []
    return read_mesh(path, lambda *seen: found.append(_character(*seen))), found[0]


def _character(path: Path, data: bytes, ending: str) -> Character | None:
    if ending not in (".glb", ".gltf", ".vrm", ".fbx"):
        return None
    from autorig.formats.characters.packing import fbx_character, gltf_character  # a scan need not wait for these

    return fbx_character(path, data) if ending == ".fbx" else gltf_character(path, data)
