"""Takes a scan's expression off its own vertices, and keeps the way back as a shape."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from autorig.anatomy.head import Head
from autorig.arrays import Floats
from autorig.fit.expression import Weights
from autorig.mpeg4.parts import IN_MOUTH
from autorig.mpeg4.shapes import AS_SCANNED
from autorig.rig.posing import Shape
from autorig.rig.record import Rig

_SLIGHT = 0.02  # a weight that is not worth telling
_STILL = 1e-4  # cm


def carried_expression(head: Head, binding: sparse.csc_array) -> Floats:
    """(V, 3) what the expression had done to a mesh with this (V, W) binding. Zero if none was taken off."""
    if head.expressed is None:
        return np.zeros((binding.shape[0], 3))
    return np.asarray(binding[:, : len(head.expressed)] @ head.expressed)


def with_way_back(rig: Rig, offsets: Floats, weights: Weights) -> Rig:
    """The rig with the shape that gives back the scan, from its (V, 3) offsets. Teeth and tongue follow the jaw."""
    in_mouth = rig.vertices_in(*IN_MOUTH)[:, None]
    offsets = np.where(in_mouth, rig.pose(shapes={"jawOpen": weights.get("jawOpen", 0)}) - rig.vertices, offsets)
    moved = np.flatnonzero(np.linalg.norm(offsets, axis=1) > _STILL)
    strongest = max(weights.values())
    told = {name: round(weight, 2) for name, weight in weights.items() if weight >= min(_SLIGHT, strongest)}
    note = f"The scan's expression was taken off; the shape {AS_SCANNED} gives it back (--expression keep leaves it)."
    shapes = {**rig.shapes, AS_SCANNED: Shape(moved, offsets[moved].astype(np.float32))}
    return replace(rig, shapes=shapes, expression=told, notes=(*rig.notes, note))
