from dataclasses import replace

import numpy as np
import pytest

from autorig.mesh.record import Mesh, join
from autorig.mesh.similarity import scale_of, transform
from autorig.mesh.visibility import depth_map
from autorig.mpeg4.parts import LEFT_EYE_CENTER, Role
from tests.modelled_head import PLAIN, modelled_head, rigged

BLINK = {19: 1024, 20: 1024}
OPEN = {3: 500, 5: -700, 52: -700, **dict.fromkeys((10, 11, 57, 58), -620), **dict.fromkeys((12, 13, 59, 60), -280)}
ORGANS = ("left_eye", "right_eye", "upper_teeth", "lower_teeth", "tongue")


@pytest.fixture(scope="module")
def model():
    return modelled_head()


@pytest.fixture(scope="module")
def rig(model):
    return rigged(model)


@pytest.fixture(scope="module")
def bare_rig(model):
    return rigged(model.without(*ORGANS, "cornea", "cavity"))


def motion(rig, faps):
    return rig.pose(faps) - rig.vertices


def seen(rig, faps, centre, half):
    """The role of what the front view shows at each pixel, without hair, lashes and shells; "" for nothing."""
    mesh = rig.mesh
    roles = np.array([rig.parts[group].value for group in mesh.groups])[mesh.face_groups][mesh.triangle_faces]
    drawn = roles != "other"
    view = depth_map(rig.pose(faps), mesh.triangles[drawn], centre=centre, half=half, pixel=0.03)
    return np.append(roles[drawn], "")[view.raster.triangle]


def test_the_models_vertices_stay_and_nothing_is_added(model, rig):
    assert rig.reasons == ()
    assert np.abs(rig.vertices - transform(rig.to_rig, model.mesh.vertices)).max() < 0.02


@pytest.mark.parametrize("which", ["rig", "bare_rig"])
def test_a_blink_hides_the_eye_even_in_a_glance(which, request):
    rig = request.getfixturevalue(which)
    for role, pupil in ((Role.LEFT_EYE, "3.5"), (Role.RIGHT_EYE, "3.6")):
        rest, half, shut = (
            (seen(rig, faps, rig.position(pupil), 2) == role).sum()
            for faps in ({}, {19: 512, 20: 512}, {**BLINK, 23: 30000, 24: 30000})
        )
        assert rest > 1000
        assert 0.3 * rest < half < 0.65 * rest
        assert shut < 0.02 * rest


def test_each_lash_rides_on_its_own_lid(model, rig):
    upper, lower = model.vertices_of("upper_lashes"), model.vertices_of("lower_lashes")
    assert (motion(rig, {19: 1024})[upper, 1] < -0.1).all()
    assert not motion(rig, {19: 1024})[lower].any()
    assert (motion(rig, {21: 500})[lower, 1] > 0.02).all()
    assert not motion(rig, {21: 500})[upper].any()


def test_brows_follow_and_hair_only_turns(model, rig):
    raised, hair = motion(rig, {31: 200, 33: 200}), model.vertices_of("hair")
    assert (raised[model.vertices_of("brow"), 1] > 0.3).all()
    assert not raised[hair].any()
    assert np.linalg.norm(motion(rig, {50: 20000})[hair], axis=1).min() > 0.5


def test_an_eye_and_its_clear_shell_turn_about_their_centre(model, rig):
    turning = model.vertices_of("left_eye", "cornea")
    radii = [
        np.linalg.norm(rig.pose(faps)[turning] - rig.markers[LEFT_EYE_CENTER], axis=1) for faps in ({}, {23: 30000})
    ]
    assert np.allclose(*radii)
    assert np.quantile(radii[0], 0.6) - radii[0].min() < 0.03
    assert set(np.flatnonzero(motion(rig, {23: 30000, 25: 10000}).any(1))) == set(turning)
    assert np.abs(motion(rig, {29: 200})[model.vertices_of("left_eye")]).max() > 0.02


def test_neither_lip_takes_the_others_motion(model, rig):
    mouth = model.head.template.mouth
    middle = np.abs(model.mesh.vertices[mouth.ring(0), 0]) < 1.2
    rings = mouth.rings[np.isin(mouth.ring_levels, (-4, -3, -2, -1, 0, 1, 2, 3))]
    drop = -motion(rig, {3: 500, **dict.fromkeys((5, 52, 10, 11, 57, 58), -600)})[:, 1]
    assert np.abs(drop[rings[:, middle & mouth.upper]]).max() < 0.15
    assert drop[rings[:, middle & mouth.lower]].min() > 0.75 * 600 / 1024 * rig.fapu["MNS0"]


