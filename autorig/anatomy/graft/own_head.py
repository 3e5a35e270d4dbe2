"""The mesh of `--mesh own`: the user's, repaired, with whatever it lacks added after its own vertices."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from autorig.anatomy.complexion import Complexion
from autorig.anatomy.doubts import EYES, MOUTH, Doubt, flaw
from autorig.anatomy.graft.holes import fill_holes
from autorig.anatomy.graft.patches import dressed_organ, make_patches
from autorig.anatomy.graft.stitching import graft
from autorig.anatomy.head import Head
from autorig.anatomy.parts.names import role_faces, unused_name
from autorig.anatomy.parts.pieces import under_skin
from autorig.anatomy.subject import Subject
from autorig.anatomy.template_mesh import LOWER_CAVITY
from autorig.arrays import Flags, Integers
from autorig.fit.scan import Scan
from autorig.mesh.record import Mesh, join
from autorig.mpeg4.parts import Role
from autorig.template.opening import Opening

_PLACES = (*EYES, MOUTH)
_JOINED = 0.85  # of a patch's border; with less of it stitched, the gap shows
_HIDDEN = 0.3  # of a piece's triangles can be seen at most, as of an eyeball between lids
_BEHIND_RIM = (0, 0, 0.4)  # cm; a piece that is nearer to the front of an opening is a lash or a lip


@dataclass(frozen=True, kw_only=True, eq=False)
class OwnHead:
    mesh: Mesh  # the input's vertices, those of the cuts, the patches' and the organs'
    parts: Mapping[str, Role]
    on_jaw: tuple[str, ...]
    twins: Integers  # (V,) each vertex's own in the template's skin and organs, or -1 for the input's and the cuts'
    notes: tuple[str, ...]
    doubts: tuple[Doubt, ...]


def own_head(subject: Subject, colours: Complexion) -> OwnHead:
    head, source, scan, anatomy = subject.head, subject.source, subject.scan, subject.anatomy
    grouped = replace(source, face_groups=anatomy.face_groups, groups=anatomy.groups)
    skin = role_faces(grouped, anatomy.parts, Role.SKIN, Role.INNER_MOUTH)
    void = skin & (np.bincount(source.triangle_faces, scan.sound) == 0)
    backward = np.bincount(source.triangle_faces, np.where(scan.reversed, 1, -1) * scan.sound) > 0
    backward &= ~role_faces(grouped, anatomy.parts, Role.OTHER)  # shells and hair cards face as their maker meant
    repaired = grouped.reversed(backward)

    template, modelled = head.template, (*anatomy.modelled_eyes, anatomy.modelled_mouth)
    rebuilt = [index for index in range(3) if not modelled[index]]
    openings = [(*template.eyes, template.mouth)[index] for index in rebuilt]
    replaced = skin & ~anatomy.debris & _buried(head, source, scan, openings)
    kept = ~anatomy.debris & ~void & ~replaced
    unused = partial(unused_name, taken=grouped.groups)
    parts = dict(anatomy.parts)
    grafted = graft(head, repaired, scan, skin & kept, ~kept, openings)
    mesh, twins = grafted.mesh, np.full(len(grafted.mesh.vertices), -1)
    if openings:
        patches = make_patches(head, grouped, scan, grafted, openings, colours)
        cavity = tuple(map(unused, patches.mesh.groups[len(grouped.groups) :]))
        parts |= dict.fromkeys(cavity, Role.INNER_MOUTH)
        mesh = _overlaid(mesh, replace(patches.mesh, groups=grouped.groups + cavity))
        twins = np.r_[twins, patches.template_vertices]

    holes = 0
    if not any(modelled):  # a model's borders are meant
        copies = np.r_[scan.copies, np.arange(len(scan.copies), len(mesh.vertices))]
        mesh, holes = fill_holes(head, mesh, copies, role_faces(mesh, parts, Role.SKIN, Role.INNER_MOUTH))
        twins = np.r_[twins, np.full(len(mesh.vertices) - len(twins), -1)]

    look = source.materials[np.bincount(source.face_materials[skin]).argmax()]
    present = {parts[mesh.groups[index]] for index in np.flatnonzero(np.bincount(mesh.face_groups))}
    meshes, start = [mesh], len(head.neutral)
    for role, organ in head.organs.items():
        if role not in present:
            meshes.append(replace(dressed_organ(head, role, source, look, colours), groups=(unused(role.value),)))
            parts[unused(role.value)] = role
            twins = np.r_[twins, start + np.arange(len(organ.mesh.vertices))]
        start += len(organ.mesh.vertices)
    whole = join(meshes)
    return OwnHead(
        mesh=whole.with_faces(np.ones(len(whole.sizes), bool)),
        parts=parts,
        on_jaw=(*anatomy.on_jaw, unused(LOWER_CAVITY)),
        twins=twins,
        notes=(*anatomy.notes, *_repairs(anatomy.debris, void, replaced, backward & kept, holes)),
        doubts=(
            *anatomy.doubts,
            *(
                flaw(_PLACES[index], "the rebuilt part is not joined to the skin all round; check the points here")
                for index, joined in zip(rebuilt, grafted.joined, strict=True)
                if joined < _JOINED
            ),
        ),
    )


def _buried(head: Head, source: Mesh, scan: Scan, openings: list[Opening]) -> Flags:
    """(F,) the separate pieces, hidden behind openings that are rebuilt, which new organs would double."""
    count = np.bincount(scan.sheets)
    hidden = np.bincount(scan.sheets[scan.outer], minlength=len(count)) < _HIDDEN * count
    if not hidden.any() or not openings:
        return np.zeros(len(source.sizes), bool)
    sums = np.stack([np.bincount(scan.sheets, axis) for axis in scan.vertices[scan.triangles[:, 0]].T], axis=1)
    centres = sums / np.maximum(count, 1)[:, None]
    inside = np.zeros(len(count), bool)
    for opening in openings:
        room = head.scanned[opening.levels < 0]
        inside |= ((centres > room.min(0)) & (centres < room.max(0) - _BEHIND_RIM)).all(1)
    buried = hidden & inside
    if buried.any():
        buried[buried] = under_skin(head, centres[buried])
    return np.bincount(source.triangle_faces, buried[scan.sheets] & scan.sound) > 0


def _overlaid(mesh: Mesh, patches: Mesh) -> Mesh:
    """One mesh of two, of which the second repeats the vertices of the first before its own."""
    count = len(mesh.vertices)
    own = replace(
        patches,
        vertices=patches.vertices[count:],
        colours=None if patches.colours is None else patches.colours[count:],
        corners=patches.corners - count,
    )
    return join([mesh, own])


def _repairs(debris: Flags, void: Flags, replaced: Flags, backward: Flags, holes: int) -> list[str]:
    counts = (
        (debris, "Dropped {:,} polygons of loose debris; their vertices stay in place, unused."),
        (void, "Dropped {:,} polygons that were doubled or had collapsed."),
        (replaced, "Replaced {:,} polygons that lay hidden behind shut eyes or lips."),
        (backward, "Reversed {:,} polygons that faced inward."),
    )
    closed = [f"Closed {holes} hole{'s' * (holes > 1)} in the face."] if holes else []
    return [text.format(faces.sum()) for faces, text in counts if faces.any()] + closed
