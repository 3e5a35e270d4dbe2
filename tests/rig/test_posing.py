import numpy as np
import pytest

from autorig.errors import InputError
from autorig.mpeg4.faps import FAPS
from autorig.rig.posing import FapMap, PoseMeasures, pose_vertices

CHIN, UPPER_LID, LOWER_LID, PUPIL = range(4)
REST = np.array([(0, -10, 2), (3, 0.4, 1), (3, -0.4, 1), (3, 0, 1)], float)
QUARTER_TURN = np.pi / 2 * 1e5
SKELETON = PoseMeasures(
    fapu={"MNS0": 2, "IRISD0": 1, "MW0": 5, "ES0": 6, "ENS0": 5},
    markers={"LEFT_EYE_CENTER": np.array([3.0, 0, 0]), "RIGHT_EYE_CENTER": np.array([-3.0, 0, 0])},
    pivot=np.zeros(3),
    left_lid_gap=0.8,
    right_lid_gap=1,
)


def only(*vertices, **motions):
    return FapMap(np.array(vertices, int), np.ones(len(vertices)), **motions)


MAPS = dict.fromkeys(FAPS, only()) | {
    3: only(CHIN),
    14: only(CHIN, slide=np.array([(1.0, 0, 0)]), arc=np.array([(0, 1.0, 0)])),
    19: only(UPPER_LID),
    21: only(LOWER_LID),
    **dict.fromkeys((23, 25), only(PUPIL)),
    **dict.fromkeys((48, 49, 50), only(0, 1, 2, 3)),
}


def pose(faps):
    return pose_vertices(REST, MAPS, SKELETON, faps.items())


def test_no_values_give_a_copy_of_the_rest():
    assert np.array_equal(pose({}), REST) and not np.shares_memory(pose({}), REST)


def test_moves_add_with_a_linear_slide_and_a_quadratic_arc():
    assert pose({3: 1024, "thrust_jaw": 512})[CHIN] - REST[CHIN] == pytest.approx((0.5, -2 + 0.25, 1))


@pytest.mark.parametrize(
    ("upper", "lower", "heights"),
    [
        (512, 0, (-0.1, -0.4)),
        (1024, 0, (-0.4, -0.4)),
        (1024, 512, (0.1, 0.1)),
        (0, 9000, (0.4, 0.4)),
        (-512, 9000, (0.9, 0.9)),
    ],
)
def test_lids_never_cross(upper, lower, heights):
    assert pose({19: upper, 21: lower})[[UPPER_LID, LOWER_LID], 1] == pytest.approx(heights)


def test_the_head_turns_last_and_carries_the_rest():
    posed = pose({"head_yaw": QUARTER_TURN, "open_jaw": 1024, "pitch_l_eyeball": QUARTER_TURN})
    assert posed[CHIN] == pytest.approx((2, -12, 0)) and posed[PUPIL] == pytest.approx((0, -1, -3))


@pytest.mark.parametrize("faps", [{3: 1, "open_jaw": 1}, {3: np.inf}, {2: 1}, {"smile": 1}], ids=str)
def test_bad_values_are_refused(faps):
    with pytest.raises(InputError):
        pose(faps)
