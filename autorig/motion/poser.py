"""`Rig.pose`, prepared once for many frames."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from autorig.arrays import Floats
from autorig.motion.clip import Frame
from autorig.mpeg4.faps import FAPS, FULL_VALUE
from autorig.mpeg4.points import Point
from autorig.rig.posing import FapMap, PoseMeasures, pose_vertices
from autorig.rig.record import Rig

_EYES = (*range(19, 27), 29, 30)  # lids stop, eyeballs turn, and pupils change before they do
_HEAD = (48, 49, 50)


class Poser:
    """Most FAPs are linear, and make one sparse product. The others reach few vertices, and are posed as ever.

    Inside, positions are (3, V) in single precision, which is several times faster and good to a micron.
    """

    def __init__(self, rig: Rig) -> None:
        self._rig, self._rest = rig, np.ascontiguousarray(rig.vertices.T, np.float32)
        left, right = (
            rig.position(a)[1] - rig.position(b)[1]
            for a, b in ((Point.LEFT_UPPER_LID, Point.LEFT_LOWER_LID), (Point.RIGHT_UPPER_LID, Point.RIGHT_LOWER_LID))
        )
        self._skeleton = PoseMeasures(
            fapu=rig.fapu, markers=rig.markers, pivot=rig.pivot, left_lid_gap=left, right_lid_gap=right
        )
        self._curved = [number for number in FAPS if number in _EYES or rig.maps[number].arc is not None]
        self._straight = [number for number in FAPS if number not in (*self._curved, *_HEAD)]
        self._moves = _linear_moves(rig, self._straight)
        self._reached = np.unique(np.concatenate([rig.maps[number].vertices for number in self._curved]))
        self._curved_rest = rig.vertices[self._reached]
        self._curved_maps = {
            number: replace(rig.maps[number], vertices=np.searchsorted(self._reached, rig.maps[number].vertices))
            for number in self._curved
        }
        nothing = FapMap(np.zeros(0, int), np.zeros(0))
        self._curved_maps[48] = nothing
        self._axes_maps = {23: nothing, 24: nothing, 48: FapMap(np.arange(3), np.ones(3))}
        self._head_shares = np.zeros(len(rig.vertices), np.float32)
        self._head_shares[rig.maps[48].vertices] = rig.maps[48].weights
        self._shapes: dict[str, Floats] = {}

    def pose(self, frame: Frame) -> Floats:
        """(V, 3) cm."""
        posed = (self._moves @ frame.faps[self._straight].astype(np.float32)).reshape(3, -1)
        posed += self._rest
        if frame.faps[self._curved].any():
            values = [(number, frame.faps[number]) for number in self._curved]
            bent = pose_vertices(self._curved_rest, self._curved_maps, self._skeleton, values) - self._curved_rest
            for row, change in zip(posed, bent.T, strict=True):
                row[self._reached] += change
        for name, weight in frame.shapes.items():
            if weight:
                posed += np.float32(weight) * self._shape(name)
        if frame.faps[list(_HEAD)].any():
            pivot, values = self._rig.pivot, [(number, frame.faps[number]) for number in _HEAD]
            axes = pivot + np.eye(3)
            turn = (pose_vertices(axes, self._axes_maps, self._skeleton, values) - axes).T
            swing = turn.astype(np.float32) @ posed
            swing -= (turn @ pivot).astype(np.float32)[:, None]
            swing *= self._head_shares
            posed += swing
        return np.stack(list(posed), axis=1, dtype=np.float64)

    def _shape(self, name: str) -> Floats:
        if name not in self._shapes:
            offsets = self._rig.pose(shapes={name: 1}) - self._rig.vertices
            self._shapes[name] = np.ascontiguousarray(offsets.T, np.float32)
        return self._shapes[name]


def _linear_moves(rig: Rig, numbers: list[int]) -> sparse.csc_array:
    """(3 V, N) how far a value of 1 moves the flattened (3, V) vertices."""
    count, cells, values = len(rig.vertices), [], []
    for number in numbers:
        fap, reach = FAPS[number], rig.maps[number]
        length = rig.fapu[fap.unit] if fap.kind == "translate" else 0
        offsets = np.outer(fap.axis, reach.weights * length) + (0 if reach.slide is None else reach.slide.T)
        axes, places = np.nonzero(offsets)
        cells.append((axes * count + reach.vertices[places]).astype(np.int32))
        values.append((offsets[axes, places] / FULL_VALUE).astype(np.float32))
    starts = np.cumsum([0, *map(len, cells)], dtype=np.int32)
    return sparse.csc_array((np.concatenate(values), np.concatenate(cells), starts), shape=(3 * count, len(numbers)))
