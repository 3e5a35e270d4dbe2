"""What Blender exports, read by our own readers."""

import numpy as np
import pytest
from scipy.spatial import cKDTree

import autorig
from autorig.formats.characters.gestures import skeleton_of
from autorig.formats.meshes.reading import read_mesh
from autorig.mesh.colour import colours_at
from autorig.mesh.normals import area_vectors
from tests.consumers.blender import run_in_blender
from tests.formats.sample_inputs import image

pytestmark = pytest.mark.slow

SCRIPT = """
import bpy, numpy as np
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.object.armature_add(location=(0.5, 0, 1), rotation=(0.2, 0, 0.7))
bones = bpy.context.object
bpy.ops.mesh.primitive_uv_sphere_add(location=(0, 1, 2), rotation=(0.3, 0.4, 0))
ball = bpy.context.object
ball.scale = (1, 0.7, 1.3)
look = bpy.data.materials.new("skin")
picture = look.node_tree.nodes.new("ShaderNodeTexImage")
picture.image = bpy.data.images.load("skin.png")
look.node_tree.links.new(picture.outputs["Color"], look.node_tree.nodes["Principled BSDF"].inputs["Base Color"])
ball.data.materials.append(look)
ball.vertex_groups.new(name="Bone").add(range(len(ball.data.vertices)), 1, "REPLACE")
ball.modifiers.new("skin", "ARMATURE").object = bones
ball.parent, ball.matrix_parent_inverse = bones, bones.matrix_world.inverted()
bpy.ops.wm.usd_export(filepath="rest.usdz", export_armatures=False)
bones.pose.bones[0].location = (0.2, 0.4, 0)
bpy.context.view_layer.update()
bpy.ops.export_scene.fbx(filepath="posed.fbx", path_mode="COPY", embed_textures=True)
bpy.ops.export_scene.fbx(filepath="z_up.fbx", axis_up="Z", axis_forward="Y", apply_scale_options="FBX_SCALE_ALL")
posed = ball.evaluated_get(bpy.context.evaluated_depsgraph_get())
np.savez("seen.npz", **{
    name: [ball.matrix_world @ vertex.co for vertex in each.data.vertices]
    for name, each in (("rest", ball), ("posed", posed))
})
"""


def test_fbx_and_usdz_stand_where_blender_shows_them(tmp_path):
    (tmp_path / "skin.png").write_bytes(image())
    run_in_blender("-c", SCRIPT, folder=tmp_path)
    with np.load(tmp_path / "seen.npz") as seen:
        rest, posed = seen["rest"], seen["posed"][:, [0, 2, 1]] * (100, 100, -100)
    for name, expected in (("rest.usdz", rest), ("posed.fbx", posed), ("z_up.fbx", posed)):
        mesh = read_mesh(tmp_path / name).mesh
        assert cKDTree(expected).query(mesh.vertices)[0].max() < 1e-5 * np.ptp(expected), name
        outward = mesh.vertices[mesh.triangles[:, 0]] - mesh.vertices.mean(0)
        assert ((area_vectors(mesh.vertices, mesh.triangles) * outward).sum(1) > 0).all()
        colour = colours_at(mesh, np.array([9]), np.full((1, 3), 1 / 3))[0, :3]
        np.testing.assert_allclose(255 * colour, (200, 100, 50), atol=1)


TO_FBX = """
import bpy, sys
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.import_scene.gltf(filepath=sys.argv[1], disable_bone_shape=True)
bpy.context.scene.frame_set(0)
bpy.ops.export_scene.fbx(filepath="hero.fbx", path_mode="COPY", embed_textures=True, bake_anim_use_nla_strips=False)
"""


def test_the_takes_of_an_fbx_character_are_the_gestures_of_the_gltf_that_it_was(hero_file, hero_rig, tmp_path):
    run_in_blender("-c", TO_FBX, hero_file, folder=tmp_path)
    moves = []
    for rig in (hero_rig, autorig.fit(tmp_path / "hero.fbx")):
        skeleton = skeleton_of(rig)
        posed = skeleton.posed(rig.vertices, [(skeleton.gestures["Walking"].at(0.7), 1)])
        moves.append([rig.position(name, posed) - rig.position(name) for name in ("chin", "hairline", "left_pupil")])
    assert np.abs(moves[0]).max() > 50 and np.abs(np.subtract(*moves)).max() < 0.5
