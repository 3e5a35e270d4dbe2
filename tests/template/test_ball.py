import numpy as np
import pytest

from autorig.template.ball import CELLS, Eyeball, Push

CENTRE = np.array([3.0, 1.0, -2.0])
BALLS = {
    "sphere": Eyeball(CENTRE, 1.2, cornea=False),
    "generated": Eyeball(CENTRE, 1.2),
    "measured": Eyeball(CENTRE, 1.2, radii=np.tile(np.linspace(1.1, 1.3, CELLS), (CELLS, 1))),
}


@pytest.mark.parametrize(("kind", "ahead"), [("sphere", 0.8), ("generated", 0.746), ("measured", 0.8)])
def test_clearance_is_the_distance_from_the_surface(kind, ahead):
    assert BALLS[kind].clearance(CENTRE + np.array([[0, 0, 2.0]])) == pytest.approx([ahead])


@pytest.mark.parametrize("way", Push)
@pytest.mark.parametrize("kind", BALLS)
def test_points_leave_along_the_axes_allowed_and_clear_ones_stay(kind, way):
    ball = BALLS[kind]
    points = CENTRE + np.random.default_rng(0).uniform((-1, -1, 0.5), (1, 1, 1.6), (200, 3))
    clear = ball.clearance(points) > 0.1

    pushed = ball.push_out(points, 0.1, way)

    assert 20 < clear.sum() < 180
    assert (pushed[clear] == points[clear]).all()
    assert ball.clearance(pushed[~clear]) == pytest.approx(0.1, abs=0.03)
    assert not (pushed - points)[:, np.array(way.value) == 0].any()


def test_what_lies_behind_the_centre_is_not_pushed_forward():
    behind = CENTRE + np.array([[0.1, 0.2, -0.5]])
    assert (BALLS["sphere"].push_out(behind, 0.1, Push.FORWARD) == behind).all()
