import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from autorig.mesh.topology import (
    border_vertices,
    consistent_winding,
    distinct_triangles,
    label_connected,
    unique_edges,
    vertex_pieces,
    weld,
)
from tests.mesh.shapes import CUBE_QUADS, CUBE_VERTICES, grid, sphere, triangulated

CUBE = triangulated(CUBE_QUADS)


def test_edges_and_borders_of_a_grid():
    quads = grid(3)[1]
    assert np.bincount(unique_edges(quads)[1]).tolist() == [0, 8, 4]
    assert np.flatnonzero(~border_vertices(quads, 9)).tolist() == [4]


def test_pieces_are_told_apart():
    pieces = vertex_pieces(np.vstack([CUBE, CUBE + 8]), 17)
    assert np.bincount(pieces).tolist() == [8, 8, 1]


def test_welding_closes_a_soup_but_leaves_closed_shapes_that_touch():
    soup = np.arange(36).reshape(-1, 3)
    assert (unique_edges(weld(CUBE_VERTICES[CUBE.ravel()], soup, 1e-6)[soup])[1] == 2).all()
    touching = np.vstack([CUBE_VERTICES, CUBE_VERTICES + np.array([2, 0, 0])])
    assert weld(touching, np.vstack([CUBE, CUBE + 8]), 1e-6).tolist() == list(range(16))


def test_repeated_and_collapsed_triangles_are_not_distinct():
    triangles = np.array([(0, 1, 2), (2, 1, 0), (0, 0, 3), (1, 2, 3), (1, 2, 0)])
    assert distinct_triangles(triangles).tolist() == [True, False, False, True, False]


def test_mixed_winding_is_made_to_agree():
    triangles = sphere(100)[1]
    spoilt = np.random.default_rng(0).random(len(triangles)) < 0.4
    reverse, sheets = consistent_winding(np.where(spoilt[:, None], triangles[:, ::-1], triangles))
    assert len(set(reverse ^ spoilt)) == 1 and not sheets.any()


@pytest.mark.parametrize("pairs", [0, 30, 100, 400])
def test_labels_are_those_of_scipy(pairs):
    first, second = np.random.default_rng(pairs).integers(0, 200, (2, pairs))
    graph = sparse.coo_array((np.ones(pairs), (first, second)), (200, 200))
    assert (label_connected(first, second, 200) == connected_components(graph, directed=False)[1]).all()
