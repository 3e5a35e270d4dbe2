"""Puts what autorig made onto the user's objects: shape keys, vertex groups and the added parts."""

import json
from typing import Any

import bmesh
import bpy
import numpy as np

from .head import ORIGINAL, numbers

OURS, INDEX = (
    "autorig_keys",
    "autorig_vertex",
)  # on an object, the keys that we made; on a vertex, its number in the rig


def shape_names(data: Any) -> list[str]:
    return [key.removeprefix("offsets.") for key in data if key.startswith("offsets.")]


def world_offsets(data: Any, name: str, vertices: Any) -> Any:
    """(N, 3) a shape's, at these vertices of the rig."""
    whole = np.zeros((len(data["group.skin"]), 3))
    whole[data[f"vertices.{name}"]] = data[f"offsets.{name}"]
    return whole[vertices]


def dress(things: list[Any], data: Any) -> None:
    """The objects keep their modifiers, materials and armature. A shape key of their own wins over ours."""
    start = faces = 0
    for thing in things:
        if ORIGINAL not in thing:
            thing[ORIGINAL] = thing.data.copy()
            thing.data = thing.data.copy() if thing.data.users > 1 else thing.data
        else:
            _restore(thing)
        mesh = thing.data
        vertices = np.arange(start, start := start + len(mesh.vertices))
        kept = data["kept"][faces : (faces := faces + len(mesh.polygons))]
        _nudge(thing, data["nudges"][vertices])
        _remove_polygons(mesh, np.flatnonzero(~kept))
        _add_keys_and_groups(thing, data, vertices, every=data["nose"] in vertices)


def add_parts(things: list[Any], data: Any, collection: Any) -> Any:
    """An object for the lids, eyeballs, teeth and tongue that were added, skinned like the head; or None."""
    if not len(data["sizes"]):
        return None
    starts = np.cumsum([0, *(len(thing.data.vertices) for thing in things)])
    host = things[np.searchsorted(starts, data["nose"], "right") - 1]
    mesh, back = bpy.data.meshes.new(f"{host.name} face parts"), np.linalg.inv(np.array(host.matrix_world))
    polygons = [each.tolist() for each in np.split(data["corners"], np.cumsum(data["sizes"])[:-1])]
    mesh.from_pydata((data["places"] @ back[:3, :3].T + back[:3, 3]).tolist(), [], polygons, shade_flat=False)
    mesh.uv_layers.new().data.foreach_set("uv", data["uvs"].astype("f").ravel())
    mesh.polygons.foreach_set("material_index", data["face_materials"].astype(np.int32))
    normals = data["normals"] @ np.array(host.matrix_world)[:3, :3]
    mesh.normals_split_custom_set_from_vertices(
        (normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12)).tolist()
    )
    if "colours" in data:
        layer = mesh.color_attributes.new("Color", "FLOAT_COLOR", "POINT")
        layer.data.foreach_set("color", np.c_[data["colours"], np.ones(len(normals))].astype("f").ravel())
    for index, look in enumerate(json.loads(str(data["said"]))["materials"]):
        mesh.materials.append(_material(look, data.get(f"image.{index}"), coloured="colours" in data))
    parts = bpy.data.objects.new(mesh.name, mesh)
    collection.objects.link(parts)
    parts.parent = host
    parts.matrix_world = host.matrix_world
    for source in (each for each in host.modifiers if each.type == "ARMATURE"):
        parts.modifiers.new(source.name, "ARMATURE").object = source.object
    for vertex, beside in enumerate(data["beside"].tolist()):
        owner = things[which := np.searchsorted(starts, beside, "right") - 1]
        for held in owner.data.vertices[beside - starts[which]].groups:
            if not (name := owner.vertex_groups[held.group].name).startswith("autorig "):
                (parts.vertex_groups.get(name) or parts.vertex_groups.new(name=name)).add(
                    [vertex], held.weight, "REPLACE"
                )
    _add_keys_and_groups(parts, data, data["used"], every=False)
    return parts


