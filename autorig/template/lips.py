"""Brings the lips together."""

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.easing import smoothstep
from autorig.template.opening import Opening

_OVERLAP = 0.006  # cm that each lip presses past the line where they meet, so that no light passes
_CONTACT_RINGS = 4  # on each side of the rim; farther rings may curl past the line without crossing the other lip


def lip_gap(vertices: Floats, mouth: Opening) -> Floats:
    """(S,) how far each spoke of the rim is from the other lip, upward positive for the upper one, in cm."""
    heights = vertices[mouth.ring(0), 1:2]
    return np.asarray((heights - mouth.opposite(vertices, heights))[:, 0] * np.where(mouth.lower, -1, 1))


def seal_lips(vertices: Floats, mouth: Opening) -> Floats:
    """(V, 3) with each lip moved up or down to meet the other, and no ring left on the wrong side."""
    side = mouth.upper.astype(float) - mouth.lower
    levels = mouth.ring_levels[:, None]
    fade = np.where(levels < 0, 1 - smoothstep(-levels, 1, mouth.depth), 1 - smoothstep(levels, 0, 12))
    heights = vertices[mouth.rings, 1] - fade * side * (lip_gap(vertices, mouth) / 2 + _OVERLAP)
    line = heights[mouth.depth]
    away = np.abs(side) * (1 - smoothstep(np.abs(2 * mouth.progress(vertices) - 1), 0.85, 1))
    crossed = np.minimum(side * (heights - line), 0) * (np.abs(levels) <= _CONTACT_RINGS)
    sealed = vertices.copy()
    sealed[mouth.rings, 1] = heights - side * away * crossed
    return sealed
