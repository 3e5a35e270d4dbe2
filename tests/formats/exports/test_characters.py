"""A character comes back whole, and any rig goes out as VRM, as FBX, or small."""

from dataclasses import replace

import numpy as np
import pytest

import autorig
from autorig.errors import InputError
from autorig.formats.characters.gltf.targets import target_names
from autorig.formats.characters.joints import humanoid_joints
from autorig.formats.meshes.gltf.buffers import open_gltf
from autorig.formats.meshes.reading import read_mesh
from autorig.mesh.closest import Surface
from autorig.mpeg4.shapes import ARKIT_SHAPES
from autorig.rig.record import Character
from autorig.rig.reduction import reduced
from tests.gltf_validator import validate
from tests.humanoid import EYE_HEIGHT, JOINTS, humanoid

pytestmark = pytest.mark.filterwarnings("ignore:The character")


def opened(path):
    return open_gltf(path, path.read_bytes())


def offsets(file, name):
    mesh = file.tree["meshes"][0]
    return file.array(mesh["primitives"][0]["targets"][target_names(mesh).index(name)]["POSITION"])


@pytest.fixture(scope="module")
def saved(hero_rig, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "hero"
    autorig.save(hero_rig, folder)
    return folder


def test_a_character_keeps_all_that_it_had_and_gains_a_face(hero_file, saved):
    before, after = opened(hero_file), opened(saved / "character.glb")
    for kind in ("nodes", "skins", "animations", "scenes", "extras"):
        assert after.tree[kind] == before.tree[kind]
    assert after.tree["meshes"][1] == before.tree["meshes"][1]
    assert after.tree["materials"][:2] == before.tree["materials"]
    assert bytes(after.binary).startswith(bytes(before.binary))
    assert len(after.binary) - len(before.binary) < 6e6
    names = target_names(after.tree["meshes"][0])
    assert names[:2] == ["tall", "cheekPuff"]
    assert {*ARKIT_SHAPES, "viseme_aa"} <= set(names)
    assert -0.04 < offsets(after, "jawOpen")[:, 1].min() < -0.01  # metres, as it came
    assert validate(saved / "character.glb") == []


def test_added_eyeballs_turn_with_the_characters_own_eye_joints(saved):
    file = opened(saved / "character.glb")
    added = file.tree["meshes"][0]["primitives"][1:]
    joints = np.concatenate([file.array(each["attributes"]["JOINTS_0"])[:, 0] for each in added]).astype(int)
    places = np.vstack([file.array(each["attributes"]["POSITION"]) for each in added])
    assert {list(JOINTS)[joint] for joint in set(joints)} == {"Head", "LeftEye", "RightEye"}
    assert np.abs(places[joints == list(JOINTS).index("LeftEye")] - JOINTS["LeftEye"][1]).max() < 0.025


def test_its_own_shape_wins_unless_the_user_says_otherwise(hero_file, saved, tmp_path):
    own = offsets(opened(hero_file), "cheekPuff")
    assert (offsets(opened(saved / "character.glb"), "cheekPuff") == own).all()
    autorig.export(autorig.load(saved), tmp_path / "ours.glb", character=True, replace_shapes=True, targets="arkit")
    ours = offsets(opened(tmp_path / "ours.glb"), "cheekPuff")
    assert np.abs(ours[:, 0]).max() > 0.002
    assert not ours[own.any(1)].any()


def test_a_vrm_keeps_its_version_licence_and_own_expressions(head, hero_rig, tmp_path):
    joy = {"name": "Joy", "presetName": "joy", "binds": [{"mesh": 0, "index": 0, "weight": 100}]}
    own = {
        "meta": {"licenseName": "CC_BY_NC"},
        "humanoid": {"humanBones": []},
        "secondaryAnimation": {"boneGroups": []},
    }
    data = humanoid(head.mesh, {"VRM": own | {"blendShapeMaster": {"blendShapeGroups": [joy]}}}).encoded()
    autorig.export(replace(hero_rig, character=Character(".vrm", data)), tmp_path / "hero.vrm")
    tree = opened(tmp_path / "hero.vrm").tree
    assert set(tree["extensions"]) == {"VRM"}
    assert own.items() <= tree["extensions"]["VRM"].items()
    groups = tree["extensions"]["VRM"]["blendShapeMaster"]["blendShapeGroups"]
    assert groups[0] == joy
    assert {"a", "blink", "lookup"} <= {each["presetName"] for each in groups if each["binds"]}
    assert {name.lower() for name in ARKIT_SHAPES} <= {each["name"].lower() for each in groups}


def test_a_humanoid_becomes_a_vrm_that_grants_no_rights(hero_rig, tmp_path):
    autorig.export(hero_rig, tmp_path / "hero.vrm", max_triangles=8000)
    vrm = opened(tmp_path / "hero.vrm").tree["extensions"]["VRMC_vrm"]
    assert {"hips", "leftThumbDistal", "rightToes"} <= set(vrm["humanoid"]["humanBones"])
    assert (vrm["meta"]["avatarPermission"], vrm["meta"]["allowRedistribution"]) == ("onlyAuthor", False)
    assert len(vrm["expressions"]["custom"]) == 52
    assert read_mesh(tmp_path / "hero.vrm").mesh.vertices[:, 1].max() == pytest.approx(EYE_HEIGHT + 0.11, abs=0.04)
    assert validate(tmp_path / "hero.vrm") == []


@pytest.mark.parametrize("name", ["mixamorig:LeftForeArm", "lowerarm_l", "Bip01 L Forearm", "DEF-forearm.L"])
def test_joints_are_known_by_their_usual_names(name):
    assert humanoid_joints(["root", name]) == {"leftLowerArm": 1}


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("a.fbx", {"character": True}, "came as .glb"),
        ("a.glb", {"character": True, "web": True}, "keeps its own mesh"),
        ("a.usdz", {"web": True}, "writes a GLB"),
        ("a.glb", {"replace_shapes": True}, "Add --character"),
        ("a.glb", {"max_triangles": 10}, "too few"),
    ],
)
def test_options_that_cannot_be_met_are_refused(hero_rig, tmp_path, name, options, words):
    with pytest.raises(InputError, match=words):
        autorig.export(hero_rig, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_a_reduced_rig_poses_as_the_full_one_does(own_rig):
    fewer = reduced(own_rig, 10_000)
    assert 8000 < len(fewer.triangles) <= 10_000
    for shapes in ({}, {"eyeBlinkLeft": 1, "jawOpen": 1}, {"mouthPucker": 1}):
        full = Surface(own_rig.pose(shapes=shapes), own_rig.triangles)
        assert np.percentile(full.closest(fewer.pose(shapes=shapes)).distance, 99) < 0.05


def test_a_file_for_the_web_is_small_and_valid(own_rig, tmp_path):
    autorig.export(own_rig, tmp_path / "web.glb", web=True)
    assert (tmp_path / "web.glb").stat().st_size < 2e6
    mesh = read_mesh(tmp_path / "web.glb").mesh
    assert len(mesh.triangles) <= 15_000
    np.testing.assert_allclose(np.ptp(mesh.vertices, axis=0) * 100, np.ptp(own_rig.vertices, axis=0), atol=0.3)
    counts = [len(target_names(each)) for each in opened(tmp_path / "web.glb").tree["meshes"]]
    assert min(counts) < 30 < max(counts) == 67
    assert validate(tmp_path / "web.glb") == []