def sculpted(things: list[Any], data: Any) -> dict[str, dict[str, Any]]:
    """By name, how our shape keys differ from what autorig made, as `sculpts` of tags.json. New keys count too."""
    found: dict[str, list[Any]] = {}
    for thing in (each for each in things if each.data.shape_keys):
        mesh, matrix = thing.data, np.array(thing.matrix_world)
        theirs = thing[ORIGINAL].shape_keys.key_blocks if ORIGINAL in thing and thing[ORIGINAL].shape_keys else ()
        rest, edges = numbers(mesh.shape_keys.reference_key.data, "co", 3), numbers(mesh.edges, "vertices", 2, np.int32)
        vertices = numbers(mesh.attributes[INDEX].data, "value", kind=np.int32).ravel()
        places = rest @ matrix[:3, :3].T + matrix[:3, 3]
        for key in (each for each in mesh.shape_keys.key_blocks[1:] if each.name not in theirs):
            change = (numbers(key.data, "co", 3) - rest) @ matrix[:3, :3].T
            change -= world_offsets(data, key.name, vertices) if f"offsets.{key.name}" in data else 0
            moved = np.linalg.norm(change @ data["to_rig"][:3, :3].T, axis=1) > 0.003  # cm
            if moved.any():
                around = edges[moved[edges].any(1)]  # the unmoved neighbours say where it ends
                rows = np.union1d(np.flatnonzero(moved), around)
                lengths = np.linalg.norm(places[around[:, 0]] - places[around[:, 1]], axis=1)
                found.setdefault(key.name, []).append((places[rows], (change * moved[:, None])[rows], lengths))
    joined = {name: [np.concatenate(each) for each in zip(*lots, strict=True)] for name, lots in found.items()}
    return {
        name: {
            "places": places.round(7).tolist(),
            "offsets": offsets.round(7).tolist(),
            "spacing": float(np.median(lengths)),
        }
        for name, (places, offsets, lengths) in joined.items()
        if len(lengths)
    }


def _restore(thing: Any) -> None:
    """The mesh of the last fit stays in the file, so that nothing done to it since is lost."""
    last, name = thing.data, thing.data.name
    thing.data = thing[ORIGINAL].copy()
    last.name, last.use_fake_user = f"{name} before refit", True
    thing.data.name = name
    for slot, material in enumerate(last.materials[: len(thing.data.materials)]):
        thing.data.materials[slot] = material


def _local(thing: Any, offsets: Any) -> Any:
    return offsets @ np.linalg.inv(np.array(thing.matrix_world)[:3, :3]).T


def _nudge(thing: Any, offsets: Any) -> None:
    keys = thing.data.shape_keys.key_blocks if thing.data.shape_keys else ()
    for points in (thing.data.vertices, *(key.data for key in keys)) if offsets.any() else ():
        points.foreach_set("co", (numbers(points, "co", 3) + _local(thing, offsets)).astype("f").ravel())


def _remove_polygons(mesh: Any, polygons: Any) -> None:
    """Their vertices stay, so that all keep their numbers."""
    if len(polygons):
        edited = bmesh.new()
        edited.from_mesh(mesh)
        edited.faces.ensure_lookup_table()
        gone = [edited.faces[index] for index in polygons.tolist()]
        edges = {edge for face in gone for edge in face.edges}
        bmesh.ops.delete(edited, geom=gone, context="FACES_ONLY")
        for edge in (each for each in edges if not each.link_faces):
            edited.edges.remove(edge)
        edited.to_mesh(mesh)
        edited.free()


def _add_keys_and_groups(thing: Any, data: Any, vertices: Any, *, every: bool) -> None:
    mesh, ours = thing.data, []
    mesh.attributes.new(INDEX, "INT", "POINT").data.foreach_set("value", vertices.astype(np.int32))
    for name in shape_names(data):
        offsets = world_offsets(data, name, vertices)
        if (every or offsets.any()) and not (mesh.shape_keys and name in mesh.shape_keys.key_blocks):
            basis = mesh.shape_keys.reference_key if mesh.shape_keys else thing.shape_key_add(name="Basis")
            places = numbers(basis.data, "co", 3) + _local(thing, offsets)
            key = thing.shape_key_add(name=name, from_mix=False)
            key.data.foreach_set("co", places.astype("f").ravel())
            key.value = 0
            ours.append(name)
    thing[OURS] = json.dumps(ours)
    for key in (each for each in data if each.startswith("group.")):
        if (weights := data[key][vertices].astype(float).round(2)).any():
            group = thing.vertex_groups.new(name=f"autorig {key.removeprefix('group.')}")
            for weight in np.unique(weights[weights > 0]).tolist():
                group.add(np.flatnonzero(weights == weight).tolist(), weight, "REPLACE")


def _material(look: dict[str, Any], image: Any, *, coloured: bool) -> Any:
    material = bpy.data.materials.new(look["name"])
    if material.node_tree is None:
        material.use_nodes = True
    tree = material.node_tree
    inputs = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED").inputs
    inputs["Base Color"].default_value = material.diffuse_color = look["colour"]
    inputs["Alpha"].default_value, inputs["Roughness"].default_value = look["colour"][3], look["roughness"]
    if image is not None:
        node = tree.nodes.new("ShaderNodeTexImage")
        node.image = bpy.data.images.new(look["name"], 1, 1)
        node.image.pack(data=image.tobytes(), data_len=len(image))
        node.image.source = "FILE"
        tree.links.new(node.outputs["Color"], inputs["Base Color"])
        tree.links.new(node.outputs["Alpha"], inputs["Alpha"])
    elif coloured:
        tree.links.new(tree.nodes.new("ShaderNodeVertexColor").outputs["Color"], inputs["Base Color"])
    return material
