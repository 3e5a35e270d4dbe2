import numpy as np
import pytest

from autorig.mesh.point import SurfacePoint
from autorig.mpeg4.faps import FAPS
from autorig.rig.build.maps.exact import make_exact
from autorig.rig.posing import FapMap

COUNT = 12
SOFT = np.zeros(COUNT, bool)
NOTHING = dict.fromkeys(FAPS, FapMap(np.zeros(0, int), np.zeros(0)))


def bump(centre, **motions):
    return FapMap(np.arange(COUNT), np.exp(-np.abs(np.arange(COUNT) - centre) / 3), **motions)


def at(point, reach, values=None):
    everywhere = np.zeros(COUNT)
    everywhere[reach.vertices] = reach.weights if values is None else values
    return float(point.of(everywhere))


def test_overlapping_maps_move_only_their_own_points():
    points = {"4.1": SurfacePoint((2, 3), (0.7, 0.3)), "4.3": SurfacePoint((5,), (1,)), "4.5": SurfacePoint((8,), (1,))}
    exact = make_exact(NOTHING | {31: bump(2), 33: bump(5), 35: bump(9)}, points, SOFT)
    table = [[at(point, exact[number]) for point in points.values()] for number in (31, 33, 35)]
    assert np.array(table) == pytest.approx(np.eye(3), abs=1e-8)


def test_the_chins_bulge_rides_on_the_jaw_but_the_lip_does_not():
    points = {name: SurfacePoint((vertex,), (1,)) for name, vertex in (("2.1", 1), ("2.10", 4), ("2.3", 8))}
    exact = make_exact(NOTHING | {3: bump(1), 18: bump(4), 5: bump(8)}, points, SOFT)
    assert [at(point, exact[3]) for point in points.values()] == pytest.approx([1, np.exp(-1), 0], abs=1e-8)
    assert [at(point, exact[18]) for point in points.values()] == pytest.approx([0, 1, 0], abs=1e-8)


def test_a_slide_is_cancelled_at_a_point_that_another_fap_moves_that_way():
    brow = SurfacePoint((2,), (1,))
    maps = NOTHING | {31: bump(2), 37: bump(2, slide=np.tile((0, 0.5, 0.25), (COUNT, 1)))}
    squeeze = make_exact(maps, {"4.1": brow}, SOFT)[37]
    assert [at(brow, squeeze, column) for column in squeeze.slide.T] == pytest.approx([0, 0, 0.25])


def test_two_points_on_one_vertex_share_their_motion():
    corner = SurfacePoint((4,), (1,))
    exact = make_exact(NOTHING | {6: bump(4), 53: bump(4)}, {"2.4": corner, "8.3": corner}, SOFT)
    assert [at(corner, exact[number]) for number in (6, 53)] == pytest.approx([0.5, 0.5])
