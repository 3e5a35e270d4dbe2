import numpy as np
import pytest

from autorig.mesh.raster import barycentric, fragments, rasterise
from autorig.template.grid import grid_quads


@pytest.mark.parametrize("seed", range(3))
def test_the_buffer_agrees_with_testing_every_triangle_at_every_pixel(seed):
    points = np.random.default_rng(seed).uniform(-15, 55, (90, 3))
    triangles = np.arange(90).reshape(-1, 3)
    row, column = np.indices((30, 40)).reshape(2, -1)
    centres = np.stack([column + 0.5, row + 0.5, np.ones(len(row))])
    weights = np.linalg.inv(np.insert(points[triangles, :2], 2, 1, axis=2).transpose(0, 2, 1)) @ centres
    depths = np.where((weights > 0).all(1), np.einsum("tkp,tk->tp", weights, points[triangles, 2]), -np.inf)

    raster = rasterise(points, triangles, 40, 30)
    assert raster.depth.ravel() == pytest.approx(depths.max(0), abs=1e-4)
    pixel, triangle, found = barycentric(points, triangles, raster)
    assert (triangle == depths.argmax(0)[pixel]).all()
    assert found == pytest.approx(weights[triangle, :, pixel], abs=1e-3)


@pytest.mark.parametrize("jitter", [0, 0.9])
def test_neighbours_cover_each_pixel_exactly_once_even_with_corners_on_pixel_centres(jitter):
    flat = np.indices((12, 12)).reshape(2, -1).T * 4 - 3.5 + np.random.default_rng(0).uniform(-jitter, jitter, (144, 2))
    quads = grid_quads(np.arange(144).reshape(12, 12))
    batches = fragments(np.insert(flat, 2, 0, axis=1), np.vstack([quads[:, :3], quads[:, [0, 2, 3]]]), 32, 32)
    assert (np.bincount(np.concatenate([pixel for _, pixel, _ in batches]), minlength=32 * 32) == 1).all()


def test_no_triangles_cover_nothing():
    assert (rasterise(np.zeros((0, 3)), np.zeros((0, 3), int), 4, 3).triangle == -1).all()


def test_skipping_hidden_triangles_changes_no_pixel():
    random = np.random.default_rng(0)
    points = (random.uniform(0, 61, (9000, 1, 3)) + random.normal(0, 2, (9000, 3, 3))).reshape(-1, 3)
    triangles, nearest = np.arange(len(points)).reshape(-1, 3), np.full(61 * 53, -np.inf)
    for _, pixels, depths in fragments(points, triangles, 61, 53):
        np.maximum.at(nearest, pixels, depths)
    assert np.allclose(rasterise(points, triangles, 61, 53).depth.ravel(), nearest, atol=1e-3)


def test_spans_of_hundreds_of_pixels_are_drawn_whole():
    points = np.array([[0, 0, 0], [700, 0, 7], [700, 900, 7], [0, 900, 0]], float)
    raster = rasterise(points, np.array([[0, 1, 2], [0, 2, 3]]), 700, 900)
    assert np.abs(raster.depth - (np.arange(700) + 0.5) / 100).max() < 1e-4
