import json
import struct
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from autorig.formats.exports.glb.writer import GlbAnimation, write_glb
from autorig.formats.exports.morph_targets import morph_targets
from autorig.formats.exports.normals import Normals
from autorig.formats.meshes.reading import read_mesh
from autorig.mesh.material import Material
from autorig.mesh.record import Mesh, join
from autorig.mesh.similarity import compose, transform
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.parts import JAW_CENTER, Role
from autorig.mpeg4.shapes import SHAPES, VISEMES
from tests.formats.sample_rig import ABSENT, sample_rig
from tests.gltf_validator import validate


class Glb:
    def __init__(self, rig, folder, **options):
        self.path = folder / "head.glb"
        write_glb(rig, self.path, **options)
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

    def whole(self, name, **weights):
        """An attribute at every triangle's corners, under these morph weights."""
        total = np.concatenate([self.attribute(number, name) for number in range(len(self.mesh["primitives"]))])
        for target, weight in weights.items():
            index = self.mesh["extras"]["targetNames"].index(target)
            offsets = [self.at_corners(part, part["targets"][index][name]) for part in self.mesh["primitives"]]
            total = total + weight * np.concatenate(offsets)
        return total

    def skinned(self, places, **quaternions):
        """Where the skin takes these positions of the corners, when bones are turned."""
        nodes, (skin,) = self.json["nodes"], self.json["skins"]

        def world(index):
            node, matrix = nodes[index], np.eye(4)
            turn = quaternions.get(node["name"], node.get("rotation", (0, 0, 0, 1)))
            matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(turn).as_matrix(), node.get("translation", 0)
            parents = [number for number, each in enumerate(nodes) if index in each.get("children", [])]
            return world(parents[0]) @ matrix if parents else matrix

        bones = [world(joint) for joint in skin["joints"]] @ self.values(skin["inverseBindMatrices"]).reshape(
            -1, 4, 4
        ).mT
        moved = np.einsum("bij,nj->nbi", bones[:, :3], np.c_[places, np.ones(len(places))])
        chosen = np.take_along_axis(moved, self.whole("JOINTS_0")[..., None], axis=1)
        return (chosen * self.whole("WEIGHTS_0")[..., None]).sum(1) / 65535


def corners_of(rig):
    """The rig's vertex at each corner, in the order of the primitives."""
    mesh = rig.mesh
    kinds = 2 * mesh.face_materials[mesh.triangle_faces] + (mesh.corner_uvs[mesh.triangle_corners] >= 0).all(1)
    return rig.triangles[np.argsort(kinds, kind="stable")].ravel()


@pytest.fixture(scope="module")
def fitted(template_rig, tmp_path_factory):
    return Glb(template_rig, tmp_path_factory.mktemp("glb"))


def with_extra(rig, vertices, faces, material=None):
    extra = Mesh.from_faces(vertices, faces, group="extra", material=material or Material(name="extra"))
    return replace(rig, mesh=join([rig.mesh, extra]))


def test_each_target_is_its_fap_at_1024_in_metres(tmp_path):
    rig = sample_rig()
    glb = Glb(rig, tmp_path)
    names = glb.mesh["extras"]["targetNames"]
    assert names == [*(fap.name for number, fap in FAPS.items() if number not in ABSENT), *SHAPES]
    for name in names[: -len(SHAPES)]:
        expected = rig.pose({name: 1024})[rig.triangles.ravel()] / 100
        np.testing.assert_allclose(glb.whole("POSITION", **{name: 1}), expected, atol=1e-5)


def test_shapes_are_within_a_fiftieth_of_a_millimetre(template_rig, fitted):
    corners = corners_of(template_rig)
    for name in SHAPES[::4]:
        errors = fitted.whole("POSITION", **{name: 1}) * 100 - template_rig.pose(shapes={name: 1})[corners]
        assert np.abs(errors).max() < 0.002, name


