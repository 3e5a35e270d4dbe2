"""Tells a model's parts by their shape and place, whatever they are called."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from autorig.anatomy.doubts import MOUTH, Doubt, flaw
from autorig.anatomy.head import Head
from autorig.anatomy.parts.eyes import EYES, Globe, Rims, eye_view, find_globe, find_lids, look_alike
from autorig.anatomy.parts.flat_eyes import drawn_globe, find_inset_eye
from autorig.anatomy.parts.lips import Lips, find_lips, rim_distance, unwelded_lips
from autorig.anatomy.parts.mouth import has_moulded_teeth, mouth_roles, oral_pieces
from autorig.anatomy.parts.names import split_parts, told_roles
from autorig.anatomy.parts.pieces import CODE, ROLES, UNSAID, Pieces, find_pieces, riders, scraps, skin_pieces, worn
from autorig.arrays import Flags, Integers
from autorig.fit.scan import Scan
from autorig.mesh.record import Mesh
from autorig.mpeg4.parts import IN_MOUTH, Role
from autorig.mpeg4.points import Point

_LEAST_TEETH = 4.0  # cm²; less than this behind the lips is a scan's noise
_MEETS_LIPS = 0.7  # cm from the rims, about a lip's thickness
_ABOVE_BITE = 0.5  # cm over the lip line, which the lower gums and the mouth's floor may reach
_IN_SOCKET, _FILLED = 0.7, 0.95  # what lies within these cm behind the lids, over this share of the eye, stands for it


@dataclass(frozen=True, kw_only=True)
class Trust:
    """Which of a model's own parts may be used. The others are rebuilt."""

    lips: bool = True
    teeth: bool = True
    lids: bool = True


@dataclass(frozen=True, kw_only=True, eq=False)
class Anatomy:
    """What the input already has."""

    face_groups: Integers  # (F,) into `groups`
    groups: tuple[str, ...]  # each has one role
    parts: Mapping[str, Role]
    on_jaw: tuple[str, ...] = ()  # groups, besides the lower teeth, that hang from the jaw
    follows: Flags  # (V,) the vertices of role `other` that follow the skin
    debris: Flags  # (F,) loose scraps of a scan
    roles: Integers  # (T,) the code of each triangle's role
    loose_lining: Flags  # (T,) a cavity that meets the lips without being joined to them
    globes: tuple[Globe | None, Globe | None] = (None, None)  # left and right
    lids: tuple[Rims | None, Rims | None] = (None, None)
    drawn: bool = False  # the `lids` are the outlines of eyes that lie on shut skin
    lips: Lips | None = None
    notes: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()

    @property
    def modelled_eyes(self) -> tuple[bool, bool]:
        """Left and right: whether the skin has real lids around an opening."""
        return self.lids[0] is not None, self.lids[1] is not None

    @property
    def modelled_mouth(self) -> bool:
        """Whether the lips can part."""
        return self.lips is not None

    @property
    def has_teeth(self) -> bool:
        return any(role in IN_MOUTH for role in self.parts.values())

    @property
    def stylised(self) -> bool:
        """Whether the eyes are drawn or flat, so that a person's lids would not suit them."""
        return self.drawn or any(globe and globe.white is not None for globe in self.globes)

    @property
    def is_scan(self) -> bool:
        """Whether nothing of a face is modelled."""
        return self.lips is None and not any(self.lids) and not any(self.globes)

    def triangles_of(self, *roles: Role) -> Flags:
        """(T,) the input's triangles that have one of these roles."""
        return np.isin(self.roles, [CODE[role] for role in roles])


def recognise(
    head: Head,
    mesh: Mesh,
    scan: Scan,
    overrides: Mapping[str, Role],
    trust: Trust | None = None,
    outlines: tuple[Rims, Rims] | None = None,
) -> Anatomy:
    """The anatomy of `mesh`, which is in the head's frame. The roles in `overrides`, by name, win.

    `outlines` are those of its eyes, if they are drawn.
    """
    names, faces, trust = mesh.groups, mesh.face_groups, trust or Trust()
    if split_parts(mesh, overrides):
        unaided = _recognised(head, mesh, scan, np.full(len(mesh.triangles), UNSAID), trust, outlines)
        names, faces = unaided.groups, unaided.face_groups
    return _recognised(head, mesh, scan, told_roles(mesh, overrides, names, faces), trust, outlines)


