"""The parts that the rig added, as primitives of the character."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.formats.characters.changes import Changes
from autorig.formats.characters.frames import Frames
from autorig.formats.characters.gltf.pieces import Piece, restored
from autorig.formats.characters.organs import organ_joints
from autorig.formats.exports.glb.container import Container, Json
from autorig.formats.exports.glb.materials import MaterialWriter
from autorig.formats.exports.shading import Primitive, primitives, tangents
from autorig.formats.meshes.gltf import scene
from autorig.formats.meshes.gltf.buffers import Gltf
from autorig.formats.meshes.gltf.materials import mapping_of
from autorig.formats.meshes.gltf.reader import looks_of
from autorig.formats.meshes.images import TextureShelf
from autorig.mesh.material import to_linear
from autorig.mesh.normals import unit


def added_pieces(
    container: Container,
    file: Gltf,
    changes: Changes,
    hosts: list[tuple[scene.Part, Integers]],
    placed: dict[int, Floats],
    parts: list[scene.Part],
) -> Iterator[Piece]:
    """New primitives in the mesh that has the face, with its skin and its own targets."""
    count, node = len(changes.source.vertices), hosts[0][0].node
    mesh = container.document["meshes"][container.document["nodes"][node]["mesh"]]
    looks = {
        look.name: index
        for index, (look, entry) in looks_of(file, parts, TextureShelf([])).items()
        if mapping_of(entry) == (0, {})
    }
    on_host, materials = np.zeros(count, bool), MaterialWriter(container)
    on_host[np.concatenate([vertices for _, vertices in hosts])] = True

    def gathered(read: Callable[[scene.Part], Floats | None], width: int) -> Floats:
        table = np.zeros((count, width))
        for part, vertices in hosts:
            if (values := read(part)) is not None:
                table[vertices, : values.shape[1]] = values[:, :width]
        return table

    def attribute(name: str, width: int) -> Floats:
        return gathered(lambda part: file.array(part.attributes[name]) if name in part.attributes else None, width)

    def own_target(index: int) -> Floats:
        return gathered(
            lambda part: (
                file.array(each["POSITION"]) if "POSITION" in (each := part.primitives[0]["targets"][index]) else None
            ),
            3,
        )

    skinned = scene.influences(file, hosts[0][0]) is not None
    own_targets = [own_target(index) for index in range(len(hosts[0][0].primitives[0].get("targets", ())))]
    defaults = file.item("nodes", node).get("weights") or mesh.get("weights", [])
    for part in primitives(changes.added):
        ties, attributes, to_scene = changes.tied(part.vertices, on_host), {}, placed[node]
        if skinned:
            joints, weights = (
                attribute("JOINTS_0", 4)[ties.nearest].astype(np.int64),
                attribute("WEIGHTS_0", 4)[ties.nearest],
            )
            skin = file.item("skins", file.item("nodes", node)["skin"])["joints"]
            names, places = (
                [str(file.item("nodes", each).get("name", "")) for each in skin],
                np.array([placed.get(each, np.eye(4))[:3, 3] for each in skin]),
            )
            for chosen, joint in organ_joints(changes, part.vertices, ties, names, places):
                joints[chosen], weights[chosen] = (joint, 0, 0, 0), (1, 0, 0, 0)
            weights /= np.maximum(weights.sum(1, keepdims=True), 1e-9)
            to_scene = scene.blended(
                scene.joint_matrices(file, file.item("nodes", node)["skin"], placed), joints, weights
            )
            attributes = {
                "JOINTS_0": restored(container, "JOINTS_0", joints * (weights > 0)),
                "WEIGHTS_0": container.add_attribute(weights),
            }
        piece = Piece(
            node=node, entries=[{"attributes": attributes}], vertices=part.vertices, frames=Frames(to_scene), ties=ties
        )
        carried = [ties.carried(offsets) for offsets in own_targets]
        positions = piece.frames.positions(changes.vertices[part.vertices])
        positions -= sum(weight * offsets for weight, offsets in zip(defaults, carried, strict=False))
        normals, seam = (
            unit(piece.frames.normals(changes.normals[part.vertices])),
            (part.vertices < count) & (ties.nearest == part.vertices),
        )
        given = attribute("NORMAL", 3)[ties.nearest]
        normals = np.where((seam & given.any(1))[:, None], unit(given), normals)
        part = replace(part, triangles=part.triangles[:, :: -1 if piece.frames.mirrored else 1])
        attributes |= {
            "POSITION": container.add_attribute(positions, bounded=True),
            "NORMAL": container.add_attribute(normals),
        }
        attributes |= _paint(container, changes, part, positions, normals)
        material = (
            looks[part.material.name]
            if part.material.name in looks
            else materials.add(part, coloured="COLOR_0" in attributes)
        )
        piece.entries[0] |= {"indices": container.add_triangles(part.triangles)} | (
            {} if material is None else {"material": material}
        )
        if carried:
            piece.entries[0]["targets"] = [{"POSITION": container.add_offsets(offsets)} for offsets in carried]
        mesh["primitives"].append(piece.entries[0])
        yield piece


def _paint(container: Container, changes: Changes, part: Primitive, positions: Floats, normals: Floats) -> Json:
    attributes = {}
    if part.uvs is not None:
        attributes["TEXCOORD_0"] = container.add_attribute(part.uvs * [1, -1] + [0, 1])
        if part.material.normal_map:
            attributes["TANGENT"] = container.add_attribute(tangents(part, positions, normals))
    if changes.added.colours is not None and part.shows_colours:
        attributes["COLOR_0"] = container.add_attribute(to_linear(changes.added.colours[part.vertices]))
    return attributes
