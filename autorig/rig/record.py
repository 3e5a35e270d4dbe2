"""The Rig record. Lengths are centimetres; +x is the face's left, +y up and +z forward."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.defaults import MAX_TRIANGLES, Expression
from autorig.errors import InputError
from autorig.mesh.point import SurfacePoint
from autorig.mesh.record import Mesh
from autorig.mpeg4.face import SIDES, Side
from autorig.mpeg4.faps import FapNumber
from autorig.mpeg4.numbers import spelled
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import PIVOT, POINTS, find_point
from autorig.rig.controls import FapValues, checked_controls
from autorig.rig.edits import Look, ShapeEdit
from autorig.rig.frozen import FrozenDict, freeze_arrays
from autorig.rig.muscles.record import Muscles
from autorig.rig.posing import FapMap, Poser, Shape
from autorig.rig.scene import Scene

Position = tuple[float, float, float]
DOUBTFUL_BELOW = 0.5  # the confidence under which a feature point is shown and counted as doubtful

_AVERAGE_ES0 = 6.3
_FARTHEST = float(np.finfo(np.float32).max)  # no pose reaches beyond this


@dataclass(frozen=True, kw_only=True)
class Tags:
    """What the user said about one input. Positions are in the input's own coordinates."""

    input_name: str = ""  # the file's name, without its folder
    input_sha256: str = ""
    landmarks: Mapping[str, Position] = field(default_factory=dict)  # clicks, by feature point id
    points: Mapping[str, Position] = field(default_factory=dict)  # corrections, which the rig keeps exactly
    markers: Mapping[str, Position] = field(default_factory=dict)
    parts: Mapping[str, Role] = field(default_factory=dict)  # by the input's group name
    look: Look = field(default_factory=Look)
    shapes: Mapping[str, ShapeEdit] = field(default_factory=dict)

    @property
    def unedited(self) -> "Tags":
        """Only what a fit needs. The other edits are applied to its result."""
        return replace(self, look=self.look.anatomy, shapes={})

    @property
    def positions(self) -> dict[str, Position]:
        """Every point and marker that the user has placed. A correction wins over a click."""
        return {**self.landmarks, **self.points, **self.markers}

    @property
    def corrected(self) -> bool:
        """Whether they hold more than clicks."""
        return bool(self.points or self.markers or self.parts or self.shapes or self.look != Look())

    def belongs_to(self, head: "Tags") -> bool:
        """Whether these are for the input that `head` names: it may have been edited or renamed, but not both."""
        return self.input_name in ("", head.input_name) or self.input_sha256 == head.input_sha256


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """What decides a rig besides its head and its tags."""

    mesh: Literal["own", "template"] = "own"
    template: Path | None = None  # a folder; None for the built-in one
    max_triangles: float = MAX_TRIANGLES  # may be infinite
    expression: Expression = "auto"


@dataclass(frozen=True)
class Character:
    """The file that a rig was made from, if it has a skeleton. It needs no other file."""

    ending: Literal[".glb", ".vrm", ".fbx"]
    data: bytes = field(repr=False)


