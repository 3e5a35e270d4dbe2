"""An eyeball of radius 1 about the origin, gazing along +z. The iris is painted on the cornea, so it is opaque."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.material import Colour, Material, Texture
from autorig.mesh.point import SurfacePoint
from autorig.mesh.record import Mesh
from autorig.template.ball import front_height
from autorig.template.eye_texture import IRIS_SHARE, PUPIL_SHARE, paint_eye
from autorig.template.grid import polygons, ring_quads

IRIS_RADIUS = 0.48
PUPIL_RADIUS = IRIS_RADIUS * PUPIL_SHARE
SCLERA: Colour = (0.9, 0.86, 0.825)

_BROWN: Colour = (0.36, 0.24, 0.15)
_AROUND = 36
_SCLERA_DEGREES = (32, 35.5, 40, 46, 53, 61, 70, 80, 90, 102, 116, 132, 148, 164)  # from the gaze
_PAINTED_DEGREES = 102  # the texture's rim is this far back, and is drawn out over the rest
_USUAL_DILATION = 0.25  # a straight path meets the curved cornea again at this widening


@dataclass(frozen=True, eq=False)
class EyeballMesh:
    mesh: Mesh
    pupil: SurfacePoint  # the front pole
    dilation: Floats  # (V, 3) the motion that widens the pupil's diameter by one unit of length


@cache
def eyeball() -> EyeballMesh:
    """A closed surface in the group "eye", with a brown iris."""
    iris = np.concatenate([np.linspace(0, PUPIL_RADIUS, 4)[:-1], np.linspace(PUPIL_RADIUS, IRIS_RADIUS, 7)])
    latitudes = np.concatenate([np.arcsin(iris), np.radians([*_SCLERA_DEGREES, 180])])
    rings = len(latitudes) - 2
    latitude = np.repeat(latitudes, [1, *[_AROUND] * rings, 1])
    turn = np.concatenate([[0], np.tile(np.arange(_AROUND) * 2 * np.pi / _AROUND, rings), [0]])
    outward = np.stack([np.cos(turn), np.sin(turn)], axis=1)
    radial, front = np.sin(latitude), latitude < np.pi / 2
    vertices = np.column_stack([outward * radial[:, None], np.where(front, front_height(radial), np.cos(latitude))])

    reach = np.interp(latitude, (np.arcsin(IRIS_RADIUS), np.radians(_PAINTED_DEGREES)), (IRIS_SHARE, 0.98))
    reach = np.where(front & (radial < IRIS_RADIUS), radial / IRIS_RADIUS * IRIS_SHARE, reach)
    uvs = 0.5 + 0.5 * outward * reach[:, None]

    slide = np.where(front, np.interp(radial, (0, PUPIL_RADIUS, IRIS_RADIUS), (0, 0.5, 0)), 0)
    sink = (front_height(radial + _USUAL_DILATION * slide) - front_height(radial)) / _USUAL_DILATION
    mesh = polygons(vertices, uvs, ring_quads(rings, _AROUND), group="eye", material=eye_material(_BROWN))
    return EyeballMesh(
        _with_plain_back(mesh), SurfacePoint((0,), (1.0,)), np.column_stack([outward * slide[:, None], sink])
    )


def eye_material(iris: Colour, sclera: Colour = SCLERA) -> Material:
    """The glossy material "eye". Its iris averages to the given colour."""
    texture = Texture.from_pixels("eye", paint_eye(iris, sclera), "jpg")
    return Material(
        name="eye", colour=sclera, specular=(0.85, 0.85, 0.85), shininess=160.0, roughness=0.2, texture=texture
    )


def _with_plain_back(mesh: Mesh) -> Mesh:
    """Give each triangle at the back pole one UV, or it would stretch across the texture and show the iris."""
    corner_uvs = mesh.corner_uvs.copy()
    fan = corner_uvs[-3 * _AROUND :].reshape(-1, 3)
    fan[:] = fan.min(1, keepdims=True)
    return replace(mesh, corner_uvs=corner_uvs)
