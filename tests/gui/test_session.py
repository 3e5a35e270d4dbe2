import json
import shutil
import threading
from dataclasses import replace

import numpy as np
import pytest

import autorig
from autorig import pipeline
from autorig.formats import gui_work
from autorig.formats.job import read_job
from autorig.formats.stored.tags import read_tags
from autorig.formats.templates.folder import generic_folder
from autorig.mpeg4.points import FIVE_CLICKS
from autorig_gui.advice import advise
from autorig_gui.session import Session
from tests.scans import in_input


@pytest.fixture
def session(tmp_path):
    session = Session(tmp_path / "recovery" / "one")
    session.errors = []
    session.on_error = session.errors.append
    yield session
    session.close()


@pytest.fixture
def quick_fits(monkeypatch, own_rig):
    """In place of the fit: the tags that it finished, and a gate that holds it up."""
    finished, gate = [], threading.Event()
    gate.set()

    def fit(source, tags, template, options):
        assert gate.wait(30)
        options.progress("Fitting the template")
        finished.append(tags)
        if "2.1" in tags.points:
            raise autorig.InputError("the chin is wrong.")
        return replace(own_rig, tags=tags)

    monkeypatch.setattr(pipeline, "fit_mesh", fit)
    return finished, gate


@pytest.fixture
def saved(clicked_file, rig_folder):
    return shutil.copytree(rig_folder, clicked_file.with_name("scan_rig"))


def opened(session, path, *remembered):
    session.open(path, remembered)
    session.worker.finish()
    return session.document


def test_the_command_line_gives_the_rig_that_was_saved(session, clicked_file, tmp_path):
    document = opened(session, clicked_file)
    before = document.positions()
    goals = {"4.3": before["4.3"] + (0, 0.5, -0.1), "JAW_CENTER": before["JAW_CENTER"] + (0, -1, 0)}
    goals["9.10"] = before["9.10"] + (0, 0, -0.3)
    for handle, goal in goals.items():
        document.pin(handle, goal)
    session.save(tmp_path / "rig")  # while the fit runs
    session.worker.finish()
    assert document.fitted and not document.modified and session.stored
    assert all(np.linalg.norm(document.positions()[handle] - goal) < 0.15 for handle, goal in goals.items())
    stored, again = autorig.load(tmp_path / "rig"), autorig.fit(clicked_file, previous=tmp_path / "rig")
    assert again.tags == stored.tags == document.tags
    assert np.allclose(again.pose({3: 500, 33: 300}), stored.pose({3: 500, 33: 300}), atol=1e-4)


@pytest.fixture
def other_template(tmp_path):
    """One that has 11.5 at 11.1, so that its rigs can be told from others."""
    folder = shutil.copytree(generic_folder(), tmp_path / "templates" / "mine")
    lines = (folder / "points.toml").read_text().splitlines()
    donor = next(line for line in lines if line.startswith('"11.1"')).replace('"11.1"', '"11.5"')
    (folder / "points.toml").write_text("\n".join(donor if line.startswith('"11.5"') else line for line in lines))
    return folder


def test_a_rig_keeps_its_template_and_its_limit(session, clicked_file, other_template, tmp_path):
    options = {"template": other_template, "max_triangles": 9000}
    autorig.save(autorig.fit(clicked_file, **options), tmp_path / "heads" / "rig")
    document = opened(session, tmp_path / "heads" / "rig")
    away = other_template.rename(tmp_path / "templates" / "away")
    document.pin("5.1", document.positions()["5.1"] + (0, 0.4, 0))
    session.worker.finish()
    assert "Put the folder mine beside the rig" in str(session.problem) and not document.fitted

    options["template"] = away.rename(tmp_path / "heads" / "mine")
    session.save(document.folder)
    session.worker.finish()
    stored, again = autorig.load(document.folder), autorig.fit(clicked_file, previous=document.folder, **options)
    assert "5.1" in stored.tags.points and np.allclose(again.vertices, stored.vertices, atol=1e-4)
    assert np.allclose(stored.position("11.5"), stored.position("11.1"), atol=0.1)


