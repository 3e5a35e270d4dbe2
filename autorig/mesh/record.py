"""The Mesh record.

Letters for sizes: V vertices, F polygons, C polygon corners, U texture coordinates, T triangles.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.material import Material
from autorig.mesh.runs import run_starts

DEFAULT_MATERIAL = Material(name="default")
_OF_POLYGONS = ("starts", "triangle_faces", "triangle_corners", "triangles")  # cached, and the same wherever it is


@dataclass(frozen=True, kw_only=True, eq=False)
class Mesh:
    """Polygons as a file gave them. UVs belong to corners, so a seam never splits a vertex."""

    vertices: Floats  # (V, 3) float64
    corners: Integers  # (C,) the vertex of each corner, polygon after polygon, anticlockwise from outside
    sizes: Integers  # (F,) corners of each polygon, at least 3
    uvs: Floats  # (U, 2), v upward; U may be 0
    corner_uvs: Integers  # (C,) rows of `uvs`, or -1 for none
    face_groups: Integers  # (F,) into `groups`
    groups: tuple[str, ...]  # all different
    face_materials: Integers  # (F,) into `materials`
    materials: tuple[Material, ...]  # their names are all different
    colours: Floats | None = None  # (V, 3) sRGB, 0 to 1

    @classmethod
    def from_faces(
        cls,
        vertices: Floats,
        faces: Integers,
        *,
        uvs: Floats | None = None,
        face_uvs: Integers | None = None,
        colours: Floats | None = None,
        group: str = "default",
        material: Material = DEFAULT_MATERIAL,
    ) -> Self:
        """One group of (F, K) equal polygons. Without (F, K) `face_uvs`, `uvs` has a row for each vertex."""
        faces = np.asarray(faces, np.int64)
        if uvs is None:
            uvs, face_uvs = np.zeros((0, 2)), np.full_like(faces, -1)
        return cls(
            vertices=np.asarray(vertices, np.float64),
            corners=faces.ravel(),
            sizes=np.full(len(faces), faces.shape[1]),
            uvs=np.asarray(uvs, np.float64),
            corner_uvs=np.asarray(faces if face_uvs is None else face_uvs, np.int64).ravel(),
            face_groups=np.zeros(len(faces), np.int64),
            groups=(group,),
            face_materials=np.zeros(len(faces), np.int64),
            materials=(material,),
            colours=colours,
        )

    @cached_property
    def starts(self) -> Integers:
        """(F,) the first corner of each polygon."""
        return run_starts(self.sizes)

    @cached_property
    def triangle_faces(self) -> Integers:
        """(T,) the polygon of each triangle. Polygons are split as a fan from their first corner."""
        faces = np.arange(len(self.sizes))
        return faces if self._is_triangles else np.repeat(faces, self.sizes - 2)

    @cached_property
    def triangle_corners(self) -> Integers:
        """(T, 3) the corners of each triangle."""
        if self._is_triangles:
            return np.arange(len(self.corners)).reshape(-1, 3)
        second = np.arange(len(self.triangle_faces)) + 2 * self.triangle_faces + 1
        return np.stack([self.starts[self.triangle_faces], second, second + 1], axis=1)

    @cached_property
    def triangles(self) -> Integers:
        """(T, 3) the vertices of each triangle."""
        return self.by_triangle(self.corners)

    def by_triangle(self, values: Integers) -> Integers:
        """(T, 3) from (C,) values at the corners. It may be a view of them."""
        return values.reshape(-1, 3) if self._is_triangles else values.take(self.triangle_corners)

    @property
    def _is_triangles(self) -> bool:
        return len(self.corners) == 3 * len(self.sizes)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in _OF_POLYGONS}

    def moved(self, vertices: Floats) -> Self:
        """The same mesh with other (V, 3) positions."""
        mesh = replace(self, vertices=vertices)
        vars(mesh).update({name: vars(self)[name] for name in _OF_POLYGONS if name in vars(self)})
        return mesh

    def faces_of(self, *groups: str) -> Flags:
        """(F,) which polygons are in one of these groups."""
        return np.array([name in groups for name in self.groups], bool).take(self.face_groups)

    def vertices_of(self, faces: Flags) -> Flags:
        """(V,) which vertices the (F,) flagged polygons use."""
        used = np.zeros(len(self.vertices), bool)
        used[self.triangles.compress(faces.take(self.triangle_faces), 0)] = True
        return used

    def with_faces(self, faces: Integers | Flags) -> Self:
        """Only these polygons, in this order. Vertices and UVs keep their indices; unused names are dropped."""
        chosen = np.arange(len(self.sizes))[faces]
        sizes = self.sizes[chosen]
        corners: Integers | slice = slice(None)
        if not np.array_equal(chosen, np.arange(len(self.sizes))):
            corners = np.repeat(self.starts[chosen] - run_starts(sizes), sizes) + np.arange(sizes.sum())
        groups, face_groups = renumbered(self.face_groups[chosen])
        materials, face_materials = renumbered(self.face_materials[chosen])
        return replace(
            self,
            corners=self.corners[corners],
            sizes=sizes,
            corner_uvs=self.corner_uvs[corners],
            face_groups=face_groups,
            groups=tuple(self.groups[index] for index in groups),
            face_materials=face_materials,
            materials=tuple(self.materials[index] for index in materials),
        )

    def reversed(self, faces: Flags) -> Self:
        """With the (F,) flagged polygons wound the other way, each from the same first corner."""
        if not faces.any():
            return self
        starts, sizes = np.repeat(self.starts, self.sizes), np.repeat(self.sizes, self.sizes)
        order = np.arange(len(self.corners))
        order = np.where(np.repeat(faces, self.sizes), starts + (starts - order) % sizes, order)
        return replace(self, corners=self.corners[order], corner_uvs=self.corner_uvs[order])

    def sorted_by_group(self, order: Sequence[str]) -> Self:
        """One run of polygons for each group, in this order, which must name every group in use."""
        rank = np.array([order.index(name) if name in order else -1 for name in self.groups], np.int64)
        ranked = replace(self, face_groups=rank[self.face_groups], groups=tuple(order))
        return ranked.with_faces(np.argsort(ranked.face_groups, kind="stable"))


def renumbered(indices: Integers) -> tuple[Integers, Integers]:
    """The distinct values of (N,) indices, ascending, and (N,) the place of each among them. It needs no sorting."""
    used = np.zeros(indices.max(initial=-1) + 1, bool)
    used[indices] = True
    return np.flatnonzero(used), (np.cumsum(used) - 1).take(indices)


def subset(mesh: Mesh, chosen: Integers) -> Mesh:
    """These triangles of the mesh, with their colours, and only the vertices that they use."""
    faces, (used, vertices) = mesh.triangle_faces.take(chosen), renumbered(mesh.triangles.take(chosen, 0).ravel())
    return replace(
        mesh,
        vertices=mesh.vertices.take(used, 0),
        corners=vertices,
        sizes=np.full(len(chosen), 3),
        corner_uvs=mesh.by_triangle(mesh.corner_uvs).take(chosen, 0).ravel(),
        face_groups=mesh.face_groups[faces],
        face_materials=mesh.face_materials[faces],
        colours=None if mesh.colours is None else mesh.colours.take(used, 0),
    )


def join(meshes: Sequence[Mesh]) -> Mesh:
    """One mesh, with vertices and polygons in the order given. Groups and materials of one name become one."""
    groups = tuple(dict.fromkeys(name for mesh in meshes for name in mesh.groups))
    materials: dict[str, Material] = {}
    for mesh in meshes:
        for material in mesh.materials:
            materials.setdefault(material.name, material)
    names = list(materials)
    vertex_starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    uv_starts = np.cumsum([0, *(len(mesh.uvs) for mesh in meshes)])
    coloured = any(mesh.colours is not None for mesh in meshes)
    return Mesh(
        vertices=np.concatenate([mesh.vertices for mesh in meshes]),
        corners=np.concatenate([mesh.corners + start for mesh, start in zip(meshes, vertex_starts, strict=False)]),
        sizes=np.concatenate([mesh.sizes for mesh in meshes]),
        uvs=np.concatenate([mesh.uvs for mesh in meshes]),
        corner_uvs=np.concatenate(
            [
                np.where(mesh.corner_uvs < 0, -1, mesh.corner_uvs + start)
                for mesh, start in zip(meshes, uv_starts, strict=False)
            ]
        ),
        face_groups=np.concatenate(
            [np.array([groups.index(name) for name in mesh.groups], np.int64)[mesh.face_groups] for mesh in meshes]
        ),
        groups=groups,
        face_materials=np.concatenate(
            [
                np.array([names.index(material.name) for material in mesh.materials], np.int64)[mesh.face_materials]
                for mesh in meshes
            ]
        ),
        materials=tuple(materials.values()),
        colours=np.concatenate([_vertex_colours(mesh) for mesh in meshes]) if coloured else None,
    )


def _vertex_colours(mesh: Mesh) -> Floats:
    """(V, 3) colours that leave the mesh looking as it does: white under a texture, else the material's."""
    if mesh.colours is not None:
        return mesh.colours
    plain = np.array([(1, 1, 1) if material.texture else material.colour for material in mesh.materials], float)
    colours = np.ones((len(mesh.vertices), 3))
    colours[mesh.corners] = plain.reshape(-1, 3)[np.repeat(mesh.face_materials, mesh.sizes)]
    return colours
