"""A character's own animations, played on its rig. J counts its nodes, of which parents come first."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from autorig.arrays import Floats

TRANSLATION, ROTATION, SCALE = slice(0, 3), slice(3, 7), slice(7, 10)  # of a node's ten numbers


@dataclass(frozen=True, eq=False)
class Gesture:
    rate: float  # frames a second
    frames: Floats  # (K, J, 10)

    @property
    def duration(self) -> float:
        return (len(self.frames) - 1) / self.rate

    def at(self, time: float, *, on_the_spot: bool = False) -> Floats:
        """(J, 10). A walk is `on_the_spot` when something else carries the body along."""
        place = min(max(time * self.rate, 0), len(self.frames) - 1)
        before, after = self.frames[int(place)], self.frames[min(int(place) + 1, len(self.frames) - 1)]
        pose = before + place % 1 * (_aligned(after, before) - before)
        if on_the_spot and len(self.frames) > 1:
            pose[:, TRANSLATION] -= place / (len(self.frames) - 1) * (self.frames[-1] - self.frames[0])[:, TRANSLATION]
        return np.asarray(pose)


@dataclass(frozen=True, kw_only=True, eq=False)
class Skeleton:
    parents: list[int]  # -1 for a root
    rest: Floats  # (J, 10)
    to_rig: Floats  # (4, 4)
    weights: sparse.csr_array  # (V, J) of the rig's vertices
    gestures: Mapping[str, Gesture]

    def posed(self, vertices: Floats, poses: Iterable[tuple[Floats, float]]) -> Floats:
        """The (V, 3) vertices under (J, 10) poses with their weights. Weights over 1 in all share the body."""
        listed = list(poses)
        total = max(sum(weight for _, weight in listed), 1)
        mixed = self.rest + sum(weight / total * (_aligned(pose, self.rest) - self.rest) for pose, weight in listed)
        changes = self._placed(mixed) @ np.linalg.pinv(self._placed(self.rest))
        matrices = (self.weights @ changes[:, :3].reshape(-1, 12)).reshape(-1, 3, 4)
        return np.asarray(np.einsum("vab,vb->va", matrices[:, :, :3], vertices) + matrices[:, :, 3])

    def _placed(self, pose: Floats) -> Floats:
        """(J, 4, 4) from each node to the rig."""
        matrices = np.tile(np.eye(4), (len(pose), 1, 1))
        matrices[:, :3, :3] = Rotation.from_quat(pose[:, ROTATION]).as_matrix() * pose[:, None, SCALE]
        matrices[:, :3, 3] = pose[:, TRANSLATION]
        for node, parent in enumerate(self.parents):
            matrices[node] = (self.to_rig if parent < 0 else matrices[parent]) @ matrices[node]
        return matrices


def _aligned(pose: Floats, other: Floats) -> Floats:
    """With each quaternion on the other's side, so that a mean takes the short way."""
    aligned = pose.copy()
    aligned[:, ROTATION] *= np.where((pose[:, ROTATION] * other[:, ROTATION]).sum(1, keepdims=True) < 0, -1, 1)
    return aligned
