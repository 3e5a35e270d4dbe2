"""An FBX file's objects, how they hang together, and where they stand."""

import re
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from autorig.arrays import Floats, Integers
from autorig.formats.files import limits
from autorig.formats.files.text import text_in
from autorig.formats.meshes.arrays import whole_numbers
from autorig.formats.meshes.fbx.nodes import NAME_END, Node
from autorig.mesh.similarity import compose

ANIMATED = {"Lcl Translation": 0.0, "Lcl Rotation": 0.0, "Lcl Scaling": 1.0}  # with their values where none is given
_ORDERS = ("xyz", "xzy", "yzx", "yxz", "zxy", "zyx", "xyz")  # by RotationOrder
_LESSER_DETAIL = re.compile(r"(?i)(.*_LOD)0*[1-9]\d*")


def properties(node: Node) -> dict[str, list[Any]]:
    """The values of an object's properties, by name."""
    lists = ((node.first("Properties70"), 4), (node.first("Properties60"), 3))
    return {each.text(): each.values[skipped:] for holder, skipped in lists for each in holder.children}


@dataclass(eq=False)
class Thing:
    """One object of the file."""

    node: Node
    members: list[tuple["Thing", str]] = field(default_factory=list)  # what is connected to it, and to which property
    parent: "Thing | None" = None  # the model that holds a model

    @cached_property
    def name(self) -> str:
        label = self.node.values[-2] if len(self.node.values) > 1 else self.node.values[0]
        return text_in(label.partition(NAME_END)[0] if NAME_END in label else label.split(b"::", 1)[-1])

    @property
    def key(self) -> int:
        """Its id, from version 7 on."""
        return int(self.node.values[0])

    @property
    def kind(self) -> str:
        """Such as Mesh, LimbNode or Cluster."""
        return self.node.text(len(self.node.values) - 1)

    @cached_property
    def properties(self) -> dict[str, list[Any]]:
        return properties(self.node)

    def number(self, name: str, default: float) -> float:
        return float(self.properties.get(name, [default])[0])

    def vector(self, name: str, default: float = 0) -> Floats:
        return np.array(self.properties.get(name, [default] * 3)[:3], float).reshape(3)

    def holds(self, record: str, kind: str | None = None) -> list["Thing"]:
        """The members whose record has this name, such as Material, in their order."""
        return [each for each, _ in self.members if each.node.name == record and kind in (None, each.kind)]


@dataclass(frozen=True)
class Cluster:
    """The N vertices that one bone holds."""

    thing: Thing
    bone: Thing
    vertices: Integers  # (N,)
    weights: Floats  # (N,)
    to_bone: Floats  # (4, 4) from the model's coordinates, as it was bound


