"""The template in the user's cache."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from autorig.formats.templates import prepared
from autorig.formats.templates.folder import generic_folder, read_template
from autorig.formats.templates.prepared import keep_prepared, read_prepared
from autorig.template.record import derived
from tests.scans import write_scan


@derived
def drawn_by_lot(template, count):
    return np.random.default_rng().random(count)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(prepared, "_path", lambda: tmp_path / "cache" / "template")
    return tmp_path / "cache" / "template"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(generic_folder(), tmp_path / "generic")


def test_what_was_derived_comes_back_and_is_written_once(cache, folder):
    assert read_prepared(folder) is None
    template = read_template(folder)
    first = drawn_by_lot(template, 3)
    keep_prepared(template, folder)
    again, file = read_prepared(folder), cache.stat().st_ino
    assert np.array_equal(drawn_by_lot(again, 3), first) and np.array_equal(again.vertices, template.vertices)
    keep_prepared(again, folder)
    assert cache.stat().st_ino == file
    assert len(drawn_by_lot(again, 4)) == 4


@pytest.mark.parametrize("changed", ["generic/points.toml", "package/deep/code.py"])
def test_it_does_not_outlive_the_files_or_the_code(cache, folder, tmp_path, monkeypatch, changed):
    (tmp_path / "package/deep").mkdir(parents=True)
    (tmp_path / "package/deep/code.py").touch()
    monkeypatch.setattr(prepared, "_PACKAGE", tmp_path / "package")
    keep_prepared(read_template(folder), folder)
    prepared._source.cache_clear()
    assert read_prepared(folder)
    os.utime(tmp_path / changed, (1e9, 1e9))
    prepared._source.cache_clear()
    assert read_prepared(folder) is None


def test_a_damaged_cache_is_passed_over_and_made_again(cache, folder):
    template = read_template(folder)
    keep_prepared(template, folder)
    whole = cache.read_bytes()
    for damaged in (b"", b"\xff\0 no line", b"[]\n", whole[:-1], whole.replace(b"eye_radius\x94", b"eye_radiuz\x94")):
        cache.write_bytes(damaged)
        assert read_prepared(folder) is None
    keep_prepared(template, folder)
    assert read_prepared(folder).eye_radius == template.eye_radius


def test_a_cache_that_cannot_be_written_is_done_without(cache, folder):
    cache.parent.write_text("a file is in the way")
    keep_prepared(read_template(folder), folder)
    assert read_prepared(folder) is None and cache.parent.read_text() == "a file is in the way"


@pytest.mark.skipif(sys.platform != "linux", reason="the cache folder is set by XDG_CACHE_HOME")
def test_a_fit_from_the_cache_writes_the_same_files_as_the_first(head, tmp_path):
    command = [sys.executable, "-m", "autorig", "fit", write_scan(tmp_path, head.mesh, head.clicks(0.1)), "-o"]
    written, files = [], []
    for name in ("first", "second"):
        subprocess.run([*command, tmp_path / name], check=True, env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)})
        written.append([(tmp_path / name / each).read_bytes() for each in ("output.xml", "head.glb", "preview.png")])
        files.append((tmp_path / "autorig" / "template").stat().st_ino)
    assert written[0] == written[1] and files[0] == files[1]
