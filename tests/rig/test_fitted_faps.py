"""What the standard asks of each FAP, on rigs fitted in both modes. Lengths are cm."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from autorig.mesh.closest import Surface
from autorig.mesh.colour import colours_at
from autorig.mesh.visibility import depth_map
from autorig.mpeg4.faps import FAPS, JAW_FAPS, RIDE_THE_JAW
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import POINTS
from tests.scans import area_in_view, faces_with_role, vertices_with_role

MOVES = [fap for fap in FAPS.values() if fap.kind == "translate"]
EYES = [("l", "left_eye", "3.5", "3.1", "3.3"), ("r", "right_eye", "3.6", "3.2", "3.4")]
INSIDES = ("upper_teeth", "lower_teeth", "tongue", "inner_mouth")
both_eyes = pytest.mark.parametrize(("side", "role", "pupil", "upper", "lower"), EYES, ids=["left", "right"])


def shift(rig, point, posed):
    return rig.position(point, posed) - rig.position(point)


def test_all_points_and_parts_are_there(either_rig):
    assert set(either_rig.points) | {"7.1"} == set(POINTS)
    assert set(either_rig.parts.values()) >= set(Role) - {Role.OTHER}
    assert set(either_rig.parts) == set(either_rig.mesh.groups)


def test_the_template_has_the_kth_groups(template_rig):
    pairs = {f"{level}_{part}" for level in ("upper", "lower") for part in ("teeth", "inner_mouth")}
    assert (
        set(template_rig.mesh.groups)
        == {"skin", "left_eye", "right_eye", "tongue", "added_lashes", "added_tear_line"} | pairs
    )


def test_the_lips_touch_at_rest_and_part_on_the_teeth(either_rig):
    rig = either_rig
    for upper, lower in (("2.2", "2.3"), ("2.6", "2.8"), ("2.7", "2.9")):
        assert abs(rig.position(upper)[1] - rig.position(lower)[1]) < 0.1
    assert area_in_view(rig, rig.pose(), "2.2", *INSIDES) < 0.005
    parted = rig.pose({3: 500, 5: -600, 10: -550, 11: -550, 52: -600, 57: -550, 58: -550})
    assert area_in_view(rig, parted, "2.2", *INSIDES) > 2
    assert area_in_view(rig, parted, "2.2", "upper_teeth", "lower_teeth") > 0.3


@pytest.mark.parametrize("fap", MOVES, ids=lambda fap: fap.name)
def test_a_fap_moves_its_own_point_exactly_and_no_others(either_rig, fap):
    rig, axis = either_rig, np.array(fap.axis)
    others = {other.point for other in MOVES if np.dot(other.axis, axis)} - {fap.point}
    if fap.number in JAW_FAPS:
        others -= set(RIDE_THE_JAW)
    for value in (400, -250):
        posed = rig.pose({fap.name: value})
        assert shift(rig, fap.point, posed) @ axis == pytest.approx(value / 1024 * rig.fapu[fap.unit], abs=1e-4)
        assert [point for point in others if abs(shift(rig, point, posed) @ axis) > 1e-3] == []


def test_chin_lower_teeth_and_tongue_ride_on_the_jaw(either_rig):
    posed = either_rig.pose({"open_jaw": 1024})
    for point in (*RIDE_THE_JAW, "9.9", "9.11"):
        assert 0.4 < -shift(either_rig, point, posed)[1] / either_rig.fapu["MNS0"] < 1.2, point
    still = vertices_with_role(either_rig, "upper_teeth", "left_eye", "right_eye")
    assert np.array_equal(posed[still], either_rig.vertices[still])


@both_eyes
@pytest.mark.parametrize(("turn", "axis", "toward"), [("yaw", "y", (1, 0, 0)), ("pitch", "x", (0, -1, 0))])
def test_an_eye_turns_about_its_centre(either_rig, side, role, pupil, upper, lower, turn, axis, toward):
    rig, ball, centre = either_rig, vertices_with_role(either_rig, role), either_rig.markers[f"{role.upper()}_CENTER"]
    posed, expected = rig.pose({f"{turn}_{side}_eyeball": 30_000}), rig.vertices.copy()
    expected[ball] = centre + Rotation.from_euler(axis, 0.3).apply(rig.vertices[ball] - centre)
    assert np.abs(posed - expected).max() < 1e-5
    assert shift(rig, pupil, posed) @ toward > 0.3


@pytest.mark.parametrize(
    ("name", "axis", "point", "toward"),
    [
        ("head_pitch", "x", "9.3", (0, -1, 0)),
        ("head_yaw", "y", "9.3", (1, 0, 0)),
        ("head_roll", "z", "11.4", (-1, 0, 0)),
    ],
)
def test_the_head_turns_about_its_pivot(either_rig, name, axis, point, toward):
    rig, pivot = either_rig, either_rig.position("7.1")
    posed = rig.pose({name: 25_000})
    for each in rig.points:
        expected = pivot + Rotation.from_euler(axis, 0.25).apply(rig.position(each) - pivot)
        assert rig.position(each, posed) == pytest.approx(expected, abs=0.01), each
    assert shift(rig, point, posed) @ toward > 2


@both_eyes
def test_the_pupil_widens_by_its_value(either_rig, side, role, pupil, upper, lower):
    rig = either_rig
    ball = rig.mesh.with_faces(faces_with_role(rig, role))
    across = rig.position(pupil) + np.linspace(-0.45, 0.45, 181)[:, None] * (1, 0, 0)

    def width(vertices):
        view = depth_map(vertices, ball.triangles, centre=rig.position(pupil), half=0.5, pixel=0.01)
        found = Surface(vertices, ball.triangles, 0.05).closest(across - view.behind(across)[:, None] * (0, 0, -1))
        return (colours_at(ball, found.triangle, found.weights)[:, :3].max(1) < 0.1).sum() * 0.005

    grown = width(rig.pose({f"dilate_{side}_pupil": 256})) - width(rig.vertices)
    assert grown == pytest.approx(rig.fapu["IRISD0"] / 4, abs=0.04)


def test_the_tongue_rolls_its_edges_up(either_rig):
    posed = either_rig.pose({"tongue_roll": 100_000})
    left, right, middle = (shift(either_rig, point, posed) for point in ("6.3", "6.4", "6.2"))
    assert left[1] > 0.4 and left[0] < 0 and right == pytest.approx(left * (-1, 1, 1), abs=0.02)
    assert np.abs(middle).max() < 0.02
    assert np.isin(
        np.flatnonzero((posed != either_rig.vertices).any(1)), vertices_with_role(either_rig, "tongue")
    ).all()


@both_eyes
@pytest.mark.parametrize(("top", "bottom"), [(1024, 0), (700, 324), (3000, 0), (1024, 500)])
def test_lids_meet_and_stop_on_each_other(either_rig, side, role, pupil, upper, lower, top, bottom):
    rig = either_rig
    posed = rig.pose({f"close_t_{side}_eyelid": top, f"close_b_{side}_eyelid": bottom})
    assert rig.position(upper, posed)[1] == pytest.approx(rig.position(lower, posed)[1], abs=1e-3)
    assert area_in_view(rig, posed, pupil, role) < 0.02 * area_in_view(rig, rig.vertices, pupil, role)


@both_eyes
@pytest.mark.parametrize("value", [256, 512, 768])
def test_a_closing_lid_stays_outside_the_eyeball(either_rig, side, role, pupil, upper, lower, value):
    rig, centre = either_rig, either_rig.markers[f"{role.upper()}_CENTER"]
    posed = rig.pose({f"close_t_{side}_eyelid": value})
    ball = Surface(rig.vertices, rig.mesh.with_faces(faces_with_role(rig, role)).triangles, 0.05)
    lid = np.flatnonzero((np.linalg.norm(posed - rig.vertices, axis=1) > 0.02) & ~rig.vertices_in("other"))

    def clearance(points):
        return np.linalg.norm(points - centre, axis=1) - np.linalg.norm(ball.closest(points).position - centre, axis=1)

    outside = lid[clearance(rig.vertices[lid]) > 0.015]
    assert len(outside) > 50 and clearance(posed[outside]).min() > -0.005
