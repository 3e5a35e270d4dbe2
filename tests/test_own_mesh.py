"""Grafting eyes and a mouth onto a user's scan."""

from dataclasses import replace

import numpy as np
import pytest

import autorig
from autorig.formats.templates.folder import generic_template
from autorig.mesh.closest import Surface
from autorig.mesh.colour import colours_at
from autorig.mesh.cutting import chains, cut_away, stitch
from autorig.mesh.material import Material, Texture
from autorig.mesh.normals import area_vectors
from autorig.mesh.record import Mesh, join
from autorig.mesh.topology import consistent_winding, unique_edges, weld
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import FIVE_CLICKS
from autorig.pipeline import Options, fit_mesh
from autorig.rig.record import Tags
from autorig.synthetic import scan_like_head
from autorig.template.teeth import dental_arches
from tests.gltf_validator import validate
from tests.modelled_head import modelled_head
from tests.scans import area_in_view, faces_with_role, in_input, misses


def fit(mesh, head, **tags):
    clicks = {name: tuple(head.points[name]) for name in FIVE_CLICKS}
    return fit_mesh(mesh, Tags(landmarks=clicks, **tags), generic_template(), Options())


def test_a_cut_and_its_stitching_leave_the_area_whole():
    x, y = np.mgrid[-2:2:14j, -2:2:14j].reshape(2, -1)
    first = np.flatnonzero((x < 2) & (y < 2))
    grid = Mesh.from_faces(np.c_[x, y, 0 * x], first[:, None] + np.array([0, 14, 15, 1]), uvs=np.c_[x, y])
    everywhere = np.ones(len(grid.sizes), bool)
    cut = cut_away(grid, np.hypot(x, y) - 1.3, np.arange(len(x)), everywhere, ~everywhere)
    assert np.allclose(cut.mesh.uvs[cut.mesh.corner_uvs], cut.mesh.vertices[cut.mesh.corners, :2])

    turn = np.arange(40) * 2 * np.pi / 40
    loop = np.c_[np.cos(turn), np.sin(turn), 0 * turn]
    (run,) = chains(cut.segments)
    strip = area_vectors(np.vstack([cut.mesh.vertices, loop[::-1]]), stitch(cut.mesh.vertices, run, loop))[:, 2]
    assert strip.min() > 0
    left = area_vectors(cut.mesh.vertices, cut.mesh.triangles)[:, 2].sum()
    assert left + strip.sum() + 20 * np.sin(2 * np.pi / 40) == pytest.approx(16)


@pytest.fixture(scope="module")
def holed_rig(head):
    away = np.linalg.norm(head.mesh.vertices[head.mesh.corners[head.mesh.starts]] - head.points["5.1"], axis=1)
    return fit(head.mesh.with_faces(away > 0.9), head)


@pytest.mark.parametrize("which", ["own_rig", "holed_rig"])
def test_the_face_has_no_crack_or_hole(request, which):
    own_rig = request.getfixturevalue(which)
    triangles = own_rig.triangles[faces_with_role(own_rig, Role.SKIN, Role.INNER_MOUTH)[own_rig.mesh.triangle_faces]]
    triangles = weld(own_rig.vertices, triangles, 1e-5)[triangles]
    edges, shared = unique_edges(triangles)
    on_face = np.linalg.norm(own_rig.vertices[edges[:, 0]] - own_rig.position("9.15"), axis=1) < 8
    assert set(shared[on_face]) == {2}
    flipped, sheets = consistent_winding(triangles)
    assert not flipped.any()
    assert sheets.max() == 0


def test_a_bust_stays_of_one_material_and_its_buried_teeth_are_replaced():
    head = scan_like_head(2, triangles=20_000, coloured=False, posed=False)
    buried = dental_arches().upper
    plain = Mesh.from_faces(0.8 * buried.vertices + head.points["2.2"] - (0, 0, 1.2), buried.triangles, group="scan")
    rig = fit(join([head.mesh, plain]), head)
    assert len(rig.mesh.materials) == 1
    teeth = rig.triangles[faces_with_role(rig, Role.UPPER_TEETH)[rig.mesh.triangle_faces]]
    own, skin = len(head.mesh.vertices), rig.mesh.vertices_of(faces_with_role(rig, Role.SKIN))
    assert not skin[own : own + len(plain.vertices)].any()
    assert len(np.unique(teeth)) == len(buried.vertices)


def test_tiles_normal_maps_and_several_materials_survive_into_every_file(head, tmp_path):
    bumps = Texture.from_pixels("bumps", np.full((8, 8, 3), (128, 128, 255), np.uint8))
    face = replace(head.mesh.materials[0], name="face", normal_map=bumps)
    behind = head.mesh.vertices[head.mesh.corners[head.mesh.starts], 2] < -8
    mesh = replace(
        head.mesh,
        uvs=head.mesh.uvs + np.array([2, 1]),
        materials=(face, Material(name="eye", colour=(0.1, 0.2, 0.9))),
        face_materials=behind.astype(int),
    )
    autorig.save(fit(mesh, head), tmp_path)
    assert validate(tmp_path / "head.glb") == []
    assert bumps.data in (tmp_path / "head.glb").read_bytes()
    for loaded in (autorig.load(tmp_path).mesh, autorig.load(tmp_path / "output.xml").mesh):
        materials = {material.name: material for material in loaded.materials}
        assert materials["face"].normal_map.data == bumps.data
        assert materials["face"].texture.data == face.texture.data
        assert materials["eye"].colour == pytest.approx((0.1, 0.2, 0.9), abs=1e-3)
        assert materials["eye_added"].texture
        on_face = np.repeat(loaded.face_materials == list(materials).index("face"), loaded.sizes)
        assert loaded.uvs[loaded.corner_uvs[on_face], 0].min() >= 2 - 1e-4


