"""What the release stored opens whole, and poses as it did."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

import autorig
from autorig.formats.gui_work import read_unsaved, unsaved_places
from autorig_gui.review import Review
from autorig_gui.session import Session
from tests.released.outputs import in_rig, read_json, said_in, target_names

pytestmark = pytest.mark.slow

RIGS = ("own", "template", "scene")
IDS = {"chin": "2.1", "left_brow_middle": "4.3"}  # of the corrected points, which tags.json calls by name
SAME = 1e-4  # cm, which leaves room for float32 and for sums in another order
PINNED = 0.15  # cm from a correction, which is moved onto the surface; the stored ones are 0.3 cm from the fit's own


def assert_as_released(rig, stem):
    facts = read_json(stem.with_suffix(".json"))
    assert [rig.status, list(rig.reasons), list(rig.notes)] == facts["verdict"]
    assert {unit: rig.fapu[unit] for unit in facts["fapu"]} == pytest.approx(facts["fapu"])
    for name, position in facts["markers"].items():
        assert rig.markers[name] == pytest.approx(position, abs=SAME)
    for point, position in facts["positions"].items():
        assert rig.position(point) == pytest.approx(position, abs=SAME)
    with np.load(stem.with_suffix(".npz")) as arrays:
        for member in ("vertices", "triangles", "to_rig"):
            np.testing.assert_array_equal(getattr(rig, member), arrays[member])
        for number, pose in enumerate(facts["poses"]):
            assert np.abs(rig.pose(**pose) - rig.vertices - arrays[str(number)]).max() < SAME, pose


def assert_corrected(rig, said):
    assert said["points"]
    for point, position in said["points"].items():
        assert np.linalg.norm(rig.position(IDS[point]) - in_rig(rig, position)) < PINNED, point
    for marker, position in said["markers"].items():
        assert rig.markers[marker] == pytest.approx(in_rig(rig, position), abs=0.01)


def textures(folder):
    return {
        path.read_bytes() for path in folder.iterdir() if path.suffix in (".jpg", ".png") and path.stem != "preview"
    }


@pytest.mark.parametrize("name", RIGS)
def test_a_rig_poses_as_it_did(stored, copy_of, name):
    assert_as_released(autorig.load(copy_of(f"rigs/{name}")), stored / "poses" / name)


def test_an_output_scene_poses_as_it_did(stored):
    assert_as_released(autorig.load(stored / "rigs" / "own" / "output.xml"), stored / "poses" / "output")


@pytest.mark.parametrize("name", RIGS)
def test_a_rig_that_is_saved_again_loses_nothing(stored, tmp_path, name):
    before, after = stored / "rigs" / name, tmp_path / "rig"
    autorig.save(autorig.load(before), after)
    assert_as_released(autorig.load(after), stored / "poses" / name)
    assert said_in(after) == said_in(before)
    assert textures(after) >= textures(before) != set()
    assert target_names(after / "head.glb") >= target_names(before / "head.glb") != set()
    assert {path.name for path in after.iterdir()} >= {path.name for path in before.iterdir()}
    assert read_json(after / "rig.json").keys() >= read_json(before / "rig.json").keys()


@pytest.mark.parametrize("name", ["head.obj", "head.glb", "rig.json", "tags.json", "a texture"])
def test_a_save_over_a_rig_that_has_no_digests_keeps_what_was_edited(stored, copy_of, name):
    folder = copy_of("rigs/own")
    if name == "a texture":
        path = folder / read_json(folder / "rig.json")["materials"][0]["texture"]["file"]
        Image.open(path).convert("RGB").rotate(90).save(path)
    elif name == "rig.json":
        path = folder / name
        path.write_text(json.dumps(read_json(path) | {"notes": ["Mine."]}))
    else:
        path = folder / name
        path.write_bytes(path.read_bytes() + b"\n")
    edited = path.read_bytes()
    with pytest.warns(UserWarning, match="kept-"):
        autorig.save(autorig.load(stored / "rigs" / "scene"), folder)
    kept = path if name == "a texture" else folder / f"kept-{path.name}"  # the new rig has no file of its name
    assert kept.read_bytes() == edited
    assert not (folder / "kept-rig.npz").exists()


def test_a_fit_into_a_rig_keeps_its_corrections_and_added_files(stored, copy_of):
    folder, said = copy_of("rigs/own"), said_in(stored / "rigs" / "own")
    assert all(said.values())
    (folder / "notes.txt").write_text("Mine.")
    autorig.save(autorig.fit(stored / "heads" / "scan.obj", previous=folder), folder)
    assert said_in(folder) == said
    assert_corrected(autorig.load(folder), said)
    assert (folder / "notes.txt").read_text() == "Mine."


def test_a_template_fits_a_head(stored, copy_of):
    """The head that it was made from, so the points fall where the release's did."""
    rig = autorig.fit(stored / "heads" / "scan.obj", mesh="template", template=copy_of("template"))
    before = autorig.load(stored / "rigs" / "template")
    assert rig.status in ("ok", before.status)
    for point in ("2.1", "3.1", "3.2", "4.3", "4.4", "8.1", "8.2", "9.1", "9.2"):
        position = np.linalg.solve(before.to_rig, (*before.position(point), 1))[:3]
        assert np.linalg.norm(rig.position(point) - in_rig(rig, position)) < 0.2, point
    for pose in ({"faps": {3: 500}}, {"shapes": {"mouthSmileLeft": 1}}, {"muscles": {"smile": 1}}):
        assert np.abs(rig.pose(**pose) - rig.vertices).max() > 0.2, pose


