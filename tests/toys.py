"""Cartoon heads: a coarse ball with eyes that are painted, buttons, or flat behind openings. In cm."""

from dataclasses import replace

import numpy as np

from autorig.mesh.material import Material, Texture
from autorig.mesh.record import Mesh, join
from tests.simple_head import grid_faces

RADII, CENTRE = np.array([9.0, 11, 8]), np.array([0, -2.0, -5])
EYE_X, EYE_RADII = 3.3, np.array([1.3, 1.1])
SKIN = (0.95, 0.75, 0.6)


def on_ball(x, y):
    x, y = np.broadcast_arrays(np.asarray(x, float), y)
    depth = np.sqrt((1 - (x / RADII[0]) ** 2 - ((y - CENTRE[1]) / RADII[1]) ** 2).clip(0))
    return np.stack([x, y, CENTRE[2] + RADII[2] * depth], axis=-1)


CLICKS = {
    name: tuple(on_ball(x, y))
    for name, (x, y) in {
        "3.7": (4.6, 0),
        "3.12": (-4.6, 0),
        "9.3": (0, -3.5),
        "8.3": (2.3, -6.5),
        "8.4": (-2.3, -6.5),
    }.items()
}


def from_eye(x, y):
    """1 on an eye's outline."""
    return np.hypot((np.abs(x) - EYE_X) / EYE_RADII[0], y / EYE_RADII[1])


def _ball(count, texture=None):
    turn, tilt = np.meshgrid(np.linspace(-np.pi, np.pi, 2 * count + 1), np.linspace(-1.5, 1.5, count))
    directions = np.stack([np.cos(tilt) * np.sin(turn), np.sin(tilt), np.cos(tilt) * np.cos(turn)], axis=-1)
    vertices = CENTRE + RADII * directions.reshape(-1, 3)
    uvs = np.where(vertices[:, 2:] > CENTRE[2] - 1, vertices[:, :2] / 30 + 0.5, (0.5, 0.9))
    material = Material(name="skin", colour=SKIN, texture=texture)
    return Mesh.from_faces(vertices, grid_faces(*turn.shape), uvs=uvs, group="head", material=material)


def _discs(height, rows):
    """Two domes that stand `height` off the ball at their middles, and `rows` times the eye's size."""
    turn, share = np.meshgrid(np.linspace(0, -2 * np.pi, 25), np.linspace(0.01, 1, 6))
    for sign in (1, -1):
        x, y = sign * EYE_X + rows[0] * share * np.cos(turn), rows[1] * share * np.sin(turn)
        vertices = (on_ball(x, y) + height(share)[..., None] * (0, 0, 1)).reshape(-1, 3)
        yield Mesh.from_faces(
            vertices, grid_faces(*turn.shape), group="eyes", material=Material(name="ink", colour=(0, 0, 0))
        )


def painted():
    x, y = np.meshgrid(np.linspace(-15, 15, 600), np.linspace(15, -15, 600))
    away = from_eye(x, y)[..., None]
    pixels = np.select([away < 0.4, away < 0.85, away < 1], [(0, 0.2, 0.8), (1, 1, 1), (0, 0, 0)], SKIN)
    return _ball(12, Texture.from_pixels("face", np.uint8(255 * pixels)))


def buttons():
    return join([_ball(12), *_discs(lambda share: 0.5 * (1 - share**2) - 0.05, EYE_RADII)])


def inset():
    """The skin sinks into a white bowl at each eye, and an iris floats in it."""
    ball = _ball(150)
    x, y, z = ball.vertices.T
    sunk = (from_eye(x, y) < 1) & (z > 0)
    sunken = replace(ball, vertices=ball.vertices - np.outer(sunk, (0, 0, 0.9)))
    return join([sunken, *_discs(lambda share: 0 * share - 0.4, (0.7, 0.9))])
