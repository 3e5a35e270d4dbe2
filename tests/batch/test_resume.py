"""What is done again, and what is kept."""

import errno
import json
import os
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import autorig
from autorig import pipeline
from autorig.batch import one_head, run
from autorig.batch.review import accept, refresh
from autorig.errors import AutorigError, InputError
from autorig.formats.batch.state import claimed, digest
from autorig.formats.batch.summary import is_batch_output, read_summary
from autorig.formats.stored import rig_arrays
from autorig.formats.templates.folder import generic_folder
from tests.batch.libraries import edit_json, summary

CLICKS = {"nose_tip": [0, 0, 1], "chin": [0, -1, 0], "left_eye_outer": [1, 1, 0], "right_eye_outer": [-1, 1, 0]}


def add(batch, *names):
    for name in names:
        (batch.heads / f"{name}.obj").write_text(
            f"mtllib {name}.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"
        )
        (batch.heads / f"{name}.mtl").write_text(f"newmtl m\nmap_Kd {name}_skin.png\n")
        Image.new("RGB", (2, 2)).save(batch.heads / f"{name}_skin.png")


def click(batch, **clicks):
    (batch.heads / "a.landmarks.json").write_text(json.dumps(clicks))


def tags(batch):
    return json.loads((batch.out / "a/tags.json").read_text())


def test_a_point_cloud_is_tried_again_once_its_extra_may_be_there(quick, monkeypatch):
    monkeypatch.setitem(sys.modules, "open3d", None)
    (quick.heads / "a.xyz").write_text("".join(f"{i % 30} {i // 30} {i % 7}\n" for i in range(900)))
    quick.run()
    assert "[points]" in summary(quick.out)["a.xyz"]["reasons"][0]
    quick.run()
    assert quick.result.fitted == 1


def test_a_head_is_fitted_again_only_when_its_own_files_change(quick):
    add(quick, "a", "b")
    assert quick.run() == ["a.obj", "b.obj"] and quick.run() == []
    for change in (
        lambda: Image.new("RGB", (2, 2), "red").save(quick.heads / "a_skin.png"),
        lambda: (quick.heads / "a.mtl").write_text("newmtl m\nmap_Kd LATE.png\n"),
        lambda: Image.new("RGB", (2, 2)).save(quick.heads / "late.png"),
        lambda: click(quick, **CLICKS),
        lambda: (quick.heads / "a.landmarks.json").unlink(),
        lambda: (quick.out / "a/head.glb").unlink(),
        lambda: shutil.rmtree(quick.out / "a"),
    ):
        change()
        assert quick.run() == ["a.obj"] and quick.run() == []
    add(quick, "c")
    (quick.heads / "b.obj").unlink()
    assert quick.run() == ["c.obj"] and set(summary(quick.out)) == {"a.obj", "c.obj"}


def test_touching_or_moving_everything_fits_nothing(quick, tmp_path):
    add(quick, "a")
    quick.run()
    accept(quick.out, read_summary(quick.out)[0])
    os.utime(quick.heads / "a.obj", (1, 1))
    quick.heads = shutil.copytree(quick.heads, tmp_path / "moved")
    quick.out = shutil.copytree(quick.out, quick.heads / "rigs")
    shutil.rmtree(quick.out / "report_files")
    assert quick.run() == [] and quick.result.fitted == 0
    (entry,) = read_summary(quick.out)
    assert entry.accepted and entry.input == quick.heads / "a.obj" and all(path.is_file() for path in entry.thumbnails)


def test_another_library_never_replaces_the_rigs_but_a_copy_may_go_on(quick, tmp_path):
    add(quick, "a")
    quick.run()
    quick.heads = shutil.copytree(quick.heads, tmp_path / "copy")
    assert quick.run() == []
    quick.heads = shutil.copytree(quick.heads, tmp_path / "other")
    (quick.heads / "a.obj").write_text("v 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2 3\n")
    with pytest.raises(InputError, match="another library"):
        quick.run()


def test_a_head_that_moves_keeps_its_corrections(quick):
    add(quick, "a")
    quick.run()
    edit_json(quick.out / "a/tags.json", lambda document: document.update(points={"chin": [0, -2, 0]}))
    (quick.heads / "men").mkdir()
    (quick.heads / "a.obj").rename(quick.heads / "men/b.obj")
    assert quick.run() == ["b.obj"]
    assert list(autorig.load(quick.out / "men/b").tags.points) == ["2.1"]


def test_models_that_cannot_be_read_are_named_unless_they_have_been_exported(quick):
    add(quick, "a")
    for name in ("A.blend", "a.fbx", "b.BLEND", "c.txt"):
        (quick.heads / name).touch()
    assert quick.run() == ["a.obj"] and quick.result.unread == ["b.BLEND"]


