"""Any rig as VRM 1.0: on the skeleton of its character if that is a humanoid, or else on an unseen body."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from autorig.arrays import Floats, Integers
from autorig.formats.characters.changes import has_own_vertices
from autorig.formats.characters.joints import HUMANOID, humanoid_joints
from autorig.formats.characters.vrm import complete_vrm
from autorig.formats.exports.bones import METRES_A_CM, Skin, turn_of
from autorig.formats.exports.glb.writer import glb_of
from autorig.formats.meshes.fbx import nodes
from autorig.formats.meshes.fbx.reader import read_fbx
from autorig.formats.meshes.fbx.scene import Scene, clusters
from autorig.formats.meshes.gltf import scene
from autorig.formats.meshes.gltf.buffers import open_gltf
from autorig.formats.meshes.gltf.reader import read_gltf
from autorig.mesh.closest import quick_tree
from autorig.mesh.similarity import compose, transform
from autorig.mpeg4.faps import FapNumber
from autorig.mpeg4.parts import ORGANS, Role
from autorig.rig.record import Character, Rig
from autorig.rig.reduction import reduced

# The bones that VRM requires, in cm from the head's pivot on a person of 170 cm. The right side mirrors the left.
_UNSEEN_BODY = {"hips": (0, -60, 0), "spine": (0, -50, 0), "head": (0, 0, 0)} | {
    side + name: (sign * x, y, 0)
    for side, sign in (("left", 1), ("right", -1))
    for name, (x, y) in {
        "UpperArm": (18, -15),
        "LowerArm": (45, -15),
        "Hand": (70, -15),
        "UpperLeg": (9, -65),
        "LowerLeg": (9, -105),
        "Foot": (9, -147),
    }.items()
}
_PIVOT_HEIGHT = 155  # cm
_BY_SHAPES = ("leftEye", "rightEye", "jaw")  # the face's own shapes move these
_MOST_JOINTS = 4
# The least that VRM 1.0 can grant.
_RIGHTS = {
    "licenseUrl": "https://vrm.dev/licenses/1.0/",
    "avatarPermission": "onlyAuthor",
    "commercialUsage": "personalNonProfit",
    "creditNotation": "required",
    "allowRedistribution": False,
    "modification": "prohibited",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Body:
    """A character's J joints, in its own coordinates. V counts its vertices."""

    names: list[str]
    parents: list[int | None]
    places: Floats  # (J, 3)
    holds: list[tuple[Integers, Integers, Floats]]  # vertices, their joints and their weights, in any number of lots


def write_vrm(rig: Rig, path: Path, *, targets: Collection[str], limit: float | None = None) -> None:
    """With at most `limit` triangles."""
    body = body_of(rig, rig.character) if rig.character else None
    bones = (
        {name: joint for name, joint in humanoid_joints(body.names).items() if name not in _BY_SHAPES} if body else {}
    )
    frame, skin = (
        _own_skeleton(rig, body, bones) if body and bones.keys() >= _UNSEEN_BODY.keys() else _unseen_skeleton(rig)
    )
    if limit is not None and limit < len(rig.triangles):
        fewer = reduced(rig, int(limit))
        kept = quick_tree(rig.vertices).query(fewer.vertices)[1]
        rig, skin = fewer, replace(skin, joints=skin.joints[kept], weights=skin.weights[kept])
    container = glb_of(rig, frame, skin, {*targets, "arkit", "visemes"}, with_points=False)
    head = skin.binds[skin.names.index("head"), :3, 3]
    container.use("VRMC_vrm")
    container.document["extensions"] = {
        "VRMC_vrm": {
            "specVersion": "1.0",
            "meta": {"name": Path(rig.tags.input_name).stem or "face", "authors": ["unknown"], **_RIGHTS},
            "humanoid": {"humanBones": {name: {"node": node} for node, name in enumerate(skin.names)}},
            "lookAt": {"offsetFromHeadBone": (frame[:3, 3] - head).tolist()},
        }
    }
    complete_vrm(container.document)
    container.write(path)


