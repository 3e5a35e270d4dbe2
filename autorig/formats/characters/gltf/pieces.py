"""The primitives that the face touches."""

from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.formats.characters.changes import Ties
from autorig.formats.characters.frames import Frames
from autorig.formats.exports.glb.container import Container, Json
from autorig.mesh.normals import unit


@dataclass(frozen=True, kw_only=True, eq=False)
class Piece:
    """Primitives of one node that share N vertices."""

    node: int
    entries: list[Json]
    vertices: Integers  # (N,) of the rig
    frames: Frames
    ties: Ties | None = None  # if it was added


def restored(container: Container, name: str, values: Floats | Integers) -> int:
    if name.startswith("JOINTS"):
        return container.add_whole_attribute(values.astype("<u2"))
    numbers: Floats = values.astype(float)
    if name.startswith("WEIGHTS"):
        numbers = numbers / np.maximum(numbers.sum(1, keepdims=True), 1e-9)
    return container.add_attribute(unit(numbers) if name == "NORMAL" else numbers, bounded=name == "POSITION")
