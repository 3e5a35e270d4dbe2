"""rig.json: all of a rig but its large arrays, its textures and the user's tags."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from autorig.defaults import Expression
from autorig.formats.files.limits import COORDINATE, TRIANGLES
from autorig.formats.stored.portable_names import Names
from autorig.formats.stored.rig_arrays import Arrays, stored_maps, stored_mesh, stored_muscles, stored_shapes
from autorig.formats.stored.textures import read_texture_file
from autorig.mesh.material import MAPS, Material, Texture
from autorig.mesh.point import SurfacePoint
from autorig.mpeg4.parts import MARKERS, Role
from autorig.mpeg4.points import PIVOT, POINTS
from autorig.mpeg4.units import UNITS
from autorig.rig.record import Character, FitOptions, Rig, Tags
from autorig.rig.rules import Rule
from autorig.rig.scene import Camera, GeometryNode, GroupKind, Light, Scene, TransformGroup

FORMAT = 1
GENERATOR = "autorig"
_ALWAYS_STORED = ("name", "colour", "specular", "shininess", "opacity", "texture", "normal_map")
Json = Mapping[str, Any]
_Number = Annotated[float, msgspec.Meta(gt=-COORDINATE, lt=COORDINATE)]
_Vector = tuple[_Number, _Number, _Number]


class _Options(msgspec.Struct):
    mesh: Literal["own", "template"]
    template: str | None
    max_triangles: int
    expression: Expression = "auto"


class _Point(msgspec.Struct):
    position: _Vector
    vertices: tuple[int, ...] = ()  # the pivot has only a position
    weights: tuple[_Number, ...] = ()


class _Image(msgspec.Struct):
    name: str
    file: str


class _Branch(msgspec.Struct):
    name: str
    kind: GroupKind
    children: list[dict[str, Any]]  # branches and geometry nodes, which no tag tells apart


class _Scene(msgspec.Struct):
    root: _Branch
    cameras: tuple[Camera, ...]
    lights: tuple[Light, ...]


class _Description(msgspec.Struct):
    """What loading reads of rig.json."""

    reasons: tuple[str, ...]
    notes: tuple[str, ...]
    options: _Options
    to_rig: list[list[_Number]]
    parts: dict[str, Role]
    feature_points: dict[str, _Point]
    markers: dict[str, _Vector]
    fapu: dict[str, _Number]
    confidence: dict[str, _Number]
    groups: list[str]
    original_names: dict[str, str]
    materials: list[dict[str, Any]]
    scene: _Scene
    expression: dict[str, _Number] = {}
    character: Literal[".glb", ".vrm", ".fbx"] | None = None
    input_triangles: int = 0
    correctives: dict[str, Rule] = {}
    pointers: dict[str, tuple[_Vector, ...]] = {}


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
            "expression": rig.options.expression,
        },
        "expression": dict(rig.expression),
        "pointers": {reason: list(map(list, rig.pointers[reason])) for reason in rig.reasons if reason in rig.pointers},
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
        "character": rig.character and rig.character.ending,
        "input_triangles": rig.input_triangles,
        "correctives": msgspec.to_builtins(rig.poser.rules),
        "files": list(files),
    }


def described_rig(document: Json, arrays: Arrays, tags: Tags, folder: Path) -> Rig:
    """The rig, unchecked. What is missing or of the wrong type raises LookupError, TypeError or ValueError."""
    stored = msgspec.convert(document, _Description, strict=False)
    read_texture = cache(lambda file: read_texture_file(folder, file))

    def material(entry: dict[str, Any]) -> Material:
        images = msgspec.convert({key: entry.get(key) for key in MAPS}, dict[str, _Image | None])
        maps: dict[str, Any] = {
            key: Texture(each.name, read_texture(each.file)) for key, each in images.items() if each
        }
        plain = msgspec.convert(entry | dict.fromkeys(MAPS), Material, strict=False)
        for value in vars(plain).values():
            msgspec.convert(value, _Number | tuple[_Number | str, ...] | str | bool | None)
        return replace(plain, **maps)

    def original(group: str) -> str:
        return stored.original_names.get(group, group)

    pivot, options = stored.feature_points.pop(PIVOT), stored.options
    template = None if options.template is None else Path(options.template)
    return Rig(
        mesh=stored_mesh(arrays, tuple(map(original, stored.groups)), tuple(map(material, stored.materials))),
        parts={original(group): role for group, role in stored.parts.items()},
        points={name: SurfacePoint(point.vertices, point.weights) for name, point in stored.feature_points.items()},
        pivot=np.array(pivot.position),
        markers={name: np.array(stored.markers[name]) for name in MARKERS},
        fapu={name: stored.fapu[name] for name in UNITS},
        jaw=arrays["jaw"],
        maps=stored_maps(arrays),
        shapes=stored_shapes(arrays, stored.correctives),
        muscles=stored_muscles(arrays),
        scene=Scene(root=_branch(stored.scene.root), cameras=stored.scene.cameras, lights=stored.scene.lights),
        to_rig=np.array(stored.to_rig),
        tags=tags,
        options=FitOptions(
            mesh=options.mesh, template=template, max_triangles=options.max_triangles, expression=options.expression
        ),
        expression=stored.expression,
        pointers=stored.pointers,
        character=Character(ending, arrays["character"].tobytes()) if (ending := stored.character) else None,
        input_triangles=stored.input_triangles,
        reasons=stored.reasons,
        notes=stored.notes,
        confidence=stored.confidence,
        template_shape=arrays.get("template_shape"),
    )


def _describe_point(rig: Rig, name: str) -> Json:
    if name == PIVOT:
        return {"position": rig.pivot.tolist()}
    return {
        "position": rig.position(name).round(6).tolist(),
        "vertices": list(map(int, rig.points[name].vertices)),
        "weights": list(map(float, rig.points[name].weights)),
    }


def _describe_material(material: Material, names: Names) -> Json:
    """Beyond the fields that every rig has, only those that say something."""
    said = {
        each.name: getattr(material, each.name)
        for each in fields(material)
        if each.name in _ALWAYS_STORED or getattr(material, each.name) != each.default
    }
    images = {key: {"name": image.name, "file": names.textures[image]} for key, image in material.maps.items()}
    return {key: images.get(key) or np.array(value).tolist() for key, value in said.items()}


def _branch(entry: _Branch) -> TransformGroup:
    children = tuple(
        _branch(msgspec.convert(child, _Branch)) if "children" in child else msgspec.convert(child, GeometryNode)
        for child in entry.children
    )
    return TransformGroup(entry.name, entry.kind, children)
