"""Where a picture is taken from."""

import math
from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats


@dataclass(frozen=True, eq=False)
class View:
    """A square orthographic view. With no turn it looks at the +z side, with +y up."""

    centre: Floats  # (3,) the point in the middle of the picture
    height: float  # the extent shown, in the mesh's units
    yaw: float = 0.0  # degrees that the camera moves round toward +x
    pitch: float = 0.0  # degrees that the camera rises


def project(points: Floats, view: View, size: int) -> Floats:
    """(N, 3) points in pixels: x right and y down from the top left corner, z from `centre` toward the viewer."""
    yaw, pitch = math.radians(view.yaw), math.radians(view.pitch)
    right = np.array([math.cos(yaw), 0, -math.sin(yaw)])
    toward = np.array([math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch)])
    axes = np.stack([right, np.cross(right, toward), toward], axis=1) * (size / view.height)
    return np.asarray((np.asarray(points) - view.centre) @ axes + (size / 2, size / 2, 0))
