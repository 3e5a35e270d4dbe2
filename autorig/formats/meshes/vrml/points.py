"""The vertices of each face set of a VRML file, under the names that Xface gives them."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

from autorig.arrays import Floats
from autorig.formats.files import limits
from autorig.formats.files.text import read_text
from autorig.formats.meshes.arrays import damage_reported
from autorig.formats.meshes.vrml.nodes import parse
from autorig.formats.meshes.vrml.scene import face_sets


@dataclass(frozen=True, eq=False)
class PlacedPoints:
    points: Floats  # (N, 3) as written
    matrix: Floats  # (4, 4) of the transforms around them


def read_vrml_points(path: Path) -> dict[str, PlacedPoints]:
    """By each face set's DEF name, or else as FILE_0, FILE_1 and so on. Transforms count in VRML 97 only."""
    text, unnamed = read_text(path, "mesh", limits.MESH_BYTES), count()
    with damage_reported(path, "VRML"):
        return {
            each.node.name or f"{path.name}_{next(unnamed)}": PlacedPoints(each.points, each.matrix)
            for each in face_sets(path, parse(text))
        }
