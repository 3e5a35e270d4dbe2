import numpy as np
import pytest

from autorig.mesh.visibility import depth_map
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
