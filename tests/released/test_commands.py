"""A shell script written against the release. It gives every command every flag."""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import entry_points, version
from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image

import autorig
from tests.consumers.needs import need, need_usd
from tests.released.outputs import glb_size, obj_vertices, read_json, said_in, target_names, video_facts, write_take
from tests.released.release import CHECKOUT, HERE
from tests.virtual_screen import start_screen

pytestmark = pytest.mark.slow


@pytest.fixture
def run(tmp_path):
    """Runs the program in the test's folder, and checks its exit status."""
    path = os.pathsep.join(map(str, (CHECKOUT, CHECKOUT / "tools" / "landmark_gui")))

    def run(*words, status=0, program=("-m", "autorig"), **variables):
        command = [sys.executable, *map(str, (*program, *words))]
        environment = os.environ | {"PYTHONPATH": path, **variables}
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=900)
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture
def rig(stored):
    return stored / "rigs" / "own"


def test_the_program(run, released):
    (script,) = entry_points(group="console_scripts", name="autorig")
    assert callable(script.load())
    assert version("autorig") in run("--version").stdout
    assert run("-h").stdout == run("--help").stdout
    for command in released["commands"].keys() - {"autorig"}:
        assert f"autorig {command}" in run(command, "--verbose", "-h").stdout


def test_errors_are_short_unless_verbose(run):
    result = run("pose", "missing", "-o", "pose.obj", status=2)
    assert result.stdout == "" and 1 <= len(result.stderr.splitlines()) <= 2
    assert "Traceback" in run("--verbose", "pose", "missing", "-o", "pose.obj", status=2).stderr
    assert "Traceback" in run("pose", "missing", "-o", "pose.obj", "--verbose", status=2).stderr
    assert run("pose", "--no-such-flag", status=2).stdout == ""


def test_demo(run, tmp_path):
    run("demo", "-o", "unused", "--output", "shown")
    assert autorig.load(tmp_path / "shown" / "rig").status == "ok"
    assert {"scan.obj", "scan.landmarks.json", "wink.png"} <= {path.name for path in (tmp_path / "shown").iterdir()}


def test_fit(run, stored, copy_of):
    head, folder, template = stored / "heads" / "scan.obj", copy_of("rigs/own"), stored / "template"
    result = run(
        "fit", head, "--landmarks", head.with_suffix(".landmarks.json"), "--mesh", "template", "--template", template,
        "--max-triangles", 6000, "-o", "unused", "--output", folder, "--force", "--json",
    )  # fmt: skip
    printed, described = json.loads(result.stdout), read_json(folder / "rig.json")
    assert printed["rig"] == str(folder)
    assert all(printed[key] == described[key] for key in ("status", "reasons", "notes"))
    assert printed["fapu"] == pytest.approx(described["fapu"], abs=1e-4)
    assert (
        described["options"].items() >= {"mesh": "template", "max_triangles": 6000, "template": str(template)}.items()
    )
    assert not said_in(folder)["points"]


def test_fit_finds_the_clicks_and_names_the_folder(run, stored, tmp_path):
    run("fit", stored / "heads" / "scan.obj")
    assert said_in(tmp_path / "scan_rig") == said_in(stored / "rigs" / "template")


def test_pose(run, rig, tmp_path):
    run(
        "pose", rig, "--fap", "3=500", "--fap", "head_yaw=9000", "--fap", "expression=joy,40", "--shape",
        "eyeBlinkLeft=1", "--muscle", "smile=0.5", "--output", "pose.obj",
    )  # fmt: skip
    posed = autorig.load(rig).pose({3: 500, 49: 9000, 2: (1, 40)}, {"eyeBlinkLeft": 1}, {"smile": 0.5})
    np.testing.assert_allclose(obj_vertices(tmp_path / "pose.obj"), posed, atol=1e-4)


def test_scene(run, stored, tmp_path):
    run("scene", stored / "rigs" / "template" / "scene_desc_exp.xml", "-o", "unused", "--output", "rig")
    assert len(autorig.load(tmp_path / "rig").vertices) == len(autorig.load(stored / "rigs" / "scene").vertices)


