"""glTF 2.0, GLB and VRM: the default scene as one mesh, with a group for each node.

Libraries decode and re-encode the images, and leave out skins and sparse accessors, so this is our own.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from autorig.arrays import Floats
from autorig.formats.files.text import safe_names
from autorig.formats.meshes.arrays import check_corners, damage_reported, placed, scene_of
from autorig.formats.meshes.gltf.buffers import Gltf, open_gltf
from autorig.formats.meshes.gltf.materials import Entry, base_factor, mapping_of, read_material
from autorig.formats.meshes.gltf.scene import Part, matrices_of, parts_of, placements, positions_of, triangles_of
from autorig.formats.meshes.images import TextureShelf
from autorig.mesh.colour import FLAT_COLOUR
from autorig.mesh.material import Material, to_srgb
from autorig.mesh.record import Mesh, join

_Looks = dict[int | None, tuple[Material, Entry]]


def read_gltf(path: Path, data: bytes, notes: list[str]) -> Mesh:
    """The scene as it stands before any animation plays."""
    with damage_reported(path, "a glTF mesh"):
        file = open_gltf(path, data)
        transforms, shown = placements(file)
        parts = parts_of(file, shown)
        looks = looks_of(file, parts, TextureShelf(notes))
        owners = {part.node: file.item("nodes", part.node) for part in parts}
        names = (str(each.get("name") or file.item("meshes", each["mesh"]).get("name", "")) for each in owners.values())
        groups = dict(zip(owners, safe_names(names), strict=True))
        meshes = [
            replace(placed(_part(file, part, looks), matrices_of(file, part, transforms)), groups=(groups[part.node],))
            for part in parts
        ]
        return _tinted(scene_of(path, meshes))


def looks_of(file: Gltf, parts: list[Part], shelf: TextureShelf) -> _Looks:
    used = list(dict.fromkeys(primitive.get("material") for part in parts for primitive in part.primitives))
    entries = [{"name": "default"} if index is None else file.item("materials", index) for index in used]
    names = safe_names(str(entry.get("name", "material")) for entry in entries)
    return {
        index: (read_material(file, entry, name, shelf), entry)
        for index, entry, name in zip(used, entries, names, strict=True)
    }


def _part(file: Gltf, part: Part, looks: _Looks) -> Mesh:
    """In its own coordinates."""
    vertices, attributes = positions_of(file, part), part.attributes
    count, pieces = len(vertices), []
    colours = file.array(attributes["COLOR_0"])[:, :3].reshape(count, 3) if "COLOR_0" in attributes else None
    factors = np.ones((count, 3))
    for primitive in part.primitives:
        triangles = triangles_of(file, primitive, count)
        check_corners(file.path, triangles.ravel(), np.full(len(triangles), 3), count)
        material, entry = looks[primitive.get("material")]
        uvs = _uvs(file, attributes, entry, count)
        if (factor := base_factor(entry)) is not None and not material.texture:
            factors[triangles] = factor[:3]
        pieces.append(Mesh.from_faces(np.zeros((0, 3)), triangles, uvs=uvs, material=material))
    return replace(join(pieces), vertices=vertices, colours=None if colours is None else to_srgb(colours * factors))


def _tinted(mesh: Mesh) -> Mesh:
    """With those textured materials marked on which the vertex colours are not white."""
    if mesh.colours is None:
        return mesh
    darkened = (mesh.colours.min(1) < 1 - FLAT_COLOUR)[mesh.corners]
    marked = np.bincount(np.repeat(mesh.face_materials, mesh.sizes), darkened, len(mesh.materials)) > 0
    pairs = zip(mesh.materials, marked.tolist(), strict=True)
    return replace(mesh, materials=tuple(replace(each, tinted=mark and bool(each.texture)) for each, mark in pairs))


def _uvs(file: Gltf, attributes: dict[str, int], material: Entry, count: int) -> Floats | None:
    """(V, 2) coordinates in the material's images, with v upward."""
    number, change = mapping_of(material)
    if (name := f"TEXCOORD_{number}") not in attributes:
        return None
    uvs = file.array(attributes[name]).reshape(count, 2) * change.get("scale", 1)
    cosine, sine = np.cos(change.get("rotation", 0)), np.sin(change.get("rotation", 0))
    uvs = uvs @ np.array([[cosine, -sine], [sine, cosine]]).reshape(2, 2) + change.get("offset", 0)
    return np.asarray(np.nan_to_num((uvs * [1, -1] + [0, 1]).reshape(count, 2), posinf=0, neginf=0))
