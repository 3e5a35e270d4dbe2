"""Paints a made-up person. Features are placed on the template, in cm, so they follow any identity."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from autorig.arrays import Floats, Pixels
from autorig.mesh.colour import colours_at, interpolate
from autorig.mesh.easing import smoothstep
from autorig.mesh.fields import edge_distance, smooth
from autorig.mesh.normals import vertex_normals
from autorig.mesh.raster import barycentric
from autorig.mpeg4.points import Point
from autorig.synthetic.person import Person, into_hair
from autorig.synthetic.scanner import TEXTURE_SIZE, Sweep
from autorig.template.eyeball import eye_material
from autorig.template.record import Template

_PALE, _DARK = np.array([0.9, 0.72, 0.62]), np.array([0.55, 0.37, 0.27])
_IRISES = ((0.3, 0.39, 0.45), (0.33, 0.36, 0.24), (0.38, 0.25, 0.14))
_HAIR = np.array([0.25, 0.17, 0.115])
# What the skin's colour is multiplied by.
_FLUSH, _LIPS, _SHADE, _WET = (0.99, 0.86, 0.85), (0.92, 0.75, 0.79), (0.84, 0.78, 0.78), (0.95, 0.72, 0.74)


def paint(person: Person, seen: Sweep, random: np.random.Generator) -> Pixels:
    """The (size, size, 3) texture of the sweep's chart."""
    template, mesh = person.template, person.mesh
    tone = _PALE + random.uniform(0, 1) * (_DARK - _PALE)
    iris = _IRISES[random.integers(len(_IRISES))]
    texels, triangles, weights = barycentric(seen.texels, mesh.triangles, seen.raster)
    on_skin = triangles < len(template.skin.triangles)
    image = np.zeros((TEXTURE_SIZE**2, 3), np.float32)
    eyed = replace(mesh, materials=(mesh.materials[0], eye_material(iris)))
    image[texels[~on_skin]] = 0.9 * colours_at(eyed, triangles[~on_skin], weights[~on_skin])[:, :3]

    fields = np.c_[_skin(template, tone, random), template.vertices, _fields(template)].astype(np.float32)
    colours, places, (hair, lashes) = np.split(
        interpolate(fields, mesh.triangles[triangles[on_skin]], weights[on_skin]).T, [3, 6]
    )
    colours, places = colours.T.copy(), places.T
    grain = ndimage.gaussian_filter(random.standard_normal((TEXTURE_SIZE, TEXTURE_SIZE), np.float32), 0.8)
    colours *= 1 + 0.035 * grain.ravel()[texels[on_skin], None]
    _add_lashes(colours, places, lashes, grain)
    _add_brows(colours, places, template, grain)
    _add_hair(colours, places, hair, grain)
    image[texels[on_skin]] = colours
    rows, columns = ndimage.distance_transform_cdt(
        seen.raster.triangle < 0, return_distances=False, return_indices=True
    )
    return np.asarray((255 * image.clip(0, 1) + 0.5).astype(np.uint8).take(rows * TEXTURE_SIZE + columns, 0))


def _skin(template: Template, tone: Floats, random: np.random.Generator) -> Floats:
    """(V, 3) skin with its flush, lips, and the shadows that a scanner records."""
    vertices = template.vertices
    colours = tone * (1 + smooth(template.graph, random.normal(0, 0.07, (len(vertices), 1)), 10) * (0.6, 1, 1))

    def tint(factors: tuple[float, float, float], share: Floats) -> None:
        colours[:] *= 1 + share[:, None] * (np.array(factors) - 1)

    def around(point: str, radius: float) -> Floats:
        offsets = np.c_[np.abs(vertices[:, 0]), vertices[:, 1:]] - template.position(point)
        return np.asarray(np.exp(-(offsets**2).sum(1) / radius**2))

    tint(
        _FLUSH,
        0.75 * around(Point.LEFT_CHEEKBONE, 2.6)
        + 0.5 * around(Point.NOSE_TIP, 1.6)
        + 0.3 * around(Point.CHIN_FRONT, 2)
        + 0.7 * template.ears,
    )
    tint(_SHADE, 0.5 * around(Point.LEFT_UPPER_LID_FOLD, 1.3) + 0.4 * around(Point.LEFT_EYE_INNER, 1))
    tint(_LIPS, smoothstep(template.lips, 0.2, 0.95))
    tint((0.55, 0.42, 0.42), 1 - smoothstep(template.mouth.levels.astype(float), 0, 3))
    for eye in template.eyes:
        tint(_WET, 1 - smoothstep(eye.levels.astype(float), 0, 2))
    upward = vertex_normals(vertices, template.skin.triangles)[:, 1]
    nostrils = ~template.exposed * smoothstep(around(Point.LEFT_NOSTRIL_BASE, 1.6), 0.2, 0.4) * ~template.lining
    tint((0.4, 0.28, 0.27), smooth(template.graph, nostrils, 3))
    tint(_SHADE, 0.4 * smoothstep(-upward, 0.2, 1))
    return np.asarray(colours)


