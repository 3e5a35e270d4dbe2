"""One rigged face in a blend file. Its controls object knows the rest: its objects, its points and its folder."""

import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from . import controls as face_controls
from . import face

FOLDER, OWNER, ROLE, FITTED = "autorig_folder", "autorig_controls", "autorig_role", "autorig_fitted"
_POINT_SIZE = 0.15  # cm


def controls_of(thing: Any) -> Any:
    return thing and (thing if FOLDER in thing else thing.get(OWNER))


def members(controls: Any, *roles: str) -> list[Any]:
    """A role is "parts", "point", or "head" with its place in the order."""
    own = [each for each in bpy.data.objects if each.get(OWNER) == controls and each[ROLE].split()[0] in roles]
    return sorted(own, key=lambda each: each[ROLE])


def folder_of(controls: Any) -> Path:
    return Path(bpy.path.abspath(controls[FOLDER]))


def new_folder(name: str) -> Path:
    """Beside the blend file, or among Blender's user files while that is not saved."""
    home = Path(
        bpy.path.abspath("//autorig") if bpy.data.filepath else bpy.utils.user_resource("DATAFILES", path="autorig")
    )
    home.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=f"{bpy.path.clean_name(name)}_", dir=home))


def read_face(folder: Path) -> dict[str, Any]:
    with np.load(folder / "face.npz") as stored:
        return dict(stored)


def build(things: list[Any], controls: Any, folder: Path) -> tuple[Any, list[str]]:
    """Or build again, with the `controls` that it has. Returns those, and the reasons to look at the face."""
    data, scene = read_face(folder), bpy.context.scene
    said = json.loads(str(data["said"]))
    if controls is None:
        collection = bpy.data.collections.new(f"{things[0].name} face")
        scene.collection.children.link(collection)
        collection.children.link(bpy.data.collections.new(f"{things[0].name} feature points"))
        controls = bpy.data.objects.new(f"{things[0].name} controls", bpy.data.armatures.new("Face controls"))
        collection.objects.link(controls)
        controls[FOLDER] = bpy.path.relpath(str(folder)) if bpy.data.filepath else str(folder)
    for earlier in members(controls, "parts", "point"):
        bpy.data.objects.remove(earlier)
    collection = controls.users_collection[0]
    face.dress(things, data)
    roles = {thing: f"head {place:04}" for place, thing in enumerate(things)}
    if parts := face.add_parts(things, data, collection):
        roles[parts] = "parts"
    face_controls.add_bones(controls, said["points"], data["to_rig"])
    face_controls.drive(list(roles), controls, said["rules"])
    for name, place in said["points"].items():
        point = bpy.data.objects.new(name, None)
        point.location = point[FITTED] = place
        point.empty_display_type, point.empty_display_size = "SPHERE", _POINT_SIZE * controls.scale.x
        (collection.children or [collection])[0].objects.link(point)
        roles[point] = f"point {name}"
    for thing, role in roles.items():
        thing[OWNER], thing[ROLE] = controls, role
    return controls, said["reasons"]


def keep_edits(controls: Any) -> None:
    """Moved points and sculpted keys go into the rig's tags.json. Doing this twice adds nothing twice."""
    folder = folder_of(controls)
    tags, fitted = folder / "rig" / "tags.json", folder / "fitted_tags.json"
    said = json.loads(tags.read_bytes())
    before = json.loads(fitted.read_bytes()).get("shapes", {})
    for point in members(controls, "point"):
        if (point.location - Vector(point[FITTED])).length > 0.01 * point.empty_display_size:
            name = point[ROLE].split()[1]
            said.setdefault("markers" if name.isupper() else "points", {})[name] = list(point.location)
    for name, sculpt in face.sculpted(members(controls, "head", "parts"), read_face(folder)).items():
        name = re.sub(r"^(?![A-Za-z])", "shape_", re.sub(r"[^A-Za-z0-9_]", "_", name))[:63]
        said.setdefault("shapes", {}).setdefault(name, {})["sculpts"] = [
            *before.get(name, {}).get("sculpts", ()),
            sculpt,
        ]
    partial = folder / "tags.partial"
    partial.write_text(json.dumps(said, indent=1), "ascii")
    partial.replace(tags)


def note_fit(folder: Path) -> None:
    shutil.copyfile(folder / "rig" / "tags.json", folder / "fitted_tags.json")


def add_clip(controls: Any, clip: Path, name: str, sound: str | None) -> None:
    """As an action of the controls, from the present frame on."""
    said, scene = json.loads(clip.read_bytes()), bpy.context.scene
    frames = (
        scene.frame_current + np.arange(len(said["frames"])) / said["rate"] * scene.render.fps / scene.render.fps_base
    )
    if earlier := controls.animation_data_create().action:
        earlier.use_fake_user = True
    controls.animation_data.action = None
    for shape, track in zip(said["names"], np.array(said["frames"]).T, strict=True):
        if shape in controls:
            controls[shape] = 0.0
            if track.any():
                face_controls.key_track(controls, f'["{shape}"]', frames, track)
    if controls.animation_data.action:
        controls.animation_data.action.name = name
    scene.frame_end = max(scene.frame_end, int(frames[-1]) + 1)
    if sound:
        editor = scene.sequence_editor_create()
        strips = editor.strips if hasattr(editor, "strips") else editor.sequences
        strips.new_sound(name, sound, len(strips) + 1, scene.frame_current)