class Scene:
    def __init__(self, path: Path, root: Node) -> None:
        self.path, self.root = path, root
        self._worlds: dict[Thing, Floats] = {}
        self.things: dict[Hashable, Thing] = {
            node.values[0]: Thing(node) for node in root.first("Objects").children if node.values
        }
        self.models = [thing for thing in self.things.values() if thing.node.name == "Model"]
        limits.check_scene(path, pieces=len(self.models))
        for link in root.first("Connections").children:
            member, owner = (self.things.get(key) for key in link.values[1:3])
            if member and owner:
                owner.members.append((member, link.text(3)))
                if member.node.name == owner.node.name == "Model" and link.text() == "OO":
                    member.parent = owner

    @cached_property
    def to_standard(self) -> Floats:
        """(4, 4) from the file's axes and unit to centimetres with y up, which is how Maya and Unity show it."""
        holder = next(self.root.all("GlobalSettings"), None) or self.root.first("Objects").first("GlobalSettings")
        settings = Thing(holder)
        axes = np.zeros((3, 3))
        for row, name in enumerate(("CoordAxis", "UpAxis", "FrontAxis")):
            axes[row, int(settings.number(name, row))] = np.sign(settings.number(f"{name}Sign", 1))
        sound = abs(np.linalg.det(axes)) == 1
        return compose((axes if sound else np.eye(3)) * (abs(settings.number("UnitScaleFactor", 1)) or 1), np.zeros(3))

    def world(self, model: Thing) -> Floats:
        """(4, 4) from the model's coordinates to the file's."""
        if model not in self._worlds:
            self._worlds[model] = (self.world(model.parent) if model.parent else np.eye(4)) @ local(model)
        return self._worlds[model]

    def surfaces(self) -> list[tuple[Thing, Thing]]:
        """Each model that shows polygons, with its geometry. Of several levels of detail, the finest."""
        found = [
            (model, geometry)
            for model in self.models
            for geometry in (model.holds("Geometry", "Mesh") or [model])[:1]  # version 6 has both in one
            if geometry.node.first("PolygonVertexIndex").count
        ]
        names = {model.name.lower() for model, _ in found}

        def is_lesser(model: Thing) -> bool:
            if model.parent and model.parent.kind == "LodGroup":
                return model is not model.parent.holds("Model")[0]
            return bool((match := _LESSER_DETAIL.fullmatch(model.name)) and f"{match[1]}0".lower() in names)

        shown = [pair for pair in found if pair[0].number("Visibility", 1) and not is_lesser(pair[0])] or found
        sizes = np.array(
            [[each.node.first(name).count for name in ("Vertices", "PolygonVertexIndex")] for _, each in shown]
        )
        numbers, corners = sizes.reshape(-1, 2).sum(0).tolist()
        limits.check_scene(self.path, vertices=numbers // 3, triangles=corners // 3)
        return shown

    def matrices(self, model: Thing, geometry: Thing, count: int) -> Floats:
        """(4, 4) from the geometry's coordinates to the standard ones, or (count, 4, 4) if it is skinned."""
        unskinned = self.world(model)
        if held := list(clusters(geometry)):
            limits.check_unpacked(self.path, sum(each.vertices.nbytes for each in held))
            total = np.zeros((count, 4, 4))
            for cluster in held:
                total[cluster.vertices] += cluster.weights[:, None, None] * (self.world(cluster.bone) @ cluster.to_bone)
            unskinned = np.where(total[:, 3:, 3:] > 0, total / total[:, 3:, 3:], unskinned)
        return np.asarray(self.to_standard @ unskinned @ geometric(model))


def clusters(geometry: Thing) -> Iterator[Cluster]:
    for skin in geometry.holds("Deformer", "Skin")[:1]:
        for thing in dict.fromkeys(skin.holds("Deformer", "Cluster")):
            for bone in thing.holds("Model")[:1]:
                indices, weights, matrix = (
                    thing.node.first(name).array() for name in ("Indexes", "Weights", "Transform")
                )
                yield Cluster(thing, bone, whole_numbers(indices), weights.astype(float), matrix.reshape(4, 4).T)


def channels(geometry: Thing) -> list[Thing]:
    """Its blend shapes."""
    deformers = dict.fromkeys(geometry.holds("Deformer", "BlendShape"))
    return list(
        dict.fromkeys(each for deformer in deformers for each in deformer.holds("Deformer", "BlendShapeChannel"))
    )


def geometric(model: Thing) -> Floats:
    """(4, 4) what a model does to its own geometry, and not to its children."""
    linear = _turn(model.vector("GeometricRotation")) * model.vector("GeometricScaling", 1)
    return compose(linear, model.vector("GeometricTranslation"))


def local(model: Thing, keyed: Mapping[str, Floats] | None = None) -> Floats:
    """(4, 4) scale about one pivot, turn about another, and shift; or (K, 4, 4) with (K, 3) `keyed` properties."""
    shift, angles, scale = (keyed[name] if keyed else model.vector(name, still) for name, still in ANIMATED.items())
    turn = _turn(angles, _ORDERS[int(model.number("RotationOrder", 0))])
    turn = _turn(model.vector("PreRotation")) @ turn @ _turn(model.vector("PostRotation")).T
    pivot, centre = model.vector("RotationPivot"), model.vector("ScalingPivot")
    scaled = model.vector("ScalingOffset") + centre - scale * centre
    matrices = np.tile(np.eye(4), (*shift.shape[:-1], 1, 1))
    matrices[..., :3, :3] = turn * scale[..., None, :]
    matrices[..., :3, 3] = shift + model.vector("RotationOffset") + pivot + (turn @ (scaled - pivot)[..., None])[..., 0]
    return matrices


def _turn(degrees: Floats, order: str = "xyz") -> Floats:
    """(..., 3, 3) of (..., 3) angles about x, y and z, which act in this order."""
    if not degrees.any():
        return np.eye(3)
    return np.asarray(
        Rotation.from_euler(order, degrees[..., ["xyz".index(axis) for axis in order]], degrees=True).as_matrix()
    )
