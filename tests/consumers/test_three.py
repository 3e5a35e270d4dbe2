import numpy as np
import pytest

from autorig.formats.export import export_rig
from autorig.mpeg4.shapes import SHAPES
from tests.consumers.three import draw_with_three

pytestmark = pytest.mark.slow


def test_a_blink_and_a_glance_change_the_picture_at_their_own_eye_only(template_rig, tmp_path):
    export_rig(template_rig, tmp_path / "face.glb")
    poses = [{}, {"viseme_sil": 1}, {"eyeBlinkLeft": 1}, {"close_t_r_eyelid": 1}, {"LeftEye": (0, 0.4, 0)}]
    targets, (rest, silence, *others) = draw_with_three(tmp_path / "face.glb", poses)
    assert {*SHAPES, "open_jaw"} <= set(targets)
    assert (rest.max(2) > 30).mean() > 0.3
    assert (silence == rest).all()
    for picture, left in zip(others, (True, False, True), strict=True):
        rows, columns = np.nonzero(np.abs(picture - rest).max(2) > 30)
        assert len(rows) > 100
        assert (rows < 256).all()
        assert ((columns > 256) == left).all()
