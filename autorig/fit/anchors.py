"""Places on the template that should come to lie at known positions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from autorig.arrays import Flags, Floats
from autorig.fit.landmarks import click_places
from autorig.mesh.closest import quick_tree
from autorig.mesh.point import SurfacePoint
from autorig.mesh.topology import border_vertices
from autorig.template.opening import Opening
from autorig.template.record import Template

LOOSE = 3.0  # cm; the error along an axis that an anchor says nothing about
_PUPIL_ERROR = 0.2  # cm; a pupil only lies near the middle of the lids


@dataclass(frozen=True, eq=False)
class Anchors:
    places: sparse.csr_array  # (A, V) takes the template's vertices to the places
    targets: Floats  # (A, 3) cm
    errors: Floats  # (A, 3) cm: the standard error of each target along x, y and z

    def misses(self, vertices: Floats) -> Floats:
        """(A, 3) from each place to its target."""
        return np.asarray(self.targets - self.places @ vertices)

    def weights(self, vertices: Floats) -> Floats:
        """(A, 3) inverse variances, lowered for targets that are many errors away."""
        excess = ((self.misses(vertices) / self.errors) ** 2).sum(1, keepdims=True)
        return np.asarray(1 / self.errors**2 / np.sqrt(1 + excess / 9))

    def only(self, chosen: Flags) -> "Anchors":
        return Anchors(self.places[np.flatnonzero(chosen)], self.targets[chosen], self.errors[chosen])

    def __add__(self, other: "Anchors") -> "Anchors":
        return Anchors(
            sparse.vstack([self.places, other.places], format="csr"),
            np.vstack([self.targets, other.targets]),
            np.vstack([self.errors, other.errors]),
        )


def point_matrix(points: Sequence[SurfacePoint], vertex_count: int) -> sparse.csr_array:
    """(len(points), vertex_count), which takes per-vertex values to the points."""
    starts = np.cumsum([0, *(len(point.vertices) for point in points)])
    columns = np.array([vertex for point in points for vertex in point.vertices], np.int64)
    weights = np.array([weight for point in points for weight in point.weights], float)
    return sparse.csr_array((weights, columns, starts), shape=(len(points), vertex_count))


def anchor_clicks(template: Template, positions: Mapping[str, Floats], error: float) -> Anchors:
    """Anchors for those of the feature points, at (3,) positions, that can be seen from outside."""
    places = click_places(template)
    names = [name for name in positions if name in places]
    return Anchors(
        point_matrix([places[name] for name in names], len(template.vertices)),
        np.array([positions[name] for name in names], float).reshape(-1, 3),
        np.array([(error if name in template.points else _PUPIL_ERROR,) * 3 for name in names]).reshape(-1, 3),
    )


def anchor_seam(template: Template, opening: Opening) -> Anchors:
    """Keeps the two halves of a rim at one height. Each place is the difference between facing spokes."""
    rim = opening.ring(0)
    spokes = np.eye(len(rim))
    differences = (spokes - opening.opposite(template.vertices, spokes))[opening.upper][1::2]
    to_rim = sparse.csr_array((np.ones(len(rim)), (np.arange(len(rim)), rim)), shape=(len(rim), len(template.vertices)))
    places = sparse.csr_array(differences) @ to_rim
    return Anchors(places, np.zeros((len(differences), 3)), np.tile((LOOSE, 0.03, 0.3), (len(differences), 1)))


def anchor_neck(template: Template) -> Anchors:
    """Keeps the neck's cut level and as wide as the neck above it, so that it spreads over no collar or shoulder."""
    vertices = template.vertices
    border = np.flatnonzero(border_vertices(template.control_quads, template.control_count))[::2]
    above = quick_tree(vertices[: template.control_count]).query(vertices[border] + (0, 3, 0))[1]
    rows, count = np.arange(len(border)), len(vertices)
    at_border, at_neck = (
        sparse.csr_array((np.ones(len(rows)), (rows, each)), (len(rows), count)) for each in (border, above)
    )
    level = at_border - sparse.csr_array(np.full((len(rows), len(rows)), 1 / len(rows))) @ at_border
    places = sparse.vstack([level, at_border - at_neck], format="csr")
    errors = np.repeat([(10 * LOOSE, 0.15, 10 * LOOSE), (0.3, 0.5, 0.3)], len(rows), axis=0)
    return Anchors(places, places @ vertices, errors)
