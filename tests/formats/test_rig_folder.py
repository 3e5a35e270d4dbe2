import dataclasses
import errno
import json
import os
import shutil
import stat
import subprocess
import sys
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from autorig.cli.main import commands
from autorig.errors import AutorigError, InputError
from autorig.formats.export import export_rig
from autorig.formats.job import read_job
from autorig.formats.meshes.reading import read_mesh
from autorig.formats.pose_file import write_pose
from autorig.formats.rig_folder import check_destination, load_rig, save_rig, stored_tags
from autorig.formats.stored import rig_arrays
from autorig.formats.stored.tags import write_tags
from autorig.mesh.material import Texture
from autorig.rig.record import Tags
from tests.formats.sample_rig import image, sample_rig

ODD_NAMES = ("머리 <b>&amp;\"'", "a\x01\n#b\\\udce9", "a_ _b__")


@pytest.fixture(autouse=True, scope="module")
def plain_preview():
    """Drawing takes most of a save's time, and has tests of its own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("autorig.render.preview.preview", lambda rig: np.zeros((4, 4, 3), np.uint8))
        yield


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original") / "rig"
    save_rig(sample_rig(), folder)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "rig")


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def assert_same(first, second):
    if dataclasses.is_dataclass(first):
        for field in dataclasses.fields(first):
            assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, Mapping):
        assert set(first) == set(second)
        for key in first:
            assert_same(first[key], second[key])
    elif isinstance(first, np.ndarray):
        np.testing.assert_array_equal(first, second, strict=True)
    else:
        assert first == second


def retextured(rig, *textures):
    materials = list(rig.mesh.materials)
    for index, texture in enumerate(textures):
        materials[index] = dataclasses.replace(materials[index], texture=texture)
    return dataclasses.replace(rig, mesh=dataclasses.replace(rig.mesh, materials=tuple(materials)))


def edit_description(folder, change):
    description = json.loads((folder / "rig.json").read_bytes())
    change(description)
    (folder / "rig.json").write_text(json.dumps(description))


def test_every_field_survives_in_a_folder_that_was_moved(folder):
    loaded = load_rig(folder)
    assert_same(sample_rig(), loaded)
    assert loaded.maps[48] is loaded.maps[50]
    assert stored_tags(folder) == sample_rig().tags


def test_saving_a_loaded_rig_gives_the_same_bytes(folder, original):
    save_rig(load_rig(folder), folder)
    assert contents(folder) == contents(original)


def test_the_description_agrees_with_the_obj(original):
    description, mesh = json.loads((original / "rig.json").read_bytes()), read_mesh(original / "head.obj").mesh
    np.testing.assert_allclose(mesh.vertices, sample_rig().vertices, atol=1e-6)
    assert (description["format"], description["status"]) == (1, "review")
    assert set(description["feature_points"].pop("7.1")) == {"position"}
    for point in description["feature_points"].values():
        np.testing.assert_allclose(point["weights"] @ mesh.vertices[point["vertices"]], point["position"], atol=1e-5)
    assert description["files"] == sorted(path.name for path in original.iterdir())


def test_the_description_is_the_authority(folder):
    edit_description(folder, lambda description: description["fapu"].update(MNS0=9))
    assert load_rig(folder).fapu["MNS0"] == 9


def test_odd_names_survive_and_agree_between_the_files(tmp_path):
    rig = sample_rig(groups=ODD_NAMES, materials=ODD_NAMES)
    save_rig(rig, tmp_path)
    assert_same(rig, load_rig(tmp_path))
    groups = list(read_mesh(tmp_path / "head.obj").mesh.groups)
    scene = etree.parse(tmp_path / "scene_desc_exp.xml")
    assert etree.DTD(str(tmp_path / "scene_description.dtd")).validate(scene)
    assert scene.xpath("//geometry_node/@object") == groups
    assert list(json.loads((tmp_path / "rig.json").read_bytes())["parts"]) == groups
    assert list(load_rig(tmp_path / "output.xml").mesh.groups) == groups
    assert (groups[0], groups[2]) == (ODD_NAMES[0], ODD_NAMES[2])


def test_textures_overwrite_neither_each_other_nor_other_files(folder):
    (folder / "mine.png").write_bytes(b"the user's")
    names = ("Preview.png", "mine.png", "mine.png")
    rig = retextured(sample_rig(), *(Texture(name, image("", seed=9 + seed).data) for seed, name in enumerate(names)))
    save_rig(rig, folder)
    assert_same(rig, load_rig(folder))
    assert (folder / "mine.png").read_bytes() == b"the user's"
    assert len({path.name.lower() for path in folder.iterdir()}) == len(list(folder.iterdir()))


def test_replacing_keeps_the_users_files_and_drops_old_textures(folder):
    (folder / "takes").mkdir()
    (folder / "takes" / "one.fap").write_text("mine")
    (folder / "notes.txt").write_text("mine too")
    save_rig(retextured(sample_rig(), image("other")), folder)
    assert (folder / "takes" / "one.fap").read_text() == "mine"
    assert (folder / "notes.txt").read_text() == "mine too"
    assert (folder / "other.png").exists() and not (folder / "skin.jpg").exists()
    assert os.listdir(folder.parent) == ["rig"]  # noqa: PTH208


def test_a_list_of_files_cannot_remove_anything_outside(folder):
    (folder.parent / "outside.txt").write_text("mine")
    edit_description(folder, lambda description: description["files"].append("../outside.txt"))
    save_rig(sample_rig(), folder)
    assert (folder.parent / "outside.txt").exists()


@pytest.mark.parametrize("place", ["rig", "new/deep/rig"])
def test_a_full_disk_changes_nothing(folder, monkeypatch, place):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(folder.parent)
    monkeypatch.setattr(rig_arrays, "write_arrays", fail)
    with pytest.raises(AutorigError, match="No space left"):
        save_rig(sample_rig(side=10), folder.parent / place)
    assert contents(folder.parent) == before


@pytest.mark.parametrize("done", [False, True])
@pytest.mark.parametrize("moment", [1, 2, 9, 15])
def test_an_interrupt_during_the_swap_changes_nothing(folder, monkeypatch, moment, done):
    before, rename, calls = contents(folder.parent), Path.replace, iter(range(1, 1000))

    def interrupted(source, target):
        if next(calls) != moment:
            return rename(source, target)
        if done:
            rename(source, target)
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        save_rig(sample_rig(side=10), folder)
    assert contents(folder.parent) == before


def test_the_working_directory_stays_usable(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for side in (9, 10):
        save_rig(sample_rig(side), Path())
        assert_same(sample_rig(side).mesh, load_rig(Path()).mesh)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and permissions")
def test_a_link_is_followed_and_permissions_are_the_usual_ones(tmp_path):
    (tmp_path / "link").symlink_to("target")
    (tmp_path / "usual").mkdir()
    for _ in range(2):
        save_rig(sample_rig(), tmp_path / "link")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "target" / "rig.json").is_file()
    assert stat.S_IMODE((tmp_path / "target").stat().st_mode) == stat.S_IMODE((tmp_path / "usual").stat().st_mode)


@pytest.mark.parametrize(
    ("name", "text"),
    [("thesis.tex", ""), ("rig.json", '{"format": 1, "bones": []}'), ("rig.npz", "x"), ("tags.json", "{}")],
)
def test_a_folder_that_is_not_a_rig_is_left_alone(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="not a rig"):
        save_rig(sample_rig(), tmp_path)
    with pytest.raises(InputError):
        load_rig(tmp_path)
    assert stored_tags(tmp_path) is None
    assert contents(tmp_path) == {Path(name): text.encode()}


@pytest.mark.parametrize("place", ["file", "file/rig", "x" * 300])
def test_an_impossible_place_is_refused_early(tmp_path, place):
    (tmp_path / "file").touch()
    with pytest.raises(InputError):
        check_destination(tmp_path / place)


def test_a_newer_rig_is_neither_read_nor_replaced(folder):
    edit_description(folder, lambda description: description.update(format=2))
    for action in (load_rig, check_destination):
        with pytest.raises(InputError, match="Upgrade"):
            action(folder)


@pytest.mark.parametrize("name", ["rig.json", "rig.npz", "skin.jpg", "lashes.png"])
@pytest.mark.parametrize("lost", [False, True])
def test_a_damaged_rig_is_refused_and_can_be_made_again(folder, name, lost):
    data = (folder / name).read_bytes()
    (folder / name).unlink() if lost else (folder / name).write_bytes(data[: len(data) // 2])
    with pytest.raises(InputError, match=name):
        load_rig(folder)
    save_rig(sample_rig(), folder)
    assert_same(sample_rig(), load_rig(folder))


def test_a_texture_outside_the_folder_is_not_read(folder):
    shutil.copy(folder / "skin.jpg", folder.parent)
    edit_description(folder, lambda description: description["materials"][0]["texture"].update(file="../skin.jpg"))
    with pytest.raises(InputError, match="plain file name"):
        load_rig(folder)


def test_pickled_arrays_are_refused(folder):
    np.savez(folder / "rig.npz", autorig_format=np.array([{}], object))
    with pytest.raises(InputError, match="damaged"):
        load_rig(folder)


def test_any_edit_of_the_description_gives_a_rig_or_an_input_error(folder):
    text = (folder / "rig.json").read_bytes()
    values = st.sampled_from([None, True, -1, 0, 0.5, 10**30, 1e308, float("nan"), "", "x", [], [[]], [1, 2, 3], {}])

    @settings(derandomize=True, deadline=None, max_examples=80, database=None)
    @given(st.lists(st.integers(0, 99), min_size=1, max_size=5), values)
    def check(steps, value):
        description = inner = json.loads(text)
        for step in steps:
            if inner and isinstance(inner, dict | list):
                outer, key = inner, list(inner if isinstance(inner, dict) else range(len(inner)))[step % len(inner)]
                inner = outer[key]
        outer[key] = value
        (folder / "rig.json").write_text(json.dumps(description))
        try:
            assert np.isfinite(load_rig(folder).pose({3: 100, 19: 100, 23: 100, 48: 100})).all()
        except InputError as error:
            assert "\n" not in str(error)

    check()


def test_loading_imports_no_heavy_library(original):
    script = (
        "import sys, pathlib; from autorig.formats.rig_folder import load_rig; load_rig(pathlib.Path(sys.argv[1]));"
        "print(*{'lxml', 'scipy', 'trimesh'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, original], text=True).strip() == ""


def test_tags_that_were_saved_alone_are_taken_up_and_replaced_by_the_rig(tmp_path):
    tags = Tags(input_name="head.obj", input_sha256="ab" * 32, landmarks={"9.3": (1.0, 2.0, 3.0)})
    write_tags(tags, tmp_path / "tags.json")
    assert stored_tags(tmp_path) == tags
    save_rig(dataclasses.replace(sample_rig(), tags=tags), tmp_path)
    assert load_rig(tmp_path).tags == tags


def test_a_pose_never_replaces_a_texture_of_the_rig(folder):
    rig, before = load_rig(folder), contents(folder)
    texture = next(path for path in folder.glob("*.png") if path.name != "preview.png")
    with pytest.raises(InputError, match="a file of the rig"):
        write_pose(rig, rig.vertices, texture)
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["head.obj", "head.glb"])
def test_a_fit_never_replaces_its_own_input(folder, name):
    result = CliRunner().invoke(commands, ["fit", str(folder / name), "-o", str(folder), "--force"])
    assert result.exit_code == 2 and "its own input" in result.stderr


def test_a_scene_never_drops_a_rigs_corrections(original, folder):
    (folder / "tags.json").write_text('{"format": 1, "points": {"chin": [0, -9, 2]}}')
    before = contents(folder)
    result = CliRunner().invoke(commands, ["scene", str(original / "scene_desc_exp.xml"), "-o", str(folder)])
    assert result.exit_code == 2 and "would be lost" in result.stderr
    assert contents(folder) == before


def test_a_save_clears_away_what_killed_runs_left_long_ago(folder):
    clip, workspace, recent = (folder / f".autorig-partial-{name}" for name in ("a.mp4", "b", "c"))
    clip.touch()
    for each in (workspace, recent):
        (each / "new").mkdir(parents=True)
    for each in (clip, workspace):
        os.utime(each, (0, 0))
    save_rig(sample_rig(), folder)
    assert list(folder.glob(".autorig-partial-*")) == [recent]


def test_a_pose_that_cannot_be_written_leaves_the_earlier_one(tmp_path, monkeypatch):
    rig, path = sample_rig(), tmp_path / "pose.obj"
    write_pose(rig, rig.vertices, path)
    before = {file.name: file.read_bytes() for file in tmp_path.iterdir()}

    def disk_full(mesh):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("autorig.formats.meshes.obj.writer._faces", disk_full)
    with pytest.raises(AutorigError, match="No space left"):
        write_pose(rig, rig.vertices + 1, path)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", ["scan.obj", "scan.glb"])
def test_no_output_replaces_the_rigs_input(tmp_path, name):
    path, plain = tmp_path / name, sample_rig()
    path.write_bytes(b"the only copy")
    rig = dataclasses.replace(plain, tags=Tags(input_name=name, input_sha256=sha256(b"the only copy").hexdigest()))
    with pytest.raises(InputError, match="own input"):
        write_pose(rig, rig.vertices, path) if name == "scan.obj" else export_rig(rig, path)
    assert path.read_bytes() == b"the only copy"


def test_a_pose_spares_another_programs_material_file(tmp_path):
    (tmp_path / "smile.mtl").write_text("newmtl mine\n")
    rig = sample_rig()
    for _ in range(2):
        write_pose(rig, rig.vertices, tmp_path / "smile.obj")
    assert (tmp_path / "smile.mtl").read_text() == "newmtl mine\n"
    assert (tmp_path / "smile.obj").read_text().startswith("mtllib smile_2.mtl")
    assert len(list(tmp_path.glob("*.mtl"))) == 2


def test_a_landmark_file_that_the_kept_tags_overrule_is_named(head_file, rig_folder, tmp_path):
    head = shutil.copytree(head_file.parent, tmp_path / "heads") / head_file.name
    assert len(read_job(head, None, rig_folder).notes) == 1
    file = head.with_suffix(".landmarks.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"chin": [0, -11, 2]}))
    assert "differs from those tags at chin; pass it as --landmarks" in read_job(head, None, rig_folder).notes[-1]
