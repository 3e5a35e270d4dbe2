"""The part of a rig that shapes move, and the motions that its FAP maps offer. Lengths are cm.

N counts the vertices that some FAP other than the head's turns reaches, and any `further` ones.
A motion is an (N, 3) array of offsets.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.normals import dot
from autorig.mesh.similarity import rotation
from autorig.mpeg4.face import LOWER_LIP_FAPS, RAISE_CORNER_FAPS, UPPER_LIP_FAPS
from autorig.mpeg4.faps import FAPS, FULL_VALUE
from autorig.mpeg4.parts import ORGANS, Role
from autorig.mpeg4.points import PIVOT
from autorig.rig.posing import Shape
from autorig.rig.record import Rig

_AVERAGE_MW0 = 4.9
_EARS = 10  # their FAP group
_STILL = 0.004  # a vertex that moves less is left out of a shape


class Face:
    def __init__(self, rig: Rig, further: Flags | bool = False) -> None:
        reached = np.zeros(len(rig.vertices), bool) | further
        for number, fap in FAPS.items():
            if fap.point != PIVOT and fap.group != _EARS:
                reached[rig.maps[number].vertices] = True
        for point in rig.points.values():
            reached[list(point.vertices)] = True
        self.rig = rig
        self.vertices: Integers = np.flatnonzero(reached)  # (N,) of the rig
        self.rest: Floats = rig.vertices.take(self.vertices, 0).astype(np.float32)
        self.size = rig.size
        self.mouth_size = float(np.sqrt(self.size * rig.fapu["MW0"] / _AVERAGE_MW0))
        self._rows = np.cumsum(reached) - 1

    def still(self) -> Floats:
        return np.zeros_like(self.rest)

    def part(self, *roles: Role) -> Flags:
        """(N,) the vertices that have one of these roles."""
        return self.rig.vertices_in(*roles)[self.vertices]

    def at(self, name: str, values: Floats | None = None) -> Floats:
        """(N, ...) values at a feature point. Without them, its position at rest."""
        point = self.rig.points[name]
        return np.asarray(point.weights @ (self.rest if values is None else values)[self._rows[list(point.vertices)]])

    def weights(self, numbers: Iterable[int]) -> Floats:
        """(N,) the sum of these FAPs' weights."""
        return self.rig.fap_weights(*numbers)[self.vertices].astype(np.float32)

    def faps(self, values: Mapping[int, float]) -> Floats:
        """The motion under FAPs that move in straight lines or arcs."""
        return np.stack(list(self.rig.poser.moves(values).take(self.vertices, 1)), axis=1)

    def flesh(self, values: Mapping[int, float]) -> Floats:
        """The same for FAPs of the skin, without the trace of jaw that holds the chin's point still under them."""
        motion = self.faps(values)
        motion[self.rigid] = 0
        return motion

    @cached_property
    def lips(self) -> Floats:
        """(N,) 1 on both lips, fading to 0 at the nose, the cheeks and the chin."""
        return np.where(self.rigid, 0, self.weights((*UPPER_LIP_FAPS, *LOWER_LIP_FAPS, *RAISE_CORNER_FAPS)).clip(0, 1))

    @cached_property
    def rigid(self) -> Flags:
        """(N,) the parts that the skin does not draw along."""
        return self.part(*ORGANS)

    @cached_property
    def on_jaw(self) -> Floats:
        """(N,) each vertex's share in the jaw's motion."""
        shares = self.rig.jaw_shares()[self.vertices].astype(np.float32)
        shares[self.part(Role.UPPER_TEETH)] = 0
        shares[self.part(Role.LOWER_TEETH, Role.TONGUE)] = 1
        return shares

    def fap_value(self, number: int, length: float) -> float:
        """The value at which a FAP moves its point so far."""
        return float(FULL_VALUE * length / self.rig.fapu[FAPS[number].unit])

    def shape(self, motion: Floats) -> Shape:
        moved = np.flatnonzero(dot(motion, motion) > (_STILL * self.size) ** 2)
        return Shape(self.vertices[moved], motion.take(moved, 0).astype(np.float32, copy=False))


def turn_change(pitch: float, yaw: float) -> Floats:
    """(3, 3) from an offset to its move in a turn downward, and then to the left, by so many radians."""
    return np.asarray(rotation(pitch, yaw) - np.eye(3), np.float32)
