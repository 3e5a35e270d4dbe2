from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from autorig import pipeline
from autorig.anatomy.doubts import Doubt
from autorig.formats.templates.folder import generic_template
from autorig.mesh.record import Mesh, join
from autorig.mesh.similarity import compose, transform
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import CORE_POINTS, FIVE_CLICKS, Point
from autorig.render.preview import DOUBTFUL, preview
from autorig.rig.posing import FapMap
from autorig.rig.record import Tags
from autorig.rig.verdict.judging import judged, reasons
from autorig.synthetic import scan_like_head


def unjudged(mesh, clicks, mode="template"):
    """The arguments that the pipeline gives the verdict."""
    tags = Tags(landmarks={name: tuple(click) for name, click in clicks.items()})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipeline, "judged", lambda *arguments: arguments[:3])
        for step in ("with_trims", "edited"):
            patch.setattr(pipeline, step, lambda rig, _: rig)
        return pipeline.fit_mesh(mesh, tags, generic_template(), pipeline.Options(mesh=mode))


def says(rig, place, words):
    return any(place in reason.split(": ")[0] and words in reason for reason in rig.reasons)


@pytest.fixture(scope="module")
def scan():
    return scan_like_head(2, triangles=30_000, face_only=True, coloured=False, posed=False)


@pytest.fixture(scope="module")
def clicks(scan):
    return {name: scan.points[name] for name in FIVE_CLICKS}


@pytest.fixture(scope="module")
def sound(scan, clicks):
    return unjudged(scan.mesh, clicks)


def test_a_sound_face_is_ok_and_what_it_does_not_show_has_little_confidence(sound):
    rig = judged(*sound)
    assert rig.reasons == ()
    assert set(rig.confidence) == {*rig.points, "7.1"}
    assert all(0.5 < rig.confidence[name] <= 1 for name in CORE_POINTS)
    assert all(0 <= rig.confidence[name] < 0.5 for name in ("10.3", "11.6", "6.1", "7.1"))


def test_pose_unit_and_mesh_mode_change_nothing(scan, clicks, sound):
    matrix = compose(0.01 * Rotation.from_rotvec((1, 2, -0.5)).as_matrix(), np.array([3.0, -1, 2]))
    mesh = scan.mesh.moved(transform(matrix, scan.mesh.vertices))
    rig = judged(*unjudged(mesh, {name: transform(matrix, click) for name, click in clicks.items()}, "own"))
    upright = judged(*sound).confidence
    assert rig.reasons == ()
    assert max(abs(rig.confidence[name] - upright[name]) for name in CORE_POINTS) < 0.05


def test_a_hole_is_a_note_and_loose_hair_no_matter(scan, clicks):
    near = np.linalg.norm(scan.mesh.vertices - scan.points["3.5"], axis=1) < 1.2
    corners = scan.points["3.6"] + np.array([[-1.5, 0.8, 1.2], [1.5, 0.8, 1.5], [1.5, 4, 1.5], [-1.5, 4, 1.2]])
    lock = Mesh.from_faces(corners, np.array([[0, 1, 2], [0, 2, 3]]))
    rig = judged(*unjudged(join([scan.mesh.with_faces(~near[scan.mesh.triangles].any(1)), lock]), clicks))
    assert rig.reasons == () and [note.split(":")[0] for note in rig.notes if "hole" in note] == ["left eye"]
    assert rig.confidence["3.1"] < rig.confidence["3.2"]


def test_a_stray_click_is_named_but_a_correction_is_trusted(sound, scan):
    rig, head, placement = sound
    stray = {"8.3": tuple(scan.points["8.3"] + (0.8, 0.6, -0.4))}
    clicked = judged(replace(rig, tags=Tags(landmarks=stray)), head, placement)
    assert says(clicked, "left_mouth_corner", "click it again")
    assert clicked.confidence["8.3"] < 0.5 < clicked.confidence["8.4"]
    corrected = judged(replace(rig, tags=Tags(landmarks=stray, points=stray)), head, placement)
    assert corrected.reasons == () and corrected.confidence["8.3"] == 1


def test_correcting_an_eye_settles_the_doubt_whether_it_is_shut(sound, scan):
    rig, head, placement = sound
    winking = replace(head, shut=np.array([True, False]))
    tags = Tags(points={name: tuple(scan.points[name]) for name in ("3.1", "3.3", "3.5")})
    assert says(judged(rig, winking, placement), "left eye", "is shut")
    assert judged(replace(rig, tags=tags), winking, placement).reasons == ()