def test_corrections_in_one_area_are_kept_without_any_click(own_rig, head):
    wanted = {name: own_rig.position(name) for name in ("8.1", "8.9", "8.10", "2.2")}
    higher = (wanted["8.1"] + own_rig.position("9.15")) / 2
    wanted["8.1"] = Surface(own_rig.vertices, own_rig.triangles).point_near(higher).of(own_rig.vertices)
    said = {name: tuple(in_input(own_rig, position)) for name, position in wanted.items()}
    rig = fit_mesh(head.mesh, Tags(points=said), generic_template(), Options())
    for name, position in said.items():
        assert np.linalg.norm(in_input(rig, rig.position(name)) - position) < 0.08


def test_a_corrected_lid_sets_how_far_a_shut_eye_opens():
    head = scan_like_head(2, triangles=20_000, shut_eyes=True, posed=False)
    wanted = head.points["3.1"] + (0, 0.2, 0)
    rig = fit(head.mesh, head, points={"3.1": tuple(wanted)})
    assert in_input(rig, rig.position("3.1"))[1] == pytest.approx(wanted[1], abs=0.05)
    assert area_in_view(rig, rig.pose({19: 1024}), "3.5", Role.LEFT_EYE) < 0.02


def test_a_stone_bust_stays_stone_and_its_blank_eyes_are_not_taken_as_shut():
    head = scan_like_head(3, triangles=20_000, coloured=False, posed=False)
    stone = np.outer(1 + 0.05 * np.sin(head.mesh.vertices @ (0.9, 0.4, 0.7)), (0.8, 0.77, 0.7))
    rig = fit(replace(head.mesh, colours=stone), head)
    assert rig.status == "ok" and rig.confidence["3.1"] > 0.8
    assert misses(rig, head.points, ("3.1", "3.2", "3.3", "3.4")).max() < 0.2
    everywhere = np.arange(len(rig.triangles))
    red, green, _, _ = colours_at(rig.mesh, everywhere, np.full((len(everywhere), 3), 1 / 3)).T
    assert (red < 1.1 * green).all() and Role.OTHER not in rig.parts.values()


def test_ears_that_lie_flat_move_by_no_more_than_their_faps_say(head):
    vertices = head.mesh.vertices.copy()
    vertices[:, 0] = vertices[:, 0].clip(head.points["10.8"][0] + 0.6, head.points["10.7"][0] - 0.6)
    rig = fit(head.mesh.moved(vertices), head)
    for number in (65, 66, 67, 68):
        farthest = np.linalg.norm(rig.pose({number: 1024}) - rig.vertices, axis=1).max()
        assert 0.99 < farthest / rig.fapu["ENS0"] < 1.2


def test_landmarks_may_lie_where_a_scan_of_the_face_has_no_surface():
    head = scan_like_head(2, triangles=12_000, face_only=True, coloured=False, posed=False)
    back = generic_template().position("11.6")
    clicks = {name: tuple(head.points[name]) for name in FIVE_CLICKS} | {"11.6": tuple(back)}
    rig = fit_mesh(head.mesh, Tags(landmarks=clicks), generic_template(), Options(mesh="template"))
    assert misses(rig, {**head.points, "11.6": back}, ("11.6", "9.15")).max() < 0.5


def test_an_ear_landmark_far_from_a_whole_head_is_refused(head):
    clicks = {name: tuple(head.points[name]) for name in FIVE_CLICKS}
    clicks["10.1"] = tuple(head.points["10.1"] + (6, 0, 0))
    with pytest.raises(autorig.InputError, match=r"landmark left_ear\w+ is far from the surface"):
        fit_mesh(head.mesh, Tags(landmarks=clicks), generic_template(), Options())


def test_empty_sockets_get_eyes_and_no_review():
    model, template = modelled_head(), generic_template()
    vertices = model.mesh.vertices.copy()
    for eye in template.eyes:  # shallow ones, on which the detector's rays land
        socket = np.flatnonzero(eye.levels < -1)
        vertices[socket, 2] = vertices[eye.ring(0), 2].max() - 1.8
    mesh = model.mesh.moved(vertices).with_faces(model.mesh.faces_of("skin", "cavity"))
    rig = fit_mesh(mesh, Tags(), template, Options())
    assert rig.reasons == () and area_in_view(rig, rig.vertices, "3.5", Role.LEFT_EYE) > 0.5


@pytest.mark.parametrize("seed", [2, 4])
def test_the_corners_of_shut_eyes_are_found_without_clicks(seed):
    head = scan_like_head(seed, triangles=20_000, shut_eyes=True, posed=False)
    rig = fit_mesh(head.mesh, Tags(), generic_template(), Options())
    assert misses(rig, head.points, ("3.7", "3.12")).max() < 0.35