def _recognised(
    head: Head, mesh: Mesh, scan: Scan, told: Integers, trust: Trust, outlines: tuple[Rims, Rims] | None
) -> Anatomy:
    """`told` holds (T,) codes of the user's roles."""
    pieces = find_pieces(mesh, scan, told)
    skin = skin_pieces(head, pieces)
    on_skin = skin[pieces.labels]
    globes, lids = _eyes(head, mesh, pieces, skin, trust) if outlines is None else _drawn(pieces, skin, outlines)
    has_eyes = any(rims is not None for rims in lids) or (not trust.lids and any(globes))

    free = ~skin & (pieces.overrides == UNSAID)
    oral = oral_pieces(head, pieces, free) if free.any() else free
    told_teeth = np.isin(pieces.overrides, (CODE[Role.UPPER_TEETH], CODE[Role.LOWER_TEETH]))
    has_teeth = pieces.areas(oral | told_teeth).sum() > _LEAST_TEETH
    lips = None
    if trust.lips and (has_eyes or (has_teeth and not head.shut.all())):
        corners = mesh.triangles[on_skin]
        lips = find_lips(head, scan.vertices, corners, scan.copies)
        lips = lips or find_lips(head, scan.vertices, corners, unwelded_lips(head, scan.vertices, corners, scan.copies))
    if not has_eyes and lips is None and (trust.lips or not has_teeth):
        return _scanned(head, mesh, pieces, skin, told)

    dropped = oral & (not trust.teeth)
    roles = mouth_roles(head, pieces, oral & ~dropped, lips)
    roles[on_skin & (roles == UNSAID)] = CODE[Role.SKIN]
    turning = np.zeros(len(roles), bool)
    for role, globe in zip(EYES, globes, strict=True):
        if globe is not None:
            turning |= globe.triangles
            roles[globe.triangles & (~pieces.clear | pieces.clear[globe.triangles].all())] = CODE[role]
            if globe.white is not None:
                roles[globe.white] = CODE[role]
    roles = np.where(told == UNSAID, roles, told)
    loose = np.bincount(pieces.labels, np.isin(roles, (UNSAID, CODE[Role.OTHER])) & ~turning) > 0
    roles[roles == UNSAID] = CODE[Role.OTHER]
    # A piece that hangs on the skin by shared vertices must move with it, or it would tear.
    stitched = np.bincount(pieces.labels, pieces.used(on_skin)[pieces.triangles].any(1)) > 0
    follows = np.zeros(len(mesh.vertices), bool)
    follows[mesh.triangles[(riders(head, pieces, skin, loose) | (loose & stitched))[pieces.labels]]] = True
    lining = _loose_lining(pieces, roles, lips)
    anatomy = replace(
        _by_role(mesh, roles),
        follows=follows,
        loose_lining=lining,
        globes=globes,
        lids=lids,
        lips=lips,
        drawn=outlines is not None,
    )
    anatomy.debris[mesh.triangle_faces[dropped[pieces.labels]]] = True
    return replace(
        anatomy, on_jaw=_on_jaw(head, mesh, anatomy), notes=_notes(anatomy), doubts=_unusable(anatomy, pieces)
    )


_Eyes = tuple[tuple[Globe | None, Globe | None], tuple[Rims | None, Rims | None]]


def _eyes(head: Head, mesh: Mesh, pieces: Pieces, skin: Flags, trust: Trust) -> _Eyes:
    """Balls, or else flat irises if both eyes have one."""
    globes = find_globe(head, 0, pieces, skin), find_globe(head, 1, pieces, skin)
    if not trust.lids:
        return globes, (None, None)
    lids = _lids(head, pieces, pieces.triangles[skin[pieces.labels]], globes)
    left = None if all(globes) and all(lids) else find_inset_eye(head, 0, mesh, pieces, skin, lids[0])
    if left and (right := find_inset_eye(head, 1, mesh, pieces, skin, lids[1])):
        return (globes[0] or left[1], globes[1] or right[1]), (left[0], right[0])
    return globes, lids


def _drawn(pieces: Pieces, skin: Flags, outlines: tuple[Rims, Rims]) -> _Eyes:
    return (drawn_globe(pieces, skin, outlines[0]), drawn_globe(pieces, skin, outlines[1])), outlines


def _lids(
    head: Head, pieces: Pieces, skin: Integers, globes: tuple[Globe | None, Globe | None]
) -> tuple[Rims | None, Rims | None]:
    """An opening counts if an eyeball shows in it, or if the other eye vouches for it."""
    left = find_lids(head, 0, pieces, skin, globes[0])
    if left is None and globes[1] is None:
        return None, None
    right = find_lids(head, 1, pieces, skin, globes[1])
    pair = left is not None and right is not None and (any(globes) or look_alike(left, right))
    return left if pair or globes[0] else None, right if pair or globes[1] else None