def _fields(template: Template) -> Floats:
    """(V, 2) how far each vertex is into the hair, and how dense the lashes are there."""
    from_ears = edge_distance(template.lengths, np.flatnonzero(template.ears > 0.5))
    hair = np.where(template.lining, -9, np.minimum(into_hair(template.vertices), from_ears - 0.9))
    lashes = np.zeros(len(hair))
    for eye in template.eyes:
        rings = template.vertices[eye.rings]
        away = np.linalg.norm(rings - rings[eye.depth], axis=2) * np.sign(eye.ring_levels)[:, None]
        along = smoothstep(eye.progress(template.vertices), 0.03, 0.35)
        upper = smoothstep(away, -0.2, -0.1) * (1 - smoothstep(away, 0.12, 0.28))
        lower = 0.35 * smoothstep(away, 0, 0.07) * (1 - smoothstep(away, 0.1, 0.22))
        lashes[eye.rings] = along * np.where(eye.lower, lower, upper)
    return np.asarray(np.c_[smooth(template.graph, hair.clip(-2, 3), 2), lashes])


def _strands(grain: Floats, across: Floats, along: Floats) -> Floats:
    """(N,) noise of about unit spread. Its features are about 2 wide in each coordinate."""
    return np.asarray(3 * ndimage.map_coordinates(grain, [across, along], order=1, mode="grid-wrap"))


def _add_lashes(colours: Floats, places: Floats, density: Floats, grain: Floats) -> None:
    near = np.flatnonzero(density > 0)
    share = density[near] * (1 + 0.2 * _strands(grain, 45 * places[near, 0], 4 * places[near, 1]))
    colours[near] += share.clip(0, 0.92)[:, None] * (0.45 * _HAIR - colours[near])


def _add_brows(colours: Floats, places: Floats, template: Template, grain: Floats) -> None:
    inner, middle, outer = (
        template.position(point) for point in (Point.LEFT_BROW_INNER, Point.LEFT_BROW_MIDDLE, Point.LEFT_BROW_OUTER)
    )
    near = np.flatnonzero((np.abs(places[:, 1] - middle[1]) < 2) & (places[:, 2] > outer[2] - 2))
    x, y = np.abs(places[near, 0]), places[near, 1]
    knots = np.array([inner, middle, outer])
    arch = np.polyval(np.polyfit(knots[:, 0], knots[:, 1] + (0.1, -0.15, -0.1), 2), x)
    along = (x - inner[0]) / (outer[0] - inner[0])
    half_width = np.interp(along, (0, 0.55, 1.05), (0.46, 0.4, 0.14))
    density = (
        smoothstep(along, -0.14, 0.12)
        * smoothstep(along, 1.08, 0.85)
        * smoothstep(np.abs(y - arch) / half_width, 1.35, 0.35)
    )
    rising = y - arch - 1.2 * (1 - np.exp(-2.5 * along))  # constant along a hair: steep by the nose, then level
    hairs = _strands(grain, 36 * rising + 300 * (places[near, 0] > 0), 5 * x)
    share = (density * (0.8 + 0.22 * hairs)).clip(0, 0.95)
    colours[near] += share[:, None] * (0.85 * _HAIR - colours[near])


def _add_hair(colours: Floats, places: Floats, depth: Floats, grain: Floats) -> None:
    """Strands run from a whorl behind the crown."""
    near = np.flatnonzero(depth > -1)
    x, y, z = (places[near] - (0.8, 0, -7.5)).T
    toward_whorl, ahead = 0.8 * y - 0.6 * z, 0.6 * y + 0.8 * z
    across, along = 10 * np.arctan2(x, ahead) + 33, 10 * np.arctan2(np.hypot(x, ahead), toward_whorl)
    across += 0.12 * _strands(grain, 0.9 * across, 0.9 * along + 500)
    fine, locks = _strands(grain, 15 * across, 1.3 * along), _strands(grain, 3.5 * across, 0.7 * along + 200)
    share = smoothstep(depth[near] + 0.13 * fine + 0.07 * locks, -0.45, 0.55)
    hair = _HAIR * (1 + 0.14 * fine + 0.12 * locks).clip(0.4, 1.7)[:, None]
    colours[near] += share[:, None] * (hair - colours[near])
