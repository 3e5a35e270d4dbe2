"""Keeps lips and cheeks outside the teeth. Lengths are cm.

Each row of teeth is seen from an upright axis inside the arch, as a wall whose radius depends on angle and height.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from autorig.arrays import Floats
from autorig.mesh.closest import scatter
from autorig.mesh.colour import interpolate
from autorig.mesh.fields import smoothstep
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import Point
from autorig.rig.build.shapes.face import Face

_CELLS = 64  # of a wall, each way
_WIDEST = 1.9  # radians from the front
_HALF_HEIGHT = 4.0  # at the average size, like the next two
_SHOULDER = 0.35  # the radius of curvature with which a wall falls away beyond the teeth
_THINNEST = 0.2  # flesh over the teeth is squeezed no thinner
_SQUEEZE = 0.45  # the share of its further thickness that flesh keeps, up to three times the thinnest in all


@dataclass(frozen=True, eq=False)
class Jaw:
    """Where the lower teeth are: a point at rest goes to `rest @ turn.T + shift`."""

    turn: Floats  # (3, 3)
    shift: Floats  # (3,)


class _Wall:
    def __init__(self, face: Face, role: Role, centre: Floats) -> None:
        self._centre, self._height = centre.astype(np.float32), _HALF_HEIGHT * face.mouth_size
        vertices, triangles = face.rig.vertices, face.rig.triangles
        row = face.whole_part(role)
        triangles = triangles[row[triangles[:, 0]]]
        samples = vertices[row]
        if len(samples) < 2000:  # too coarse to leave a vertex in every cell
            owners, weights = scatter(vertices, triangles, 0.1 * face.mouth_size)
            samples = np.vstack([samples, interpolate(vertices, triangles[owners], weights)])
        cells, radii = self._polar(samples)
        column, level = cells.round().astype(np.int64)
        seen = (cells.min(0) > 0) & (cells.max(0) < _CELLS - 1)
        wall = np.zeros((_CELLS, _CELLS))
        np.maximum.at(wall, (column[seen], level[seen]), radii[seen])
        steps = np.arange(-15, 16) * 2 * self._height / _CELLS
        shoulder = -(steps**2) / (2 * _SHOULDER * face.mouth_size)
        wall = ndimage.grey_dilation(ndimage.grey_dilation(wall, structure=shoulder[None]), structure=shoulder[:, None])
        self._radii = ndimage.gaussian_filter(wall, 1)

        room = self.room(face.rest)
        thinnest = _THINNEST * face.mouth_size
        self.rows = np.flatnonzero(~face.rigid & (room > -thinnest) & (face.lips > 0.02))
        room = room[self.rows]
        self.least = np.minimum(room, thinnest + 2 * thinnest * np.tanh(_SQUEEZE * (room - thinnest) / (2 * thinnest)))
        self.holds = smoothstep(room, -thinnest, 0) * smoothstep(face.lips[self.rows], 0.02, 0.2)

    def _polar(self, points: Floats) -> tuple[Floats, Floats]:
        """The (2, P) cells, not rounded, and the (P,) radii of (P, 3) points."""
        x, y, z = (points - self._centre).T
        return (np.array([np.arctan2(x, z) / _WIDEST, y / self._height]) + 1) * (_CELLS - 1) / 2, np.sqrt(x * x + z * z)

    def room(self, points: Floats) -> Floats:
        """(P,) how far each of (P, 3) points is outside the wall."""
        cells, radii = self._polar(points)
        return np.asarray(radii - ndimage.map_coordinates(self._radii, cells, order=1, mode="nearest"))

    def push(self, points: Floats) -> Floats:
        """(P, 3) the offsets that take the vertices `rows`, now at these places, back out of the teeth."""
        outward = (points - self._centre) * np.array([1, 0, 1], np.float32)
        depth = np.maximum(self.least - self.room(points), 0) * self.holds
        return np.asarray(outward * (depth / (np.sqrt(np.einsum("ij,ij->i", outward, outward)) + 1e-6))[:, None])


class Teeth:
    def __init__(self, face: Face) -> None:
        self._face = face
        front, corners = (
            face.at(Point.UPPER_LIP_INNER),
            (face.at(Point.LEFT_INNER_MOUTH_CORNER) + face.at(Point.RIGHT_INNER_MOUTH_CORNER)) / 2,
        )
        centre = np.array([corners[0], front[1], corners[2] - 2.2 * face.mouth_size])
        self._walls = {
            role: _Wall(face, role, centre)
            for role in (Role.UPPER_TEETH, Role.LOWER_TEETH)
            if face.whole_part(role).any()
        }

    def cleared(self, motion: Floats, jaw: Jaw, may_touch: Floats | None = None) -> Floats:
        """The motion, with no flesh inside the teeth. Flesh that is 1 in (N,) `may_touch` can meet the upper row."""
        cleared = motion.copy()
        for role, wall in self._walls.items():
            posed = self._face.rest.take(wall.rows, 0) + cleared.take(wall.rows, 0)
            if role == Role.LOWER_TEETH:
                push: Floats = wall.push((posed - jaw.shift) @ jaw.turn) @ jaw.turn.T
            else:
                push = wall.push(posed) * (1 if may_touch is None else 1 - may_touch[wall.rows, None])
            pushed = np.flatnonzero(push[:, 2])
            cleared[wall.rows[pushed]] += push[pushed]
        return cleared
