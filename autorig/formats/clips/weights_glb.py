"""A clip of one set's weights as a glTF animation: alone, on an export of that set, or on the user's character."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from autorig.errors import InputError
from autorig.formats.characters.gltf.targets import target_names
from autorig.formats.characters.writing import character_container
from autorig.formats.exports.bones import file_frame, skin_of
from autorig.formats.exports.glb.container import Container, Json
from autorig.formats.exports.glb.skeleton import GlbAnimation, add_animation
from autorig.formats.exports.glb.writer import write_glb
from autorig.motion.clip import Clip
from autorig.motion.retargeting import ANGLES, with_gaze_as_shapes
from autorig.mpeg4.faps import RADIANS_A_VALUE
from autorig.rig.record import Rig


def _animation(clip: Clip, name: str) -> GlbAnimation:
    columns = {
        part: [ANGLES.get(f"{part}_{axis}", 0) for axis in ("pitch", "yaw", "roll")]
        for part in ("head", "left_eye", "right_eye")
    }
    turns = {part: clip.faps[:, own] * RADIANS_A_VALUE for part, own in columns.items() if clip.faps[:, own].any()}
    return GlbAnimation(clip.times, clip.shapes, turns, name=name)


def write_on_export(rig: Rig, clip: Clip, path: Path, sets: Collection[str], name: str) -> None:
    write_glb(rig, path, targets=sets, animation=_animation(clip, name))


def write_alone(rig: Rig, clip: Clip, path: Path, name: str) -> None:
    """glTF can name weights only through a mesh, so the node `face` has one point. The bones are bare nodes."""
    container, names = Container({"asset": {"version": "2.0", "generator": "autorig"}}), list(clip.shapes)
    nothing = {"POSITION": container.add_attribute(np.zeros((1, 3)), bounded=True)}
    point = {"attributes": nothing, "mode": 0, "targets": [nothing] * len(names)}
    container.add("meshes", {"name": "face", "primitives": [point], "extras": {"targetNames": names}})
    nodes = [container.add("nodes", {"name": bone}) for bone in skin_of(rig, file_frame(rig, False)).names]
    nodes.append(container.add("nodes", {"name": "face", "mesh": 0}))
    container.document["scene"] = container.add("scenes", {"nodes": nodes})
    add_animation(container, _animation(clip, name), names)
    container.write(path)


def write_on_character(rig: Rig, clip: Clip, path: Path, sets: Collection[str], name: str) -> list[str]:
    """As one more animation, of weights alone, so that it plays together with the body's. Returns notes."""
    if rig.character and rig.character.ending == ".fbx":
        raise InputError("a clip goes onto a glTF or VRM character. For this FBX, write a .json or a Live Link .csv.")
    container, notes = character_container(rig, sets, replace_shapes=False)
    clip, tree = with_gaze_as_shapes(clip), container.document
    times, samplers, channels = container.add_numbers(clip.times[:, None], bounded=True), list[Json](), []
    for index, node in enumerate(tree["nodes"]):
        mesh = tree["meshes"][node["mesh"]] if "mesh" in node else None
        if mesh and not clip.shapes.keys().isdisjoint(names := target_names(mesh)):
            resting = node.get("weights") or mesh.get("weights") or [0] * len(names)
            tracks = [
                clip.shapes.get(each, np.full(len(clip), rest)) for each, rest in zip(names, resting, strict=False)
            ]
            channels.append({"sampler": len(samplers), "target": {"node": index, "path": "weights"}})
            samplers.append({"input": times, "output": container.add_numbers(np.array(tracks).T.reshape(-1, 1))})
    container.add("animations", {"name": name, "samplers": samplers, "channels": channels})
    container.write(path)
    return notes + ["The head's turns are left to the character's own animations."] * bool(clip.faps.any())
