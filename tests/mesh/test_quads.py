import numpy as np
import pytest

from autorig.mesh.normals import area_vectors
from autorig.mesh.quads import QuadWalker, subdivide
from autorig.mesh.topology import unique_edges
from tests.mesh.shapes import CUBE_QUADS, CUBE_VERTICES, grid, triangulated


def test_a_cube_subdivides_by_catmull_and_clarks_rules():
    quads, matrix = subdivide(CUBE_QUADS, 8, smooth=True)
    vertices = matrix @ CUBE_VERTICES
    assert vertices[:8] == pytest.approx(CUBE_VERTICES * 5 / 9)
    assert np.sort(np.abs(vertices[8:])) == pytest.approx(np.array([(0, 0.75, 0.75)] * 12 + [(0, 0, 1)] * 6))
    assert len(quads) == 24 and (unique_edges(quads)[1] == 2).all()


def test_linear_subdivision_quarters_each_quad_and_keeps_its_side():
    vertices, quads = grid(3)
    quads, matrix = subdivide(quads, 9, smooth=False)
    assert area_vectors(matrix @ vertices, triangulated(quads)) == pytest.approx(np.tile((0, 0, 0.125), (32, 1)))


def test_a_smoothed_border_does_not_feel_the_inside():
    vertices, quads = grid(3)
    vertices[4, 2] = 1
    quads, matrix = subdivide(quads, 9, smooth=True)
    edges, shared = unique_edges(quads)
    assert (matrix @ vertices)[edges[shared == 1], 2] == pytest.approx(0)
    assert matrix.sum(1) == pytest.approx(1)


def test_loops_and_rings_go_round_a_tube():
    rings = np.arange(40).reshape(5, 8)
    ahead = np.roll(rings, -1, axis=1)
    walker = QuadWalker(np.stack([rings[:-1], ahead[:-1], ahead[1:], rings[1:]], axis=2).reshape(-1, 4))
    assert walker.loop(16, 20).tolist() in ([*range(16, 24)], [16, *range(23, 16, -1)])
    assert walker.loop(16, 27) is None
    assert np.array_equal(walker.rings(rings[2], 2), rings[3:])
