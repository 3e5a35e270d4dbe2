"""What each part of a KTH model is. The hierarchy says much; the clusters and the geometry say the rest."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.errors import InputError
from autorig.mesh.closest import quick_tree
from autorig.mesh.topology import vertex_pieces
from autorig.mpeg4.face import INNER_CORNERS, LOWER_RIM, OUTER_OF_INNER, UPPER_RIM
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import Point
from autorig.rig.build.kth.model import KthModel
from autorig.rig.build.kth.seams import close_seams
from autorig.rig.scene import GroupKind

_LIPS = tuple(name for inner in (*UPPER_RIM, *LOWER_RIM) for name in (inner, OUTER_OF_INNER[inner]))
_ALWAYS_ON_SKIN = (*_LIPS, Point.CHIN, Point.LEFT_CHEEK, Point.RIGHT_CHEEK, Point.NOSE_TIP)
_BY_KIND = {"left_eye": Role.LEFT_EYE, "right_eye": Role.RIGHT_EYE, "tongue": Role.TONGUE}
_TEETH, _LINING = re.compile("teeth|tooth", re.IGNORECASE), re.compile("mouth|gum|cavity", re.IGNORECASE)
_MOUTH_LOW, _MOUTH_HIGH = (-0.9, -0.9, -2), (0.9, 0.9, 0.02)  # mouth widths from the lips: the box behind them
_ALL_BUT_STRAYS = 0.95  # of a group's vertices


@dataclass(frozen=True, kw_only=True, eq=False)
class Parts:
    """The arrays are (V,)."""

    roles: Mapping[str, Role]  # by group
    copies: Integers  # the vertex that each is welded to, never across the lips
    pieces: Integers  # a label shared by connected vertices
    skin: Flags  # connected to the feature points of the face
    eyes: Flags
    tongue: Flags
    on_jaw: Flags  # in a group that hangs from the jaw
    in_mouth: Flags  # teeth and lining

    def pieces_near(self, vertices: Floats, loose: Flags, fixed: Flags, within: float) -> Flags:
        """The `loose` vertices whose piece comes within so many cm of a `fixed` one."""
        gaps = quick_tree(vertices[fixed]).query(vertices[loose], distance_upper_bound=within)[0]
        return loose & np.isin(self.pieces, self.pieces[loose][np.isfinite(gaps)])


def find_parts(model: KthModel) -> Parts:
    """The model is in the rig's frame."""
    mesh, at = model.mesh, model.positions
    kinds = {node.group: kind for node, kind in model.scene.root.leaves()}

    def faces(*wanted: GroupKind) -> Flags:
        return mesh.faces_of(*(group for group, kind in kinds.items() if kind in wanted))

    soft = faces("head", "jaw")
    seeds = np.concatenate([model.clusters[name] for name in _ALWAYS_ON_SKIN])
    if not mesh.vertices_of(soft)[seeds].all():
        raise InputError(
            f"{model.source}: points of the lips, chin, cheeks or nose lie on an eye or the tongue. "
            "Check the clusters, and that the skin is in the scene's head group."
        )
    chosen = soft[mesh.triangle_faces]
    lip_line = np.array([at[name] for name in (INNER_CORNERS[0], *UPPER_RIM, INNER_CORNERS[1])])
    copies = close_seams(mesh.vertices, mesh.triangles[chosen], faces("jaw")[mesh.triangle_faces[chosen]], lip_line)
    pieces = vertex_pieces(copies[mesh.triangles[chosen]], len(copies))[copies]
    skin = np.isin(pieces, pieces[seeds])
    held = {group: mesh.vertices_of(mesh.faces_of(group)) for group in kinds}
    roles = {
        group: _BY_KIND.get(kind) or _role(group, kind, mesh.vertices[held[group]], held[group] & skin, seeds, at)
        for group, kind in kinds.items()
    }
    inner = [group for group, role in roles.items() if role in (Role.UPPER_TEETH, Role.LOWER_TEETH, Role.INNER_MOUTH)]
    return Parts(
        roles=roles,
        copies=copies,
        pieces=pieces,
        skin=skin,
        eyes=mesh.vertices_of(faces("left_eye", "right_eye")) & ~skin,
        tongue=mesh.vertices_of(faces("tongue")) & ~skin,
        on_jaw=mesh.vertices_of(faces("jaw")),
        in_mouth=mesh.vertices_of(mesh.faces_of(*inner)),
    )


def _role(group: str, kind: GroupKind, held: Floats, skin: Flags, seeds: Integers, at: Mapping[str, Floats]) -> Role:
    """The role of a group under the head or the jaw, whose (N, 3) vertices are `held`, and (V,) `skin` among them."""
    teeth = Role.LOWER_TEETH if kind == "jaw" else Role.UPPER_TEETH
    lips = (at[Point.UPPER_LIP_INNER] + at[Point.LOWER_LIP_INNER]) / 2
    width = (at[Point.LEFT_MOUTH_CORNER] - at[Point.RIGHT_MOUTH_CORNER])[0]
    offsets = (held - lips) / width
    behind_lips = ((offsets > _MOUTH_LOW) & (offsets < _MOUTH_HIGH)).all(1).mean() > _ALL_BUT_STRAYS
    if skin.any():
        return Role.INNER_MOUTH if behind_lips and (_LINING.search(group) or not skin[seeds].any()) else Role.SKIN
    if _TEETH.search(group):
        return teeth
    if _LINING.search(group):
        return Role.INNER_MOUTH
    return teeth if behind_lips else Role.OTHER
