import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from autorig.errors import InputError
from autorig.mesh.normals import area_vectors
from autorig.mesh.raster import rasterise
from autorig.mesh.record import Mesh, join
from autorig.mesh.topology import unique_edges
from autorig.mpeg4.face import LEFT
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import CORE_POINTS
from autorig.rig.build.muscles.creases import lay_crease
from autorig.rig.build.muscles.making import make_muscles
from autorig.rig.build.muscles.tissue import dental_arch, read_tissue
from autorig.rig.muscles.names import muscle_levels
from autorig.rig.muscles.record import MUSCLE_NAMES, PAIR_NAMES, Field, Muscles
from autorig.rig.muscles.table import CREASES
from tests.simple_head import ellipsoid, grid_faces, rig_of, simple_head

RANDOM = np.random.default_rng(0)
MIXES = [{str(name): RANDOM.uniform(0.4, 1) for name in RANDOM.choice(MUSCLE_NAMES, 8)} for _ in range(12)]
POSES = [*({name: 1} for name in (*MUSCLE_NAMES, *PAIR_NAMES)), *MIXES, dict.fromkeys(MUSCLE_NAMES, 1)]
TEETH = (Role.UPPER_TEETH, Role.LOWER_TEETH)


def with_muscles(rig):
    return replace(rig, muscles=make_muscles(rig))


@pytest.fixture(scope="module")
def kth_rig():
    rig = rig_of(simple_head())
    return with_muscles(replace(rig, points={name: rig.points[name] for name in CORE_POINTS}))


@pytest.fixture(scope="module", params=["template_rig", "own_rig", "kth_rig"])
def rig(request):
    return with_muscles(request.getfixturevalue(request.param))


def offsets(rig, activations):
    return rig.muscles.offsets(rig.vertices, activations)


def travel(rig, activations, point):
    return rig.points[point].of(offsets(rig, activations))


def faces(rig, *roles):
    return rig.mesh.faces_of(*(name for name, role in rig.parts.items() if role in roles))


def pixels_of(rig, activations, *roles):
    """How many pixels, 0.4 mm wide, show these parts from the front."""
    points = (rig.vertices + offsets(rig, activations) - rig.position("9.3")) * 25 + (150, 150, 0)
    solid = ~faces(rig, Role.OTHER)[rig.mesh.triangle_faces]
    seen = rasterise(points, rig.triangles[solid], 300, 300).triangle
    return faces(rig, *roles)[rig.mesh.triangle_faces[solid][seen[seen >= 0]]].sum()


@pytest.mark.parametrize(
    ("name", "point", "direction"),
    [
        ("left_frontalis_inner", "4.1", (0, 1, 0)),
        ("right_frontalis_outer", "4.6", (0, 1, 0)),
        ("left_corrugator", "4.1", (-1, -1, 0)),
        ("procerus", "4.2", (0, -1, 0)),
        ("left_levator_palpebrae", "3.1", (0, 1, 0)),
        ("right_orbicularis_oculi_orbital", "3.4", (0, 1, 0)),
        ("left_levator_labii_superioris", "8.5", (0, 1, 0)),
        ("left_levator_labii_superioris_alaeque_nasi", "9.1", (0, 1, 0)),
        ("right_nasalis", "9.2", (-1, 0, 0)),
        ("left_zygomaticus_major", "8.3", (1, 2, -1)),
        ("right_zygomaticus_major", "8.4", (-1, 2, -1)),
        ("left_zygomaticus_minor", "8.5", (1, 2, 0)),
        ("left_levator_anguli_oris", "8.3", (0, 1, 0)),
        ("left_risorius", "8.3", (2, 0, -1)),
        ("left_buccinator", "8.3", (1, 0, -1)),
        ("left_depressor_anguli_oris", "8.3", (0, -1, 0)),
        ("left_depressor_labii_inferioris", "8.7", (0, -1, 0)),
        ("mentalis", "2.10", (0, 2, 1)),
        ("orbicularis_oris", "8.3", (-2, 0, 1)),
        ("left_platysma", "8.3", (1, -2, 0)),
        ("digastric", "2.3", (0, -1, 0)),
    ],
)
def test_each_muscle_draws_its_own_place_its_own_way(rig, name, point, direction):
    moved = travel(rig, {name: 1}, point)
    assert moved @ direction / np.linalg.norm(direction) > max(0.1, 0.65 * np.linalg.norm(moved))


