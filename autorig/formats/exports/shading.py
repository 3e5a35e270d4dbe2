"""Normals and materials as today's viewers want them, for GLB and USDZ."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage, sparse

from autorig.arrays import Floats, Integers
from autorig.formats.exports.morph_targets import Target
from autorig.mesh.material import GLASS, Material
from autorig.mesh.normals import seam_owners, unit
from autorig.mesh.raster import rasterise
from autorig.mesh.record import Mesh

_ANY_AXIS = np.array([1, 2**0.5, np.pi], np.float32)  # only a zero vector has no part along this, in practice
_UNIT = 0.999  # a normal that is shorter had no direction to be scaled along
_TILED_CLEAR = 0.01  # of an image that is tiled: fewer clear texels are strays
_UNSEEN = 0.02  # a change of a unit normal, about a degree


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
    triangles, corner_uvs = mesh.triangles, mesh.corner_uvs[mesh.triangle_corners]
    proper = (triangles != np.roll(triangles, 1, axis=1)).all(1)
    kinds = 2 * mesh.face_materials[mesh.triangle_faces] + (corner_uvs >= 0).all(1)
    for kind in np.unique(kinds[proper]):
        index, mapped = divmod(int(kind), 2)
        chosen = np.flatnonzero(proper & (kinds == kind))
        keys = triangles[chosen].astype(np.int64) << 32 | (corner_uvs[chosen] if mapped else 0)
        distinct, corners = np.unique(keys.ravel(), return_inverse=True)
        uvs = mesh.uvs[distinct & 0xFFFFFFFF] if mapped else None
        yield Primitive(mesh.materials[index], distinct >> 32, uvs, corners.reshape(-1, 3))


class Normals:
    """Smooth normals, weighted by area and shared by the copies of a vertex along a seam.

    Arrays with the axis first, in single precision, make a hundred targets quick.
    """

    def __init__(self, mesh: Mesh) -> None:
        self._corners = np.ascontiguousarray(mesh.triangles.T)
        self._owners = seam_owners(mesh.vertices, mesh.triangles)
        places = np.ascontiguousarray(mesh.vertices.T)
        self._sides = [
            (places.take(self._corners[corner], 1) - places.take(self._corners[0], 1)).astype(np.float32)
            for corner in (1, 2)
        ]
        self._areas = _cross(*self._sides)
        self._corner_owners = self._owners[mesh.triangles].astype(np.int32)
        self._sums = _sum_at(self._corner_owners, self._areas, len(mesh.vertices))
        self.rest: Floats = unit(self._sums)[self._owners]  # (V, 3)
        self.rest[np.linalg.norm(self.rest, axis=1) < _UNIT] = (0, 0, 1)  # on polygons without area

    def change(self, target: Target) -> tuple[Integers, Floats]:
        """The (N,) ascending vertices whose normals a target turns visibly, and their (N, 3) changes."""
        count = len(self.rest)
        moved, offsets = np.zeros(count, bool), np.zeros((3, count), np.float32)
        moved[target.vertices], offsets[:, target.vertices] = True, target.offsets.T
        first, second, third = self._corners
        touched = np.flatnonzero(moved.take(first) | moved.take(second) | moved.take(third))
        origin, *ends = (offsets.take(corner.take(touched), 1) for corner in self._corners)
        sides = [side.take(touched, 1) + end - origin for side, end in zip(self._sides, ends, strict=True)]
        growth = _sum_at(self._corner_owners.take(touched, 0), _cross(*sides) - self._areas.take(touched, 1), count)
        near = np.flatnonzero((growth @ _ANY_AXIS).take(self._owners))
        owners = self._owners.take(near)
        sums = self._sums.take(owners, 0) + growth.take(owners, 0)
        lengths = np.sqrt(np.einsum("na,na->n", sums, sums))
        changes = sums / np.maximum(lengths, 1e-30)[:, None] - self.rest.take(near, 0)
        seen = np.flatnonzero((np.einsum("na,na->n", changes, changes) > _UNSEEN**2) & (lengths > 1e-12))
        return near.take(seen), changes.take(seen, 0)


def _sum_at(triangles: Integers, values: Floats, count: int) -> Floats:
    """(count, 3) sums of (3, T) values over the (T, 3) triangles at each vertex."""
    starts = np.arange(0, triangles.size + 1, 3, dtype=np.int32)
    spread = sparse.csc_array((np.ones(triangles.size, np.float32), triangles.ravel(), starts), (count, len(triangles)))
    return np.asarray(spread @ values.T)


def _cross(first: Floats, second: Floats) -> Floats:
    """Of (3, N) vectors."""
    return np.stack([first[a] * second[b] - first[b] * second[a] for a, b in ((1, 2), (2, 0), (0, 1))])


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
    if part.material.texture is None or part.uvs is None:
        return False
    with Image.open(io.BytesIO(part.material.texture.data)) as image:
        if not image.has_transparency_data:
            return False
    clear = part.material.texture.pixels[..., 3] < 255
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
    sums = _sum_at(part.triangles, np.c_[along_u, turn].T, len(vertices))
    tangent = unit(sums[:, :3] - normals * (sums[:, :3] * normals).sum(1, keepdims=True))
    lost = np.linalg.norm(tangent, axis=1) < _UNIT
    tangent[lost] = unit(np.cross(normals[lost], _ANY_AXIS))
    return np.column_stack([tangent, np.where(sums[:, 3] < 0, -1, 1)])
