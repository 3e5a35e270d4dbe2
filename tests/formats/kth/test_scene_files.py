import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings

from autorig.errors import InputError
from autorig.formats.kth.model_dat import nearest_cluster, read_model_dat, write_model_dat
from autorig.formats.kth.scene_desc import read_scene_files, write_scene_desc
from autorig.formats.meshes.obj.writer import write_obj
from autorig.mesh.point import SurfacePoint
from autorig.mpeg4.points import CORE_POINTS
from tests.formats.refusals import result_or_refusal
from tests.formats.sample_rig import damaged, sample_rig
from tests.simple_head import rig_of, simple_head

HEAD = simple_head()


def write_three_files(rig, folder):
    write_obj(rig.mesh, folder / "head.obj")
    write_model_dat(rig, folder / "model.dat")
    write_scene_desc(rig.scene, folder / "scene.xml", geometry="head.obj", model="model.dat")
    return folder / "scene.xml"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write_three_files(rig_of(HEAD), tmp_path_factory.mktemp("kth"))


@pytest.fixture
def scene(original, tmp_path):
    return shutil.copytree(original.parent, tmp_path / "kth") / "scene.xml"


def rewrite(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(encoding="utf-8"), flags=re.DOTALL)
    assert count
    path.write_text(text, encoding="utf-8")


def assert_is_the_head(model):
    assert {name: list(each) for name, each in model.clusters.items()} == {
        name: list(each) for name, each in HEAD.clusters.items()
    }
    assert list(model.jaw) == list(HEAD.jaw)
    assert model.scene.root == HEAD.scene.root
    for name, position in HEAD.markers.items():
        np.testing.assert_allclose(model.markers[name], position, atol=1e-6)


def test_our_own_files_read_back(original):
    model = read_scene_files(original)
    assert_is_the_head(model)
    assert (model.scene, model.notes, model.tags.input_name) == (HEAD.scene, (), "head.obj")
    description = read_model_dat(original.with_name("model.dat"))
    assert list(description.clusters) == [*CORE_POINTS, "JAW"]
    np.testing.assert_array_equal(description.triangles, HEAD.mesh.triangles)


@pytest.mark.parametrize(
    ("weights", "cluster"), [((0.9, 0.05, 0.05), (0,)), ((0.1, 0.45, 0.45), (1, 2)), ((0.3, 0.4, 0.3), (0, 1, 2))]
)
def test_a_cluster_is_the_subset_whose_mean_is_nearest(weights, cluster):
    point = SurfacePoint((0, 1, 2), weights)
    assert nearest_cluster(point, np.eye(3)) == cluster
    assert nearest_cluster(point, np.eye(3), taken=[cluster]) != cluster


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_from_a_windows_machine(scene, encoding):
    rewrite(scene, r"<\?autorig.*?>", "<!-- Björn's -->")
    rewrite(scene, '"head.obj"', '"g:/projects/Head.OBJ"')
    rewrite(scene, '"model.dat"', r'"C:\\Mina filer\\model.dat"')
    rewrite(scene, 'object="Left_eye"', 'object="left eye"')
    scene.with_name("scene_description.dtd").unlink()
    for path in (scene, scene.with_name("model.dat")):
        path.write_text(path.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    assert_is_the_head(read_scene_files(scene))


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [(", ", ",\n  "), (", ", " "), (" ", "\t"), (r"\.", ","), ("\nVertices.*", ""), ("\n(?=[A-Z])", " # note\n\n ")],
    ids=["wrapped", "no commas", "tabs", "decimal commas", "no geometry", "comments"],
)
def test_other_ways_to_write_the_description(scene, pattern, replacement):
    rewrite(scene.with_name("model.dat"), pattern, replacement)
    assert_is_the_head(read_scene_files(scene))


