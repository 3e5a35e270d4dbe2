"""Adds the face to a character's own glTF document. Its JSON is changed in place, and its buffer only grows."""

import copy
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.formats.characters.changes import Changes, Motion, Ties, changes_of
from autorig.formats.characters.frames import Frames
from autorig.formats.characters.organs import organ_joints
from autorig.formats.exports.glb.container import Container, Json
from autorig.formats.exports.glb.materials import MaterialWriter
from autorig.formats.exports.shading import Primitive, primitives, tangents
from autorig.formats.meshes.gltf import scene
from autorig.formats.meshes.gltf.buffers import DRACO, Gltf, open_gltf
from autorig.formats.meshes.gltf.materials import mapping_of
from autorig.formats.meshes.gltf.reader import looks_of, read_gltf
from autorig.formats.meshes.images import TextureShelf
from autorig.mesh.material import to_linear
from autorig.mesh.normals import unit
from autorig.rig.record import Rig

_MOST_GROWTH = 5_700_000  # bytes


@dataclass(frozen=True, kw_only=True, eq=False)
class _Piece:
    """Primitives of one node that share N vertices."""

    node: int
    entries: list[Json]
    vertices: Integers  # (N,) of the rig
    frames: Frames
    ties: Ties | None = None  # if it was added


def patched_gltf(rig: Rig, data: bytes, sets: Collection[str], *, replace_shapes: bool) -> tuple[Container, list[str]]:
    """The document with the face, and what the user should know."""
    changes = changes_of(rig, read_gltf(Path("character"), data, []))
    motions = list(changes.motions(sets))
    container, notes = _patched(changes, data, motions, replace_shapes=replace_shapes, with_normals=True)
    if len(container.encoded()) - len(data) > _MOST_GROWTH:
        container, notes = _patched(changes, data, motions, replace_shapes=replace_shapes, with_normals=False)
        notes.append("The character's new shapes carry no normals, which would have made it over 6 MB larger.")
    return container, notes


def _patched(
    changes: Changes, data: bytes, motions: list[Motion], *, replace_shapes: bool, with_normals: bool
) -> tuple[Container, list[str]]:
    file, edited = (open_gltf(Path("character"), data) for _ in range(2))
    container = Container(edited.tree, bytearray(file.binary))
    container.buffer += bytes(-len(container.buffer) % 4)
    placed, shown = scene.placements(file)
    parts = scene.parts_of(file, shown)
    starts = np.cumsum([0, *(len(file.array(part.attributes["POSITION"])) for part in parts)])
    moving = np.any([changes.nudges.any(1), *(motion.offsets[: starts[-1]].any(1) for motion in motions)], axis=0)
    host = parts[int(np.searchsorted(starts, changes.nose, "right")) - 1].node
    pieces, faces = [], 0
    for part, start, end in zip(parts, starts, starts[1:], strict=False):
        triangles = [scene.triangles_of(file, each, end - start) for each in part.primitives]
        kept = np.split(
            changes.kept[faces : (faces := faces + sum(map(len, triangles)))], np.cumsum(list(map(len, triangles)))[:-1]
        )
        if part.node == host or moving[start:end].any() or not all(each.all() for each in kept):
            entries = _own_entries(container, file, part)
            pieces.append(
                _Piece(
                    node=part.node,
                    entries=entries,
                    vertices=np.arange(start, end),
                    frames=Frames(scene.matrices_of(file, part, placed)),
                )
            )
            _rebuild(
                container,
                file,
                pieces[-1],
                changes,
                [each[chosen] if not chosen.all() else None for each, chosen in zip(triangles, kept, strict=True)],
            )
    hosts = [
        (part, np.arange(start, end))
        for part, start, end in zip(parts, starts, starts[1:], strict=False)
        if part.node == host
    ]
    pieces += _added(container, file, changes, hosts, placed, parts)
    own = {name for part in parts for name in target_names(file.tree["meshes"][file.item("nodes", part.node)["mesh"]])}
    theirs = set() if replace_shapes else own & {motion.name for motion in motions}
    notes = (
        [f"The character's own {len(theirs)} shapes that have our names were kept; --replace-shapes takes ours."]
        if theirs
        else []
    )
    for node in dict.fromkeys(piece.node for piece in pieces):
        mine = [piece for piece in pieces if piece.node == node]
        notes += _add_targets(container, file, mine, motions, theirs, every=node == host, with_normals=with_normals)
    return container, list(dict.fromkeys(notes))


def target_names(mesh: Json) -> list[str]:
    """One for each target. They may stand on the mesh or on its primitives, or be missing."""
    holders = (each.get("extras") for each in (mesh, *mesh["primitives"]))
    names = next((each["targetNames"] for each in holders if isinstance(each, dict) and "targetNames" in each), [])
    count = max(len(each.get("targets", ())) for each in mesh["primitives"])
    return [*map(str, names), *map(str, range(len(names), count))][:count]


def _own_entries(container: Container, file: Gltf, part: scene.Part) -> list[Json]:
    """The part's primitives in the edited document. A mesh that another node shows too is copied first."""
    nodes, meshes = container.document["nodes"], container.document["meshes"]
    node, original = nodes[part.node], file.item("meshes", file.item("nodes", part.node)["mesh"])
    if sum(each.get("mesh") == node["mesh"] for each in nodes) > 1:
        node["mesh"] = container.add("meshes", copy.deepcopy(original))
    pairs = zip(original["primitives"], meshes[node["mesh"]]["primitives"], strict=True)
    return [entry for before, entry in pairs if any(before is each for each in part.primitives)]


