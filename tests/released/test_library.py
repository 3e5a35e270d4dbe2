"""A program written against the release. It uses every public name, and passes every argument by its name."""

from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image

import autorig
from tests.consumers.needs import need, need_usd
from tests.released.outputs import (
    glb_size,
    in_rig,
    obj_vertices,
    read_json,
    said_in,
    target_names,
    video_facts,
    write_take,
)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def rig(stored):
    return autorig.load(folder=str(stored / "rigs" / "own"))


def test_fit_and_save(stored, tmp_path):
    clicks, steps = read_json(stored / "heads" / "scan.landmarks.json"), []
    rig = autorig.fit(
        head=str(stored / "heads" / "scan.obj"),
        landmarks={**clicks, "2.1": np.array(said_in(stored / "rigs" / "own")["points"]["chin"])},
        mesh="own",
        template=str(stored / "template"),
        max_triangles=6000,
        previous=str(stored / "rigs" / "own"),
        progress=steps.append,
    )
    autorig.save(rig=rig, folder=str(tmp_path / "rig"))
    assert isinstance(rig, autorig.Rig) and steps and all(isinstance(step, str) for step in steps)
    assert np.linalg.norm(rig.position("9.3") - in_rig(rig, clicks["nose_tip"])) < 0.4
    assert said_in(tmp_path / "rig")["markers"] == said_in(stored / "rigs" / "own")["markers"]
    options = {"mesh": "own", "max_triangles": 6000, "template": str(stored / "template")}
    assert read_json(tmp_path / "rig" / "rig.json")["options"].items() >= options.items()


def test_the_members_of_a_rig(rig):
    assert rig.vertices.shape[1:] == rig.triangles.shape[1:] == (3,) and rig.triangles.max() < len(rig.vertices)
    assert rig.status == ("review" if rig.reasons else "ok")
    assert isinstance(rig.reasons, tuple) and isinstance(rig.notes, tuple)
    assert set(rig.fapu) == {"ES0", "ENS0", "MNS0", "MW0", "IRISD0"}
    assert rig.markers["LEFT_EYE_CENTER"] == pytest.approx(-rig.markers["RIGHT_EYE_CENTER"], abs=1e-3)
    assert rig.to_rig.shape == (4, 4)
    posed = rig.pose(faps={"open_jaw": 1024}, shapes={"eyeBlinkLeft": 1}, muscles={"left_frontalis_outer": 1})
    drop = rig.position("2.1") - rig.position(point="2.1", vertices=posed)
    assert drop[1] == pytest.approx(rig.fapu["MNS0"], rel=0.01)


def test_from_scene(stored):
    rig = autorig.from_scene(scene_description=str(stored / "rigs" / "template" / "scene_desc_exp.xml"))
    assert rig.fapu == pytest.approx(read_json(stored / "poses" / "scene.json")["fapu"], rel=0.05)


def test_save_pose(rig, tmp_path):
    posed = rig.pose({3: 500})
    autorig.save_pose(rig=rig, vertices=posed, path=str(tmp_path / "pose.obj"))
    np.testing.assert_allclose(obj_vertices(tmp_path / "pose.obj"), posed, atol=1e-4)
    autorig.save_pose(rig, posed, tmp_path / "pose.png")
    assert np.asarray(Image.open(tmp_path / "pose.png")).std() > 10


def test_save_template(rig, stored, tmp_path):
    autorig.save_template(rig=rig, folder=str(tmp_path / "kind"))
    assert {path.name for path in (tmp_path / "kind").iterdir()} >= {p.name for p in (stored / "template").iterdir()}


def test_export(rig, tmp_path):
    autorig.export(rig=rig, path=str(tmp_path / "a.glb"), targets=["faps", "expressions"], input_frame=True)
    autorig.export(rig, tmp_path / "b.glb", targets="arkit,visemes")
    names = {"open_jaw", "expression_joy", "jawOpen", "viseme_aa"}
    assert target_names(tmp_path / "a.glb") & names == {"open_jaw", "expression_joy"}
    assert target_names(tmp_path / "b.glb") & names == {"jawOpen", "viseme_aa"}
    in_input = (rig.vertices - rig.to_rig[:3, 3]) @ np.linalg.inv(rig.to_rig[:3, :3]).T
    assert glb_size(tmp_path / "a.glb") == pytest.approx(np.linalg.norm(np.ptp(in_input, axis=0)), rel=0.01)
    autorig.export(rig, tmp_path / "face.fdp")
    assert b"<xfdp" in (tmp_path / "face.fdp").read_bytes()


def test_export_to_usdz(rig, tmp_path):
    need_usd()
    autorig.export(rig, tmp_path / "face.usdz", targets="none")
    assert (tmp_path / "face.usdz").read_bytes().startswith(b"PK")


@pytest.mark.parametrize(
    ("ending", "mark"), [("glb", b"animations"), ("gif", b"GIF8"), ("fap", b"2.1 "), ("csv", b"FP2_1_x")]
)
def test_animate(rig, tmp_path, ending, mark):
    script, _ = write_take(tmp_path)
    assert autorig.animate(rig, script, tmp_path / f"out.{ending}", size=32) == ()
    assert mark in (tmp_path / f"out.{ending}").read_bytes()


def test_animate_with_sound(rig, tmp_path):
    need(find_spec("av"), "the `video` extra")
    script, tone = write_take(tmp_path)
    autorig.animate(rig=rig, source=str(script), path=str(tmp_path / "out.mp4"), audio=str(tone), size=32)
    assert video_facts(tmp_path / "out.mp4") == (32, True)


def test_say(rig, tmp_path):
    need(find_spec("espeakng_loader"), "the `speech` extra")
    sound = autorig.say(rig=rig, text="Oui", path=str(tmp_path / "out.gif"), voice="fr", emotion="joy", size=32)
    assert sound == tmp_path / "out.wav" and sound.read_bytes().startswith(b"RIFF")
    assert Image.open(tmp_path / "out.gif").size == (32, 32)


def test_fit_folder(stored, library, scheduler, tmp_path):
    statuses = autorig.fit_folder(
        folder=str(library),
        out=str(tmp_path / "out"),
        mesh="template",
        template=str(stored / "template"),
        max_triangles=6000,
        exports=["fdp"],
        jobs=1,
        timeout=900,
        scheduler=scheduler.address,
    )
    assert statuses == {"ann.obj": autorig.load(tmp_path / "out" / "ann").status}
    options = {"mesh": "template", "max_triangles": 6000, "template": str(stored / "template")}
    assert read_json(tmp_path / "out" / "ann" / "rig.json")["options"].items() >= options.items()
    assert (tmp_path / "out" / "ann" / "head.fdp").is_file() and scheduler.n_tasks


def test_errors(tmp_path):
    assert issubclass(autorig.InputError, autorig.AutorigError) and issubclass(autorig.AutorigError, Exception)
    with pytest.raises(autorig.InputError, match="missing"):
        autorig.load(tmp_path / "missing")
