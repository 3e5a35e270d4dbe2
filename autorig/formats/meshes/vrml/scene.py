"""The face sets of a VRML file, each with what is in force where it stands."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from autorig.arrays import Floats
from autorig.formats.files import limits
from autorig.formats.meshes.vrml.nodes import Node, matrix_of

# What each kind of node sets. In VRML 1.0 it holds for the nodes after it; in VRML 97 a shape holds them all.
_SETTINGS = {
    **dict.fromkeys(("Coordinate", "Coordinate3"), "points"),
    **dict.fromkeys(("TextureCoordinate", "TextureCoordinate2"), "uvs"),
    **dict.fromkeys(("ImageTexture", "Texture2"), "image"),
    "Material": "material",
    "MaterialBinding": "binding",
    "Color": "colours",
}
_OLD_TRANSFORMS = ("Transform", "MatrixTransform", "Translation", "Rotation", "Scale")


@dataclass(frozen=True, eq=False)
class FaceSet:
    node: Node
    name: str  # of the nearest named node that holds it
    settings: Mapping[str, Node]
    matrix: Floats  # (4, 4) of the transforms that hold it
    old_matrix: Floats  # (4, 4) of those of VRML 1.0 before it

    def setting(self, name: str) -> Node:
        return self.settings.get(name, Node(""))

    @property
    def points(self) -> Floats:
        """(N, 3) as written."""
        return self.setting("points").numbers("point").reshape(-1, 3)


def face_sets(path: Path, root: Node) -> list[FaceSet]:
    """In the file's order. Of several levels of detail, the first."""
    found: list[FaceSet] = []
    visited = 0

    def visit(node: Node, name: str, settings: dict[str, Node], matrix: Floats, old_matrix: Floats) -> None:
        nonlocal visited
        visited += 1
        limits.check_scene(path, pieces=visited)
        name, settings = node.name or name, dict(settings)
        matrix = matrix @ matrix_of(node) if node.kind == "Transform" else matrix
        if node.kind == "Shape":
            settings = {
                _SETTINGS[each.kind]: each for each in node.child("Appearance").children if each.kind in _SETTINGS
            }
        for child in node.children[: 1 if node.kind == "LOD" else None]:
            if child.kind in _SETTINGS:
                settings[_SETTINGS[child.kind]] = child
            elif child.kind in _OLD_TRANSFORMS and node.kind in ("Separator", "TransformSeparator"):
                old_matrix = old_matrix @ matrix_of(child)
            else:
                visit(child, name, settings, matrix, old_matrix)
        if node.kind == "IndexedFaceSet":
            found.append(FaceSet(node, name, settings, matrix, old_matrix))

    visit(root, "", {}, np.eye(4), np.eye(4))
    return found
