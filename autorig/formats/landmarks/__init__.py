"""Landmark files, as the product and other tools save them."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autorig.errors import InputError
from autorig.formats import limits
from autorig.formats.text import decode, narrow
from autorig.mesh.record import Mesh
from autorig.mpeg4.points import find_point

Position = tuple[float, float, float]


@dataclass(frozen=True)
class LandmarkFile:
    points: dict[str, Position]  # by feature point id, in the mesh's coordinates
    notes: tuple[str, ...]  # what the user should be told


def read_landmarks(path: Path, mesh: Mesh) -> LandmarkFile:
    """The feature points that a file gives for this mesh."""
    text = decode(narrow(limits.read_bytes(path, "landmark", limits.TEXT_BYTES)))
    try:
        return LandmarkFile(checked_landmarks({k: v for k, v in json.loads(text).items() if k != "format"}), ())
    except (InputError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None


def landmarks_beside(head: Path) -> Path | None:
    """The landmark file that belongs to a head by its name, if there is one."""
    found = sorted(path for path in head.parent.iterdir() if path.name.startswith(f"{head.stem}.landmarks."))
    return found[0] if found else None


def checked_landmarks(mapping: Mapping[str, Any]) -> dict[str, Position]:
    """Positions by feature point id, from positions by id or name. None means missing."""
    points = {}
    for name, value in mapping.items():
        if value is not None:
            if len(value) != 3 or not all(map(math.isfinite, value)):
                raise InputError(f"landmark {name!r} is not three finite numbers. Write it as [x, y, z].")
            points[find_point(name)] = (float(value[0]), float(value[1]), float(value[2]))
    return points
