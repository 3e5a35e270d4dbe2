"""A character with its face, in the format that it came in."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from pathlib import Path

from autorig.errors import InputError
from autorig.formats.characters.fbx import patched_fbx
from autorig.formats.characters.gltf.patching import patched_gltf
from autorig.formats.characters.vrm import complete_vrm
from autorig.formats.exports.glb.container import Container
from autorig.formats.exports.morph_targets import PLAYED_SETS
from autorig.formats.meshes.arrays import damage_reported
from autorig.rig.record import Rig


def write_character(
    rig: Rig, path: Path, *, targets: Collection[str] = PLAYED_SETS, replace_shapes: bool = False
) -> list[str]:
    """Returns what the user should know. With `replace_shapes`, ours win over the character's own of the same names."""
    if rig.character and rig.character.ending == ".fbx":
        with _reported(rig):
            data, notes = patched_fbx(rig, rig.character.data, targets, replace_shapes=replace_shapes)
    else:
        container, notes = character_container(rig, targets, replace_shapes=replace_shapes)
        data = container.encoded()
    path.write_bytes(data)
    return notes


def character_container(rig: Rig, targets: Collection[str], *, replace_shapes: bool) -> tuple[Container, list[str]]:
    """Of a glTF or VRM character."""
    if rig.character is None:
        raise InputError("this rig holds no character. Fit a GLB, VRM or FBX file that has a skeleton.")
    with _reported(rig):
        container, notes = patched_gltf(rig, rig.character.data, targets, replace_shapes=replace_shapes)
        if rig.character.ending == ".vrm":
            complete_vrm(container.document)
    return container, notes


def _reported(rig: Rig) -> AbstractContextManager[None]:
    return damage_reported(Path(rig.tags.input_name or "the character"), "a character that can take a face")
