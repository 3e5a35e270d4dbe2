"""Finding heads, and naming their rigs."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autorig.batch.names import assign_names
from autorig.errors import InputError
from autorig.formats.batch import library as batch_library
from autorig.formats.batch.library import find_heads, folded, template_digest
from autorig.formats.landmarks import landmarks_beside
from autorig.formats.meshes import cyberware
from autorig.formats.templates.folder import generic_folder


def test_what_is_repeated_for_a_quick_start_agrees_with_the_readers():
    assert batch_library.CYBERWARE_SIGNATURE == cyberware.SIGNATURE
    assert template_digest(None) == template_digest(generic_folder())


def test_only_meshes_are_found(tmp_path):
    heads = ["A.OBJ", "a.ply", "deep/er/b.glb", "other/c.stl", "range"]
    others = ["a.mtl", "a.landmarks.xyz", "LICENSE", "._a.obj", ".git/x.obj", "__MACOSX/a.obj", "rig/head.obj"]
    for name in (*heads, *others, "old/.autorig-batch/index.json", "old/a/head.obj", "other/rig.json"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(cyberware.SIGNATURE if name == "range" else b"{}")
    (tmp_path / "rig/rig.json").write_text('{"generator": "autorig"}')
    assert [head.name for head in find_heads(tmp_path)] == heads


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_links_are_followed_once(tmp_path):
    for name in ("heads/real", "elsewhere"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "a.obj").touch()
    for name, target in {"alias": "real", "far": "../elsewhere", "real/up": "..", "loop": "loop"}.items():
        (tmp_path / "heads" / name).symlink_to(target)
    assert [head.name for head in find_heads(tmp_path / "heads")] == ["far/a.obj", "real/a.obj"]


def test_a_folder_that_cannot_be_read_is_reported(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):
        if path.name == "shut":
            raise PermissionError(13, "Permission denied")
        return real(path)

    (tmp_path / "shut").mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        (found,) = find_heads(tmp_path)
    assert found.name == "shut" and "Permission denied" in found.fault
    with pytest.raises(InputError, match="no such folder"):
        find_heads(tmp_path / "missing")


@pytest.mark.parametrize(
    "ending",
    [".landmarks.json", ".Landmarks.csv", "_picked_points.pp", ".pp", ".mrk.json", ".fcsv", ".ljson", "-lmks.txt"],
)
def test_every_name_of_a_landmark_file_is_watched(tmp_path, ending):
    for name in ("Ann.obj", "Ann2.obj", f"ann{ending}"):
        (tmp_path / name).touch()
    assert landmarks_beside(tmp_path / "Ann.obj")
    assert [bool(head.namesakes) for head in find_heads(tmp_path)] == [True, False]


def test_names_mirror_the_library():
    heads = ["a.obj", "a.ply", "b.obj", "b/c.obj", "d.obj", "report.html.obj"]
    names = assign_names(heads, {})
    assert [names[head] for head in heads] == ["a_obj", "a_ply", "b_obj", "b/c", "d", "report.html_obj"]


_PARTS = st.sampled_from(["a", "A", "a_obj", "a_obj_2", "a.", "é", "e\u0301", "report_files", "summary.csv"])
_HEADS = st.lists(st.builds("{}{}".format, st.lists(_PARTS, min_size=1, max_size=3).map("/".join), st.just(".obj")))


@given(_HEADS, _HEADS)
def test_no_rig_is_at_or_inside_another_and_none_is_renamed(first, later):
    before = assign_names(first, {})
    names = assign_names([*first, *later], before)
    assert before.items() <= names.items()
    rigs = [f"{folded(names[head])}/" for head in {*first, *later}] + ["report_files/", "summary.csv/"]
    assert all(sum(other.startswith(rig) for other in rigs) == 1 for rig in rigs)
