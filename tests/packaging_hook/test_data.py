"""The build's downloads, run with the real pip against a folder in place of an index."""

import hashlib
import os
from dataclasses import replace
from zipfile import ZipFile

import pytest

from build_support import data, wheels


@pytest.fixture
def index(tmp_path, monkeypatch):
    folder = tmp_path / "index"
    folder.mkdir()
    monkeypatch.delenv(wheels.LOCAL_COPIES, raising=False)
    for name in ("XDG_CACHE_HOME", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "cache"))
    for name, value in {"NO_INDEX": "1", "FIND_LINKS": folder.as_uri(), "CONFIG_FILE": os.devnull}.items():
        monkeypatch.setenv(f"PIP_{name}", value)
    return folder


@pytest.fixture
def wheel(index):
    path = index / "sample-1.0-py3-none-any.whl"
    with ZipFile(path, "w") as archive:
        archive.writestr("sample-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: sample\nVersion: 1.0\n")
        archive.writestr("sample-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
        for name in data.MODELS.values():
            archive.writestr(name, name)
    return wheels.Wheel(path.name, hashlib.sha256(path.read_bytes()).hexdigest())


def test_a_download_is_cached_and_a_damaged_copy_is_replaced(wheel, index, tmp_path):
    original = (index / wheel.file_name).read_bytes()
    cached = wheels.fetch(wheel, tmp_path)
    cached.write_bytes(b"cut short")
    assert wheels.fetch(wheel, tmp_path).read_bytes() == original
    (index / wheel.file_name).unlink()
    assert wheels.fetch(wheel, tmp_path) == cached
    assert list(cached.parent.iterdir()) == [cached]


def test_a_download_with_another_hash_is_refused_and_not_kept(wheel, tmp_path):
    with pytest.raises(wheels.BuildError, match="SHA-256"):
        wheels.fetch(replace(wheel, sha256="0" * 64), tmp_path)
    assert not list((tmp_path / "cache").rglob("*.whl"))


def test_a_failed_download_names_the_offline_way(wheel, index, tmp_path):
    (index / wheel.file_name).unlink()
    with pytest.raises(wheels.BuildError, match=wheels.LOCAL_COPIES):
        wheels.fetch(wheel, tmp_path)


def test_a_cache_that_cannot_be_made_is_done_without(wheel, tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert wheels.fetch(wheel, tmp_path) == tmp_path / wheel.file_name


def test_local_copies_are_checked_too(wheel, index, tmp_path, monkeypatch):
    monkeypatch.setenv(wheels.LOCAL_COPIES, str(index))
    assert wheels.fetch(wheel, tmp_path) == index / wheel.file_name
    with pytest.raises(wheels.BuildError, match="SHA-256"):
        wheels.fetch(replace(wheel, sha256="0" * 64), tmp_path)
    with pytest.raises(wheels.BuildError, match="is missing"):
        wheels.fetch(wheels.ANNY, tmp_path)


def test_data_is_made_again_only_when_it_or_its_recipe_changes(wheel, index, tmp_path, monkeypatch):
    recipe = tmp_path / "build_support/makehuman.py"
    recipe.parent.mkdir()
    recipe.write_text("first")
    packed = []
    monkeypatch.setenv(wheels.LOCAL_COPIES, str(index))
    monkeypatch.setattr(data, "ANNY", wheel)
    monkeypatch.setattr(data, "MEDIAPIPE", wheel)
    monkeypatch.setattr(data.makehuman, "pack", lambda _, target: packed.append(target.write_text("head")))

    data.provide(tmp_path)
    data.provide(tmp_path)
    assert len(packed) == 1
    recipe.write_text("second")
    data.provide(tmp_path)
    assert len(packed) == 2
    model, content = next(iter(data.MODELS.items()))
    (tmp_path / model).write_text("cut short")
    data.provide(tmp_path)
    assert (tmp_path / model).read_text() == content
