"""What a viewport shows, as plain records, and the measurements that colour it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache, lru_cache

import numpy as np

from autorig.anatomy.head import furnish
from autorig.anatomy.template_mesh import whole_head
from autorig.arrays import Floats, Integers
from autorig.formats.templates.folder import generic_template
from autorig.mesh.closest import Surface
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import transform
from autorig.mesh.topology import unique_edges
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import Point
from autorig.rig.build.maps.head import head_points
from autorig.rig.record import Rig
from autorig_gui.head import Head
from autorig_gui.vocabulary import INSIDE

# Dark to light, so that it reads without colour too.
RAMP = ((0.16, 0.10, 0.42), (0.20, 0.41, 0.60), (0.13, 0.66, 0.52), (0.55, 0.83, 0.28), (0.99, 0.91, 0.15))
FARTHEST = 0.5  # cm at the top of the heat map
_FAINT = 0.01  # the weight at which a weight map ends
ORGANS = (Role.LEFT_EYE, Role.RIGHT_EYE, Role.UPPER_TEETH, Role.LOWER_TEETH, Role.TONGUE)


class Style(StrEnum):
    TEXTURE = "Texture"
    CLAY = "Clay"
    WIREFRAME = "Wireframe"


class Overlay(StrEnum):
    TEMPLATE = "Template"
    DISTANCE = "Distance"
    WEIGHTS = "Weights"


@dataclass(frozen=True, kw_only=True, eq=False)
class Figure:
    mesh: Mesh
    to_input: Floats = field(default_factory=lambda: np.eye(4))
    posed: Floats | None = None  # (V, 3) in place of the mesh's vertices
    tint: Floats | None = None  # (V, 3) factors on its colours
    style: Style = Style.TEXTURE
    values: Floats | None = None  # (V,) 0 to 1 along RAMP; negative leaves the surface plain
    legend: tuple[str, str, str] | None = None  # the title, and the labels of the ramp's ends
    lines: Floats | None = None  # (E, 2, 3) in the input's coordinates
    solid: tuple[str, ...] | None = None  # if given, all other groups are see-through

    def same_as(self, other: "Figure") -> bool:
        arrays = ("mesh", "posed", "tint", "values", "lines")
        return (
            all(getattr(self, name) is getattr(other, name) for name in arrays)
            and (self.style, self.legend, self.solid) == (other.style, other.legend, other.solid)
            and np.array_equal(self.to_input, other.to_input)
        )


@dataclass(frozen=True, eq=False)
class Reference:
    """The template as a whole head, in cm, to show where a point belongs."""

    mesh: Mesh
    positions: Mapping[str, Floats]


@cache
def reference() -> Reference:
    template = generic_template()
    head = furnish(template, template.vertices, np.zeros(2, bool), template.points, {})
    skin = np.array((0.80, 0.74, 0.69)) + template.lips[:, None] * (-0.04, -0.17, -0.15)
    mesh = whole_head(head, replace(template.skin, colours=skin))
    return Reference(
        mesh,
        {name: point.of(mesh.vertices) for name, point in head_points(head).items()} | dict(head.markers),
    )


def best_view(handle: str) -> tuple[float, float]:
    """The yaw and pitch, in degrees, from which a handle can be seen and moved."""
    group, (x, _, _) = handle.partition(".")[0], reference().positions[handle]
    side = float(np.sign(x)) if abs(x) > 0.5 else 0.0
    if handle in INSIDE:
        return 90 * (side or 1), 0
    special = {
        Point.CHIN: (0, -30),
        Point.NOSE_BASE: (0, -25),
        Point.CROWN: (0, 60),
        Point.HAIR_TOP: (0, 60),
        Point.HEAD_BACK: (180, 0),
    }
    if handle in special:
        return special[handle]
    if group == "10" or handle in (Point.LEFT_JAW_ANGLE, Point.RIGHT_JAW_ANGLE):
        return 70 * side, 0
    return (
        (30 * side, 0)
        if group in ("5", "11")
        or handle in (Point.LEFT_CHIN_CORNER, Point.RIGHT_CHIN_CORNER, Point.LEFT_BROW_OUTER, Point.RIGHT_BROW_OUTER)
        else (0, 0)
    )


def face_extent(rig: Rig) -> tuple[Floats, float]:
    """The (3,) centre and the span, in the rig's coordinates, that show the face from any side."""
    points = np.array([rig.position(name) for name in rig.points if name not in (Point.HAIR_TOP, Point.HEAD_BACK)])
    low, high = points.min(0), points.max(0)
    return (low + high) / 2, 1.25 * float((high - low).max())


def solid_groups(rig: Rig) -> tuple[str, ...]:
    return tuple(group for group, role in rig.parts.items() if role in ORGANS)


def fitted_template(rig: Rig) -> Floats | None:
    """(V, 3) the fitted template's skin in the rig's coordinates, if it is of the built-in template's mesh."""
    shape = rig.template_shape
    return shape if shape is not None and shape.shape == generic_template().vertices.shape else None


@cache
def _outer_edges() -> Integers:
    template = generic_template()
    edges = unique_edges(template.quads)[0]
    return np.asarray(edges[~template.lining[edges].any(1)])


@lru_cache(1)
def template_lines(rig: Rig) -> Floats | None:
    shape = fitted_template(rig)
    return None if shape is None else transform(np.linalg.inv(rig.to_rig), shape)[_outer_edges()]


def template_distances(rig: Rig, head: Head | None) -> Floats:
    """(V,) cm to the fitted template from each vertex of the head or, without it, of the rig."""
    shape = fitted_template(rig)
    vertices = transform(rig.to_rig, head.mesh.vertices) if head else rig.vertices
    if shape is None:
        return np.full(len(vertices), -1.0)
    return Surface(shape, generic_template().skin.triangles).closest(np.nan_to_num(vertices)).distance


def with_distances(figure: Figure, distances: Floats | None) -> Figure:
    legend = "Distance to the fitted template", "0", f"{10 * FARTHEST:g} mm or more"
    return replace(figure, values=distances, legend=legend)


def with_weights(figure: Figure, rig: Rig, fap: int) -> Figure:
    return replace(figure, values=_weights(rig, fap), legend=(f"Weights of FAP {fap}, {FAPS[fap].name}", "0", "1"))


@lru_cache(1)
def _weights(rig: Rig, fap: int) -> Floats:
    """(V,) the size of each vertex's weight; negative where the FAP hardly reaches."""
    weights = np.full(len(rig.vertices), -_FAINT)
    reach = rig.maps[fap]
    weights[reach.vertices] = np.abs(reach.weights) * (1 + _FAINT) - _FAINT
    return weights
