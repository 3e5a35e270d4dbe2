"""A rig as binary FBX 7.4: one skinned mesh with its blend shapes and embedded textures, in centimetres."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from autorig.formats.exports.bones import skin_of, turn_of
from autorig.formats.exports.fbx.document import ROOT, Document, properties, record
from autorig.formats.exports.fbx.encoding import CREATED, FILE_ID
from autorig.formats.exports.morph_targets import ALL_SETS, morph_targets
from autorig.formats.exports.normals import Normals
from autorig.formats.exports.shading import has_clear_texels, primitives
from autorig.formats.meshes.fbx.nodes import Node, Raw
from autorig.mesh.similarity import transform
from autorig.rig.record import Rig

_VERSION = 7400


def write_fbx(rig: Rig, path: Path, *, targets: Collection[str] = ALL_SETS, input_frame: bool = False) -> None:
    frame = np.linalg.inv(rig.to_rig) if input_frame else np.eye(4)
    document, skin = Document(_empty(), binary=True), skin_of(rig, frame)
    bones: list[int] = []
    armature = document.add_model("Armature", "Null", ROOT)
    for bone, (name, parent) in enumerate(zip(skin.names, skin.parents, strict=True)):
        local = skin.local(bone)
        turn = Rotation.from_matrix(local[:3, :3]).as_euler("xyz", degrees=True, suppress_warnings=True)
        owner = armature if parent is None else bones[parent]
        bones.append(document.add_model(name, "LimbNode", owner, Lcl_Translation=local[:3, 3], Lcl_Rotation=turn))
        document.add("NodeAttribute", ("NodeAttribute", name), "LimbNode", [record("TypeFlags", "Skeleton")], bones[-1])
    model, mesh = document.add_model("face", "Mesh", ROOT), rig.mesh.moved(transform(frame, rig.vertices))
    geometry = document.add_geometry(model, "face", mesh, Normals(rig.mesh).rest @ turn_of(frame).T)
    clear = {part.material.name for part in primitives(mesh) if has_clear_texels(part)}
    for material in mesh.materials:
        document.add_material(model, material, clear=material.name in clear)
    weights = [(skin.weights * (skin.joints == bone)).sum(1) for bone in range(len(bones))]
    document.add_skin(geometry, list(zip(bones, weights, np.linalg.inv(skin.binds), skin.binds, strict=True)))
    document.add_bind_pose({model: np.eye(4), armature: np.eye(4), **dict(zip(bones, skin.binds, strict=True))})
    if morphs := list(morph_targets(rig, targets)):
        morpher = document.add_morpher(geometry)
        for target in morphs:
            document.add_shape(morpher, target.name, target.dense(len(mesh.vertices)) @ frame[:3, :3].T)
    path.write_bytes(document.encoded())


def _empty() -> Node:
    axes = {"UpAxis": 1, "FrontAxis": 2, "CoordAxis": 0}
    settings = {
        name + ending: ("int", value) for name, axis in axes.items() for ending, value in (("", axis), ("Sign", 1))
    }
    units = properties(**settings, UnitScaleFactor=("double", 1.0), OriginalUnitScaleFactor=("double", 1.0))
    header = [
        record("FBXHeaderVersion", 1003),
        record("FBXVersion", _VERSION),
        record("EncryptionType", 0),
        record("Creator", "autorig"),
    ]
    scene = record("Document", np.int64(1), "Scene", "Scene", children=[record("RootNode", np.int64(ROOT))])
    sections = [
        record("FBXHeaderExtension", children=header),
        record("FileId", Raw(FILE_ID)),
        record("CreationTime", CREATED),
        record("Creator", "autorig"),
        record("GlobalSettings", children=[record("Version", 1000), units]),
        record("Documents", children=[record("Count", 1), scene]),
        record("References"),
        record("Definitions", children=[record("Version", 100), record("Count", 0)]),
        record("Objects"),
        record("Connections"),
    ]
    return Node("", [_VERSION], sections)
