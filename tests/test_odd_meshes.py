"""A mesh as it really comes gives the same tags as its clean twin."""

from dataclasses import replace

import numpy as np
import pytest

from autorig.formats.templates.folder import generic_template
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import scale_of, transform
from autorig.mpeg4.points import CORE_POINTS
from autorig.pipeline import Options, fit_mesh
from autorig.rig.record import Tags
from autorig.synthetic import scan_like_head

FAR = np.array([1e6, -1e6, 1e6])


def unused_vertices(vertices, triangles, random):
    return np.vstack([random.normal(0, 500, (300, 3)), vertices]), triangles + 300


def empty_and_doubled_faces(vertices, triangles, random):
    some = triangles[random.choice(len(triangles), 900)]
    return vertices, np.vstack([some[:300, [0, 1, 1]], triangles, some[300:600], some[600:, ::-1]])


def fins(vertices, triangles, random):
    edges = triangles[random.choice(len(triangles), 150), :2]
    tips = vertices[edges].mean(1) + random.normal(0, 0.05, (150, 3))
    return np.vstack([vertices, tips]), np.vstack([triangles, np.c_[edges, len(vertices) + np.arange(150)]])


def soup(vertices, triangles, random):
    return vertices[random.permutation(triangles)].reshape(-1, 3), np.arange(triangles.size).reshape(-1, 3)


def reversed_winding(vertices, triangles, random):
    return vertices, triangles[:, ::-1]


def mixed_winding(vertices, triangles, random):
    return vertices, np.where(random.random((len(triangles), 1)) < 0.5, triangles, triangles[:, ::-1])


def mixed_soup(vertices, triangles, random):
    return soup(*mixed_winding(vertices, triangles, random), random)


def fit(mesh):
    rig = fit_mesh(mesh, Tags(), generic_template(), Options())
    return rig, transform(np.linalg.inv(rig.to_rig), np.array([rig.position(name) for name in CORE_POINTS]))


@pytest.fixture(scope="module")
def clean():
    mesh = scan_like_head(3, triangles=20_000, coloured=False, posed=False).mesh
    return mesh, *fit(mesh)


@pytest.mark.parametrize(
    "spoil", [unused_vertices, empty_and_doubled_faces, fins, soup, reversed_winding, mixed_winding, mixed_soup]
)
def test_an_odd_mesh_gives_the_tags_of_its_clean_twin(clean, spoil):
    mesh, clean_rig, expected = clean
    rig, found = fit(Mesh.from_faces(*spoil(mesh.vertices, mesh.triangles, np.random.default_rng(0))))
    assert np.linalg.norm(found - expected, axis=1).max() * scale_of(clean_rig.to_rig) < 0.05
    assert rig.reasons == clean_rig.reasons


def test_a_head_far_from_the_origin_gives_the_same_tags(clean):
    mesh, clean_rig, expected = clean
    _, found = fit(replace(mesh, vertices=mesh.vertices + FAR))
    assert np.linalg.norm(found - FAR - expected, axis=1).max() * scale_of(clean_rig.to_rig) < 0.01
