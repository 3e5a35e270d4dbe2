"""The vertices of each face set of a VRML file, under the names that Xface gives them."""

import re
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.numbers import read_numbers
from autorig.formats.files.text import read_text
from autorig.mesh.similarity import compose

_DEEPEST = 100
_STRINGS_AND_COMMENTS = re.compile(r'"[^"]*"|#[^\n]*')
_TOKEN = re.compile(r"(?P<numbers>[-+.\d][-+.\deE\s,]*)|[{}]|[^\s,{}\[\]]+")


@dataclass(frozen=True, eq=False)
class PlacedPoints:
    points: Floats  # (N, 3) as written
    matrix: Floats  # (4, 4) of the transforms around them


@dataclass(frozen=True)
class _Node:
    kind: str
    name: str | None
    fields: dict[str, str] = field(default_factory=dict)  # those whose value is numbers


def read_vrml_points(path: Path) -> dict[str, PlacedPoints]:
    """By each face set's DEF name, or else as FILE_0, FILE_1 and so on. Transforms count in VRML 97 only."""
    text = read_text(path, "mesh", limits.MESH_BYTES)
    try:
        if not text.lstrip().startswith("#VRML"):
            raise ValueError
        with np.errstate(all="ignore"):
            return _face_sets(_STRINGS_AND_COMMENTS.sub(" ", text), path.name)
    except (ValueError, IndexError):
        raise InputError(f"{path}: this is not VRML, or it is damaged or cut short. Copy or export it again.") from None


def _face_sets(text: str, file_name: str) -> dict[str, PlacedPoints]:
    inside: list[_Node] = []
    found: dict[str, tuple[Floats, list[_Node]]] = {}  # a transform's own fields may follow its children
    points: Floats = np.zeros((0, 3))
    words, unnamed = ["", "", ""], 0
    for token in _TOKEN.finditer(text):
        if token["numbers"]:
            if inside:
                inside[-1].fields[words[-1]] = token[0]
        elif token[0] == "{":
            if len(inside) > _DEEPEST:
                raise ValueError
            inside.append(_Node(words[-1], words[-2] if words[-3] == "DEF" else None))
        elif token[0] == "}":
            node = inside.pop()
            if node.kind in ("Coordinate", "Coordinate3"):
                points = _numbers(node, "point", ()).reshape(-1, 3)
            elif node.kind == "IndexedFaceSet":
                name = node.name or f"{file_name}_{unnamed}"
                unnamed += node.name is None
                found[name] = points, [each for each in inside if each.kind == "Transform"]
        words = [*words[1:], "" if token["numbers"] else token[0]]
    if inside:
        raise ValueError
    return {
        name: PlacedPoints(points, reduce(np.matmul, map(_matrix, transforms), np.eye(4)))
        for name, (points, transforms) in found.items()
    }


def _matrix(node: _Node) -> Floats:
    centre, stretch_axes = _numbers(node, "center", (0, 0, 0)).reshape(3), _rotation(node, "scaleOrientation")
    linear = _rotation(node, "rotation") @ (stretch_axes * _numbers(node, "scale", (1, 1, 1))) @ stretch_axes.T
    return compose(linear, _numbers(node, "translation", (0, 0, 0)) + centre - linear @ centre)


def _rotation(node: _Node, name: str) -> Floats:
    *axis, angle = _numbers(node, name, (0, 0, 1, 0)).reshape(4)
    return np.asarray(Rotation.from_rotvec(np.array(axis) * angle / (np.linalg.norm(axis) or 1)).as_matrix())


def _numbers(node: _Node, name: str, default: tuple[float, ...]) -> Floats:
    return read_numbers(node.fields[name].replace(",", " ")) if name in node.fields else np.array(default, float)
