"""The meshes, for one eye. Lengths are cm on a face of average size."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.mesh.easing import smoothstep
from autorig.mesh.material import Colour, Material, Texture
from autorig.mesh.normals import area_vectors, lengths, unit
from autorig.mesh.record import Mesh
from autorig.mpeg4.parts import LASHES, TEAR_LINE
from autorig.template.ball import Eyeball
from autorig.template.grid import grid_quads, polygons, ring_quads

_COLUMNS = 13  # of a strip along a lid
_OFF_BALL = 0.04  # clears the cornea when the eye turns
_SHADOW = (0.07, 0.045, 0.04)
# Up the opening from the lower lid (0) to the upper (1): rows of the shadow's two strips, and its opacity.
_SHADOW_ROWS = ((-0.08, 0.2), (0.4, 0.65, 0.88, 1.1))
_SHADOW_OPACITY = {0.0: 0.15, 0.2: 0.0, 0.45: 0.0, 0.65: 0.1, 0.85: 0.42, 1.0: 0.75}


@dataclass(frozen=True, eq=False)
class Lid:
    """Rings of a lid's vertices, each of S from the inner corner to the outer."""

    rim: Integers  # (S,) where it meets the ball
    edge: Integers  # (S,) where the lashes grow
    progress: Floats  # (S,) from 0 to 1

    def shares(self, along: Floats, count: int, *, at_edge: bool = False) -> Floats:
        """(N, count) the weights of the rig's vertices at (N,) places along it."""
        table = np.zeros((len(along), count), np.float32)
        for vertex, own in zip(self.edge if at_edge else self.rim, np.eye(len(self.rim)), strict=True):
            table[:, vertex] += np.interp(along, self.progress, own)
        return table


@dataclass(frozen=True, kw_only=True, eq=False)
class Eye:
    places: Floats  # (V, 3) of the vertices that its lids number
    upper: Lid
    lower: Lid
    ball: Eyeball
    size: float


@dataclass(frozen=True, eq=False)
class Trim:
    mesh: Mesh
    shares: Floats  # (N, V) of the eye's vertices, whose motions it takes
    swing: Floats | float = 1.0  # (N,) times those motions, in a blink


def lashes(eye: Eye, colour: Colour, *, upper: bool) -> Trim:
    """Tapering strands, which leave the lid forward and curl away from the eye."""
    count, longest, away, lid = (120, 0.6, 1, eye.upper) if upper else (28, 0.3, -1, eye.lower)
    random = np.random.default_rng(count)
    along = np.linspace(0.1 if upper else 0.25, 0.94, count) + random.normal(0, 0.004, count)
    shares = lid.shares(along, len(eye.places), at_edge=True)
    roots = shares @ eye.places
    sideways = unit(np.gradient(lid.shares(np.sort(along), len(eye.places)) @ eye.places, axis=0) * (1, 0, 0.3))
    out = unit(unit((roots - eye.ball.centre) * (1, 0, 1)) + 1.1 * eye.ball.gaze + 0.15 * sideways * along[:, None])
    out += sideways * (random.normal(0, 0.13, count) + 0.08 * np.sin(70 * along))[:, None]  # in loose clumps
    length = (longest * eye.size * np.interp(along, (0.1, 0.55, 0.8, 0.95), (0.45, 1, 1, 0.6)))[:, None]
    length *= random.uniform(0.7, 1.1, (count, 1))
    lift = np.outer(random.normal(0, 0.1, count), (0, 1, 0))
    middle = roots + 0.55 * length * (out + lift + (0, -0.12 if upper else -0.4, 0))
    tips = middle + 0.45 * length * (0.7 * out + lift + (0, 0.7 * away, 0))
    half = (0.0075 if upper else 0.0045) * eye.size * sideways
    vertices = np.stack([roots - half, roots + half, middle - 0.7 * half, middle + 0.7 * half, tips], axis=1)
    triangles = (5 * np.arange(count)[:, None, None] + np.array([[0, 1, 3], [0, 3, 2], [2, 3, 4]])).reshape(-1, 3)
    material = Material(name=LASHES, colour=colour, specular=(0.0, 0.0, 0.0), roughness=1.0, two_sided=True)
    swing = (lengths(vertices - eye.ball.centre) / lengths(roots - eye.ball.centre)[:, None]).ravel() ** (
        0.6 + 0.3 * upper
    )
    mesh = Mesh.from_faces(vertices.reshape(-1, 3), triangles, group=LASHES, material=material)
    return Trim(mesh, shares.repeat(5, 0), swing)


