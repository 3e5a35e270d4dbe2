import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from autorig.fit.frame import square_frame, true_scale
from autorig.formats.templates.folder import generic_template
from autorig.mesh.similarity import compose, transform


def test_squaring_undoes_a_pose_whatever_the_back_of_the_head_does():
    template = generic_template()
    pose = compose(1.3 * Rotation.from_rotvec((0.2, -0.4, 0.1)).as_matrix(), np.array([1, 2, 3]))
    big_hair = template.vertices + 4 * (template.face == 0)[:, None]
    assert square_frame(template, transform(pose, big_hair)) @ pose == pytest.approx(np.eye(4), abs=1e-6)


@pytest.mark.parametrize(("eyes_apart", "scale"), [(58, 0.1), (6.9, 1), (2.5, 2.54), (0.061, 100)])
def test_an_evident_unit_keeps_the_true_size(eyes_apart, scale):
    assert true_scale(eyes_apart) == scale


@pytest.mark.parametrize("eyes_apart", [0.004, 0.6, 17, 900])
def test_any_other_unit_gives_usual_eyes(eyes_apart):
    assert true_scale(eyes_apart) * eyes_apart == pytest.approx(6.3)
