from dataclasses import replace

import numpy as np
import pytest

from autorig.mesh.colour import colours_at, has_colour
from autorig.mesh.material import Material, Texture
from autorig.mesh.record import Mesh

PIXELS = np.array([[(255, 0, 0, 255), (0, 255, 0, 255)], [(0, 0, 255, 51), (0, 0, 0, 255)]], np.uint8)
PAINTED = Material(name="painted", colour=(0.1, 0.2, 0.3), texture=Texture.from_pixels("paint", PIXELS))
PLAIN = Mesh.from_faces(np.eye(3), [(0, 1, 2)])


def at_corners(mesh):
    return colours_at(mesh, np.zeros(3, int), np.eye(3))


@pytest.mark.parametrize("tile", [(0, 0), (3, -2)])
def test_a_texture_is_read_with_v_upward_in_any_tile(tile):
    uvs = np.add([(0.25, 0.75), (0.75, 0.75), (0.25, 0.25)], tile)
    mesh = Mesh.from_faces(np.eye(3), [(0, 1, 2)], uvs=uvs, material=PAINTED, colours=np.ones((3, 3)))
    assert at_corners(mesh) == pytest.approx(np.array([(1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 0.2)]))
    assert has_colour(mesh)


def test_without_uvs_the_materials_colour_shows():
    mesh = replace(PLAIN, materials=(PAINTED,))
    assert at_corners(mesh)[0] == pytest.approx((0.1, 0.2, 0.3, 1))
    assert not has_colour(mesh)


def test_vertex_colours_blend_and_count_only_if_they_vary():
    mesh = replace(PLAIN, colours=np.eye(3))
    assert colours_at(mesh, np.array([0]), np.array([(0.5, 0.3, 0.2)]))[0] == pytest.approx((0.5, 0.3, 0.2, 1))
    assert has_colour(mesh) and not has_colour(replace(PLAIN, colours=np.full((3, 3), 0.5)))
