"""Carries the input's colour onto the fitted template's UVs."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy import ndimage

from autorig.arrays import Flags, Floats, Integers, Pixels
from autorig.fit.scan import Places, Scan
from autorig.mesh.colour import colours_at, has_colour, interpolate
from autorig.mesh.easing import smoothstep
from autorig.mesh.material import Material
from autorig.mesh.normals import unit
from autorig.mesh.raster import Raster, barycentric, rasterise
from autorig.mesh.record import Mesh

TEXTURE_SIZE = 1024  # holds the detail of vertex colours, or of an input's texture that is no larger
GRAINED = 0.15  # a share of paint from which skin has all our pores

_GRAIN = 0.03
_MAP_SIZE = 512
_PLAIN_MAPS = {"normal_map": (0.5, 0.5, 1.0), "surface_map": (1.0, 0.6, 0.0), "occlusion_map": (1.0, 1.0, 1.0)}
_UV_TOLERANCE = 1.5 / 2048  # a texel and a half: UVs that stray farther within a triangle have crossed a seam
_PAINTED_OVER = 0.999  # a share of paint under which the input would change no 8-bit value


def coverage(places: Places, normals: Floats) -> Floats:
    """(N,) 1 where the scan has a surface for a point with these (N, 3) normals, 0 where it has none."""
    near = 1 - smoothstep(places.distances, 0.25, 0.6)
    return near * np.maximum(
        smoothstep((places.normals * normals).sum(1), -0.4, 0.1), 1 - smoothstep(places.distances, 0.1, 0.25)
    )


def bake_texture(source: Mesh, scan: Scan, target: Mesh, paint: Floats, size: int) -> Pixels:
    """A (size, size, 3) texture for `target`, whose vertices lie on the scan.

    `paint` is (V, 4): a colour for each vertex, and the share of it that replaces the input's.
    Texels outside the UV islands take the nearest island's colour, so that no seam shows.
    """
    raster, texels, triangles, weights = covered_texels(target, size)
    painted = interpolate(paint.astype(np.float32), target.triangles.take(triangles, 0), weights)
    colours, share = painted[:, :3], painted[:, 3:]
    if len(shown := np.flatnonzero(share[:, 0] < _PAINTED_OVER)):
        scanned = _input_colours(source, scan, target, triangles[shown], weights[shown])
        colours[shown] += (1 - share[shown]) * (scanned - colours[shown])
    if has_colour(source):  # flat paint beside scanned skin looks like a blur
        colours *= 1 + _GRAIN * _grain(size)[texels, None] * (share / GRAINED).clip(0, 1)
    return _spread(raster, texels, colours)


def bake_maps(source: Mesh, scan: Scan, target: Mesh, paint: Floats, look: Material) -> dict[str, Pixels]:
    """The input's normal, surface and occlusion maps that `look` has, for `target`. Painted skin is smooth."""
    if not (names := [name for name in _PLAIN_MAPS if name in look.maps]):
        return {}
    raster, texels, triangles, weights = covered_texels(target, _MAP_SIZE)
    places = scan.places(interpolate(target.vertices, target.triangles[triangles], weights))
    rows = source.corner_uvs[source.triangle_corners[places.triangles]]
    materials = np.where(rows.min(1) < 0, -1, source.face_materials[source.triangle_faces[places.triangles]])
    uvs, share = interpolate(source.uvs, rows, places.weights), interpolate(paint, target.triangles[triangles], weights)
    images = {}
    for name in names:
        values = np.tile(_PLAIN_MAPS[name], (len(uvs), 1))
        for index, material in enumerate(source.materials):
            if image := material.maps.get(name):
                values[materials == index] = replace(material, texture=image).sample(uvs[materials == index])[:, :3]
        if name == "normal_map":
            slopes = np.einsum("nk,nkd->nd", values[:, :2] - 0.5, uv_axes(source, places.triangles))
            values[:, :2] = np.einsum("nd,nkd->nk", slopes, uv_axes(target, triangles)) + 0.5
        images[name] = _spread(raster, texels, values + share[:, 3:] * (_PLAIN_MAPS[name] - values))
    return images


