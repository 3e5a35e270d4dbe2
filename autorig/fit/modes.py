"""The ways in which heads differ, as a linear model with unit-normal coefficients."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from autorig.arrays import Floats, Integers
from autorig.mesh.normals import lengths
from autorig.mpeg4.points import Point
from autorig.template.record import Template, derived

_IDENTITY_SPREAD = 0.35  # of each identity shape
_OPPOSITES = re.compile(r"-(decr|incr|down|up|in|out|backward|forward|concave|convex|compress|uncompress)$")
# Gaussian bumps: how many, their width, their height, and how far from the face's centre they may be, all in cm
_BUMPS = ((14, 6.0, 0.5, 99.0), (22, 2.2, 0.12, 9.0), (18, 0.8, 0.045, 0.0))
_FINE_RINGS = 10  # from the rim of an eye or the mouth; bumps of every width may lie on lids and lips
_ASYMMETRY = 0.4  # the spread of lopsided changes, beside that of mirrored ones
_NEGLIGIBLE = 1e-6  # cm. A Gaussian's far tail is subnormal in float32, which stalls matrix products


@dataclass(frozen=True, eq=False)
class Modes:
    """K offsets of N places, in cm and single precision: B bumps along x, along y and along z, and then S shapes."""

    bumps: Floats  # (B, 2, N) how far each moves a place: to the side, and up or forward
    shapes: Floats  # (S, 3, N)

    def __len__(self) -> int:
        return 3 * len(self.bumps) + len(self.shapes)

    def at(self, places: Integers) -> Self:
        return type(self)(self.bumps.take(places, 2), self.shapes.take(places, 2))

    def offsets(self, coefficients: Floats) -> Floats:
        """(N, 3) for (K,) coefficients."""
        of_bumps, of_shapes = np.split(coefficients.astype(np.float32), [3 * len(self.bumps)])
        total = np.tensordot(of_shapes, self.shapes, 1)
        for axis, shares in enumerate(of_bumps.reshape(3, -1)):
            total[axis] += shares @ self.bumps[:, min(axis, 1)]
        return np.asarray(total.T)

    def along(self, directions: Floats) -> Floats:
        """(K, N) the product of each mode with (3, N) directions."""
        products = np.empty((len(self), directions.shape[1]), np.float32)
        *of_bumps, of_shapes = np.split(products, len(self.bumps) * np.arange(1, 4))
        for axis, part in enumerate(of_bumps):
            np.multiply(self.bumps[:, min(axis, 1)], directions[axis], out=part)
        np.einsum("san,an->sn", self.shapes, directions, out=of_shapes)
        return products

    def by_axis(self) -> Floats:
        """(K, 3, N) written out."""
        whole = np.zeros((len(self), *self.shapes.shape[1:]), np.float32)
        *of_bumps, of_shapes = np.split(whole, len(self.bumps) * np.arange(1, 4))
        for axis, part in enumerate(of_bumps):
            part[:, axis] = self.bumps[:, min(axis, 1)]
        of_shapes[:] = self.shapes
        return whole


@derived
def general_modes(template: Template) -> Modes:
    """Of the control vertices."""
    rest = template.vertices[: template.control_count]
    centred = rest - template.position(Point.NOSE_TIP) * (1, 1, 0)
    affine: list[Floats] = [np.outer(np.ones(len(rest)), axis) for axis in np.eye(3)]
    for row in range(3):
        for column in range(3):
            mode = np.zeros_like(rest)
            mode[:, row] = 0.05 * centred[:, column]
            if row != column:
                turn = mode.copy()
                turn[:, column] = -0.05 * centred[:, row]
                mode = 0.3 * mode if row < column else 2 * turn
            affine.append(mode)
    shapes = np.array([shape.T for shape in (*affine, *_identity_modes(template))], np.float32)
    return Modes(_bumps(template, rest), shapes)


def _identity_modes(template: Template) -> Iterator[Floats]:
    """One (N, 3) mode for each pair of opposite shapes, with left and right joined."""
    pairs: dict[str, list[Floats]] = {}
    for name, offsets in template.identities.items():
        ending = _OPPOSITES.search(name)
        way = {"down": "y", "up": "y", "in": "x", "out": "x"}.get(ending[1], "") if ending else ""
        pairs.setdefault(_OPPOSITES.sub(way, name), []).append(offsets)
    modes = {name: (both[0] - both[1]) / 2 if len(both) == 2 else both[0] for name, both in pairs.items()}
    for name, mode in modes.items():
        if name.startswith("l-"):
            yield _IDENTITY_SPREAD * (mode + modes["r-" + name[2:]])
        elif not name.startswith("r-"):
            yield _IDENTITY_SPREAD * (_ASYMMETRY / 2 if name.endswith("transx") else 1) * mode


def _bumps(template: Template, rest: Floats) -> Floats:
    """(B, 2, N) as `Modes` holds them."""
    exposed = template.exposed[: len(rest)] & (rest[:, 0] >= 0)
    from_face = lengths(rest - template.position(Point.NOSE_BASE))
    at_openings = np.minimum(template.eyes[0].levels, template.mouth.levels)[: len(rest)] <= _FINE_RINGS
    modes = []
    for count, width, height, within in _BUMPS:
        centres = _spread_out(rest[exposed & ((from_face < within) | at_openings)], count)
        left, right = (np.exp(-cdist(centres * (side, 1, 1), rest, "sqeuclidean") / (2 * width**2)) for side in (1, -1))
        mirrored = height * np.stack([left - right, left + right], axis=1)
        modes += [mirrored, _ASYMMETRY * mirrored[:, ::-1]]
    bumps = np.concatenate(modes, dtype=np.float32)
    return np.asarray(bumps * (np.abs(bumps) >= _NEGLIGIBLE))


def _spread_out(points: Floats, count: int) -> Floats:
    """`count` of the (N, 3) points, each as far as can be from those before it."""
    chosen, distances = [], lengths(points - points.mean(0))
    for _ in range(count):
        chosen.append(points[distances.argmax()])
        distances = np.minimum(distances if len(chosen) > 1 else np.inf, lengths(points - chosen[-1]))
    return np.array(chosen)
