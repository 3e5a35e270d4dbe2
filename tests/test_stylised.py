"""Heads whose eyes are no balls keep them, and heads of other kinds are found and mended. Lengths are cm."""

from dataclasses import replace

import numpy as np
import pytest

from autorig.fit.start import find_start
from autorig.formats.templates.folder import generic_template
from autorig.mesh.material import Material
from autorig.mesh.normals import area_vectors
from autorig.mesh.record import Mesh, join
from autorig.mesh.refinement import refined
from autorig.mesh.similarity import transform
from autorig.mesh.topology import unique_edges
from autorig.mpeg4.face import LEFT, RIGHT
from autorig.mpeg4.parts import Role
from autorig.pipeline import Options, fit_mesh
from autorig.render.paint import Paint
from autorig.render.picture import View, draw
from autorig.rig.record import Tags
from autorig.synthetic import scan_like_head
from tests import toys
from tests.modelled_head import modelled_head, recognised, rigged
from tests.scans import area_in_view, in_input
from tests.simple_head import ellipsoid


@pytest.fixture(scope="module", params=[toys.painted, toys.buttons, toys.inset])
def toy(request):
    mesh = request.param()
    return mesh, fit_mesh(mesh, Tags(landmarks=toys.CLICKS), generic_template(), Options())


def test_the_artists_eyes_stay_and_none_is_added(toy):
    mesh, rig = toy
    eyes = rig.mesh.faces_of(*(name for name, role in rig.parts.items() if role in (LEFT.eye, RIGHT.eye)))
    used = {rig.mesh.materials[index].name for index in rig.mesh.face_materials[eyes]}
    assert used and used <= {material.name for material in mesh.materials}
    for side in (LEFT, RIGHT):
        assert in_input(rig, rig.position(side.pupil))[:2] == pytest.approx((side.sign * toys.EYE_X, 0), abs=0.2)


def test_one_eye_shuts_and_the_pupil_slides(toy):
    _, rig = toy
    wink = rig.pose(shapes={"eyeBlinkLeft": 1})
    before, after = (
        [area_in_view(rig, each, side.pupil, side.eye) for side in (LEFT, RIGHT)] for each in (rig.vertices, wink)
    )
    assert before[0] > 1.5 and after[0] < 0.03 * before[0] and after[1] == pytest.approx(before[1], rel=0.02)
    glance = rig.position(LEFT.pupil, rig.pose(shapes={"eyeLookOutLeft": 1})) - rig.position(LEFT.pupil)
    assert 0.3 < glance[0] < 0.8


def test_refining_keeps_shape_uvs_and_seams():
    mesh = toys.painted()
    finer = refined(
        mesh, np.ones(len(mesh.sizes), bool), lambda middles, lengths: lengths > 0.4 + np.abs(middles[:, 1])
    )
    assert len(finer.vertices) > 1.5 * len(mesh.vertices)
    np.testing.assert_array_equal(finer.vertices[: len(mesh.vertices)], mesh.vertices)
    np.testing.assert_allclose(*(np.abs(area_vectors(each.vertices, each.triangles)).sum(0) for each in (mesh, finer)))
    edges, shared = unique_edges(finer.triangles)
    front = finer.vertices[finer.corners, 2] > 0
    assert (shared[(finer.vertices[edges, 2] > 0).all(1)] == 2).all()
    np.testing.assert_allclose(finer.uvs[finer.corner_uvs[front]], finer.vertices[finer.corners[front], :2] / 30 + 0.5)


def test_a_pose_that_moves_nothing_visibly_leaves_a_coarse_heads_shading_alone():
    ball = toys.painted()
    soup = Mesh.from_faces(ball.vertices[ball.corners], np.arange(len(ball.corners)).reshape(-1, 4))
    jitter = np.random.default_rng(0).normal(0, 1e-6, soup.vertices.shape)
    rest, posed = (draw(Paint(soup), soup.vertices + each, View(toys.CENTRE, 25), 100).pixels for each in (0, jitter))
    assert np.abs(rest.astype(int) - posed).mean() < 0.1


def test_a_lower_jaw_in_one_piece_with_its_tongue_is_not_all_tongue():
    model = modelled_head()
    line = model.head.position("2.2")
    jaw = ellipsoid("jaw", line + np.array([0, -0.9, -3.7]), (2.3, 0.7, 2.8))
    mesh = model.without("upper_teeth", "lower_teeth", "tongue").mesh
    turn, rise = np.meshgrid(np.linspace(-1.5, 1.5, 20), (-0.1, 0.9))
    arch = line + np.stack([2.5 * np.sin(turn), rise, 3.5 * np.cos(turn) - 4.3], axis=-1).reshape(-1, 3)
    upper = Mesh.from_faces(arch, toys.grid_faces(2, 20), group="upper")
    parts = recognised(model, join([mesh, upper, jaw])).parts
    assert Role.LOWER_TEETH in [role for name, role in parts.items() if name.startswith("jaw")]


def test_own_teeth_that_never_show_are_replaced():
    model = modelled_head()
    vertices = model.mesh.vertices.copy()
    vertices[model.vertices_of("upper_teeth"), 1] += 1.2
    vertices[model.vertices_of("lower_teeth"), 1] -= 1.2
    rig = rigged(model, model.mesh.moved(vertices))
    opened = rig.pose(shapes={"jawOpen": 0.7})
    assert rig.reasons == () and area_in_view(rig, opened, "2.2", Role.UPPER_TEETH, Role.LOWER_TEETH) > 0.15


@pytest.fixture(scope="module")
def scan():
    return scan_like_head(4, triangles=12_000, coloured=False, posed=False).mesh


def test_a_head_is_found_on_a_body_whose_limbs_reach_farther(scan):
    limbs = [((0, -50, -5), (20, 35, 12)), *(((x, 10, -5), (6, 60, 6)) for x in (-45, 45)), ((0, -70, 50), (9, 9, 60))]
    body = join([scan, *(ellipsoid("body", np.array(centre), radii) for centre, radii in limbs)])
    start = find_start(generic_template(), body, {}, {})
    assert np.linalg.norm(transform(start.to_template, np.zeros(3))) < 1.5 and start.notes == ()


def test_a_file_with_two_heads_says_which_it_took(scan):
    other = replace(
        scan.moved(scan.vertices + np.array([60, 0, 0])), groups=("other",), materials=(Material(name="b"),)
    )
    start = find_start(generic_template(), join([scan, other]), {}, {})
    taken = "other" if transform(np.linalg.inv(start.to_template), np.zeros(3))[0] > 30 else "scan"
    assert len(start.notes) == 1 and f"group '{taken}'" in start.notes[0]
