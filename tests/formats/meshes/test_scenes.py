"""FBX, VRML, USD, COLLADA, 3MF and ZIP."""

import struct
import sys
import zipfile

import numpy as np
import pytest
import trimesh

from autorig.errors import InputError
from autorig.formats.batch.library import find_heads
from autorig.formats.meshes import endings, reading
from autorig.formats.meshes.reading import read_mesh
from autorig.mesh.normals import area_vectors
from tests.formats import sample_scenes as scenes
from tests.formats.sample_inputs import CORNERS, MTL, OBJ, image, saved
from tests.formats.sample_scenes import ascii_fbx, binary_fbx, fbx_properties, fbx_records, zipped

RAISED = fbx_records(model={"Lcl_Translation": [0.0, 0.0, 10.0]})
FILES = {
    "text.fbx": ascii_fbx(RAISED),
    "narrow.fbx": binary_fbx(RAISED),
    "wide.fbx": binary_fbx(RAISED, 7500),
    "new.wrl": scenes.VRML,
    "old.wrl": scenes.OLD_VRML,
    "head.usda": scenes.USDA,
    "head.usdz": zipped({"head.usda": scenes.USDA, "skin.png": image()}, zipfile.ZIP_STORED),
    "skinned.dae": scenes.DAE,
    "site.zip": zipped({"source/head.zip": zipped({"head.wrl": scenes.VRML}), "textures/skin.png": image()}),
}
TRIANGLES = [[0, 1, 2], [0, 2, 3], [0, 3, 4]]
either_fbx = pytest.mark.parametrize("encoded", [ascii_fbx, binary_fbx])


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_placed_and_textured_surface(tmp_path, name):
    if ".usd" in name:
        pytest.importorskip("pxr")
    if not name.endswith(("fbx", "zip", "usdz")):
        saved(tmp_path, "skin.png", image())
    file = read_mesh(saved(tmp_path, name, FILES[name]))
    mesh = file.mesh
    np.testing.assert_allclose(mesh.vertices[mesh.triangles], CORNERS[TRIANGLES] + (0, 0, 10))
    np.testing.assert_allclose(mesh.uvs[mesh.corner_uvs[mesh.triangle_corners]], np.array(scenes.UVS)[TRIANGLES])
    assert [material.texture.data for material in mesh.materials] == [image()] and file.notes == ()
    assert name.endswith("dae") or mesh.sizes.tolist() == [4, 3]


@either_fbx
def test_fbx_comes_in_centimetres_with_y_up(tmp_path, encoded):
    z_up = {"UpAxis": 2, "FrontAxis": 1, "FrontAxisSign": -1, "UnitScaleFactor": 30.48}
    mesh = read_mesh(saved(tmp_path, "a.fbx", encoded(fbx_records(settings=z_up)))).mesh
    np.testing.assert_allclose(mesh.vertices, 30.48 * CORNERS[:, [0, 2, 1]] * (1, 1, -1))


@either_fbx
def test_fbx_turns_about_its_pivot_and_a_mirror_image_faces_out(tmp_path, encoded):
    model = {"Lcl_Rotation": [0.0, 0.0, 90.0], "RotationPivot": [1.5, 0.0, 0.0], "GeometricScaling": [-1.0, 1.0, 1.0]}
    mesh = read_mesh(saved(tmp_path, "a.fbx", encoded(fbx_records(model=model)))).mesh
    np.testing.assert_allclose(mesh.vertices[:3], [[1.5, -1.5, 0], [1.5, -3, 0], [0.25, -3, 0]], atol=1e-9)
    assert (area_vectors(mesh.vertices, mesh.triangles)[:, 2] > 0).all()


@either_fbx
def test_fbx_skins_and_shapes_stand_as_the_file_has_them(tmp_path, encoded):
    to_bone = np.eye(4)
    to_bone[3, 1] = -5
    held = [("Indexes", [np.int32([0, 1])]), ("Weights", [np.ones(2)]), ("Transform", [to_bone.ravel()])]
    objects = [
        ("Model", [10, ("Model", "bone"), "LimbNode"], [fbx_properties(Lcl_Translation=[0.0, 7.0, 0.0])]),
        ("Deformer", [11, ("Deformer", ""), "Skin"], []),
        ("Deformer", [12, ("SubDeformer", ""), "Cluster"], held),
        ("Deformer", [13, ("Deformer", ""), "BlendShape"], []),
        ("Deformer", [14, ("SubDeformer", "wide"), "BlendShapeChannel"], [("DeformPercent", [50.0])]),
        ("Geometry", [15, ("Geometry", ""), "Shape"], [("Indexes", [np.int32([1])]), ("Vertices", [np.ones(3)])]),
    ]
    links = [("OO", *pair) for pair in ((11, 2), (12, 11), (10, 12), (13, 2), (14, 13), (15, 14))]
    mesh = read_mesh(saved(tmp_path, "a.fbx", encoded(fbx_records(objects=objects, links=links)))).mesh
    np.testing.assert_allclose((mesh.vertices - CORNERS)[:3], [[0, 2, 0], [0.5, 2.5, 0.5], [0, 0, 0]])


