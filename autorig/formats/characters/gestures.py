"""The skeleton and the animations of a character."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from autorig.arrays import Floats
from autorig.formats.characters.humanoid import body_of
from autorig.formats.meshes.arrays import damage_reported
from autorig.formats.meshes.fbx import nodes
from autorig.formats.meshes.fbx import scene as fbx
from autorig.formats.meshes.gltf import scene
from autorig.formats.meshes.gltf.buffers import Gltf, open_gltf
from autorig.mesh.closest import quick_tree
from autorig.motion.body import ROTATION, SCALE, TRANSLATION, Gesture, Skeleton
from autorig.mpeg4.parts import Role
from autorig.rig.record import Rig

_RATE, _LONGEST = 30, 120  # frames a second, and seconds
_TICKS, _AXES = 46_186_158_000, {"d|X": 0, "d|Y": 1, "d|Z": 2}  # of FBX: in a second, and a curve's place
_COLUMNS = {"translation": TRANSLATION, "rotation": ROTATION, "scale": SCALE}


@dataclass(frozen=True, eq=False)
class _Motion:
    rows: dict[int, int]  # by the body's joint, parents first
    rest: Floats  # (J, 10)
    to_input: Floats  # (4, 4) from above the roots
    gestures: dict[str, Gesture]


def skeleton_of(rig: Rig) -> Skeleton | None:
    """None unless the rig's character has animations."""
    if rig.character is None:
        return None
    path = Path(rig.tags.input_name or "the character")
    with damage_reported(path, "a character that can move"):
        motion = (_of_fbx if rig.character.ending == ".fbx" else _of_gltf)(path, rig.character.data)
        if not motion.gestures or (body := body_of(rig, rig.character)) is None:
            return None
        rows = motion.rows
        vertices, joints, shares = map(np.concatenate, zip(*body.holds, strict=True))
        weights = sparse.csr_array(
            (shares, (vertices, [rows.get(joint, 0) for joint in joints])), (len(rig.vertices), len(rows))
        )
        owners, loose = np.arange(len(rig.vertices)), weights.sum(1) <= 0
        held = np.flatnonzero(~loose & rig.vertices_in(Role.SKIN))
        owners[loose] = held[quick_tree(rig.vertices[held]).query(rig.vertices[loose])[1]]
        return Skeleton(
            parents=[-1 if (parent := body.parents[joint]) is None else rows[parent] for joint in rows],
            rest=motion.rest,
            to_rig=rig.to_rig @ motion.to_input,
            weights=(sparse.diags_array(1 / weights[owners].sum(1)) @ weights[owners]).tocsr(),
            gestures=motion.gestures,
        )


def _times(seconds: float) -> Floats:
    return np.arange(round(min(seconds, _LONGEST) * _RATE) + 1) / _RATE


def _split(matrices: Floats) -> Floats:
    """(..., 10) of (..., 4, 4)."""
    linear = matrices[..., :3, :3]
    scale = np.linalg.norm(linear, axis=-2) * np.sign(np.linalg.det(linear))[..., None]
    turns = Rotation.from_matrix(linear / scale[..., None, :]).as_quat()
    return np.concatenate([matrices[..., :3, 3], turns, scale], axis=-1)


def _of_fbx(path: Path, data: bytes) -> _Motion:
    """The first layer of each take, along straight lines between its keys."""
    file = fbx.Scene(path, nodes.parse(path, data))
    joints = sorted(range(len(file.models)), key=lambda joint: _depth(file.models[joint]))
    models = [file.models[joint] for joint in joints]
    rest = np.array([_split(fbx.local(model)) for model in models])
    gestures: dict[str, Gesture] = {}
    for take in (thing for thing in file.things.values() if thing.node.name == "AnimationStack"):
        own = {node for layer in take.holds("AnimationLayer")[:1] for node in layer.holds("AnimationCurveNode")}
        curves = [
            (row, name, _AXES[axis], curve.node.first("KeyTime").array() / _TICKS, curve.node.first("KeyValueFloat"))
            for row, model in enumerate(models)
            for node, name in model.members
            if node in own and name in fbx.ANIMATED
            for curve, axis in node.members
            if axis in _AXES and curve.node.first("KeyTime").count
        ]
        if not curves:
            continue
        start, end = min(keys[0] for *_, keys, _ in curves), max(keys[-1] for *_, keys, _ in curves)
        times, keyed = start + _times(end - start), dict[int, dict[str, Floats]]()
        for row, name, column, keys, values in curves:
            still = {key: np.tile(models[row].vector(key, each), (len(times), 1)) for key, each in fbx.ANIMATED.items()}
            keyed.setdefault(row, still)[name][:, column] = np.interp(times, keys, values.array())
        frames = np.tile(rest.astype(np.float32), (len(times), 1, 1))
        for row, properties in keyed.items():
            frames[:, row] = _split(fbx.local(models[row], properties))
        gestures[take.name.rpartition("|")[2] or str(len(gestures) + 1)] = Gesture(
            _RATE, frames
        )  # after Blender's object
    return _Motion({joint: row for row, joint in enumerate(joints)}, rest, file.to_standard, gestures)


def _depth(model: fbx.Thing) -> int:
    return 1 + _depth(model.parent) if model.parent else 0


def _of_gltf(path: Path, data: bytes) -> _Motion:
    file = open_gltf(path, data)
    rows = {node: row for row, node in enumerate(scene.placements(file)[0])}
    rest, animations = np.array([_numbers(file.item("nodes", node)) for node in rows]), file.tree.get("animations", ())
    named = {str(each.get("name") or number): each for number, each in enumerate(animations, 1)}
    return _Motion(rows, rest, np.eye(4), {name: _gesture(file, each, rows, rest) for name, each in named.items()})


def _numbers(node: dict[str, Any]) -> Floats:
    if "matrix" in node:
        return _split(np.reshape(node["matrix"], (4, 4)).T)
    parts = node.get("translation", (0, 0, 0)), node.get("rotation", (0, 0, 0, 1)), node.get("scale", (1, 1, 1))
    return np.concatenate(parts, dtype=float)


def _gesture(file: Gltf, animation: dict[str, Any], rows: dict[int, int], rest: Floats) -> Gesture:
    """Sampled evenly, along straight lines between its keys."""
    tracks = [
        (rows[target["node"]], _COLUMNS[target["path"]], animation["samplers"][channel["sampler"]])
        for channel in animation["channels"]
        if (target := channel["target"]).get("node") in rows and target["path"] in _COLUMNS
    ]
    end = max((file.array(sampler["input"]).max() for *_, sampler in tracks), default=0)
    times = _times(end)
    frames = np.tile(rest.astype(np.float32), (len(times), 1, 1))
    for row, columns, sampler in tracks:
        keys, values = file.array(sampler["input"]).ravel(), file.array(sampler["output"])
        values = values[1::3] if sampler.get("interpolation") == "CUBICSPLINE" else values
        if columns == ROTATION:
            values = values * np.cumprod(np.r_[1, np.where((values[1:] * values[:-1]).sum(1) < 0, -1, 1)])[:, None]
        frames[:, row, columns] = np.array([np.interp(times, keys, each) for each in values.T]).T
    return Gesture(_RATE, frames)
