"""Primitives and materials as today's viewers want them, for GLB and USDZ."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from autorig.arrays import Floats, Integers
from autorig.formats.exports.normals import UNIT
from autorig.mesh.material import GLASS, Material
from autorig.mesh.normals import sum_at_vertices, unit
from autorig.mesh.raster import rasterise
from autorig.mesh.record import Mesh
from autorig.mesh.topology import proper_triangles, touching

_ANY_AXIS = np.array([1, 2**0.5, np.pi], np.float32)  # no normal lies along this, in practice
_TILED_CLEAR = 0.01  # of an image that is tiled: fewer clear texels are strays


@dataclass(frozen=True, eq=False)
class Primitive:
    """Triangles of one material with one UV for a vertex: a mesh's vertex stands here once for each of its UVs."""

    material: Material
    vertices: Integers  # (N,) into the mesh's
    uvs: Floats | None  # (N, 2)
    triangles: Integers  # (T, 3) into `vertices`

    @property
    def shows_colours(self) -> bool:
        """Whether vertex colours count, if the mesh has any."""
        return self.uvs is None or self.material.texture is None or self.material.tinted

    def pick(self, vertices: Integers, values: Floats) -> Floats:
        """(N, 3) of the (K, 3) values at the mesh's (K,) ascending vertices, and zero at others."""
        rows = np.searchsorted(vertices, self.vertices)
        rows[np.append(vertices, -1)[rows] != self.vertices] = len(vertices)
        return np.asarray(np.vstack([values, np.zeros(3)])[rows])


def primitives(mesh: Mesh) -> Iterator[Primitive]:
    """Polygons without UVs get a primitive of their own, without the material's textures."""
    triangles, corner_uvs = mesh.triangles, mesh.by_triangle(mesh.corner_uvs)
    proper = proper_triangles(triangles)
    kinds = 2 * mesh.face_materials[mesh.triangle_faces] + ~touching(mesh.triangle_corners, mesh.corner_uvs < 0)
    for kind in np.flatnonzero(np.bincount(kinds.compress(proper))):
        index, mapped = divmod(int(kind), 2)
        chosen = np.flatnonzero(proper & (kinds == kind))
        keys = triangles.take(chosen, 0).astype(np.int64) << 32 | (corner_uvs.take(chosen, 0) if mapped else 0)
        distinct, corners = np.unique(keys.ravel(), return_inverse=True)
        uvs = mesh.uvs[distinct & 0xFFFFFFFF] if mapped else None
        yield Primitive(mesh.materials[index], distinct >> 32, uvs, corners.reshape(-1, 3))


def roughness(material: Material) -> float:
    """Its own, or that which gives as wide a highlight as its Phong exponent."""
    if material.roughness is not None:
        return material.roughness
    return float((2 / (max(float(material.shininess), 0) + 2)) ** 0.25)


def own_alpha(material: Material) -> float:
    """The opacity, less what transmission takes away."""
    return float(np.clip(material.opacity / (1 - GLASS * material.transmission), 0, 1))


def has_clear_texels(part: Primitive) -> bool:
    """Whether the UVs reach a texel that is not opaque. Those at an island's very edge do not count."""
    if part.material.texture is None or part.uvs is None or (alpha := part.material.texture.alpha) is None:
        return False
    clear = alpha < 255
    corners = part.uvs[part.triangles]
    corners = (corners - np.floor(corners.mean(1, keepdims=True))).reshape(-1, 2)
    if not clear.any() or np.abs(corners - 0.5).max() > 1 or part.material.wrap != ("repeat", "repeat"):
        return bool(clear.any() and (part.material.sample(part.uvs)[:, 3].min() < 1 or clear.mean() > _TILED_CLEAR))
    height, width = clear.shape
    points = np.c_[corners[:, 0] * width, (1 - corners[:, 1]) * height, np.zeros(len(corners))]
    reached = rasterise(points, np.arange(len(points)).reshape(-1, 3), width, height).triangle >= 0
    inner = ndimage.minimum_filter(reached, 3)
    return bool(clear[inner if inner.any() else reached].any())


def tangents(part: Primitive, vertices: Floats, normals: Floats) -> Floats:
    """(N, 4) unit vectors along rising u and their handedness, for a part's (N, 3) vertices and normals."""
    assert part.uvs is not None
    sides, steps = (values[part.triangles[:, 1:]] - values[part.triangles[:, :1]] for values in (vertices, part.uvs))
    turn = np.sign(steps[:, 0, 0] * steps[:, 1, 1] - steps[:, 1, 0] * steps[:, 0, 1])[:, None]
    along_u = unit(turn * (sides[:, 0] * steps[:, 1, 1:] - sides[:, 1] * steps[:, 0, 1:]))
    sums = sum_at_vertices(np.c_[along_u, turn], part.triangles, len(vertices))
    tangent = unit(sums[:, :3] - normals * (sums[:, :3] * normals).sum(1, keepdims=True))
    lost = np.linalg.norm(tangent, axis=1) < UNIT
    tangent[lost] = unit(np.cross(normals[lost], _ANY_AXIS))
    return np.column_stack([tangent, np.where(sums[:, 3] < 0, -1, 1)])
