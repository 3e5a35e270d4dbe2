"""Characters, VRM, FBX and files for the web, in the programs that play them."""

import importlib.util
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import autorig
from tests.consumers.blender import open_in_blender, run_in_blender
from tests.consumers.needs import need
from tests.consumers.three import draw_with_three
from tests.humanoid import JOINTS

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:The character")]

TO_FBX = """import bpy
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.import_scene.gltf(filepath="hero.glb", disable_bone_shape=True)
bpy.ops.export_scene.fbx(filepath="hero.fbx", add_leaf_bones=False)
"""
# ufbx's binding crashes when it frees a scene, so the script leaves before that.
UFBX = """import json, os, sys, ufbx
scene = ufbx.load_file(sys.argv[1])
channels, bones, settings = list(scene.blend_channels), scene.bones, scene.settings
shapes = [each.target_shape for each in channels]
drops = {one.name: min((move.y for move in shape.position_offsets), default=0) for one, shape in zip(channels, shapes)}
print(json.dumps({"drops": drops, "bones": len(bones), "unit": settings.unit_meters}), flush=True)
os._exit(0)
"""
WATCH = """<script>
const ready = setInterval(() => {
  if (!stage.onclick || !head.lipsync.en) return;
  clearInterval(ready);
  window.draw = async () => {
    const moved = new Set();
    head.stop();
    await head.audioCtx.resume();
    stage.onclick();
    head.isRunning = true;
    head.renderer.render = () => {};
    for (let step = 0; step < 100; step++) {
      await new Promise((done) => setTimeout(done, 10));
      head.animate(head.animTimeLast + 40);
      for (const mesh of head.morphs)
        for (const [name, index] of Object.entries(mesh.morphTargetDictionary))
          if (mesh.morphTargetInfluences[index] > 0.3) moved.add(name);
    }
    head.stop();
    return { targets: [...moved], picture: head.renderer.domElement.toDataURL() };
  };
}, 50);
</script>"""


@pytest.mark.parametrize("ending", [".glb", ".fbx"])
def test_blender_finds_a_character_whole_and_its_face_works_while_it_nods(hero_file, hero_rig, tmp_path, ending):
    source = tmp_path / f"hero{ending}"
    (tmp_path / "hero.glb").write_bytes(hero_file.read_bytes())
    if ending == ".fbx":
        run_in_blender("-c", TO_FBX, folder=tmp_path)
    autorig.export(hero_rig if ending == ".glb" else autorig.fit(source), tmp_path / f"new{ending}", character=True)
    poses = [{"tall": 1}, {"jawOpen": 1}, {"Head": (0.3, 0, 0)}, {"Head": (0.3, 0, 0), "jawOpen": 1}]
    before, after = (
        open_in_blender(source, times=[0, 1]),
        open_in_blender(tmp_path / f"new{ending}", poses=poses, times=[0, 1]),
    )
    assert (after.bones, after.actions) == (before.bones, before.actions)
    assert set(after.bones) == set(JOINTS)
    assert after.shape_keys[:2] == before.shape_keys
    assert np.abs(np.diff(after.frames, axis=0)).max() == pytest.approx(
        np.abs(np.diff(before.frames, axis=0)).max(), rel=0.01
    )
    tall, jaw, turned, both = after.poses
    assert np.abs(tall - after.frames[0]).max() > 0.5
    drops = np.linalg.norm(jaw - after.frames[0], axis=1)
    assert 1.5 < drops.max() < 5
    np.testing.assert_allclose(np.linalg.norm(both - turned, axis=1), drops, atol=0.02)


def test_ufbx_reads_our_shapes_in_true_units(template_rig, tmp_path):
    need(importlib.util.find_spec("ufbx"), "ufbx, of the `dev` extra")
    autorig.export(template_rig, tmp_path / "face.fbx", targets="arkit")
    done = subprocess.run([sys.executable, "-c", UFBX, tmp_path / "face.fbx"], capture_output=True, check=True)
    seen, drop = json.loads(done.stdout), (template_rig.pose(shapes={"jawOpen": 1}) - template_rig.vertices)[:, 1].min()
    assert (len(seen["drops"]), seen["bones"]) == (52, 5)
    assert seen["drops"]["jawOpen"] * seen["unit"] == pytest.approx(drop / 100, rel=1e-3)


def test_the_file_for_the_web_looks_like_the_full_rig(own_rig, tmp_path):
    poses = [{}, {"eyeBlinkLeft": 1, "eyeBlinkRight": 1}, {"viseme_aa": 1}]
    autorig.export(own_rig, tmp_path / "full.glb", targets="arkit,visemes")
    autorig.export(own_rig, tmp_path / "web.glb", web=True)
    full, small = (np.array(draw_with_three(tmp_path / name, poses)[1]) for name in ("full.glb", "web.glb"))
    assert (np.abs(full - small).max(3) > 30).mean((1, 2)).max() < 0.01
    assert (np.abs(small[1:] - small[0]).max(3) > 30).sum((1, 2)).min() > 500


@pytest.mark.parametrize("which", ["template_rig", "hero_rig"])
def test_three_vrm_blinks_speaks_and_looks(request, which, tmp_path):
    autorig.export(request.getfixturevalue(which), tmp_path / "face.vrm")
    poses = [{}, {"blinkLeft": 1}, {"aa": 1}, {"JawOpen": 1}, {"gaze": (25, 0)}]
    _, (rest, *others) = draw_with_three(tmp_path / "face.vrm", poses)
    for picture, at_the_eyes in zip(others, (True, False, False, True), strict=True):
        rows, _ = np.nonzero(np.abs(picture - rest).max(2) > 30)
        assert len(rows) > 100
        assert (np.median(rows) < 256) == at_the_eyes


def test_the_manuals_page_makes_a_character_talk(hero_rig, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/export.md").read_text(encoding="utf-8")
    (page,) = re.findall(r"```html\n(.*?)```", manual, re.DOTALL)
    (tmp_path / "index.html").write_text('<link rel="icon" href="data:,">' + page + WATCH, encoding="utf-8")
    autorig.export(hero_rig, tmp_path / "character.glb", character=True)
    moved, _ = draw_with_three(tmp_path / "character.glb", [{}], tmp_path / "index.html")
    assert {"viseme_aa", "viseme_FF"} <= set(moved)
