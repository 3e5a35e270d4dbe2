"""glTF 2.0 and GLB: the default scene as one mesh, with a group for each node.

Libraries decode and re-encode the images, and leave out skins and sparse accessors, so this is our own.
"""

import struct
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from scipy.spatial.transform import Rotation

from autorig.arrays import Floats, Integers
from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.text import safe_names
from autorig.formats.meshes.arrays import check_corners, check_vertices, unstrip, whole_numbers
from autorig.formats.meshes.gltf.buffers import Gltf, embedded, open_gltf
from autorig.formats.meshes.images import TextureShelf
from autorig.mesh.material import Material, Texture
from autorig.mesh.record import Mesh, join
from autorig.mesh.similarity import compose

_TRIANGLES, _STRIP, _FAN = 4, 5, 6


def read_gltf(path: Path, data: bytes, notes: list[str]) -> Mesh:
    """The scene as it stands, without morph targets or animation."""
    try:
        with np.errstate(all="ignore"):
            return _scene(open_gltf(path, data), notes)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError, struct.error):
        raise InputError(f"{path}: this is not a glTF mesh, or it is damaged or cut short. Export it again.") from None


def _scene(file: Gltf, notes: list[str]) -> Mesh:
    placed = _placements(file)
    nodes = [index for index in placed if _surfaces(file, index)]
    if not nodes:
        raise InputError(f"{file.path}: the scene has no faces. Export the head as a mesh.")
    primitives = [primitive for node in nodes for primitive in _surfaces(file, node)]
    limits.check_triangles(file.path, sum(_triangle_count(file, primitive) for primitive in primitives))
    used = list(dict.fromkeys(primitive.get("material") for primitive in primitives))
    entries = [{"name": "default"} if index is None else file.item("materials", index) for index in used]
    names = safe_names(str(entry.get("name", "material")) for entry in entries)
    shelf = TextureShelf(notes)
    looks = {
        index: (_material(file, entry, name, shelf), _colour_map(entry))
        for index, entry, name in zip(used, entries, names, strict=True)
    }
    owners = [file.item("nodes", node) for node in nodes]
    groups = safe_names(str(each.get("name") or file.item("meshes", each["mesh"]).get("name", "")) for each in owners)
    parts: list[Mesh] = []
    for node, group in zip(nodes, groups, strict=True):
        sharing: dict[str, list[dict[str, Any]]] = {}  # primitives that index the same vertices
        for primitive in _surfaces(file, node):
            sharing.setdefault(str(sorted(primitive["attributes"].items())), []).append(primitive)
        parts += [replace(_part(file, node, placed, each, looks), groups=(group,)) for each in sharing.values()]
    return join(parts)


def _placements(file: Gltf) -> dict[int, Floats]:
    """The (4, 4) transform of each node of the scene, parents first."""
    if file.tree.get("scenes"):
        roots = file.item("scenes", file.tree.get("scene", 0)).get("nodes", [])
    else:
        children = {child for node in file.tree.get("nodes", []) for child in node.get("children", [])}
        roots = [index for index in range(len(file.tree.get("nodes", []))) if index not in children]
    placed: dict[int, Floats] = {}
    waiting: list[tuple[int, Floats]] = [(root, np.eye(4)) for root in reversed(roots)]
    while waiting:
        index, parent = waiting.pop()
        if index not in placed:
            node = file.item("nodes", index)
            placed[index] = parent @ _local_transform(node)
            waiting += [(child, placed[index]) for child in reversed(node.get("children", []))]
    return placed


def _local_transform(node: dict[str, Any]) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    rotation = Rotation.from_quat(node.get("rotation", (0, 0, 0, 1))).as_matrix()
    return compose(rotation * node.get("scale", 1), node.get("translation", 0))


def _surfaces(file: Gltf, node: int) -> list[dict[str, Any]]:
    """A node's primitives, less points and lines."""
    owner = file.item("nodes", node)
    primitives = file.item("meshes", owner["mesh"])["primitives"] if "mesh" in owner else []
    return [each for each in primitives if each.get("mode", _TRIANGLES) in (_TRIANGLES, _STRIP, _FAN)]


def _triangle_count(file: Gltf, primitive: dict[str, Any]) -> int:
    count = int(file.item("accessors", primitive.get("indices", primitive["attributes"]["POSITION"]))["count"])
    return count // 3 if primitive.get("mode", _TRIANGLES) == _TRIANGLES else count - 2


def _triangles(file: Gltf, primitive: dict[str, Any], count: int) -> Integers:
    """(T, 3) indices into the primitive's `count` vertices."""
    indices = whole_numbers(file.array(primitive["indices"]).ravel()) if "indices" in primitive else np.arange(count)
    if primitive.get("mode") == _STRIP:
        return unstrip(indices)
    if primitive.get("mode") == _FAN:
        return np.stack([np.full_like(indices[2:], indices[0]), indices[1:-1], indices[2:]], axis=1)
    return indices.reshape(-1, 3)


