import copy
import json
import pickle

import numpy as np
import pytest

import autorig
from autorig.errors import InputError
from autorig.mpeg4.faps import FAPS
from autorig.rig.controls import checked_controls
from autorig.rig.posing import FapMap, Poser
from tests.formats.sample_rig import sample_rig

CHIN, UPPER_LID, LOWER_LID, PUPIL = range(4)
REST = np.array([(0, -10, 2), (3, 0.4, 1), (3, -0.4, 1), (3, 0, 1)], float)
QUARTER_TURN = np.pi / 2 * 1e5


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


POSER = Poser(
    rest=REST,
    maps=MAPS,
    shapes={},
    muscles=None,
    fapu={"MNS0": 2, "IRISD0": 1, "MW0": 5, "ES0": 6, "ENS0": 5},
    markers={"LEFT_EYE_CENTER": np.array([3.0, 0, 0]), "RIGHT_EYE_CENTER": np.array([-3.0, 0, 0])},
    pivot=np.zeros(3),
    lid_gaps=(0.8, 1),
)
RIG = sample_rig()


def pose(faps):
    return POSER.pose(*checked_controls(faps, {}))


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
    assert pose({19: upper, 21: lower})[[UPPER_LID, LOWER_LID], 1] == pytest.approx(heights, abs=1e-6)


def test_the_head_turns_last_and_carries_the_rest():
    posed = pose({"head_yaw": QUARTER_TURN, "open_jaw": 1024, "pitch_l_eyeball": QUARTER_TURN})
    assert posed[CHIN] == pytest.approx((2, -12, 0), abs=1e-5)
    assert posed[PUPIL] == pytest.approx((0, -1, -3), abs=1e-5)


@pytest.mark.parametrize("faps", [{3: 1, "open_jaw": 1}, {3: np.inf}, {2: 1}, {"smile": 1}], ids=str)
def test_bad_values_are_refused(faps):
    with pytest.raises(InputError):
        pose(faps)


@pytest.mark.parametrize(
    "value",
    [10**400, -(10**5000), 1e308, np.nan, np.float32("inf"), np.zeros((2, 3)), np.array(np.nan), "much"],
    ids=["huge", "unprintable", "1e308", "nan", "inf", "table", "array of nan", "text"],
)
@pytest.mark.parametrize(
    ("control", "name"),
    [
        *(("faps", name) for name in ("thrust_jaw", "head_yaw", "viseme", "expression")),
        ("shapes", "jawOpen"),
        ("muscles", "smile"),
    ],
)
def test_what_overflows_or_is_no_number_is_refused_in_one_line(template_rig, control, name, value):
    with pytest.raises(InputError, match=r"\A.{,200}(Give|Did you mean) .*\Z"):
        template_rig.pose(**{control: {name: value}})


@pytest.mark.parametrize("control", ["faps", "shapes", "muscles"])
def test_an_array_in_place_of_a_dict_is_refused(control):
    with pytest.raises(InputError, match="Give a dict"):
        RIG.pose(**{control: np.zeros(68)})


def test_the_largest_values_that_are_taken_give_finite_vertices():
    assert np.isfinite(RIG.pose(dict.fromkeys(FAPS, -1e15))).all()


def test_a_point_goes_by_its_name_or_its_id():
    posed = RIG.vertices + 1
    for name in ("chin", "Chin", "FP2_1"):
        assert RIG.position(name, posed) == pytest.approx(RIG.position("2.1") + 1)
    assert RIG.position("head pivot") == pytest.approx(RIG.pivot)


@pytest.mark.parametrize(
    ("point", "vertices", "said"),
    [
        ("chinn", None, "Did you mean chin"),
        ("tongue_tip", None, "has no tongue_tip"),
        (2.1, None, "not text"),
        ("chin", RIG.vertices[:5], "are not"),
        ("chin", RIG.vertices.T, "are not"),
        ("chin", [[1, 2, 3], [4]], "are not"),
        ("chin", [[10**400] * 3] * len(RIG.vertices), "are not"),
        ("chin", RIG.vertices * np.nan, "NaN"),
        ("chin", np.full_like(RIG.vertices, 1e308), "too large"),
    ],
)
def test_a_position_that_cannot_be_given_is_refused(point, vertices, said):
    with pytest.raises(InputError, match=said):
        RIG.position(point, vertices)


def test_a_rig_is_read_only_however_it_was_made_and_a_pose_is_not(template_rig, rig_folder):
    loaded = autorig.load(rig_folder)
    for rig in (template_rig, loaded, pickle.loads(pickle.dumps(loaded)), copy.deepcopy(loaded)):
        for array in (rig.vertices, rig.triangles, rig.to_rig, *rig.markers.values(), rig.maps[3].weights):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 0
        for mapping in (rig.fapu, rig.markers):
            with pytest.raises(TypeError, match="read-only"):
                mapping["ES0"] = 1
        assert json.loads(json.dumps(rig.fapu)) == rig.fapu
        rig.pose()[:] = 0
        rig.position("7.1")[:] = 0
        assert np.array_equal(rig.pose(), rig.vertices) and rig.position("7.1").any()
