import numpy as np
import pytest

from autorig.mesh.raster import rasterise
from autorig.mesh.visibility import depth_map, redrawn
from tests.mesh.shapes import sphere

VERTICES, TRIANGLES = sphere(2000)


@pytest.mark.parametrize(("yaw", "pitch", "toward"), [(0, 0, (0, 0, 1)), (90, 0, (1, 0, 0)), (0, 90, (0, 1, 0))])
def test_a_view_sees_the_near_side_of_a_ball(yaw, pitch, toward):
    view = depth_map(VERTICES, TRIANGLES, yaw=yaw, pitch=pitch, centre=np.zeros(3), half=1.5, pixel=0.02)
    facing, seen = VERTICES @ toward, view.sees(VERTICES, VERTICES)
    assert seen[facing > 0.3].all() and not seen[facing < 0].any()
    assert view.behind(-np.array([toward], float)) == pytest.approx(2, abs=0.01)


def test_a_point_that_faces_the_viewer_may_be_covered():
    view = depth_map(VERTICES, TRIANGLES, centre=np.zeros(3), half=1.5, pixel=0.02)
    points = np.array([(0, 0, -3), (1.3, 0, -3), (50, 0, -3)], float)
    assert view.sees(points, np.tile((0.0, 0, 1), (3, 1))).tolist() == [False, True, True]


@pytest.mark.parametrize("move", [(0, 0, 0), (0, 0, 9), (0, 0, -70), (25, -8, 3), (500, 0, 0)])
def test_redrawing_what_moved_equals_drawing_it_all(move):
    before = 30 * VERTICES + (40, 35, 0)
    after = before + np.outer(VERTICES @ (0.3, 0.2, 0.9) > 0.8, move)
    again, whole = (
        redrawn(rasterise(before, TRIANGLES, 80, 70), before, after, TRIANGLES),
        rasterise(after, TRIANGLES, 80, 70),
    )
    assert (again.triangle == whole.triangle).all()
    np.testing.assert_allclose(again.depth, whole.depth, atol=1e-4)
