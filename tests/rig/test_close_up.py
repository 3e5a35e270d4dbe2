"""Correctives, lashes and the other trims, the mouth's shading, and wrinkles."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import autorig
from autorig.formats.meshes.gltf.buffers import open_gltf
from autorig.mesh.colour import colours_at
from autorig.mpeg4.face import LIP_PAIRS
from autorig.mpeg4.parts import LASHES, TRIMS, Role
from autorig.mpeg4.shapes import ARKIT_SHAPES
from autorig.rig.reduction import reduced


def test_lips_never_cross_in_any_mix(either_rig):
    random, mouth = np.random.default_rng(0), [name for name in ARKIT_SHAPES if name.startswith(("mouth", "jaw"))]
    plain, worst = dict.fromkeys(either_rig.poser.rules, 0), np.zeros(2)
    for _ in range(40):
        mix = {str(name): random.random() for name in random.choice(mouth, 6)}
        for index, posed in enumerate(either_rig.pose(shapes=each) for each in (mix, mix | plain)):
            gaps = [
                either_rig.position(p.upper.inner, posed) - either_rig.position(p.lower.inner, posed) for p in LIP_PAIRS
            ]
            worst[index] = min(worst[index], np.array(gaps)[:, 1].min())
    assert worst[0] > -0.1 > -0.5 > worst[1]


def test_a_smile_lifts_the_cheek(either_rig):
    moves = either_rig.position("left_cheekbone", either_rig.pose(shapes={"mouthSmileLeft": 1}))
    assert ((moves - either_rig.position("left_cheekbone"))[1:] > 0.15).all()


def test_an_exported_rule_gives_the_pose_that_autorig_does(template_rig, tmp_path):
    autorig.export(template_rig, tmp_path / "a.glb", targets="arkit,correctives")
    extras = open_gltf(tmp_path, (tmp_path / "a.glb").read_bytes()).tree["meshes"][0]["extras"]
    mix = {"eyeBlinkLeft": 0.7, "eyeWideLeft": 0.5, "mouthClose": 0.6, "jawOpen": 0.2}
    weights = dict(mix)
    for name, factors in extras["correctives"].items():
        sums = [
            each["bias"] + sum(gain * weights.get(key, 0) for key, gain in each["gains"].items()) for each in factors
        ]
        weights[name] = np.clip(sums, 0, 1).prod()
    assert weights["eyeBlinkLeft_eyeWideLeft"] == pytest.approx(0.35)
    assert set(weights) <= set(extras["targetNames"])
    np.testing.assert_allclose(template_rig.pose(shapes=weights), template_rig.pose(shapes=mix), atol=1e-5)


@pytest.mark.parametrize("file", ["", "output.xml"])
def test_rules_are_stored(template_rig, rig_folder, file):
    mix = {"eyeBlinkLeft": 1, "eyeWideLeft": 1, "mouthClose": 1}
    np.testing.assert_allclose(
        autorig.load(rig_folder / file).pose(shapes=mix), template_rig.pose(shapes=mix), atol=2e-3
    )


@pytest.mark.parametrize(
    "blink", [{"shapes": {"eyeBlinkLeft": 1}}, {"faps": {19: 1024}}, {"muscles": {"shut_eyes": 1}}]
)
def test_lashes_go_down_with_their_lid(either_rig, blink):
    rig = either_rig
    lashes = np.flatnonzero(rig.mesh.vertices_of(rig.mesh.faces_of(LASHES)) & (rig.vertices[:, 0] > 0))
    moves = rig.pose(**blink) - rig.vertices
    assert 1 < moves[lashes, 1].min() / rig.position("left_upper_lid", moves)[1] < 1.8


def test_trims_stay_whole_in_a_fine_level_of_detail_and_go_from_a_coarse_one(template_rig):
    def count(rig):
        return rig.mesh.faces_of(*TRIMS)[rig.mesh.triangle_faces].sum()

    assert count(reduced(template_rig, 15_000)) == count(template_rig) > 0
    assert not reduced(template_rig, 3000).vertices_in(Role.OTHER).any()


def test_the_teeth_darken_toward_the_throat(template_rig):
    mesh = template_rig.mesh
    teeth = np.flatnonzero(template_rig.vertices_in(Role.UPPER_TEETH)[mesh.triangles[:, 0]])
    light = colours_at(mesh, teeth, np.full((len(teeth), 3), 1 / 3))[:, :3].mean(1)
    front_first = light[np.argsort(-mesh.vertices[mesh.triangles[teeth, 0], 2])]
    assert front_first[-300:].mean() < 0.5 * front_first[:300].mean()


def test_wrinkle_maps_come_with_masks_and_drivers(template_rig, tmp_path):
    autorig.export(template_rig, tmp_path / "maps.zip")
    with zipfile.ZipFile(tmp_path / "maps.zip") as archive:
        said = json.loads(archive.read("wrinkles.json"))
        skin = said["materials"]["skin"]
        normals = np.asarray(Image.open(io.BytesIO(archive.read(skin["normals"]))), int)
        masks = {name: np.asarray(Image.open(io.BytesIO(archive.read(file)))) for name, file in skin["masks"].items()}
    assert {"forehead", "crows_feet_left", "nose_right", "blush", "pallor"} <= set(masks) <= set(said["drivers"])
    assert said["drivers"]["forehead"]["gains"]["browInnerUp"] > 0.5
    creased = np.any([mask > 0 for name, mask in masks.items() if name not in said["tints"]], axis=0)
    tilts = np.abs(normals[..., :2] - 128).max(2)
    assert tilts[masks["forehead"] > 200].max() > 30 > 6 > tilts[~creased].max()


def test_a_face_without_uvs_has_no_wrinkle_maps(template_rig, tmp_path):
    bare = replace(template_rig.mesh, corner_uvs=np.full_like(template_rig.mesh.corner_uvs, -1))
    with pytest.raises(autorig.InputError, match="no UVs"):
        autorig.export(replace(template_rig, mesh=bare), tmp_path / "maps.zip")