def body_of(rig: Rig, character: Character) -> Body | None:
    path, is_fbx = Path("character"), character.ending == ".fbx"
    if not has_own_vertices(rig, (read_fbx if is_fbx else read_gltf)(path, character.data, [])):
        return None
    holds: list[tuple[Integers, Integers, Floats]] = []
    start = 0
    if is_fbx:
        file = Scene(path, nodes.parse(path, character.data))
        numbers = {model: index for index, model in enumerate(file.models)}
        for model, geometry in file.surfaces():
            vertices = np.arange(start, start := start + geometry.node.first("Vertices").count // 3)
            lots = [
                (vertices[each.vertices], each.vertices * 0 + numbers[each.bone], each.weights)
                for each in clusters(geometry)
            ]
            holds += lots or [(vertices, vertices * 0 + numbers[model], np.ones(len(vertices)))]
        places = np.array([(file.to_standard @ file.world(model))[:3, 3] for model in file.models])
        parents = [numbers[model.parent] if model.parent else None for model in file.models]
        return Body(
            names=[model.name if model.kind != "Mesh" else "" for model in file.models],
            parents=parents,
            places=places,
            holds=holds,
        )
    gltf = open_gltf(path, character.data)
    placed, shown = scene.placements(gltf)
    for part in scene.parts_of(gltf, shown):
        vertices = np.arange(start, start := start + len(gltf.array(part.attributes["POSITION"])))
        if (held := scene.influences(gltf, part)) is None:
            holds.append((vertices, vertices * 0 + part.node, np.ones(len(vertices))))
        else:
            joints = np.array(gltf.item("skins", gltf.item("nodes", part.node)["skin"])["joints"])[held[0]]
            holds.append((vertices.repeat(joints.shape[1]), joints.ravel(), held[1].ravel()))
    listed = gltf.tree["nodes"]
    owners = {child: index for index in placed for child in listed[index].get("children", ())}
    return Body(
        names=["" if "mesh" in node else str(node.get("name", "")) for node in listed],
        parents=[owners.get(index) for index in range(len(listed))],
        places=np.array([placed.get(index, np.eye(4))[:3, 3] for index in range(len(listed))]),
        holds=holds,
    )


def _skin(places: dict[str, Floats], weights: Floats) -> Skin:
    """From each bone's (3,) place and (V, B) weights. A bone hangs from its nearest standard ancestor."""
    names = tuple(places)

    def parent(name: str) -> int | None:
        owner = HUMANOID[name][1]
        return None if owner is None else names.index(owner) if owner in names else parent(owner)

    joints = np.argsort(-weights, axis=1, kind="stable")[:, :_MOST_JOINTS]
    shares = np.take_along_axis(weights, joints, 1)
    binds = np.array([compose(np.eye(3), place) for place in places.values()])
    return Skin(
        names=names,
        parents=tuple(map(parent, names)),
        binds=binds,
        joints=joints,
        weights=shares / shares.sum(1, keepdims=True),
    )


def _unseen_skeleton(rig: Rig) -> tuple[Floats, Skin]:
    frame = compose(METRES_A_CM * np.eye(3), METRES_A_CM * (np.array([0, _PIVOT_HEIGHT, 0]) - rig.pivot))
    places = {name: transform(frame, rig.pivot + offset) for name, offset in _UNSEEN_BODY.items()}
    weights, on_head = np.zeros((len(rig.vertices), len(places))), rig.fap_weights(FapNumber.HEAD_PITCH).clip(0, 1)
    weights[:, list(places).index("head")], weights[:, list(places).index("spine")] = on_head, 1 - on_head
    return frame, _skin(places, weights)


def _own_skeleton(rig: Rig, body: Body, bones: dict[str, int]) -> tuple[Floats, Skin]:
    """On the ground, facing +z. Joints that VRM does not know give their weight to one above them."""
    turn = turn_of(rig.to_rig)
    upright = min(Rotation.create_group("O").as_matrix(), key=lambda each: np.linalg.norm(each - turn))
    frame = compose(METRES_A_CM * upright @ turn.T, np.zeros(3))
    hips = transform(frame @ rig.to_rig, body.places[bones["hips"]])
    frame[:3, 3] = -hips[0], -transform(frame, rig.vertices)[:, 1].min(), -hips[2]
    columns = {joint: column for column, joint in enumerate(bones.values())}

    def column(joint: int | None) -> int:
        return 0 if joint is None else columns[joint] if joint in columns else column(body.parents[joint])

    owners, weights = (
        np.array([column(joint) for joint in range(len(body.names))]),
        np.zeros((len(rig.vertices), len(bones))),
    )
    for vertices, joints, shares in body.holds:
        np.add.at(weights, (vertices, owners[joints]), shares)
    loose = weights.sum(1) <= 0
    held = np.flatnonzero(~loose & rig.vertices_in(Role.SKIN))
    weights[loose] = weights[held[quick_tree(rig.vertices[held]).query(rig.vertices[loose])[1]]]
    weights[loose & rig.vertices_in(*ORGANS)] = np.eye(len(bones))[list(bones).index("head")]
    return frame, _arms_out(
        _skin({name: transform(frame @ rig.to_rig, body.places[joint]) for name, joint in bones.items()}, weights)
    )


def _arms_out(skin: Skin) -> Skin:
    """At rest in the T-pose that VRM asks for, however it was bound."""
    rests = skin.binds.copy()
    for side, sign in (("left", 1), ("right", -1)):
        for joint, end in (("UpperArm", "LowerArm"), ("LowerArm", "Hand")):
            bone = skin.names.index(side + joint)
            place = rests[bone, :3, 3].copy()
            turn = Rotation.align_vectors([(sign, 0, 0)], [rests[skin.names.index(side + end), :3, 3] - place])[
                0
            ].as_matrix()
            below = {bone}
            for other, parent in enumerate(skin.parents):
                below |= {other} if parent in below else set()
            rests[list(below)] = compose(turn, place - turn @ place) @ rests[list(below)]
    return replace(skin, rests=rests)
