"""The part of a rig that shapes move, and the motions that its FAP maps offer. Lengths are cm.

N counts the vertices that some FAP other than the head's turns reaches. A motion is an (N, 3) array of offsets.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.mpeg4.faps import FAPS, FULL_VALUE
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import PIVOT
from autorig.rig.posing import Shape
from autorig.rig.record import Rig

UPPER_LIP, LOWER_LIP, CORNERS = (4, 8, 9, 51, 55, 56), (5, 10, 11, 52, 57, 58), (12, 13, 59, 60)  # FAPs along y

_AVERAGE_ES0, _AVERAGE_MW0 = 6.3, 4.9
_EARS = 10  # their FAP group
_STILL = 0.004  # a vertex that moves less is left out of a shape


class Face:
    def __init__(self, rig: Rig) -> None:
        reached = np.zeros(len(rig.vertices), bool)
        for number, fap in FAPS.items():
            if fap.point != PIVOT and fap.group != _EARS:
                reached[rig.maps[number].vertices] = True
        for point in rig.points.values():
            reached[list(point.vertices)] = True
        self.rig = rig
        self.vertices: Integers = np.flatnonzero(reached)  # (N,) of the rig
        self.rest: Floats = rig.vertices[self.vertices].astype(np.float32)
        self.size = rig.fapu["ES0"] / _AVERAGE_ES0  # 1 for an average adult
        self.mouth_size = float(np.sqrt(self.size * rig.fapu["MW0"] / _AVERAGE_MW0))
        self._rows = np.cumsum(reached) - 1
        self._roles = {
            role: rig.mesh.vertices_of(rig.mesh.faces_of(*(group for group in rig.parts if rig.parts[group] == role)))
            for role in set(rig.parts.values())
        }

    def still(self) -> Floats:
        return np.zeros_like(self.rest)

    def part(self, *roles: Role) -> Flags:
        """(N,) the vertices that have one of these roles."""
        return self.whole_part(*roles)[self.vertices]

    def whole_part(self, *roles: Role) -> Flags:
        """(V,) the same over all of the rig's vertices."""
        flags = np.zeros(len(self._rows), bool)
        for role in self._roles.keys() & set(roles):
            flags |= self._roles[role]
        return flags

    def at(self, name: str, values: Floats | None = None) -> Floats:
        """(N, ...) values at a feature point. Without them, its position at rest."""
        point = self.rig.points[name]
        return np.asarray(point.weights @ (self.rest if values is None else values)[self._rows[list(point.vertices)]])

    def weights(self, numbers: Iterable[int]) -> Floats:
        """(N,) the sum of these FAPs' weights."""
        total = np.zeros(len(self.rest), np.float32)
        for reach in (self.rig.maps[number] for number in numbers):
            total[self._rows[reach.vertices]] += reach.weights
        return total

    def faps(self, values: Mapping[int, float]) -> Floats:
        """The motion under FAPs that move in straight lines or arcs."""
        motion = np.zeros(self.rest.shape[::-1], np.float32)
        for number, value in values.items():
            fap, reach, share = FAPS[number], self.rig.maps[number], value / FULL_VALUE
            rows, axis = self._rows[reach.vertices], int(np.flatnonzero(fap.axis)[0])
            motion[axis][rows] += reach.weights * (share * self.rig.fapu[fap.unit] * fap.axis[axis])
            for path, amount in ((reach.slide, share), (reach.arc, share**2)):
                if path is not None:
                    for column, along in zip(motion, path.T, strict=True):
                        column[rows] += amount * along
        return np.ascontiguousarray(motion.T)

    def flesh(self, values: Mapping[int, float]) -> Floats:
        """The same for FAPs of the skin, without the trace of jaw that holds the chin's point still under them."""
        motion = self.faps(values)
        motion[self.rigid] = 0
        return motion

    def turned(self, centre: Floats, *, pitch: float = 0, yaw: float = 0) -> Floats:
        """The motion of every vertex in a turn downward, or to the left, by so many radians."""
        return np.asarray((self.rest - centre.astype(np.float32)) @ (rotation(pitch, yaw) - np.eye(3, dtype="f")).T)

    @cached_property
    def lips(self) -> Floats:
        """(N,) 1 on both lips, fading to 0 at the nose, the cheeks and the chin."""
        return np.where(self.rigid, 0, self.weights((*UPPER_LIP, *LOWER_LIP, *CORNERS)).clip(0, 1))

    @cached_property
    def rigid(self) -> Flags:
        """(N,) the parts that the skin does not draw along."""
        return self.part(Role.LEFT_EYE, Role.RIGHT_EYE, Role.UPPER_TEETH, Role.LOWER_TEETH, Role.TONGUE)

    @cached_property
    def on_jaw(self) -> Floats:
        """(N,) each vertex's share in the jaw's motion. FAP 14 leaves the lower lip behind, and FAP 16 brings it."""
        shares = self.weights((14, 16)).clip(0, 1)
        shares[self.part(Role.UPPER_TEETH)] = 0
        shares[self.part(Role.LOWER_TEETH, Role.TONGUE)] = 1
        return shares

    def shape(self, motion: Floats) -> Shape:
        moved = np.flatnonzero(np.einsum("ij,ij->i", motion, motion) > (_STILL * self.size) ** 2)
        return Shape(self.vertices[moved], motion.take(moved, 0).astype(np.float32, copy=False))


def rotation(pitch: float, yaw: float = 0) -> Floats:
    """(3, 3) about x, and then about y."""
    about_x = [[1, 0, 0], [0, np.cos(pitch), -np.sin(pitch)], [0, np.sin(pitch), np.cos(pitch)]]
    about_y = [[np.cos(yaw), 0, np.sin(yaw)], [0, 1, 0], [-np.sin(yaw), 0, np.cos(yaw)]]
    return np.asarray(np.array(about_y) @ np.array(about_x), np.float32)
