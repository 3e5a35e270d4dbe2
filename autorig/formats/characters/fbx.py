"""Adds the face to a character's own FBX document. What was added to its mesh becomes a model of its own."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.formats.characters.changes import KEPT_SHAPES, Changes, Motion, changes_of
from autorig.formats.characters.frames import Frames
from autorig.formats.characters.organs import organ_joints
from autorig.formats.exports.fbx.document import ROOT, Document, record, shape_records
from autorig.formats.exports.shading import has_clear_texels, primitives
from autorig.formats.files.text import safe_names
from autorig.formats.meshes.fbx import nodes
from autorig.formats.meshes.fbx.reader import read_fbx, shape_of
from autorig.formats.meshes.fbx.scene import Scene, Thing, channels, clusters, geometric
from autorig.mesh.normals import unit
from autorig.mesh.record import subset
from autorig.rig.record import Rig

_ADDED = "autorig_face"


@dataclass(frozen=True, eq=False)
class _Surface:
    model: Thing
    geometry: Thing
    vertices: Integers  # (N,) of the rig
    frames: Frames


def _shape_name(channel: Thing) -> str:
    """Maya puts its deformer's name in front."""
    return channel.name.rpartition(".")[2]


def patched_fbx(rig: Rig, data: bytes, sets: Collection[str], *, replace_shapes: bool) -> tuple[bytes, list[str]]:
    """The file with the face, and what the user should know."""
    path = Path("character.fbx")
    changes, scene = changes_of(rig, read_fbx(path, data, [])), Scene(path, nodes.parse(path, data))
    document, motions = Document(scene.root, data.startswith(nodes.MAGIC)), list(changes.motions(sets))
    own = {_shape_name(channel) for _, geometry in scene.surfaces() for channel in channels(geometry)}
    theirs = set() if replace_shapes else own & {motion.name for motion in motions}
    notes = [KEPT_SHAPES.format(len(theirs))] if theirs else []
    start, faces, edited = 0, 0, set()
    for model, geometry in scene.surfaces():
        count = geometry.node.first("Vertices").count // 3
        vertices = np.arange(start, start := start + count)
        surface = _Surface(model, geometry, vertices, Frames(scene.matrices(model, geometry, count)))
        ends = np.flatnonzero(geometry.node.first("PolygonVertexIndex").array() < 0)
        kept, is_host = changes.kept[faces : (faces := faces + len(ends))], changes.nose in vertices
        moving = [each for each in motions if each.name not in theirs and (is_host or each.offsets[vertices].any())]
        if geometry in edited:
            notes += [f"{model.name} shows the same geometry as another model, and moves as that does."] * bool(moving)
            continue
        edited.add(geometry)
        if is_host and len(changes.added.sizes):
            _add_model(document, scene, changes, surface, motions, theirs)
        notes += _rebuild(surface, changes.nudges[vertices], kept, np.diff(ends, prepend=-1))
        _add_shapes(document, surface, moving)
    return document.encoded(), list(dict.fromkeys(notes))


def _rebuild(surface: _Surface, nudges: Floats, kept: Flags, sizes: Integers) -> list[str]:
    """Moves the (N, 3) nudged vertices, and keeps the (F,) flagged polygons, which have (F,) sizes."""
    node, notes = surface.geometry.node, []
    if nudges.any():
        stored = node.first("Vertices")
        stored.values = record("", stored.array().reshape(-1, 3) + surface.frames.offsets(nudges)).values
    if kept.all():
        return []
    chosen = {"ByPolygon": kept, "ByPolygonVertex": np.repeat(kept, sizes)}
    indices = node.first("PolygonVertexIndex")
    indices.values = [indices.array()[chosen["ByPolygonVertex"]]]
    for layer in [each for each in node.children if each.name.startswith("LayerElement")]:
        mapping = layer.first("MappingInformationType").text()
        arrays = [
            each for each in layer.children if each.values and isinstance(each.values[0], nodes.Packed | np.ndarray)
        ]
        listed = [each for each in arrays if each.name.endswith("Index")]
        for array in (listed or arrays) if mapping in chosen else ():
            array.values = [array.array().reshape(len(chosen[mapping]), -1)[chosen[mapping]].ravel()]
        if mapping == "ByEdge":
            node.children.remove(layer)
            for holder in node.all("Layer"):
                holder.children = [each for each in holder.children if each.first("Type").text() != layer.name]
            notes.append(
                f"{surface.model.name} lost its marks on edges, as its mouth or eyes were rebuilt. Its normals stay."
            )
    node.children = [each for each in node.children if each.name != "Edges"]
    return notes