def test_one_side_leaves_the_other(rig):
    assert not travel(rig, {"left_smile": 1}, "8.4").any()
    assert not travel(rig, {"left_shut_eyes": 1}, "3.2").any()
    assert not offsets(rig, {"smile": 0}).any()


def test_overlapping_pulls_are_averaged_and_far_ones_are_not(rig):
    names = "left_zygomaticus_major", "left_levator_anguli_oris"
    first, second = (travel(rig, {name: 1}, "8.3") for name in names)
    np.testing.assert_allclose(travel(rig, dict.fromkeys(names, 1), "8.3"), (first + second) / 2, atol=0.06)
    np.testing.assert_allclose(travel(rig, {names[0]: 1, "raise_brows": 1}, "8.3"), first, atol=1e-6)


def test_nothing_jumps_as_a_muscle_starts(rig):
    others = {"smile": 0.8, "scowl": 0.5}
    before = offsets(rig, others)
    for name in MUSCLE_NAMES:
        assert np.abs(offsets(rig, {**others, name: 0.001}) - before).max() < 0.005, name


def test_lips_keep_their_order(rig):
    for pose in POSES:
        moves = offsets(rig, pose)
        for upper, lower in (("2.2", "2.3"), ("2.6", "2.8"), ("2.7", "2.9")):
            assert (rig.points[upper].of(moves) - rig.points[lower].of(moves))[1] > -0.04, pose


def test_a_lip_does_not_take_the_other_lips_motion(rig):
    for name, own, other in (("levator_labii_superioris", "2.6", "2.8"), ("depressor_labii_inferioris", "2.8", "2.6")):
        assert np.linalg.norm(travel(rig, {name: 1}, other)) < 0.05 < 0.3 < np.linalg.norm(travel(rig, {name: 1}, own))


def test_only_the_jaw_moves_hard_parts(rig):
    skull = rig.mesh.vertices_of(faces(rig, Role.LEFT_EYE, Role.RIGHT_EYE, Role.UPPER_TEETH))
    jaw = rig.mesh.vertices_of(faces(rig, Role.LOWER_TEETH, Role.TONGUE))
    assert not offsets(rig, {name: 1 for name in MUSCLE_NAMES if name != "digastric"})[skull | jaw].any()
    opened = offsets(rig, {"open_mouth": 1})
    assert not opened[skull].any()
    assert (opened[jaw, 1] < -0.2).all()


def test_shut_eyes_stay_hidden_whatever_else_pulls(rig):
    eyes = Role.LEFT_EYE, Role.RIGHT_EYE
    wide = pixels_of(rig, {}, *eyes)
    for others in ("squint", "scowl", "raise_brows", "sneer"):
        assert pixels_of(rig, {"shut_eyes": 1, others: 1}, *eyes) < 0.01 * wide, others


@pytest.mark.parametrize("name", ["smile", "frown", "stretch", "dimple", "pucker", "pout"])
def test_teeth_do_not_come_through_shut_lips(rig, name):
    assert pixels_of(rig, {name: 1}, *TEETH) <= pixels_of(rig, {}, *TEETH) + 10


def test_skin_stays_out_of_the_eyeballs(rig):
    for pose in POSES:
        pulls = {
            name: value for name, value in muscle_levels(pose).items() if "oculi" not in name and "palp" not in name
        }
        posed = rig.vertices + offsets(rig, pulls)
        for marker, role in (("LEFT_EYE_CENTER", Role.LEFT_EYE), ("RIGHT_EYE_CENTER", Role.RIGHT_EYE)):
            centre = rig.markers[marker]
            before = np.linalg.norm(rig.vertices - centre, axis=1)
            least = np.minimum(before, np.median(before[rig.mesh.vertices_of(faces(rig, role))]))
            assert (np.linalg.norm(posed - centre, axis=1) > least - 1e-4).all(), pose


def test_the_forehead_slides_over_the_skull(rig):
    def depths(vertices):
        points = (vertices - rig.position("4.2") - (-1, 1.5, 0)) * 10
        return rasterise(points, rig.triangles, 45, 25).depth / 10

    for name in ("raise_brows", "scowl", "worry"):
        before, after = depths(rig.vertices), depths(rig.vertices + offsets(rig, {name: 1}))
        on_skin = np.isfinite(before) & np.isfinite(after)
        assert (after[on_skin] - before[on_skin]).min() > -0.25, name


