"""The stiff part of the fit: a few hundred modes of shape, solved by Gauss-Newton.

It minimises  sum trust * (distance along the normal / error)^2  +  the anchors' squared misses  +  |coefficients|^2.
Since only distances along normals count, the template slides over the scan to where its modes explain it best.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from autorig.arrays import Floats
from autorig.cores import shared
from autorig.fit.anchors import Anchors
from autorig.fit.matching import Matches, Probes, match
from autorig.fit.modes import general_modes
from autorig.fit.scan import Scan
from autorig.template.record import Template

_SURFACE_ERROR = 0.11  # cm
_SLIDING = 0.01  # the weight of distances along the surface, which only damps each step


class ShapeModel:
    """K modes, prepared for one scan: those that every fit has, and then some `more`, each (N, 3)."""

    def __init__(self, template: Template, more: Sequence[Floats], probes: Probes, scan: Scan) -> None:
        self._template, self._probes, self._scan = template, probes, scan
        general = general_modes(template)
        shapes = np.concatenate([general.shapes, [mode.T for mode in more]], dtype=np.float32)
        self._modes = replace(general, shapes=shapes)
        self.count = len(self._modes)
        self._halves = [slice(None, len(probes.vertices) // 2), slice(len(probes.vertices) // 2, None)]
        self._at_halves = [self._modes.at(probes.vertices[half]) for half in self._halves]
        rows = self._modes.at(probes.vertices[probes.face > 0.5][::2]).by_axis().reshape(self.count, -1)
        self._damping = 2 * _SLIDING / _SURFACE_ERROR**2 * (rows @ rows.T)

    def vertices(self, base: Floats, coefficients: Floats) -> Floats:
        """(V, 3) the (V, 3) base shape changed by (K,) coefficients."""
        return np.asarray(base + self._template.subdivision @ self._modes.offsets(coefficients))

    def solve(
        self, base: Floats, anchors: Anchors, start: Floats, steps: Sequence[tuple[float, float]]
    ) -> tuple[Floats, Matches]:
        """Coefficients after one step for each (radius in cm, softness), and the last step's matches."""
        probes, coefficients = self._probes, start
        places = anchors.places @ self._template.subdivision
        used = np.unique(places.indices)
        at_used = self._modes.at(used).by_axis().T.reshape(len(used), -1)
        at_anchors = (places[:, used].astype(np.float32) @ at_used).reshape(-1, len(start))
        for radius, softness in steps:
            vertices = self.vertices(base, coefficients)
            matches = match(
                self._scan, probes, vertices[: self._template.control_count], radius * (3 - 2 * probes.face)
            )
            roots = np.sqrt(matches.trust * probes.weights / softness) / _SURFACE_ERROR
            rows = (np.vstack([matches.normals.T, matches.heights]) * roots).astype(np.float32, order="C")
            curvatures, slopes = zip(*shared(partial(self._normal_equations, rows), range(2)), strict=True)
            firmness = np.sqrt(anchors.weights(vertices).ravel()).astype(np.float32)
            pulled = at_anchors * firmness[:, None]
            curvature = sum(curvatures) + self._damping / softness + pulled.T @ pulled + np.eye(len(start))
            slope = (
                sum(slopes) - coefficients + (anchors.misses(vertices).ravel() * firmness).astype(np.float32) @ pulled
            )
            coefficients = coefficients + cho_solve(cho_factor(curvature, check_finite=False), slope)
        return coefficients, matches

    def _normal_equations(self, rows: Floats, half: int) -> tuple[Floats, Floats]:
        """(K, K) and (K,) for half of the probes, from the (4, P) weighted normals and heights of their matches."""
        own = rows[:, self._halves[half]]
        jacobian = self._at_halves[half].along(own[:3])
        return jacobian @ jacobian.T, jacobian @ own[3]
