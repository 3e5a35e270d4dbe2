"""Runs in Blender's Python, in a folder with autorig.zip, a head, clip.json and clip.wav."""

import json
import os
import subprocess
import sys
from pathlib import Path

os.environ["BLENDER_USER_RESOURCES"] = str(Path("user").absolute())

import bpy
import numpy as np

step, source = sys.argv[1:]
BLEND = str(Path("face.blend").absolute())


def places(thing):
    bpy.context.view_layer.update()
    posed = thing.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([posed.matrix_world @ vertex.co for vertex in posed.data.vertices])


def opened_jaw(head, controls):
    """How far the jaw's control moves the head, as a share of its width."""
    rest = places(head)
    controls.pose.bones["jaw"].location.y = -1
    moved = places(head)
    controls.pose.bones["jaw"].location.y = 0
    return np.linalg.norm(moved - rest, axis=1).max() / np.ptp(rest[:, 0])


def the_head():
    return max(
        (each for each in bpy.data.objects if each.type == "MESH" and "parts" not in each.name),
        key=lambda each: len(each.data.vertices),
    )


def cancelled():
    """Press Rig, and Cancel as soon as it runs. Without a window the operator would only wait."""
    wait = subprocess.Popen.wait
    subprocess.Popen.wait = lambda process: (bpy.ops.autorig.cancel(), wait(process))[1]
    assert bpy.ops.autorig.rig() == {"CANCELLED"}
    subprocess.Popen.wait = wait


if step == "rig":
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.extensions.package_install_files(
        filepath=str(Path("autorig.zip").absolute()), repo="user_default", enable_on_install=True
    )
    if source.endswith(".glb"):
        bpy.ops.import_scene.gltf(filepath=source, disable_bone_shape=True)
    else:
        bpy.ops.wm.obj_import(filepath=source)
    bpy.ops.wm.save_as_mainfile(filepath=BLEND)
    head = bpy.context.view_layer.objects.active = the_head()
    for each in bpy.data.objects:
        each.select_set(each.type == "MESH")
    before = (
        len(head.data.vertices),
        [each.type for each in head.modifiers],
        [each.name for each in head.data.materials],
    )
    things, polygons = len(bpy.data.objects), len(head.data.polygons)
    cancelled()
    assert len(bpy.data.objects) == things
    bpy.ops.ed.undo_push()
    assert bpy.ops.autorig.rig("EXEC_DEFAULT", True) == {"FINISHED"}
    bpy.ops.ed.undo()
    head = the_head()
    assert (len(bpy.data.objects), len(head.data.polygons)) == (
        things,
        polygons,
    ) and "autorig jaw" not in head.vertex_groups
    bpy.ops.ed.redo()
    head = the_head()
    assert before == (
        len(head.data.vertices),
        [each.type for each in head.modifiers],
        [each.name for each in head.data.materials],
    )
    controls, parts = head["autorig_controls"], bpy.data.objects[f"{head.name} face parts"]
    assert 0.08 < opened_jaw(head, controls) < 0.3
    assert opened_jaw(parts, controls) > 0.1
    assert bool(parts.modifiers) == bool(head.modifiers)
    assert "autorig jaw" in head.vertex_groups
    controls.pose.bones["lid.L"].location.y = -0.5
    bpy.context.view_layer.update()
    assert parts.data.shape_keys.key_blocks["eyeBlinkLeft_halfway"].value == 1
    controls.pose.bones["lid.L"].location.y = 0

    key, chin = head.data.shape_keys.key_blocks["cheekSquintLeft"], bpy.data.objects["chin"]
    key.data[7].co.z += (lift := 0.02 * max(head.dimensions))
    sculpted, chin.location.x = key.data[7].co.copy(), chin.location.x + lift / 3
    assert bpy.ops.autorig.rig() == {"FINISHED"}
    assert (head.data.shape_keys.key_blocks["cheekSquintLeft"].data[7].co - sculpted).length < lift / 10
    (tags,) = Path("autorig").glob("*/rig/tags.json")
    assert [list(json.loads(tags.read_bytes())[name]) for name in ("points", "shapes")] == [
        ["chin"],
        ["cheekSquintLeft"],
    ]

    assert bpy.ops.autorig.clip(filepath=str(Path("clip.json").absolute())) == {"FINISHED"}
    assert [each.sound.filepath[-8:] for each in bpy.context.scene.sequence_editor.strips] == ["clip.wav"]
    bpy.ops.wm.save_mainfile()
    bpy.context.scene.frame_end = 30
    bpy.ops.autorig.bake()
    bpy.context.scene.frame_set(25)
    assert not head.data.shape_keys.animation_data.drivers
    assert head.data.shape_keys.key_blocks["mouthSmileLeft"].value > 0.99
else:
    bpy.ops.wm.open_mainfile(filepath=BLEND, use_scripts=False)
    head = the_head()
    assert not any("autorig" in each.module for each in bpy.context.preferences.addons)
    assert all(
        each.driver.is_simple_expression and each.driver.is_valid
        for each in head.data.shape_keys.animation_data.drivers
    )
    assert 0.08 < opened_jaw(head, head["autorig_controls"]) < 0.3
    assert all(bone.custom_shape.data.edges for bone in head["autorig_controls"].pose.bones)
    bpy.context.scene.frame_set(25)
    assert head.data.shape_keys.key_blocks["mouthSmileLeft"].value > 0.99
sys.stdout.flush()
os._exit(0)  # Blender's module may hang as it unloads an extension
