"""`autorig export`, as a user or a script calls it."""

import json
import struct
import sys

import pytest

import autorig
from autorig.formats.export import export_rig
from autorig.formats.exports.fdp import writer as fdp
from autorig.mpeg4.shapes import EXPRESSIONS, VISEMES
from tests.cli.test_fit import contents, run
from tests.formats.sample_rig import sample_rig


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "rig"
    autorig.save(sample_rig(), folder)
    return folder


def test_the_flags_choose_the_targets_and_the_frame(folder, tmp_path):
    path = tmp_path / "new" / "Face.GLB"
    assert run("export", folder, "-o", path, "--targets", "expressions, Visemes", "--input-frame").exit_code == 0
    data = path.read_bytes()
    tree = json.loads(data[20:][: struct.unpack_from("<I", data, 12)[0]])
    (mesh,) = tree["meshes"]
    assert mesh["extras"]["targetNames"] == [*VISEMES, *EXPRESSIONS]
    places = tree["accessors"][mesh["primitives"][0]["attributes"]["POSITION"]]
    assert places["max"][0] - places["min"][0] == pytest.approx(160)  # mm
    assert list(contents(tmp_path)) == [path.parent, path]


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("face.dae", [], ".glb, .usdz, .fdp"),
        ("face.glb", ["--targets", "muscles"], "faps, arkit, visemes, expressions"),
        ("folder.glb", [], "this is a folder"),
        ("scan.fdp", [], "scan.wrl: the mesh of scan.fdp would replace this file"),
    ],
)
def test_a_wrong_call_is_refused_and_changes_nothing(folder, tmp_path, name, flags, message):
    (tmp_path / "folder.glb").mkdir()
    (tmp_path / "scan.wrl").write_text("#VRML V2.0 utf8\nShape {}\n")
    before = contents(tmp_path)
    result = run("export", folder, "-o", tmp_path / name, *flags)
    assert (result.exit_code, contents(tmp_path)) == (2, before)
    assert message in result.stderr


def test_the_rigs_own_glb_is_not_replaced(folder):
    assert run("export", folder, "-o", folder / "head.glb", "--targets", "none").exit_code == 2


def test_a_failed_export_leaves_the_earlier_files(tmp_path, monkeypatch):
    def full_disk(*arguments):
        raise OSError(28, "No space left on device")

    export_rig(sample_rig(), tmp_path / "face.fdp")
    before = contents(tmp_path)
    monkeypatch.setattr(fdp, "write_xml", full_disk)
    with pytest.raises(autorig.AutorigError, match="No space left"):
        export_rig(sample_rig(side=11), tmp_path / "face.fdp")
    assert contents(tmp_path) == before


def test_usdz_without_its_extra_says_what_to_install(folder, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pxr.Usd", None)
    result = run("export", folder, "-o", tmp_path / "face.usdz")
    assert 'pip install ".[usd]"' in result.stderr
    assert not contents(tmp_path)