def _loose_lining(pieces: Pieces, roles: Integers, lips: Lips | None) -> Flags:
    """(T,) the pieces that are all cavity and come up to the lips."""
    if lips is None:
        return np.zeros(len(roles), bool)
    lining = (np.bincount(pieces.labels, roles != CODE[Role.INNER_MOUTH]) == 0)[pieces.labels]
    near = rim_distance(lips.rims, pieces.vertices[pieces.triangles[lining, 0]]) < _MEETS_LIPS
    return np.isin(pieces.labels, pieces.labels[lining][near])


def _scanned(head: Head, mesh: Mesh, pieces: Pieces, skin: Flags, told: Integers) -> Anatomy:
    """A head with nothing modelled: all is skin, but for what it wears and what the user says."""
    loose = worn(head, mesh, pieces, skin) | (pieces.overrides == CODE[Role.OTHER])
    anatomy = _by_role(
        mesh, np.select([told != UNSAID, loose[pieces.labels]], [told, CODE[Role.OTHER]], CODE[Role.SKIN])
    )
    anatomy.debris[mesh.triangle_faces[(scraps(mesh, pieces, skin) & ~loose)[pieces.labels]]] = True
    if loose.any():
        anatomy.follows[mesh.triangles[riders(head, pieces, skin, loose)[pieces.labels]]] = True
    return anatomy


def _by_role(mesh: Mesh, roles: Integers) -> Anatomy:
    """Groups of one role each, from the (T,) codes of the triangles' roles."""
    face_roles = np.zeros(len(mesh.sizes), np.int64)
    face_roles[mesh.triangle_faces] = roles
    keys = mesh.face_groups * len(ROLES) + face_roles
    present = np.bincount(keys) > 0
    groups, codes = np.divmod(np.flatnonzero(present), len(ROLES))
    parts: dict[str, Role] = {}
    for group, code in zip(groups, codes, strict=True):
        name = mesh.groups[group]
        if (groups == group).sum() > 1:
            name = f"{name}_{ROLES[code].value}"
            while name in mesh.groups or name in parts:
                name += "_"
        parts[name] = ROLES[code]
    return Anatomy(
        face_groups=(np.cumsum(present) - 1)[keys],
        groups=tuple(parts),
        parts=parts,
        follows=np.zeros(len(mesh.vertices), bool),
        debris=np.zeros(len(mesh.sizes), bool),
        roles=face_roles[mesh.triangle_faces],
        loose_lining=np.zeros(len(roles), bool),
    )


def _on_jaw(head: Head, mesh: Mesh, anatomy: Anatomy) -> tuple[str, ...]:
    """The groups of the cavity that lie wholly below the bite."""
    heights = np.full(len(anatomy.groups), -np.inf)
    np.maximum.at(heights, np.repeat(anatomy.face_groups, mesh.sizes), mesh.vertices[mesh.corners, 1])
    low = heights < head.position(Point.LOWER_LIP_INNER)[1] + _ABOVE_BITE
    return tuple(name for name in compress(anatomy.groups, low) if anatomy.parts[name] == Role.INNER_MOUTH)


def _notes(anatomy: Anatomy) -> tuple[str, ...]:
    found = [role.value.replace("_", " ") for role in ROLES[1:-1] if role in anatomy.parts.values()]
    notes: tuple[str, ...] = (f"The model's own parts are used: {', '.join(found)}.",) if found else ()
    if anatomy.lips is None:
        notes += ("The model's lips were rebuilt, as they are joined or do not move well.",)
    return notes


def _unusable(anatomy: Anatomy, pieces: Pieces) -> tuple[Doubt, ...]:
    """Where the model has a part that cannot be used as it is."""
    reasons = []
    opaque = pieces.triangles[anatomy.triangles_of(Role.OTHER) & ~pieces.clear]
    for role, globe, rims in zip(EYES, anatomy.globes, anatomy.lids, strict=True):
        name = role.value.replace("_", " ")
        if globe is None and rims is not None:
            across = np.linspace(rims.lower, rims.upper, 7)[1:-1].reshape(-1, 3)
            if (eye_view(pieces.vertices, opaque, across.mean(0)).behind(across) > -_IN_SOCKET).mean() > _FILLED:
                reasons.append(flaw(name, "what fills it is not a ball, so one was added; give that group its role"))
    if anatomy.lips and Role.UPPER_TEETH not in anatomy.parts.values() and has_moulded_teeth(pieces, anatomy.lips):
        reasons.append(flaw(MOUTH, "the teeth are one piece with the skin, so others were added; give them groups"))
    return tuple(reasons)
