"""Finds the primitives that the face touches, and rebuilds them."""

import copy
from collections.abc import Collection
from pathlib import Path

import numpy as np

from autorig.arrays import Integers
from autorig.formats.characters.changes import KEPT_SHAPES, Changes, Motion, changes_of
from autorig.formats.characters.frames import Frames
from autorig.formats.characters.gltf.added import added_pieces
from autorig.formats.characters.gltf.pieces import Piece, restored
from autorig.formats.characters.gltf.targets import add_targets, target_names
from autorig.formats.exports.glb.container import Container, Json
from autorig.formats.meshes.gltf import scene
from autorig.formats.meshes.gltf.buffers import DRACO, Gltf, open_gltf
from autorig.formats.meshes.gltf.reader import read_gltf
from autorig.rig.record import Rig

_MOST_GROWTH = 5_700_000  # bytes
_LEFT_OUT = (0, 0.02, 0.05, 0.1)  # shares of a shape's longest offset, tried in turn


def patched_gltf(rig: Rig, data: bytes, sets: Collection[str], *, replace_shapes: bool) -> tuple[Container, list[str]]:
    """The document with the face, and what the user should know."""
    changes = changes_of(rig, read_gltf(Path("character"), data, []))
    motions = list(changes.motions(sets))
    container, notes = _patched(changes, data, motions, replace_shapes=replace_shapes, with_normals=True)
    for share in _LEFT_OUT:
        if len(container.encoded()) - len(data) <= _MOST_GROWTH:
            break
        fewer = [motion.without_slightest(share) for motion in motions]
        container, notes = _patched(changes, data, fewer, replace_shapes=replace_shapes, with_normals=False)
        lost = "no normals" + f", and no offsets under {share:.0%} of their longest" * (share > 0)
        notes.append(f"The character's new shapes carry {lost}, to keep its growth within 6 MB.")
    return container, notes


def _patched(
    changes: Changes, data: bytes, motions: list[Motion], *, replace_shapes: bool, with_normals: bool
) -> tuple[Container, list[str]]:
    file, edited = (open_gltf(Path("character"), data) for _ in range(2))
    container = Container(edited.tree)
    container.add_bytes(file.binary)
    placed, shown = scene.placements(file)
    parts = scene.parts_of(file, shown)
    own = {name for part in parts for name in target_names(file.tree["meshes"][file.item("nodes", part.node)["mesh"]])}
    theirs = set() if replace_shapes else own & {motion.name for motion in motions}
    notes = [KEPT_SHAPES.format(len(theirs))] if theirs else []
    if theirs >= {motion.name for motion in motions if motion.offsets.any()}:
        return container, notes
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
                Piece(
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
    pieces += added_pieces(container, file, changes, hosts, placed, parts)
    for node in dict.fromkeys(piece.node for piece in pieces):
        mine = [piece for piece in pieces if piece.node == node]
        notes += add_targets(container, file, mine, motions, theirs, every=node == host, with_normals=with_normals)
    return container, list(dict.fromkeys(notes))


def _own_entries(container: Container, file: Gltf, part: scene.Part) -> list[Json]:
    """The part's primitives in the edited document. A mesh that another node shows too is copied first."""
    nodes, meshes = container.document["nodes"], container.document["meshes"]
    node, original = nodes[part.node], file.item("meshes", file.item("nodes", part.node)["mesh"])
    if sum(each.get("mesh") == node["mesh"] for each in nodes) > 1:
        node["mesh"] = container.add("meshes", copy.deepcopy(original))
    pairs = zip(original["primitives"], meshes[node["mesh"]]["primitives"], strict=True)
    return [entry for before, entry in pairs if any(before is each for each in part.primitives)]


def _rebuild(
    container: Container, file: Gltf, piece: Piece, changes: Changes, triangles: list[Integers | None]
) -> None:
    """Moves the vertices that were nudged, and gives each primitive its (T, 3) triangles unless they are None."""
    nudges = changes.nudges[piece.vertices]
    if not nudges.any() and all(each is None for each in triangles):
        return
    attributes = dict(piece.entries[0]["attributes"])
    if DRACO in piece.entries[0].get("extensions", ()):
        attributes = {name: restored(container, name, file.array(accessor)) for name, accessor in attributes.items()}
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
