"""A rig as glTF 2.0, in metres: one mesh, with a primitive for each material and a morph target for each FAP."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from autorig.arrays import Floats, Integers
from autorig.formats.glb_container import Container, Json
from autorig.mesh.material import Material, Texture
from autorig.mesh.normals import unit, vertex_normals
from autorig.mesh.record import Mesh
from autorig.mpeg4.faps import FAPS, FULL_VALUE
from autorig.rig.record import Rig

_METRES_A_CM = 0.01
_CREASE = 0.5  # the cosine beyond which two copies of a vertex are not one surface, as on touching lips


@dataclass(frozen=True, eq=False)
class _Primitive:
    """glTF has one UV for a vertex, so a mesh's vertex stands here once for each UV that it has."""

    material: Material
    vertices: Integers  # (N,) ascending, into the mesh's
    uvs: Floats | None  # (N, 2)
    triangles: Integers  # (T, 3) into `vertices`


@dataclass(frozen=True, eq=False)
class _Target:
    name: str
    vertices: Integers  # (N,) those that move
    offsets: Floats  # (N, 3) cm


def write_glb(rig: Rig, path: Path) -> None:
    """A target at weight 1 is its FAP at value 1024. FAPs that move nothing are left out."""
    container = Container(
        {
            "asset": {"version": "2.0", "generator": "autorig"},
            "scene": 0,
            "scenes": [{"nodes": [0]}],
            "nodes": [{"name": "head", "mesh": 0}],
        }
    )
    add_texture = cache(lambda texture: _add_texture(container, texture))
    normals, targets = _smooth_normals(rig.mesh), list(_fap_targets(rig))
    entries = []
    for primitive in _primitives(rig.mesh):
        material, vertices = primitive.material, primitive.vertices
        attributes = {
            "POSITION": container.add_attribute(rig.vertices[vertices] * _METRES_A_CM, bounded=True),
            "NORMAL": container.add_attribute(normals[vertices]),
        }
        texture = normal_map = None
        if primitive.uvs is not None:
            attributes["TEXCOORD_0"] = container.add_attribute(primitive.uvs * [1, -1] + [0, 1])
            texture, normal_map = material.texture, material.normal_map
        if rig.mesh.colours is not None and texture is None:
            attributes["COLOR_0"] = container.add_attribute(_linear(rig.mesh.colours[vertices]))
        look = _material(material, painted=texture is not None or "COLOR_0" in attributes)
        if texture:
            look["pbrMetallicRoughness"]["baseColorTexture"] = {"index": add_texture(texture)}
        if normal_map:
            look["normalTexture"] = {"index": add_texture(normal_map)}
        if material.opacity < 1 or (texture and _is_see_through(texture)):
            look |= {"alphaMode": "BLEND", "doubleSided": True}
        entry = {
            "attributes": attributes,
            "indices": container.add_triangles(primitive.triangles),
            "material": container.add("materials", look),
        }
        entries.append(entry | ({"targets": _add_targets(container, primitive, targets)} if targets else {}))
    morphs = {"weights": [0] * len(targets), "extras": {"targetNames": [target.name for target in targets]}}
    container.add("meshes", {"name": "head", "primitives": entries} | (morphs if targets else {}))
    container.write(path)


def _fap_targets(rig: Rig) -> Iterator[_Target]:
    for number, fap in FAPS.items():
        posed = rig.pose({number: FULL_VALUE})
        changed = posed != rig.vertices
        if len(moved := np.flatnonzero(changed[:, 0] | changed[:, 1] | changed[:, 2])):
            yield _Target(fap.name, moved, posed.take(moved, 0) - rig.vertices.take(moved, 0))


def _primitives(mesh: Mesh) -> Iterator[_Primitive]:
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
        yield _Primitive(mesh.materials[index], distinct >> 32, uvs, corners.reshape(-1, 3))


def _smooth_normals(mesh: Mesh) -> Floats:
    """(V, 3) unit normals, shared by the copies of a vertex along a seam."""
    normals = vertex_normals(mesh.vertices, mesh.triangles)
    places = np.ascontiguousarray(mesh.vertices + 0.0, np.float64).view(np.uint64)
    mixed = places ^ places >> np.uint64(29)
    _, place = np.unique(mixed @ np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 1], np.uint64), return_inverse=True)
    shared = np.stack([np.bincount(place, column) for column in normals.T], axis=1, dtype=np.float64)[place]
    others = unit(shared - normals)
    smooth = np.where((others * normals).sum(1, keepdims=True) > _CREASE, unit(shared), normals)
    smooth[np.linalg.norm(smooth, axis=1) < 0.999] = (0, 0, 1)  # on polygons without area
    return smooth


def _add_targets(container: Container, primitive: _Primitive, targets: list[_Target]) -> list[Json]:
    """Every primitive has every target. Those that leave it alone share one accessor of zeros."""
    count = len(primitive.vertices)
    still = cache(lambda: container.add_sparse(count, np.zeros(1, np.int64), np.zeros((1, 3))))
    accessors = []
    for target in targets:
        row_of = np.full(max(primitive.vertices[-1], target.vertices[-1]) + 1, -1, np.int32)
        row_of[target.vertices] = np.arange(len(target.vertices))
        rows = row_of.take(primitive.vertices)
        moved = np.flatnonzero(rows >= 0)
        offsets = target.offsets.take(rows[moved], 0) * _METRES_A_CM
        accessors.append(container.add_sparse(count, moved, offsets) if len(moved) else still())
    return [{"POSITION": accessor} for accessor in accessors]


def _material(material: Material, *, painted: bool) -> Json:
    """glTF multiplies the colour into textures and vertex colours, whereas ours replace it: then it is white."""
    colour = [1.0, 1.0, 1.0] if painted else _linear(np.array(material.colour)).tolist()
    return {
        "name": material.name,
        "pbrMetallicRoughness": {
            "baseColorFactor": [*colour, float(np.clip(material.opacity, 0, 1))],
            "metallicFactor": 0,
            "roughnessFactor": (2 / (max(float(material.shininess), 0) + 2)) ** 0.25,  # as wide a highlight as Phong's
        },
    }


def _add_texture(container: Container, texture: Texture) -> int:
    """Without a sampler, a texture repeats."""
    kind = "image/png" if texture.data.startswith(b"\x89PNG") else "image/jpeg"
    image = {"name": texture.name, "mimeType": kind, "bufferView": container.add_view(texture.data)}
    return container.add("textures", {"source": container.add("images", image)})


def _is_see_through(texture: Texture) -> bool:
    with Image.open(io.BytesIO(texture.data)) as image:
        has_alpha = image.has_transparency_data
    return has_alpha and bool(texture.pixels[..., 3].min() < 255)


def _linear(srgb: Floats) -> Floats:
    srgb = srgb.clip(0, 1)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4).clip(0, 1)
