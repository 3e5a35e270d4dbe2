"""An artist's edits: stored in tags.json, applied by a fit, and kept by the next."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import autorig
from autorig.batch.corrections import with_shared_look
from autorig.formats.stored.tags import read_tags, write_tags
from autorig.mesh.colour import colours_at
from autorig.mpeg4.parts import Role
from autorig.rig.build.editing.applying import edited
from autorig.rig.edits import Dab, Look, Move, ShapeEdit, Spot
from autorig.rig.record import Tags
from tests.scans import in_input


def place(rig, point):
    return tuple(in_input(rig, rig.position(point)).tolist())


def move(rig, shape, point):
    return rig.position(point, rig.pose(shapes={shape: 1})) - rig.position(point)


def iris(rig):
    away = np.linalg.norm(rig.vertices[rig.triangles].mean(1) - rig.position("left_pupil"), axis=1)
    ring = np.flatnonzero((away > 0.3) & (away < 0.45) & rig.vertices_in(Role.LEFT_EYE)[rig.triangles[:, 0]])
    return colours_at(rig.mesh, ring, np.full((len(ring), 3), 1 / 3))[:, :3].mean(0)


def test_edits_survive_a_refit_with_a_moved_point_and_fewer_triangles(head_file, own_rig, rig_folder, tmp_path):
    nose = {"moves": [{"at": place(own_rig, "nose_tip"), "radius": 3, "by": [0, 0, 1]}]}
    tags = {
        "points": {"chin": np.add(place(own_rig, "chin"), (0.2, 0, 0)).tolist()},
        "look": {"iris": "#3a6ea5", "without": ["lashes", "tongue"], "teeth_shift": [0, -2, 0], "eye_size": 1.1},
        "shapes": {"MouthSmile_L": {"strength": 0.5}, "fib": nose},
    }
    shutil.copytree(rig_folder, tmp_path / "rig")
    (tmp_path / "rig" / "tags.json").write_text(json.dumps(tags))
    fewer = int(0.7 * own_rig.input_triangles)
    autorig.save(autorig.fit(head_file, previous=tmp_path / "rig", max_triangles=fewer), tmp_path / "new")
    rig = autorig.load(tmp_path / "new")
    assert iris(rig)[2] > 1.8 * iris(rig)[0]
    assert move(rig, "mouthSmileLeft", "8.3") == pytest.approx(move(own_rig, "mouthSmileLeft", "8.3") / 2, abs=0.06)
    assert move(rig, "fib", "nose_tip") == pytest.approx((0, 0, 1), abs=0.08)
    assert not {"tongue", "added_lashes"} & set(rig.parts)
    lift = in_input(rig, rig.position("9.10")) - place(own_rig, "9.10")
    assert lift[1] == pytest.approx(-0.2, abs=0.05)
    radii = [np.linalg.norm(each.position("left_pupil") - each.markers["LEFT_EYE_CENTER"]) for each in (rig, own_rig)]
    assert radii[0] / radii[1] == pytest.approx(1.1, abs=0.03)
    assert b'"fib"' in (tmp_path / "new" / "head.glb").read_bytes()
    assert set(read_tags(tmp_path / "new" / "tags.json").shapes) == {"mouthSmileLeft", "fib"}


def test_weights_and_still_regions_act_only_where_they_are(template_rig):
    rig = template_rig
    painted = {"browInnerUp": ShapeEdit(weights=(Dab(place(rig, "4.1"), 2, 0.5),))}
    new = edited(rig, Tags(look=Look(still=(Spot(place(rig, "8.3"), 2),)), shapes=painted))
    assert move(new, "browInnerUp", "4.1") == pytest.approx(move(rig, "browInnerUp", "4.1") / 2, abs=0.02)
    assert move(new, "browInnerUp", "4.2") == pytest.approx(move(rig, "browInnerUp", "4.2"))
    assert not move(new, "mouthSmileLeft", "8.3").any()
    assert move(new, "mouthSmileRight", "8.4") == pytest.approx(move(rig, "mouthSmileRight", "8.4"))


def test_a_broad_move_carries_a_fine_one(template_rig):
    fine, broad = (Move(place(template_rig, "5.1"), radius, (0.3, 0, 0)) for radius in (0.8, 4))
    one, other, both = (
        edited(template_rig, Tags(shapes={"own": ShapeEdit(moves=moves)})).pose(shapes={"own": 1})
        - template_rig.vertices
        for moves in ((fine,), (broad,), (fine, broad))
    )
    assert 0 < one.any(1).sum() < other.any(1).sum()
    np.testing.assert_allclose(both, one + other, atol=2e-4)


@pytest.mark.parametrize(
    ("tags", "words"),
    [
        ({"look": {"iris": "blue"}}, "iris"),
        ({"look": {"teeth_size": 9}}, "teeth_size"),
        ({"shapes": {"mouthSmile": {"strength": 0.5}}}, "Did you mean mouthSmileLeft"),
        ({"shapes": {"jawOpen": {"strenght": 0.5}}}, "strenght"),
        ({"shapes": {"a<b": {"moves": [{"at": [0, 0, 0], "radius": 1, "by": [0, 0, 1]}]}}}, "cannot name"),
    ],
)
def test_a_wrong_edit_is_named(tmp_path, tags, words):
    (tmp_path / "tags.json").write_text(json.dumps(tags))
    with pytest.raises(autorig.InputError, match=words):
        read_tags(tmp_path / "tags.json")


def test_a_shared_look_can_change_and_a_heads_own_choices_win():
    blue, green = (json.dumps({"look": {"iris": iris, "teeth_shade": 0.8}}) for iris in ("#0000ff", "#00ff00"))
    tags = with_shared_look(Tags(look=Look(teeth_shade=1.2)), "{}", blue)
    assert tags.look == Look(iris="#0000ff", teeth_shade=1.2)
    assert with_shared_look(tags, blue, green).look == Look(iris="#00ff00", teeth_shade=1.2)


@pytest.mark.slow
def test_a_batch_shares_one_look(head_file, tmp_path):
    shutil.copytree(head_file.parent, tmp_path / "heads")
    write_tags(replace(Tags(), look=Look(iris="#3a6ea5")), tmp_path / "look.json")
    for look, is_blue in ((tmp_path / "look.json", True), (None, False)):
        autorig.fit_folder(tmp_path / "heads", tmp_path / "out", look=look, jobs=1, exports=["web", "vrm"])
        colour = iris(autorig.load(tmp_path / "out" / head_file.stem))
        assert (colour[2] > 1.8 * colour[0]) == is_blue
    (row,) = json.loads((tmp_path / "out" / "summary.json").read_bytes())
    assert 0 < row["figures"]["web_mb"] < 2 < row["figures"]["glb_mb"]


def test_a_corrected_hairline_leaves_the_crown(head_file, own_rig, rig_folder, tmp_path):
    skin = in_input(own_rig, own_rig.vertices[own_rig.vertices_in(Role.SKIN)])
    lower = skin[np.linalg.norm(skin - np.add(place(own_rig, "11.1"), (0, -2.5, 1)), axis=1).argmin()]
    shutil.copytree(rig_folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "tags.json").write_text(json.dumps({"points": {"11.1": lower.tolist()}}))
    rig = autorig.fit(head_file, previous=tmp_path)
    assert np.linalg.norm(lower - place(rig, "11.1")) < 0.3
    assert place(rig, "11.4") == pytest.approx(place(own_rig, "11.4"), abs=0.6)


def test_a_save_without_the_edits_keeps_the_file_that_had_them(template_rig, tmp_path):
    autorig.save(edited(template_rig, replace(template_rig.tags, look=Look(iris="#3a6ea5"))), tmp_path / "rig")
    with pytest.warns(UserWarning, match="kept-tags"):
        autorig.save(template_rig, tmp_path / "rig")
    assert read_tags(tmp_path / "rig" / "kept-tags.json").look.iris == "#3a6ea5"


def test_a_models_own_iris_takes_the_colour_and_its_white_stays(template_rig):
    mesh, at_back = template_rig.mesh, np.arange(len(template_rig.mesh.sizes))
    at_back = at_back == at_back[mesh.faces_of("left_eye")][-1]
    own = replace(template_rig, mesh=mesh.with_faces(~at_back))  # no longer our eyeball
    red = edited(own, Tags(look=Look(iris="#c03020")))
    assert iris(own)[0] < iris(own)[2] and iris(red)[0] > 2 * iris(red)[2]
    before, after = (
        next(each for each in rig.mesh.materials if each.name == "eye").texture.pixels for rig in (own, red)
    )
    white = before.min(2) > np.percentile(before.min(2), 80)
    assert white.any() and np.abs(before[white].astype(int) - after[white]).mean() < 1
