"""Our morph targets, beside the character's own."""

from functools import cache

import numpy as np

from autorig.formats.characters.changes import Motion
from autorig.formats.characters.gltf.pieces import Piece
from autorig.formats.exports.glb.container import Container, Json
from autorig.formats.meshes.gltf.buffers import Gltf


def target_names(mesh: Json) -> list[str]:
    """One for each target. They may stand on the mesh or on its primitives, or be missing."""
    holders = (each.get("extras") for each in (mesh, *mesh["primitives"]))
    names: list[str] = next(
        (each["targetNames"] for each in holders if isinstance(each, dict) and "targetNames" in each), []
    )
    count = max(len(each.get("targets", ())) for each in mesh["primitives"])
    return [*map(str, names), *map(str, range(len(names), count))][:count]


def add_targets(
    container: Container,
    file: Gltf,
    pieces: list[Piece],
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
        targets: dict[int, Json] = {}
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
