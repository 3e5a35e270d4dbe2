"""What a glTF scene shows: its parts in order, and where each vertex of them stands."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from autorig.arrays import Floats, Integers
from autorig.formats.files import limits
from autorig.formats.meshes.arrays import unstrip, whole_numbers
from autorig.formats.meshes.gltf.buffers import Gltf
from autorig.mesh.similarity import compose

Entry = dict[str, Any]
_TRIANGLES, _STRIP, _FAN = 4, 5, 6


@dataclass(frozen=True)
class Part:
    """The primitives of one node that index the same vertices."""

    node: int
    primitives: list[Entry]

    @property
    def attributes(self) -> dict[str, int]:
        return dict(self.primitives[0]["attributes"])


def placements(file: Gltf) -> tuple[dict[int, Floats], list[int]]:
    """The (4, 4) transform of each node of the scene, and the nodes that are not hidden. Parents come first."""
    if file.tree.get("scenes"):
        roots = file.item("scenes", file.tree.get("scene", 0)).get("nodes", [])
    else:
        children = {child for node in file.tree.get("nodes", []) for child in node.get("children", [])}
        roots = [index for index in range(len(file.tree.get("nodes", []))) if index not in children]
    limits.check_scene(file.path, pieces=len(file.tree.get("nodes", [])))
    placed: dict[int, Floats] = {}
    shown = []
    waiting: list[tuple[int, Floats, bool]] = [(root, np.eye(4), True) for root in reversed(roots)]
    while waiting:
        index, parent, visible = waiting.pop()
        if index not in placed:
            node = file.item("nodes", index)
            placed[index] = parent @ _local_transform(node)
            visible = visible and node.get("extensions", {}).get("KHR_node_visibility", {}).get("visible", True)
            shown += [index] if visible else []
            waiting += [(child, placed[index], visible) for child in reversed(node.get("children", []))]
    return placed, shown


def _local_transform(node: Entry) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    rotation = Rotation.from_quat(node.get("rotation", (0, 0, 0, 1))).as_matrix()
    return compose(rotation * node.get("scale", 1), node.get("translation", 0))


def parts_of(file: Gltf, nodes: list[int]) -> list[Part]:
    """The surfaces of these nodes, which are held to the limits before any is unpacked."""
    parts: list[Part] = []
    triangles = vertices = pieces = 0
    for node in nodes:
        owner = file.item("nodes", node)
        sharing: dict[str, list[Entry]] = {}
        for primitive in file.item("meshes", owner["mesh"])["primitives"] if "mesh" in owner else []:
            if (mode := primitive.get("mode", _TRIANGLES)) in (_TRIANGLES, _STRIP, _FAN):
                sharing.setdefault(str(sorted(primitive["attributes"].items())), []).append(primitive)
                corners = _count(file, primitive.get("indices", primitive["attributes"]["POSITION"]))
                triangles, pieces = triangles + (corners // 3 if mode == _TRIANGLES else corners), pieces + 1
        for primitives in sharing.values():
            parts.append(Part(node, primitives))
            vertices += max(_count(file, accessor) for accessor in parts[-1].attributes.values())
        limits.check_scene(file.path, triangles=triangles, vertices=vertices, pieces=pieces)
    for part in parts:
        for primitive in part.primitives:
            file.unpack(primitive)
    return parts


def _count(file: Gltf, accessor: int) -> int:
    return abs(int(file.item("accessors", accessor)["count"]))


def triangles_of(file: Gltf, primitive: Entry, count: int) -> Integers:
    """(T, 3) indices into the primitive's `count` vertices."""
    indices = whole_numbers(file.array(primitive["indices"]).ravel()) if "indices" in primitive else np.arange(count)
    if primitive.get("mode") == _STRIP:
        return unstrip(indices)
    if primitive.get("mode") == _FAN:
        return np.stack([np.full_like(indices[2:], indices[0]), indices[1:-1], indices[2:]], axis=1)
    return indices.reshape(-1, 3)


def positions_of(file: Gltf, part: Part) -> Floats:
    """(V, 3) in the mesh's own coordinates, with the morph targets at the weights that the file gives them."""
    owner = file.item("nodes", part.node)
    positions = file.array(part.attributes["POSITION"])
    weights = owner.get("weights") or file.item("meshes", owner["mesh"]).get("weights", [])
    active = [pair for pair in zip(weights, part.primitives[0].get("targets", []), strict=False) if pair[0]]
    limits.check_unpacked(file.path, len(active) * positions.nbytes)
    for weight, target in active:
        if "POSITION" in target:
            positions += weight * file.array(target["POSITION"])
    return positions.reshape(len(positions), 3)


def joint_matrices(file: Gltf, skin: int, placed: dict[int, Floats]) -> Floats:
    """(J, 4, 4) what each joint of a skin does to the vertices that it holds."""
    entry = file.item("skins", skin)
    matrices = np.array([placed.get(joint, np.eye(4)) for joint in entry["joints"]])
    if "inverseBindMatrices" in entry:
        matrices = matrices @ file.array(entry["inverseBindMatrices"])[: len(matrices)].reshape(-1, 4, 4).mT
    return matrices


def influences(file: Gltf, part: Part) -> tuple[Integers, Floats] | None:
    """(V, K) the joints that hold each vertex and their weights, if the part is skinned."""
    attributes = part.attributes
    if "skin" not in file.item("nodes", part.node) or "JOINTS_0" not in attributes:
        return None
    sets = sorted(name for name in attributes if name.startswith("JOINTS_"))
    joints = np.hstack([whole_numbers(file.array(attributes[name])) for name in sets])
    return joints, np.hstack([file.array(attributes[name.replace("JOINTS", "WEIGHTS")]) for name in sets])


def matrices_of(file: Gltf, part: Part, placed: dict[int, Floats]) -> Floats:
    """(4, 4) from the part's coordinates to the scene's, or (V, 4, 4) if it is skinned."""
    if (held := influences(file, part)) is None:
        return placed[part.node]
    return blended(joint_matrices(file, file.item("nodes", part.node)["skin"], placed), *held)


def blended(matrices: Floats, joints: Integers, weights: Floats) -> Floats:
    """(V, 4, 4) means of (J, 4, 4) matrices, by (V, K) joints and weights."""
    total = np.zeros((len(joints), 4, 4))
    for joint, weight in zip(joints.T, weights.T, strict=True):
        total += weight[:, None, None] * matrices[joint]
    return np.where(total[:, 3:, 3:] > 0, total / total[:, 3:, 3:], np.eye(4))
