"""FBX: the scene as one mesh, in centimetres with y up, with a group for each model."""

import re
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.errors import InputError
from autorig.formats.files.text import safe_names
from autorig.formats.meshes.arrays import (
    bare_mesh,
    check_corners,
    damage_reported,
    placed,
    scene_of,
    whole_numbers,
    with_corner_colours,
    with_corner_uvs,
)
from autorig.formats.meshes.fbx.nodes import Node, parse
from autorig.formats.meshes.fbx.scene import Scene, Thing, channels
from autorig.formats.meshes.images import UNCUT_OPACITY, TextureShelf, cut_out, holds_normals
from autorig.formats.meshes.mapping import moved_uvs, split_by_tile
from autorig.mesh.colour import FLAT_COLOUR
from autorig.mesh.material import Material, Texture, as_colour
from autorig.mesh.record import DEFAULT_MATERIAL, Mesh

_OLDEST = 6000
# The properties that a texture may be connected to, as the SDK, Maya and 3ds Max call them.
_COLOUR = re.compile(r"(?i)(.*\|)?(diffuse_?colou?r|base_?colou?r(_map)?|tex_color_map)|")
_OPACITY = re.compile(r"(?i)(.*\|)?(transparentcolor|transparencyfactor|opacity(_map)?|cutout_map)")
_NORMALS = re.compile(r"(?i)(.*\|)?(normalmap|normalcamera|tex_normal_map|norm_map|bump(_map)?)")


def read_fbx(path: Path, data: bytes, notes: list[str]) -> Mesh:
    """The scene as it stands before any animation plays."""
    with damage_reported(path, "an FBX mesh"):
        root = parse(path, data)
        if root.values[0] < _OLDEST:
            raise InputError(f"{path}: this FBX is older than version 6, and is not read. Export it again.")
        scene, shelf = Scene(path, root), TextureShelf(notes)
        surfaces = scene.surfaces()
        used = list(dict.fromkeys(each for model, _ in surfaces for each in model.holds("Material")))
        names = safe_names(["default", *(each.name for each in used)])[1:]
        looks = {each: _material(scene, each, name, shelf) for each, name in zip(used, names, strict=True)}
        parts = []
        for (model, geometry), group in zip(surfaces, safe_names(model.name for model, _ in surfaces), strict=True):
            mesh = _dressed(_polygons(path, geometry), geometry.node, model.holds("Material"), looks)
            parts.append(replace(placed(mesh, scene.matrices(model, geometry, len(mesh.vertices))), groups=(group,)))
        mesh = split_by_tile(scene_of(path, parts), shelf)
        return mesh.with_faces(np.ones(len(mesh.sizes), bool))


def _polygons(path: Path, geometry: Thing) -> Mesh:
    """In its own coordinates, with its blend shapes at the weights that the file gives them."""
    vertices = geometry.node.first("Vertices").array().astype(float).reshape(-1, 3)
    for channel in channels(geometry):
        stated = channel.node.first("DeformPercent").values or [0]
        if weight := channel.number("DeformPercent", stated[0]) / 100:
            vertices += weight * shape_of(channel, len(vertices))
    indices = whole_numbers(geometry.node.first("PolygonVertexIndex").array())
    sizes = np.diff(np.flatnonzero(indices < 0), prepend=-1)  # the last corner of a polygon is complemented
    corners = np.where(indices < 0, ~indices, indices).reshape(sizes.sum())
    check_corners(path, corners, sizes, len(vertices))
    return bare_mesh(vertices, corners, sizes)


def shape_of(channel: Thing, count: int) -> Floats:
    """(count, 3) a blend shape's offsets at full weight."""
    offsets = np.zeros((count, 3))
    for shape in channel.holds("Geometry", "Shape")[-1:]:
        offsets[whole_numbers(shape.node.first("Indexes").array())] = (
            shape.node.first("Vertices").array().reshape(-1, 3)
        )
    return offsets


def file_of(thing: Thing) -> str:
    """The path that a texture or a video names."""
    names = (thing.node.first(key).text() for key in ("RelativeFilename", "FileName", "Filename"))
    return next(filter(None, names), "")


