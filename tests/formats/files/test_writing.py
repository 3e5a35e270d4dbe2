"""No write destroys what a person made or changed. All goes through the library and the commands."""

import json
import os
import shutil
import stat
import subprocess
import sys
from dataclasses import replace
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.io import wavfile

import autorig
from autorig.cli.main import commands
from tests.consumers.needs import need, need_usd
from tests.formats.sample_rig import image, sample_rig

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, modes and limits")
PAINTED = image("skin", kind="jpg", seed=7).data
STREAM = f"2.1 act 25 1\n0 0 1{' 0' * 65}\n0 500\n"  # one frame, with the jaw open


def run(*arguments):
    return CliRunner().invoke(commands, list(map(str, arguments)))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def kept(folder):
    return {path.name: path.read_bytes() for path in folder.glob("kept-*")}


def refitted(**tags):
    rig = sample_rig(side=10)
    return replace(rig, tags=replace(rig.tags, **tags))


@pytest.fixture
def fits(monkeypatch, tmp_path):
    """`autorig fit` into a folder, with a fit that is instant and calls `meanwhile`."""

    def command(folder, meanwhile=lambda: None):
        monkeypatch.setattr(autorig, "fit", lambda *arguments, **options: meanwhile() or refitted())
        return run("fit", tmp_path / "scan.obj", "-o", folder)

    return command


def test_a_refit_of_an_untouched_rig_keeps_nothing_and_says_nothing(folder, fits):
    result = fits(folder)
    assert result.exit_code == 0 and "kept" not in result.stderr and not kept(folder)


@pytest.mark.parametrize("digests", [True, False])
def test_a_refit_keeps_a_painted_texture_and_a_sculpted_head(folder, fits, digests):
    sculpted = (folder / "head.obj").read_bytes().replace(b"\nv -8", b"\nv -9", 1)
    assert sculpted != (folder / "head.obj").read_bytes()
    (folder / "head.obj").write_bytes(sculpted)
    (folder / "skin.jpg").write_bytes(PAINTED)
    if not digests:
        (folder / ".autorig-digests.json").unlink(missing_ok=True)
    result = fits(folder)
    assert {sculpted, PAINTED} <= set(contents(folder).values())
    assert kept(folder)["kept-head.obj"] == sculpted and kept(folder)["kept-skin.jpg"] == PAINTED
    assert result.exit_code == 0 and "kept-head.obj" in result.stderr and "kept-skin.jpg" in result.stderr
    assert len(autorig.load(folder).vertices) == len(refitted().vertices)


def test_paint_that_was_loaded_and_saved_again_is_still_its_owners(folder, fits):
    (folder / "skin.jpg").write_bytes(PAINTED)
    autorig.save(autorig.load(folder), folder)
    fits(folder)
    assert kept(folder) == {"kept-skin.jpg": PAINTED}


def test_a_kept_file_is_never_replaced_by_a_later_one(folder):
    for text, name in ((b"first", "kept-head.obj"), (b"second", "kept-2-head.obj")):
        (folder / "head.obj").write_bytes(text)
        with pytest.warns(UserWarning, match=name):
            autorig.save(sample_rig(), folder)
    assert kept(folder) == {"kept-head.obj": b"first", "kept-2-head.obj": b"second"}


def test_saving_a_fresh_fit_keeps_the_corrections(folder, recwarn):
    corrections = (folder / "tags.json").read_bytes()
    autorig.save(refitted(points={}, markers={}, parts={}), folder)
    assert corrections in contents(folder).values()
    assert "kept-tags.json" in str(recwarn.pop(UserWarning).message)


def test_a_correction_that_is_made_during_a_fit_is_kept(folder, fits):
    tags = json.loads((folder / "tags.json").read_bytes())
    edited = json.dumps(tags | {"points": {"chin": [1, 2, 3]}}).encode()

    def edit():
        (folder / "tags.json").write_bytes(edited)

    result = fits(folder, edit)
    assert edited in contents(folder).values()
    assert "kept-tags.json" in result.stderr


def test_a_video_never_replaces_its_own_recording(folder, tmp_path):
    need(find_spec("av"), "the `video` extra")
    script, take = tmp_path / "act.fap", tmp_path / "take.mp4"
    script.write_text(STREAM)
    wavfile.write(tmp_path / "voice.wav", 8000, np.zeros(800, np.int16))
    assert run("animate", folder, script, "--audio", tmp_path / "voice.wav", "--size", 16, "-o", take).exit_code == 0
    recording = take.read_bytes()
    result = run("animate", folder, script, "--audio", take, "--size", 32, "-o", take)
    assert take.read_bytes() == recording
    assert result.exit_code == 2 and "would replace the source" in result.stderr


