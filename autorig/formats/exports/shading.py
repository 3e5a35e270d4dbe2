"""Normals and materials as today's viewers want them, for GLB and USDZ."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import sparse

from autorig.arrays import Floats, Integers
from autorig.formats.exports.morph_targets import Target
from autorig.mesh.material import Material
from autorig.mesh.normals import unit, vertex_normals
from autorig.mesh.record import Mesh

_CREASE = 0.5  # the cosine beyond which two copies of a vertex are not one surface, as on touching lips
_ANY_AXIS = np.array([1, 2**0.5, np.pi], np.float32)  # only a zero vector has no part along this, in practice
_UNIT = 0.999  # a normal that is shorter had no direction to be scaled along
_UNSEEN = 0.02  # a change of a unit normal, about a degree


@dataclass(frozen=True, eq=False)
class Primitive:
    """Triangles of one material with one UV for a vertex: a mesh's vertex stands here once for each of its UVs."""

    material: Material
    vertices: Integers  # (N,) ascending, into the mesh's
    uvs: Floats | None  # (N, 2)
    triangles: Integers  # (T, 3) into `vertices`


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
        self._owners = _seam_owners(mesh)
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


def _seam_owners(mesh: Mesh) -> Integers:
    """(V,) one vertex that stands for all those at the same place on the same surface."""
    normals = vertex_normals(mesh.vertices, mesh.triangles)
    places = np.ascontiguousarray(mesh.vertices + 0.0, np.float64).view(np.uint64)
    mixed = places ^ places >> np.uint64(29)
    _, place = np.unique(mixed @ np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 1], np.uint64), return_inverse=True)
    shared = np.stack([np.bincount(place, column) for column in normals.T], axis=1, dtype=np.float64)[place]
    smooth = np.flatnonzero((unit(shared - normals) * normals).sum(1) > _CREASE)
    owners, standing = np.arange(len(place)), np.zeros(len(place), np.int64)
    standing[place[smooth]] = smooth
    owners[smooth] = standing[place[smooth]]
    return owners


def roughness(material: Material) -> float:
    """That which gives as wide a highlight as the material's Phong exponent."""
    return float((2 / (max(float(material.shininess), 0) + 2)) ** 0.25)


def has_clear_texels(material: Material) -> bool:
    if material.texture is None:
        return False
    with Image.open(io.BytesIO(material.texture.data)) as image:
        has_alpha = image.has_transparency_data
    return has_alpha and bool(material.texture.pixels[..., 3].min() < 255)


def linear(srgb: Floats) -> Floats:
    srgb = srgb.clip(0, 1)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4).clip(0, 1)
