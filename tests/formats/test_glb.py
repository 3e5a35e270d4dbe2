import json
import struct
from dataclasses import replace

import numpy as np
import pytest

from autorig.formats.glb import write_glb
from autorig.mesh.material import Material
from autorig.mesh.record import Mesh, join
from autorig.mpeg4.faps import FAPS, FAPS_BY_NAME
from tests.formats.sample_rig import ABSENT, sample_rig
from tests.gltf_validator import validate


class Glb:
    def __init__(self, rig, folder):
        self.path = folder / "head.glb"
        write_glb(rig, self.path)
        data = self.path.read_bytes()
        end = 20 + struct.unpack_from("<I", data, 12)[0]
        self.json, self.buffer = json.loads(data[20:end]), data[end + 8 :]
        (self.mesh,) = self.json["meshes"]

    def view(self, index, component):
        view = self.json["bufferViews"][index]
        kind = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}[component]
        return np.frombuffer(self.buffer[view["byteOffset"] :][: view["byteLength"]], kind)

    def values(self, index):
        accessor = self.json["accessors"][index]
        if sparse := accessor.get("sparse"):
            values = np.zeros((accessor["count"], 3))
            rows = self.view(sparse["indices"]["bufferView"], sparse["indices"]["componentType"])
            values[rows] = self.view(sparse["values"]["bufferView"], 5126).reshape(-1, 3)
            return values
        return self.view(accessor["bufferView"], accessor["componentType"]).reshape(accessor["count"], -1)

    def at_corners(self, part, index):
        return self.values(index)[self.values(part["indices"]).ravel()]

    def attribute(self, number, name):
        part = self.mesh["primitives"][number]
        return self.at_corners(part, part["attributes"][name])


def with_extra(rig, vertices, faces, material=None):
    extra = Mesh.from_faces(vertices, faces, group="extra", material=material or Material(name="extra"))
    return replace(rig, mesh=join([rig.mesh, extra]))


def test_each_target_is_its_fap_at_1024_in_metres(tmp_path):
    rig = sample_rig()
    glb = Glb(rig, tmp_path)
    names = glb.mesh["extras"]["targetNames"]
    assert names == [fap.name for number, fap in FAPS.items() if number not in ABSENT]
    rest = np.concatenate([glb.attribute(number, "POSITION") for number in range(3)])
    for index, name in enumerate(names):
        offsets = [glb.at_corners(part, part["targets"][index]["POSITION"]) for part in glb.mesh["primitives"]]
        expected = rig.pose({FAPS_BY_NAME[name].number: 1024})[rig.triangles.ravel()] / 100
        np.testing.assert_allclose(rest + np.concatenate(offsets), expected, atol=1e-7)


def test_the_look_follows_gltfs_conventions(tmp_path):
    rig = sample_rig()
    rig = replace(rig, mesh=replace(rig.mesh, colours=np.full_like(rig.vertices, 0.5)))
    glb = Glb(rig, tmp_path)
    skin, lashes, eye = glb.json["materials"]
    assert [each.get("alphaMode") for each in (skin, lashes, eye)] == [None, "BLEND", "BLEND"]
    assert eye["pbrMetallicRoughness"]["baseColorFactor"] == [1, 1, 1, 0.5]
    for slot, texture in (
        (skin["pbrMetallicRoughness"]["baseColorTexture"], rig.mesh.materials[0].texture),
        (skin["normalTexture"], rig.mesh.materials[0].normal_map),
    ):
        image = glb.json["images"][glb.json["textures"][slot["index"]]["source"]]
        assert glb.view(image["bufferView"], 5121).tobytes() == texture.data
    x, y, _ = glb.attribute(0, "POSITION").T * 100
    np.testing.assert_allclose(glb.attribute(0, "TEXCOORD_0"), np.c_[x / 6, 1 - y / 6], atol=1e-6)
    assert "COLOR_0" not in glb.mesh["primitives"][0]["attributes"]
    np.testing.assert_allclose(glb.attribute(2, "COLOR_0"), 0.214, atol=1e-3)


@pytest.mark.parametrize(("fold", "smooth"), [((1, 0, -0.3), True), ((-1, 0, -0.3), False)])
def test_normals_are_shared_across_a_seam_but_not_between_touching_lips(tmp_path, fold, smooth):
    vertices = np.array([(0, 0, 0), (0, 1, 0), (-1, 0, 0), (0, 1, 0), (0, 0, 0), fold]) + 20.0
    normals = Glb(with_extra(sample_rig(), vertices, [[0, 1, 2], [3, 4, 5]]), tmp_path).attribute(3, "NORMAL")
    assert np.allclose(normals[0], normals[4]) == smooth


def untidy_rig():
    """Odd names, unused vertices, polygons without area, and a textured material on polygons without UVs."""
    rig = sample_rig(materials=("<b>머리", "\x00\udce9\n", ""))
    vertices = np.array([(0, 0, 9), (1, 0, 9), (2, 0, 9), (0, 1, 9), (5, 5, 5)])
    rig = with_extra(rig, vertices, [[0, 1, 2], [0, 0, 1]], rig.mesh.materials[0])
    return with_extra(rig, vertices, [[3, 3, 3]])


@pytest.mark.parametrize(
    "make", [sample_rig, untidy_rig, lambda: sample_rig(side=257)], ids=["plain", "untidy", "large"]
)
def test_the_khronos_validator_finds_no_error(tmp_path, make):
    assert validate(Glb(make(), tmp_path).path) == []


def test_the_validator_notices_damage(tmp_path):
    path = Glb(sample_rig(), tmp_path).path
    path.write_bytes(path.read_bytes().replace(b'"VEC3"', b'"VEC2"', 1))
    assert validate(path)
