"""Reads back the textures that lie beside a stored rig."""

from pathlib import Path

from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.meshes.images import as_texture, find_file


def read_texture_file(folder: Path, name: str) -> bytes:
    """The checked bytes of the image of this plain name."""
    if not name or any(character in name for character in "/\\:\0"):
        raise ValueError(f"the texture {name[:60]!r} is not a plain file name")
    path = find_file(folder, name)
    if path is None:
        raise InputError(f"{folder}: the texture {name[:60]!r} is missing. Copy it too, or make the rig again.")
    return as_texture(limits.read_bytes(path, "texture", limits.MESH_BYTES), path.stem, str(path)).data