def test_export(run, rig, tmp_path):
    run("export", rig, "--targets", "arkit,visemes", "--targets", "faps", "--input-frame", "-o", "input.glb")
    run("export", rig, "--output", "all.glb")
    assert target_names(tmp_path / "all.glb") >= target_names(rig / "head.glb")
    names = {"open_jaw", "expression_joy", "jawOpen", "viseme_aa"}
    assert names - target_names(tmp_path / "input.glb") == {"expression_joy"}
    assert glb_size(tmp_path / "all.glb") == pytest.approx(glb_size(rig / "head.glb"))
    assert glb_size(tmp_path / "input.glb") != pytest.approx(glb_size(rig / "head.glb"))


def test_template(run, rig, tmp_path):
    run("template", rig, "-o", "unused", "--output", "kind")
    assert (tmp_path / "kind" / "template.toml").is_file()


def test_animate(run, rig, tmp_path):
    need(find_spec("av"), "the `video` extra")
    script, tone = write_take(tmp_path)
    run("animate", rig, script, "--audio", tone, "--size", 32, "-o", "unused.mp4", "--output", "out.mp4")
    assert video_facts(tmp_path / "out.mp4") == (32, True)


def test_say(run, rig, tmp_path):
    need(find_spec("espeakng_loader"), "the `speech` extra")
    run("say", rig, "Oui", "--voice", "fr", "--emotion", "joy", "--size", 32, "-o", "unused.gif", "--output", "out.gif")
    assert Image.open(tmp_path / "out.gif").size == (32, 32) and (tmp_path / "out.wav").is_file()


def test_batch(run, stored, library, scheduler, tmp_path):
    need_usd()
    (library / "broken.obj").write_text("v 0 0 0\n")
    run(
        "batch", library, "-o", "unused", "--output", "out", "--jobs", 1, "--timeout", 900, "--scheduler",
        scheduler.address, "--export", "usdz", "--export", "FDP", "--mesh", "template", "--template",
        stored / "template", "--max-triangles", 6000, status=1,
    )  # fmt: skip
    out = tmp_path / "out"
    before, after = (
        {row["input"]: row for row in read_json(each / "summary.json")} for each in (stored / "batch", out)
    )
    assert all(row.keys() >= before[name].keys() for name, row in after.items())
    assert after["ann.obj"]["figures"].keys() >= before["ann.obj"]["figures"].keys()
    before, after = ((each / "summary.csv").read_text("utf-8-sig").splitlines()[0] for each in (stored / "batch", out))
    assert set(after.split(",")) >= set(before.split(","))
    assert all((out / name).is_file() for name in ("report.html", "ann/head.usdz", "ann/head.fdp"))
    assert read_json(out / "ann" / "rig.json")["options"]["mesh"] == "template" and scheduler.n_tasks


@pytest.fixture
def window(run, tmp_path):
    """Runs `autorig gui` until a text shows, with the user's settings and data in the test's folder."""
    need(find_spec("PySide6") and find_spec("moderngl"), "the `gui` extra")
    if sys.platform != "linux":
        pytest.skip("only on Linux can the user's data be put elsewhere")
    places = {"XDG_DATA_HOME": str(tmp_path / "data"), "XDG_CONFIG_HOME": str(tmp_path / "settings")}
    server, screen = start_screen()
    with server:
        yield lambda *words, until: run("gui", *words, program=(HERE / "watch_window.py", until), **screen, **places)
        server.terminate()


@pytest.mark.parametrize(
    ("path", "shown"), [("heads/scan.obj", "scan.obj"), ("rigs/own", "scan.obj"), ("batch", "broken.obj")]
)
def test_gui(window, stored, path, shown):
    assert shown in window(stored / path, until=shown).stdout


def test_gui_offers_the_unsaved_work_where_the_release_left_it(window, stored, tmp_path):
    shutil.copytree(stored / "recovery", tmp_path / "data" / "autorig" / "recovery")
    assert "scan.obj* " in window(until="scan.obj*").stdout