@pytest.mark.parametrize("with_triangles", [True, False])
def test_vertices_in_another_order_are_found_and_touching_lips_told_apart(scene, with_triangles):
    vertices = HEAD.mesh.vertices
    order = np.lexsort(vertices.T)  # keeps coinciding vertices in order
    order = order[::-1] if with_triangles else order
    index = np.argsort(order)
    named = {"FP" + name.replace(".", "_"): each for name, each in HEAD.clusters.items()} | {"JAW": HEAD.jaw}
    other_diagonal = index[HEAD.mesh.corners.reshape(-1, 4)][:, [1, 2, 3, 1, 3, 0]].reshape(-1, 3)
    lines = ["Clusters", *(f"{name} {', '.join(map(str, index[each]))}" for name, each in named.items())]
    lines += ["Markers", *(f"{name} {x} {y} {z}" for name, (x, y, z) in HEAD.markers.items())]
    lines += ["Vertices", str(len(order)), *(f"{x:.5f} {y:.5f} {z:.5f} 0 0 1" for x, y, z in vertices[order])]
    if with_triangles:
        lines += ["Triangles", str(len(other_diagonal)), *(f"{a} {b} {c}" for a, b, c in other_diagonal)]
    scene.with_name("model.dat").write_text("\n".join(lines))
    model = read_scene_files(scene)
    assert_is_the_head(
        replace(model, clusters=model.clusters | {pupil: HEAD.clusters[pupil] for pupil in ("3.5", "3.6")})
    )


def test_a_group_that_the_scene_omits_is_left_out_with_a_note(scene):
    rewrite(scene, '<geometry_node name="brows"[^>]*>', "")
    model = read_scene_files(scene)
    assert "Brows" not in model.mesh.groups and "Brows" in model.notes[0]


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "message"),
    [
        ("scene.xml", 'format="1"', 'format="2"', "Upgrade"),
        ("scene.xml", 'type="jaw"', 'type="chin"', r"line \d+.*chin"),
        ("scene.xml", "</scene_desc>", "", "not well-formed"),
        ("scene.xml", "scene_desc>", "html>", "not a scene description"),
        ("scene.xml", 'object="Tongue"', 'object="Tung"', "no group 'Tung'.*'Tongue'"),
        ("scene.xml", 'object="Tongue"', 'object="Skin"', "twice"),
        ("scene.xml", "<near>10", "<near>close", r"line \d+: 'close'"),
        ("scene.xml", "head.obj", "g:/don.obj", "put 'don.obj' beside"),
        ("scene.xml", 'dtd">', 'dtd" [<!ENTITY name SYSTEM "model.dat">]>', "entities"),
        ("model.dat", r"FP2_1 \d+", "FP2_1 999999", "FP2_1 names a vertex"),
        ("model.dat", r"FP2_1 \d+", "FP2_1 chin", "line 2"),
        ("model.dat", "JAW_CENTER[^\n]*", "", "lacks JAW_CENTER"),
        ("model.dat", r"\n[^\n]*\n\nTriangles.*", "", "cut short"),
        ("head.obj", r"\nv -?", "\nv 1", "same model"),
    ],
)
def test_a_fault_is_named(scene, name, pattern, replacement, message):
    rewrite(scene.with_name(name), pattern, replacement)
    with pytest.raises(InputError, match=message):
        read_scene_files(scene)


def test_the_dtd_beside_the_scene_is_never_read(scene):
    scene.with_name("scene_description.dtd").write_text('<!ENTITY secret "x"> <!not a DTD')
    assert_is_the_head(read_scene_files(scene))
    rewrite(scene, "Main camera", "&secret;")
    with pytest.raises(InputError, match="entity"):
        read_scene_files(scene)


def test_a_scene_description_over_the_limit_is_refused(scene):
    with scene.open("ab") as file:
        file.truncate(60 * 10**6)
    with pytest.raises(InputError, match="50 MB"):
        read_scene_files(scene)


@pytest.mark.parametrize("name", ["scene.xml", "model.dat"])
def test_any_bytes_give_a_model_or_an_input_error(tmp_path, name):
    scene = write_three_files(sample_rig(), tmp_path)

    @settings(derandomize=True, deadline=None, database=None)
    @given(damaged(scene.with_name(name).read_bytes(), end=1500))
    def check(data):
        scene.with_name(name).write_bytes(data)
        with result_or_refusal():
            read_scene_files(scene)

    check()
