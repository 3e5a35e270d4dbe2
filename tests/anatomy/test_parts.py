from dataclasses import replace

import numpy as np
import pytest

from autorig.errors import InputError
from autorig.mesh.record import Mesh, join
from autorig.mesh.topology import consistent_winding
from autorig.mpeg4.parts import Role
from tests.modelled_head import PLAIN, merged, modelled_head, recognised

ORGANS = ("left_eye", "right_eye", "upper_teeth", "lower_teeth", "tongue")
EXTRAS = ("upper_lashes", "lower_lashes", "brow", "hair", "cornea")


@pytest.fixture(scope="module")
def model():
    return modelled_head()


def share(anatomy, faces, role):
    return np.mean([anatomy.parts[anatomy.groups[group]] == role for group in anatomy.face_groups[faces]])


def sealed(model):
    """The outer skin with eyes and mouth closed over, as a scanner sees it."""
    template, head = model.head.template, model.head
    meshes = [template.skin.moved(head.neutral).with_faces(~template.lining[template.quads].any(1))]
    triangles = [meshes[0].triangles]
    for opening in (*template.eyes, template.mouth):
        rim = opening.ring(0)
        low, high = np.arange(1, len(rim) // 2), len(rim) - np.arange(1, len(rim) // 2)
        triangles += [rim[np.c_[low, low + 1, high]], rim[np.c_[low - 1, high, (high + 1) % len(rim)]]]
    return Mesh.from_faces(head.neutral, np.vstack(triangles), material=PLAIN)


def test_parts_are_told_by_shape_in_one_wrongly_named_group(model):
    anatomy = recognised(model, merged(model.mesh))
    for group in ORGANS:
        assert share(anatomy, model.mesh.faces_of(group), group) == 1, group
    assert share(anatomy, model.mesh.faces_of(*EXTRAS), Role.OTHER) == 1
    assert share(anatomy, model.mesh.faces_of("skin"), Role.SKIN) > 0.99
    assert share(anatomy, model.mesh.faces_of("cavity"), Role.INNER_MOUTH) > 0.8
    assert anatomy.parts["tongue_left_eye"] == Role.LEFT_EYE
    assert anatomy.modelled_eyes == (True, True)
    assert anatomy.modelled_mouth
    assert not anatomy.debris.any()


def test_gums_that_join_both_jaws_in_one_piece_are_split(model):
    mesh, gaps = model.mesh, []
    for group in ("upper_teeth", "lower_teeth"):
        triangles = mesh.with_faces(mesh.faces_of(group)).triangles
        sheets = consistent_winding(triangles)[1]
        gums = max(np.unique(sheets), key=lambda sheet: np.ptp(mesh.vertices[triangles[sheets == sheet], 0]))
        faces = np.flatnonzero(mesh.faces_of(group)[mesh.triangle_faces])[sheets == gums]
        gaps.append(mesh.triangle_faces[faces[mesh.vertices[mesh.triangles[faces, 0], 2].argmin()]])
    # A polygon at the back of each row gives way to a bridge between the two.
    bridge = np.concatenate([mesh.corners[mesh.starts[face] :][:2] for face in gaps])
    corners, sizes = np.r_[mesh.corners, bridge], np.r_[mesh.sizes, 4]
    groups, materials = np.r_[mesh.face_groups, 0], np.r_[mesh.face_materials, 0]
    joined = replace(
        mesh, corners=corners, sizes=sizes, corner_uvs=0 * corners - 1, face_groups=groups, face_materials=materials
    )
    kept = np.setdiff1d(np.arange(len(sizes)), gaps)
    joined = joined.with_faces(kept)
    anatomy = recognised(model, merged(joined))
    for group, other in (("upper_teeth", "lower_teeth"), ("lower_teeth", "upper_teeth")):
        assert share(anatomy, joined.faces_of(group), group) > 0.7
        assert share(anatomy, joined.faces_of(group), other) == 0


def test_a_broad_raised_tongue_between_two_whole_rows_is_no_third_row(model):
    turn, lips, up = np.linspace(-1.5, 1.5, 21), model.head.position("2.2"), np.eye(3)[1]
    arch = lips + np.c_[3 * np.sin(turn), 0 * turn, 4.5 * np.cos(turn) - 5.3]
    quads = np.arange(20)[:, None] + np.array([0, 1, 22, 21])
    rows = [
        Mesh.from_faces(np.r_[arch + low * up, arch + (low + 0.9) * up], quads, group=name, material=PLAIN)
        for name, low in (("above", -0.1), ("below", -1.2))
    ]
    tongue = model.mesh.with_faces(model.mesh.faces_of("tongue"))
    own = model.mesh.vertices[model.vertices_of("tongue")]
    size = np.array([5.3, 2.4, 5]) / np.ptp(own, axis=0)
    tongue = tongue.moved((tongue.vertices - own.max(0)) * size + lips + np.array([2.65, 1.1, -1.8]))
    mesh = join([model.without("upper_teeth", "lower_teeth", "tongue").mesh, *rows, tongue])
    parts = recognised(model, mesh).parts
    assert [parts[name] for name in ("above", "below", "tongue")] == [Role.UPPER_TEETH, Role.LOWER_TEETH, Role.TONGUE]


def test_lashes_and_brows_follow_the_skin_and_hair_does_not(model):
    anatomy = recognised(model)
    assert anatomy.follows[model.vertices_of("upper_lashes", "lower_lashes", "brow")].all()
    assert not anatomy.follows[model.vertices_of("hair", "cornea")].any()


def test_a_group_of_one_role_keeps_its_name_even_if_wrong(model):
    swap = {"left_eye": "right_eye", "right_eye": "left_eye"}
    anatomy = recognised(model, replace(model.mesh, groups=tuple(swap.get(name, name) for name in model.mesh.groups)))
    assert anatomy.parts["right_eye"] == Role.LEFT_EYE
    assert anatomy.parts["left_eye"] == Role.RIGHT_EYE


def test_the_users_roles_win(model):
    anatomy = recognised(model, overrides={"tongue": Role.OTHER, "hair": Role.SKIN, "cornea": Role.LEFT_EYE})
    assert [anatomy.parts[name] for name in ("tongue", "hair", "cornea")] == [Role.OTHER, Role.SKIN, Role.LEFT_EYE]
    assert anatomy.parts["left_eye"] == Role.LEFT_EYE


def test_a_role_may_be_given_to_a_material_or_to_a_part_that_was_split_off(model):
    mesh, tongue, shell = merged(model.mesh, "all"), model.mesh.faces_of("tongue"), model.mesh.faces_of("cornea")
    anatomy = recognised(model, mesh, {"all_tongue": Role.LOWER_TEETH, "clear": Role.LEFT_EYE})
    assert share(anatomy, tongue, Role.LOWER_TEETH) == 1 and share(anatomy, shell, Role.LEFT_EYE) == 1
    with pytest.raises(InputError, match=r"'tonge', which the head does not have.*all, plain"):
        recognised(model, mesh, {"tonge": Role.OTHER})


def test_lips_that_are_welded_in_one_place_are_rebuilt(model):
    mouth, vertices = model.head.template.mouth, model.mesh.vertices
    upper, lower = (mouth.ring(-1)[half] for half in mouth.halves())
    renamed = np.arange(len(vertices))
    renamed[lower[len(lower) // 3]] = upper[np.abs(vertices[upper, 0] - vertices[lower[len(lower) // 3], 0]).argmin()]
    anatomy = recognised(model, replace(model.mesh, corners=renamed[model.mesh.corners]))
    assert not anatomy.modelled_mouth and all(anatomy.modelled_eyes)
    assert Role.UPPER_TEETH in anatomy.parts.values() and "rebuilt" in anatomy.notes[-1]


def test_a_scan_wears_its_brows_and_a_spectacle_rim_stays_rigid(model):
    turn, eye = np.linspace(0, 2 * np.pi, 40), (model.head.position("3.1") + model.head.position("3.3")) / 2
    circle = eye + np.c_[2.4 * np.cos(turn), 1.9 * np.sin(turn), 1.3 + 0 * turn]
    first = np.arange(39)[:, None] + np.array([0, 1, 41, 40])
    rim = Mesh.from_faces(np.r_[circle, circle + np.array([0, 0, 0.2])], first, group="rim", material=PLAIN)
    mesh = join([sealed(model), model.mesh.with_faces(model.mesh.faces_of("brow")), rim])
    anatomy = recognised(model, mesh)
    assert anatomy.parts["brow"] == anatomy.parts["rim"] == Role.OTHER
    assert anatomy.follows[mesh.vertices_of(mesh.faces_of("brow"))].all()
    assert not anatomy.follows[mesh.vertices_of(mesh.faces_of("rim"))].any()


def test_empty_sockets_and_a_toothless_mouth_are_still_modelled(model):
    anatomy = recognised(model.without(*ORGANS, *EXTRAS))
    assert anatomy.modelled_eyes == (True, True)
    assert anatomy.modelled_mouth
    assert set(anatomy.parts.values()) == {Role.SKIN, Role.INNER_MOUTH}


def test_lips_that_end_on_the_same_places_can_part(model):
    mouth, vertices = model.head.template.mouth, model.mesh.vertices.copy()
    upper, lower = (mouth.ring(0)[half] for half in mouth.halves())
    nearest = upper[np.abs(vertices[lower, 0, None] - vertices[upper, 0]).argmin(1)]
    vertices[lower] = vertices[nearest]
    inside = np.pad((mouth.levels[model.head.template.quads] < 0).any(1), (0, len(model.mesh.sizes)))
    assert recognised(model, model.mesh.moved(vertices).with_faces(~inside[: len(model.mesh.sizes)])).modelled_mouth


def test_a_head_with_shut_eyes_and_no_teeth_has_nothing_modelled(model):
    head = model.head
    shut = head.neutral + 1.05 * sum(eye.upper_travel for eye in head.eyes)
    anatomy = recognised(model, head.template.skin.moved(shut))
    assert set(anatomy.parts.values()) == {Role.SKIN}
    assert not any(anatomy.modelled_eyes)
    assert not anatomy.modelled_mouth


def test_a_scan_is_skin_but_for_other_groups_and_only_its_scraps_are_debris(model):
    def patch(size, place, **more):
        corners = size * np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0.0)]) + place
        return Mesh.from_faces(corners, [(0, 1, 2), (0, 2, 3)], material=PLAIN, **more)

    scan = sealed(model)
    anatomy = recognised(
        model, join([scan, patch(0.5, (9, 0, 4)), patch(6, (9, -20, 0)), patch(1, (0, 14, 0), group="card")])
    )
    assert anatomy.parts == {scan.groups[0]: Role.SKIN, "card": Role.OTHER}
    assert not any(anatomy.modelled_eyes)
    assert not anatomy.modelled_mouth
    assert np.flatnonzero(anatomy.debris).tolist() == [len(scan.sizes), len(scan.sizes) + 1]


def test_ragged_holes_in_a_scans_eyes_are_not_lids(model):
    head, template = model.head, model.head.template
    levels = np.minimum(*(eye.levels for eye in template.eyes))[template.quads].min(1)
    kept = levels > np.random.default_rng(0).integers(0, 14, len(levels))
    assert not any(recognised(model, template.skin.moved(head.neutral).with_faces(kept)).modelled_eyes)