def test_skin_does_not_fold_over(rig):
    skin = rig.triangles[faces(rig, Role.SKIN)[rig.mesh.triangle_faces]]
    before = area_vectors(rig.vertices, skin)
    areas = np.linalg.norm(before, axis=1)
    for name in set(PAIR_NAMES) - {"shut_eyes", "open_mouth"}:
        turned = (before * area_vectors(rig.vertices + offsets(rig, {name: 1}), skin)).sum(1) < 0
        assert areas[turned].sum() < 0.5, name


def test_the_teeth_stop_a_push_and_let_a_slide_pass(template_rig):
    teeth = template_rig.position("9.10")[None] + (0, 0.3, 0)
    arch, pushed, slid = dental_arch(template_rig, 1), teeth - (0, 0, 1), teeth + np.array([0.1, 0, 1])
    assert -0.05 < (arch.push_out(pushed, np.array([0.08])) - teeth)[0, 2] < 0.4
    np.testing.assert_array_equal(arch.push_out(slid, np.array([0.08])), slid)


def test_the_quick_look_at_the_teeth_misses_no_point_that_they_push(template_rig):
    random, arch = np.random.default_rng(0), dental_arch(template_rig, 1)
    points, clearance = template_rig.position("9.10") + random.normal(0, 3, (20_000, 3)), random.random(20_000)
    pushed, near = (arch.push_out(points, clearance) != points).any(1), arch._candidates(points, clearance)
    np.testing.assert_array_equal(pushed, arch.clearance(points) < clearance)
    assert 500 < pushed.sum() == pushed[near].sum() and len(near) < len(points) / 2


def test_a_pull_sinks_no_deeper_than_the_flesh_over_the_skull(template_rig):
    muscles = template_rig.muscles
    (skull,), count = muscles.skull, len(MUSCLE_NAMES)
    normals, flesh = skull.values[:, :3], skull.values[:, 3]
    inward = Field(skull.vertices, np.c_[-5 * normals, np.ones(len(flesh))].astype(np.float32))
    nowhere = Field(np.zeros(0, int), np.zeros((0, 0)))
    bare = replace(muscles, pulls=(inward,) * count, near=(nowhere,) * 3, gauge_travel=muscles.gauge_travel * np.inf)
    moves = bare.offsets(template_rig.vertices, {"procerus": 1})[skull.vertices]
    assert (moves * normals).sum(1) == pytest.approx(-flesh, abs=0.02)


def crease_depth(rig, activations):
    smooth = replace(rig.muscles, gauge_travel=rig.muscles.gauge_travel * 1e9)
    return np.linalg.norm(offsets(rig, activations) - smooth.offsets(rig.vertices, activations), axis=1)


@pytest.mark.parametrize(("name", "point"), [("raise_brows", "4.1"), ("corrugator", "4.1"), ("squint", "3.3")])
def test_creases_deepen_as_the_skin_compresses(kth_rig, name, point):
    half, full = (crease_depth(kth_rig, {name: level}) for level in (0.4, 1))
    assert 0.005 < half.max() < 0.7 * full.max() < 0.15
    deepest = kth_rig.vertices[full.argmax()]
    assert np.linalg.norm(np.abs(deepest) - np.abs(kth_rig.position(point))) < 4.5


def test_stretched_skin_has_no_creases(kth_rig):
    forehead = kth_rig.vertices[:, 1] > kth_rig.position("4.1")[1] + 2.6
    assert crease_depth(kth_rig, {"procerus": 1})[forehead].max() < 1e-6


@pytest.mark.parametrize(("step", "shown"), [(0.1, True), (0.35, True), (0.6, True), (1.2, False)])
def test_creases_widen_and_then_fade_on_a_coarse_mesh(kth_rig, step, shown):
    face, count = read_tissue(kth_rig), int(14 / step)
    flat = np.c_[np.mgrid[:count, :count].reshape(2, -1).T[:, ::-1] * step - (7, 3), np.zeros(count**2)]
    sheet = Mesh.from_faces(flat + np.array([0, 0, face.points["4.1"][2]]), grid_faces(count, count))
    face = replace(
        face,
        vertices=np.arange(count**2),
        positions=sheet.vertices,
        normals=np.tile([0, 0, 1.0], (count**2, 1)),
        free=np.ones(count**2),
        triangles=sheet.triangles,
    )
    lift = np.zeros(count**2)
    for strip, _ in lay_crease(face, CREASES[0], LEFT):
        lift[strip.vertices] += strip.values[:, 2]
    assert np.ptp(lift) > 0.08 if shown else not lift.any()
    assert np.abs(np.diff(lift[unique_edges(sheet.triangles)[0]])).max() < 0.7 * step


