import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from autorig.mesh.normals import area_vectors
from autorig.mesh.raster import rasterise
from autorig.mesh.record import join
from autorig.template.teeth import dental_arches
from autorig.template.tongue import tongue

ARCHES, TONGUE = dental_arches(), tongue()
ROWS = pytest.mark.parametrize("row", [ARCHES.upper, ARCHES.lower], ids=["upper", "lower"])


def only(mesh, material):
    return mesh.with_faces(mesh.face_materials == [each.name for each in mesh.materials].index(material))


def crowns(row):
    """The vertices of each tooth, from the right end of the row to the left."""
    triangles = only(row, "teeth").triangles
    links = (np.ones(triangles.size), (triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()))
    _, labels = connected_components(sparse.coo_array(links, (len(row.vertices),) * 2), directed=False)
    return sorted((row.vertices[labels == each] for each in np.unique(labels[triangles])), key=lambda v: v[:, 0].mean())


def crossings(mesh, other):
    """How many edges of one mesh pass through triangles of the other."""
    starts, ends = mesh.vertices[mesh.triangles.ravel()], mesh.vertices[np.roll(mesh.triangles, 1, axis=1).ravel()]
    corners = other.vertices[other.triangles]
    pairs = KDTree((starts + ends) / 2).sparse_distance_matrix(KDTree(corners.mean(1)), 0.7, output_type="ndarray")
    start, end, (a, b, c) = starts[pairs["i"]], ends[pairs["i"]], corners[pairs["j"]].transpose(1, 0, 2)

    def side(p, q, r, s):
        return np.sign((np.cross(q - p, r - p) * (s - p)).sum(1))

    through = np.abs(side(start, end, a, b) + side(start, end, b, c) + side(start, end, c, a)) == 3
    return int((through & (side(a, b, c, start) * side(a, b, c, end) < 0)).sum())


@ROWS
def test_a_row_is_fourteen_teeth_that_touch_and_mirror_each_other(row):
    teeth = crowns(row)
    assert len(teeth) == 14
    assert len(row.vertices) <= 2000
    assert max(KDTree(teeth[index]).query(teeth[index + 1])[0].min() for index in range(13)) < 0.07
    assert KDTree(row.vertices).query(row.vertices * (-1, 1, 1))[0].max() < 1e-9


@pytest.mark.parametrize("yaw", [0, 0.6, -1.0])
@pytest.mark.parametrize(("row", "pitch"), [(ARCHES.upper, -0.5), (ARCHES.lower, 0.5), (TONGUE.mesh, 0.3)])
def test_only_front_faces_are_seen_from_inside_the_mouth(row, pitch, yaw):
    toward = np.array([np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)])
    right = np.array([np.cos(yaw), 0, -np.sin(yaw)])
    points = (row.vertices - (0, 0, -2.5)) @ np.array([right, np.cross(right, toward), toward]).T * 40 + 200
    seen = rasterise(points, row.triangles, 400, 400).triangle
    assert (area_vectors(row.vertices, row.triangles)[seen[seen >= 0]] @ toward > 0).mean() > 0.995


def test_the_points_describe_a_natural_bite():
    gum, edge = (ARCHES.points[name].of(ARCHES.upper.vertices) for name in ("9.8", "9.10"))
    lower_gum, lower_edge = (ARCHES.points[name].of(ARCHES.lower.vertices) for name in ("9.9", "9.11"))
    assert [gum[0], edge[0], lower_gum[0], lower_edge[0]] == pytest.approx([0] * 4)
    assert edge == pytest.approx((0, 0, 0), abs=0.04)
    assert lower_edge[1] - edge[1] == pytest.approx(0.15, abs=0.02)
    assert 0.15 < edge[2] - lower_edge[2] < 0.35
    assert 0.7 < gum[1] < 1.1
    assert -0.9 < lower_gum[1] < -0.5


def test_the_lower_incisors_stay_behind_the_upper_ones():
    def front(row):
        return row.with_faces(row.vertices[row.corners[row.starts], 2] > -0.6)

    assert crossings(front(ARCHES.lower), front(ARCHES.upper)) == 0


@ROWS
def test_the_gums_are_short_and_lean_back(row):
    gums = row.vertices[np.unique(only(row, "gums").corners)]
    teeth = np.vstack(crowns(row))
    assert np.abs(gums[:, 1]).max() < np.abs(teeth[:, 1]).max() + 0.35
    assert gums[np.abs(gums[:, 1]) > np.abs(teeth[:, 1]).max(), 2].max() < teeth[:, 2].max() - 0.05


def test_the_tongue_lies_behind_the_incisors_and_cuts_nothing():
    arches = join([ARCHES.upper, ARCHES.lower])
    assert crossings(TONGUE.mesh, arches) == crossings(arches, TONGUE.mesh) == 0
    assert crossings(TONGUE.mesh.moved(TONGUE.mesh.vertices + np.array([0, 0, 0.3])), arches) > 0
    tip, middle, left, right = (TONGUE.points[f"6.{number}"].of(TONGUE.mesh.vertices) for number in (1, 2, 3, 4))
    assert np.linalg.norm(tip - ARCHES.points["9.11"].of(ARCHES.lower.vertices)) < 0.35
    assert left[0] > 1
    assert right == pytest.approx(left * (-1, 1, 1))
    assert middle[[0, 2]] == pytest.approx((0, left[2]), abs=0.01)
    beside = TONGUE.mesh.vertices[np.abs(TONGUE.mesh.vertices[:, 2] - middle[2]) < 0.01]
    assert left[1] < middle[1] < beside[:, 1].max() - 0.02
