import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh
from scipy import ndimage
from scipy.spatial.transform import Rotation

from autorig.fit.detect import find_face, layout, networks, read_face
from autorig.fit.detect.lips import without_false_teeth
from autorig.fit.detect.views import _blur
from autorig.mesh.closest import Surface
from autorig.mesh.record import Mesh, join
from autorig.mesh.similarity import compose, scale_of, transform

ROOT = Path(__file__).parents[2]
LEFT_BROW_UPPER, LEFT_BROW_LOWER = (336, 296, 334, 293, 300), (285, 295, 282, 283, 276)
RIGHT_BROW_LOWER = (55, 65, 52, 53, 46)
LIDS = [*layout.LEFT_UPPER_LID, *layout.LEFT_LOWER_LID, *layout.RIGHT_UPPER_LID, *layout.RIGHT_LOWER_LID]
LIPS = [*layout.UPPER_LIP_OUTER, *layout.LOWER_LIP_OUTER]
FEATURES = [*LIDS, *LIPS, layout.NOSE_TIP]

pytestmark = pytest.mark.skipif(not networks.available(), reason="LiteRT has no wheel for this platform")


def shape(solid, shift=(0, 0, 0)):
    return Mesh.from_faces(solid.vertices + shift, solid.faces)


def pose(seed, scale=1.0, shift=(0, 0, 0)):
    return compose(Rotation.random(random_state=seed).as_matrix() * scale, np.array(shift))


def posed(mesh, matrix):
    return mesh.moved(transform(matrix, mesh.vertices))


def millimetres(detection, reference, matrix=None):
    """The mean distance between the lids, lips and nose of two detections, the first made on a posed mesh."""
    points = detection.points if matrix is None else transform(np.linalg.inv(matrix), detection.points)
    return 10 * np.linalg.norm(points - reference.points, axis=1)[FEATURES].mean()


@pytest.fixture(scope="module")
def geometry():
    return dict(np.load(ROOT / "templates/generic_head/geometry.npz"))


@pytest.fixture(scope="module")
def head(geometry):
    """The template's skin, in cm and facing +z, with a ball in each socket."""
    eyes = [shape(trimesh.creation.icosphere(3, 1.4), (x, 0, 0)) for x in (-3.05, 3.05)]
    return join([Mesh.from_faces(geometry["vertices"], geometry["quads"]), *eyes])


@pytest.fixture(scope="module")
def reference(head):
    return find_face(head)


def test_points_lie_on_the_features_that_they_name(head, geometry, reference):
    points = reference.points
    assert reference.score > 0.7
    assert not reference.coloured
    assert reference.found[FEATURES].all()
    assert np.linalg.norm(points[layout.NOSE_TIP] - head.vertices[head.vertices[:, 2].argmax()]) < 0.5
    for upper, lower, brow, x in (
        (layout.LEFT_UPPER_LID, layout.LEFT_LOWER_LID, LEFT_BROW_LOWER, 3),
        (layout.RIGHT_UPPER_LID, layout.RIGHT_LOWER_LID, RIGHT_BROW_LOWER, -3),
    ):
        assert np.abs(points[[*upper, *lower], :2].mean(0) - (x, 0)).max() < 0.5
        assert (np.diff(points[list(upper), 0] * x) > 0).all()
        assert points[lower[4], 1] + 0.4 < points[upper[4], 1] < points[brow[2], 1]
    lips = geometry["vertices"][geometry["lips"] > 0.5]
    assert np.linalg.norm(points[LIPS, None] - lips, axis=2).min(1).max() < 0.5
    assert (np.diff(points[list(layout.UPPER_LIP_OUTER), 0]) > 0).all()


def test_found_points_are_on_the_surface(head, reference):
    distance = Surface(head.vertices, head.triangles, 0.2).closest(reference.points[reference.found]).distance
    assert np.quantile(distance, 0.95) < 0.025  # cm, a quarter of a pixel
    assert distance.max() < 0.1


def test_the_frame_is_upright_between_the_eyes(reference):
    scale = scale_of(reference.to_face)
    assert 0.95 < scale < 1.15
    assert Rotation.from_matrix(reference.to_face[:3, :3] / scale).magnitude() < np.radians(4)
    assert np.linalg.norm(reference.to_face[:3, 3]) < 0.6


def test_twins_mirror_each_other_on_a_symmetric_head(reference):
    gaps = np.linalg.norm(reference.points[layout.MIRROR] * (-1, 1, 1) - reference.points, axis=1)
    assert np.quantile(gaps, 0.95) < 0.15


@pytest.mark.parametrize(("scale", "shift"), [(0.01, (1e6, -2e6, 5e5)), (10, (40, 0, -900))])
def test_pose_origin_and_unit_change_nothing(head, reference, scale, shift):
    matrix = pose(round(scale), scale, shift)
    assert millimetres(find_face(posed(head, matrix)), reference, matrix) < 0.2


def test_soup_with_mixed_winding_and_debris_reads_as_its_clean_twin(head, reference):
    random = np.random.default_rng(0)
    corners = head.vertices[random.permuted(random.permutation(head.triangles), axis=1)]
    debris = random.normal(size=(30, 1, 3)) * 2000 + random.normal(size=(30, 3, 3))
    corners = np.concatenate([corners, debris, np.zeros((5, 3, 3))]).reshape(-1, 3)
    soup = Mesh.from_faces(corners, np.arange(len(corners)).reshape(-1, 3))
    assert millimetres(find_face(soup), reference) < 0.2


