"""Taking an expression off a scan. The pulls are formulas, and not the template's shapes. Lengths are cm."""

from dataclasses import replace

import numpy as np
import pytest

import autorig
from autorig.formats.templates.folder import generic_template
from autorig.mesh.similarity import transform
from autorig.mpeg4.points import FIVE_CLICKS, Point
from autorig.pipeline import Options, fit_mesh
from autorig.rig.record import Tags
from tests.scans import in_input, misses
from tests.sculpted import face
from tests.sculpted.heads import sculpted_model, sculpted_scan

TRUTH = face.true_points()
LIPS = (Point.LEFT_MOUTH_CORNER, Point.RIGHT_MOUTH_CORNER, Point.UPPER_LIP, Point.LOWER_LIP)


def fit(mesh, pull, points=None, /, **options):
    clicks = {name: tuple(pull(TRUTH[name][None])[0]) for name in FIVE_CLICKS}
    tags = Tags(landmarks=clicks, points=points or {})
    return fit_mesh(mesh.moved(pull(mesh.vertices)), tags, generic_template(), Options(**options))


@pytest.fixture(scope="module")
def relaxed():
    return fit(sculpted_scan(), face.smiling)


def test_a_smile_is_taken_off_the_scans_own_vertices_and_one_shape_puts_it_back(relaxed, tmp_path):
    autorig.save(relaxed, tmp_path / "rig")
    rig, neutral = autorig.load(tmp_path / "rig"), sculpted_scan().vertices
    assert rig.expression["mouthSmileLeft"] > 0.1 and rig.reasons == ()
    assert misses(rig, TRUTH, LIPS[:2]).max() < 0.45  # the smile moved them by over 1
    used = np.intersect1d(rig.triangles, np.arange(len(neutral)))
    back = in_input(rig, rig.pose(shapes={"as_scanned": 1}))
    np.testing.assert_allclose(back[used], face.smiling(neutral)[used], atol=1e-3)
    assert np.abs(in_input(rig, rig.vertices)[used] - back[used]).max() > 0.3


def test_full_lips_are_no_pout():
    assert "mouthPucker" not in fit(sculpted_scan(), face.pulled_left, mesh="template").expression


def test_a_pout_goes_too_unless_it_is_to_be_kept():
    rig, kept = (fit(sculpted_scan(), face.pouting, mesh="template", expression=each) for each in ("auto", "keep"))
    assert "mouthPucker" in rig.expression and not kept.expression
    assert misses(rig, TRUTH, LIPS).mean() < 0.6 * misses(kept, TRUTH, LIPS).mean()
    with pytest.raises(autorig.InputError, match="No expression was taken off"):
        kept.pose(shapes={"as_scanned": 1})


def test_a_modelled_head_rests_as_it_was_made_unless_told_otherwise():
    assert not fit(sculpted_model(), face.smiling).expression
    assert "mouthSmileLeft" in fit(sculpted_model(), face.smiling, expression="remove").expression


def test_a_correction_is_kept_on_whichever_face_it_was_made(relaxed):
    corner = Point.LEFT_MOUTH_CORNER
    on_neutral, on_smile = in_input(relaxed, relaxed.position(corner)), face.smiling(TRUTH[corner][None])[0]
    for place, is_relaxed in ((on_neutral + np.array([0.1, 0, 0]), True), (on_smile, False)):
        rig = fit(sculpted_scan(), face.smiling, {corner: tuple(place)}, mesh="template")
        assert bool(rig.expression) == is_relaxed
        assert np.linalg.norm((rig.position(corner) - transform(rig.to_rig, place))[:2]) < 0.1


def test_a_creatures_template_reads_no_expression():
    mesh, template = sculpted_scan(), replace(generic_template(), human=False)
    tags = Tags(landmarks={name: tuple(face.smiling(TRUTH[name][None])[0]) for name in FIVE_CLICKS})
    assert not fit_mesh(mesh.moved(face.smiling(mesh.vertices)), tags, template, Options(mesh="template")).expression
