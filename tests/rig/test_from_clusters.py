from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from autorig.errors import InputError
from autorig.mesh.raster import rasterise
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import compose, transform
from autorig.mpeg4.faps import FAPS, JAW_FAPS, RIDE_THE_JAW
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import POINTS
from tests.formats.refusals import result_or_refusal
from tests.simple_head import MOUTH_Y, rig_of, simple_head

HEAD = simple_head()
MANY = dict(zip(FAPS, np.random.default_rng(0).integers(-300, 300, len(FAPS)), strict=True))


@pytest.fixture(scope="module")
def rig():
    return rig_of(HEAD)


def part(rig, *groups):
    return rig.mesh.vertices_of(rig.mesh.faces_of(*groups))


def motion(rig, values):
    return rig.pose(values) - rig.vertices


def moved(model, matrix):
    markers = {name: transform(matrix, position) for name, position in model.markers.items()}
    return replace(model, mesh=model.mesh.moved(transform(matrix, model.mesh.vertices)), markers=markers)


def with_branches(model, change):
    root = model.scene.root
    children = tuple(filter(None, map(change, root.children)))
    scene = replace(model.scene, root=replace(root, children=children))
    return replace(model, scene=scene, mesh=model.mesh.with_faces(model.mesh.faces_of(*scene.group_order)))


def eye_pixels(rig, values, group):
    seen = (rig.pose(values) * [1, -1, 1] + [6, 2, 0]) * 40
    shown = rasterise(seen, rig.triangles, 480, 160).triangle
    return rig.mesh.faces_of(group)[rig.mesh.triangle_faces[shown[shown >= 0]]].sum()


def test_units_roles_and_maps(rig):
    assert rig.fapu == pytest.approx({"ES0": 6.5, "ENS0": 4.75, "MNS0": 2.25, "MW0": 5, "IRISD0": 1})
    assert [str(role) for role in rig.parts.values()] == [
        *("skin", "other", "upper_teeth", "left_eye", "right_eye", "lower_teeth", "tongue")
    ]
    assert [number for number in FAPS if not len(rig.maps[number].vertices)] == [65, 66, 67, 68]
    assert (rig.status, rig.notes) == ("ok", ())


def test_eye_corners_and_tongue_points_are_found(rig):
    corners = [rig.position(name)[:2] for name in ("3.12", "3.8", "3.11", "3.7")]
    np.testing.assert_allclose(corners, [(-4.25, 0), (-2.25, 0), (2.25, 0), (4.25, 0)], atol=0.05)
    tongue = [rig.position(name) for name in ("6.1", "6.2", "6.3", "6.4")]
    np.testing.assert_allclose(
        tongue, [(0, -7.2, 0.4), (0, -6.8, -1.6), (1.4, -7.2, -1.6), (-1.4, -7.2, -1.6)], atol=0.01
    )


def test_each_fap_moves_its_own_point_and_no_other_along_its_axis(rig):
    moves = [fap for fap in FAPS.values() if fap.kind == "translate" and fap.point in rig.points]
    for fap in moves:
        shift = motion(rig, {fap.number: 300})
        for other in moves:
            if not (fap.number in JAW_FAPS and other.point in RIDE_THE_JAW):
                expected = 300 / 1024 * rig.fapu[fap.unit] if other is fap else 0
                assert rig.position(other.point, shift) @ other.axis == pytest.approx(expected, abs=1e-4), (fap, other)


def test_lips_and_lids_do_not_take_each_others_motion(rig):
    x, y, _ = rig.vertices.T
    middle_of_slit = np.flatnonzero(part(rig, "Skin") & (y == MOUTH_Y) & (abs(x) < 1.3))
    upper, lower = np.split(middle_of_slit, 2)
    drop = motion(rig, dict.fromkeys((5, 10, 11, 52, 57, 58), -1024))[:, 1] / -rig.fapu["MNS0"]
    assert drop[lower].min() > 0.9 and abs(drop[upper]).max() < 0.05
    assert abs(motion(rig, {19: 1024})[y < -0.1]).max() < 0.02
    assert abs(motion(rig, {21: 1024})[y > 0.1]).max() < 0.02


