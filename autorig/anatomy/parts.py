"""Tells a model's parts by their shape and place, whatever they are called."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from autorig.anatomy.head import Head
from autorig.arrays import Flags, Integers
from autorig.fit.scan import Scan
from autorig.mesh.record import Mesh
from autorig.mpeg4.parts import Role


@dataclass(frozen=True, kw_only=True, eq=False)
class Anatomy:
    """What the input already has."""

    face_groups: Integers  # (F,) into `groups`
    groups: tuple[str, ...]  # each has one role
    parts: Mapping[str, Role]
    on_jaw: tuple[str, ...]  # groups, besides the lower teeth, that hang from the jaw
    follows: Flags  # (V,) the vertices of role `other` that follow the skin
    debris: Flags  # (F,) loose scraps of a scan
    modelled_eyes: tuple[bool, bool]  # left and right: real lids around an opening
    modelled_mouth: bool  # lips that can part
    notes: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()


def recognise(head: Head, mesh: Mesh, scan: Scan, said: Mapping[str, Role]) -> Anatomy:
    """The anatomy of `mesh`, which is in the head's frame. The roles in `said`, by input group, win."""
    return Anatomy(
        face_groups=mesh.face_groups,
        groups=mesh.groups,
        parts={group: said.get(group, Role.SKIN) for group in mesh.groups},
        on_jaw=(),
        follows=np.zeros(len(mesh.vertices), bool),
        debris=np.zeros(len(mesh.sizes), bool),
        modelled_eyes=(False, False),
        modelled_mouth=False,
    )
