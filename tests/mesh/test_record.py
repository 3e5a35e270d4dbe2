from dataclasses import replace

import numpy as np

from autorig.mesh.material import Material
from autorig.mesh.record import Mesh, join
from tests.mesh.shapes import grid

RED = Material(name="red", colour=(1, 0, 0))
QUAD = Mesh.from_faces(*grid(2), uvs=grid(2)[0][:, :2], group="quad", material=RED)
PENTAGON = Mesh.from_faces(np.arange(15).reshape(5, 3), [range(5)], group="pentagon")


def test_polygons_split_as_fans():
    mesh = join([QUAD, PENTAGON])
    assert mesh.triangles.tolist() == [[0, 1, 3], [0, 3, 2], [4, 5, 6], [4, 6, 7], [4, 7, 8]]
    assert mesh.triangle_faces.tolist() == [0, 0, 1, 1, 1]


def test_joining_merges_names_and_keeps_missing_uvs_missing():
    mesh = join([QUAD, PENTAGON, QUAD])
    assert mesh.groups == ("quad", "pentagon") and mesh.face_materials.tolist() == [0, 1, 0]
    assert mesh.corner_uvs.tolist() == [0, 1, 3, 2, *[-1] * 5, 4, 5, 7, 6]


def test_a_mesh_without_vertex_colours_keeps_its_look_beside_one_that_has_them():
    mesh = join([QUAD, replace(PENTAGON, colours=np.zeros((5, 3)))])
    assert mesh.colours.tolist() == [[1, 0, 0]] * 4 + [[0, 0, 0]] * 5


def test_choosing_faces_keeps_indices_and_drops_unused_names():
    mesh = join([QUAD, PENTAGON])
    chosen = mesh.with_faces(mesh.faces_of("pentagon"))
    assert chosen.corners.tolist() == [4, 5, 6, 7, 8] and len(chosen.vertices) == 9
    assert chosen.groups == ("pentagon",) and chosen.materials == PENTAGON.materials
    assert mesh.vertices_of(mesh.faces_of("quad")).tolist() == [True] * 4 + [False] * 5


def test_sorting_gives_each_group_one_run():
    mesh = join([QUAD, PENTAGON, QUAD]).sorted_by_group(["pentagon", "quad"])
    assert mesh.sizes.tolist() == [5, 4, 4] and mesh.corners[mesh.starts].tolist() == [4, 0, 9]
    assert [mesh.materials[index].name for index in mesh.face_materials] == ["default", "red", "red"]
