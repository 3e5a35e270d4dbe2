"""What glTF can say beyond a plain mesh: compression, default weights, visibility and materials."""

import io
import json
import struct
from dataclasses import replace

import DracoPy
import meshopt
import numpy as np
import pytest
from PIL import Image

import autorig
from autorig.errors import InputError
from autorig.formats.export import export_rig
from autorig.formats.meshes.reading import read_mesh
from autorig.mesh.colour import colours_at
from autorig.mesh.material import Texture, to_linear
from autorig.mesh.normals import area_vectors
from autorig.render.paint import Paint
from tests.formats import sample_inputs as samples
from tests.formats.sample_inputs import CORNERS, add_accessor, data_uri, glb, image, saved

PLACED = np.array([[0, 0, 10], [0, 3, 10], [-2.5, 3, 10]])


@pytest.fixture
def scene(tmp_path):
    class Scene:
        tree, buffer = samples.gltf_tree()
        primitive, material = tree["meshes"][0]["primitives"][0], tree["materials"][0]

        def read(self):
            return read_mesh(saved(tmp_path, "a.glb", glb(self.tree, self.buffer))).mesh

        def stored(self, data):
            place = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": len(data)}
            self.buffer += data + bytes(-len(data) % 4)
            return place

    return Scene()


def middle_colour(mesh):
    """As the fit sees it, which the renderer must agree with."""
    colour = colours_at(mesh, np.array([0]), np.full((1, 3), 1 / 3))[0]
    drawn = Paint(mesh).sample(np.array([0]), np.full((3, 1), 1 / 3, np.float32), np.full(len(mesh.triangles), 1e6))
    np.testing.assert_allclose(drawn[:, 0], colour, atol=0.01)
    return colour


def test_draco(scene):
    uvs = np.array([[0, 0], [1, 0], [1, 0.25]])
    data = DracoPy.encode(CORNERS[:3], [[0, 1, 2]], tex_coord=uvs, quantization_bits=16, preserve_order=True)
    numbers = {each["num_components"]: each["unique_id"] for each in DracoPy.decode(data).attributes}
    scene.tree["bufferViews"] = [scene.stored(data)]
    for accessor in scene.tree["accessors"]:
        del accessor["bufferView"]
    packed = {"bufferView": 0, "attributes": {"POSITION": numbers[3], "TEXCOORD_0": numbers[2]}}
    scene.primitive["extensions"] = {"KHR_draco_mesh_compression": packed}
    scene.tree["extensionsRequired"] = ["KHR_draco_mesh_compression"]
    mesh = scene.read()
    np.testing.assert_allclose(mesh.vertices[mesh.corners], PLACED, atol=1e-3)
    np.testing.assert_allclose(mesh.uvs[mesh.corner_uvs], [[0, 1], [1, 1], [1, 0.75]], atol=1e-3)
    scene.tree["bufferViews"][0]["byteLength"] = 20
    with pytest.raises(InputError, match="damaged"):
        scene.read()


def test_meshopt_with_quantised_positions(scene):
    rows = np.int16(np.c_[CORNERS[:3] * 4, np.zeros(3)])
    for index, (values, mode) in {0: (rows, "ATTRIBUTES"), 2: (np.uint32([0, 1, 2]), "TRIANGLES")}.items():
        stride = values.nbytes // 3
        packed = scene.stored(meshopt.encode_gltf_buffer(values, mode)) | {
            "mode": mode,
            "count": 3,
            "byteStride": stride,
        }
        scene.tree["bufferViews"][index] = {
            "buffer": 1,
            "byteStride": stride,
            "extensions": {"EXT_meshopt_compression": packed},
        }
    scene.tree["accessors"][0]["componentType"] = 5122
    scene.tree["nodes"][1]["scale"] = [0.5] * 3
    scene.tree["extensionsRequired"] = ["EXT_meshopt_compression", "KHR_mesh_quantization"]
    mesh = scene.read()
    np.testing.assert_allclose(mesh.vertices[mesh.corners], PLACED, atol=1e-9)
    packed["count"] = 1 << 30
    with pytest.raises(InputError, match="limit of 2 GB"):
        scene.read()


def test_default_weights_apply_and_a_nodes_win(scene):
    scene.primitive["targets"] = [{"POSITION": add_accessor(scene.tree, scene.buffer, np.float32([[0, 0, 1]] * 3))}]
    scene.tree["meshes"][0]["weights"] = [0.5]
    np.testing.assert_allclose(scene.read().vertices[:, 2], 11)
    scene.tree["nodes"][1]["weights"] = [1]
    np.testing.assert_allclose(scene.read().vertices[:, 2], 12)


def test_a_hidden_node_and_its_children_are_left_out(scene):
    scene.tree["nodes"] += [{"name": "shown", "mesh": 0}]
    scene.tree["scenes"][0]["nodes"].append(2)
    scene.tree["nodes"][0]["extensions"] = {"KHR_node_visibility": {"visible": False}}
    assert scene.read().groups == ("shown",)


def test_an_unknown_required_extension_is_refused_by_name(scene):
    scene.tree["extensionsRequired"] = ["KHR_materials_sheen", "EXT_made_up"]
    with pytest.raises(InputError, match="EXT_made_up"):
        scene.read()


