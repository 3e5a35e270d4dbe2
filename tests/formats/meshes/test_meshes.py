import io
import json
import os
import sys

import numpy as np
import pytest
import trimesh
from PIL import Image

from autorig.errors import InputError
from autorig.formats.meshes.reading import read_mesh
from autorig.mesh.colour import colours_at
from autorig.mesh.normals import area_vectors
from tests.formats import sample_inputs as samples
from tests.formats.sample_inputs import CORNERS, OFF, PLY_FACES, PLY_VERTICES, STL, echo, glb, image, ply, saved

encodings = pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian", "binary_big_endian"])


@pytest.mark.parametrize("kind", ["ply", "stl", "stl_ascii", "off", "glb", "obj"])
def test_what_another_library_writes_is_known_by_its_content(tmp_path, kind):
    ball = trimesh.creation.icosphere(1).apply_translation([1, 2, 3])
    mesh = read_mesh(saved(tmp_path, "head.dat", ball.export(file_type=kind))).mesh
    np.testing.assert_allclose(mesh.vertices[mesh.triangles], ball.triangles, atol=1e-6)
    assert len(mesh.vertices) == len(ball.vertices)


@encodings
def test_ply_polygons_and_colours(tmp_path, encoding):
    properties = [*PLY_VERTICES[0], "uchar red", "uchar green", "uchar blue"]
    elements = {"vertex": (properties, [[*row, 1, 0, 0] for row in CORNERS]), "face": PLY_FACES}
    mesh = read_mesh(saved(tmp_path, "head.ply", ply(encoding, elements))).mesh
    assert mesh.vertices.tolist() == CORNERS.tolist()
    assert (mesh.corners.tolist(), mesh.sizes.tolist()) == ([0, 1, 2, 3, 0, 3, 4], [4, 3])
    np.testing.assert_allclose(mesh.colours, [[1 / 255, 0, 0]] * 5)


@encodings
def test_ply_strips_keep_their_winding(tmp_path, encoding):
    strips = (["list int int vertex_indices"], [[[0, 1, 3, 2, -1, 0, 3, 4, 4]], [[1, 2, 3]]])
    mesh = read_mesh(saved(tmp_path, "head.ply", ply(encoding, {"vertex": PLY_VERTICES, "tristrips": strips}))).mesh
    assert mesh.triangles.tolist() == [[0, 1, 3], [3, 1, 2], [0, 3, 4], [1, 2, 3]]


@encodings
def test_ply_uvs_on_faces_and_several_textures(tmp_path, encoding):
    saved(tmp_path, "a b.png", image())
    saved(tmp_path, "c.jpg", image("JPEG"))
    uvs = [[0, 0, 1, 0, 1, 1], [0, 0, 0.5, 0.5, 0, 1]]
    properties = ["list uchar int vertex_indices", "list uchar float texcoord", "int texnumber"]
    elements = {"vertex": PLY_VERTICES, "face": (properties, [[[0, 1, 2], uvs[0], 1], [[0, 2, 3], uvs[1], 0]])}
    data = ply(encoding, elements, "comment TextureFile a b.png\ncomment TextureFile c.jpg\n")
    mesh = read_mesh(saved(tmp_path, "head.ply", data)).mesh
    assert mesh.uvs[mesh.corner_uvs].reshape(2, 6).tolist() == uvs
    assert [mesh.materials[index].texture.name for index in mesh.face_materials] == ["c.jpg", "a_b.png"]


