"""The KTH scene around a head: its hierarchy, cameras and lights."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from autorig.mpeg4.parts import Role

Vector = tuple[float, float, float]
GroupKind = Literal["head", "left_eye", "right_eye", "jaw", "tongue"]


@dataclass(frozen=True)
class GeometryNode:
    name: str
    group: str  # a group of the mesh


@dataclass(frozen=True)
class TransformGroup:
    name: str
    kind: GroupKind
    children: tuple["GeometryNode | TransformGroup", ...]

    def leaves(self) -> Iterator[tuple[GeometryNode, GroupKind]]:
        """Every geometry node below, in order, with the kind of the transform group that holds it."""
        for child in self.children:
            if isinstance(child, GeometryNode):
                yield child, self.kind
            else:
                yield from child.leaves()


@dataclass(frozen=True, kw_only=True)
class Camera:
    name: str = "Main camera"
    position: Vector = (0.0, -2.0, 70.0)  # cm
    direction: Vector = (0.0, 0.0, -1.0)
    up: Vector = (0.0, 1.0, 0.0)
    vertical_fov: float = 30.0  # degrees
    aspect_ratio: float = 1.33
    near: float = 10.0
    far: float = 200.0


@dataclass(frozen=True, kw_only=True)
class Light:
    direction: Vector | None  # toward the light; None for ambient light
    colour: Vector = (1.0, 1.0, 1.0)
    intensity: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Scene:
    root: TransformGroup
    cameras: tuple[Camera, ...] = (Camera(),)
    lights: tuple[Light, ...] = (Light(direction=(0.4, 0.5, 1.0), intensity=0.8), Light(direction=None, intensity=0.3))

    @property
    def group_order(self) -> list[str]:
        return [node.group for node, _ in self.root.leaves()]


def standard_scene(parts: Mapping[str, Role], on_jaw: Collection[str] = ()) -> Scene:
    """The thesis's hierarchy for these groups. Lower teeth, and the groups named in `on_jaw`, hang from the jaw."""
    kinds: dict[Role, GroupKind] = {
        Role.LEFT_EYE: "left_eye",
        Role.RIGHT_EYE: "right_eye",
        Role.LOWER_TEETH: "jaw",
        Role.TONGUE: "tongue",
    }
    nodes: dict[GroupKind, list[GeometryNode]] = {kind: [] for kind in ("head", *kinds.values())}
    for group, role in parts.items():
        nodes["jaw" if group in on_jaw else kinds.get(role, "head")].append(GeometryNode(group, group))
    on_head = nodes.pop("head")
    branches = [TransformGroup(f"{kind}_group", kind, tuple(held)) for kind, held in nodes.items() if held]
    return Scene(root=TransformGroup("head", "head", (*on_head, *branches)))
