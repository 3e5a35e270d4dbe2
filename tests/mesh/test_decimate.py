from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import cKDTree

from autorig.mesh.closest import Surface, scatter
from autorig.mesh.colour import interpolate
from autorig.mesh.decimate import decimate
from autorig.mesh.material import Material, Texture
from autorig.mesh.normals import area_vectors
from autorig.mesh.record import Mesh, join
from autorig.mesh.topology import consistent_winding, unique_edges
from tests.mesh.shapes import grid, sphere, triangulated


@pytest.fixture(scope="module")
def ball():
    return Mesh.from_faces(*sphere(10_000))


def evenly(mesh, limit):
    return decimate(mesh, limit, np.zeros(len(mesh.vertices)))


def centres(mesh):
    return mesh.vertices[mesh.triangles].mean(1)


def areas(mesh):
    return np.linalg.norm(area_vectors(mesh.vertices, mesh.triangles), axis=1)


def assert_closed(mesh):
    assert (unique_edges(mesh.triangles)[1] == 2).all()
    assert not consistent_winding(mesh.triangles)[0].any()


def test_a_mesh_within_the_limit_is_untouched(ball):
    assert evenly(ball, len(ball.triangles)) is ball


@pytest.mark.parametrize(("limit", "error"), [(19_990, 0.002), (6000, 0.006), (500, 0.05)])
def test_the_limit_is_met_and_the_shape_stays(ball, limit, error):
    fewer = evenly(ball, limit)
    assert 0.95 * limit < len(fewer.triangles) <= limit
    assert_closed(fewer)
    assert np.linalg.norm(centres(fewer), axis=1).min() > 1 - error
    assert ((area_vectors(fewer.vertices, fewer.triangles) * centres(fewer)).sum(1) > 0).all()


def test_the_face_keeps_its_own_triangles_or_most_of_the_budget(ball):
    importance = (ball.vertices[:, 2] > 0.6).astype(float)
    face = centres(ball)[importance[ball.triangles].any(1)]
    roomy, tight = decimate(ball, 7000, importance), decimate(ball, 2000, importance)
    assert len(roomy.triangles) <= 7000 and cKDTree(centres(roomy)).query(face)[0].max() < 1e-12
    assert len(tight.triangles) <= 2000 and 0.6 < (centres(tight)[:, 2] > 0.6).mean() < 0.8
    assert np.linalg.norm(centres(tight), axis=1).min() > 0.93


def with_charts(mesh, count):
    """Each chart has a UV tile of its own, in which the UV follows from the position."""
    charts = cKDTree(sphere(count)[0]).query(centres(mesh))[1]
    uvs = (0.5 + 0.4 * mesh.vertices[mesh.triangles, :2] + np.c_[charts, -charts][:, None]).reshape(-1, 2)
    return replace(mesh, uvs=uvs, corner_uvs=np.arange(len(uvs)))


@pytest.mark.parametrize(("charts", "limit", "slip"), [(8, 3000, 0.005), (300, 6000, 0.005), (9000, 2000, 0.2)])
def test_no_triangle_spans_two_charts_and_the_texture_stays_in_place(ball, charts, limit, slip):
    fewer = evenly(with_charts(ball, charts), limit)
    assert len(fewer.triangles) <= limit
    assert_closed(fewer)
    tiles, within = np.divmod(fewer.uvs[fewer.corner_uvs[fewer.triangle_corners]], 1)
    assert (tiles == tiles[:, :1]).all()
    assert len(np.unique(tiles[..., 0])) >= min(charts, limit / 2)
    assert np.linalg.norm((within - 0.5) / 0.4 - fewer.vertices[fewer.triangles, :2], axis=2).mean() < slip


def test_a_straightened_seam_does_not_reach_into_the_gutter(ball):
    def flat(mesh):
        corners = mesh.uvs[mesh.corner_uvs]
        return Mesh.from_faces(np.c_[corners, np.zeros(len(corners))], np.arange(len(corners)).reshape(-1, 3))

    cap = with_charts(ball.with_faces(centres(ball)[:, 2] > 0.3), 200)
    fine, coarse = flat(cap), flat(evenly(cap, 1500))
    owners, weights = scatter(coarse.vertices, coarse.triangles, 0.003)
    samples = interpolate(coarse.vertices, coarse.triangles[owners], weights)
    assert (Surface(fine.vertices, fine.triangles, 0.003).closest(samples).distance > 0.001).mean() < 0.002


