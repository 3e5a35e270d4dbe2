"""The stiff part of the fit: a few hundred modes of shape, solved by Gauss-Newton.

It minimises  sum trust * (distance along the normal / error)^2  +  the anchors' squared misses  +  |coefficients|^2.
Since only distances along normals count, the template slides over the scan to where its modes explain it best.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from autorig.arrays import Floats, Integers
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
        self._modes = general_modes(template), np.array([mode.T for mode in more], np.float32)
        self.count = sum(map(len, self._modes))
        self._halves = [slice(None, len(probes.vertices) // 2), slice(len(probes.vertices) // 2, None)]
        self._at_halves = shared(lambda half: self._at(probes.vertices[half]), self._halves)
        rows = self._at(probes.vertices[probes.face > 0.5][::2]).reshape(self.count, -1)
        self._damping = 2 * _SLIDING / _SURFACE_ERROR**2 * (rows @ rows.T)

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
        at_used = self._at(used).T.reshape(len(used), -1)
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
        jacobian = np.einsum("kap,ap->kp", self._at_halves[half], own[:3])
        return jacobian @ jacobian.T, jacobian @ own[3]

    def _at(self, vertices: Integers) -> Floats:
        """(K, 3, M) the modes at (M,) control vertices."""
        values = np.empty((self.count, 3, len(vertices)), np.float32)
        for modes, part in zip(self._modes, np.split(values, [len(self._modes[0])]), strict=True):
            modes.take(vertices, 2, part, "wrap")  # which, unlike the default, needs no copy
        return values

    def _offsets(self, coefficients: Floats) -> Floats:
        shares = np.split(coefficients.astype(np.float32), [len(self._modes[0])])
        return np.asarray(sum(map(partial(np.tensordot, axes=1), shares, self._modes))).T
