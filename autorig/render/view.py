"""Where a picture is taken from."""

from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.similarity import view_axes


@dataclass(frozen=True, eq=False)
class View:
    """A square orthographic view. With no turn it looks at the +z side, with +y up."""

    centre: Floats  # (3,) the point in the middle of the picture
    height: float  # the extent shown, in the mesh's units
    yaw: float = 0.0  # degrees that the camera moves round toward +x
    pitch: float = 0.0  # degrees that the camera rises


def project(points: Floats, view: View, size: int) -> Floats:
    """(N, 3) points in pixels: x right and y down from the top left corner, z from `centre` toward the viewer."""
    axes = view_axes(view.yaw, view.pitch).T * (size / view.height)
    return np.asarray((np.asarray(points) - view.centre) @ axes + (size / 2, size / 2, 0))
