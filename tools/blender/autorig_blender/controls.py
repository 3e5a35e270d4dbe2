"""Bones on the face that drive its shape keys, by expressions that Blender evaluates without Python.

A key's value is what the bones say plus a property of the same name on the controls, which a clip animates.
"""

import json
from string import ascii_letters
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from .face import OURS

_TRAVEL, _FORWARD = 1.0, 1.5  # cm that a bone moves for weight 1, and that it floats before the face
_LONGEST = 255  # letters of an expression
_EYES = {
    "+y": "eyeLookUpLeft eyeLookUpRight",
    "-y": "eyeLookDownLeft eyeLookDownRight",
    "+x": "eyeLookOutLeft eyeLookInRight",
    "-x": "eyeLookInLeft eyeLookOutRight",
}
# Each bone's feature point, and the shapes for each way that it moves: x to the face's left, y up and z forward.
_CENTRAL = {
    "jaw": ("chin", {"-y": "jawOpen", "+x": "jawLeft", "-x": "jawRight", "+z": "jawForward"}),
    "mouth": ("nose_base", {"+x": "mouthLeft", "-x": "mouthRight", "+z": "mouthPucker", "+y": "mouthFunnel"}),
    "upper_lip": (
        "upper_lip",
        {"+y": "mouthUpperUpLeft mouthUpperUpRight", "-z": "mouthRollUpper", "+z": "mouthShrugUpper"},
    ),
    "lower_lip": (
        "lower_lip",
        {"-y": "mouthLowerDownLeft mouthLowerDownRight", "+y": "mouthShrugLower", "-z": "mouthRollLower"},
    ),
    "brows": ("nose_ridge", {"+y": "browInnerUp"}),
    "gaze": ("nose_tip", _EYES),
}
_SIDED = {
    "corner": ("mouth_corner", {"+y": "mouthSmile", "-y": "mouthFrown", "out": "mouthStretch", "-z": "mouthDimple"}),
    "lid": ("upper_lid", {"-y": "eyeBlink", "+y": "eyeWide"}),
    "lower_lid": ("lower_lid_fold", {"+y": "eyeSquint"}),
    "brow": ("brow_middle", {"+y": "browOuterUp", "-y": "browDown"}),
    "cheek": ("cheekbone", {"+y": "cheekSquint", "+z": "noseSneer"}),
}
_RAISED = {"brows": (0, 3.5, 0), "gaze": (0, 3.5, 12)}  # cm from the point
_RING, _SIZES = "autorig control", {"jaw": 2.0, "gaze": 2.4}  # radii, in lengths of the bone
_COLOURS = {".L": "THEME04", ".R": "THEME01"}  # blue and red; the others are yellow


def _bones() -> dict[str, tuple[str, dict[str, str]]]:
    bones = dict(_CENTRAL)
    for side, outward in (("Left", "+x"), ("Right", "-x")):
        for name, (point, ways) in _SIDED.items():
            shapes = {way.replace("out", outward): shape + side for way, shape in ways.items()}
            bones[f"{name}.{side[0]}"] = f"{side.lower()}_{point}", shapes
    return bones


def add_bones(controls: Any, points: dict[str, list[float]], to_rig: Any) -> None:
    """The armature gets the rig's frame, so that its unit is a centimetre of the face."""
    controls.matrix_world = Matrix(np.linalg.inv(to_rig).tolist())
    controls.show_in_front, controls.data.display_type = True, "STICK"
    bpy.context.view_layer.objects.active = controls
    bpy.ops.object.mode_set(mode="EDIT")
    for name, (point, _) in _bones().items():
        if point in points:
            bone = controls.data.edit_bones.get(name) or controls.data.edit_bones.new(name)
            bone.head = Vector((to_rig @ [*points[point], 1])[:3] + _RAISED.get(name, 0) + (0, 0, _FORWARD))
            bone.tail, bone.use_deform = bone.head + Vector((0, 0.5, 0)), False
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in controls.pose.bones:
        bone.lock_rotation = bone.lock_scale = (True, True, True)
        bone.custom_shape, bone.custom_shape_scale_xyz = _ring(), (_SIZES.get(bone.name, 0.7),) * 3
        bone.color.palette = _COLOURS.get(bone.name[-2:], "THEME09")