def test_fbx_takes_a_texture_from_beside_it_or_says_that_it_is_missing(tmp_path):
    path = saved(tmp_path, "a.fbx", binary_fbx(fbx_records(content=False)))
    file = read_mesh(path)
    assert "'skin.png' was not found" in file.notes[0] and file.mesh.materials[0].colour == (0.5, 0.25, 0)
    saved(tmp_path, "textures/Skin.PNG", image())
    assert read_mesh(path).mesh.materials[0].texture.data == image()


def test_fbx_keeps_only_the_finest_level_of_detail(tmp_path):
    models = [("Model", [10 + level, ("Model", f"face_LOD{level}"), "Mesh"], []) for level in range(2)]
    records = fbx_records(model={"Visibility": 0.0}, objects=models, links=[("OO", 2, 10), ("OO", 2, 11)])
    assert read_mesh(saved(tmp_path, "a.fbx", binary_fbx(records))).mesh.groups == ("face_LOD0",)


def test_vrml_colours_by_face(tmp_path):
    text = scenes.VRML.replace("solid FALSE", "colorPerVertex FALSE color Color { color [ 1 0 0, 0 0 1 ] }")
    mesh = read_mesh(saved(tmp_path, "a.wrl", text)).mesh
    assert mesh.colours[[1, 4]].tolist() == [[1, 0, 0], [0, 0, 1]]


def test_3mf_is_read(tmp_path):
    ball = trimesh.creation.icosphere(1)
    mesh = read_mesh(saved(tmp_path, "a.3mf", ball.export(file_type="3mf"))).mesh
    np.testing.assert_allclose(mesh.vertices[mesh.triangles], ball.triangles, atol=1e-6)


def test_usd_without_its_extra_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pxr.Usd", None)
    with pytest.raises(InputError, match=r"\[usd\]"):
        read_mesh(saved(tmp_path, "a.usda", scenes.USDA))


def test_an_archive_says_which_mesh_it_gave_and_names_itself_in_errors(tmp_path):
    files = {"a/head.obj": OBJ, "a/head.mtl": MTL, "a/skin.png": image(), "print.stl": "solid", "../up.png": image()}
    file = read_mesh(saved(tmp_path, "in/a.zip", zipped(files)))
    assert "'head.obj' was taken" in file.notes[0] and file.mesh.materials[0].texture.data == image()
    assert [path.name for path in tmp_path.rglob("*.*")] == ["a.zip"]
    with pytest.raises(InputError, match=r"b\.zip.print\.stl"):
        read_mesh(saved(tmp_path, "b.zip", zipped({"print.stl": "solid"})))
    with pytest.raises(InputError, match="holds no mesh"):
        read_mesh(saved(tmp_path, "c.zip", zipped({"read.txt": "words"})))


def _doubling(first, again, levels=40):
    return "".join([first, *(again.format(level, level + 1) for level in range(levels))])


def _boastful_zip():
    data = bytearray(zipped({"head.obj": OBJ}))
    struct.pack_into("<I", data, data.index(b"PK\1\2") + 24, 3 << 30)
    return data


_DAE_NODES = _doubling(
    '<node id="a0"/>', '<node id="a{1}"><instance_node url="#a{0}"/><instance_node url="#a{0}"/></node>'
)
_3MF_OBJECTS = _doubling("", '<object id="{1}"><component objectid="{0}"/><component objectid="{0}"/></object>')
BOASTS = {
    "a.zip": _boastful_zip(),
    "a.usdz": _boastful_zip(),
    "a.fbx": FILES["narrow.fbx"].replace(b"d" + struct.pack("<II", 15, 1), b"d" + struct.pack("<II", 90_000_000, 1)),
    "b.fbx": FILES["narrow.fbx"].replace(b"d" + struct.pack("<II", 10, 1), b"d" + struct.pack("<II", 1 << 30, 1)),
    "a.wrl": _doubling("#VRML V2.0\nDEF a0 Group {}", "DEF a{1} Group {{ children [ USE a{0} USE a{0} ] }}\n"),
    "a.dae": scenes.DAE.replace('<node id="n">', _DAE_NODES + '<node id="n">'),
    "a.3mf": zipped({"3D/3dmodel.model": f'<model>{_3MF_OBJECTS}<item objectid="40"/></model>'}),
}


@pytest.mark.parametrize("name", BOASTS)
def test_a_small_file_that_would_grow_huge_is_refused_by_its_limit(tmp_path, name):
    if ".usd" in name:
        pytest.importorskip("pxr")
    with pytest.raises(InputError, match="over the limit of"):
        read_mesh(saved(tmp_path, name, BOASTS[name]))


def test_a_batch_takes_every_format_but_not_one_head_twice(tmp_path):
    assert set(endings.MESH_ENDINGS) == {*reading._READERS, ".zip"}
    for name in ("a.obj", "a.fbx", "b.fbx", "b.dae", "c.vrm", "d/d.usdz"):
        saved(tmp_path, name, "any")
    for name, member in (("d.zip", "d.usdz"), ("e.zip", "e.obj"), ("papers.zip", "a.pdf")):
        saved(tmp_path, name, zipped({member: "any"}))
    assert [head.name for head in find_heads(tmp_path)] == ["a.obj", "b.fbx", "c.vrm", "d/d.usdz", "e.zip"]
