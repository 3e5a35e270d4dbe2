"""The form that a mesh takes while it is decimated, and the ways back.

A wedge is a vertex as one chart, group and material see it: a vertex on a seam has two.
"""

from dataclasses import dataclass, replace

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.mesh.normals import area_vectors
from autorig.mesh.record import Mesh, renumbered
from autorig.mesh.topology import proper_triangles, weld

_CELL = 0.15  # of the mean distance from the middle along an axis; vertices are numbered cell by cell


@dataclass(frozen=True, kw_only=True, eq=False)
class Patchwork:
    """Triangles on their way to being fewer. They and their vertices are in order of place, which suits the cache."""

    origins: Integers  # (V,) the input's number of each vertex
    vertices: Floats  # (V, 3)
    colours: Floats | None  # (V, K) and whatever else should vary as it did
    wedge_uvs: Floats  # (W, 2)
    triangles: Integers  # (T, 3) vertices
    wedges: Integers  # (T, 3)
    normals: Floats  # (T, 3) each as long as its triangle's area
    sources: Integers  # (T,) the input triangle that each once was

    def keep(self, rows: Integers) -> "Patchwork":
        names = ("triangles", "wedges", "normals", "sources")
        return replace(self, **{name: getattr(self, name).take(rows, 0) for name in names})


def patchwork_of(mesh: Mesh, features: Floats | None) -> tuple[Patchwork, Integers]:
    """The welded triangles at about unit size, and (W,) the row of `mesh.uvs` that each wedge has, or -1."""
    centred = mesh.vertices - np.median(mesh.vertices[:: len(mesh.vertices) // 1000 + 1], axis=0)
    centred /= np.abs(centred).mean() + 1e-300
    # Lips that end on the same places move apart, and must not be welded.
    places = (
        centred
        if features is None
        else centred + features @ np.cos(np.arange(3 * features.shape[1]).reshape(-1, 3)) / 100
    )
    cells = ((centred / _CELL).clip(-16, 15) + 16).astype(np.uint16) @ np.array([1 << 10, 1 << 5, 1], np.uint16)
    origins, numbers = np.argsort(cells, kind="stable"), np.empty(len(cells), np.int32)
    numbers[origins] = np.arange(len(cells))
    triangles = numbers.take(weld(places, mesh.triangles, 1e-6)).take(mesh.triangles)
    sources = np.flatnonzero(proper_triangles(triangles))
    sources = sources.take(np.argsort(cells.take(mesh.triangles[:, 0]).take(sources), kind="stable"))
    triangles = triangles.take(sources, 0)
    rows = mesh.by_triangle(mesh.corner_uvs).take(sources, 0).ravel()
    uvs = np.vstack([mesh.uvs, [(-1e9, -1e9)]]).astype(np.float32)  # the last row stands for "none"
    spots = np.unique(uvs.view(np.int64).ravel(), return_inverse=True)[1]
    labels = (mesh.face_groups * len(mesh.materials) + mesh.face_materials)[mesh.triangle_faces[sources]]
    looks = spots.take(rows) + np.repeat(labels * len(uvs), 3)

    # Most vertices have one wedge, which takes the vertex's own number.
    wedges, usual = triangles.ravel().copy(), np.zeros(len(centred), np.int64)
    usual[wedges] = np.arange(len(wedges))
    odd = np.flatnonzero(looks != looks.take(usual, mode="clip")[wedges]) if len(wedges) else wedges
    keys = np.unique(looks[odd], return_inverse=True)[1] << 32 | wedges[odd]
    _, first, further = np.unique(keys, return_index=True, return_inverse=True)
    wedges[odd] = len(centred) + further
    uv_rows = np.append(rows, -1)[np.r_[usual, odd[first]]]
    painted = [each for each in (mesh.colours, features) if each is not None]
    vertices = centred.astype(np.float32).take(origins, 0)
    work = Patchwork(
        origins=origins,
        vertices=vertices,
        colours=np.hstack(painted, dtype=np.float32).take(origins, 0) if painted else None,
        wedge_uvs=uvs.take(uv_rows, 0),
        triangles=triangles,
        wedges=wedges.reshape(-1, 3),
        normals=area_vectors(vertices, triangles),
        sources=sources,
    )
    return work, uv_rows


def in_input_order(mesh: Mesh, work: Patchwork, uv_rows: Integers) -> Mesh:
    """What is left of the mesh, with all its vertices and UVs under their own numbers."""
    return _rebuilt(mesh, work.keep(np.argsort(work.sources)), uv_rows)


def in_order_of_place(mesh: Mesh, work: Patchwork, uv_rows: Integers) -> Mesh:
    """What is left of the mesh, and nothing unused. Neighbours lie together in memory, which speeds later steps."""
    fewer = _rebuilt(mesh, work.keep(_drawing_order(mesh, work)), uv_rows)
    vertices, corners = _by_first_use(fewer.corners)
    corner_uvs, mapped = fewer.corner_uvs.copy(), fewer.corner_uvs >= 0
    rows, corner_uvs[mapped] = _by_first_use(corner_uvs[mapped])
    return replace(
        fewer,
        vertices=fewer.vertices[vertices],
        colours=None if fewer.colours is None else fewer.colours[vertices],
        corners=corners,
        uvs=fewer.uvs[rows],
        corner_uvs=corner_uvs,
    )


def _drawing_order(mesh: Mesh, work: Patchwork) -> Integers:
    """(T,) by group, material and place. See-through triangles keep their order, as viewers blend them in it."""
    faces = mesh.triangle_faces.take(work.sources)
    materials = mesh.face_materials.take(faces)
    blended = np.array(
        [each.opacity < 1 or bool(each.texture and each.texture.alpha is not None) for each in mesh.materials]
    )
    return np.lexsort((work.sources * blended.take(materials), materials, mesh.face_groups.take(faces)))


def _by_first_use(indices: Integers) -> tuple[Integers, Integers]:
    """The distinct values of (N,) indices, in the order in which they first come, and (N,) the place of each."""
    firsts = np.full(indices.max(initial=-1) + 1, len(indices))
    np.minimum.at(firsts, indices, np.arange(len(indices)))
    firsts, places = renumbered(firsts.take(indices))
    return indices.take(firsts), places


def _rebuilt(mesh: Mesh, work: Patchwork, uv_rows: Integers) -> Mesh:
    faces = mesh.triangle_faces[work.sources]
    return replace(
        mesh,
        corners=work.origins.take(work.triangles.ravel()),
        sizes=np.full(len(faces), 3),
        corner_uvs=uv_rows.take(work.wedges.ravel()),
        face_groups=mesh.face_groups[faces],
        face_materials=mesh.face_materials[faces],
    ).with_faces(np.arange(len(faces)))