def _layer_rows(mesh: Mesh, layer: Node, index_name: str) -> Integers:
    """(C,) the row of a layer's table for each corner."""
    faces = np.repeat(np.arange(len(mesh.sizes)), mesh.sizes)
    rows = {"ByPolygonVertex": np.arange(len(faces)), "ByPolygon": faces, "AllSame": faces * 0}.get(
        layer.first("MappingInformationType").text(), mesh.corners
    )
    indices = whole_numbers(layer.first(index_name).array())
    direct = layer.first("ReferenceInformationType").text() == "Direct" or not len(indices)
    return rows if direct else indices.take(rows, mode="clip")


def _dressed(mesh: Mesh, geometry: Node, materials: list[Thing], looks: dict[Thing, tuple[Material, Floats]]) -> Mesh:
    if (layer := geometry.first("LayerElementUV")).first("UV").count:
        uvs = layer.first("UV").array().astype(float).reshape(-1, 2)
        mesh = with_corner_uvs(mesh, uvs, _layer_rows(mesh, layer, "UVIndex"))
    if (layer := geometry.first("LayerElementColor")).first("Colors").count:
        colours = layer.first("Colors").array().reshape(-1, 4)[:, :3]
        if np.ptp(colours, axis=0).max() > FLAT_COLOUR:  # exporters add a white layer to every mesh
            mesh = with_corner_colours(mesh, colours.take(_layer_rows(mesh, layer, "ColorIndex"), 0, mode="clip"))
    if not materials:
        return mesh
    chosen = np.zeros(len(mesh.sizes), np.int64)
    if len(listed := whole_numbers(geometry.first("LayerElementMaterial").first("Materials").array())):
        chosen = listed.take(np.arange(len(chosen)), mode="clip").clip(0, len(materials) - 1)
    mesh = replace(mesh, materials=tuple(looks[each][0] for each in materials), face_materials=chosen)
    return moved_uvs(mesh, np.array([looks[each][1] for each in materials]))


def _material(scene: Scene, thing: Thing, name: str, shelf: TextureShelf) -> tuple[Material, Floats]:
    """With the (2, 2) scale and offset of its UVs."""

    def connected(slot: re.Pattern[str]) -> Thing | None:
        found = next((each for each, to in thing.members if slot.fullmatch(to) and "Texture" in each.node.name), None)
        return next(iter(found.holds("Texture")), found) if found else None  # the first of its layers

    painted, mask, bump = map(connected, (_COLOUR, _OPACITY, _NORMALS))
    texture, cut, normals = (_image(scene, each, shelf) if each else None for each in (painted, mask, bump))
    plain = DEFAULT_MATERIAL
    colour = as_colour(thing.vector("DiffuseColor", plain.colour[0]))
    clear = thing.number("TransparencyFactor", 0) * thing.vector("TransparentColor", 1).mean()
    opacity = thing.number("Opacity", 1 - clear)
    opacity = opacity if 0 < opacity < 1 else 1.0  # some exporters write what means invisible for opaque
    if mask:
        opacity = 1.0 if cut else UNCUT_OPACITY
    if cut and cut != texture:
        texture = shelf.add(cut_out(texture, colour, cut))
    shininess = thing.number("ShininessExponent", thing.number("Shininess", 0))
    material = Material(
        name=name,
        colour=plain.colour if painted and not any(colour) else colour,
        shininess=shininess if 1 < shininess < 1e4 else plain.shininess,
        opacity=opacity,
        texture=texture,
        normal_map=normals if normals and holds_normals(normals) else None,
    )
    placing = [painted.vector("Scaling", 1)[:2], painted.vector("Translation")[:2]] if painted else [(1, 1), (0, 0)]
    return material, np.array(placing, float)


def _image(scene: Scene, texture: Thing, shelf: TextureShelf) -> Texture | None:
    """Embedded, in this texture's video or in another of the same file, or else beside the FBX file."""
    written = next(filter(None, map(file_of, [texture, *texture.holds("Video")])), "")
    twins = (each for each in scene.things.values() if each.node.name == "Video" and file_of(each) == written)
    for video in (*texture.holds("Video"), *twins):
        if data := video.node.first("Content").content():
            stem = PureWindowsPath(written).stem
            return shelf.decode(data, stem, f"{scene.path}, image {safe_names([stem])[0][:40]}")
    return shelf.load(scene.path, written) if written else None
