from dataclasses import replace

import numpy as np
import pytest

from autorig.mesh.colour import colours_at
from autorig.mesh.normals import area_vectors
from autorig.template.ball import front_height
from autorig.template.eyeball import IRIS_RADIUS, eye_material, eyeball


def colours_from_the_front(mesh):
    """The distance from the axis, the colour and the area seen, at many places on the front half."""
    areas = area_vectors(mesh.vertices, mesh.triangles)[:, 2]
    triangles = np.repeat(np.flatnonzero(areas > 0), 40)
    weights = np.random.default_rng(0).dirichlet((1, 1, 1), len(triangles))
    places = np.einsum("nk,nkd->nd", weights, mesh.vertices[mesh.triangles[triangles]])
    return np.hypot(*places[:, :2].T), colours_at(mesh, triangles, weights)[:, :3], areas[triangles]


def test_the_surface_is_closed_and_faces_outward():
    mesh = eyeball().mesh
    edges = {
        (a, b) for triangle in mesh.triangles.tolist() for a, b in zip(triangle, np.roll(triangle, 1), strict=True)
    }
    assert len(edges) == 3 * len(mesh.triangles)
    assert all((b, a) in edges for a, b in edges)
    assert ((area_vectors(mesh.vertices, mesh.triangles) * mesh.vertices[mesh.triangles[:, 0]]).sum(1) > 0).all()


def test_it_is_a_unit_sphere_with_a_slight_cornea_that_front_height_describes():
    eye = eyeball()
    vertices = eye.mesh.vertices
    lengths, front = np.linalg.norm(vertices, axis=1), vertices[vertices[:, 2] > 0.01]
    assert lengths.min() == pytest.approx(1)
    assert 1.02 < lengths.max() <= 1.05
    assert front_height(np.hypot(*front[:, :2].T)) == pytest.approx(front[:, 2])
    assert eye.pupil.of(vertices) == pytest.approx((0, 0, lengths.max()))


@pytest.mark.parametrize("widening", [-0.15, 0.1, 0.3])
def test_dilation_widens_the_painted_pupil_and_stays_on_the_surface(widening):
    eye = eyeball()
    moved = eye.mesh.vertices + widening * eye.dilation
    radial, colours, areas = colours_from_the_front(eye.mesh.moved(moved))
    black = (colours.max(1) < 0.13) & (radial < 0.8 * IRIS_RADIUS)
    assert 2 * np.sqrt(areas[black].sum() / 40 / np.pi) == pytest.approx(2 * IRIS_RADIUS / 3 + widening, abs=0.025)
    moving = eye.dilation.any(1)
    assert np.hypot(*eye.mesh.vertices[moving, :2].T).max() < IRIS_RADIUS - 0.01
    assert moved[moving, 2] == pytest.approx(front_height(np.hypot(*moved[moving, :2].T)), abs=0.015)


@pytest.mark.parametrize("iris", [(0.2, 0.12, 0.08), (0.35, 0.5, 0.65), (0.75, 0.75, 0.75)])
def test_the_iris_averages_to_its_colour(iris):
    mesh = eyeball().mesh
    painted = replace(mesh, materials=(eye_material(iris),))
    radial, colours, areas = colours_from_the_front(painted)
    inside = (radial > IRIS_RADIUS / 3) & (radial < IRIS_RADIUS)
    assert np.average(colours[inside], 0, areas[inside]) == pytest.approx(iris, abs=0.015)


def test_the_iris_shows_nowhere_else():
    mesh = eyeball().mesh
    behind = np.flatnonzero(mesh.vertices[mesh.triangles][..., 2].max(1) < 0.8)
    for weights in ((1 / 3, 1 / 3, 1 / 3), (0.1, 0.45, 0.45), (0.45, 0.1, 0.45), (0.45, 0.45, 0.1)):
        assert colours_at(mesh, behind, np.tile(weights, (len(behind), 1)))[:, 0].min() > 0.7