@pytest.mark.parametrize("seed", range(2))
def test_a_face_with_no_back_is_found_from_its_front(head, reference, seed):
    mask = head.with_faces(head.vertices[head.corners[head.starts], 2] > -2)
    assert millimetres(find_face(posed(mask, pose(seed))), reference, pose(seed)) < 2


def test_a_hollow_mask_is_no_face(head):
    mask = head.with_faces(head.vertices[head.corners[head.starts], 2] > -2)
    assert read_face(mask, np.diag([-1.0, 1, -1, 1])) is None


def test_a_head_is_found_on_a_whole_body(head, reference):
    limbs = [((36, 60, 20), (0, -44, -8)), ((170, 8, 8), (0, -20, -8))]
    limbs += [((13, 85, 13), (x, -116, -8)) for x in (-11, 11)]
    body = join([head, *(shape(trimesh.creation.box(size).subdivide_to_size(6), place) for size, place in limbs)])
    assert millimetres(find_face(posed(body, pose(3))), reference, pose(3)) < 0.5


@pytest.mark.parametrize("x", [0, 45])
def test_a_click_chooses_between_two_heads(head, reference, x):
    pair = join([head, head.moved(head.vertices + np.array([45, 0, 0]))])
    nose = reference.points[layout.NOSE_TIP] + (x, 0, 0)
    assert np.linalg.norm(find_face(pair, {"9.3": nose}).points[layout.NOSE_TIP] - nose) < 0.1


def test_reading_recovers_from_a_rough_frame(head, reference):
    rough = compose(Rotation.from_rotvec([0.1, -0.1, 0.1]).as_matrix() * 1.1, np.array([0.7, -0.8, 0.5]))
    assert millimetres(read_face(head, rough), reference) < 0.2
    assert read_face(head, compose(np.eye(3), np.array([500.0, 0, 0]))) is None


def test_points_over_a_hole_are_flagged_and_estimated(head, reference):
    cheek = 280
    away = np.linalg.norm(head.vertices[head.corners[head.starts], :2] - reference.points[cheek, :2], axis=1)
    detection = read_face(head.with_faces(away > 1.3), np.eye(4))
    assert not detection.found[cheek]
    assert detection.found[layout.MIRROR[cheek]]
    assert np.linalg.norm(detection.points[cheek] - reference.points[cheek]) < 0.4


def test_brows_follow_their_paint(head):
    fine = Mesh.from_faces(*trimesh.remesh.subdivide(head.vertices, head.triangles))
    x, y = np.abs(fine.vertices[:, 0]), fine.vertices[:, 1]
    heights = []
    for height in (1.3, 2.2):
        brow = (np.abs(y - height + 0.08 * (x - 3.2) ** 2) < 0.35) & (x > 1) & (x < 5.2)
        detection = read_face(replace(fine, colours=np.where(brow[:, None], 0.1, (0.85, 0.65, 0.55))), np.eye(4))
        assert detection.coloured
        heights.append(detection.points[list(LEFT_BROW_UPPER), 1].mean())
    assert heights[1] - heights[0] > 0.3


def test_a_pattern_that_hides_the_face_is_ignored(head, reference):
    checks = np.floor(head.vertices / 2).sum(1, keepdims=True) % 2 * np.ones(3)
    detection = read_face(replace(head, colours=checks), np.eye(4))
    assert not detection.coloured
    assert millimetres(detection, reference) < 0.2


def test_a_sphere_has_no_face():
    assert find_face(shape(trimesh.creation.icosphere(3))) is None


@pytest.mark.parametrize("vertices", [np.zeros((3, 3)), np.eye(3)])
def test_one_triangle_has_no_face(vertices):
    assert find_face(Mesh.from_faces(vertices, [[0, 1, 2]])) is None


def test_the_networks_print_nothing():
    code = (
        "import sys, numpy; from autorig.fit.detect import networks;"
        "networks.detect(numpy.zeros((128, 128, 3), 'uint8')); sys.stderr.write('still open')"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT, check=True)
    assert (result.stdout, result.stderr) == ("", "still open")


@pytest.mark.parametrize(("depth", "gap"), [(0.0, 0.0), (-1.0, 0.8)])
def test_lips_that_read_as_parted_are_shut_unless_the_gap_is_hollow(reference, depth, gap):
    points = transform(reference.to_face, reference.points)
    upper, lower, outline = map(list, (layout.UPPER_LIP_INNER, layout.LOWER_LIP_INNER, layout.LOWER_LIP_OUTER))
    lens, front = np.sin(np.linspace(0, np.pi, len(lower))), points[layout.UPPER_LIP_OUTER[5], 2]
    points[lower, 1] = points[upper, 1] - 0.8 * lens
    points[outline, 1] -= 0.8 * lens
    points[lower, 2], points[outline, 2] = front + depth, front - 0.4

    mended = without_false_teeth(points)
    assert mended[upper[5], 1] - mended[lower[5], 1] == pytest.approx(gap, abs=0.01)
    assert mended[outline[5], 1] - points[outline[5], 1] == pytest.approx(0.8 - gap, abs=0.1)
    assert np.array_equal(
        mended[[*LIDS, *layout.UPPER_LIP_OUTER[2:-2]]], points[[*LIDS, *layout.UPPER_LIP_OUTER[2:-2]]]
    )


@pytest.mark.parametrize("width", [0.4, 1.8, 3.6])
def test_the_views_are_blurred_as_scipy_would(width):
    image = np.random.default_rng(0).random((40, 40), np.float32)
    assert _blur(image, width) == pytest.approx(ndimage.gaussian_filter(image, width, truncate=2.5), abs=1e-5)
