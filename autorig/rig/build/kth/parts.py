"""What each part of a KTH model is. The hierarchy says much; the clusters and the geometry say the rest."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.errors import InputError
from autorig.mesh.topology import border_vertices
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import Point
from autorig.rig.build.kth.model import KthModel
from autorig.rig.build.kth.skin import Following, Surface, closed_surface, follow
from autorig.rig.scene import GroupKind

UPPER_LIP, LOWER_LIP = (
    (
        Point.UPPER_LIP_INNER,
        Point.LEFT_UPPER_LIP_INNER,
        Point.RIGHT_UPPER_LIP_INNER,
        Point.UPPER_LIP,
        Point.LEFT_UPPER_LIP,
        Point.RIGHT_UPPER_LIP,
    ),
    (
        Point.LOWER_LIP_INNER,
        Point.LEFT_LOWER_LIP_INNER,
        Point.RIGHT_LOWER_LIP_INNER,
        Point.LOWER_LIP,
        Point.LEFT_LOWER_LIP,
        Point.RIGHT_LOWER_LIP,
    ),
)
_ALWAYS_ON_SKIN = (*UPPER_LIP, *LOWER_LIP, Point.CHIN, Point.LEFT_CHEEK, Point.RIGHT_CHEEK, Point.NOSE_TIP)
_BY_KIND = {"left_eye": Role.LEFT_EYE, "right_eye": Role.RIGHT_EYE, "tongue": Role.TONGUE}
_TEETH, _LINING = re.compile("teeth|tooth", re.IGNORECASE), re.compile("mouth|gum|cavity", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True, eq=False)
class Parts:
    """The flags are (V,). A vertex with none of them follows the skin, or stays with the skull."""

    roles: Mapping[str, Role]  # by group
    surface: Surface  # all but the eyeballs and the tongue
    skin: Flags  # connected to the feature points of the face
    eyes: Flags
    tongue: Flags
    on_jaw: Flags  # in a group that hangs from the jaw
    in_mouth: Flags  # teeth and lining


def find_parts(model: KthModel, at: Mapping[str, Floats]) -> Parts:
    """`at` has the feature points' positions, in the rig's frame like the model."""
    mesh = model.mesh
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
    surface = closed_surface(mesh.vertices, mesh.triangles[chosen], faces("jaw")[mesh.triangle_faces[chosen]], at)
    skin = np.isin(surface.pieces, surface.pieces[seeds])
    held = {group: mesh.vertices_of(mesh.faces_of(group)) for group in kinds}
    roles = {
        group: _BY_KIND.get(kind) or _role(group, kind, mesh.vertices[held[group]], held[group] & skin, seeds, at)
        for group, kind in kinds.items()
    }
    inner = [group for group, role in roles.items() if role in (Role.UPPER_TEETH, Role.LOWER_TEETH, Role.INNER_MOUTH)]
    return Parts(
        roles=roles,
        surface=surface,
        skin=skin,
        eyes=mesh.vertices_of(faces("left_eye", "right_eye")) & ~skin,
        tongue=mesh.vertices_of(faces("tongue")) & ~skin,
        on_jaw=mesh.vertices_of(faces("jaw")),
        in_mouth=mesh.vertices_of(mesh.faces_of(*inner)),
    )


def tie_to_skin(model: KthModel, parts: Parts) -> Following:
    """Brows, lashes and beards follow the skin under them, and a loose lining follows the lip that it meets."""
    surface, mesh = parts.surface, model.mesh
    loose = mesh.vertices_of(np.ones(len(mesh.sizes), bool)) & ~(parts.skin | parts.eyes | parts.tongue)
    lining = mesh.vertices_of(mesh.faces_of(*(name for name, role in parts.roles.items() if role == Role.INNER_MOUTH)))
    rim = parts.skin & border_vertices(surface.triangles, len(loose))[surface.nodes]
    upper, lower = (surface.distance(vertices_at(model, lip), 10.0) for lip in (UPPER_LIP, LOWER_LIP))
    leader, share = np.arange(len(loose)), parts.skin.astype(float)
    for followers, leaders, within, fade in (
        (loose & ~parts.in_mouth, parts.skin & ~parts.in_mouth, 1.0, (1.5, 4.0)),
        (loose & lining & ~parts.on_jaw, rim & (upper <= lower), 0.3, (0.2, 1.5)),
        (loose & lining & parts.on_jaw, rim & (upper >= lower), 0.3, (0.2, 1.5)),
    ):
        tied = follow(surface, followers, leaders, within=within, fade=fade)
        leader[followers], share[followers] = tied.leader[followers], tied.share[followers]
    return Following(leader, share)


def vertices_at(model: KthModel, points: tuple[str, ...]) -> Integers:
    return np.concatenate([model.clusters[name] for name in points])


def _role(group: str, kind: GroupKind, held: Floats, skin: Flags, seeds: Integers, at: Mapping[str, Floats]) -> Role:
    """The role of a group under the head or the jaw, whose (N, 3) vertices are `held`, and (V,) `skin` among them."""
    teeth = Role.LOWER_TEETH if kind == "jaw" else Role.UPPER_TEETH
    lips, width = (
        (at[Point.UPPER_LIP_INNER] + at[Point.LOWER_LIP_INNER]) / 2,
        (at[Point.LEFT_MOUTH_CORNER] - at[Point.RIGHT_MOUTH_CORNER])[0],
    )
    offsets = (held - lips) / width
    inside = (np.abs(offsets[:, :2]).max(1) < 0.9) & (offsets[:, 2] < 0.02) & (offsets[:, 2] > -2)
    behind_lips = inside.mean() > 0.95
    if skin.any():
        return Role.INNER_MOUTH if behind_lips and (_LINING.search(group) or not skin[seeds].any()) else Role.SKIN
    if _TEETH.search(group):
        return teeth
    if _LINING.search(group):
        return Role.INNER_MOUTH
    return teeth if behind_lips else Role.OTHER