@pytest.mark.parametrize("values", [{19: 1024}, {19: 700, 21: 324}, {19: 1024, 31: 200, 33: 200, 35: 200}])
def test_a_wink_hides_that_eye_alone(rig, values):
    assert eye_pixels(rig, values, "Left_eye") < 0.02 * eye_pixels(rig, {}, "Left_eye")
    assert eye_pixels(rig, values, "Right_eye") == eye_pixels(rig, {}, "Right_eye") > 1000


def test_an_eye_turns_about_its_marker(rig):
    ball, centre = part(rig, "Left_eye"), rig.markers["LEFT_EYE_CENTER"]
    expected = Rotation.from_euler("y", 0.3).apply(rig.vertices[ball] - centre) + centre
    np.testing.assert_allclose(rig.pose({23: 30000})[ball], expected, atol=1e-6)
    assert not motion(rig, {23: 30000, 29: 200})[~ball].any()


def test_the_jaw_carries_its_set_the_lower_teeth_and_the_tongue(rig):
    drop = -motion(rig, {3: 1024})[:, 1] / rig.fapu["MNS0"]
    assert drop[rig.jaw].min() > 0.7 and drop[part(rig, "Lower_teeth", "Tongue")].min() > 0.35
    assert not drop[part(rig, "Upper_teeth", "Left_eye", "Brows")].any()
    others = {number: 300 for number, fap in FAPS.items() if fap.group not in (6, 7) and number not in JAW_FAPS}
    assert not motion(rig, others)[part(rig, "Upper_teeth", "Lower_teeth", "Tongue")].any()


def test_loose_brows_follow_the_skin_even_when_they_hold_the_clusters(rig):
    brows, skin = np.flatnonzero(part(rig, "Brows")), np.flatnonzero(part(rig, "Skin"))
    distances = np.linalg.norm(rig.vertices[brows, None] - rig.vertices[skin], axis=2)
    under = skin[distances.argmin(1)]
    on_brows = {name: brows[under == each[0]] for name, each in HEAD.clusters.items() if name.startswith("4.")}
    for candidate in (rig, rig_of(replace(HEAD, clusters=HEAD.clusters | on_brows))):
        shift = motion(candidate, {31: 200, 33: 200, 38: 100})
        assert shift[under, 1].max() > 0.9
        np.testing.assert_allclose(shift[brows], shift[under], atol=0.02)


def test_seams_change_nothing_even_if_every_edge_is_one(rig):
    mesh = HEAD.mesh
    soup = Mesh.from_faces(mesh.vertices[mesh.corners], np.arange(len(mesh.corners)).reshape(-1, 4))
    copy_of = np.unique(mesh.corners, return_index=True)[1]
    model = replace(
        HEAD,
        mesh=replace(soup, groups=mesh.groups, face_groups=mesh.face_groups),
        clusters={name: copy_of[each] for name, each in HEAD.clusters.items()},
        jaw=copy_of[HEAD.jaw],
    )
    skin = part(rig, "Skin", "Brows")[mesh.corners]
    np.testing.assert_allclose(rig_of(model).pose(MANY)[skin], rig.pose(MANY)[mesh.corners][skin], atol=0.01)


@pytest.mark.parametrize(("scale", "size"), [(10, 1), (0.01, 1), (1 / 2.54, 1), (3.3, 6.3 / 6.5)])
def test_unit_origin_and_orientation_change_nothing(rig, scale, size):
    matrix = compose(scale * Rotation.from_rotvec([2, -1, 0.4]).as_matrix(), np.array([30.0, -7, 100]))
    model = moved(HEAD, matrix)
    other = rig_of(model)
    np.testing.assert_allclose(other.vertices, size * rig.vertices, atol=1e-8)
    np.testing.assert_allclose(transform(other.to_rig, model.mesh.vertices), other.vertices, atol=1e-8)
    skin = part(rig, "Skin")
    np.testing.assert_allclose(other.pose(MANY)[skin], size * rig.pose(MANY)[skin], atol=0.08)


