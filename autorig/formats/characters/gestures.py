"""The skeleton and the animations of a glTF character."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from autorig.arrays import Floats
from autorig.formats.characters.humanoid import body_of
from autorig.formats.meshes.arrays import damage_reported
from autorig.formats.meshes.gltf import scene
from autorig.formats.meshes.gltf.buffers import Gltf, open_gltf
from autorig.mesh.closest import quick_tree
from autorig.motion.body import ROTATION, SCALE, TRANSLATION, Gesture, Skeleton
from autorig.mpeg4.parts import Role
from autorig.rig.record import Rig

_RATE, _LONGEST = 30, 120  # frames a second, and seconds
_COLUMNS = {"translation": TRANSLATION, "rotation": ROTATION, "scale": SCALE}


def skeleton_of(rig: Rig) -> Skeleton | None:
    """None unless the rig's character is a glTF document with animations."""
    if rig.character is None or rig.character.ending == ".fbx":
        return None
    path = Path(rig.tags.input_name or "the character")
    with damage_reported(path, "a character that can move"):
        file = open_gltf(path, rig.character.data)
        if not file.tree.get("animations") or (body := body_of(rig, rig.character)) is None:
            return None
        rows = {node: row for row, node in enumerate(scene.placements(file)[0])}
        rest = np.array([_numbers(file.item("nodes", node)) for node in rows])
        vertices, nodes, shares = map(np.concatenate, zip(*body.holds, strict=True))
        weights = sparse.csr_array(
            (shares, (vertices, [rows.get(node, 0) for node in nodes])), (len(rig.vertices), len(rows))
        )
        owners, loose = np.arange(len(rig.vertices)), weights.sum(1) <= 0
        held = np.flatnonzero(~loose & rig.vertices_in(Role.SKIN))
        owners[loose] = held[quick_tree(rig.vertices[held]).query(rig.vertices[loose])[1]]
        return Skeleton(
            parents=[-1 if (parent := body.parents[node]) is None else rows[parent] for node in rows],
            rest=rest,
            to_rig=rig.to_rig,
            weights=(sparse.diags_array(1 / weights[owners].sum(1)) @ weights[owners]).tocsr(),
            gestures={
                str(each.get("name") or number): _gesture(file, each, rows, rest)
                for number, each in enumerate(file.tree["animations"], 1)
            },
        )


def _numbers(node: dict[str, Any]) -> Floats:
    if "matrix" not in node:
        return np.array(
            [*node.get("translation", (0, 0, 0)), *node.get("rotation", (0, 0, 0, 1)), *node.get("scale", (1, 1, 1))],
            float,
        )
    matrix = np.reshape(node["matrix"], (4, 4)).T
    scale = np.linalg.norm(matrix[:3, :3], axis=0) * np.sign(np.linalg.det(matrix))
    return np.array([*matrix[:3, 3], *Rotation.from_matrix(matrix[:3, :3] / scale).as_quat(), *scale])


def _gesture(file: Gltf, animation: dict[str, Any], rows: dict[int, int], rest: Floats) -> Gesture:
    """Sampled evenly, along straight lines between its keys."""
    tracks = [
        (rows[target["node"]], _COLUMNS[target["path"]], animation["samplers"][channel["sampler"]])
        for channel in animation["channels"]
        if (target := channel["target"]).get("node") in rows and target["path"] in _COLUMNS
    ]
    end = max((file.array(sampler["input"]).max() for *_, sampler in tracks), default=0)
    times = np.arange(round(min(end, _LONGEST) * _RATE) + 1) / _RATE
    frames = np.tile(rest.astype(np.float32), (len(times), 1, 1))
    for row, columns, sampler in tracks:
        keys, values = file.array(sampler["input"]).ravel(), file.array(sampler["output"])
        values = values[1::3] if sampler.get("interpolation") == "CUBICSPLINE" else values
        if columns == ROTATION:
            values = values * np.cumprod(np.r_[1, np.where((values[1:] * values[:-1]).sum(1) < 0, -1, 1)])[:, None]
        frames[:, row, columns] = np.array([np.interp(times, keys, each) for each in values.T]).T
    return Gesture(_RATE, frames)
