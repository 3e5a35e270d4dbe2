import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from PIL import Image
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import autorig
from autorig.errors import InputError
from autorig.formats.export import export_rig
from autorig.formats.exports.fdp.writer import _submeshes
from autorig.formats.landmarks import read_landmarks
from autorig.mesh.record import Mesh, join
from autorig.mesh.similarity import compose, transform
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.points import CORE_POINTS, POINTS
from tests.formats.exports.xface_player import XfaceModel
from tests.formats.sample_rig import damaged, sample_rig
from tests.formats.test_any_bytes import seeded

FDP = """<?xml version="1.0" encoding="UTF-8"?>
<xfdp>
  <head><file version="0.2"/></head>
  <source>
    <entity alias="Sad"><mesh file="sad.wrl"/></entity>
    <entity alias="Rest"><mesh file="C:\\heads\\Bob.WRL" format="WRL"/></entity>
  </source>
  <fdp name="2.1" index="0" affects="teeth-FACES"/>
  <fdp name="2.1" index="1" affects="Bob.WRL_0"><indices>0 1</indices></fdp>
  <fdp name="2.10" index="2" affects="Bob.WRL_0"/>
  <fdp name="9.3" index="3" affects="Bob.WRL_0"/>
  <fdp name="9.11" index="2" affects="teeth-FACES"/>
</xfdp>
"""
WRL = """#VRML V2.0 utf8
# geometry IndexedFaceSet {
DEF skin Transform { children [ Shape { appearance Appearance { texture ImageTexture { url "a#}.bmp" } }
  geometry IndexedFaceSet { coord DEF c Coordinate { point [0 0 0, 2 0 0, 2 -2 0, 0 -2e0 +1] } coordIndex [0,1,2,3] }
} ] translation 10 0 0 rotation 0 0 1 1.57079632679 scale 2 2 2 }
Shape { geometry DEF teeth-FACES IndexedFaceSet { coord Coordinate { point [ 1 1 1, 2 1 1, 3 3 3, ] } } }
"""
SKIN, TEETH = np.array([(10, 0, 0), (10, 4, 0), (14, 4, 0), (14, 0, 2)]), np.array([(1, 1, 1), (2, 1, 1), (3, 3, 3)])
BOB = join([Mesh.from_faces(SKIN, [[0, 1, 2, 3]], group="skin"), Mesh.from_faces(TEETH, [[0, 1, 2]], group="teeth")])
TAGS = {"2.1": SKIN[1], "2.10": SKIN[2], "9.3": SKIN[3], "9.11": TEETH[2]}


def read(folder, fdp=FDP, wrl=WRL, mesh=BOB):
    for name, content in (("tags.fdp", fdp), ("bob.wrl", wrl)):
        if content is not None:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_landmarks(folder / "tags.fdp", mesh)


def assert_points(found, expected, tolerance=1e-6):
    assert found.keys() == expected.keys()
    np.testing.assert_allclose([found[name] for name in expected], list(expected.values()), atol=tolerance)


@pytest.fixture(scope="module")
def exported(own_rig, tmp_path_factory):
    path = tmp_path_factory.mktemp("xface") / "face.fdp"
    export_rig(own_rig, path)
    return path


@pytest.fixture(scope="module")
def model(exported):
    return XfaceModel(exported)


def test_xface_gets_the_whole_head_with_textures_and_eye_pivots(own_rig, exported, model):
    corners = model.corners(model.points)
    assert len(corners) == own_rig.triangles.size
    assert KDTree(own_rig.vertices).query(corners)[0].max() < 1e-3
    assert model.textures
    for name in model.textures:
        with Image.open(exported.with_name(name)) as image:
            assert (image.format, image.mode) == ("BMP", "RGB")
    eye = model.root.find("source/entity/bind[@item='LeftEye']")
    centre = -np.array([eye.get(f"pivot{axis}") for axis in "XYZ"], float)
    np.testing.assert_allclose(centre, own_rig.markers["LEFT_EYE_CENTER"], atol=1e-3)


@pytest.mark.parametrize(
    "numbers",
    [[3], [14], [5, 10, 11, 52, 57, 58], [4, 8, 9, 51, 55, 56], [6, 53], [13, 60], [16], [19], [33], [40], [44], [63]],
    ids=str,
)
def test_xface_moves_points_about_as_far_as_the_rig_does(own_rig, model, numbers):
    faps, moves = dict.fromkeys(numbers, 300), np.zeros_like(own_rig.vertices)
    posed, expected = model.pose(faps), own_rig.pose(faps) - own_rig.vertices
    for submesh in _submeshes(own_rig):
        moves[submesh.part.vertices] = (posed[submesh.name] - model.points[submesh.name])[: len(submesh.part.vertices)]
    for fap in (FAPS[number] for number in numbers):
        point = own_rig.points[fap.point]
        assert point.of(moves) @ fap.axis == pytest.approx(point.of(expected) @ fap.axis, rel=0.15)
    assert (moves @ fap.axis).max() == pytest.approx((expected @ fap.axis).max(), rel=0.35)


