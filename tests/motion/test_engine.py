import numpy as np
import pytest

from autorig.motion.clip import Clip
from autorig.motion.engine import Engine, Player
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


@pytest.mark.parametrize("seed", range(3))
def test_the_engine_poses_as_the_rig_does(either_rig, seed):
    draw = np.random.default_rng(seed)
    faps = {number: draw.normal() * (20_000 if fap.unit == "AU" else 600) for number, fap in FAPS.items()}
    shapes = {str(name): draw.random() for name in draw.choice(list(either_rig.shapes), 8)}
    posed = Engine(either_rig).pose(still(faps, shapes).frame(0))
    assert np.abs(posed - either_rig.pose(faps, shapes)).max() < 1e-4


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


@pytest.mark.parametrize("emotion", ["expression_joy", "expression_surprise"])
def test_an_emotion_leaves_the_opening_of_the_mouth_to_speech(template_rig, emotion):
    plain, felt, both = {"viseme_U": 1}, {emotion: 1}, {"viseme_U": 1, emotion: 1}
    gap = [gaps(template_rig, still(shapes=shapes))[0] for shapes in (plain, felt, both)]
    assert gap[0] - 0.01 < gap[2] < gap[0] + 0.45 * gap[1]
    brows = [template_rig.position("4.3", Player(template_rig, still(shapes=s)).vertices(0)) for s in (felt, both)]
    assert brows[1] == pytest.approx(brows[0], abs=0.01)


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