def test_options_template_and_version_count(quick, tmp_path, monkeypatch):
    add(quick, "a")
    template = shutil.copytree(generic_folder(), tmp_path / "template")
    monkeypatch.setattr(one_head, "chosen_template", lambda folder: None)
    quick.run()
    assert quick.run(jobs=3, timeout=5, template=template) == []
    with (template / "weights.toml").open("a") as file:
        file.write("\n")
    assert quick.run(template=template)
    assert quick.run(template=template, max_triangles=9000) and quick.run(template=template, mesh="template")
    for module in (run, one_head):
        monkeypatch.setattr(module, "product_version", lambda: "99")
    assert quick.run(template=template, mesh="template")


def test_exports_come_and_go_without_a_fit(quick):
    add(quick, "a")
    quick.run()
    plain = set((quick.out / "a").iterdir())
    assert quick.run(exports=["fdp"]) == [] and (quick.out / "a/head.fdp").is_file()
    (quick.out / "a/head.fdp").unlink()
    assert quick.run(exports=["fdp"]) == [] and (quick.out / "a/head.fdp").is_file()
    assert quick.run() == [] and set((quick.out / "a").iterdir()) == plain
    autorig.load(quick.out / "a")


def test_corrections_stay_while_the_landmark_file_still_counts(quick):
    add(quick, "a")
    click(quick, **CLICKS, crown=[0, 2, 0], hairline=[0, 1.5, 0])
    quick.run()

    def correct(document):
        document["landmarks"] |= {"chin": [0, -2, 0], "nose_base": [0, 0, 0.5]}
        del document["landmarks"]["hairline"]
        document |= {"points": {"upper_lip": [0, -0.5, 0]}, "parts": {"default": "skin"}}

    edit_json(quick.out / "a/tags.json", correct)
    (quick.out / "a/mine.txt").write_text("mine")
    assert quick.run() == ["a.obj"]
    for nose in ([0, 0, 2], [0, 0, 3]):
        click(quick, **CLICKS | {"nose_tip": nose, "chin": [9, 9, nose[2]]}, hairline=[0, 1.5, 0])
        assert quick.run() == ["a.obj"]
        assert tags(quick)["landmarks"] == CLICKS | {"nose_tip": nose, "chin": [0, -2, 0], "nose_base": [0, 0, 0.5]}
        assert tags(quick)["points"] == {"upper_lip": [0, -0.5, 0]} and tags(quick)["parts"] == {"default": "skin"}
        assert "win over the landmark file at chin." in summary(quick.out)["a.obj"]["notes"][-1]
    assert (quick.out / "a/mine.txt").read_text() == "mine"


def test_a_correction_that_is_saved_during_the_fit_is_kept(quick):
    add(quick, "a")
    quick.run()
    quick.during_fit = lambda: edit_json(
        quick.out / "a/tags.json", lambda tags: tags.update(points={"chin": [1, 2, 3]})
    )
    quick.run(max_triangles=9000)
    assert tags(quick)["points"] == {"chin": [1, 2, 3]}


def test_tags_that_cannot_be_read_fail_the_head_and_stay(quick):
    add(quick, "a")
    quick.run()
    (quick.out / "a/tags.json").write_text('{"points": ')
    quick.run()
    assert "tags.json" in summary(quick.out)["a.obj"]["reasons"][0]
    assert (quick.out / "a/tags.json").read_text() == '{"points": '
    (quick.out / "a/tags.json").write_text("{}")
    assert quick.run() == ["a.obj"]


def test_an_acceptance_lasts_until_the_next_fit(quick):
    add(quick, "a", "b")
    quick.run()
    assert is_batch_output(quick.out) and not is_batch_output(quick.heads)
    assert accept(quick.out, read_summary(quick.out)[0]).accepted
    quick.run()
    assert [(entry.name, entry.waiting) for entry in read_summary(quick.out)] == [("b.obj", True), ("a.obj", False)]
    assert '"accepted":true' in (quick.out / "report.html").read_text()
    click(quick, **CLICKS)
    quick.run()
    assert not any(entry.accepted for entry in read_summary(quick.out))


