"""rig.json: all of a rig but its large arrays, its textures and the user's tags."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, get_args

import numpy as np

from autorig.formats.files.documents import as_number, as_text, as_vector
from autorig.formats.files.limits import TRIANGLES
from autorig.formats.stored.portable_names import Names
from autorig.formats.stored.rig_arrays import Arrays, stored_maps, stored_mesh, stored_muscles, stored_shapes
from autorig.formats.stored.textures import read_texture_file
from autorig.mesh.material import Material, Texture
from autorig.mesh.point import SurfacePoint
from autorig.mpeg4.parts import MARKERS, Role
from autorig.mpeg4.points import PIVOT, POINTS
from autorig.mpeg4.units import UNITS
from autorig.rig.record import FitOptions, Rig, Tags
from autorig.rig.scene import Camera, GeometryNode, GroupKind, Light, Scene, TransformGroup

FORMAT = 1
GENERATOR = "autorig"
Json = Mapping[str, Any]


def describe_rig(rig: Rig, names: Names, files: Sequence[str]) -> dict[str, Any]:
    """The content of rig.json. `files` are the folder's own, which the next save may remove."""
    return {
        "format": FORMAT,
        "generator": GENERATOR,
        "status": rig.status,
        "reasons": list(rig.reasons),
        "notes": list(rig.notes),
        "options": {
            "mesh": rig.options.mesh,
            "template": rig.options.template and str(rig.options.template),
            "max_triangles": int(min(rig.options.max_triangles, TRIANGLES)),
        },
        "to_rig": rig.to_rig.tolist(),
        "parts": {names.groups[group]: str(role) for group, role in rig.parts.items()},
        "feature_points": {name: _describe_point(rig, name) for name in POINTS if name in rig.points or name == PIVOT},
        "markers": {name: position.tolist() for name, position in rig.markers.items()},
        "fapu": {name: float(length) for name, length in rig.fapu.items()},
        "confidence": {name: float(share) for name, share in rig.confidence.items()},
        "groups": [names.groups[group] for group in rig.mesh.groups],
        "original_names": {written: group for group, written in names.groups.items() if written != group},
        "materials": [_describe_material(material, names) for material in rig.mesh.materials],
        "scene": asdict(rig.scene),
        "files": list(files),
    }


def described_rig(description: Json, arrays: Arrays, tags: Tags, folder: Path) -> Rig:
    """The rig, unchecked. What is missing or of the wrong type raises Python's usual errors."""
    read_texture = cache(lambda file: read_texture_file(folder, as_text(file)))

    def texture(entry: Json | None) -> Texture | None:
        return None if entry is None else Texture(as_text(entry["name"]), read_texture(entry["file"]))

    def original(group: str) -> str:
        return as_text(description["original_names"].get(group, group))

    materials = tuple(
        Material(
            name=as_text(entry["name"]),
            colour=as_vector(entry["colour"]),
            specular=as_vector(entry["specular"]),
            shininess=as_number(entry["shininess"]),
            opacity=as_number(entry["opacity"]),
            texture=texture(entry["texture"]),
            normal_map=texture(entry["normal_map"]),
        )
        for entry in description["materials"]
    )
    points = description["feature_points"]
    return Rig(
        mesh=stored_mesh(arrays, tuple(map(original, description["groups"])), materials),
        parts={original(group): Role(role) for group, role in description["parts"].items()},
        points={
            name: SurfacePoint(tuple(entry["vertices"]), tuple(map(as_number, entry["weights"])))
            for name, entry in points.items()
            if name != PIVOT
        },
        pivot=np.array(as_vector(points[PIVOT]["position"])),
        markers={name: np.array(as_vector(description["markers"][name])) for name in MARKERS},
        fapu={name: as_number(description["fapu"][name]) for name in UNITS},
        jaw=arrays["jaw"],
        maps=stored_maps(arrays),
        shapes=stored_shapes(arrays),
        muscles=stored_muscles(arrays),
        scene=_scene(description["scene"]),
        to_rig=np.array(description["to_rig"], float),
        tags=tags,
        options=_options(description["options"]),
        reasons=tuple(map(as_text, description["reasons"])),
        notes=tuple(map(as_text, description["notes"])),
        confidence={name: as_number(share) for name, share in description["confidence"].items()},
        template_shape=arrays.get("template_shape"),
    )


def _options(entry: Json) -> FitOptions:
    if entry["mesh"] not in ("own", "template"):
        raise ValueError("the mesh is of an unknown kind")
    template = None if entry["template"] is None else Path(as_text(entry["template"]))
    return FitOptions(mesh=entry["mesh"], template=template, max_triangles=int(as_number(entry["max_triangles"])))


def _describe_point(rig: Rig, name: str) -> Json:
    if name == PIVOT:
        return {"position": rig.pivot.tolist()}
    return {
        "position": rig.position(name).round(6).tolist(),
        "vertices": list(map(int, rig.points[name].vertices)),
        "weights": list(map(float, rig.points[name].weights)),
    }


def _describe_material(material: Material, names: Names) -> Json:
    def texture(image: Texture | None) -> Json | None:
        return None if image is None else {"name": image.name, "file": names.textures[image]}

    return {
        "name": material.name,
        "colour": list(map(float, material.colour)),
        "specular": list(map(float, material.specular)),
        "shininess": float(material.shininess),
        "opacity": float(material.opacity),
        "texture": texture(material.texture),
        "normal_map": texture(material.normal_map),
    }


def _scene(entry: Json) -> Scene:
    cameras = tuple(
        Camera(
            name=as_text(camera["name"]),
            position=as_vector(camera["position"]),
            direction=as_vector(camera["direction"]),
            up=as_vector(camera["up"]),
            vertical_fov=as_number(camera["vertical_fov"]),
            aspect_ratio=as_number(camera["aspect_ratio"]),
            near=as_number(camera["near"]),
            far=as_number(camera["far"]),
        )
        for camera in entry["cameras"]
    )
    lights = tuple(
        Light(
            direction=None if light["direction"] is None else as_vector(light["direction"]),
            colour=as_vector(light["colour"]),
            intensity=as_number(light["intensity"]),
        )
        for light in entry["lights"]
    )
    return Scene(root=_branch(entry["root"]), cameras=cameras, lights=lights)


def _branch(entry: Json) -> TransformGroup:
    if entry["kind"] not in get_args(GroupKind):
        raise ValueError("a transform group is of an unknown kind")
    children = tuple(
        _branch(child) if "children" in child else GeometryNode(as_text(child["name"]), as_text(child["group"]))
        for child in entry["children"]
    )
    return TransformGroup(as_text(entry["name"]), entry["kind"], children)