TEXT_PLY = ply("ascii", {"vertex": PLY_VERTICES, "face": PLY_FACES}).decode()


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.ply", TEXT_PLY.replace("3 0 3 4", "3 0 3 5"), "line 16: .*out of range"),
        ("a.ply", TEXT_PLY.replace("-2.0", "nan"), "line 14: .*NaN"),
        ("a.ply", TEXT_PLY.replace("1.5 0.0 0.0", "1.5 0.0"), "line 11: .*do not match"),
        ("a.ply", TEXT_PLY.replace("face 2", "face 20000001"), "20,000,000 triangles"),
        ("a.ply", ply("binary_big_endian", {"vertex": PLY_VERTICES, "face": PLY_FACES})[:-3], "cut short"),
        ("a.ply", ply("ascii", {"vertex": PLY_VERTICES}), "no faces"),
        ("a.off", OFF.replace("3 0 3 4", "3 0 3 5"), "line 9: .*out of range"),
        ("a.off", OFF.replace("3 0 3 4", "3 0 3"), "line 9: .*missing"),
        ("a.stl", STL.replace("0.5", "inf"), "line 13: .*infinite"),
        ("a.stl", STL[:-30], "cut short"),
        ("a.glb", glb(*samples.gltf_tree())[:-8], "cut short"),
        ("a.fbx", b"Kaydara FBX Binary", "not an FBX mesh"),
        ("a.doc", b"words", "not a mesh"),
        ("a", echo(np.full((8, 4), 50.0))[:-2], "cut short"),
        ("a", echo(np.full((8, 4), np.nan)), "no faces"),
    ],
)
def test_faults_are_named(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_mesh(saved(tmp_path, name, content))


def test_off_keeps_polygons_and_colours(tmp_path):
    text = "# scan\nCOFF 5 2 0\n\n" + "".join("{} {} {} 255 51 0 255\n".format(*row) for row in CORNERS)
    mesh = read_mesh(saved(tmp_path, "a.off", text + "4 0 1 2 3 9 9 9\n3 0 3 4\n")).mesh
    assert (mesh.corners.tolist(), mesh.sizes.tolist()) == ([0, 1, 2, 3, 0, 3, 4], [4, 3])
    np.testing.assert_allclose(mesh.colours, [[1, 0.2, 0]] * 5)


@pytest.mark.parametrize("uri", [None, "embedded", "my%20data.bin"])
def test_gltf_transforms_and_textures(tmp_path, uri):
    tree, buffer = samples.gltf_tree()
    saved(tmp_path, "my data.bin", buffer)
    if uri:
        tree["buffers"][0]["uri"] = samples.data_uri(buffer) if uri == "embedded" else uri
    mesh = read_mesh(saved(tmp_path, "a.gltf", json.dumps(tree) if uri else glb(tree, buffer))).mesh
    np.testing.assert_allclose(mesh.vertices, [[0, 0, 10], [0, 3, 10], [-2.5, 3, 10]], atol=1e-9)
    assert mesh.uvs[mesh.corner_uvs].tolist() == [[0, 1], [1, 1], [1, 0.75]]
    assert (mesh.groups, mesh.materials[0].texture.data) == (("head",), image("JPEG"))


def test_gltf_mirrored_copy_faces_the_same_way(tmp_path):
    tree, buffer = samples.gltf_tree()
    tree["nodes"].append({"name": "head", "mesh": 0, "scale": [-1, 1, 1]})
    tree["scenes"][0]["nodes"].append(2)
    mesh = read_mesh(saved(tmp_path, "a.glb", glb(tree, buffer))).mesh
    assert mesh.groups == ("head", "head_2")
    assert (area_vectors(mesh.vertices, mesh.triangles)[:, 2] > 0).all()


def test_gltf_skin_places_the_vertices(tmp_path):
    tree, buffer = samples.gltf_tree()
    attributes = tree["meshes"][0]["primitives"][0]["attributes"]
    attributes["JOINTS_0"] = samples.add_accessor(tree, buffer, np.zeros((3, 4), np.uint32))
    attributes["WEIGHTS_0"] = samples.add_accessor(tree, buffer, np.float32([[1, 0, 0, 0]] * 3))
    unbind = np.eye(4, dtype=np.float32)
    unbind[3, 2] = -4
    tree["skins"] = [{"joints": [0], "inverseBindMatrices": samples.add_accessor(tree, buffer, unbind.reshape(1, 16))}]
    tree["nodes"][1]["skin"] = 0
    mesh = read_mesh(saved(tmp_path, "a.glb", glb(tree, buffer))).mesh
    np.testing.assert_allclose(mesh.vertices, [[0, 0, 6], [0, 1.5, 6], [-1.25, 1.5, 6]], atol=1e-9)


@pytest.mark.parametrize("uri", ["notes.txt", "../outside.bin", "https://example.invalid/a.bin"])
def test_gltf_takes_only_buffers_that_lie_beside_it(tmp_path, uri):
    tree, buffer = samples.gltf_tree()
    saved(tmp_path, "outside.bin", buffer)
    saved(tmp_path, "in/notes.txt", buffer)
    tree["buffers"][0]["uri"] = uri
    with pytest.raises(InputError, match="the buffer"):
        read_mesh(saved(tmp_path, "in/a.gltf", json.dumps(tree)))


@pytest.mark.parametrize("extra, side", [("", 1), ("THETA_RIGHTHAND=TRUE\n", -1)])
def test_range_scan_is_a_closed_cylinder_with_its_holes(tmp_path, extra, side):
    radii = np.full((16, 6), 80.0)
    radii[9, 2] = np.nan
    mesh = read_mesh(saved(tmp_path, "ana", echo(radii, extra))).mesh
    assert (len(mesh.vertices), len(mesh.sizes)) == (16 * 6 - 1, 16 * 5 - 4)
    np.testing.assert_allclose(mesh.vertices[[0, 4 * 6 + 5]], [[0, -6, -80], [80 * side, 4, 0]], atol=1e-3)
    assert ((area_vectors(mesh.vertices, mesh.triangles) * mesh.vertices[mesh.triangles[:, 0]]).sum(1) > 0).all()


@pytest.mark.parametrize("upright", [False, True])
def test_range_scan_takes_its_colour_image(tmp_path, upright):
    pixels = np.zeros((16, 6, 3), np.uint8)
    pixels[:8, 3:, 0] = 255  # the upper half of the first half turn
    buffer = io.BytesIO()
    Image.fromarray((pixels.swapaxes(0, 1) if upright else pixels)[::-1]).save(buffer, "SGI")
    saved(tmp_path, "ana.color", buffer.getvalue())
    mesh = read_mesh(saved(tmp_path, "ana", echo(np.full((16, 6), 80.0)))).mesh
    count = len(mesh.triangles)
    red = colours_at(mesh, np.arange(count), np.tile([1.0, 0, 0], (count, 1)))[:, 0] > 0.5
    column, row = np.divmod(mesh.triangles[:, 0], 6)
    assert (red == ((column < 8) & (row >= 3))).all()


def dome():
    """Points on half a ball of radius 80, far from the origin."""
    directions = np.random.default_rng(0).normal(size=(3000, 3))
    directions[:, 2] = np.abs(directions[:, 2])
    return 1e6 + 80 * directions / np.linalg.norm(directions, axis=1, keepdims=True)


def test_a_point_cloud_without_open3d_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "open3d", None)
    np.savetxt(tmp_path / "a.xyz", dome())
    with pytest.raises(InputError, match=r'pip install "\.\[points\]"'):
        read_mesh(tmp_path / "a.xyz")


