"""A rig as glTF 2.0: one skinned mesh, with a primitive for each material and sparse morph targets."""

from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.formats.exports.bones import Skin, file_frame, skin_of, turn_of
from autorig.formats.exports.glb.container import Container, Json
from autorig.formats.exports.glb.materials import MaterialWriter
from autorig.formats.exports.glb.skeleton import GlbAnimation, add_animation, add_nodes, skin_attributes
from autorig.formats.exports.morph_targets import (
    ALL_SETS,
    TARGET_SETS,
    Target,
    morph_targets,
    sparse_target,
    target_extras,
)
from autorig.formats.exports.normals import Normals
from autorig.formats.exports.shading import Primitive, primitives, tangents
from autorig.mesh.material import to_linear
from autorig.mesh.similarity import transform
from autorig.rig.record import Rig

__all__ = ["GlbAnimation", "glb_of", "write_glb"]


def write_glb(
    rig: Rig,
    path: Path,
    *,
    targets: Collection[str] = ALL_SETS,
    input_frame: bool = False,
    animation: GlbAnimation | None = None,
) -> None:
    """Write these sets of targets, and any other target that the animation names. In metres, unless `input_frame`."""
    frame = file_frame(rig, input_frame)
    glb_of(rig, frame, skin_of(rig, frame), targets, animation).write(path)


def glb_of(
    rig: Rig,
    frame: Floats,
    skin: Skin,
    targets: Collection[str],
    animation: GlbAnimation | None = None,
    *,
    with_points: bool = True,
) -> Container:
    """The (4, 4) similarity `frame` takes the rig to the file's coordinates."""
    container = Container({"asset": {"version": "2.0", "generator": "autorig"}})
    normals, turn = Normals(rig.mesh), turn_of(frame)
    materials = MaterialWriter(container)
    parts = list(primitives(rig.mesh))
    entries: list[Json] = []
    for part in parts:
        attributes = {
            "POSITION": container.add_attribute(transform(frame, rig.vertices[part.vertices]), bounded=True),
            "NORMAL": container.add_attribute(normals.rest[part.vertices] @ turn.T),
            **skin_attributes(container, skin, part.vertices),
        }
        if part.uvs is not None:
            attributes["TEXCOORD_0"] = container.add_attribute(part.uvs * [1, -1] + [0, 1])
            if part.material.normal_map:
                along = tangents(part, rig.vertices[part.vertices], normals.rest[part.vertices])
                attributes["TANGENT"] = container.add_attribute(np.c_[along[:, :3] @ turn.T, along[:, 3]])
        if rig.mesh.colours is not None and part.shows_colours:
            attributes["COLOR_0"] = container.add_attribute(to_linear(rig.mesh.colours[part.vertices]))
        material = materials.add(part, coloured="COLOR_0" in attributes)
        entries.append(
            {"attributes": attributes, "indices": container.add_triangles(part.triangles), "material": material}
        )

    morphs = _targets(rig, targets, animation)
    add_offsets = _offset_adder(container, parts, len(rig.vertices))
    for target, (turned, changes) in zip(morphs, normals.turns(morphs), strict=True):
        moves = add_offsets(target.vertices, target.offsets @ frame[:3, :3].T)
        for entry, move, change in zip(entries, moves, add_offsets(turned, changes @ turn.T), strict=True):
            entry.setdefault("targets", []).append({"POSITION": move, "NORMAL": change})
    names = [target.name for target in morphs]
    named = {"weights": [0] * len(names), "extras": target_extras(rig, names)} if names else {}
    container.add("meshes", {"name": "face", "primitives": entries} | named)
    add_nodes(container, rig, skin, frame, with_points=with_points)
    if animation:
        add_animation(container, animation, names)
    return container


def _targets(rig: Rig, sets: Collection[str], animation: GlbAnimation | None) -> list[Target]:
    if animation is None:
        return list(morph_targets(rig, sets))
    known, extra = {name for names in TARGET_SETS.values() for name in names}, animation.extra_targets
    known |= rig.shapes.keys()
    if wrong := (animation.weights.keys() - known - extra.keys()) | (extra.keys() & known):
        raise ValueError(f"the animation's targets {sorted(wrong)} are unknown, or are defined twice")
    everywhere = np.arange(len(rig.vertices))
    added = [sparse_target(name, everywhere, offsets) for name, offsets in extra.items()]
    return [*morph_targets(rig, sets, animation.weights), *added]


def _offset_adder(container: Container, parts: list[Primitive], count: int) -> Callable[[Integers, Floats], list[int]]:
    """A function that stores (N, 3) offsets of the mesh's (N,) vertices, and gives an accessor for each primitive.

    Every primitive has every target. Those that leave it alone share one accessor of zeros.
    """
    zeros = cache(lambda length: container.add_sparse(length, np.zeros(1, np.int64), np.zeros((1, 3))))

    def add(vertices: Integers, offsets: Floats) -> list[int]:
        row_of = np.full(count, -1, np.int32)
        row_of[vertices] = np.arange(len(vertices))
        accessors = []
        for part in parts:
            rows = row_of.take(part.vertices)
            moved = np.flatnonzero(rows >= 0)
            values = offsets.take(rows.take(moved), 0)
            accessors.append(container.add_sparse(len(rows), moved, values) if len(moved) else zeros(len(rows)))
        return accessors

    return add