def test_a_large_mesh_is_split_and_users_names_stay_out_of_the_syntax(tmp_path):
    names = ("Shape", '머리 } "<a>" #', "shape")
    rig, path = sample_rig(side=257, groups=names, materials=names), tmp_path / 'a "b" <c>&.fdp'
    export_rig(rig, path)
    model = XfaceModel(path)
    assert len(model.points) == 4
    assert len(model.corners(model.points)) == rig.triangles.size


@pytest.mark.parametrize("input_frame", [False, True])
@pytest.mark.parametrize("with_mesh", [False, True])
def test_an_export_gives_its_points_back_on_the_rig_and_on_the_input(tmp_path, input_frame, with_mesh):
    to_input = compose(10 * Rotation.from_rotvec([1, 2, -0.5]).as_matrix(), np.array([50, 1600, -20]))
    rig = replace(sample_rig(), to_rig=np.linalg.inv(to_input))
    export_rig(rig, tmp_path / "face.fdp", input_frame=input_frame)
    if not with_mesh:
        (tmp_path / "face.wrl").unlink()
    for frame in (np.eye(4), to_input):
        found = read_landmarks(tmp_path / "face.fdp", rig.mesh.moved(transform(frame, rig.vertices))).points
        assert_points(found, {name: transform(frame, rig.position(name)) for name in rig.points}, 0.002)


def test_a_fit_from_an_export_finds_the_same_face(own_rig, exported, head_file):
    again = autorig.fit(head_file, exported, mesh="template")
    there = own_rig.to_rig @ np.linalg.inv(again.to_rig)
    errors = [np.linalg.norm(transform(there, again.position(name)) - own_rig.position(name)) for name in CORE_POINTS]
    assert again.status == "ok"
    assert np.mean(errors) < 0.1


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-16")])
def test_vertices_are_looked_up_in_the_named_mesh(tmp_path, saved):
    reordered = Mesh.from_faces(BOB.vertices[::-1], [[0, 1, 2]])
    assert_points(read(tmp_path, saved(FDP), saved(WRL), reordered).points, TAGS)


def test_without_the_named_mesh_vertices_are_looked_up_in_the_head(tmp_path):
    found = read(tmp_path, wrl=None)
    assert_points(found.points, TAGS)
    assert "'Bob.WRL' is not beside it" in found.notes[0]
    skin_only = read(tmp_path, wrl=None, mesh=Mesh.from_faces(SKIN, [[0, 1, 2, 3]]))
    assert_points(skin_only.points, {name: TAGS[name] for name in ("2.1", "2.10", "9.3")})


@pytest.mark.parametrize(
    ("given_files", "message"),
    [
        ({"fdp": FDP.replace('"0.2"', '"0.3"')}, "version '0.3' is not known"),
        ({"fdp": FDP.replace('index="3"', 'index="4"')}, "line 11: point '9.3' is vertex 4"),
        ({"fdp": FDP.replace('index="3"', 'index="-1"')}, "line 11: point '9.3' has the index '-1'"),
        ({"fdp": FDP.replace("Bob.WRL_0", "nose")}, "has no such part"),
        ({"fdp": FDP.replace("<xfdp>", '<!DOCTYPE xfdp [<!ENTITY a "b">]><xfdp>')}, "entities"),
        ({"fdp": re.sub("<fdp.*", "", FDP)}, "no <fdp> points"),
        ({"fdp": "2.1 0 0 0\n2.2 1 1 1\n"}, "not well-formed XML"),
        ({"wrl": WRL[:-10]}, "bob.wrl: this is not VRML, or it is damaged"),
        ({"mesh": BOB.moved(BOB.vertices + 100)}, "do not lie on the head"),
    ],
)
def test_a_fault_is_named(tmp_path, given_files, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(tmp_path, **given_files)


@pytest.mark.filterwarnings("error")
@seeded
@given(
    damaged(FDP.encode()).map(lambda data: {"fdp": data}) | damaged(WRL.encode()).map(lambda data: {"wrl": data}),
)
def test_any_bytes_give_points_or_a_short_error(tmp_path, files):
    try:
        points = read(tmp_path, **files).points
    except InputError as error:
        assert str(error).startswith(str(tmp_path))
        assert "\n" not in str(error)
    else:
        assert points.keys() <= POINTS.keys()
        assert np.isfinite(list(points.values())).all()
