"""`autorig fit` and `autorig pose`, as a user or a script calls them."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.spatial import ConvexHull

import autorig
from autorig.cli.main import commands
from autorig.mesh.record import Mesh
from tests.scans import in_input, write_scan

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"


def run(*arguments):
    return CliRunner().invoke(commands, [str(argument) for argument in arguments])


def run_program(*arguments):
    return subprocess.run([sys.executable, "-m", "autorig", *map(str, arguments)], capture_output=True, text=True)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def earlier(rig_folder, tmp_path):
    return shutil.copytree(rig_folder, tmp_path / "out" / "rig")


def assert_refused(earlier, arguments, culprit, cause):
    before = contents(earlier.parent)
    result = run("fit", *arguments, "-o", earlier, "--force", "--json")
    assert result.exit_code == 2, result.output
    assert result.stdout == ""
    assert 1 <= len(result.stderr.splitlines()) <= 2
    assert str(culprit) in result.stderr
    message = result.stderr.replace(str(culprit), "")
    assert cause in message.lower() and len(message) < 400
    assert contents(earlier.parent) == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "no such file"),
        ("Dear diary, today I scanned a head.\n", "not a mesh"),
        (TRIANGLE, "no faces"),
        ("v 0 0 nan\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "nan"),
        (TRIANGLE + "f 1 2 9\n", "out of range"),
    ],
    ids=["no file", "not a mesh", "no faces", "nan", "index"],
)
def test_a_bad_mesh_is_refused(earlier, head_file, tmp_path, text, cause):
    path = tmp_path / "bad.obj"
    if text is not None:
        path.write_text(text)
    assert_refused(earlier, [path, "--landmarks", head_file.with_suffix(".landmarks.json")], path, cause)


def swapped(clicks, *parts):
    twins = {
        f"{one}_{part}": f"{other}_{part}" for part in parts for one, other in (("left", "right"), ("right", "left"))
    }
    return {twins.get(name, name): click for name, click in clicks.items()}


BAD_CLICKS = {
    "collinear": (lambda clicks: {name: [0, -row, 3] for row, name in enumerate(clicks)}, "collinear"),
    "unknown name": (lambda clicks: clicks | {"nose_tipp": [0, 0, 0]}, "nose_tipp"),
    "not a number": (lambda clicks: clicks | {"nose_tip": [0, float("nan"), 0]}, "nose_tip"),
    "another unit": (
        lambda clicks: {name: [10 * x for x in xyz] for name, xyz in clicks.items()},
        "far from the surface",
    ),
    "one in the air": (lambda clicks: clicks | {"nose_tip": [0, -3.5, 8]}, "nose_tip is far from the surface"),
    "all swapped": (lambda clicks: swapped(clicks, "eye_outer", "mouth_corner"), "left and right are swapped"),
    "eyes swapped": (lambda clicks: swapped(clicks, "eye_outer"), "right_eye_outer are swapped"),
    "mouth swapped": (lambda clicks: swapped(clicks, "mouth_corner"), "right_mouth_corner are swapped"),
}


@pytest.mark.parametrize("case", BAD_CLICKS)
def test_bad_landmarks_are_refused(earlier, head, head_file, tmp_path, case):
    spoil, cause = BAD_CLICKS[case]
    path = tmp_path / "clicks.json"
    path.write_text(json.dumps(spoil(head.clicks(0.1))))
    assert_refused(earlier, [head_file, "--landmarks", path], path, cause)


def test_too_few_landmarks_on_a_mesh_with_no_face_are_refused(earlier, tmp_path):
    points = np.random.default_rng(0).normal(size=(500, 3))
    points *= 10 / np.linalg.norm(points, axis=1, keepdims=True)
    path = write_scan(tmp_path, Mesh.from_faces(points, ConvexHull(points).simplices), {"nose_tip": points[0]})
    assert_refused(earlier, [path], path.with_suffix(".landmarks.json"), "too few landmarks")


def test_a_folder_that_is_no_rig_is_left_alone(head_file, tmp_path):
    (tmp_path / "thesis.tex").write_text("years of work")
    before = contents(tmp_path)
    assert run("fit", head_file, "-o", tmp_path, "--force").exit_code == 2
    assert contents(tmp_path) == before


def test_json_is_all_that_the_program_prints(head_file, tmp_path):
    result = run_program("fit", head_file, "--mesh", "template", "-o", tmp_path / "rig", "--json")
    assert result.returncode == 0, result.stderr
    printed, stored = json.loads(result.stdout), json.loads((tmp_path / "rig" / "rig.json").read_text())
    assert printed["rig"] == str(tmp_path / "rig")
    assert (printed["status"], printed["reasons"]) == (stored["status"], stored["reasons"]) == ("ok", [])
    assert printed["fapu"] == pytest.approx(stored["fapu"], abs=1e-4)
    listed = "rig.json tags.json head.obj head.mtl model.dat scene_desc_exp.xml scene_description.dtd output.xml"
    assert {*listed.split(), "head.glb", "preview.png"} <= {path.name for path in (tmp_path / "rig").iterdir()}


@pytest.mark.parametrize("arguments", [["fit"], ["fit", "a.obj", "--mesh", "other"], ["fit", "missing.obj"], ["fly"]])
def test_a_wrong_call_gets_one_line(arguments):
    result = run_program(*arguments)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)


def test_a_traceback_comes_only_with_verbose(tmp_path):
    assert "Traceback" not in run("fit", tmp_path / "missing.obj").stderr
    assert "Traceback" in run("fit", tmp_path / "missing.obj", "--verbose").stderr


def test_fitting_again_keeps_the_tags_unless_forced(earlier, head, head_file):
    def refit(*options):
        result = run("fit", head_file, "--mesh", "template", "-o", earlier, *options)
        assert result.exit_code == 0, result.output
        rig = autorig.load(earlier)
        miss = np.linalg.norm(in_input(rig, rig.position("5.3")) - corrected)
        return json.loads((earlier / "tags.json").read_text()), miss

    vertices = head.mesh.vertices
    corrected = vertices[np.linalg.norm(vertices - head.points["5.3"] - (0, -0.8, 0), axis=1).argmin()]
    original = json.loads((earlier / "tags.json").read_text())
    edited = original | {"points": {"left_cheekbone": corrected.tolist()}}
    (earlier / "tags.json").write_text(json.dumps(edited))
    tags, miss = refit()
    assert tags == edited and miss < 0.03
    tags, miss = refit("--force")
    assert tags == original and miss > 0.4


def test_pose_writes_the_same_vertices_moved(rig_folder, template_rig, tmp_path):
    assert run("pose", rig_folder, "--fap", "3=500", "--fap", "head_yaw=9000", "-o", tmp_path / "a.obj").exit_code == 0
    written = np.loadtxt([line[2:] for line in (tmp_path / "a.obj").read_text().splitlines() if line[:2] == "v "])
    assert np.abs(written - template_rig.pose({"open_jaw": 500, 49: 9000})).max() < 1e-3


def test_a_wink_changes_the_picture_at_the_left_eye_only(rig_folder, tmp_path):
    assert run("pose", rig_folder, "-o", tmp_path / "rest.png").exit_code == 0
    assert run("pose", rig_folder, "--fap", "close_t_l_eyelid=1024", "-o", tmp_path / "wink.png").exit_code == 0
    rest, wink = (np.asarray(Image.open(tmp_path / name), float) for name in ("rest.png", "wink.png"))
    rows, columns = np.nonzero(np.abs(rest - wink).max(2) > 30)
    assert len(rows) > 200 and columns.min() > rest.shape[1] / 2 and np.ptp(rows) < rest.shape[0] / 8


@pytest.mark.parametrize(
    ("faps", "cause"),
    [(["open_jar=5"], "open_jaw"), (["3"], "number"), (["3=nan"], "finite"), (["3=1", "open_jaw=2"], "twice")],
)
def test_a_bad_fap_is_refused(rig_folder, tmp_path, faps, cause):
    result = run("pose", rig_folder, *(f"--fap={fap}" for fap in faps), "-o", tmp_path / "a.obj")
    assert result.exit_code == 2 and cause in result.stderr
    assert contents(tmp_path) == {}
