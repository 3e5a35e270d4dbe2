import re
from collections import Counter

import numpy as np
import pytest

from autorig.errors import InputError
from autorig.mpeg4.faps import FAPS, FAPS_BY_NAME, find_fap
from autorig.mpeg4.points import CORE_POINTS, POINTS, find_point
from autorig.mpeg4.units import UNITS, measure_units


def test_the_points_fill_the_standards_groups():
    sizes = {2: 14, 3: 14, 4: 6, 5: 4, 6: 4, 7: 1, 8: 10, 9: 15, 10: 10, 11: 6}
    assert set(POINTS) == {f"{group}.{index + 1}" for group, size in sizes.items() for index in range(size)}
    assert len({point.name for point in POINTS.values()}) == 84 and len(CORE_POINTS) == 38


def test_twins_name_each_other():
    for point in POINTS.values():
        twin = POINTS[point.mirror]
        assert (twin.mirror, twin.core) == (point.id, point.core)
        assert twin.name.replace("left", "right") == point.name.replace("left", "right")
        assert (twin is point) != point.name.startswith(("left", "right"))


def test_the_faps_fill_the_standards_groups():
    assert list(FAPS) == list(range(3, 69)) and len(FAPS_BY_NAME) == 66
    assert Counter(fap.group for fap in FAPS.values()) == {2: 16, 3: 12, 4: 8, 5: 4, 6: 5, 7: 3, 8: 10, 9: 4, 10: 4}
    for fap in FAPS.values():
        assert fap.point in POINTS and fap.point.startswith(f"{fap.group}.")
        assert fap.unit in (("AU",) if fap.kind in ("rotate", "curl") else UNITS)


def test_a_left_fap_mirrors_its_right_twin():
    lefts = [fap for fap in FAPS.values() if re.search("_l_|_lm", fap.name)]
    assert len(lefts) == 23
    for left in lefts:
        right = FAPS[left.number + 1]
        assert right.name == left.name.replace("_l_", "_r_").replace("_lm", "_rm") and right.unit == left.unit
        assert POINTS[left.point].name.startswith("left") and right.point == POINTS[left.point].mirror
        assert right.axis == (left.axis if left.kind == "rotate" else (-left.axis[0], *left.axis[1:]))


@pytest.mark.parametrize(
    ("key", "point"), [("2.1", "2.1"), ("2.10", "2.10"), ("FP2_10", "2.10"), (" Left Eye-Outer", "3.7")]
)
def test_a_point_is_found_as_people_write_it(key, point):
    assert find_point(key) == point


def test_a_fap_is_found_by_number_or_name():
    assert find_fap(3) is find_fap("3") is find_fap(" Open_Jaw ") is FAPS[3]


def test_a_near_miss_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean nose_tip"):
        find_point("nosetip")
    with pytest.raises(InputError, match="Did you mean head_yaw"):
        find_fap("headyaw")


def test_units_are_measured_along_the_faces_axes():
    eyes = {"3.5": (3, 0, 1), "3.6": (-3, 0, 2), "3.1": (3, 0.4, 1), "3.3": (3, -0.5, 0), "3.2": (-3, 0.6, 1)}
    rest = {"3.4": (-3, -0.5, 1), "9.15": (0, -5, 3), "2.2": (0, -7, 2), "8.3": (2.5, -7, 2), "8.4": (-2, -8, 1)}
    units = measure_units({name: np.array(position) for name, position in (eyes | rest).items()})
    assert units == pytest.approx({"ES0": 6, "ENS0": 5, "MNS0": 2, "MW0": 4.5, "IRISD0": 1.1})
