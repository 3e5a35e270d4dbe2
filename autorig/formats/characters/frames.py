"""From a scene's coordinates back to those in which a skinned mesh is stored."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from autorig.arrays import Floats


@dataclass(frozen=True, eq=False)
class Frames:
    to_scene: Floats  # (4, 4), or (N, 4, 4) for each of N vertices

    @cached_property
    def _inverse(self) -> Floats:
        return np.linalg.pinv(self.to_scene[..., :3, :3])

    @cached_property
    def _for_normals(self) -> Floats:
        linear = self.to_scene[..., :3, :3]
        return np.asarray(linear.mT / np.cbrt(np.abs(np.linalg.det(linear)) + 1e-300)[..., None, None])

    @property
    def mirrored(self) -> bool:
        return bool(np.mean(np.linalg.det(self.to_scene)) < 0)

    def offsets(self, offsets: Floats) -> Floats:
        """Of (N, 3) offsets in the scene."""
        return _applied(self._inverse, offsets) if offsets.any() else offsets

    def positions(self, positions: Floats) -> Floats:
        return _applied(self._inverse, positions - self.to_scene[..., :3, 3])

    def normals(self, normals: Floats) -> Floats:
        """Of (N, 3) normals in the scene, or of their changes."""
        return _applied(self._for_normals, normals)


def _applied(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.einsum("...ij,...j->...i", matrices, vectors))
