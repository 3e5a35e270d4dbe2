"""COLLADA and 3MF, which trimesh reads. It splits polygons into triangles, and COLLADA's vertices at every corner."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from lxml import etree
from PIL import Image, PngImagePlugin

from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.text import safe_names
from autorig.formats.files.xml_files import Element, attribute, parse_xml
from autorig.formats.meshes import archives
from autorig.formats.meshes.arrays import (
    check_corners,
    damage_reported,
    placed,
    scene_of,
    unit_colours,
    with_corner_uvs,
)
from autorig.formats.meshes.images import TextureShelf
from autorig.mesh.material import Material, as_colour
from autorig.mesh.record import DEFAULT_MATERIAL, Mesh


@dataclass(frozen=True)
class _Holder:
    """Something that a scene may hold many times."""

    triangles: int
    held: list[str]  # the keys of other holders


def read_dae(path: Path, data: bytes, notes: list[str]) -> Mesh:
    root = parse_xml(path, data, long_texts=True)
    with damage_reported(path, "a COLLADA mesh"):
        _unskin(root)
        holders = {
            f"geometry#{each.get('id')}": _Holder(
                sum(abs(int(faces.get("count", 0))) for faces in each.iterfind("*/*")), []
            )
            for each in root.iter("{*}geometry")
        }
        holders |= {f"node#{each.get('id')}": _Holder(0, _instances(each)) for each in root.iter("{*}node")}
        _check_size(path, holders, [key for each in root.iter("{*}visual_scene") for key in _instances(each)])
        return _loaded(path, etree.tostring(root), "dae", notes)


def read_3mf(path: Path, data: bytes, notes: list[str]) -> Mesh:
    """Its shape alone, without colour."""
    with archives.opened(path, data) as archive:
        names = [name for name in archive.namelist() if name.lower().endswith(".model")]
        roots = [parse_xml(path, archive.read(name), long_texts=True) for name in names]
    holders: dict[str, _Holder] = {}
    for each in (each for root in roots for each in root.iter("{*}object")):
        twin = holders.get(
            attribute(each, "id"), _Holder(0, [])
        )  # in another part; counting both errs on the safe side
        held = [attribute(used, "objectid") for used in each.iter("{*}component")]
        others = [key for key in held if key != attribute(each, "id")]
        holders[attribute(each, "id")] = _Holder(
            twin.triangles + len(each.findall(".//{*}triangle")), twin.held + others
        )
    with damage_reported(path, "a 3MF mesh"):
        _check_size(path, holders, [attribute(item, "objectid") for root in roots for item in root.iter("{*}item")])
        return _loaded(path, data, "3mf", notes)


def _instances(holder: Element) -> list[str]:
    kinds = ("node", "geometry")
    return [kind + attribute(used, "url") for kind in kinds for used in holder.iter(f"{{*}}instance_{kind}")]


def _check_size(path: Path, holders: Mapping[str, _Holder], shown: list[str]) -> None:
    @cache
    def size(key: str) -> tuple[int, int]:
        holder = holders.get(key, _Holder(0, []))
        sizes = [(holder.triangles, 1), *map(size, holder.held)]
        return sum(each[0] for each in sizes), sum(each[1] for each in sizes)

    limits.check_scene(path, triangles=sum(size(key)[0] for key in shown), pieces=sum(size(key)[1] for key in shown))


def _unskin(root: Element) -> None:
    """Put each skinned or morphed geometry in the scene as it was bound. trimesh passes over controllers."""
    controllers = {attribute(each, "id"): each for each in root.iter("{*}controller")}
    for used in list(root.iter("{*}instance_controller")):
        key, matrix = attribute(used, "url")[1:], None
        for _ in range(2):  # a skin may hold a morph
            for deformer in controllers[key].iter("{*}skin", "{*}morph") if key in controllers else ():
                key, matrix = attribute(deformer, "source")[1:], deformer.findtext("{*}bind_shape_matrix") or matrix
        prefix = str(used.tag).removesuffix("instance_controller")
        node = etree.SubElement(next(root.iter("{*}visual_scene")), f"{prefix}node")
        if matrix:
            etree.SubElement(node, f"{prefix}matrix").text = matrix
        used.tag = f"{prefix}instance_geometry"
        used.set("url", f"#{key}")
        node.append(used)


class _Labels:
    """Answers trimesh's call for an image with one that holds only its name, so that our own rules find the file."""

    def get(self, name: str) -> bytes:
        label, buffer = PngImagePlugin.PngInfo(), io.BytesIO()
        label.add_text("written", unquote(name).removeprefix("file://"))
        Image.new("RGB", (1, 1)).save(buffer, "PNG", pnginfo=label)
        return buffer.getvalue()


def _loaded(path: Path, data: bytes, kind: str, notes: list[str]) -> Mesh:
    import trimesh

    try:
        scene = trimesh.load_scene(io.BytesIO(data), file_type=kind, resolver=_Labels(), process=False)
        shown = [scene.graph[node] for node in scene.graph.nodes_geometry]
    except Exception as error:  # trimesh and the libraries under it each have errors of their own
        raise InputError(f"{path}: the file is damaged, or is not {kind.upper()}. Export it again.") from error
    shelf, parts = TextureShelf(notes), []
    for (matrix, key), name in zip(shown, safe_names(str(key) for _, key in shown), strict=True):
        given = scene.geometry[key]
        if len(getattr(given, "faces", ())):
            mesh = Mesh.from_faces(
                given.vertices, given.faces, group=name, material=_material(path, given, name, shelf)
            )
            check_corners(path, mesh.corners, mesh.sizes, len(mesh.vertices))
            if getattr(given.visual, "uv", None) is not None:
                mesh = with_corner_uvs(mesh, np.array(given.visual.uv, float), mesh.corners)
            if given.visual.kind == "vertex":
                mesh = replace(mesh, colours=unit_colours(given.visual.vertex_colors[:, :3] / 255))
            parts.append(placed(mesh, np.array(matrix)))
    return scene_of(path, parts)


def _material(path: Path, given: Any, name: str, shelf: TextureShelf) -> Material:
    look: Any = getattr(given.visual, "material", None)
    if getattr(look, "baseColorFactor", None) is None:
        return DEFAULT_MATERIAL
    texture, normal_map = (
        image and shelf.load(path, image.info["written"]) for image in (look.baseColorTexture, look.normalTexture)
    )
    return Material(name=name, colour=as_colour(look.baseColorFactor[:3] / 255), texture=texture, normal_map=normal_map)