@pytest.mark.parametrize("name", ["eyeBlinkLeft", "jawOpen", "mouthPucker"])
def test_a_targets_normals_are_those_of_the_posed_head(template_rig, fitted, name):
    expected = Normals(template_rig.mesh.moved(template_rig.pose(shapes={name: 1}))).rest[corners_of(template_rig)]
    assert np.linalg.norm(fitted.whole("NORMAL") - expected, axis=1).max() > 0.3
    assert np.quantile(np.linalg.norm(fitted.whole("NORMAL", **{name: 1}) - expected, axis=1), 0.999) < 0.021


def test_the_jaw_bone_takes_the_lower_lip_and_teeth_and_leaves_the_upper(template_rig, fitted):
    rig, turn = template_rig, Rotation.from_rotvec([0.2, 0, 0])
    posed = rig.vertices.copy()
    posed[corners_of(rig)] = fitted.skinned(fitted.whole("POSITION"), Jaw=turn.as_quat()) * 100
    rigid = turn.apply(rig.vertices - rig.markers[JAW_CENTER]) + rig.markers[JAW_CENTER]
    for role, expected in ((Role.LOWER_TEETH, rigid), (Role.UPPER_TEETH, rig.vertices)):
        teeth = rig.mesh.vertices_of(rig.mesh.faces_of(*(name for name in rig.parts if rig.parts[name] == role)))
        np.testing.assert_allclose(posed[teeth], expected[teeth], atol=0.03)
    for point, expected in (("2.1", rigid), ("2.3", rigid), ("2.2", rig.vertices)):
        np.testing.assert_allclose(rig.position(point, posed), rig.position(point, expected), atol=0.1)


def test_an_animation_holds_its_own_targets_and_turns_as_the_faps_do(template_rig, tmp_path):
    rig, lift = template_rig, np.tile([0, 0.5, 0], (len(template_rig.vertices), 1))
    animation = GlbAnimation(
        times=np.array([0, 0.5]),
        weights={"jawOpen": np.array([0, 0.7]), "lift": np.array([1, 0])},
        turns={"head": np.array([[0, 0, 0], [0.2, -0.5, 0.3]]), "right_eye": np.array([[0, 0, 0], [0.1, 0.4, 0]])},
        extra_targets={"lift": lift},
    )
    glb = Glb(rig, tmp_path, targets=(), animation=animation)
    names, (clip,) = glb.mesh["extras"]["targetNames"], glb.json["animations"]
    assert names == ["jawOpen", "lift"]
    last = {
        glb.json["nodes"][each["target"]["node"]]["name"]: glb.values(
            clip["samplers"][each["sampler"]]["output"]
        ).reshape(2, -1)[1]
        for each in clip["channels"]
    }
    posed = glb.skinned(glb.whole("POSITION", **dict(zip(names, last.pop("face"), strict=True))), **last)
    expected = rig.pose({48: 20_000, 49: -50_000, 50: 30_000, 26: 10_000, 24: 40_000}, {"jawOpen": 0.7})
    np.testing.assert_allclose(posed * 100, expected[corners_of(rig)], atol=0.002)
    np.testing.assert_allclose(
        glb.whole("POSITION", lift=1) - glb.whole("POSITION"), lift[corners_of(rig)] / 100, atol=1e-6
    )
    assert validate(glb.path) == []


def test_in_the_inputs_frame_the_head_reads_back_where_it_was(tmp_path):
    rig = replace(sample_rig(), to_rig=compose(0.1 * Rotation.from_rotvec([1, 2, 0.5]).as_matrix(), np.arange(3)))
    glb = Glb(rig, tmp_path, targets=["visemes"], input_frame=True)
    assert glb.mesh["extras"]["targetNames"] == list(VISEMES)
    mesh = read_mesh(glb.path).mesh
    np.testing.assert_allclose(
        transform(rig.to_rig, mesh.vertices[mesh.triangles]), rig.vertices[rig.triangles], atol=1e-4
    )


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


def test_a_targets_normals_do_not_depend_on_the_other_targets(own_rig):
    normals, targets = Normals(own_rig.mesh), list(morph_targets(own_rig, ["arkit", "visemes"]))
    for target, (turned, changes) in list(zip(targets, normals.turns(targets), strict=True))[::4]:
        (alone,) = normals.turns([target])
        assert np.array_equal(turned, alone[0]) and changes == pytest.approx(alone[1], abs=1e-6), target.name
    assert normals.turns([]) == []