def test_a_failed_head_that_a_person_has_rigged_is_left_alone(quick):
    def refuse():
        raise InputError("no face")

    add(quick, "a", "b")
    quick.during_fit = refuse
    quick.run(exports=["fdp"])
    assert quick.run(exports=["fdp"]) == []
    entry = read_summary(quick.out)[0]
    assert (entry.status, entry.reasons, entry.rig.exists()) == ("failed", ("no face",), False)
    with pytest.raises(InputError, match="no rig to accept"):
        accept(quick.out, entry)

    quick.during_fit = lambda: None
    rig = pipeline.fit_mesh(None, one_head.read_job(entry.input, CLICKS, None).tags, None, None)
    autorig.save(replace(rig, reasons=()), entry.rig)
    assert refresh(quick.out, entry).status == "ok" and (entry.rig / "head.fdp").is_file()
    assert quick.run(exports=["fdp"]) == [] and summary(quick.out)["a.obj"]["rig"] == "a"

    (quick.out / "b").mkdir()
    (quick.out / "b/tags.json").write_text(json.dumps({"landmarks": CLICKS}))
    assert quick.run(exports=["fdp"]) == ["b.obj"] and len(autorig.load(quick.out / "b").tags.landmarks) == 4


def test_a_full_disk_stops_the_run_and_harms_nothing(quick, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    add(quick, "a")
    quick.run()
    add(quick, "b")
    click(quick, **CLICKS)
    with monkeypatch.context() as patch, pytest.raises(AutorigError, match="disk is full"):
        patch.setattr(rig_arrays, "write_arrays", full)
        quick.run()
    assert quick.fits == ["a.obj"] and not (quick.out / "b").exists()
    assert not autorig.load(quick.out / "a").tags.landmarks
    assert quick.run() == ["a.obj", "b.obj"]


def test_a_rig_that_a_killed_run_of_the_release_had_moved_aside_comes_back(quick):
    add(quick, "a")
    quick.run()
    edit_json(quick.out / "a/tags.json", lambda tags: tags.update(points={"chin": [1, 2, 3]}))
    (quick.out / "a").rename(quick.out / "aside")
    os.renames(quick.out / "aside", quick.out / ".autorig-batch/partial/0a1b2c3d" / f"old-{digest('a')}")
    quick.run()
    assert tags(quick)["points"] == {"chin": [1, 2, 3]}


def test_a_file_that_is_saved_in_a_rig_while_it_is_rewritten_stays(quick, monkeypatch):
    def save_notes(rig):
        (quick.out / "a/notes.txt").write_text("mine")
        return np.zeros((8, 8, 3), np.uint8)

    add(quick, "a")
    quick.run()
    click(quick, **CLICKS)
    monkeypatch.setattr("autorig.render.preview.preview", save_notes)
    assert quick.run() == ["a.obj"]
    assert (quick.out / "a/notes.txt").read_text() == "mine"


def test_edited_files_and_exports_are_kept_and_named_in_the_summary(quick):
    add(quick, "a")
    quick.run(exports=["fdp"])
    for name in ("head.obj", "head.fdp"):
        (quick.out / "a" / name).write_text("mine")
    click(quick, **CLICKS)
    assert quick.run(exports=["fdp"]) == ["a.obj"]
    kept = {path.name: path.read_text() for path in (quick.out / "a").glob("kept-*")}
    assert kept == {"kept-head.obj": "mine", "kept-head.fdp": "mine"}
    assert "kept-head.fdp, kept-head.obj" in str(summary(quick.out)["a.obj"]["notes"])


def test_a_summary_that_a_person_has_edited_is_kept(quick):
    add(quick, "a")
    quick.run()
    (quick.out / "summary.csv").write_text("with my remarks")
    add(quick, "b")
    with pytest.warns(UserWarning, match="kept-summary.csv"):
        quick.run()
    assert [path.read_text() for path in quick.out.glob("kept-*")] == ["with my remarks"]


def test_damaged_state_is_made_again_and_newer_state_is_refused(quick):
    add(quick, "a")
    quick.run()
    (record,) = quick.out.glob(".autorig-batch/heads/*")
    record.write_bytes(b"")
    assert quick.run() == ["a.obj"]
    edit_json(record, lambda fields: fields.update(format=2))
    edit_json(quick.out / "summary.json", lambda rows: rows[0].update(format=2))
    for read in (quick.run, lambda: read_summary(quick.out)):
        with pytest.raises(InputError, match="Upgrade autorig"):
            read()


def test_wrong_calls_are_refused(quick, tmp_path):
    with pytest.raises(InputError, match="no mesh"):
        quick.run()
    add(quick, "a")
    for options in ({"jobs": 0}, {"timeout": float("nan")}, {"max_triangles": 1}, {"exports": ["dae"]}):
        with pytest.raises(InputError):
            quick.run(**options)
    assert not quick.out.exists()
    with claimed(quick.out), pytest.raises(InputError, match="another `autorig batch`"):
        quick.run()
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers/summary.csv").touch()
    for quick.out in (quick.heads, tmp_path, tmp_path / "papers", quick.heads / "a.obj"):  # noqa: B020
        with pytest.raises(InputError):
            quick.run()


def test_an_unknown_mesh_option_is_refused(quick):
    with pytest.raises(InputError, match='"own" or "template"'):
        quick.run(mesh="Template")