def _rebuild(
    container: Container, file: Gltf, piece: _Piece, changes: Changes, triangles: list[Integers | None]
) -> None:
    """Moves the vertices that were nudged, and gives each primitive its (T, 3) triangles unless they are None."""
    nudges = changes.nudges[piece.vertices]
    if not nudges.any() and all(each is None for each in triangles):
        return
    attributes = dict(piece.entries[0]["attributes"])
    if DRACO in piece.entries[0].get("extensions", ()):
        attributes = {name: _restored(container, name, file.array(accessor)) for name, accessor in attributes.items()}
    if nudges.any():
        positions = file.array(piece.entries[0]["attributes"]["POSITION"]) + piece.frames.offsets(nudges)
        attributes["POSITION"] = container.add_attribute(positions, bounded=True)
    for entry, kept in zip(piece.entries, triangles, strict=True):
        if entry.get("extensions", {}).pop(DRACO, None) and kept is None:
            kept = scene.triangles_of(file, entry, len(nudges))
        if entry.get("extensions") == {}:
            del entry["extensions"]
        entry["attributes"] = attributes
        if kept is not None:  # a primitive may not be empty, and others refer to it by its place
            entry |= {"indices": container.add_triangles(kept if len(kept) else np.zeros((1, 3), np.int64)), "mode": 4}


def _restored(container: Container, name: str, values: Floats) -> int:
    if name.startswith("JOINTS"):
        return container.add_whole_attribute(values.astype("<u2"))
    if name.startswith("WEIGHTS") or name == "NORMAL":
        values = unit(values) if name == "NORMAL" else values / np.maximum(values.sum(1, keepdims=True), 1e-9)
    return container.add_attribute(values, bounded=name == "POSITION")


def _added(
    container: Container,
    file: Gltf,
    changes: Changes,
    hosts: list[tuple[scene.Part, Integers]],
    placed: dict[int, Floats],
    parts: list[scene.Part],
) -> Iterator[_Piece]:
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
                "JOINTS_0": _restored(container, "JOINTS_0", joints * (weights > 0)),
                "WEIGHTS_0": container.add_attribute(weights),
            }
        piece = _Piece(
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


def _add_targets(
    container: Container,
    file: Gltf,
    pieces: list[_Piece],
    motions: list[Motion],
    theirs: set[str],
    *,
    every: bool,
    with_normals: bool,
) -> list[str]:
    """Gives a node's mesh the motions that move it, or `every` one. Those that are `theirs` move only our organs."""
    node = container.document["nodes"][pieces[0].node]
    mesh = container.document["meshes"][node["mesh"]]
    names = target_names(mesh)
    before = len(names)
    zeros = cache(lambda count: container.add_offsets(np.zeros((count, 3))))
    for motion in motions:
        targets = {}
        for piece in pieces:
            reached = (
                np.ones(len(piece.vertices), bool)
                if motion.name not in theirs
                else piece.ties.rigid
                if piece.ties
                else np.zeros(len(piece.vertices), bool)
            )
            offsets, turns = (values[piece.vertices] * reached[:, None] for values in (motion.offsets, motion.turns))
            if offsets.any():
                target = {"POSITION": container.add_offsets(piece.frames.offsets(offsets))}
                if with_normals and turns.any() and "NORMAL" in piece.entries[0]["attributes"]:
                    target["NORMAL"] = container.add_offsets(piece.frames.normals(turns))
                targets |= {id(entry): target for entry in piece.entries}
        replaces = motion.name in names and motion.name not in theirs
        if targets or replaces or (every and motion.name not in theirs):
            names += [] if motion.name in names else [motion.name]
            place = names.index(motion.name)
            for entry in mesh["primitives"]:
                listed = entry.setdefault("targets", [])
                if id(entry) in targets or replaces or place == len(listed):
                    count = container.document["accessors"][entry["attributes"]["POSITION"]]["count"]
                    listed[place : place + 1] = [dict(targets.get(id(entry)) or {"POSITION": zeros(count)})]
    if len(names) == before:
        return []
    for holder in (mesh, *mesh["primitives"]):
        if isinstance(extras := holder.setdefault("extras", {}) if holder is mesh else holder.get("extras"), dict) and (
            holder is mesh or "targetNames" in extras
        ):
            extras["targetNames"] = names
    for holder in (mesh, node):
        if "weights" in holder:
            holder["weights"] = [*holder["weights"], *[0] * len(names)][: len(names)]
    return _pad_animations(container, file, pieces[0].node, before, len(names))


def _pad_animations(container: Container, file: Gltf, node: int, before: int, after: int) -> list[str]:
    """glTF animates all of a mesh's targets or none."""
    notes = []
    for animation in container.document.get("animations", ()) if before else ():
        for channel in animation["channels"]:
            if channel["target"].get("node") == node and channel["target"]["path"] == "weights":
                sampler = animation["samplers"][channel["sampler"]]
                weights = np.pad(file.array(sampler["output"]).reshape(-1, before), ((0, 0), (0, after - before)))
                padded = sampler | {"output": container.add_numbers(weights.reshape(-1, 1))}
                if sum(each["sampler"] == channel["sampler"] for each in animation["channels"]) > 1:
                    channel["sampler"] = len(animation["samplers"])
                animation["samplers"][channel["sampler"] : channel["sampler"] + 1] = [padded]
                notes.append("An animation of the character's own shapes holds the new ones at 0: set them after it.")
    return notes