@dataclass(frozen=True, kw_only=True, eq=False)
class Rig:
    """A neutral head and all that is needed to pose it. Its arrays and mappings are read-only.

    Public: `pose`, `position`, `vertices`, `triangles`, `status`, `reasons`, `notes`, `fapu`, `markers`, `to_rig`
    and `expression`. The other members are private, and so is the constructor.
    """

    mesh: Mesh  # one run of polygons for each group, in the scene's order
    parts: Mapping[str, Role]  # every group's role
    points: Mapping[str, SurfacePoint]  # the feature points but 7.1, by id; the 38 core ones are always there
    pivot: Floats  # (3,) feature point 7.1
    markers: Mapping[str, Floats]  # (3,) JAW_CENTER, LEFT_EYE_CENTER and RIGHT_EYE_CENTER
    fapu: Mapping[str, float]  # the five units, undivided
    jaw: Integers  # the KTH system's JAW set: skin vertices that move with the jaw bone
    maps: Mapping[int, FapMap]  # by number, for all 66 low-level FAPs; empty where the head lacks the part
    scene: Scene
    to_rig: Floats  # (4, 4) the similarity from the input's coordinates to the rig's
    shapes: Mapping[str, Shape] = field(default_factory=dict)  # the standard ones, correctives, and the user's own
    muscles: Muscles | None = None
    tags: Tags = field(default_factory=Tags)
    options: FitOptions = field(default_factory=FitOptions)
    reasons: tuple[str, ...] = ()  # what a person should look at
    pointers: Mapping[str, tuple[Position, ...]] = field(default_factory=dict)  # where a reason points, by its text
    expression: Mapping[str, float] = field(default_factory=dict)  # the weights of what was taken off the scan
    notes: tuple[str, ...] = ()  # what was done to the input that needs no review
    confidence: Mapping[str, float] = field(default_factory=dict)  # 0 to 1, by feature point id
    character: Character | None = None
    input_triangles: int = 0  # of the mesh that was given; 0 if that is not known
    template_shape: Floats | None = None  # (N, 3) the fitted template's neutral skin; None if none was fitted

    def __post_init__(self) -> None:
        freeze_arrays(self)
        for name, value in vars(self).items():
            if isinstance(value, Mapping):
                object.__setattr__(self, name, FrozenDict(value))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickled or copied rig is read-only too."""
        vars(self).update(state)
        freeze_arrays(self)

    @property
    def status(self) -> Literal["ok", "review"]:
        return "review" if self.reasons else "ok"

    @property
    def vertices(self) -> Floats:
        """(V, 3) the neutral head."""
        return self.mesh.vertices

    @property
    def triangles(self) -> Integers:
        """(T, 3) indices into `vertices`."""
        freeze_arrays(self.mesh.triangles)
        return self.mesh.triangles

    def position(self, point: str, vertices: Floats | None = None) -> Floats:
        """(3,) where a feature point, such as `chin` or `2.1`, is: at rest, or on the (V, 3) vertices of a pose."""
        if not isinstance(point, str):
            raise InputError(f"the point {spelled(point)} is not text. Give a name such as 'chin', or an id: '2.1'.")
        point = point if point in POINTS else find_point(point)
        posed = self.vertices if vertices is None else self._checked(vertices)
        if point == PIVOT:
            return self.pivot.copy()
        if point not in self.points:
            raise InputError(f"this head has no {POINTS[point].name} ({point}). Choose a point that rig.json lists.")
        if not np.abs(posed[list(self.points[point].vertices)]).max() <= _FARTHEST:
            raise InputError(f"the vertices at {POINTS[point].name} are NaN or too large. Give those of `pose`.")
        return self.points[point].of(posed)

    def pose(
        self,
        faps: FapValues | None = None,
        shapes: Mapping[str, float] | None = None,
        muscles: Mapping[str, float] | None = None,
    ) -> Floats:
        """(V, 3) vertices under FAP values, shape weights and muscle activations, which all add.

        FAPs are keyed by number or name. 1024 is one unit, and an angle is in 1e-5 rad. FAP 1 takes a sequence of
        up to four numbers and FAP 2 of up to six. Weights and activations run from 0 to 1.
        """
        for name, given in (("faps", faps), ("shapes", shapes), ("muscles", muscles)):
            if not (given is None or hasattr(given, "items") or (isinstance(given, list | tuple) and not given)):
                raise InputError(f"{name} is {spelled(given)}. Give a dict from names to numbers.")
        return self.poser.pose(*checked_controls(faps or {}, shapes or {}, self.shapes), muscles)

    @cached_property
    def poser(self) -> Poser:
        return Poser(
            rest=self.vertices,
            maps=self.maps,
            shapes=self.shapes,
            muscles=self.muscles,
            fapu=self.fapu,
            markers=self.markers,
            pivot=self.pivot,
            lid_gaps=tuple(self.lid_gap(side) for side in SIDES),
        )

    @property
    def size(self) -> float:
        """1 for an average adult."""
        return self.fapu["ES0"] / _AVERAGE_ES0

    def lid_gap(self, side: Side) -> float:
        """How far this eye is open at rest."""
        return max(float((self.position(side.upper_lid) - self.position(side.lower_lid))[1]), 0)

    def vertices_in(self, *roles: Role) -> Flags:
        """(V,) the vertices of the parts that have one of these roles."""
        return self.mesh.vertices_of(self.mesh.faces_of(*(name for name, role in self.parts.items() if role in roles)))

    def fap_weights(self, *numbers: int) -> Floats:
        """(V,) the sum of these FAPs' weights."""
        total = np.zeros(len(self.vertices))
        for number in numbers:
            total[self.maps[number].vertices] += self.maps[number].weights
        return total

    def jaw_shares(self) -> Floats:
        """(V,) how far each vertex goes with the jaw bone. Its thrust spares the lower lip, whose push brings that."""
        return self.fap_weights(FapNumber.THRUST_JAW, FapNumber.PUSH_B_LIP).clip(0, 1)

    def _checked(self, vertices: Floats) -> Floats:
        with suppress(ValueError):  # rows of different lengths
            if (posed := np.asarray(vertices)).shape == self.vertices.shape and posed.dtype.kind in "fiu":
                return posed
        raise InputError(f"the vertices are not {self.vertices.shape} numbers. Give those of this rig's `pose`.")
