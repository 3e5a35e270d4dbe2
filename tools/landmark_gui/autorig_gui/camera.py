"""An orthographic camera in the input's coordinates. Pixels count from the top left; depth grows toward the viewer."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from autorig.arrays import Floats
from autorig.mesh.similarity import compose


def _turn(axis: Floats | tuple[int, int, int], degrees: float) -> Floats:
    return np.asarray(Rotation.from_rotvec(np.array(axis) * degrees, degrees=True).as_matrix())


@dataclass(eq=False)
class Camera:
    rotation: Floats = field(default_factory=lambda: np.eye(3))  # (3, 3) rows: right, up, toward the viewer
    centre: Floats = field(default_factory=lambda: np.zeros(3))
    span: float = 1.0  # the length that fills the window's shorter side
    upright: Floats | None = None  # (3, 3) the rotation that shows the face from the front, once that is known
    width: int = 1
    height: int = 1

    @property
    def pixel(self) -> float:
        return self.span / max(min(self.width, self.height), 1)

    def project(self, points: Floats) -> Floats:
        """(..., 3) the column, row and depth of (..., 3) points."""
        seen = (points - self.centre) @ self.rotation.T
        return np.asarray(seen * (1 / self.pixel, -1 / self.pixel, 1) + (self.width / 2, self.height / 2, 0))

    def unproject(self, column: float, row: float, depth: float) -> Floats:
        seen = np.array([(column - self.width / 2) * self.pixel, (self.height / 2 - row) * self.pixel, depth])
        return np.asarray(self.centre + seen @ self.rotation)

    def to_clip(self, reach: float) -> Floats:
        """(4, 4) to OpenGL's clip space, which then holds the depths within `reach`."""
        scales = np.array([2 / (self.width * self.pixel), 2 / (self.height * self.pixel), -1 / reach])
        linear = scales[:, None] * self.rotation
        return compose(linear, -linear @ self.centre)

    def look(self, yaw: float, pitch: float = 0) -> None:
        """From the front, turned by degrees toward the face's left and upward."""
        front = np.eye(3) if self.upright is None else self.upright
        self.rotation = _turn((1, 0, 0), pitch) @ _turn((0, 1, 0), -yaw) @ front

    def orbit(self, across: float, down: float, about: Floats) -> None:
        """Turn the head by degrees round a (3,) point. Once its upright is known, it stays upright."""
        axis = self.rotation[1] if self.upright is None else self.upright[1]
        turned = _turn((1, 0, 0), down) @ self.rotation @ _turn(axis, across)
        self.centre = about + (self.centre - about) @ self.rotation.T @ turned
        self.rotation = turned

    def roll(self, degrees: float) -> None:
        self.rotation = _turn((0, 0, 1), degrees) @ self.rotation

    def pan(self, across: float, down: float) -> None:
        self.centre = self.unproject(self.width / 2 - across, self.height / 2 - down, 0)

    def zoom(self, factor: float, column: float, row: float) -> None:
        """Magnify, keeping still what is at this pixel."""
        still = self.unproject(column, row, 0)
        self.centre, self.span = still + (self.centre - still) / factor, self.span / factor
