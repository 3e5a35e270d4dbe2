"""Heads that share a topology."""

from dataclasses import replace

import numpy as np
import pytest

import autorig
from autorig.batch import run
from autorig.batch.families import agreed_points, topology_of, with_shared_tags
from autorig.formats.batch.state import Family
from autorig.formats.templates.folder import generic_template
from autorig.mesh.closest import Surface
from autorig.mpeg4.faps import FAPS, JAW_FAPS, RIDE_THE_JAW
from autorig.pipeline import retag
from tests.batch.conftest import InlinePool
from tests.batch.libraries import add_head, base_head, edit_json
from tests.formats.sample_rig import sheet
from tests.scans import in_input


def count():
    return len(base_head().mesh.vertices)


def on_input(rig):
    return {name: point for name, point in rig.points.items() if max(point.vertices) < count()}


def slid(rig, offset):
    """The rig as if its tags had been found a little way off."""
    surface = Surface(rig.vertices, rig.triangles[(rig.triangles < count()).all(1)])
    return replace(
        rig, points=rig.points | {name: surface.point_near(rig.position(name) + offset) for name in on_input(rig)}
    )


def family_of(points):
    vertices, weights = ({name: getattr(at, part) for name, at in points.items()} for part in ("vertices", "weights"))
    return Family(settings="", identity="", vertices=vertices, weights=weights)


def assert_exact(rig):
    numbers = [number for number, fap in FAPS.items() if fap.kind == "translate" and len(rig.maps[number].vertices)]
    for number in numbers:
        weights = np.zeros(len(rig.vertices))
        weights[rig.maps[number].vertices] = rig.maps[number].weights
        for other in numbers:
            rides = number in JAW_FAPS and FAPS[other].point in RIDE_THE_JAW
            if np.dot(FAPS[number].axis, FAPS[other].axis) and not rides:
                assert rig.points[FAPS[other].point].of(weights) == pytest.approx(float(number == other), abs=1e-3)


def test_a_library_gets_one_set_of_tags_that_later_heads_do_not_change(tmp_path, monkeypatch):
    def interrupt(progress):
        if progress.stage == "Sharing tags" and progress.done:
            raise KeyboardInterrupt

    monkeypatch.setattr(run, "LocalPool", lambda *arguments: InlinePool())
    heads, out = tmp_path / "heads", tmp_path / "out"
    for variant, name in enumerate("bc"):
        add_head(heads / f"{name}.obj", variant)
    with pytest.raises(KeyboardInterrupt):
        run.run_batch(heads, out, progress=interrupt)
    b, own = autorig.load(out / "b"), autorig.load(out / "c")
    assert own.points["2.1"] != b.points["2.1"]

    add_head(heads / "a.obj", 1)
    cheek = in_input(own, own.position("5.1") + np.array([0, 0.3, 0])).tolist()
    (out / "a").mkdir()
    (out / "a/tags.json").write_text("{}")
    edit_json(out / "a/tags.json", lambda tags: tags.update(points={"left_cheek": cheek}))
    assert run.run_batch(heads, out).fitted == 1
    a, c = autorig.load(out / "a"), autorig.load(out / "c")
    assert autorig.load(out / "b").points == b.points
    shared = set(on_input(a)) & set(on_input(b)) & set(on_input(c))
    assert len(shared) > 30 and all(b.points[name] == c.points[name] for name in shared)
    assert {name for name in shared if a.points[name] != b.points[name]} == {"5.1"}
    assert "same vertices" in c.notes[-1] and "keeps its own left_cheek" in a.notes[-1]
    for rig in (a, c):
        assert_exact(rig)

    stages = []
    run.run_batch(heads, out, progress=stages.append)
    assert not stages


def test_equal_polygons_with_the_face_elsewhere_share_nothing(small_rig):
    others = [slid(small_rig, np.array(offset)) for offset in ([0, 0.6, 0], [0.6, -0.4, 0])]
    assert not agreed_points([lambda rig=rig: rig for rig in (small_rig, *others)], count())
    family = family_of(on_input(others[0]))
    assert with_shared_tags(small_rig, generic_template(), family, count(), ()) is small_rig


def test_one_bad_fit_does_not_move_the_tags(small_rig):
    rigs = [slid(small_rig, np.array([0, 1.5, 0])), slid(small_rig, np.array([0.1, 0, 0])), small_rig, small_rig]
    points = agreed_points([lambda rig=rig: rig for rig in rigs], count())
    assert points.keys() == on_input(small_rig).keys()
    assert all(np.allclose(point.of(small_rig.vertices), small_rig.position(name)) for name, point in points.items())


def test_a_landmark_that_is_plainly_elsewhere_wins(small_rig):
    points = on_input(small_rig) | {"9.3": small_rig.points["9.12"]}
    shared = with_shared_tags(small_rig, generic_template(), family_of(points), count(), ())
    assert shared.points["9.3"] == small_rig.points["9.3"] and "nose_tip" in shared.notes[-1]


def test_poses_are_checked_again_once_points_have_moved(small_rig):
    template, looked = generic_template(), replace(small_rig, reasons=("nose: look at it",))
    assert retag(looked, looked.points, template).reasons == looked.reasons
    ajar = retag(looked, looked.points | {"3.1": looked.points["3.3"]}, template)
    assert ajar.reasons[0] == "nose: look at it" and "left eye: the lids do not shut" in " ".join(ajar.reasons)
    assert ajar.confidence["3.1"] < 0.5 < looked.confidence["3.1"]
    assert retag(replace(ajar, maps=looked.maps), looked.points, template).reasons == looked.reasons


def test_topology_is_the_polygons_alone():
    mesh = base_head().mesh
    assert topology_of(mesh) == topology_of(mesh.moved(2 * mesh.vertices))
    assert topology_of(mesh) != topology_of(replace(mesh, corners=mesh.corners[::-1]))


def test_a_scanners_grid_is_no_base_mesh():
    assert topology_of(base_head().mesh) and not topology_of(sheet(40, 0))