def shadows(eye: Eye) -> list[Trim]:
    """Clear dark strips over the ball, which stay with the lids when the eye turns."""
    material = Material(
        name="lid_shadow", colour=_SHADOW, specular=(0.0, 0.0, 0.0), roughness=1.0, texture=_shadow(), unlit=True
    )
    return [_strip(eye, rows, _OFF_BALL, material) for rows in _SHADOW_ROWS]


def wet_line(eye: Eye) -> Trim:
    """The tears between the lower lid and the ball."""
    material = Material(
        name=TEAR_LINE,
        colour=(0.7, 0.55, 0.52),
        specular=(1.0, 1.0, 1.0),
        shininess=300.0,
        roughness=0.12,
        opacity=0.25,
    )
    return _strip(eye, (-0.02, 0.045), 1.2 * _OFF_BALL, material)


def caruncle(eye: Eye, colour: Colour) -> Trim:
    """The pink mound in the inner corner, which fades into the lining at its foot."""
    ends = [
        lid.shares(np.array([along]), len(eye.places))[0] for lid in (eye.upper, eye.lower) for along in (0.02, 0.11)
    ]
    shares = np.mean(ends, axis=0)
    latitude = np.repeat(np.radians([0, 30, 60, 90]), [1, 8, 8, 8])
    turn = np.r_[0, np.tile(np.arange(8) * np.pi / 4, 3)]
    dome = np.c_[np.sin(latitude) * np.cos(turn), np.sin(latitude) * np.sin(turn), np.cos(latitude)]
    vertices = shares @ eye.places + eye.size * (dome * (0.26, 0.19, 0.06) - (0, 0, 0.14))
    radius = np.hypot(*np.meshgrid(*[np.linspace(-1, 1, 16)] * 2))
    pixels = np.dstack([np.multiply.outer(1.05 - 0.35 * radius, colour).clip(0, 1), smoothstep(radius, 0.9, 0.4)])
    texture = Texture.from_pixels("caruncle", np.rint(255 * pixels).astype(np.uint8))
    material = Material(name="caruncle", colour=colour, specular=(0.3, 0.3, 0.3), shininess=60.0, texture=texture)
    mesh = polygons(
        vertices, 0.5 + dome[:, :2] / 2, ring_quads(3, 8, closed_end=False), group=TEAR_LINE, material=material
    )
    return Trim(mesh, np.tile(shares, (len(vertices), 1)))


def _strip(eye: Eye, rows: tuple[float, ...], clearance: float, material: Material) -> Trim:
    along, heights = np.linspace(0, 1, _COLUMNS), np.array(rows)[:, None, None]
    lower, upper = (lid.shares(along, len(eye.places)) for lid in (eye.lower, eye.upper))
    places = ((lower + heights * (upper - lower)) @ eye.places).reshape(-1, 3)
    radii = eye.ball.radius_toward(places) + clearance * eye.size
    vertices = eye.ball.centre + unit(places - eye.ball.centre) * radii[:, None]
    quads = grid_quads(np.arange(len(vertices)).reshape(len(rows), _COLUMNS))
    quads = quads if area_vectors(vertices, quads[:, :3]).sum(0) @ eye.ball.gaze > 0 else quads[:, ::-1]
    uvs = np.stack(np.meshgrid(along, rows), axis=-1).reshape(-1, 2).clip(0.02, 0.98)
    shares = (lower + heights.clip(0, 1) * (upper - lower)).reshape(len(vertices), -1)
    return Trim(Mesh.from_faces(vertices, quads, uvs=uvs, group=TEAR_LINE, material=material), shares)


@cache
def _shadow() -> Texture:
    along, height = np.meshgrid(np.linspace(0, 1, 32), np.linspace(1, 0, 64))
    opacity = np.interp(height, list(_SHADOW_OPACITY), list(_SHADOW_OPACITY.values()))
    opacity = opacity ** (1 - 0.3 * smoothstep(np.abs(along - 0.5), 0.15, 0.5))  # deeper toward the corners
    pixels = np.dstack([np.broadcast_to(_SHADOW, (*height.shape, 3)), opacity])
    return Texture.from_pixels("lid_shadow", np.rint(255 * pixels).astype(np.uint8))
