import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from autorig.formats.export import export_rig
from autorig.formats.exports.glb.writer import GlbAnimation, write_glb
from autorig.mesh.similarity import compose, transform
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.shapes import SHAPES
from tests.consumers.blender import largest_error, open_in_blender, run_in_blender
from tests.consumers.needs import need_usd

pytestmark = pytest.mark.slow

TOLERANCE = 0.01  # cm
TURNS = {"Head": (0.2, -0.4, 0.15), "LeftEye": (0.3, 0.2, 0), "RightEye": (-0.1, -0.35, 0)}
TURNS_AS_FAPS = {48: 20_000, 49: -40_000, 50: 15_000, 25: 30_000, 23: 20_000, 26: -10_000, 24: -35_000}


@pytest.fixture(params=["glb", "usdz"])
def path(request, tmp_path):
    if request.param == "usdz":
        need_usd()
    return tmp_path / f"face.{request.param}"


def test_every_shape_key_and_bone_poses_the_head_as_autorig_does(either_rig, path):
    rig = either_rig
    export_rig(rig, path)
    faps = [fap.name for number, fap in FAPS.items() if len(rig.maps[number].vertices)]
    mixed = {"jawOpen": 0.6, "mouthSmileLeft": 0.5, "browInnerUp": 1}
    cases = [
        *(({name: 1}, rig.pose({name: 1024})) for name in faps),
        *(({name: 1}, rig.pose(shapes={name: 1})) for name in SHAPES),
        (TURNS | mixed, rig.pose(TURNS_AS_FAPS, shapes=dict.fromkeys(rig.poser.rules, 0) | mixed)),
    ]
    seen = open_in_blender(path, poses=[pose for pose, _ in cases])
    assert seen.shape_keys == [*faps, *SHAPES]
    assert set(seen.bones) == {"Neck", "Head", "Jaw", "LeftEye", "RightEye"}
    assert largest_error(rig, seen.rest, rig.vertices) < TOLERANCE / 10
    for (pose, expected), vertices in zip(cases, seen.poses, strict=True):
        assert largest_error(rig, vertices, expected) < TOLERANCE, pose
    assert set(seen.materials) == {material.name for material in rig.mesh.materials}
    textures = [material.texture for material in rig.mesh.materials if material.texture]
    assert {tuple(size) for size in seen.images} == {texture.pixels.shape[1::-1] for texture in textures}
    if path.suffix == ".glb":
        for name in rig.points:
            np.testing.assert_allclose(seen.empties["FP" + name.replace(".", "_")], rig.position(name), atol=TOLERANCE)


def test_in_the_inputs_frame_the_head_lies_where_it_came_from_and_still_turns(template_rig, path):
    to_input = compose(10 * Rotation.from_rotvec([1, 2, -0.5]).as_matrix(), np.array([50, 1600, -20]))  # mm
    rig = replace(template_rig, to_rig=np.linalg.inv(to_input))
    export_rig(rig, path, targets="arkit", input_frame=True)
    seen = open_in_blender(path, poses=[TURNS | {"jawOpen": 1}])
    for vertices, expected in ((seen.rest, rig.vertices), (seen.poses[0], rig.pose(TURNS_AS_FAPS, {"jawOpen": 1}))):
        assert largest_error(rig, vertices / 100, transform(to_input, expected)) < 0.1


def test_an_animation_plays_targets_correctives_and_turns(template_rig, tmp_path):
    rig, shares = template_rig, np.array([0, 1, 0.5])
    bump = np.zeros_like(rig.vertices)
    bump[rig.vertices[:, 1] > 5] = (0, 0.4, 0)
    parts = {"head": "Head", "left_eye": "LeftEye", "right_eye": "RightEye"}
    animation = GlbAnimation(
        times=np.array([0, 0.4, 1]),
        weights={"viseme_aa": shares, "raise_l_i_eyebrow": shares / 4, "bump": np.array([1, 0, 0])},
        turns={part: np.outer(shares, TURNS[bone]) for part, bone in parts.items()},
        extra_targets={"bump": bump},
    )
    write_glb(rig, tmp_path / "clip.glb", targets=(), animation=animation)
    seen = open_in_blender(tmp_path / "clip.glb", times=animation.times)
    assert largest_error(rig, seen.frames[0], rig.vertices + bump) < TOLERANCE
    for vertices, share in zip(seen.frames[1:], shares[1:], strict=True):
        faps = {number: value * share for number, value in (TURNS_AS_FAPS | {31: 256}).items()}
        assert largest_error(rig, vertices, rig.pose(faps, {"viseme_aa": share})) < TOLERANCE


def test_the_recipe_in_the_manual_works(template_rig, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "export.md").read_text(encoding="utf-8")
    (posing,) = re.findall(r"```python\n(import bpy.*?)```", manual, re.DOTALL)
    export_rig(template_rig, tmp_path / "face.glb", targets="arkit,visemes")
    run_in_blender("-c", posing, folder=tmp_path)


def test_our_fbx_has_true_units_and_poses_as_autorig_does(template_rig, tmp_path):
    rig = template_rig
    export_rig(rig, tmp_path / "face.fbx", targets="arkit,visemes")
    seen = open_in_blender(tmp_path / "face.fbx", poses=[{"jawOpen": 1}, {"eyeBlinkLeft": 1} | TURNS])
    assert {"eyeBlinkLeft", "viseme_sil", "viseme_aa"} <= set(seen.shape_keys)
    assert len(seen.bones) == 5
    assert seen.images
    assert largest_error(rig, seen.poses[0], rig.pose(shapes={"jawOpen": 1})) < TOLERANCE
    assert largest_error(rig, seen.poses[1], rig.pose(TURNS_AS_FAPS, {"eyeBlinkLeft": 1})) < TOLERANCE
