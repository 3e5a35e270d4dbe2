"""The blend shapes of fitted rigs, in both mesh modes, and of a rig from the KTH system's files."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist

from autorig.errors import InputError
from autorig.formats.templates.folder import generic_template
from autorig.mesh.raster import rasterise
from autorig.mpeg4.parts import JAW_CENTER, LEFT_EYE_CENTER, Role
from autorig.mpeg4.shapes import ARKIT_SHAPES, SHAPES
from autorig.render.view import View, project
from autorig.rig.build.shapes.face import Face, turn_change
from autorig.rig.build.shapes.making import make_shapes
from autorig.rig.build.shapes.mouth import jaw_at
from autorig.rig.build.shapes.teeth import Jaw, TeethGuard
from autorig.rig.build.shapes.transfer import Transfer
from tests.simple_head import rig_of, simple_head

MOUTH = (Role.UPPER_TEETH, Role.LOWER_TEETH, Role.TONGUE)


@pytest.fixture(scope="module")
def scene_rig():
    return rig_of(simple_head())


@pytest.fixture(scope="module", params=["template_rig", "own_rig", "scene_rig"])
def rig(request):
    return request.getfixturevalue(request.param)


def faces(rig, *roles):
    return rig.mesh.faces_of(*(group for group, role in rig.parts.items() if role in roles))


def part(rig, *roles):
    return np.flatnonzero(rig.mesh.vertices_of(faces(rig, *roles)))


def showing(rig, posed, point, *roles, yaw=0):
    """The area in mm² of these parts that is seen around a feature point."""
    solid = np.flatnonzero(~faces(rig, Role.OTHER)[rig.mesh.triangle_faces])
    seen = rasterise(project(posed, View(rig.position(point), 8, yaw), 200), rig.triangles[solid], 200, 200).triangle
    return 0.16 * faces(rig, *roles)[rig.mesh.triangle_faces[solid[seen[seen >= 0]]]].sum()


def move(rig, shape, point):
    return rig.position(point, rig.pose(shapes={shape: 1})) - rig.position(point)


def apart(rig, shapes, first, second):
    posed = rig.pose(shapes=shapes)
    return rig.position(first, posed) - rig.position(second, posed)


def both(*stems):
    return {stem + side: 1 for stem in stems for side in ("Left", "Right")}


def test_every_shape_is_there_sparse_and_moves_something(rig):
    assert tuple(name for name, shape in rig.shapes.items() if not shape.rule) == SHAPES
    assert np.mean([len(shape.vertices) for shape in rig.shapes.values()]) < 0.35 * len(rig.vertices)
    for name, shape in rig.shapes.items():
        assert (np.diff(shape.vertices) > 0).all()
        assert shape.rule or (np.abs(shape.offsets).max(initial=0) > 0.1) == (name != "viseme_sil"), name
        assert not np.isin(part(rig, Role.UPPER_TEETH), shape.vertices).any()


def test_a_right_hand_shape_mirrors_the_left_hand_one(rig):
    for name in (name for name in ARKIT_SHAPES if name.endswith("Left")):
        centres = []
        for shape in rig.shapes[name], rig.shapes[name.replace("Left", "Right")]:
            size = (shape.offsets**2).sum(1)
            centres.append(np.average(rig.vertices[shape.vertices, 0], weights=size))
        if name not in ("jawLeft", "mouthLeft"):
            assert centres[0] > 0.3 and centres[1] < -0.3, name


@pytest.mark.parametrize(
    ("shape", "point", "way"),
    [
        ("jawLeft", "2.1", (1, 0, 0)),
        ("jawForward", "2.1", (0, 0, 1)),
        ("mouthRight", "2.2", (-1, 0, 0)),
        ("mouthSmileLeft", "8.3", (0, 1, 0)),
        ("mouthFrownRight", "8.4", (0, -1, 0)),
        ("mouthPucker", "8.1", (0, 0, 1)),
        ("mouthPucker", "8.3", (-1, 0, 0)),
        ("browDownLeft", "4.1", (0, -1, 0)),
        ("browOuterUpRight", "4.6", (0, 1, 0)),
        ("cheekPuff", "5.1", (1, 0, 0)),
        ("expression_sadness", "4.1", (0, 1, 0)),
        ("expression_anger", "4.1", (0, -1, 0)),
        ("expression_disgust", "8.5", (0, 1, 0)),
    ],
)
def test_a_shape_moves_the_way_that_it_is_named(rig, shape, point, way):
    assert move(rig, shape, point) @ way > 0.2


@pytest.mark.parametrize(
    "other", ["viseme_sil", "eyeSquintLeft", "eyeWideLeft", "eyeLookUpLeft", "eyeLookDownLeft", "expression_joy"]
)
def test_a_blink_shuts_its_own_eye_whatever_else_the_lids_do(rig, other):
    posed, before = rig.pose(shapes={"eyeBlinkLeft": 1, other: 1}), rig.pose(shapes={other: 1})
    assert showing(rig, posed, "3.5", Role.LEFT_EYE) < 0.02 * showing(rig, rig.vertices, "3.5", Role.LEFT_EYE)
    assert showing(rig, posed, "3.6", Role.RIGHT_EYE) == showing(rig, before, "3.6", Role.RIGHT_EYE) > 30


@pytest.mark.parametrize(
    ("shape", "roles", "marker", "point", "way"),
    [
        ("eyeLookInLeft", [Role.LEFT_EYE], LEFT_EYE_CENTER, "3.5", (-1, 0, 0)),
        ("eyeLookUpLeft", [Role.LEFT_EYE], LEFT_EYE_CENTER, "3.5", (0, 1, 0)),
        ("jawOpen", [Role.LOWER_TEETH, Role.TONGUE], JAW_CENTER, "6.1", (0, -1, 0)),
    ],
)
def test_eyes_and_jaw_turn_rigidly_about_their_centres(rig, shape, roles, marker, point, way):
    chosen = part(rig, *roles)[::11]
    before, after = (
        np.vstack([each[chosen], rig.markers[marker]]) for each in (rig.vertices, rig.pose(shapes={shape: 1}))
    )
    assert np.abs(pdist(after) - pdist(before)).max() < 0.005
    assert move(rig, shape, point) @ way > 0.3


@pytest.mark.parametrize(
    "shapes",
    [
        {"jawOpen": 1, "mouthClose": 1},
        {"jawOpen": 0.4, "mouthClose": 0.4},
        {"viseme_PP": 1},
        {"mouthPucker": 1},
        {"mouthRollLower": 1, "mouthRollUpper": 1},
        {"mouthLeft": 1},
        {"jawRight": 1},
        {"expression_sadness": 1},
        both("mouthSmile"),
        both("mouthStretch"),
    ],
    ids=str,
)
def test_shut_lips_hide_the_teeth(rig, shapes):
    assert -0.1 < apart(rig, shapes, "2.2", "2.3")[1] < 0.05
    assert max(showing(rig, rig.pose(shapes=shapes), "2.2", *MOUTH, yaw=yaw) for yaw in (0, 40)) < 5


def test_vowels_differ_in_height_and_width(rig):
    gap, width = (
        {sound: apart(rig, {f"viseme_{sound}": 1}, *points)[axis] for sound in ("sil", "aa", "E", "I", "O", "U")}
        for points, axis in ((("2.2", "2.3"), 1), (("2.4", "2.5"), 0))
    )
    assert gap["aa"] > gap["E"] > gap["I"] > 0.3 and gap["O"] > gap["U"] > 0.3
    assert width["U"] < width["O"] < 0.85 * width["sil"] < width["sil"] < width["I"]


def test_lip_and_tongue_go_to_the_teeth(either_rig):
    assert np.linalg.norm(apart(either_rig, {"viseme_FF": 1}, "2.3", "9.10")) < 0.4
    assert showing(either_rig, either_rig.pose(shapes={"viseme_FF": 1}), "2.2", Role.UPPER_TEETH) > 20
    assert (
        apart(either_rig, {"viseme_TH": 1}, "6.1", "9.10")[2]
        > 0.3
        > -0.3
        > apart(either_rig, {"viseme_DD": 1}, "6.1", "9.10")[2]
    )
    assert apart(either_rig, {"tongueOut": 1}, "6.1", "8.1")[2] > 0.3


def test_lips_that_are_drawn_into_the_teeth_are_pushed_out(either_rig):
    face = Face(either_rig)
    drawn_in = face.faps({16: -600, 17: -600})
    areas = []
    for motion in (drawn_in, TeethGuard(face).cleared(drawn_in, jaw_at(face, {}))):
        posed = either_rig.vertices.copy()
        posed[face.vertices] += motion
        areas.append(showing(either_rig, posed, "2.2", *MOUTH))
    assert areas[0] > 30 and areas[1] < 3


def test_a_chin_that_swings_back_below_the_upper_teeth_gets_no_bump(either_rig):
    face = Face(either_rig)
    chin = np.linalg.norm(face.rest - face.at("2.10"), axis=1) < 1
    for angle in np.linspace(0.2, 0.45, 8):
        turn = turn_change(angle, 0)
        jaw = Jaw(np.eye(3) + turn, -turn @ either_rig.markers[JAW_CENTER])
        swung = face.on_jaw[:, None] * (face.rest @ turn.T + jaw.shift)
        assert np.abs(TeethGuard(face).cleared(swung, jaw) - swung)[chin].max() < 0.02


@pytest.mark.parametrize("shape", ["mouthSmileLeft", "cheekSquintLeft", "cheekPuff"])
def test_a_cheek_moves_smoothly_all_the_way_to_the_ear(template_rig, shape):
    rest = template_rig.vertices
    edges = template_rig.triangles[faces(template_rig, Role.SKIN)[template_rig.mesh.triangle_faces], :2]
    x, y, _ = rest[edges[:, 0]].T
    edges = edges[(x > template_rig.position("5.1")[0] + 0.5) & (y < -2) & (y > -7)]
    moves = template_rig.pose(shapes={shape: 1}) - rest
    strain, length = (np.linalg.norm(each[edges[:, 0]] - each[edges[:, 1]], axis=1) for each in (moves, rest))
    assert 0.05 < (strain / length).max() < 0.4


def test_a_wider_mouth_gets_a_wider_smile(template_rig):
    widen = np.array([1.3, 1, 1])
    wide = replace(
        template_rig,
        mesh=template_rig.mesh.moved(template_rig.vertices * widen),
        template_shape=template_rig.template_shape * widen,
    )
    wide = replace(
        wide, shapes=make_shapes(wide, Transfer(generic_template(), sparse.eye_array(len(wide.vertices), format="csc")))
    )
    ratios = move(wide, "mouthStretchLeft", "8.3") / move(template_rig, "mouthStretchLeft", "8.3")
    assert ratios[:2] == pytest.approx([1.3, 1], abs=0.12)


def test_controls_add_and_the_head_turns_last(rig):
    faps, shapes, muscles = {31: 200, 1: (10, 1, 42)}, {"mouthSmileLeft": 0.5}, {"frown": 0.5}
    alone = (
        rig.pose({31: 200}),
        rig.pose(shapes={"viseme_aa": 2 / 3, "viseme_PP": 1 / 3, **shapes}),
        rig.pose(muscles=muscles),
    )
    posed = rig.pose(faps, shapes, muscles)
    assert np.abs(posed - sum(alone) + 2 * rig.vertices).max() < 1e-5
    turned = rig.pose({**faps, 49: 50000}, shapes, muscles)
    before, after = ([rig.position(point, each) for point in ("2.3", "8.3", "4.1", "9.3")] for each in (posed, turned))
    assert pdist(after) == pytest.approx(pdist(before), abs=1e-4)


@pytest.mark.parametrize(
    ("controls", "fault"),
    [
        ({"shapes": {"jawOpen": 1, "JAWOPEN": 1}}, "twice"),
        ({"shapes": {"jawOpen": float("inf")}}, "finite"),
        ({"shapes": {"jawOpen": 500}}, "from 0 to 1"),
        ({"faps": {1: 3, "viseme": 4}}, "twice"),
        ({"faps": {3: (1, 2)}}, "finite"),
    ],
)
def test_wrong_controls_are_refused(scene_rig, controls, fault):
    with pytest.raises(InputError, match=fault):
        scene_rig.pose(**controls)