def test_teeth_that_stand_out_under_the_chin_are_seen_from_below_and_pointed_at(sound):
    rig, head, placement = sound
    teeth, vertices = rig.vertices_in(Role.LOWER_TEETH), rig.vertices.copy()
    vertices[teeth, 1] += rig.position(Point.CHIN)[1] - 0.6 - vertices[teeth, 1].max()
    floating = judged(replace(rig, mesh=rig.mesh.moved(vertices)), head, placement)
    (reason,) = floating.reasons
    assert "stand out of the head" in reason and floating.pointers[reason][0][1] < rig.position(Point.CHIN)[1]
    marked, plain = (preview(each)[:400, 404:] for each in (floating, replace(floating, pointers={})))
    assert (marked == DOUBTFUL).all(2).sum() > 50 > (plain == DOUBTFUL).all(2).sum()


def test_a_jaw_centre_far_from_the_joint_is_named(sound):
    rig, head, placement = sound
    for shift, named in (((0, -1, 1), False), ((0, 0, 7), True)):
        markers = {**head.markers, "JAW_CENTER": head.markers["JAW_CENTER"] + shift}
        assert says(judged(rig, replace(head, markers=markers), placement), "chin", "jaw's centre") == named


def test_parted_lips_are_named(sound):
    rig, head, placement = sound
    opened = head.scanned + 0.15 * head.template.subdivision @ head.template.expressions["jawOpen"]
    assert says(judged(rig, replace(head, scanned=opened), placement), "mouth", "lips are parted")


def test_faults_of_posing_are_found(sound):
    rig, head, placement = sound
    still = FapMap(np.zeros(0, np.int64), np.zeros(0))
    staring = judged(replace(rig, maps={**rig.maps, 20: still}), head, placement)
    assert [reason.split(";")[0] for reason in staring.reasons] == ["right eye: the lids do not shut in a blink"]

    def without(*roles):
        groups = [group for group, role in rig.parts.items() if role in roles]
        return judged(replace(rig, mesh=rig.mesh.with_faces(~rig.mesh.faces_of(*groups))), head, placement)

    assert says(without(Role.LEFT_EYE), "left eye", "hardly shows")
    assert says(without(Role.UPPER_TEETH, Role.LOWER_TEETH), "mouth", "no teeth")
    assert says(without(Role.INNER_MOUTH), "mouth", "a hole")

    mesh = rig.mesh
    on_cheek = np.linalg.norm(mesh.vertices - rig.position("5.1"), axis=1) < 1.5
    loose = np.repeat(on_cheek[mesh.corners[mesh.starts]], mesh.sizes)  # on copies of their vertices, which never move
    split = replace(mesh, vertices=np.tile(mesh.vertices, (2, 1)), corners=mesh.corners + loose * len(mesh.vertices))
    assert says(judged(replace(rig, mesh=split), head, placement), "left cheek", "folds or tears")


def test_a_sphere_with_five_clicks_is_not_ok():
    directions = np.random.default_rng(0).normal(size=(4000, 3))
    vertices = 9 * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    aims = np.array([generic_template().position(name) for name in FIVE_CLICKS]) + np.array([0, 3.5, 6])
    clicks = dict(zip(FIVE_CLICKS, 9 * aims / np.linalg.norm(aims, axis=1, keepdims=True), strict=True))
    rig = judged(*unjudged(Mesh.from_faces(vertices, ConvexHull(vertices).simplices), clicks))
    assert says(rig, "face", "no human face")
    assert max(rig.confidence.values()) < 0.5


def test_earlier_reasons_stay(sound):
    rig, head, placement = sound
    assert judged(replace(rig, reasons=("earlier",)), head, placement).reasons == ("earlier",)


def test_reasons_gather_places_and_leave_out_effects():
    doubts = [
        Doubt("nose", 2, "hole"),
        Doubt("chin", 0.9, "hole"),
        Doubt("mouth", 3, "hole"),
        Doubt("nose", 5, "rough"),
    ]
    assert reasons([*doubts, Doubt("mouth", 2, "smiles", placing=False)]) == ["nose, mouth: hole", "mouth: smiles"]
