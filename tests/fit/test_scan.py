import numpy as np
import pytest

from autorig.fit.scan import prepare_scan
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import compose, rotation, transform
from tests.mesh.shapes import sphere


def test_a_moved_scan_gives_places_in_its_own_frame():
    directions, triangles = sphere(3000)
    ball = Mesh.from_faces(9 * directions - (0, 2, 14), triangles)
    matrix = compose(2 * rotation(0.3, -0.5, 0.2), np.array([1.0, 2, 3]))
    scan, outward = prepare_scan(ball, ball.vertices).moved(matrix), directions[::50]
    places = scan.places(transform(matrix, 9.5 * outward - (0, 2, 14)))
    assert places.distances == pytest.approx(1, abs=0.02)
    assert places.normals == pytest.approx(outward @ matrix[:3, :3].T / 2, abs=0.05)