def test_cameras_and_lights_move_with_the_head():
    other = rig_of(moved(HEAD, np.diag([-10.0, 10, -10, 1])))
    camera, light = other.scene.cameras[0], other.scene.lights[0]
    assert (camera.position, camera.direction, camera.far) == ((0, -0.2, -7), (0, 0, 1), 20)
    assert light.direction == (-0.4, 0.5, -1)


@pytest.mark.parametrize("swapped", ["markers", "groups", "clusters", "markers groups clusters"])
def test_sides_come_from_the_geometry(rig, swapped):
    model, other_kind = HEAD, {"left_eye": "right_eye", "right_eye": "left_eye"}
    if "markers" in swapped:
        model = replace(model, markers={name: at * [-1, 1, 1] for name, at in HEAD.markers.items()})
    if "groups" in swapped:
        model = with_branches(model, lambda n: replace(n, kind=other_kind[n.name]) if n.name in other_kind else n)
    if "clusters" in swapped:
        model = replace(model, clusters={POINTS[name].mirror: each for name, each in HEAD.clusters.items()})
    other = rig_of(model)
    assert other.parts["Left_eye"] == Role.LEFT_EYE and other.scene == rig.scene
    np.testing.assert_allclose(other.pose(MANY), rig.pose(MANY), atol=1e-6)


def test_absent_parts_have_empty_maps():
    other = rig_of(with_branches(HEAD, lambda node: None if node.name == "tongue" else node))
    assert not motion(other, dict.fromkeys(range(43, 48), 500)).any()
    assert set(other.maps) == set(FAPS) and "6.1" not in other.points and other.status == "ok"


def test_a_missing_nose_base_is_placed_with_a_note(rig):
    clusters = {name: each for name, each in HEAD.clusters.items() if name != "9.15"}
    other = rig_of(replace(HEAD, clusters=clusters, units={"MNS0": 2.25}))
    assert other.points["9.15"] == rig.points["9.15"] and "FP9_15" in other.notes[0]


def test_pupils_tagged_on_the_skin_go_to_the_eyeballs_and_do_not_tilt_the_head(rig):
    on_skin = {"3.5": HEAD.clusters["3.3"], "3.6": HEAD.clusters["3.4"]}
    other = rig_of(replace(HEAD, clusters=HEAD.clusters | on_skin))
    np.testing.assert_allclose([other.position(name) for name in on_skin], [rig.position(name) for name in on_skin])
    assert len(other.notes) == 2


def test_points_that_share_their_vertices_need_review():
    other = rig_of(replace(HEAD, clusters=HEAD.clusters | {"2.4": HEAD.clusters["8.3"]}))
    assert other.status == "review" and "FP2_4, FP8_3" in other.reasons[0]


@pytest.mark.parametrize(
    ("clusters", "message"),
    [
        ({name: each for name, each in HEAD.clusters.items() if name != "5.3"}, "FP5_3"),
        (dict.fromkeys(HEAD.clusters, np.array([5])), "make no face"),
        (HEAD.clusters | {"3.3": HEAD.clusters["3.1"], "3.4": HEAD.clusters["3.2"]}, "IRISD0"),
    ],
)
def test_unusable_clusters_are_refused(clusters, message):
    with pytest.raises(InputError, match=rf"head\.dat.*{message}"):
        rig_of(replace(HEAD, clusters=clusters))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(6))
def test_stray_clusters_give_a_finite_rig_or_an_input_error(seed):
    random = np.random.default_rng(seed)
    stray = {str(name): random.integers(len(HEAD.mesh.vertices), size=1) for name in random.choice(list(POINTS), 8)}
    with result_or_refusal():
        assert np.isfinite(rig_of(replace(HEAD, clusters=HEAD.clusters | stray)).pose(MANY)).all()
