import numpy as np
import pytest

from autorig.errors import InputError
from autorig.mpeg4.shapes import ARKIT_SHAPES, EXPRESSIONS, SHAPES, VISEMES, find_shape, high_level_weights


def test_the_names_are_distinct_and_sides_come_in_pairs():
    assert (len(ARKIT_SHAPES), len(VISEMES), len(EXPRESSIONS), len(set(SHAPES))) == (52, 15, 6, 73)
    assert {name.replace("Left", "Right") for name in ARKIT_SHAPES} <= set(ARKIT_SHAPES)
    assert (VISEMES[1], VISEMES[10], EXPRESSIONS[5]) == ("viseme_PP", "viseme_aa", "expression_surprise")


def test_a_name_is_found_in_any_case_and_with_arkits_endings():
    assert [find_shape(name) for name in (" JAWOPEN", "eyeBlink_L", "viseme_e")] == [
        "jawOpen",
        "eyeBlinkLeft",
        "viseme_E",
    ]


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("jawOpn", "jawOpen"),
        ("mouthSmile", "mouthSmileLeft and mouthSmileRight"),
        ("joy", "expression_joy"),
        ("", "such as"),
    ],
)
def test_a_wrong_name_gets_a_suggestion(name, hint):
    with pytest.raises(InputError, match=hint):
        find_shape(name)


@pytest.mark.parametrize(
    ("fap", "value", "weights"),
    [
        (1, 10, {"viseme_aa": 1}),
        (1, "oh", {"viseme_O": 1}),
        (1, (10, 13, 0), {"viseme_O": 1}),
        (1, np.array([1, 14, 21, 1]), {"viseme_PP": 1 / 3, "viseme_U": 2 / 3}),
        (2, "Joy", {"expression_joy": 1}),
        (2, (0, 63, 0, 0, 0, 0), {}),
        (2, [3.0, 63, "fear", 42], {"expression_anger": 1, "expression_fear": 2 / 3}),
    ],
)
def test_faps_1_and_2_blend_as_the_standard_says(fap, value, weights):
    assert {name: weight for name, weight in high_level_weights(fap, value) if weight} == pytest.approx(weights)


@pytest.mark.parametrize(
    ("fap", "value", "fault"),
    [
        (1, 15, "0 to 14"),
        (1, 1.5, "no choice 1.5"),
        (1, float("nan"), "no choice nan"),
        (1, (), "0 values"),
        (1, (1, 2, 3, 0, 0), "5 values"),
        (1, (1, 2, 64), "0 to 63"),
        (2, (1, "loud"), "0 to 63"),
        (2, (1, 63, 0, 0, 2), "flag"),
        (2, "suprise", "Did you mean surprise"),
    ],
)
def test_wrong_values_are_refused(fap, value, fault):
    with pytest.raises(InputError, match=fault):
        high_level_weights(fap, value)