def _part(
    file: Gltf,
    node: int,
    placed: dict[int, Floats],
    primitives: list[dict[str, Any]],
    looks: dict[int | None, tuple[Material, dict[str, Any]]],
) -> Mesh:
    """Primitives that share their vertices, in the scene's coordinates."""
    attributes = primitives[0]["attributes"]
    positions = file.array(attributes["POSITION"])
    points = np.c_[positions, np.ones(len(positions))]
    owner = file.item("nodes", node)
    if "skin" in owner and "JOINTS_0" in attributes:
        vertices, mirrored = _skinned(file, owner["skin"], attributes, points, placed), False
    else:
        vertices, mirrored = points @ placed[node][:3].T, bool(np.linalg.det(placed[node]) < 0)
    check_vertices(file.path, vertices)
    pieces = []
    for primitive in primitives:
        triangles = _triangles(file, primitive, len(points))[:, :: -1 if mirrored else 1]
        check_corners(file.path, triangles.ravel(), np.full(len(triangles), 3), len(points))
        material, colour_map = looks[primitive.get("material")]
        uvs = _uvs(file, attributes, colour_map, len(points))
        pieces.append(Mesh.from_faces(np.zeros((0, 3)), triangles, uvs=uvs, material=material))
    colours = (
        _srgb(file.array(attributes["COLOR_0"])[:, :3].reshape(len(points), 3)) if "COLOR_0" in attributes else None
    )
    return replace(join(pieces), vertices=vertices, colours=colours)


def _skinned(file: Gltf, index: int, attributes: dict[str, int], points: Floats, placed: dict[int, Floats]) -> Floats:
    """(V, 3) places to which a skin's joints carry (V, 4) points."""
    skin = file.item("skins", index)
    matrices = np.array([placed.get(joint, np.eye(4)) for joint in skin["joints"]])
    if "inverseBindMatrices" in skin:
        matrices = matrices @ file.array(skin["inverseBindMatrices"])[: len(matrices)].reshape(-1, 4, 4).mT
    total = np.zeros_like(points)
    for joints in (name for name in attributes if name.startswith("JOINTS_")):
        weights = file.array(attributes[joints.replace("JOINTS", "WEIGHTS")])
        for joint, weight in zip(whole_numbers(file.array(attributes[joints])).T, weights.T, strict=True):
            total += weight[:, None] * np.einsum("vij,vj->vi", matrices[joint], points)
    return np.where(total[:, 3:] > 0, total[:, :3] / total[:, 3:], points[:, :3])


def _uvs(file: Gltf, attributes: dict[str, int], colour_map: dict[str, Any], count: int) -> Floats | None:
    """(V, 2) coordinates in the colour texture, with v upward."""
    change = colour_map.get("extensions", {}).get("KHR_texture_transform", {})
    name = f"TEXCOORD_{change.get('texCoord', colour_map.get('texCoord', 0))}"
    if name not in attributes:
        return None
    uvs = file.array(attributes[name]).reshape(count, 2) * change.get("scale", 1)
    cosine, sine = np.cos(change.get("rotation", 0)), np.sin(change.get("rotation", 0))
    uvs = uvs @ np.array([[cosine, -sine], [sine, cosine]]).reshape(2, 2) + change.get("offset", 0)
    return np.asarray(np.nan_to_num((uvs * [1, -1] + [0, 1]).reshape(count, 2), posinf=0, neginf=0))


def _shading(entry: dict[str, Any]) -> dict[str, Any]:
    older = entry.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
    return {**older, **entry.get("pbrMetallicRoughness", {})}


def _colour_map(entry: dict[str, Any]) -> dict[str, Any]:
    return dict(_shading(entry).get("baseColorTexture") or _shading(entry).get("diffuseTexture", {}))


def _material(file: Gltf, entry: dict[str, Any], name: str, shelf: TextureShelf) -> Material:
    shading = _shading(entry)
    material = Material(name=name, normal_map=_texture(file, entry.get("normalTexture", {}), shelf))
    texture = _texture(file, _colour_map(entry), shelf)
    opaque = entry.get("alphaMode", "OPAQUE") == "OPAQUE"
    if opaque and texture and texture.name.endswith(".png") and texture.pixels[..., 3:].min(initial=255) < 255:
        texture = shelf.add(Texture.from_pixels(f"{Path(texture.name).stem}_opaque", texture.pixels[..., :3]))
    if factor := shading.get("baseColorFactor") or shading.get("diffuseFactor"):
        values = np.nan_to_num(np.array(factor, float).reshape(4)).clip(0, 1)
        red, green, blue = _srgb(values[:3]).tolist()
        material = replace(material, colour=(red, green, blue), opacity=1.0 if opaque else float(values[3]))
    return replace(material, texture=texture)


def _texture(file: Gltf, reference: dict[str, Any], shelf: TextureShelf) -> Texture | None:
    if not reference:
        return None
    texture = file.item("textures", reference["index"])
    sources = [each["source"] for each in (texture, *texture.get("extensions", {}).values()) if "source" in each]
    if not sources:
        return None
    image = file.item("images", sources[0])
    if "bufferView" not in image and not image["uri"].startswith("data:"):
        return shelf.load(file.path, unquote(image["uri"]))
    data = bytes(file.view(image["bufferView"])) if "bufferView" in image else embedded(image["uri"])
    stem = Path(str(image.get("name") or f"texture_{sources[0]}")).stem
    return shelf.decode(data, stem, f"{file.path}, image {sources[0]}")


def _srgb(linear: Floats) -> Floats:
    linear = np.nan_to_num(linear).clip(0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