def test_a_mirrored_skin_is_right_way_out(scene):
    scene.primitive["attributes"] |= {
        "JOINTS_0": add_accessor(scene.tree, scene.buffer, np.zeros((3, 4), np.uint32)),
        "WEIGHTS_0": add_accessor(scene.tree, scene.buffer, np.float32([[1, 0, 0, 0]] * 3)),
    }
    scene.tree["skins"], scene.tree["nodes"][1]["skin"], scene.tree["nodes"][0]["scale"] = (
        [{"joints": [0]}],
        0,
        [-1, 1, 1],
    )
    mesh = scene.read()
    assert area_vectors(mesh.vertices, mesh.triangles)[0, 2] > 0


@pytest.mark.parametrize(("count", "copies"), [(60_000_000, 1), (1_000_000, 1000)])
def test_vertices_are_counted_after_instancing_and_before_they_are_made(scene, count, copies):
    scene.tree["accessors"][0] = {"count": count, "type": "VEC3", "componentType": 5126}
    scene.tree["nodes"], scene.tree["scenes"] = [{"mesh": 0}] * copies, []
    with pytest.raises(InputError, match="limit of 20,000,000 vertices"):
        scene.read()


def test_colour_is_factor_times_texture_times_vertex_colour(scene):
    scene.tree["images"] = [{"uri": data_uri(image(colour=(255, 200, 255)))}]
    scene.material["pbrMetallicRoughness"]["baseColorFactor"] = [0.5, 1, 1, 1]
    scene.primitive["attributes"]["COLOR_0"] = add_accessor(scene.tree, scene.buffer, np.float32([[1, 1, 0.2]] * 3))
    np.testing.assert_allclose(to_linear(middle_colour(scene.read())[:3]), (0.5, 0.578, 0.2), atol=0.01)


@pytest.mark.parametrize(("wrap", "red"), [(10497, 0), (33071, 1), (33648, 1)])
def test_the_samplers_wrap_is_followed(scene, wrap, red):
    picture = io.BytesIO()
    Image.fromarray(np.uint8([[(0, 0, 0)] * 4 + [(255, 0, 0)] * 4])).save(picture, "PNG")
    scene.tree |= {"images": [{"uri": data_uri(picture.getvalue())}], "samplers": [{"wrapS": wrap}]}
    scene.tree["textures"][0]["sampler"] = 0
    scene.primitive["attributes"]["TEXCOORD_0"] = add_accessor(scene.tree, scene.buffer, np.float32([[1.25, 0.5]] * 3))
    assert middle_colour(scene.read())[0] == pytest.approx(red)


def test_a_scan_that_is_textured_by_emission_shows_its_texture(scene):
    scene.material |= {"emissiveTexture": {"index": 0}, "emissiveFactor": [1, 1, 1]}
    scene.material["pbrMetallicRoughness"] = {"baseColorFactor": [0, 0, 0, 1]}
    mesh = scene.read()
    assert mesh.materials[0].unlit and middle_colour(mesh)[:3] * 255 == pytest.approx((200, 100, 50), abs=3)


def exported_material(rig, material, folder):
    """The skin's material in head.glb, once the rig has been stored and opened again."""
    looks = (replace(material, name=rig.mesh.materials[0].name), *rig.mesh.materials[1:])
    autorig.save(replace(rig, mesh=replace(rig.mesh, materials=looks)), folder / "rig")
    export_rig(autorig.load(folder / "rig"), folder / "out.glb", targets="visemes")
    data = (folder / "out.glb").read_bytes()
    tree = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    return tree["materials"][0], tree["meshes"][0]["primitives"][0]


def test_a_physically_based_material_survives_a_rig_folder(scene, template_rig, tmp_path):
    first = {"index": 0}
    surface = {
        "baseColorTexture": first,
        "metallicRoughnessTexture": first,
        "metallicFactor": 0.75,
        "roughnessFactor": 0.25,
    }
    scene.material |= {
        "pbrMetallicRoughness": surface | {"baseColorFactor": [1, 1, 1, 1]},
        "normalTexture": first | {"scale": 0.2},
        "occlusionTexture": first | {"strength": 0.5},
        "emissiveTexture": first,
        "emissiveFactor": [0, 0, 1],
        "alphaMode": "MASK",
        "alphaCutoff": 0.3,
        "doubleSided": True,
        "extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}},
    }
    material = scene.read().materials[0]
    written, primitive = exported_material(template_rig, material, tmp_path)
    assert written.pop("emissiveFactor") == pytest.approx(scene.material.pop("emissiveFactor"))
    assert written == scene.material | {"name": written["name"]} and "TANGENT" in primitive["attributes"]
    assert material.opacity < 0.5, "the fit must see through glass"


def test_only_alpha_that_the_uvs_reach_makes_a_material_blend(template_rig, tmp_path):
    skin = template_rig.mesh.materials[0]
    mesh = replace(template_rig.mesh, uvs=template_rig.mesh.uvs / 2)
    for column, blends in ((slice(40, None), False), (slice(10, 20), True)):
        pixels = np.full((64, 64, 4), 255, np.uint8)
        pixels[:, column, 3] = 0
        material = replace(skin, texture=Texture.from_pixels("skin", pixels))
        assert ("alphaMode" in exported_material(replace(template_rig, mesh=mesh), material, tmp_path)[0]) == blends
