"""The whole pipeline on heads that owe nothing to the template, so that its own faults show. Lengths are cm."""

from dataclasses import replace

import numpy as np
import pytest

from autorig.formats.templates.folder import generic_template
from autorig.mesh.closest import Surface
from autorig.mesh.visibility import depth_map
from autorig.mpeg4.face import LEFT, SIDES
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import FIVE_CLICKS, Point
from autorig.pipeline import Options, fit_mesh
from autorig.rig.record import Tags
from autorig.rig.trial_poses import TRIAL_POSES
from tests.modelled_head import merged
from tests.scans import area_in_view, in_input, misses, vertices_with_role
from tests.sculpted import face
from tests.sculpted.heads import sculpted_model, sculpted_scan

TRUTH = face.true_points()
CLICKS = {name: tuple(TRUTH[name]) for name in FIVE_CLICKS}
TEETH = (Role.UPPER_TEETH, Role.LOWER_TEETH)
ORGANS = (Role.LEFT_EYE, Role.RIGHT_EYE, *TEETH, Role.TONGUE)


def fit(mesh, clicks=CLICKS, template=None):
    return fit_mesh(mesh, Tags(landmarks=clicks), template or generic_template(), Options())


def astray(rig):
    return {name for name, miss in zip(TRUTH, misses(rig, TRUTH, TRUTH), strict=True) if miss > 0.36}


@pytest.fixture(scope="module")
def scanned():
    """Found without clicks."""
    return fit(sculpted_scan(), {})


@pytest.fixture(scope="module")
def modelled():
    return fit(merged(sculpted_model()))


@pytest.fixture(params=["scanned", "modelled"])
def rig(request):
    return request.getfixturevalue(request.param)


def test_the_points_are_where_the_sculptor_put_them(rig):
    assert rig.reasons == ()
    assert not astray(rig) and misses(rig, TRUTH, TRUTH).mean() < 0.18


@pytest.mark.slow
def test_misplaced_tags_of_the_template_are_caught():
    template = generic_template()
    shifts = {Point.NOSE_BASE: (0, -0.5, 0), Point.LOWER_LIP: (0.5, 0, 0), Point.LEFT_EYE_INNER: (-0.7, 0, 0.3)}
    skin = Surface(template.vertices, template.skin.triangles)
    wrong = {name: skin.point_near(template.position(name) + shift) for name, shift in shifts.items()}
    assert astray(fit(sculpted_scan(), template=replace(template, points={**template.points, **wrong}))) == set(shifts)


def test_the_models_parts_are_told_by_shape_and_nothing_is_added(modelled):
    model = sculpted_model()
    assert np.abs(in_input(modelled, modelled.vertices) - model.vertices).max() < 0.02
    own = {group: set(np.flatnonzero(model.vertices_of(model.faces_of(group)))) for group in model.groups}
    for role in ORGANS:
        assert set(vertices_with_role(modelled, role)) == own[role], role
    lining = set(vertices_with_role(modelled, Role.INNER_MOUTH))
    assert len(lining & own["cavity"]) > 0.8 * len(lining | own["cavity"])
    for side in SIDES:
        centre = in_input(modelled, modelled.markers[side.eye_centre])
        assert centre == pytest.approx((side.sign * face.EYE_X, 0, 0), abs=0.02)


@pytest.mark.parametrize("side", SIDES, ids=lambda side: side.name)
def test_a_wink_hides_one_eye(rig, side):
    def shown(amount, eye):
        return area_in_view(rig, rig.pose({side.blink_fap: amount}), eye.pupil, eye.eye)

    at_rest, other = shown(0, side), SIDES[1 - side.index]
    assert 1.2 < at_rest < 1.9  # the lids' margins enclose 1.8 cm², with the corners
    assert 0.3 * at_rest < shown(512, side) < 0.65 * at_rest
    assert shown(1024, side) < 0.02 * at_rest
    assert shown(1024, other) == pytest.approx(shown(0, other), rel=0.01)


def test_the_mouth_opens_onto_teeth_and_a_closed_cavity(rig):
    opened = rig.pose(TRIAL_POSES["open"])
    assert area_in_view(rig, rig.vertices, Point.UPPER_LIP_INNER, *TEETH, Role.TONGUE) < 0.02
    assert all(area_in_view(rig, opened, Point.UPPER_LIP_INNER, row) > 0.1 for row in TEETH)
    upper, lower = (rig.position(name, opened) for name in (Point.UPPER_LIP_INNER, Point.LOWER_LIP_INNER))
    assert (upper - lower)[1] > 1.3
    seen = depth_map(opened, rig.triangles, centre=(upper + lower) / 2, half=0.5, pixel=0.02).raster.triangle
    inside = vertices_with_role(rig, *TEETH, Role.TONGUE, Role.INNER_MOUTH)
    assert (seen >= 0).all() and np.isin(rig.triangles[seen], inside).all()


def test_the_mouth_parts_along_the_sculpted_line(rig):
    x = np.linspace(-1.8, 1.8, 9)
    line, surface = face.lip_edges(x)[1], Surface(in_input(rig, rig.vertices), rig.triangles)
    drops = (rig.vertices - rig.pose(TRIAL_POSES["open"]))[:, 1]
    above, below = (
        np.array([surface.point_near(place).of(drops) for place in face.front(x, line + step)]) for step in (0.2, -0.2)
    )
    assert above.max() < 0.45 and (below - above).min() > 0.5


@pytest.mark.slow
def test_a_smile_that_is_no_shape_of_the_template_is_taken_off():
    scan = sculpted_scan()
    rig = fit(scan.moved(face.smiling(scan.vertices)), {})
    assert rig.expression["mouthSmileLeft"] > 0.2
    rig = replace(rig, mesh=rig.mesh.moved(rig.pose(shapes={"as_scanned": 1})))
    corner = {LEFT.mouth_corner: face.smiling(TRUTH[LEFT.mouth_corner][None])[0]}
    drawn = np.linalg.norm(corner[LEFT.mouth_corner] - TRUTH[LEFT.mouth_corner])
    assert misses(rig, corner, corner).max() < drawn / 2  # the fit lets skin slide, but the point goes with the smile
