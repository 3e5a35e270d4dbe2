"""Keeps lips and cheeks outside the teeth. Lengths are cm."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from autorig.arrays import Floats, Integers
from autorig.mesh.closest import scatter
from autorig.mesh.colour import interpolate
from autorig.mesh.easing import smoothstep
from autorig.mesh.normals import put_rows
from autorig.mpeg4.face import INNER_CORNERS
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import Point
from autorig.rig.build.shapes.face import Face
from autorig.template.arch import DentalArch

_CELLS = 64  # of a wall, each way
_WIDEST = 1.9  # radians from the front
_HALF_HEIGHT = 4.0  # at the average size, like the next two
_SHOULDER = 0.35  # the radius of curvature with which a wall falls away beyond the teeth
_THINNEST = 0.2  # flesh over the teeth is squeezed no thinner
_COARSE = 2000  # a row with fewer vertices does not leave one in every cell
_ON_LIPS = 0.02  # the least weight of the lips at which flesh can meet the teeth
_SQUEEZE = 0.45  # the share of its further thickness that flesh keeps, up to three times the thinnest in all


@dataclass(frozen=True, eq=False)
class Jaw:
    """Where the lower teeth are: a point at rest goes to `rest @ turn.T + shift`."""

    turn: Floats  # (3, 3)
    shift: Floats  # (3,)


def _arch(face: Face, role: Role) -> DentalArch:
    """One row of teeth, with round shoulders over which a lip can ride."""
    size, row = face.mouth_size, face.rig.vertices_in(role)
    vertices, triangles = face.rig.vertices, face.rig.triangles.compress(row[face.rig.triangles[:, 0]], 0)
    samples = vertices[row]
    if len(samples) < _COARSE:
        owners, weights = scatter(vertices, triangles, 0.1 * size)
        samples = np.vstack([samples, interpolate(vertices, triangles[owners], weights)])
    x, _, z = sum(map(face.at, INNER_CORNERS), np.zeros(3)) / 2
    arch = DentalArch(
        base=np.array([x, face.at(Point.UPPER_LIP_INNER)[1] - _HALF_HEIGHT * size, z - 2.2 * size], np.float32),
        row_height=2 * _HALF_HEIGHT * size / (_CELLS - 1),
        widest=_WIDEST,
        radii=np.zeros((_CELLS, _CELLS), np.float32),
    ).around(samples)
    steps = np.arange(-15, 16) * 2 * _HALF_HEIGHT * size / _CELLS
    shoulder = -(steps**2) / (2 * _SHOULDER * size)
    radii = np.where(arch.radii > 0, arch.radii, -size)  # where there are no teeth, flesh may even cross the axis
    radii = ndimage.grey_dilation(radii, structure=shoulder[:, None])
    radii = ndimage.grey_dilation(radii, structure=shoulder[None])
    return replace(arch, radii=ndimage.gaussian_filter(radii, 1))


class TeethGuard:
    def __init__(self, face: Face) -> None:
        self._rest, thinnest = face.rest, _THINNEST * face.mouth_size
        self._near: dict[Role, tuple[DentalArch, Integers, Floats, Floats]] = {}
        for role in (role for role in (Role.UPPER_TEETH, Role.LOWER_TEETH) if face.rig.vertices_in(role).any()):
            arch = _arch(face, role)
            room = arch.clearance(face.rest)
            rows = np.flatnonzero(~face.rigid & (room > -thinnest) & (face.lips > _ON_LIPS))
            room = room[rows]
            least = np.minimum(room, thinnest + 2 * thinnest * np.tanh(_SQUEEZE * (room - thinnest) / (2 * thinnest)))
            holds = smoothstep(room, -thinnest, 0) * smoothstep(face.lips[rows], _ON_LIPS, 0.2)
            self._near[role] = arch, rows, least, holds

    def cleared(self, motion: Floats, jaw: Jaw, may_touch: Floats | None = None) -> Floats:
        """The motion, with no flesh inside the teeth. Flesh that is 1 in (N,) `may_touch` can meet the upper row."""
        cleared = motion.copy()
        for role, (arch, rows, least, holds) in self._near.items():
            posed = self._rest.take(rows, 0) + cleared.take(rows, 0)
            if role == Role.LOWER_TEETH:
                posed = (posed - jaw.shift) @ jaw.turn
                push = (arch.push_out(posed, least, holds) - posed) @ jaw.turn.T
            else:
                push = arch.push_out(posed, least, holds * (1 if may_touch is None else 1 - may_touch[rows])) - posed
            pushed = np.flatnonzero(push[:, 2] != 0)
            put_rows(cleared, rows[pushed], cleared.take(rows[pushed], 0) + push.take(pushed, 0))
        return cleared