@cache
def _grain(size: int) -> Floats:
    """(size * size,) pores and fine lines, of spread 1."""
    noise = ndimage.gaussian_filter(np.random.default_rng(0).standard_normal((size, size), np.float32), (1, 1.6))
    return np.asarray(noise.ravel() / noise.std())


def uv_axes(mesh: Mesh, triangles: Integers) -> Floats:
    """(N, 2, 3) unit vectors in these triangles, along rising u and square to that towards rising v."""
    corners, uvs = mesh.vertices[mesh.triangles[triangles]], mesh.uvs[mesh.corner_uvs[mesh.triangle_corners[triangles]]]
    sides, steps = corners[:, 1:] - corners[:, :1], uvs[:, 1:] - uvs[:, :1]
    turn = np.sign(np.linalg.det(steps))[:, None]
    along = unit(turn * (sides[:, 0] * steps[:, 1, 1:] - sides[:, 1] * steps[:, 0, 1:]))
    return np.stack([along, turn * np.cross(unit(np.cross(sides[:, 0], sides[:, 1])), along)], axis=1)


def covered_texels(target: Mesh, size: int) -> tuple[Raster, Integers, Integers, Floats]:
    """The N texels that the target's UVs cover: their numbers, their triangles and their (N, 3) weights."""
    uv_triangles = target.corner_uvs[target.triangle_corners]
    points = np.c_[target.uvs[:, 0], 1 - target.uvs[:, 1], np.zeros(len(target.uvs))] * size
    raster = rasterise(points, uv_triangles, size, size)
    return raster, *barycentric(points, uv_triangles, raster)


def _spread(raster: Raster, texels: Integers, values: Floats) -> Pixels:
    image = np.zeros((raster.triangle.size, 3), np.uint8)
    image[texels] = (values * 255 + 0.5).clip(0, 255)
    rows, columns = ndimage.distance_transform_cdt(raster.triangle < 0, return_distances=False, return_indices=True)
    return np.asarray(image.take(rows * len(raster.triangle) + columns, 0))


def _input_colours(source: Mesh, scan: Scan, target: Mesh, triangles: Integers, weights: Floats) -> Floats:
    """(N, 3) at places on the target. Where a whole triangle maps plainly into one texture, no search is needed."""
    colours = np.zeros((len(triangles), 3), np.float32)
    searched = np.ones(len(triangles), bool)
    if len(source.uvs):
        uvs, materials, plain = _plain_triangles(source, scan, target)
        for index, material in enumerate(source.materials):
            chosen = np.flatnonzero((plain & (materials == index))[triangles])
            if material.texture and not material.tinted and len(chosen):
                corners = target.triangles.take(triangles[chosen], 0)
                colours[chosen] = material.sample(interpolate(uvs, corners, weights[chosen]))[:, :3]
                searched[chosen] = False
    points = interpolate(target.vertices, target.triangles[triangles[searched]], weights[searched])
    places = scan.places(points)
    colours[searched] = colours_at(source, places.triangles, places.weights)[:, :3]
    return colours


def _plain_triangles(source: Mesh, scan: Scan, target: Mesh) -> tuple[Floats, Integers, Flags]:
    """The input's (V, 2) UVs at the target's vertices, each triangle's material, and whether it crosses no seam."""
    count = len(target.vertices)
    places = scan.places(np.vstack([target.vertices, target.vertices[target.triangles].mean(1)]))
    rows = source.corner_uvs[source.triangle_corners[places.triangles]]
    uvs = interpolate(source.uvs, rows, places.weights).astype(np.float32)
    materials = np.where(rows.min(1) < 0, -1, source.face_materials[source.triangle_faces[places.triangles]])
    strayed = np.linalg.norm(uvs[target.triangles].mean(1) - uvs[count:], axis=1)
    plain = (strayed < _UV_TOLERANCE) & (materials[target.triangles] == materials[count:, None]).all(1)
    return uvs[:count], materials[count:], np.asarray(plain)