@pytest.mark.parametrize("kind", ["xyz", "ply", "pcd"])
def test_a_point_cloud_becomes_an_open_surface(tmp_path, kind):
    if not os.environ.get("CI"):
        pytest.importorskip("open3d", exc_type=ImportError)
    points = np.r_[dome(), [[np.nan] * 3, [2e6] * 3]]
    rows = "".join("{} {} {}\n".format(*row) for row in points)
    content = {
        "xyz": "x,y,z,r,g,b\n" + rows.replace("\n", " 255 51 0\n").replace(" ", ","),
        "ply": ply("binary_little_endian", {"vertex": (["double x", "double y", "double z"], points)}),
        "pcd": "VERSION .7\nFIELDS x y z\nSIZE 8 8 8\nTYPE F F F\nCOUNT 1 1 1\n"
        f"WIDTH {len(points)}\nHEIGHT 1\nPOINTS {len(points)}\nDATA ascii\n{rows}",
    }
    mesh = read_mesh(saved(tmp_path, f"a.{kind}", content[kind])).mesh
    local = mesh.vertices - 1e6
    assert np.percentile(np.abs(np.linalg.norm(local, axis=1) - 80), 90) < 0.5
    assert local[:, 2].min() > -12
    assert area_vectors(local, mesh.triangles)[:, 2].sum() == pytest.approx(np.pi * 80**2, rel=0.05)
    if kind == "xyz":
        np.testing.assert_allclose(mesh.colours[0], [1, 0.2, 0])
