import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from autorig.mesh.closest import Surface
from autorig.mpeg4.parts import MARKERS, Role
from autorig.mpeg4.points import POINTS
from autorig_gui.camera import Camera
from autorig_gui.document import Document, State
from autorig_gui.head import Head
from autorig_gui.symmetry import symmetry_plane
from autorig_gui.vocabulary import HANDLES, title, twin, where


@pytest.fixture(scope="module")
def read_head(head_file):
    return Head.read(head_file)


@pytest.fixture
def document(read_head, own_rig):
    return Document(read_head, own_rig.tags, own_rig)


def test_the_state_needs_no_qt():
    code = "import sys, autorig_gui.advice; sys.exit(any(name in sys.modules for name in ('PySide6', 'moderngl')))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_every_point_and_marker_is_listed_once_and_explained():
    assert sorted(HANDLES) == sorted([*POINTS, *MARKERS])
    assert len({title(handle) for handle in HANDLES}) == len(HANDLES)
    assert all(where(handle).endswith(".") and twin(twin(handle)) == handle for handle in HANDLES)


def test_every_edit_can_be_undone_and_redone(document):
    history = [document.tags]
    for edit in (
        lambda: document.click("2.1", np.ones(3)),
        lambda: document.pin("4.3", np.ones(3)),
        lambda: document.pin("JAW_CENTER", np.ones(3)),
        lambda: document.set_role("default", Role.OTHER),
        document.swap_sides,
        lambda: document.release("9.3"),
        document.clear,
    ):
        edit()
        assert document.tags not in history
        history.append(document.tags)
    for tags in history[-2::-1]:
        document.undo()
        assert document.tags == tags
    assert not document.modified and not document.undo_name
    for tags in history[1:]:
        document.redo()
        assert document.tags == tags


def test_a_new_edit_ends_redo_and_an_idle_one_does_not(document):
    document.pin("4.3", np.ones(3))
    document.undo()
    document.release("4.3")
    assert document.redo_name
    document.pin("4.4", np.ones(3))
    assert not document.redo_name


def test_a_pin_shows_before_its_fit(document):
    before = document.positions()
    document.pin("4.3", before["4.3"] + 0.5)
    assert not document.fitted and document.state("4.3") is State.SET
    assert np.allclose(document.positions()["4.3"], before["4.3"] + 0.5)
    assert np.allclose(document.positions()["4.4"], before["4.4"])


def test_a_pin_that_the_rig_did_not_follow_is_known(document):
    document.pin("4.3", document.positions()["4.3"] + (0, 0.5, 0))
    document.pin("4.4", document.positions()["4.4"])
    document.rig = replace(document.rig, tags=document.tags)
    assert document.misses() == {"4.3": pytest.approx(0.5, abs=0.05)}


def test_doubtful_points_come_in_turn_and_the_face_first(document):
    document.rig = replace(document.rig, confidence={"6.1": 0.1, "10.1": 0.2, "4.3": 0.4, "4.4": 0.5})
    assert [document.next_doubtful(after) for after in (None, "4.3", "10.1", "6.1")] == ["4.3", "10.1", "6.1", "4.3"]
    document.pin("4.3", np.ones(3))
    assert document.doubtful() == ["10.1", "6.1"]


@pytest.mark.parametrize("rigged", [True, False])
def test_mirroring_places_the_twin_on_the_surface(read_head, own_rig, head, rigged):
    document = Document(read_head, replace(read_head.tags, landmarks={}), own_rig if rigged else None)
    document.click("8.3", head.points["8.3"], mirror=True)
    placed = document.placed()["8.4"]
    assert np.linalg.norm(placed - head.points["8.4"]) < 0.4
    assert read_head.surface.closest(placed[None], 64).distance[0] < 1e-6
    document.click("8.3", head.points["8.5"], mirror=True)
    assert np.array_equal(document.placed()["8.4"], placed)


def test_the_midline_is_found_in_any_pose(head):
    turn = Rotation.from_rotvec((0.5, 1.1, -0.8)).as_matrix()
    plane = symmetry_plane(Surface(head.mesh.vertices @ turn.T * 10 + 500, head.mesh.triangles))
    assert abs(plane.normal @ turn[:, 0]) > 0.998


def test_a_rig_without_its_head_cannot_be_edited(own_rig):
    document = Document(None, own_rig.tags, own_rig)
    document.pin("4.3", np.ones(3))
    assert not document.modified


def test_zoom_and_orbit_keep_their_point_still_and_pan_follows_the_mouse():
    camera, point = Camera(span=20, width=800, height=600), np.array([3.0, -2.0, 5.0])
    start = camera.project(point)[:2]
    camera.zoom(2.5, *start)
    camera.orbit(40, -25, point)
    assert np.allclose(camera.project(point)[:2], start) and camera.span == 8
    camera.pan(30, 10)
    assert np.allclose(camera.project(point)[:2] - start, (30, 10))
    assert np.allclose(camera.unproject(*camera.project(point)), point)


def test_the_parts_of_a_split_group_can_be_given_roles(read_head, own_rig):
    group = read_head.mesh.groups[0]
    names = (f"{group}_skin", f"{group}_tongue", *own_rig.mesh.groups[2:])
    document = Document(read_head, own_rig.tags, replace(own_rig, mesh=replace(own_rig.mesh, groups=names)))
    assert document.parts() == (group, *names[:2])
    document.set_role(names[1], Role.OTHER)
    document.rig = own_rig
    assert document.parts() == (group, names[1])
