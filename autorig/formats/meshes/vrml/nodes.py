"""A VRML file as its tree of nodes. Damage raises the errors of plain lookups, for the caller to report."""

import re
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from autorig.arrays import Floats
from autorig.formats.files.numbers import read_numbers
from autorig.mesh.similarity import compose

_DEEPEST = 100
_CHOICE = re.compile(r"TRUE|FALSE|OVERALL|PER_[A-Z_]+")
_TOKEN = re.compile(
    r'"(?P<text>[^"]*)"|#[^\n]*|(?P<numbers>[-+.\d](?:[-+.\deE\s,]*[\d.])?)|(?P<word>[{}]|[^\s,{}\[\]"#]+)'
)


@dataclass(frozen=True, eq=False)
class Node:
    kind: str
    name: str | None = None
    fields: dict[str, list[str]] = field(default_factory=dict)  # the numbers, strings or word after each field's name
    children: list["Node"] = field(default_factory=list)  # in any field; a node that is used again stands again

    def numbers(self, name: str, default: tuple[float, ...] = ()) -> Floats:
        if not self.fields.get(name):
            return np.array(default, float)
        return read_numbers(" ".join(self.fields[name]).replace(",", " "))

    def word(self, name: str) -> str:
        return next(iter(self.fields.get(name, [])), "")

    def child(self, *kinds: str) -> "Node":
        """The first of these kinds, or an empty node."""
        return next((each for each in self.children if each.kind in kinds), Node(""))


def parse(text: str) -> Node:
    """A root without a kind."""
    if not text.lstrip().startswith("#VRML"):
        raise ValueError(text[:20])
    inside, named = [Node("")], dict[str, Node]()
    words, values = ["", "", ""], list[str]()
    for token in _TOKEN.finditer(text):
        word = token["word"]
        if token["numbers"] or token["text"] is not None or (word and _CHOICE.fullmatch(word)):
            values.append(token["numbers"] or token["text"] or word or "")
        elif word == "{":
            if len(inside) > _DEEPEST:
                raise ValueError(word)
            inside.append(Node(words[-1], words[-2] if words[-3] == "DEF" else None))
        elif word == "}":
            inside[-2].children.append(node := inside.pop())
            named[node.name or ""] = node
        elif word and words[-1] == "USE":
            inside[-1].children.extend([named[word]] if word in named else [])
        elif word:
            values = inside[-1].fields[word] = []
        if not token[0].startswith("#"):
            words = [*words[1:], word or ""]
    (root,) = inside
    return root


def matrix_of(node: Node) -> Floats:
    """(4, 4) of a Transform, or of one of VRML 1.0's nodes for a part of one."""
    if node.kind == "MatrixTransform":
        return node.numbers("matrix").reshape(4, 4).T
    centre, stretch_axes = node.numbers("center", (0, 0, 0)).reshape(3), _rotation(node, "scaleOrientation")
    scale = node.numbers("scale", (1, 1, 1)) * node.numbers("scaleFactor", (1, 1, 1))
    linear = _rotation(node, "rotation") @ (stretch_axes * scale) @ stretch_axes.T
    return compose(linear, node.numbers("translation", (0, 0, 0)) + centre - linear @ centre)


def _rotation(node: Node, name: str) -> Floats:
    *axis, angle = node.numbers(name, (0, 0, 1, 0)).reshape(4)
    return np.asarray(Rotation.from_rotvec(np.array(axis) * angle / (np.linalg.norm(axis) or 1)).as_matrix())
