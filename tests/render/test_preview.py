from dataclasses import replace

import numpy as np

from autorig.mesh.point import SurfacePoint
from autorig.mesh.record import Mesh, join
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.parts import MARKERS, Role
from autorig.mpeg4.units import UNITS
from autorig.render.picture import project
from autorig.render.preview import face_view, portrait, preview
from autorig.rig.posing import FapMap
from autorig.rig.record import Rig
from autorig.rig.scene import standard_scene
from autorig.rig.trial_poses import TRIAL_POSES
from autorig.template.eyeball import eyeball

PLACES = {
    "3.1": (3, 1, 9),
    "3.2": (-3, 1, 9),
    "3.3": (3, -1, 9),
    "3.4": (-3, -1, 9),
    "4.3": (3, 5, 8),
    "2.1": (0, -7, 7),
    "5.1": (6, -3, 7),
    "5.2": (-6, -3, 7),
    "11.6": (0, 0, -10),
}


def ball_rig():
    """A ball with a few tags, on which the jaw and the lids each move one patch."""
    ball = eyeball().mesh
    mesh = Mesh.from_faces(ball.vertices * 10, ball.triangles)
    nearest = {name: int(np.linalg.norm(mesh.vertices - place, axis=1).argmin()) for name, place in PLACES.items()}
    maps = {number: FapMap(np.zeros(0, int), np.zeros(0)) for number in FAPS}
    for number in (3, 19):
        maps[number] = FapMap(np.array([nearest[FAPS[number].point]]), np.ones(1))
    parts = {"default": Role.SKIN}
    return Rig(
        mesh=mesh,
        parts=parts,
        points={name: SurfacePoint((vertex,), (1.0,)) for name, vertex in nearest.items()},
        pivot=np.zeros(3),
        markers=dict.fromkeys(MARKERS, np.zeros(3)),
        fapu=dict.fromkeys(UNITS, 2.0),
        jaw=np.zeros(0, int),
        maps=maps,
        scene=standard_scene(parts),
        to_rig=np.eye(4),
    )


def test_the_sheet_marks_seen_points_sets_doubtful_ones_apart_and_shows_the_poses():
    rig = replace(ball_rig(), confidence={"5.1": 0.49, "5.2": 0.5})
    sheet = preview(rig).astype(int)
    size = 400

    def warmth(name):
        x, y, _ = project(rig.position(name)[None], face_view(rig), size)[0].astype(int)
        return sheet[y, x, 0] - sheet[y, x, 2]

    assert warmth("5.1") > 100
    assert warmth("5.2") < -100
    assert warmth("2.1") < -100
    assert abs(warmth("11.6")) < 20
    below_labels = [sheet[top : top + size][40:] for top in (0, len(sheet) - size)]
    neutral = below_labels[0][:, size + 4 :][:, :size]
    for left in (0, size + 4):
        assert 0 < (np.abs(below_labels[1][:, left : left + size] - neutral).max(2) > 4).mean() < 0.1


def test_the_portrait_is_framed_on_the_face_whatever_else_the_mesh_holds():
    rig = ball_rig()
    with_body = replace(rig, mesh=join([rig.mesh, rig.mesh.moved(rig.vertices * 3 - (0, 90, 0))]))
    assert (portrait(rig, rig.vertices, 96) == portrait(with_body, with_body.vertices, 96)).all()
    places = project(np.array([rig.position(name) for name in rig.points]), face_view(rig), 100)[:, :2]
    assert 10 < places.min() < places.max() < 90


def test_trial_poses_are_symmetric_and_part_the_lips_further_than_the_teeth():
    for pose in TRIAL_POSES.values():
        by_name = {FAPS[number].name: value for number, value in pose.items()}
        for name, value in by_name.items():
            assert by_name[name.replace("_l_", "_r_").replace("_lm", "_rm")] == value
        assert pose.get(4, 0) + pose.get(5, 0) <= -pose.get(3, 0)