def test_lower_teeth_and_tongue_go_with_the_jaw(model, rig):
    thrust = motion(rig, {14: 300})
    assert np.allclose(thrust[model.vertices_of("lower_teeth", "tongue"), 2], 300 / 1024 * rig.fapu["MNS0"], rtol=0.05)
    assert not motion(rig, OPEN)[model.vertices_of("upper_teeth")].any()
    assert set(np.flatnonzero(motion(rig, {45: 300}).any(1))) <= set(model.vertices_of("tongue"))
    for point, group in (("9.10", "upper_teeth"), ("9.11", "lower_teeth"), ("6.1", "tongue"), ("3.6", "right_eye")):
        assert set(rig.points[point].vertices) <= set(model.vertices_of(group))


def test_missing_organs_and_cavity_are_added(bare_rig):
    assert set(bare_rig.parts.values()) == set(Role)
    assert bare_rig.reasons == ()
    gap = (bare_rig.position("2.2") + bare_rig.position("2.3", bare_rig.pose(OPEN))) / 2
    assert not {"", "skin"} & set(seen(bare_rig, OPEN, gap, 0.45).ravel())
    assert set(seen(bare_rig, {}, bare_rig.position("2.2"), 2).ravel()) <= {"skin", "inner_mouth"}


def test_copies_along_seams_move_alike(model):
    mesh = model.mesh
    strips = np.repeat(np.floor(mesh.vertices[mesh.corners[mesh.starts], 0] / 0.8).astype(int) % 2, mesh.sizes)
    count = len(mesh.vertices)
    rig = rigged(model, replace(mesh, vertices=np.tile(mesh.vertices, (2, 1)), corners=mesh.corners + count * strips))
    both = np.intersect1d(mesh.corners[strips == 0], mesh.corners[strips == 1])
    posed = rig.pose({**OPEN, 19: 700, 22: 300, 6: 100, 23: 20000, 27: 50, 30: 100, 33: 150, 45: 200, 49: 9000})
    assert np.abs(posed[both] - posed[both + count]).max() < 1e-3


@pytest.mark.parametrize(("gap", "kept"), [(0.15, True), (0.5, False)])
def test_parted_lips_are_nudged_shut_or_rebuilt(model, gap, kept):
    mouth, vertices = model.head.template.mouth, model.mesh.vertices.copy()
    arch = np.sin(np.pi * mouth.progress(vertices)) * (mouth.upper.astype(float) - mouth.lower)
    vertices[mouth.rings, 1] += gap / 2 * arch * np.exp(-((mouth.ring_levels[:, None] / 9) ** 2))
    rig = rigged(model, model.mesh.moved(vertices))
    moves = np.linalg.norm(rig.vertices[: len(vertices)] - transform(rig.to_rig, vertices), axis=1)
    assert moves.max() < 0.15 * scale_of(rig.to_rig)
    assert rig.position("2.2")[1] < rig.position("2.3")[1] + 0.01 and rig.reasons == ()
    assert (rig.points["2.2"].vertices[0] < len(vertices)) == kept != any("did not open" in each for each in rig.notes)


def test_corrected_points_and_markers_stay(model):
    template = model.head.template
    lip = model.mesh.vertices[template.mouth.ring(1)[template.mouth.corner // 2 + 1]]
    centre = model.head.markers[LEFT_EYE_CENTER] - (0, 0, 0.2)
    rig = rigged(model, points={"2.2": tuple(lip)}, markers={LEFT_EYE_CENTER: tuple(centre)})
    assert np.allclose(rig.position("2.2"), transform(rig.to_rig, lip), atol=0.02)
    assert np.allclose(rig.markers[LEFT_EYE_CENTER], transform(rig.to_rig, centre))


def test_a_ring_round_the_lower_lip_goes_with_that_lip_whole(model):
    turn, lip = np.linspace(0, 2 * np.pi, 25), model.head.position("2.3") + np.array([0.8, -0.25, 0.1])
    circle = lip + np.c_[0 * turn, 0.6 * np.sin(turn), 0.6 * np.cos(turn)]
    quads = np.arange(24)[:, None] + np.array([0, 1, 26, 25])
    ring = Mesh.from_faces(np.r_[circle, circle + np.array([0.1, 0, 0])], quads, material=PLAIN)
    rig = rigged(model, join([model.mesh, ring]))
    moves = (rig.pose(shapes={"jawOpen": 1}) - rig.vertices)[len(model.mesh.vertices) :][:50]
    assert moves[:, 1].max() < -1.5 and np.ptp(moves, axis=0).max() < 0.5
