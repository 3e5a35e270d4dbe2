"""Places on the template that should come to lie at known positions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from autorig.arrays import Flags, Floats, Integers
from autorig.fit.landmarks import click_places
from autorig.mesh.closest import quick_tree
from autorig.mesh.topology import border_vertices
from autorig.template.opening import Opening
from autorig.template.record import Template, derived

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


def at_vertices(template: Template, vertices: Integers) -> sparse.csr_array:
    """(A, V) the places of anchors that lie on (A,) vertices."""
    return sparse.eye_array(len(template.vertices), format="csr")[vertices]


def anchor_clicks(template: Template, positions: Mapping[str, Floats], error: float) -> Anchors:
    """Anchors for those of the feature points, at (3,) positions, that can be seen from outside."""
    places = click_places(template)
    names = [name for name in positions if name in places]
    rows = np.zeros((len(names), len(template.vertices)))
    for row, name in zip(rows, names, strict=True):
        np.add.at(row, list(places[name].vertices), places[name].weights)
    return Anchors(
        sparse.csr_array(rows),
        np.array([positions[name] for name in names], float).reshape(-1, 3),
        np.array([(error if name in template.points else _PUPIL_ERROR,) * 3 for name in names]).reshape(-1, 3),
    )


def anchor_seam(template: Template, opening: Opening) -> Anchors:
    """Keeps the two halves of a rim at one height. Each place is the difference between facing spokes."""
    rim = opening.ring(0)
    spokes = np.eye(len(rim))
    differences = (spokes - opening.opposite(template.vertices, spokes))[opening.upper][1::2]
    places = sparse.csr_array(differences) @ at_vertices(template, rim)
    return Anchors(places, np.zeros((len(differences), 3)), np.tile((LOOSE, 0.03, 0.3), (len(differences), 1)))


@derived
def anchor_neck(template: Template) -> Anchors:
    """Keeps the neck's cut level and as wide as the neck above it, so that it spreads over no collar or shoulder."""
    vertices = template.vertices
    border = np.flatnonzero(border_vertices(template.control_quads, template.control_count))[::2]
    above = quick_tree(vertices[: template.control_count]).query(vertices[border] + (0, 3, 0))[1]
    count, at_border = len(border), at_vertices(template, border)
    level = at_border - sparse.csr_array(np.full((count, count), 1 / count)) @ at_border
    places = sparse.vstack([level, at_border - at_vertices(template, above)], format="csr")
    errors = np.repeat([(10 * LOOSE, 0.15, 10 * LOOSE), (0.3, 0.5, 0.3)], count, axis=0)
    return Anchors(places, places @ vertices, errors)
