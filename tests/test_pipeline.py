"""From a file to a rig, through the library. Lengths are cm."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import autorig
from autorig.fit.detect import networks
from autorig.formats.templates.folder import generic_template
from autorig.mesh.closest import Surface, scatter
from autorig.mesh.colour import colours_at, interpolate
from autorig.mesh.easing import smoothstep
from autorig.mesh.record import Mesh, join
from autorig.mesh.similarity import compose, scale_of, transform
from autorig.mpeg4.points import CORE_POINTS, FIVE_CLICKS
from autorig.synthetic import scan_like_head
from tests.scans import SCORED, TRIANGLES, area_in_view, faces_with_role, in_input, misses, write_scan


def fit(folder, mesh, clicks, mode="template", **options):
    return autorig.fit(write_scan(folder, mesh), clicks, mesh=mode, **options)


def distances(mesh, points):
    return Surface(mesh.vertices, mesh.triangles, 0.1).closest(points).distance


def test_five_clicks_find_the_other_points(either_rig, head):
    assert either_rig.status == "ok", either_rig.reasons
    errors = misses(either_rig, head.points)
    assert errors.mean() < 0.13 and errors.max() < 0.35


def test_the_rig_is_in_its_frame_at_true_size(either_rig):
    left, right = (either_rig.markers[f"{side}_EYE_CENTER"] for side in ("LEFT", "RIGHT"))
    assert left + right == pytest.approx(np.zeros(3), abs=1e-6)
    assert left[0] > 2.5
    assert scale_of(either_rig.to_rig) == pytest.approx(1)
    assert np.degrees(Rotation.from_matrix(either_rig.to_rig[:3, :3]).magnitude()) < 5


def test_the_template_lies_on_the_scan(template_rig, head):
    template = generic_template()
    face = np.flatnonzero(template.exposed & (template.face == 1))
    gaps = distances(head.mesh, in_input(template_rig, template_rig.vertices[face]))
    assert gaps.mean() < 0.03 and np.quantile(gaps, 0.99) < 0.15


@pytest.mark.parametrize(("mode", "unit", "seed"), [("template", 10, 1), ("template", 1 / 2.54, 2), ("own", 0.01, 3)])
def test_pose_and_unit_change_no_tag(request, head, tmp_path, mode, unit, seed):
    random = np.random.default_rng(seed)
    matrix = compose(unit * Rotation.from_quat(random.normal(size=4)).as_matrix(), unit * random.uniform(-300, 300, 3))
    clicks = {name: transform(matrix, np.array(click)) for name, click in head.clicks(0.1).items()}
    moved = fit(tmp_path, head.mesh.moved(transform(matrix, head.mesh.vertices)), clicks, mode)
    rig = request.getfixturevalue(f"{mode}_rig")
    assert set(moved.points) == set(rig.points)
    changes = {name: np.linalg.norm(moved.position(name) - rig.position(name)) for name in (*rig.points, "7.1")}
    changes |= {name: np.linalg.norm(moved.markers[name] - rig.markers[name]) for name in rig.markers}
    assert {name: change for name, change in changes.items() if change > 0.01} == {}


def test_a_known_warp_is_recovered(template_rig, head, tmp_path):
    def warp(points):
        x, y, z = np.transpose(points)
        nose = np.exp(-(x**2 + (y + 3) ** 2) / 8) * smoothstep(z, -2, 2)
        return np.stack([x * (1 - 0.012 * y), y - 0.008 * np.minimum(y, 0) ** 2, z + 0.6 * nose - 0.01 * x**2], axis=-1)

    clicks = {name: warp(np.array(click)) for name, click in head.clicks(0.1).items()}
    warped = fit(tmp_path, head.mesh.moved(warp(head.mesh.vertices)), clicks)
    before = {name: in_input(template_rig, template_rig.position(name)) for name in SCORED}
    expected = {name: warp(position) for name, position in before.items()}
    assert misses(template_rig, expected).mean() > 0.35
    errors = misses(warped, expected)
    assert errors.mean() < 0.1 and errors.max() < 0.3


def test_an_extra_landmark_makes_the_fit_better_there(template_rig, head, tmp_path):
    featureless = ("2.11", "2.12", "2.13", "2.14", "5.1", "5.2", "5.3", "5.4", "11.1", "11.2", "11.3")
    worst = [featureless[index] for index in np.argsort(misses(template_rig, head.points, featureless))[-3:]]
    better = fit(tmp_path, head.mesh, head.clicks(0.1) | {name: head.points[name] for name in worst})
    before, after = (misses(rig, head.points, worst) for rig in (template_rig, better))
    assert (after < 0.8 * before).all() and after.max() < 0.21
    assert misses(better, head.points).mean() < misses(template_rig, head.points).mean() + 0.01


def test_a_face_is_found_without_clicks(tmp_path):
    head = scan_like_head(2, triangles=TRIANGLES)
    assert misses(fit(tmp_path, head.mesh, None), head.points, SCORED + FIVE_CLICKS).mean() < 0.2


def with_holes(head):
    centres = head.mesh.vertices[head.mesh.triangles].mean(1)
    holes = {"5.3": 1.2, "3.6": 0.5, "9.4": 0.5, "11.1": 2, "2.14": 2, "10.3": 3}
    return head.mesh.with_faces(
        np.all([np.linalg.norm(centres - head.points[name], axis=1) > size for name, size in holes.items()], axis=0)
    )


def with_debris(head):
    random = np.random.default_rng(0)
    centres = np.vstack([random.uniform((-9, -12, 5.5), (9, 9, 12), (150, 3)), random.uniform(-90, 90, (50, 3)) + 110])
    flakes = (centres[:, None] + random.normal(0, 0.3, (200, 3, 3))).reshape(-1, 3)
    spiked = head.mesh.vertices.copy()
    spiked[random.choice(len(spiked), 40)] += random.normal(0, 1, (40, 3))
    return join([head.mesh.moved(spiked), Mesh.from_faces(flakes, np.arange(600).reshape(-1, 3))])


def with_shoulders(head):
    turn, drop = np.meshgrid(np.linspace(0, 2 * np.pi, 80), np.linspace(0, 1, 40) ** 2 * 30)
    spread = 1 - np.exp(-drop / 3)
    torso = np.stack([(7 + 16 * spread) * np.sin(turn), -14.5 - drop, (6 + 6 * spread) * np.cos(turn) - 9], axis=-1)
    first = np.arange(40 * 80).reshape(40, 80)[:-1, :-1].reshape(-1, 1)
    return join([head.mesh, Mesh.from_faces(torso.reshape(-1, 3), first + np.array([0, 80, 81, 1]))])


@pytest.mark.parametrize("spoil", [with_holes, with_debris, with_shoulders])
def test_a_rough_scan_is_fitted_as_well(head, tmp_path, spoil):
    errors = misses(fit(tmp_path, spoil(head), head.clicks(0.1)), head.points)
    assert errors.mean() < 0.13 and errors.max() < 0.35


@pytest.fixture(scope="module")
def mask(tmp_path_factory):
    """Another person: no back, no colour, and any pose."""
    head = scan_like_head(4, triangles=TRIANGLES, face_only=True, coloured=False)
    return head, fit(tmp_path_factory.mktemp("mask"), head.mesh, head.clicks(0.1))


def test_a_face_without_a_back_gets_a_whole_head(mask):
    head, rig = mask
    assert misses(rig, head.points).mean() < 0.13
    assert 16 < rig.position("11.1")[2] - rig.position("11.6")[2] < 23
    assert 13 < rig.position("10.1")[0] - rig.position("10.2")[0] < 20


def test_template_mode_gives_every_head_the_same_topology_and_uvs(mask, template_rig):
    one, other = mask[1].mesh, template_rig.mesh
    assert one.groups == other.groups
    for field in ("corners", "sizes", "uvs", "corner_uvs", "face_groups"):
        assert np.array_equal(getattr(one, field), getattr(other, field)), field


@pytest.mark.parametrize("mode", ["template", "own"])
def test_shut_eyes_open_and_a_blink_returns_to_the_scanned_lids(tmp_path, mode):
    head = scan_like_head(1, triangles=TRIANGLES, shut_eyes=True, posed=False)
    rig = fit(tmp_path, head.mesh, head.clicks(0.1), mode)
    blink = rig.pose({"close_t_l_eyelid": 1024, "close_t_r_eyelid": 1024})
    assert 0.7 < rig.fapu["IRISD0"] < 1.3
    for pupil, role in (("3.5", "left_eye"), ("3.6", "right_eye")):
        open_area = area_in_view(rig, rig.vertices, pupil, role)
        assert open_area > 1 and area_in_view(rig, blink, pupil, role) < 0.02 * open_area
    lids = np.array(
        [head.points[pupil] + (x, y, 0) for pupil in ("3.5", "3.6") for x in (-0.6, 0, 0.6) for y in (0, 0.4)]
    )
    scanned = Surface(head.mesh.vertices, head.mesh.triangles, 0.1).closest(lids).position
    skin = rig.mesh.with_faces(faces_with_role(rig, "skin"))
    assert distances(skin.moved(in_input(rig, blink)), scanned).max() < 0.06
    assert distances(skin.moved(in_input(rig, rig.vertices)), scanned).max() > 0.2


def test_the_colour_matches_the_inputs(either_rig, head):
    source = head.mesh
    triangles, weights = scatter(source.vertices, source.triangles, 0.5)
    places = interpolate(source.vertices, source.triangles[triangles], weights)
    beside_eyes = np.minimum(*(np.linalg.norm(places - head.points[pupil], axis=1) for pupil in ("3.5", "3.6"))) > 1.7
    face = beside_eyes & (np.linalg.norm(places - head.points["9.12"], axis=1) < 10)
    skin = either_rig.mesh.with_faces(faces_with_role(either_rig, "skin"))
    found = Surface(in_input(either_rig, skin.vertices), skin.triangles, 0.1).closest(places[face])
    expected = colours_at(source, triangles[face], weights[face])[:, :3]
    errors = np.abs(colours_at(skin, found.triangle, found.weights)[:, :3] - expected).max(1)
    assert expected.std(0).max() > 0.05
    assert errors.mean() < 0.015 and np.quantile(errors, 0.98) < 0.08


def test_vertex_colours_are_baked_too(head, tmp_path):
    painted = np.where(head.mesh.vertices[:, :1] > 0, (0.8, 0.55, 0.45), (0.5, 0.4, 0.3))
    rig = fit(tmp_path, Mesh.from_faces(head.mesh.vertices, head.mesh.triangles, colours=painted), head.clicks(0.1))
    cheeks = Surface(rig.vertices, rig.triangles, 0.2).closest(np.array([rig.position("5.3"), rig.position("5.4")]))
    colours = colours_at(rig.mesh, cheeks.triangle, cheeks.weights)[:, :3]
    assert colours == pytest.approx(np.array([(0.8, 0.55, 0.45), (0.5, 0.4, 0.3)]), abs=0.02)


def test_own_mode_keeps_the_scans_vertices_in_order_and_in_place(own_rig, head):
    count = len(head.mesh.vertices)
    moved = np.linalg.norm(in_input(own_rig, own_rig.vertices[:count]) - head.mesh.vertices, axis=1) > 1e-3
    openings = np.array([head.points[name] for name in ("3.5", "3.6", "2.4", "2.2", "2.5")])
    assert (np.linalg.norm(head.mesh.vertices[moved, None] - openings, axis=2).min(1) < 3).all()


def test_a_dense_scan_is_decimated_and_the_user_is_told(head, own_rig, tmp_path):
    rig = fit(tmp_path, head.mesh, head.clicks(0.1), "own", max_triangles=12_000)
    assert len(rig.triangles) < len(own_rig.triangles) - 12_000
    assert any("triangles" in note for note in rig.notes)
    assert misses(rig, head.points).mean() < 0.13


@pytest.mark.skipif(not networks.available(), reason="LiteRT has no wheel for this platform")
@pytest.mark.parametrize("widths", [(2, 2, 2), (1.4, 0, 0)])
def test_a_second_head_is_mentioned_however_far_the_mesh_is_decimated(head, tmp_path, widths):
    beside = head.mesh.moved(head.mesh.vertices + widths * np.ptp(head.mesh.vertices, axis=0))
    rig = fit(tmp_path, join([head.mesh, beside]), None, "own", max_triangles=5000)
    assert any("several heads" in note for note in rig.notes)


def test_a_saved_rig_poses_as_the_fitted_one(template_rig, rig_folder):
    faps = {"open_jaw": 400, 19: 600, "head_yaw": 20_000}
    loaded = autorig.load(rig_folder)
    assert np.abs(loaded.pose(faps) - template_rig.pose(faps)).max() < 1e-3
    assert set(CORE_POINTS) <= set(loaded.points)