@pytest.fixture
def batch(copy_of, stored):
    """A copy of the output, and a way to run it again.

    A batch fits every head again when autorig's version or the template changes. The release ran under the installed
    version's number and with the stored template, so that neither hides whether its records are understood.
    """
    library, out = copy_of("library"), copy_of("batch")
    options = {"template": stored / "template", "exports": ["fdp"], "jobs": 1}
    return out, lambda **changed: autorig.fit_folder(library, out, **options | changed)


def rows(out):
    return {row["input"]: row for row in read_json(out / "summary.json")}


def test_a_finished_batch_has_nothing_left_to_do(stored, batch):
    out, run = batch
    before, written = rows(out), {path: path.stat().st_mtime_ns for path in out.rglob("rig.npz")}
    assert run() == {name: row["status"] for name, row in before.items()}
    assert len(written) == 2 and {path: path.stat().st_mtime_ns for path in written} == written
    for name in ("ann.obj", "men/bob.obj"):
        now = rows(out)[name]
        now["figures"] = {key: now["figures"][key] for key in before[name]["figures"]}  # there may be more
        assert {key: now[key] for key in before[name]} == before[name]
    assert rows(out)["ann.obj"]["accepted"]


def test_a_batch_is_resumed(stored, batch):
    out, run = batch
    shutil.rmtree(out / "ann")
    (out / "men" / "bob" / "head.glb").unlink()
    statuses = run()
    assert {name for name in statuses if statuses[name] == "failed"} == {"broken.obj"}
    assert (out / "ann" / "head.fdp").is_file() and (out / "men" / "bob" / "head.glb").is_file()
    said = said_in(stored / "batch" / "men" / "bob")
    assert said_in(out / "men" / "bob") == said
    assert_corrected(autorig.load(out / "men" / "bob"), said)
    assert (out / "men" / "bob" / "notes.txt").read_text() == "Mine."


def test_the_window_s_queue_goes_on_with_a_batch(copy_of):
    out, review = copy_of("batch"), Review()
    review.open(out)
    assert {entry.name: entry.status for entry in review.shown()} == {n: row["status"] for n, row in rows(out).items()}
    assert [entry.name for entry in review.shown("accepted")] == ["ann.obj"]
    review.accept("men/bob.obj")
    while review.writing:
        assert all("kept-" in message for message in review.collect())  # its summaries have no digests
    assert {name for name, row in rows(out).items() if row["accepted"]} == {"ann.obj", "men/bob.obj"}


@pytest.fixture
def session(tmp_path):
    session = Session(tmp_path / "recovery" / "today")
    session.on_error = pytest.fail
    yield session
    session.close()


@pytest.mark.parametrize(("folder", "head"), [("rigs/own", "heads/scan.obj"), ("batch/men/bob", "library/men/bob.obj")])
def test_the_window_finds_a_rig_s_head_and_corrections(stored, session, folder, head):
    session.open(stored / folder, [stored / "heads" / "scan.obj"])
    session.worker.finish()
    assert session.document.head.path == stored / head
    assert session.stored and not session.document.modified
    assert_corrected(session.document.rig, said_in(stored / folder))


def test_unsaved_work_is_recovered(stored, session, tmp_path):
    (place,) = unsaved_places(stored / "recovery")
    session.recover(read_unsaved(place))
    session.worker.finish()
    assert session.document.modified and session.document.folder == stored / "rigs" / "own"
    session.save(tmp_path / "rig")
    session.worker.finish()
    assert said_in(tmp_path / "rig") == said_in(place) != said_in(stored / "rigs" / "own")
    assert_corrected(autorig.load(tmp_path / "rig"), said_in(place))