@pytest.mark.parametrize("name", ["scan.obj", "scan.png"])
def test_a_pose_keeps_an_input_head_or_its_texture_that_was_edited_since_the_fit(folder, tmp_path, name):
    tags = json.loads((folder / "tags.json").read_bytes())
    tags["input"] = {"name": "scan.obj", "sha256": sha256(b"as it was fitted").hexdigest()}
    (folder / "tags.json").write_text(json.dumps(tags))
    (tmp_path / name).write_bytes(b"edited")
    result = run("pose", folder, "-o", tmp_path / name)
    assert b"edited" in contents(tmp_path).values()
    assert result.exit_code == 0 and f"kept-{name}" in result.stderr


def test_our_own_output_is_replaced_until_someone_changes_it(folder, tmp_path):
    path = tmp_path / "pose.obj"
    for value in (100, 200):
        assert run("pose", folder, "--fap", f"3={value}", "-o", path).stderr == ""
    assert not kept(tmp_path)
    edited = path.read_bytes() + b"# mine\n"
    path.write_bytes(edited)
    run("pose", folder, "-o", path)
    assert kept(tmp_path) == {"kept-pose.obj": edited}


@posix
@pytest.mark.parametrize(("command", "name"), [("pose", "head.obj"), ("export", "head.glb"), ("animate", "head.glb")])
def test_a_link_does_not_lead_past_the_guard_of_a_rig(folder, tmp_path, command, name):
    link, before = tmp_path / f"link{Path(name).suffix}", contents(folder)
    link.symlink_to(folder / name)
    (tmp_path / "act.fap").write_text(STREAM)
    source = {"pose": ["--fap", "3=500"], "export": [], "animate": [tmp_path / "act.fap"]}[command]
    result = run(command, folder, *source, "-o", link)
    assert contents(folder) == before and link.is_symlink()
    assert result.exit_code == 2 and "a file of the rig" in result.stderr


@posix
def test_a_link_stays_and_the_file_that_it_led_to_is_kept(folder, tmp_path):
    (tmp_path / "art").mkdir()
    (tmp_path / "art" / "mine.obj").write_bytes(b"mine")
    (tmp_path / "link.obj").symlink_to("art/mine.obj")
    assert run("pose", folder, "-o", tmp_path / "link.obj").exit_code == 0
    assert kept(tmp_path / "art") == {"kept-mine.obj": b"mine"}
    assert (tmp_path / "link.obj").is_symlink() and (tmp_path / "link.obj").read_bytes().startswith(b"mtllib")


@posix
def test_a_replaced_file_keeps_its_mode(folder, tmp_path):
    rig, pose = refitted(), tmp_path / "pose.obj"
    autorig.save_pose(rig, rig.vertices, pose)
    modes = {pose: 0o600, folder / "head.obj": 0o660, folder / "rig.json": 0o640}
    for path, mode in modes.items():
        path.chmod(mode)
    autorig.save_pose(rig, rig.vertices + 1, pose)
    autorig.save(rig, folder)
    assert {path: stat.S_IMODE(path.stat().st_mode) for path in modes} == modes


def test_a_blocked_rename_is_tried_again(folder, tmp_path, monkeypatch):
    """Windows refuses while another program has the file open."""
    blocked = set()

    def once(move):
        def call(source, target):
            if Path(target).name in ("head.obj", "pose.obj") and target not in blocked:
                blocked.add(target)
                raise PermissionError(13, "The file is in use")
            move(source, target)

        return call

    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, once(getattr(os, name)))
    rig = refitted()
    autorig.save(rig, folder)
    autorig.save_pose(rig, rig.vertices, tmp_path / "pose.obj")
    assert {os.fspath(folder / "head.obj"), os.fspath(tmp_path / "pose.obj")} <= set(map(os.fspath, blocked))
    assert len(autorig.load(folder).vertices) == len(rig.vertices) and (tmp_path / "pose.obj").is_file()


@pytest.mark.parametrize("name", ["pose.obj", "pose.png"])
@pytest.mark.parametrize("number", [np.nan, np.inf, 1e300])
def test_a_pose_with_a_number_that_is_none_is_refused(tmp_path, name, number):
    rig = sample_rig()
    vertices = rig.vertices.copy()
    vertices[3, 1] = number
    with pytest.raises(autorig.InputError, match=r"NaN.*rig\.pose"):
        autorig.save_pose(rig, vertices, tmp_path / name)
    assert not contents(tmp_path)


@posix
@pytest.mark.parametrize("room", [0.5, 0.999], ids=["for half of the layer", "for the layer but not the package"])
def test_a_full_disk_while_writing_usdz_is_one_line(folder, tmp_path, room):
    need_usd()
    path = tmp_path / "head.usdz"
    autorig.export(autorig.load(folder), path)
    before = shutil.copy(path, tmp_path / "before.usdz").read_bytes()
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({int(room * len(before))},) * 2)"
    script = f"{limit}; import runpy; runpy.run_module('autorig', run_name='__main__')"
    command = [sys.executable, "-B", "-c", script, "export", folder, "-o", path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert path.read_bytes() == before
    assert result.returncode == 1 and len(result.stderr.splitlines()) == 1 and "Make room" in result.stderr
