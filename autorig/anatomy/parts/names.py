"""The names by which a user gives part of a model a role: a group's, a material's, or that of a part of the rig."""

from collections.abc import Container, Mapping

import numpy as np

from autorig.anatomy.parts.pieces import CODE, UNSAID
from autorig.arrays import Flags, Integers
from autorig.errors import InputError
from autorig.mesh.record import Mesh
from autorig.mpeg4.parts import Role


def role_faces(mesh: Mesh, parts: Mapping[str, Role], *roles: Role) -> Flags:
    """(F,) the polygons whose groups have one of these roles."""
    return mesh.faces_of(*(group for group, role in parts.items() if role in roles))


def unused_name(name: str, taken: Container[str]) -> str:
    """A name for an added group or material."""
    return unused_name(f"{name}_added", taken) if name in taken else name


def is_split_from(name: str, group: str) -> bool:
    """Whether this is what the rig calls a part of a group that has several roles."""
    return name.rstrip("_") in {f"{group}_{role}" for role in Role}


def split_parts(mesh: Mesh, overrides: Mapping[str, Role]) -> list[str]:
    """The names in `overrides` that are neither a group's nor a material's. One that no rig can have is an error."""
    known = dict.fromkeys((*mesh.groups, *(material.name for material in mesh.materials)))
    others = [name for name in overrides if name not in known]
    for name in others:
        if not any(is_split_from(name, group) for group in mesh.groups):
            listed = ", ".join(list(known)[:12]) + " and others" * (len(known) > 12)
            raise InputError(f'"parts" names {name[:60]!r}, which the head does not have. Use one of: {listed[:300]}.')
    return others


def told_roles(mesh: Mesh, overrides: Mapping[str, Role], parts: tuple[str, ...], face_parts: Integers) -> Integers:
    """(T,) the code of the role that the user gave each triangle, or UNSAID.

    (F,) `face_parts` index `parts`, the rig's groups. A split part wins over a material, and that over a group.
    """
    told = np.full(len(mesh.sizes), UNSAID)
    others = {name: role for name, role in overrides.items() if name not in mesh.groups}
    for roles, names, faces in (
        (overrides, mesh.groups, mesh.face_groups),
        (others, [material.name for material in mesh.materials], mesh.face_materials),
        (others, parts, face_parts),
    ):
        codes = np.array([CODE[roles[name]] if name in roles else UNSAID for name in names])[faces]
        told = np.where(codes == UNSAID, told, codes)
    return np.asarray(told[mesh.triangle_faces])
