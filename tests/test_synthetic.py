import numpy as np
import pytest
from scipy.spatial import cKDTree

from autorig.formats.templates.folder import generic_template
from autorig.mesh.closest import Surface
from autorig.mesh.colour import has_colour
from autorig.mesh.normals import area_vectors
from autorig.mesh.similarity import fit_similarity, scale_of, transform
from autorig.mesh.topology import border_vertices, consistent_winding, unique_edges
from autorig.mpeg4.points import POINTS, find_point
from autorig.synthetic import scan_like_head
from tests.scans import SCORED, TRIANGLES


def test_the_scan_is_one_outward_sheet_that_is_open_only_at_the_neck(head):
    vertices, triangles = head.mesh.vertices, head.mesh.triangles
    assert len(triangles) == pytest.approx(TRIANGLES, rel=0.1)
    reverse, sheets = consistent_winding(triangles)
    assert not reverse.any() and not sheets.any()
    assert len(vertices) - len(unique_edges(triangles)[0]) + len(triangles) == 1  # a disc
    assert vertices[border_vertices(triangles, len(vertices)), 1].max() < head.points["2.1"][1]
    assert (area_vectors(vertices, triangles) * (vertices[triangles[:, 0]] - vertices.mean(0))).sum() > 0


def test_the_true_points_lie_on_the_scan_and_are_not_the_templates(head):
    surface = Surface(head.mesh.vertices, head.mesh.triangles, 0.1)
    gaps = surface.closest(np.array(list(head.points.values()))).distance
    fused = np.array([POINTS[point].name.endswith(("lip_inner", "inner_mouth_corner")) for point in head.points])
    assert np.median(gaps) < 0.02 and gaps[~fused].max() < 0.15 and gaps[fused].max() < 0.5
    template, names = generic_template(), [name for name in SCORED if name not in ("3.5", "3.6")]
    model, points = np.array([template.position(n) for n in names]), np.array([head.points[n] for n in names])
    assert np.linalg.norm(transform(fit_similarity(model, points), model) - points, axis=1).mean() > 0.1
    assert cKDTree(template.vertices).query(head.mesh.vertices)[0].min() > 1e-5


def test_options_leave_the_person_the_same(head):
    other = scan_like_head(1, triangles=8000, face_only=True, coloured=False, shut_eyes=True)
    assert not has_colour(other.mesh) and "10.1" not in other.points
    assert not np.allclose(other.to_cm, np.eye(4))
    for name, position in other.points.items():
        assert transform(other.to_cm, position) == pytest.approx(head.points[name], abs=1e-6)
    for name, click in other.clicks(0.1).items():
        assert np.linalg.norm(click - other.points[find_point(name)]) * scale_of(other.to_cm) == pytest.approx(0.1)