def test_a_mesh_that_is_split_at_every_edge_gets_no_cracks(ball):
    soup = Mesh.from_faces(ball.vertices[ball.corners], np.arange(len(ball.corners)).reshape(-1, 3))
    fewer = evenly(soup, 2000)
    assert_closed(fewer)
    assert areas(fewer).sum() == pytest.approx(4 * np.pi, rel=0.01)


def test_borders_holes_groups_and_materials_keep_their_outlines():
    vertices, quads = grid(81)
    x, y, _ = vertices[quads].mean(1).T
    sheet = replace(
        Mesh.from_faces(vertices, quads),
        groups=("west", "east"),
        face_groups=(x > 20).astype(int),
        materials=(Material(name="south"), Material(name="north")),
        face_materials=(y > 60).astype(int),
    ).with_faces((np.abs(x - 45) > 10) | (np.abs(y - 30) > 10))
    fewer = evenly(sheet, 600)
    assert len(fewer.triangles) <= 600 and (fewer.groups, fewer.materials) == (sheet.groups, sheet.materials)
    assert (fewer.corner_uvs == -1).all()
    assert np.bincount(fewer.face_groups, areas(fewer)) == pytest.approx([1600, 4400], rel=0.002)
    assert np.bincount(fewer.face_materials, areas(fewer)) == pytest.approx([4400, 1600], rel=0.002)


def test_a_line_painted_in_vertex_colours_survives():
    vertices, quads = grid(81)
    colours = np.where(np.abs(vertices[:, :1] - 40) <= 1, 0.0, np.ones(3))
    fewer = evenly(Mesh.from_faces(vertices, triangulated(quads), colours=colours), 2500)
    found = Surface(fewer.vertices, fewer.triangles, 0.5).closest(vertices)
    shown = (fewer.colours[fewer.triangles[found.triangle], 0] * found.weights).sum(1)
    assert np.abs(shown - colours[:, 0]).mean() < 0.005


def test_small_pieces_stay_recognisable(ball):
    vertices, triangles = sphere(300)
    beads = [Mesh.from_faces(0.02 * vertices + (0.1 * n, 0, 0), triangles, group=f"bead{n}") for n in range(6)]
    fewer = evenly(join([ball, *beads]), 2000)
    assert_closed(fewer)
    assert (np.bincount(fewer.face_groups, areas(fewer))[1:] > 0.75 * 4 * np.pi * 0.02**2).all()
    assert len(fewer.groups) == 7


def test_loose_flakes_and_broken_triangles_give_way_to_the_surface(ball):
    random = np.random.default_rng(0)
    flakes = (random.uniform(2, 3, (4000, 1, 3)) + random.normal(0, 0.002, (4000, 3, 3))).reshape(-1, 3)
    tangle = np.vstack([np.arange(12_000).reshape(-1, 3), [(0, 0, 1), (0, 1, 2), (0, 1, 5), (1, 0, 8)]])
    fewer = evenly(join([ball, Mesh.from_faces(flakes, tangle, group="dust")]), 3000)
    assert len(fewer.triangles) <= 3000
    assert areas(fewer)[fewer.faces_of("default")].sum() == pytest.approx(4 * np.pi, rel=0.01)


def shuffled(mesh):
    random = np.random.default_rng(0)
    order = random.permutation(len(mesh.vertices))
    return Mesh.from_faces(mesh.vertices[order], random.permutation(np.argsort(order)[mesh.triangles]))


def test_what_lies_together_is_stored_together_with_one_run_for_each_material(ball):
    jumble = shuffled(ball)
    halves = (centres(jumble)[:, 2] > 0).astype(int)
    fewer = evenly(replace(jumble, materials=(Material(name="a"), Material(name="b")), face_materials=halves), 15_000)
    assert np.count_nonzero(np.diff(fewer.face_materials)) == 1
    for places in (centres(fewer), fewer.vertices):  # two at random are 1.33 apart
        assert np.linalg.norm(np.diff(places, axis=0), axis=1).mean() < 0.15


@pytest.mark.parametrize(
    "look", [{"opacity": 0.5}, {"texture": Texture.from_pixels("strands", np.full((2, 2, 4), 99, np.uint8))}]
)
def test_see_through_layers_stay_in_the_order_in_which_they_are_blended(ball, look):
    layers = join([ball.moved(radius * ball.vertices) for radius in (1, 1.01, 1.02)])
    fewer = evenly(replace(layers, materials=(Material(name="hair", **look),)), 6000)
    layer = np.rint(100 * np.linalg.norm(fewer.vertices[fewer.triangles[:, 0]], axis=1))
    assert set(layer) == {100, 101, 102} and (np.diff(layer) >= 0).all()
