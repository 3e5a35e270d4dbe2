"""The stiff part of the fit: a few hundred modes of shape, solved by Gauss-Newton.

It minimises  sum trust * (distance along the normal / error)^2  +  the anchors' squared misses  +  |coefficients|^2.
Since only distances along normals count, the template slides over the scan to where its modes explain it best.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from autorig.arrays import Floats
from autorig.cores import shared
from autorig.fit.anchors import Anchors
from autorig.fit.matching import Matches, Probes, match
from autorig.fit.scan import Scan
from autorig.template.record import Template

_SURFACE_ERROR = 0.11  # cm
_SLIDING = 0.01  # the weight of distances along the surface, which only damps each step


class ShapeModel:
    """(N, 3, K) modes, prepared for one scan."""

    def __init__(self, template: Template, modes: Floats, probes: Probes, scan: Scan) -> None:
        self._template, self._probes, self._scan, self._modes = template, probes, scan, modes
        self._halves = [slice(None, len(probes.vertices) // 2), slice(len(probes.vertices) // 2, None)]
        self._at_probes = modes[probes.vertices]
        rows = self._at_probes[np.flatnonzero(probes.face > 0.5)[::2]].reshape(-1, modes.shape[2])
        self._damping = 2 * _SLIDING / _SURFACE_ERROR**2 * (rows.T @ rows)

    def vertices(self, base: Floats, coefficients: Floats) -> Floats:
        """(V, 3) the (V, 3) base shape changed by (K,) coefficients."""
        return np.asarray(base + self._template.subdivision @ self._offsets(coefficients))

    def solve(
        self, base: Floats, anchors: Anchors, start: Floats, steps: Sequence[tuple[float, float]]
    ) -> tuple[Floats, Matches]:
        """Coefficients after one step for each (radius in cm, softness), and the last step's matches."""
        probes, coefficients = self._probes, start
        places = anchors.places @ self._template.subdivision
        used = np.unique(places.indices)
        at_used = self._modes[used].reshape(len(used), -1)
        at_anchors = (places[:, used].astype(np.float32) @ at_used).reshape(-1, len(start))
        for radius, softness in steps:
            vertices = self.vertices(base, coefficients)
            matches = match(
                self._scan, probes, vertices[: self._template.control_count], radius * (3 - 2 * probes.face)
            )
            roots = np.sqrt(matches.trust * probes.weights / softness) / _SURFACE_ERROR
            rows = (np.c_[matches.normals, matches.heights] * roots[:, None]).astype(np.float32)
            curvatures, slopes = zip(*shared(partial(self._normal_equations, rows), self._halves), strict=True)
            pulled = at_anchors.T * anchors.weights(vertices).ravel().astype(np.float32)
            curvature = sum(curvatures) + self._damping / softness + pulled @ at_anchors + np.eye(len(start))
            slope = sum(slopes) - coefficients + pulled @ anchors.misses(vertices).ravel().astype(np.float32)
            coefficients = coefficients + cho_solve(cho_factor(curvature, check_finite=False), slope)
        return coefficients, matches

    def _normal_equations(self, rows: Floats, some: slice) -> tuple[Floats, Floats]:
        """(K, K) and (K,) for some probes, from the (P, 4) weighted normals and heights of their matches."""
        jacobian = np.matmul(rows[some, None, :3], self._at_probes[some])[:, 0]
        return jacobian.T @ jacobian, rows[some, 3] @ jacobian

    def _offsets(self, coefficients: Floats) -> Floats:
        return np.asarray(self._modes.reshape(-1, len(coefficients)) @ coefficients.astype(np.float32)).reshape(-1, 3)
