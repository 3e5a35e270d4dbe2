import numpy as np
from PIL import Image

import autorig
from autorig.motion.clip import Clip
from autorig.mpeg4.parts import Role
from autorig.render.frames import clip_pictures
from autorig.rig.tints import tint_of


def redness(pixels):
    return float((pixels[..., 0].astype(int) - pixels[..., 1]).mean())


def test_blush_reddens_the_cheeks_alone_and_follows_anger_unless_it_is_set(own_rig):
    tint = tint_of(own_rig, {"blush": 1})
    assert own_rig.points["5.3"].of(tint)[1] < 0.85 and own_rig.points["2.1"].of(tint).min() > 0.99
    assert (tint[own_rig.vertices_in(Role.LEFT_EYE, Role.UPPER_TEETH)] == 1).all()
    assert tint_of(own_rig, {"expression_anger": 1}).min() < 0.9
    assert tint_of(own_rig, {"expression_anger": 1, "blush": 0}) is None
    assert np.array_equal(own_rig.pose(shapes={"blush": 1}), own_rig.pose())


def test_pictures_and_videos_show_them(own_rig, tmp_path):
    seen = []
    for name in ("pallor", "viseme_sil", "blush"):
        autorig.save_pose(own_rig, own_rig.vertices, tmp_path / "face.png", shapes={name: 1})
        seen.append(redness(np.asarray(Image.open(tmp_path / "face.png"))))
    assert seen[0] + 0.5 < seen[1] < seen[2] - 0.5
    first, last = clip_pictures(own_rig, Clip.of(25, {}, {"blush": np.array([0.0, 1.0])}), 96)
    assert redness(last) > redness(first) + 0.5
