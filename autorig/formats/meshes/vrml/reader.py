"""VRML as scanners such as 3dMD's write it: face sets with a texture or with colours."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from autorig.arrays import Integers
from autorig.formats.files import limits
from autorig.formats.files.text import plain_lines, safe_names
from autorig.formats.meshes.arrays import (
    bare_mesh,
    check_corners,
    damage_reported,
    placed,
    polygons_of,
    scene_of,
    whole_numbers,
    with_corner_colours,
    with_corner_uvs,
)
from autorig.formats.meshes.images import TextureShelf
from autorig.formats.meshes.vrml.nodes import parse
from autorig.formats.meshes.vrml.scene import FaceSet, face_sets
from autorig.mesh.material import Material, as_colour
from autorig.mesh.record import DEFAULT_MATERIAL, Mesh


def read_vrml(path: Path, data: bytes, notes: list[str]) -> Mesh:
    """With a group and a material for each face set. Files that it includes are not followed."""
    with damage_reported(path, "a VRML mesh"):
        found = [each for each in face_sets(path, parse(plain_lines(data))) if each.node.fields.get("coordIndex")]
        lengths = (
            len(text)
            for each in found
            for text in (*each.node.fields["coordIndex"], *each.setting("points").fields["point"])
        )
        limits.check_unpacked(path, sum(lengths))
        shelf, parts = TextureShelf(notes), []
        triangles = vertices = 0
        for each, name in zip(found, safe_names(each.name for each in found), strict=True):
            mesh = replace(_polygons(path, each), groups=(name,), materials=(_material(path, each, name, shelf),))
            triangles, vertices = triangles + int((mesh.sizes - 2).sum()), vertices + len(mesh.vertices)
            limits.check_scene(path, triangles=triangles, vertices=vertices)
            parts.append(placed(mesh, each.matrix @ each.old_matrix))
        return scene_of(path, parts)


def _polygons(path: Path, faces: FaceSet) -> Mesh:
    def listed(*names: str) -> Integers | None:
        name = next((name for name in names if faces.node.fields.get(name)), None)
        return None if name is None else polygons_of(whole_numbers(faces.node.numbers(name)))[0]

    mesh = bare_mesh(faces.points, *polygons_of(whole_numbers(faces.node.numbers("coordIndex"))))
    check_corners(path, mesh.corners, mesh.sizes, len(mesh.vertices))
    if len(uvs := faces.setting("uvs").numbers("point").reshape(-1, 2)):
        rows = listed("texCoordIndex", "textureCoordIndex")
        mesh = with_corner_uvs(mesh, uvs, mesh.corners if rows is None else rows)
    colours, binding = faces.setting("colours").numbers("color"), faces.setting("binding").word("value")
    if binding.startswith(("PER_VERTEX", "PER_FACE")):
        colours = faces.setting("material").numbers("diffuseColor")
    if len(colours):
        rows = listed("colorIndex", "materialIndex")
        if faces.node.word("colorPerVertex") == "FALSE" or binding.startswith("PER_FACE"):
            rows = np.repeat(np.arange(len(mesh.sizes)) if rows is None else rows, mesh.sizes)
        mesh = with_corner_colours(mesh, colours.reshape(-1, 3)[mesh.corners if rows is None else rows])
    return mesh.reversed(np.full(len(mesh.sizes), faces.node.word("ccw") == "FALSE"))


def _material(path: Path, faces: FaceSet, name: str, shelf: TextureShelf) -> Material:
    stated, image = faces.setting("material"), faces.setting("image")
    written = image.word("url") or image.word("filename")
    return Material(
        name=name,
        colour=as_colour(stated.numbers("diffuseColor", DEFAULT_MATERIAL.colour)[:3]),
        opacity=as_colour(1 - stated.numbers("transparency", (0,))[[0, 0, 0]])[0],
        texture=shelf.load(path, written) if written else None,
    )
