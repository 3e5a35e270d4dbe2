import numpy as np
import pytest

from autorig.motion.clip import Clip
from autorig.motion.engine import Player
from autorig.motion.low_level import low_level
from autorig.mpeg4.faps import FAPS

LIPS = (("2.2", "2.3"), ("2.6", "2.8"), ("2.7", "2.9"))
LIDS = (("3.1", "3.3"), ("3.2", "3.4"))


def still(faps=None, shapes=None):
    faps, shapes = ({key: np.array([value]) for key, value in (each or {}).items()} for each in (faps, shapes))
    return Clip.of(25, faps, shapes)


def gaps(rig, clip, pairs=LIPS):
    vertices = Player(rig, clip).vertices(0)
    return np.array([(rig.position(upper, vertices) - rig.position(lower, vertices))[1] for upper, lower in pairs])


def test_a_plain_frame_is_the_rigs_own_pose(template_rig):
    faps = {19: 500, 23: 9000, 31: 200, 49: -20_000}
    assert np.array_equal(Player(template_rig, still(faps)).vertices(0), template_rig.pose(faps))


@pytest.mark.parametrize("faps", [{3: 500}, {5: -600}, {52: -600}])
def test_the_jaw_or_either_lip_alone_opens_the_mouth(template_rig, faps):
    opening = gaps(template_rig, still(faps)) - gaps(template_rig, still())
    assert opening[0] == pytest.approx(600 / 1024 * template_rig.fapu["MNS0"], abs=0.02) and opening.min() > 0.7


def test_crossing_lips_are_held_in_contact(template_rig):
    contact = gaps(template_rig, still()).clip(max=0)
    assert gaps(template_rig, still({4: 300, 5: 250})) == pytest.approx(contact, abs=0.005)


@pytest.mark.parametrize("emotion", ["joy", "surprise", "disgust"])
def test_the_lips_close_on_p_whatever_the_emotion(template_rig, emotion):
    shapes = {f"expression_{emotion}": 1}
    assert gaps(template_rig, still(shapes=shapes)).max() > 0.1
    assert np.abs(gaps(template_rig, still(shapes=shapes | {"viseme_PP": 0.95}))).max() < 0.05


@pytest.mark.parametrize(("faps", "shapes"), [({}, {"expression_surprise": 1}), ({19: 600}, {"expression_joy": 1})])
def test_a_blink_shuts_the_eyes_whatever_else_they_do(template_rig, faps, shapes):
    blink = {"eyeBlinkLeft": 1, "eyeBlinkRight": 1}
    shut = gaps(template_rig, still(shapes=blink), LIDS)
    assert gaps(template_rig, still(faps, shapes | blink), LIDS) == pytest.approx(shut, abs=0.03)


@pytest.mark.parametrize("shape", ["viseme_aa", "viseme_U", "expression_joy", "expression_anger", "eyeLookOutLeft"])
def test_shapes_become_faps_that_put_the_points_in_the_same_place(template_rig, shape):
    clip = still(shapes={shape: 1})
    plain = low_level(template_rig, clip)
    assert not plain.shapes and np.abs(plain.faps).max() > 100
    wanted, got = (Player(template_rig, each).vertices(0) for each in (clip, plain))
    for fap in FAPS.values():
        if fap.kind == "translate" and fap.number not in (27, 28):
            assert abs(template_rig.position(fap.point, got - wanted) @ fap.axis) < 0.03, fap.name
    assert np.linalg.norm(template_rig.position("3.5", got - wanted)) < 0.05