def test_seams_do_not_tear():
    model = simple_head()
    mesh = model.mesh
    soup = Mesh.from_faces(mesh.vertices[mesh.corners], np.arange(len(mesh.corners)).reshape(-1, 4))
    copy_of = np.unique(mesh.corners, return_index=True)[1]
    torn = replace(
        model,
        mesh=replace(soup, groups=mesh.groups, face_groups=mesh.face_groups),
        clusters={name: copy_of[each] for name, each in model.clusters.items()},
        jaw=copy_of[model.jaw],
    )
    rig = with_muscles(rig_of(torn))
    skin = rig.mesh.vertices_of(rig.mesh.faces_of("Skin"))
    for pose in MIXES:
        moves = offsets(rig, pose)
        np.testing.assert_allclose(moves[skin], moves[copy_of[mesh.corners]][skin], atol=0.003)


def test_brows_follow_and_a_fringe_stays(kth_rig):
    fringe = ellipsoid("Hair", kth_rig.position("4.3") + np.array([0, 1, 0.5]), (1, 1, 0.2))
    rig = with_muscles(replace(kth_rig, mesh=join([kth_rig.mesh, fringe]), parts={**kth_rig.parts, "Hair": Role.OTHER}))
    moves = offsets(rig, {"raise_brows": 1})
    assert not moves[len(kth_rig.vertices) :].any()
    assert moves[rig.mesh.vertices_of(rig.mesh.faces_of("Brows")), 1].min() > 0.3


def test_names_add_up_and_stop_at_one():
    assert muscle_levels({"Left Risorius": 0.25, "risorius": 0.5}) == {"left_risorius": 0.75, "right_risorius": 0.5}
    assert muscle_levels({"procerus": 1e9, "mentalis": -1}) == {"procerus": 1}
    for name in ("smile", "frown", "sneer"):
        assert muscle_levels({f"left_{name}": 1, f"right_{name}": 1}) == pytest.approx(muscle_levels({name: 1}))


@pytest.mark.parametrize(
    ("activations", "message"),
    [
        ({"smiel": 1}, "Did you mean smile"),
        ({"left_procerus": 1}, "Did you mean procerus"),
        ({"": 1}, "such as"),
        ({"smile": float("nan")}, "0 to 1"),
        ({"smile": "much"}, "0 to 1"),
    ],
)
def test_bad_activations_are_refused(kth_rig, activations, message):
    with pytest.raises(InputError, match=message):
        offsets(kth_rig, activations)


def test_stored_muscles_pose_exactly_alike(rig):
    file = io.BytesIO()
    np.savez(file, **rig.muscles.to_arrays())
    file.seek(0)
    loaded = Muscles.from_arrays(dict(np.load(file, allow_pickle=False)), len(rig.vertices))
    for pose in MIXES:
        np.testing.assert_array_equal(loaded.offsets(rig.vertices, pose), offsets(rig, pose))


def test_damaged_arrays_are_refused(kth_rig):
    arrays, count = kth_rig.muscles.to_arrays(), len(kth_rig.vertices)
    damaged = [{**arrays, "version": np.array([2])}, {**arrays, "pulls_steps": -arrays["pulls_steps"]}]
    for name, array in arrays.items():
        damaged.append({key: value for key, value in arrays.items() if key != name})
        damaged += [{**arrays, name: bad} for bad in (array[..., 1:], array[None], array * np.nan, array.astype("S1"))]
    for each in damaged:
        with pytest.raises(ValueError, match="muscles"):
            Muscles.from_arrays(each, count)
    with pytest.raises(ValueError, match="mesh lacks"):
        Muscles.from_arrays(arrays, count // 2)


def test_posing_needs_no_scipy():
    script = "import sys, autorig.rig.record, autorig.render.preview; assert 'scipy' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
