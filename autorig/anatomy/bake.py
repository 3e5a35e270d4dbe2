"""Carries the input's colour onto the fitted template's UVs."""

import numpy as np
from scipy import ndimage

from autorig.arrays import Flags, Floats, Integers, Pixels
from autorig.fit.scan import Places, Scan
from autorig.mesh.colour import colours_at, interpolate
from autorig.mesh.fields import smoothstep
from autorig.mesh.raster import barycentric, rasterise
from autorig.mesh.record import Mesh

TEXTURE_SIZE = 1024  # holds the detail of vertex colours, or of an input's texture that is no larger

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
    uv_triangles = target.corner_uvs[target.triangle_corners]
    texel_points = np.c_[target.uvs[:, 0], 1 - target.uvs[:, 1], np.zeros(len(target.uvs))] * size
    raster = rasterise(texel_points, uv_triangles, size, size)
    texels, triangles, weights = barycentric(texel_points, uv_triangles, raster)
    corners = target.triangles.take(triangles, 0)
    painted = interpolate(paint.astype(np.float32), corners, weights)
    colours, share = painted[:, :3], painted[:, 3:]
    if len(shown := np.flatnonzero(share[:, 0] < _PAINTED_OVER)):
        scanned = _input_colours(source, scan, target, triangles[shown], weights[shown])
        colours[shown] += (1 - share[shown]) * (scanned - colours[shown])
    image = np.zeros((size * size, 3), np.uint8)
    image[texels] = (colours * 255 + 0.5).clip(0, 255)
    rows, columns = ndimage.distance_transform_cdt(raster.triangle < 0, return_distances=False, return_indices=True)
    return np.asarray(image.take(rows * size + columns, 0))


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
