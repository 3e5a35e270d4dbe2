import numpy as np
import pytest

from autorig.mesh.closest import Surface, closest_weights, scatter
from tests.mesh.shapes import CUBE_QUADS, CUBE_VERTICES, triangulated

CORNERS = np.array([(0.0, 0, 0), (2, 0, 0), (0, 2, 0)])


@pytest.mark.parametrize(
    ("point", "weights"),
    [
        ((0.5, 0.5, 3), (0.5, 0.25, 0.25)),
        ((1, -4, 1), (0.5, 0.5, 0)),
        ((3, 3, 0), (0, 0.5, 0.5)),
        ((-1, -1, 1), (1, 0, 0)),
        ((-1, 9, 0), (0, 0, 1)),
    ],
)
def test_the_nearest_place_is_inside_on_a_side_or_at_a_corner(point, weights):
    assert closest_weights(CORNERS, np.array([(0, 1, 2)]), np.array([point], float))[0] == pytest.approx(weights)


def test_a_triangle_without_area_still_has_a_nearest_place():
    weights = closest_weights(CORNERS, np.array([(0, 1, 1), (2, 2, 2)]), np.array([(1.0, 1, 0), (5, 5, 5)]))
    assert weights.sum(1) == pytest.approx(1)
    assert weights[0] @ CORNERS[[0, 1, 1]] == pytest.approx((1, 0, 0))


def test_distances_to_a_cube_match_the_formula():
    points = np.random.default_rng(0).uniform(-1.5, 1.5, (500, 3))
    beyond = np.abs(points) - 1
    expected = np.linalg.norm(np.maximum(beyond, 0), axis=1) - np.minimum(beyond.max(1), 0)
    surface = Surface(CUBE_VERTICES, triangulated(CUBE_QUADS), 0.05)
    assert surface.closest(points).distance == pytest.approx(expected, abs=0.02)
    assert surface.point_near(np.array([0.3, -0.6, 1.2])).of(CUBE_VERTICES) == pytest.approx((0.3, -0.6, 1))


def test_scattered_places_follow_the_area_and_miss_no_triangle():
    owners, weights = scatter(np.vstack([CORNERS, CORNERS / 1000]), np.array([(0, 1, 2), (3, 4, 5)]), 0.1)
    assert np.bincount(owners).tolist() == [200, 1]
    assert weights.min() >= 0 and weights.mean(0) == pytest.approx(1 / 3, abs=0.02)