def _ring() -> Any:
    """The controls' shape. It is in no scene."""
    if _RING not in bpy.data.objects:
        mesh, turns = bpy.data.meshes.new(_RING), np.linspace(0, 2 * np.pi, 24, endpoint=False)
        edges = [(corner, (corner + 1) % len(turns)) for corner in range(len(turns))]
        mesh.from_pydata([(np.cos(turn), np.sin(turn), 0) for turn in turns], edges, [])
        bpy.data.objects.new(_RING, mesh)
    return bpy.data.objects[_RING]


def drive(things: list[Any], controls: Any, rules: dict[str, list[dict[str, Any]]]) -> None:
    """Correctives follow the keys of the object that has them all."""
    ways: dict[str, tuple[str, str]] = {
        shape: (bone, way)
        for bone, (_, moves) in _bones().items()
        for way, shapes in moves.items()
        for shape in shapes.split()
        if bone in controls.pose.bones
    }
    keyed = [thing for thing in things if thing.data.shape_keys]
    host = max(keyed, key=lambda thing: len(thing.data.shape_keys.key_blocks)).data.shape_keys
    for thing in keyed:
        keys, ours = thing.data.shape_keys, json.loads(thing[OURS])
        for key in keys.key_blocks[1:]:
            theirs_is_driven = keys.animation_data and keys.animation_data.drivers.find(key.path_from_id("value"))
            if key.name in rules:
                _drive_corrective(key.driver_add("value").driver, host, rules[key.name])
            elif key.name in ours or (key.name in ways and not theirs_is_driven):
                controls[key.name] = controls.get(key.name, 0.0)
                controls.id_properties_ui(key.name).update(min=0.0, max=1.0)
                driver = key.driver_add("value").driver
                _variable(driver, "clip", controls, f'["{key.name}"]')
                driver.expression = "clip"
                if key.name in ways:
                    bone, (sign, axis) = ways[key.name]
                    _variable(driver, "bone", controls, f'pose.bones["{bone}"].location[{"xyz".index(axis)}]')
                    driver.expression = f"clip + max({sign}bone / {_TRAVEL}, 0)"


def _drive_corrective(driver: Any, keys: Any, factors: list[dict[str, Any]]) -> None:
    """Of a long sum, only the largest terms fit into an expression."""
    room, letters, parts = _LONGEST // len(factors) - 26, dict[str, str](), []
    for factor in factors:
        terms = ""
        for name, gain in sorted(factor["gains"].items(), key=lambda each: -abs(each[1])):
            if name in keys.key_blocks and len(terms) + 8 < room:
                if name not in letters:
                    letters[name] = ascii_letters[len(letters)]
                    _variable(driver, letters[name], keys, keys.key_blocks[name].path_from_id("value"))
                terms += f"{gain:+.2g}*{letters[name]}"
        parts.append(f"min(max({factor['bias']:.2g}{terms},0),1)")
    driver.expression = "*".join(parts)


def _variable(driver: Any, name: str, holder: Any, path: str) -> None:
    variable = driver.variables.new()
    variable.name = name
    target = variable.targets[0]
    target.id_type, target.id, target.data_path = holder.id_type, holder, path


def key_track(holder: Any, path: str, frames: Any, values: Any) -> None:
    """Linear keys, in the holder's action."""
    holder.keyframe_insert(path, frame=float(frames[0]))
    action = holder.animation_data.action
    layered = getattr(action, "layers", None)  # from Blender 4.4
    curves = layered[0].strips[0].channelbag(holder.animation_data.action_slot).fcurves if layered else action.fcurves
    points = curves.find(path).keyframe_points
    points.clear()
    points.add(len(frames))
    points.foreach_set("co", np.c_[frames, values].astype("f").ravel())
    points.foreach_set("interpolation", [1] * len(frames))


def bake(things: list[Any], scene: Any) -> None:
    """Each driven key gets keyframes over the scene's range, in place of its driver."""
    every = [
        thing.data.shape_keys for thing in things if thing.data.shape_keys and thing.data.shape_keys.animation_data
    ]
    driven = [(keys, curve.data_path) for keys in every for curve in keys.animation_data.drivers]
    frames, now, values = np.arange(scene.frame_start, scene.frame_end + 1), scene.frame_current, []
    for frame in frames.tolist():
        scene.frame_set(frame)
        values.append([keys.path_resolve(path) for keys, path in driven])
    for (keys, path), track in zip(driven, np.array(values).T, strict=True):
        keys.driver_remove(path)
        if track.any():
            key_track(keys, path, frames, track)
    scene.frame_set(now)
