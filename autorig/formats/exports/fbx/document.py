"""Adds meshes, materials, skins and blend shapes to a tree of FBX records, be it new or a user's own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.formats.exports.fbx.encoding import to_binary, to_text
from autorig.formats.meshes.fbx.nodes import NAME_END, Node, Raw
from autorig.mesh.material import Material, Texture
from autorig.mesh.record import Mesh

ROOT = 0  # the id of the scene
_FIRST_ID = 7_000_000


def record(name: str, *values: Any, children: Sequence[Node] = ()) -> Node:
    """Plain numbers become 32-bit integers or doubles, and arrays become flat ones of those."""

    def typed(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return np.ascontiguousarray(value, "<f8" if value.dtype.kind == "f" else "<i4").ravel()
        plain = {str: str.encode, int: np.int32, float: np.float64, bool: np.bool_}.get(type(value))
        return plain(value) if plain else value  # type: ignore[operator]

    return Node(name, list(map(typed, values)), list(children))


def properties(**entries: tuple[str, Any]) -> Node:
    """Each entry is a type, such as "Color", and a number or several. An underscore in a name stands for a blank."""

    def entry(name: str, kind: str, value: Any) -> Node:
        label = {"int": "Integer", "double": "Number"}.get(kind, "")
        flags = "" if label or kind in ("enum", "bool", "KString") else "A"
        return record("P", name.replace("_", " "), kind, label, flags, *np.ravel(value).tolist())

    return record("Properties70", children=[entry(name, *each) for name, each in entries.items()])


@dataclass
class Document:
    root: Node
    binary: bool
    _added: Counter[str] = field(default_factory=Counter)
    _images: dict[Texture, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._taken = {int(node.values[0]) for node in self.root.first("Objects").children if node.values}
        self._last = _FIRST_ID

    def add(self, kind: str, label: tuple[str, str], subkind: str, children: Sequence[Node], *owners: int) -> int:
        """The id of a new object, which is connected to its owners. `label` is its class and its name."""
        self._last += 1
        while self._last in self._taken:
            self._last += 1
        name = label[1].encode() + NAME_END + label[0].encode() if self.binary else "::".join(label).encode()
        self.root.first("Objects").children.append(record(kind, np.int64(self._last), name, subkind, children=children))
        self._added[kind] += 1
        for owner in owners:
            self.connect(self._last, owner)
        return self._last

    def connect(self, member: int, owner: int, *slot: str) -> None:
        link = record("C", "OP" if slot else "OO", np.int64(member), np.int64(owner), *slot)
        self.root.first("Connections").children.append(link)

    def add_model(self, name: str, kind: str, parent: int, **placing: Floats) -> int:
        """`placing` has Lcl_Translation and the like."""
        entries = {key: (key.replace("_", " "), np.array(value, float)) for key, value in placing.items()}
        stated = properties(InheritType=("enum", 1), DefaultAttributeIndex=("int", 0), **entries)
        children = [record("Version", 232), stated, record("Shading", True), record("Culling", "CullingOff")]
        return self.add("Model", ("Model", name), kind, children, parent)

    def add_geometry(self, model: int, name: str, mesh: Mesh, normals: Floats) -> int:
        """With (V, 3) normals. The mesh's materials must then be connected to the model, in their order."""
        indices = mesh.corners.copy()
        indices[mesh.starts + mesh.sizes - 1] ^= -1
        layers = [
            _layer("Normal", "ByPolygonVertex", Normals=normals[mesh.corners].round(4)),
            _layer("Material", "ByPolygon", Materials=mesh.face_materials),
        ]
        if len(mesh.uvs):
            layers.append(_layer("UV", "ByPolygonVertex", UV=mesh.uvs, UVIndex=mesh.corner_uvs.clip(0)))
        if mesh.colours is not None:
            colours = np.c_[mesh.colours, np.ones(len(mesh.colours))]
            layers.append(_layer("Color", "ByPolygonVertex", Colors=colours, ColorIndex=mesh.corners))
        listed = [
            record("LayerElement", children=[record("Type", each.name), record("TypedIndex", 0)]) for each in layers
        ]
        children = [
            record("Vertices", mesh.vertices),
            record("PolygonVertexIndex", indices),
            record("GeometryVersion", 124),
        ]
        children += [*layers, record("Layer", 0, children=[record("Version", 100), *listed])]
        return self.add("Geometry", ("Geometry", name), "Mesh", children, model)

    def add_material(self, model: int, material: Material, *, clear: bool) -> None:
        """`clear` is whether its texture has an alpha that counts."""
        stated = properties(
            DiffuseColor=("Color", np.ones(3) if material.texture else np.array(material.colour, float)),
            SpecularColor=("Color", np.array(material.specular, float)),
            ShininessExponent=("Number", float(material.shininess)),
            TransparentColor=("Color", np.ones(3)),
            TransparencyFactor=("Number", 1.0 - material.opacity),
            Opacity=("double", float(material.opacity)),
        )
        children = [record("Version", 102), record("ShadingModel", "phong"), record("MultiLayer", 0), stated]
        look = self.add("Material", ("Material", material.name), "", children, model)
        slots = {
            "DiffuseColor": material.texture,
            "NormalMap": material.normal_map,
            "EmissiveColor": material.emission_map,
        }
        for slot, image in (slots | {"TransparentColor": material.texture if clear else None}).items():
            if image:
                self.connect(self._texture(image), look, slot)

    def _texture(self, image: Texture) -> int:
        if image not in self._images:
            names = [record(key, image.name) for key in ("FileName", "RelativeFilename")]
            children = [record("Type", "TextureVideoClip"), record("Version", 202), *names]
            self._images[image] = self.add("Texture", ("Texture", image.name), "", children)
            video = [
                record("Type", "Clip"),
                record("Filename", image.name),
                names[1],
                record("Content", Raw(image.data)),
            ]
            self.add("Video", ("Video", image.name), "Clip", video, self._images[image])
        return self._images[image]

    def add_skin(self, geometry: int, bones: Sequence[tuple[int, Floats, Floats, Floats]]) -> None:
        """For each bone: its id, (V,) weights, and the (4, 4) from the model to it and from it to the world."""
        skin = self.add(
            "Deformer",
            ("Deformer", "skin"),
            "Skin",
            [record("Version", 101), record("Link_DeformAcuracy", 50.0)],
            geometry,
        )
        for bone, weights, to_bone, to_world in bones:
            held = np.flatnonzero(weights)
            arrays = [record("Indexes", held), record("Weights", weights[held])] if len(held) else []
            children = [record("Version", 100), record("UserData", "", ""), *arrays]
            children += [record("Transform", to_bone.T), record("TransformLink", to_world.T)]
            self.connect(bone, self.add("Deformer", ("SubDeformer", "cluster"), "Cluster", children, skin))

    def add_bind_pose(self, places: dict[int, Floats]) -> None:
        """From the (4, 4) of each model, by its id."""
        nodes = [
            record("PoseNode", children=[record("Node", np.int64(key)), record("Matrix", matrix.T)])
            for key, matrix in places.items()
        ]
        children = [record("Type", "BindPose"), record("Version", 100), record("NbPoseNodes", len(nodes)), *nodes]
        self.add("Pose", ("Pose", "bind"), "BindPose", children)

    def add_morpher(self, geometry: int) -> int:
        return self.add("Deformer", ("Deformer", "face"), "BlendShape", [record("Version", 100)], geometry)

    def add_shape(self, morpher: int, name: str, offsets: Floats) -> None:
        """Of (V, 3) offsets."""
        children = [record("Version", 100), record("DeformPercent", 0.0), record("FullWeights", np.array([100.0]))]
        channel = self.add("Deformer", ("SubDeformer", name), "BlendShapeChannel", children, morpher)
        self.add("Geometry", ("Geometry", name), "Shape", shape_records(offsets), channel)

    def encoded(self) -> bytes:
        """The file, with what was added counted in its definitions."""
        definitions = self.root.first("Definitions")
        for kind, count in {"": self._added.total(), **self._added}.items():
            holder = (
                next((each for each in definitions.all("ObjectType") if each.text() == kind), None)
                if kind
                else definitions
            )
            if holder is None:
                definitions.children.append(holder := record("ObjectType", kind, children=[record("Count", 0)]))
            stated = holder.first("Count")
            stated.values = [np.int32(sum(stated.values) + count)]
        self._added.clear()
        return to_binary(self.root) if self.binary else to_text(self.root)


def shape_records(offsets: Floats) -> list[Node]:
    """Of (V, 3) offsets. Importers drop a shape without vertices, so a still one lists the first."""
    moved = np.flatnonzero(offsets.any(1)) if offsets.any() else np.zeros(1, np.int64)
    arrays = {"Indexes": moved, "Vertices": offsets[moved].astype(np.float32), "Normals": np.zeros((len(moved), 3))}
    return [record("Version", 100), *(record(*each) for each in arrays.items())]


def _layer(kind: str, mapping: str, **arrays: Floats | Integers) -> Node:
    indexed = len(arrays) > 1 or kind == "Material"
    children = [
        record("Version", 101),
        record("Name", "UVMap" if kind == "UV" else ""),
        record("MappingInformationType", mapping),
    ]
    children += [record("ReferenceInformationType", "IndexToDirect" if indexed else "Direct")]
    return record(f"LayerElement{kind}", 0, children=[*children, *(record(*each) for each in arrays.items())])
