"""The nodes of a GLB: bones, feature points, and the animation of bones and morph weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from autorig.arrays import Floats, Integers
from autorig.formats.exports.bones import BONES, HEAD, LEFT_EYE, RIGHT_EYE, Skin, point_nodes
from autorig.formats.exports.glb.container import Container, Json
from autorig.rig.record import Rig

MESH_NODE = len(BONES)  # a bone's node has the bone's own index

_TURNING = {"head": HEAD, "left_eye": LEFT_EYE, "right_eye": RIGHT_EYE}
_WHOLE = 0xFFFF  # a stored weight of 1


@dataclass(frozen=True, eq=False)
class GlbAnimation:
    """K keys, with straight lines between them. Targets are applied first, and then the bones."""

    times: Floats  # (K,) seconds, ascending from 0 or later
    weights: Mapping[str, Floats] = field(default_factory=dict)  # (K,) by target name; the others stay at 0
    turns: Mapping[str, Floats] = field(default_factory=dict)  # (K, 3) pitch, yaw, roll in radians; see _TURNING
    extra_targets: Mapping[str, Floats] = field(default_factory=dict)  # (V, 3) cm, by new names
    name: str = "clip"


def add_nodes(
    container: Container,
    rig: Rig,
    skin: Skin,
    frame: Floats,
    *,
    with_points: bool = True,
    from_stored: Floats | None = None,
) -> None:
    """The scene: the bones with their feature points, and a node for each mesh.

    (4, 4) `from_stored` takes quantised positions to the file's coordinates.
    """
    nodes: list[Json] = [
        {"name": name, "translation": skin.local(bone)[:3, 3].tolist()} for bone, name in enumerate(skin.names)
    ]
    for bone, parent in enumerate(skin.parents):
        if parent is not None:
            nodes[parent].setdefault("children", []).append(bone)
        if parent is None or skin.rests is not None:
            nodes[bone]["rotation"] = Rotation.from_matrix(skin.local(bone)[:3, :3]).as_quat().tolist()
    meshes = container.document["meshes"]
    nodes += [{"name": mesh["name"], "mesh": index, "skin": 0} for index, mesh in enumerate(meshes)]
    nodes.append({"name": "Armature", "children": [0]})
    roots = [len(nodes) - 1, *range(len(skin.names), len(nodes) - 1)]
    for name, bone, place in point_nodes(rig, skin, frame) if with_points else ():
        nodes[bone].setdefault("children", []).append(len(nodes))
        nodes.append({"name": name, "translation": place.tolist()})
    unbinds = np.linalg.inv(skin.binds) @ (np.eye(4) if from_stored is None else from_stored)
    unbinds[:, 3] = (0, 0, 0, 1)
    matrices = container.add_numbers(unbinds.mT.reshape(-1, 16))
    container.add(
        "skins", {"name": "Armature", "joints": list(range(len(skin.names))), "inverseBindMatrices": matrices}
    )
    container.document |= {"nodes": nodes, "scene": 0, "scenes": [{"nodes": roots}]}


def skin_attributes(container: Container, skin: Skin, vertices: Integers) -> Json:
    """Stored weights must add up exactly, and a joint without weight must be 0."""
    totals = np.rint(skin.weights[vertices].cumsum(1) * _WHOLE)
    weights = np.diff(totals, axis=1, prepend=0).astype("<u2")
    return {
        "JOINTS_0": container.add_whole_attribute(np.where(weights, skin.joints[vertices], 0).astype("u1")),
        "WEIGHTS_0": container.add_whole_attribute(weights, normalized=True),
    }


def add_animation(container: Container, animation: GlbAnimation, targets: Sequence[str]) -> None:
    """The turns are in the order of `Rig.pose`: roll, then pitch, then yaw."""
    still = np.zeros(len(animation.times))
    tracks = [
        (_TURNING[part], "rotation", Rotation.from_euler("zxy", np.asarray(angles)[:, [2, 0, 1]]).as_quat())
        for part, angles in animation.turns.items()
    ]
    if targets:
        weights = np.stack([animation.weights.get(name, still) for name in targets], axis=1)
        tracks.append((MESH_NODE, "weights", weights.reshape(-1, 1)))
    if not tracks:
        return
    times = container.add_numbers(np.reshape(animation.times, (-1, 1)), bounded=True)
    entry = {
        "name": animation.name,
        "samplers": [{"input": times, "output": container.add_numbers(values)} for _, _, values in tracks],
        "channels": [
            {"sampler": index, "target": {"node": node, "path": path}} for index, (node, path, _) in enumerate(tracks)
        ],
    }
    container.add("animations", entry)