def test_a_head_that_failed_in_a_batch_is_fitted_with_its_options(session, clicked_file, other_template, tmp_path):
    clicks = clicked_file.with_suffix(".landmarks.json")
    right = clicks.read_text()
    clicks.write_text("{")
    options = {"mesh": "template", "template": other_template}
    assert autorig.fit_folder(clicked_file.parent, tmp_path / "out", jobs=1, **options) == {"scan.obj": "failed"}
    clicks.write_text(right)
    session.open_in_batch(clicked_file, tmp_path / "out" / "scan")
    session.worker.finish()
    rig = session.document.rig
    assert rig.options.mesh == "template" and np.allclose(rig.position("11.5"), rig.position("11.1"), atol=0.1)


def test_a_rig_of_the_templates_mesh_stays_one(session, saved):
    document = opened(session, saved)
    count, goal = len(document.rig.vertices), document.positions()["5.1"] + (0, 0.4, 0)
    document.pin("5.1", goal)
    session.worker.finish()
    assert len(document.rig.vertices) == count
    assert np.linalg.norm(in_input(document.rig, document.rig.position("5.1")) - goal) < 0.2


def test_two_clicks_are_saved_where_the_command_line_finds_them(session, faceless_file, head):
    beside = faceless_file.with_name("scan.landmarks.json")
    beside.write_text("not landmarks")
    document = opened(session, faceless_file)
    assert session.needs_clicks and document.rig is None
    for point in FIVE_CLICKS[:2]:
        document.click(point, head.points[point])
        session.save(None)
    session.worker.finish()
    assert not document.modified
    assert read_job(faceless_file, None, None).tags == document.tags == opened(session, faceless_file).tags
    assert [path.read_text() for path in beside.parent.glob("kept-*")] == ["not landmarks"]
    assert ["kept-scan.landmarks.json" in message for message in session.errors] == [True]


def test_a_folder_with_only_tags_opens_and_becomes_a_rig(session, faceless_file, head):
    folder = faceless_file.with_name("work")
    opened(session, faceless_file).click("9.3", head.points["9.3"])
    session.save(folder)
    session.worker.finish()
    document = opened(session, folder)
    assert list(document.tags.landmarks) == ["9.3"]
    for point in FIVE_CLICKS:
        document.click(point, head.points[point])
    document.swap_sides()
    session.worker.finish()
    assert advise(session, clicking=True).offer == "swap"
    document.swap_sides()
    session.save(folder)
    session.worker.finish()
    assert autorig.load(folder).tags == document.tags and not session.errors


def test_stale_fits_are_dropped_and_undo_needs_none(session, saved, quick_fits):
    finished, gate = quick_fits
    document = opened(session, saved)
    first = document.rig
    gate.clear()
    for height in (1, 2, 3):
        document.pin("4.3", np.array([0, height, 0]))
    gate.set()
    session.worker.finish()
    assert finished == [document.tags] and document.fitted
    for _ in range(3):
        document.undo()
    assert document.rig is first and not session.fitting


def test_a_cancelled_fit_keeps_the_edit_and_can_be_run_again(session, saved, quick_fits):
    finished, gate = quick_fits
    document = opened(session, saved)
    gate.clear()
    document.pin("4.3", np.ones(3))
    session.cancel()
    gate.set()
    assert document.modified and advise(session, clicking=False).offer == "fit"
    session.fit()
    session.worker.finish()
    assert document.fitted and len(finished) == 1


def test_tags_whose_fit_fails_are_saved_and_tried_again_on_opening(session, saved, quick_fits):
    document = opened(session, saved)
    document.pin("2.1", np.ones(3))
    session.save(saved)
    session.worker.finish()
    assert read_tags(saved / "tags.json") == document.tags and not document.modified
    assert not opened(session, saved).fitted and str(session.problem) == "the chin is wrong."


