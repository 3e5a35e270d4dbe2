import numpy as np
import pytest
from scipy import ndimage

from autorig.mesh.sampling import bilinear


@pytest.mark.parametrize(("repeat", "mode"), [(False, "nearest"), (True, "grid-wrap")])
def test_readings_agree_with_scipy_within_the_grid_and_beyond(repeat, mode):
    random = np.random.default_rng(0)
    grid, places = random.integers(0, 256, (5, 7, 3), np.uint8), random.uniform(-9, 16, (2, 300))
    expected = [ndimage.map_coordinates(grid[..., channel], places, float, order=1, mode=mode) for channel in range(3)]

    assert bilinear(grid, *places, repeat=repeat) == pytest.approx(np.transpose(expected), abs=1e-3)
    assert bilinear(grid[..., 0], *places, repeat=repeat) == pytest.approx(expected[0], abs=1e-3)
