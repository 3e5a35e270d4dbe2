import numpy as np
import pytest

from autorig.fit.warp import rbf_offsets

CENTRES = np.array([(4.5, 0, 0), (-4.5, 0, 0), (0, -3.5, 0), (2.4, -7, 0), (-2.4, -7, 0)])
OFFSETS = np.random.default_rng(0).normal(0, 0.3, (5, 3))


def test_the_warp_passes_through_coplanar_landmarks_and_dies_away():
    assert rbf_offsets(CENTRES, CENTRES, OFFSETS, reach=3, slack=0) == pytest.approx(OFFSETS)
    near, far = (rbf_offsets(CENTRES + np.array([0, 0, z]), CENTRES, OFFSETS, reach=3, slack=0) for z in (0.1, 60))
    assert near == pytest.approx(OFFSETS, abs=0.01) and far == pytest.approx(0, abs=1e-5)


def test_slack_settles_two_landmarks_that_disagree():
    offsets = rbf_offsets(np.zeros((1, 3)), np.zeros((2, 3)), np.array([[1.0], [3.0]]), reach=3, slack=0.01)
    assert offsets[0, 0] == pytest.approx(2, abs=0.02)