def test_a_rig_finds_its_head_by_hash_or_is_only_shown(session, clicked_file, rig_folder, tmp_path):
    away = shutil.copytree(rig_folder, tmp_path / "far" / "away" / "rig")
    away.with_name(clicked_file.name).write_text("another head of that name")
    document = opened(session, away)
    assert document.head is None and document.rig and advise(session, clicking=False).offer == "find_head"
    assert opened(session, away / "rig.json", clicked_file.with_name("neighbour.obj")).head.path == clicked_file


def test_a_head_takes_up_the_rig_beside_it(session, clicked_file, saved):
    document = opened(session, clicked_file)
    assert document.folder == saved and session.stored


def test_bad_files_and_places_leave_the_work_open(session, saved, quick_fits, tmp_path):
    document = opened(session, saved)
    document.pin("4.3", np.ones(3))
    (tmp_path / "bad.obj").write_text("hello")
    for path in (tmp_path / "bad.obj", tmp_path / "missing.ply", tmp_path):
        assert opened(session, path) is document
    session.save(tmp_path)
    session.worker.finish()
    assert len(session.errors) == 4 and not any("Unexpected" in error for error in session.errors)
    assert document.modified and document.fitted and document.folder == saved


def test_an_edit_is_not_lost_to_a_file_that_is_being_opened(session, saved, clicked_file, quick_fits):
    document = opened(session, saved)
    session.open(clicked_file)
    document.pin("4.3", np.ones(3))
    session.worker.finish()
    assert session.document is document and document.fitted


def test_unsaved_work_is_recoverable_until_it_is_saved(session, saved, quick_fits, tmp_path):
    document = opened(session, saved)
    document.pin("4.3", np.ones(3))
    (place,) = gui_work.unsaved_places(tmp_path / "recovery")
    other = Session(tmp_path / "elsewhere")
    other.recover(gui_work.read_unsaved(place))
    other.worker.finish()
    assert other.document.tags == document.tags and other.document.modified and other.document.folder == saved
    session.save(saved)
    session.worker.finish()
    assert not gui_work.unsaved_places(tmp_path / "recovery")

    (tmp_path / "elsewhere" / "work.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(autorig.InputError, match="Upgrade"):
        gui_work.read_unsaved(tmp_path / "elsewhere")


@pytest.mark.parametrize("handle", ["4.3", "3.1", "9.10", "LEFT_EYE_CENTER"])
def test_a_drag_is_answered_before_its_fit_and_the_answer_is_never_kept(session, saved, quick_fits, handle):
    document, (_, gate) = opened(session, saved), quick_fits
    built = document.rig
    before = built.markers[handle] if handle in built.markers else built.position(handle)
    gate.clear()
    document.pin(handle, in_input(built, np.add(before, (0, 0.2, 0))))
    shown = document.rig
    after = shown.markers[handle] if handle in built.markers else shown.position(handle)
    assert (after - before)[1] == pytest.approx(0.2, abs=0.06) and not document.fitted
    assert (handle == "4.3") == np.array_equal(shown.vertices, built.vertices)
    lifted = shown.position("4.3", shown.pose({33: 1024})) - shown.position("4.3")
    assert lifted[1] == pytest.approx(shown.fapu["ENS0"], rel=1e-3)
    session.cancel()
    gate.set()
    assert document.rig is built


def test_a_refit_looks_for_the_face_no_second_time(session, clicked_file, monkeypatch):
    document = opened(session, clicked_file)
    monkeypatch.setattr(pipeline, "surveyed", None)
    document.pin("4.3", document.positions()["4.3"] + (0, 0.3, 0))
    session.worker.finish()
    assert document.fitted


def test_a_batchs_head_that_cannot_be_read_does_not_leave_the_last_on_show(session, saved, tmp_path):
    opened(session, saved)
    (tmp_path / "bad.obj").write_text("no mesh")
    session.open_in_batch(tmp_path / "bad.obj", tmp_path / "bad")
    session.worker.finish()
    assert session.document.rig is None and session.document.head is None and len(session.errors) == 1