def _add_shapes(document: Document, surface: _Surface, motions: list[Motion]) -> None:
    """One that the geometry has already takes the new offsets."""
    own = {_shape_name(channel): channel for channel in channels(surface.geometry)}
    morpher = next((each.key for each in surface.geometry.holds("Deformer", "BlendShape")), None)
    for motion in motions:
        offsets = surface.frames.offsets(motion.offsets[surface.vertices])
        if motion.name in own:
            for shape in own[motion.name].holds("Geometry", "Shape"):
                shape.node.children = shape_records(offsets)
        else:
            morpher = morpher or document.add_morpher(surface.geometry.key)
            document.add_shape(morpher, motion.name, offsets)


def _add_model(
    document: Document, scene: Scene, changes: Changes, host: _Surface, motions: list[Motion], theirs: set[str]
) -> None:
    """It stands beside the host, with the same placing, bones and shapes."""
    vertices, count = np.unique(changes.added.corners), len(changes.source.vertices)
    on_host = np.isin(np.arange(count), host.vertices)
    ties, mesh = changes.tied(vertices, on_host), subset(changes.added, np.arange(len(changes.added.triangles)))
    held = list(clusters(host.geometry))
    weights = np.zeros((len(held), count))
    for row, cluster in zip(weights, held, strict=True):
        row[host.vertices[cluster.vertices]] = cluster.weights
    weights = weights[:, ties.nearest]
    places = np.array([(scene.to_standard @ scene.world(each.bone))[:3, 3] for each in held])
    for chosen, joint in organ_joints(changes, vertices, ties, [each.bone.name for each in held], places):
        weights[:, chosen] = np.eye(len(held))[joint, :, None]
    carried = np.array([scene.world(each.bone) @ each.to_bone for each in held]).reshape(-1, 4, 4)
    blend = np.einsum("ja,jkl->akl", weights, carried)
    blend = np.where(blend[:, 3:, 3:] > 0, blend / np.maximum(blend[:, 3:, 3:], 1e-9), scene.world(host.model))
    frames = Frames(scene.to_standard @ blend @ geometric(host.model))

    copied = [each for each in host.model.node.children if not each.name.startswith("Layer")]
    name = safe_names([*(each.name for each in scene.models), _ADDED])[-1]
    model = document.add("Model", ("Model", name), "Mesh", copied, host.model.parent.key if host.model.parent else ROOT)
    mesh = mesh.moved(frames.positions(changes.vertices[vertices]))
    mesh = mesh.reversed(np.full(len(mesh.sizes), frames.mirrored)).with_faces(np.arange(len(mesh.sizes)))
    geometry = document.add_geometry(model, name, mesh, unit(frames.normals(changes.normals[vertices])))
    used = list(dict.fromkeys(each for owner, _ in scene.surfaces() for each in owner.holds("Material")))
    looks = dict(zip(safe_names(["default", *(each.name for each in used)])[1:], used, strict=True))
    clear = {part.material.name for part in primitives(mesh) if has_clear_texels(part)}
    for material in mesh.materials:
        if material.name in looks:
            document.connect(looks[material.name].key, model)
        else:
            document.add_material(model, material, clear=material.name in clear)
    if held:
        links = [each.thing.node.first("TransformLink").array().reshape(4, 4).T for each in held]
        document.add_skin(
            geometry,
            [(each.bone.key, row, each.to_bone, link) for each, row, link in zip(held, weights, links, strict=True)],
        )
        document.add_bind_pose(
            {model: links[0] @ held[0].to_bone} | {each.bone.key: link for each, link in zip(held, links, strict=True)}
        )

    shapes: dict[str, Floats] = {}
    for channel in channels(host.geometry):
        offsets: Floats = np.zeros((count, 3))
        offsets[host.vertices] = shape_of(channel, len(host.vertices))
        shapes[_shape_name(channel)] = ties.carried(offsets)
    for motion in motions:
        offsets = frames.offsets(motion.offsets[vertices])
        shapes[motion.name] = np.where(
            ties.rigid[:, None] | (motion.name not in theirs), offsets, shapes.get(motion.name, 0)
        )
    if moving := {name: offsets for name, offsets in shapes.items() if offsets.any()}:
        morpher = document.add_morpher(geometry)
        for name, offsets in moving.items():
            document.add_shape(morpher, name, offsets)
