"""Runs in Blender's Python, and answers the request that blender.py left in the folder named on the command line."""

import json
import sys
from pathlib import Path

import bpy
import numpy as np

TO_RIG = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]) * 100  # Blender has z up


def vertices(face):
    posed = face.evaluated_get(bpy.context.evaluated_depsgraph_get())
    places = np.zeros(3 * len(posed.data.vertices), np.float32)
    posed.data.vertices.foreach_get("co", places)
    matrix = np.array(posed.matrix_world)
    return (places.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]) @ TO_RIG.T


def set_pose(keys, bones, pose):
    assert set(pose) <= {each.name for each in (*keys, *bones)}, pose
    for key in keys:
        key.slider_min, key.slider_max = -10, 10
        key.value = pose.get(key.name, 0)
    for bone in bones:
        bone.rotation_mode = "ZXY"
        bone.rotation_euler = pose.get(bone.name, (0, 0, 0))


def main(folder):
    request = json.loads((folder / "request.json").read_text())
    bpy.ops.wm.read_factory_settings(use_empty=True)
    importers = {".glb": bpy.ops.import_scene.gltf, ".usdz": bpy.ops.wm.usd_import, ".fbx": bpy.ops.import_scene.fbx}
    importers[Path(request["path"]).suffix](filepath=request["path"])
    scene = bpy.context.scene
    (armature,) = (each for each in scene.objects if each.type == "ARMATURE")
    skinned = [each for each in scene.objects if each.type == "MESH" and each.find_armature() == armature]
    face = max(skinned, key=lambda each: len(each.data.shape_keys.key_blocks) if each.data.shape_keys else 0)
    keys = face.data.shape_keys.key_blocks[1:] if face.data.shape_keys else []
    rest = vertices(face)
    nodes = [node for material in face.data.materials for node in material.node_tree.nodes]
    answer = {
        "shape_keys": [key.name for key in keys],
        "actions": [action.name for action in bpy.data.actions],
        "bones": [bone.name for bone in armature.pose.bones],
        "empties": {
            each.name: (TO_RIG @ each.matrix_world.translation).tolist() for each in scene.objects if not each.data
        },
        "materials": [material.name for material in face.data.materials],
        "images": [list(node.image.size) for node in nodes if node.type == "TEX_IMAGE"],
    }

    frames, poses = [], []
    for time in request["times"]:
        whole, part = divmod(time * scene.render.fps / scene.render.fps_base, 1)
        scene.frame_set(int(whole), subframe=part)
        frames.append(vertices(face))
    for animated in (armature, *bpy.data.shape_keys):
        animated.animation_data_clear()
    for pose in request["poses"]:
        set_pose(keys, armature.pose.bones, pose)
        poses.append(vertices(face))
    np.savez(folder / "vertices.npz", rest=rest, poses=np.array(poses), frames=np.array(frames))
    (folder / "answer.json").write_text(json.dumps(answer))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
