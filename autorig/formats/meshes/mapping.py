"""How a file lays its images on a mesh: UVs that are scaled and shifted, and UDIM tiles."""

from dataclasses import replace
from functools import partial

import numpy as np

from autorig.arrays import Floats
from autorig.formats.files.text import safe_names
from autorig.formats.meshes.images import FIRST_TILE, TextureShelf
from autorig.mesh.record import Mesh

_COLUMNS, _ROWS = 10, 100


def moved_uvs(mesh: Mesh, placings: Floats) -> Mesh:
    """With each material's UVs scaled and then shifted, by its row of the (M, 2, 2) scales and offsets."""
    if (placings == [(1, 1), (0, 0)]).all() or not len(mesh.uvs):
        return mesh
    mapped = mesh.corner_uvs >= 0
    keys = np.repeat(mesh.face_materials, mesh.sizes)[mapped] * len(mesh.uvs) + mesh.corner_uvs[mapped]
    distinct, rows = np.unique(keys, return_inverse=True)
    materials, old = np.divmod(distinct, len(mesh.uvs))
    corner_uvs = mesh.corner_uvs.copy()
    corner_uvs[mapped] = rows
    uvs = np.nan_to_num(mesh.uvs[old] * placings[materials, 0] + placings[materials, 1], posinf=0, neginf=0)
    return replace(mesh, uvs=uvs, corner_uvs=corner_uvs)


def split_by_tile(mesh: Mesh, shelf: TextureShelf) -> Mesh:
    """With a material for each UDIM tile that polygons lie in. The UVs stay, since an image repeats."""
    tiled = np.array([any(map(shelf.is_tiled, material.maps.values())) for material in mesh.materials])
    if not tiled.any() or not len(mesh.uvs):
        return mesh
    faces = np.repeat(np.arange(len(mesh.sizes)), mesh.sizes)
    u, v = (
        np.bincount(faces, values, len(mesh.sizes)) / np.maximum(mesh.sizes, 1)
        for values in mesh.uvs[mesh.corner_uvs].T
    )
    tiles = (u.clip(0, _COLUMNS - 1) // 1 + _COLUMNS * (v.clip(0, _ROWS - 1) // 1)).astype(np.int64)
    keys = mesh.face_materials * _COLUMNS * _ROWS + tiles * tiled[mesh.face_materials]
    used, face_materials = np.unique(keys, return_inverse=True)
    materials = []
    for index, tile in (divmod(key, _COLUMNS * _ROWS) for key in used.tolist()):
        material = mesh.materials[index].with_maps(partial(shelf.tile, number=FIRST_TILE + tile))
        materials.append(replace(material, name=f"{material.name}_{FIRST_TILE + tile}") if tile else material)
    names = safe_names(material.name for material in materials)
    named = tuple(replace(material, name=name) for material, name in zip(materials, names, strict=True))
    return replace(mesh, materials=named, face_materials=face_materials)
