"""Ties places on the input to places on the fitted template, so that values can be carried across."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from autorig.anatomy.head import Head
from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.closest import Surface
from autorig.mesh.fields import smoothstep


@dataclass(frozen=True, eq=False)
class Binding:
    triangles: Integers  # (N,) of the template's skin
    weights: Floats  # (N, 3)
    distances: Floats  # (N,) cm

    def matrix(self, head: Head) -> sparse.csr_array:
        """(N, V), which takes values at the template's vertices to the N places."""
        corners, starts = head.template.skin.triangles[self.triangles], 3 * np.arange(len(self.triangles) + 1)
        return sparse.csr_array((self.weights.ravel(), corners.ravel(), starts), (len(corners), len(head.scanned)))


class Binder:
    """The fitted skin as the input shows it, over the triangles that have one of the (V,) flagged vertices."""

    def __init__(self, head: Head, vertices: Flags) -> None:
        triangles = head.template.skin.triangles
        self._chosen = np.flatnonzero(vertices[triangles].any(1))
        spacing = 0.3 - 0.17 * smoothstep(head.template.face[triangles[self._chosen, 0]], 0, 0.5)
        self._surface = Surface(head.scanned, triangles[self._chosen], spacing)

    def bind(self, points: Floats) -> Binding:
        found = self._surface.closest(points, candidates=3)
        return Binding(self._chosen[found.triangle], found.weights, found.distance)
