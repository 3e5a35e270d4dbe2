from dataclasses import replace

import numpy as np
import pytest

from autorig.mesh.material import Material, Texture
from autorig.mesh.record import Mesh, join
from autorig.render.picture import View, project, render
from autorig.template.eyeball import eyeball

FRONT = View(np.zeros(3), 4.0)
RED, BLUE = Material(name="red", colour=(0.8, 0, 0)), Material(name="blue", colour=(0, 0, 0.8))
WHITE = Material(name="white", specular=(0, 0, 0))


def card(material, *, half=1.0, at=(0, 0, 0), colours=None):
    square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float)
    uvs = (square[:, :2] + 1) / 2
    return Mesh.from_faces(square * half + at, np.array([[0, 1, 2, 3]]), uvs=uvs, material=material, colours=colours)


def ball(material=WHITE):
    return replace(eyeball().mesh, materials=(material,))


def picture(mesh, view=FRONT, size=64):
    return render(mesh, view, size).astype(int)


def test_projection_keeps_y_up_and_turns_the_camera_toward_x_and_upward():
    assert project(np.array([[1.0, 1, 1]]), FRONT, 64)[0] == pytest.approx((48, 16, 16))
    assert project(np.array([[1.0, 0, 0]]), View(np.zeros(3), 4, yaw=90), 64)[0] == pytest.approx((32, 32, 16))
    assert project(np.array([[0, 1.0, 0]]), View(np.zeros(3), 4, pitch=90), 64)[0] == pytest.approx((32, 32, 16))


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearer_surface_wins(order):
    pixels = picture(join([card(RED, half=0.5, at=(0, 0, 0.1)), card(BLUE)][::order]))
    assert pixels[32, 32].argmax() == 0
    assert pixels[32, 19].argmax() == 2


def test_a_texture_is_upright_and_keeps_its_colours():
    texels = np.kron([[(200, 0, 0), (0, 200, 0)], [(0, 0, 200), (120, 120, 120)]], np.ones((8, 8, 1))).astype(np.uint8)
    pixels = picture(card(Material(name="map", texture=Texture.from_pixels("map", texels))))
    assert pixels[24:41:16, 24:41:16] == pytest.approx(texels[::8, ::8], abs=20)


def test_a_fine_texture_does_not_alias():
    checks = np.repeat((np.indices((512, 512)).sum(0) % 2 * 255).astype(np.uint8)[..., None], 3, axis=2)
    pixels = picture(card(Material(name="map", texture=Texture.from_pixels("map", checks)), half=1.07))
    assert np.ptp(pixels[20:44, 20:44, 0]) < 5


def test_vertex_colours_blend():
    pixels = picture(card(WHITE, colours=np.array([(0, 0, 0), (0.9, 0, 0), (0.9, 0, 0), (0, 0, 0)])))
    assert (np.diff(pixels[32, 17:47, 0]) > 0).all()


def test_an_edge_through_a_pixel_is_blended():
    row = picture(card(RED, at=(1 / 32, 0, 0)))[32, 47:50, 0]
    assert row[1] == pytest.approx((row[0] + row[2]) / 2, abs=3)


def test_winding_unit_and_split_vertices_change_nothing():
    mesh = ball()
    soup = Mesh.from_faces(
        mesh.vertices[mesh.triangles.ravel()], np.arange(mesh.triangles.size).reshape(-1, 3), material=WHITE
    )
    inside_out = Mesh.from_faces(mesh.vertices, mesh.triangles[:, ::-1], material=WHITE)
    far = picture(mesh.moved(mesh.vertices * 1e-3 + 50), View(np.full(3, 50.0), 4e-3))
    for other in (picture(soup), picture(inside_out), far):
        assert np.abs(other - picture(mesh)).max() <= 4


def test_coincident_vertices_that_face_apart_keep_their_own_normals():
    def fold(gap):
        profile = [(1, 0.3), (0.2, 0.3), (gap, -0.5), (-gap, -0.5), (-0.2, 0.3), (-1, 0.3)]
        vertices = np.array([(x, y, z) for y, z in profile for x in (-1, 1)], float)
        return Mesh.from_faces(vertices, np.array([0, 2, 3, 1]) + np.array([[0], [2], [6], [8]]), material=WHITE)

    assert np.abs(picture(fold(0)) - picture(fold(1e-5))).max() <= 1


def test_clear_layers_blend_nearest_first_and_hide_behind_solid_ones():
    red, blue = replace(RED, opacity=0.5), replace(BLUE, opacity=0.5)
    black = card(Material(name="black", colour=(0, 0, 0), specular=(0, 0, 0)))
    pixels = picture(join([card(red, at=(0, 0, 0.2)), black, card(blue, at=(0, 0, 0.1))]))[18:46, 18:46]
    assert pixels[..., 0] == pytest.approx(2 * pixels[..., 2], abs=3)
    assert np.ptp(pixels[..., 0]) <= 1
    assert (picture(join([black, card(red, at=(0, 0, -1))])) == picture(black)).all()


def test_a_clear_part_of_a_texture_is_a_hole():
    texels = np.full((16, 16, 4), (200, 0, 0, 255), np.uint8)
    texels[:, 8:, 3] = 0
    lashes = card(Material(name="lashes", specular=(1, 1, 1), texture=Texture.from_pixels("map", texels)), at=(0, 0, 1))
    pixels = picture(join([card(BLUE), lashes]))
    assert pixels[32, 24].argmax() == 0
    assert (pixels[32, 40] == picture(card(BLUE))[32, 40]).all()


def test_gloss_gives_a_small_glint_even_on_a_clear_shell():
    dark = Material(name="dark", colour=(0.1, 0.1, 0.1), specular=(0, 0, 0))
    shell = ball(Material(name="shell", opacity=0, specular=(1, 1, 1), shininess=150))
    assert picture(ball(dark)).max() < 120
    bright = picture(join([ball(dark), shell.moved(shell.vertices * 1.02)]), size=128).min(2) > 180
    assert 0 < bright.sum() < 30


def test_a_hollow_darkens_with_depth():
    wall = [card(WHITE, at=(1.3 * x, 1.3 * y, 0)) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
    floors = [picture(join([*wall, card(WHITE, at=(0, 0, -depth))]))[32, 32, 0] for depth in (0.01, 0.5, 3)]
    assert floors[0] > floors[1] > floors[2]
    assert floors[2] < 0.45 * floors[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [1, 33])
@pytest.mark.parametrize("material", [RED, replace(RED, opacity=0.5)])
def test_a_mesh_out_of_view_or_without_area_leaves_the_backdrop(material, size):
    away, point = render(card(material, at=(9, 0, 0)), FRONT, size), render(card(material, half=0), FRONT, size)
    assert away.shape == (size, size, 3)
    assert away.dtype == np.uint8
    assert (away == point).all()
