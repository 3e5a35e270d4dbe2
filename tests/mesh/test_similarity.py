import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from autorig.mesh.similarity import compose, fit_affine, fit_similarity, rotation, scale_of, transform

POINTS, NOISE = np.random.default_rng(0).normal(size=(2, 9, 3))
KNOWN = compose(25.4 * Rotation.from_rotvec((2, -1, 0.5)).as_matrix(), np.array([100, -3, 7]))


@pytest.mark.parametrize("points", [POINTS, POINTS * (1, 1, 0)], ids=["spread", "flat"])
def test_a_similarity_is_recovered(points):
    found = fit_similarity(points, transform(KNOWN, points))
    assert found == pytest.approx(KNOWN) and scale_of(found) == pytest.approx(25.4)


def test_a_point_without_weight_has_no_say():
    target = transform(KNOWN, POINTS)
    target[0] += 1000
    assert fit_similarity(POINTS, target, np.r_[0, np.ones(8)]) == pytest.approx(KNOWN)


def test_a_mirror_image_gives_no_reflection():
    assert np.linalg.det(fit_similarity(POINTS, POINTS * (-1, 1, 1))) == pytest.approx(1)


def test_swapping_the_sets_gives_the_inverse():
    assert fit_similarity(POINTS, POINTS + NOISE) @ fit_similarity(POINTS + NOISE, POINTS) == pytest.approx(np.eye(4))


def test_an_affine_map_is_recovered():
    sheared = compose(NOISE[:3], NOISE[3])
    assert fit_affine(POINTS, transform(sheared, POINTS)) == pytest.approx(sheared)


def test_a_rotation_is_roll_then_pitch_then_yaw():
    assert rotation(0.3, -1.1, 2.0) == pytest.approx(Rotation.from_euler("zxy", (2.0, 0.3, -1.1)).as_matrix())
