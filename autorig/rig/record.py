"""The Rig record. Lengths are centimetres; +x is the face's left, +y up and +z forward."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from autorig.arrays import Floats, Integers
from autorig.defaults import MAX_TRIANGLES
from autorig.errors import InputError
from autorig.mesh.point import SurfacePoint
from autorig.mesh.record import Mesh
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import PIVOT, Point
from autorig.mpeg4.shapes import high_level_fap
from autorig.rig.muscles.record import Muscles
from autorig.rig.posing import FapMap, FapValues, PoseMeasures, Shape, pose_vertices, shape_weights
from autorig.rig.scene import Scene

Position = tuple[float, float, float]
DOUBTFUL_BELOW = 0.5  # the confidence under which a feature point is shown and counted as doubtful


@dataclass(frozen=True, kw_only=True)
class Tags:
    """What the user said about one input. Positions are in the input's own coordinates."""

    input_name: str = ""  # the file's name, without its folder
    input_sha256: str = ""
    landmarks: Mapping[str, Position] = field(default_factory=dict)  # clicks, by feature point id
    points: Mapping[str, Position] = field(default_factory=dict)  # corrections, which the rig keeps exactly
    markers: Mapping[str, Position] = field(default_factory=dict)
    parts: Mapping[str, Role] = field(default_factory=dict)  # by the input's group name


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """What decides a rig besides its head and its tags."""

    mesh: Literal["own", "template"] = "own"
    template: Path | None = None  # a folder; None for the built-in one
    max_triangles: float = MAX_TRIANGLES  # may be infinite


@dataclass(frozen=True, kw_only=True, eq=False)
class Rig:
    """A neutral head and all that is needed to pose it.

    Public: `pose`, `position`, `vertices`, `triangles`, `status`, `reasons`, `notes`, `fapu`, `markers`, `to_rig`.
    The other fields are private, and so is the constructor.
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
    shapes: Mapping[str, Shape] = field(default_factory=dict)  # by the names in autorig.mpeg4.shapes
    muscles: Muscles | None = None
    tags: Tags = field(default_factory=Tags)
    options: FitOptions = field(default_factory=FitOptions)
    reasons: tuple[str, ...] = ()  # what a person should look at
    notes: tuple[str, ...] = ()  # what was done to the input that needs no review
    confidence: Mapping[str, float] = field(default_factory=dict)  # 0 to 1, by feature point id
    template_shape: Floats | None = None  # (N, 3) the fitted template's neutral skin; None if none was fitted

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
        return self.mesh.triangles

    def position(self, point: str, vertices: Floats | None = None) -> Floats:
        """(3,) where the feature point of this id is: at rest, or on the (V, 3) vertices of a pose."""
        if point == PIVOT:
            return self.pivot
        return self.points[point].of(self.vertices if vertices is None else vertices)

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
        given = list((faps or {}).items())
        weights = shape_weights(given, shapes or {})
        if missing := [name for name in weights if name not in self.shapes]:
            raise InputError(f"this rig has no shape {missing[0]}. Make the rig again.")
        if muscles and self.muscles is None:
            raise InputError("this rig has no muscles. Make the rig again.")
        skeleton = PoseMeasures(
            fapu=self.fapu,
            markers=self.markers,
            pivot=self.pivot,
            left_lid_gap=float((self.position(Point.LEFT_UPPER_LID) - self.position(Point.LEFT_LOWER_LID))[1]),
            right_lid_gap=float((self.position(Point.RIGHT_UPPER_LID) - self.position(Point.RIGHT_LOWER_LID))[1]),
        )
        return pose_vertices(
            self.vertices,
            self.maps,
            skeleton,
            [(key, value) for key, value in given if not high_level_fap(key)],
            shapes=[(self.shapes[name], weight) for name, weight in weights.items()],
            pulls=self.muscles.offsets(self.vertices, muscles) if muscles and self.muscles else None,
        )
