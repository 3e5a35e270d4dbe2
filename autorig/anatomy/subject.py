"""The user's head, with all that the fit has learnt about it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from autorig.anatomy.doubts import EYES, flaw
from autorig.anatomy.head import Head
from autorig.anatomy.parts.eyes import Rims
from autorig.anatomy.parts.flat_eyes import find_drawn_eye, is_drawing, outside_outline
from autorig.anatomy.parts.lips import Lips, rim_distance
from autorig.anatomy.parts.pieces import UNSAID, find_pieces, skin_pieces
from autorig.anatomy.parts.recognition import Anatomy, Trust, recognise
from autorig.arrays import Flags, Floats
from autorig.fit.scan import Scan, prepare_scan
from autorig.mesh.record import Mesh
from autorig.mesh.refinement import refined
from autorig.mesh.topology import vertex_pieces
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import Point

_FINEST, _GROWTH = 0.25, 1.2  # cm: edges at a drawn eye, and how much longer they may be for each cm farther off
_ROUND_EYES, _ROUND_MOUTH, _FACE_DEPTH = 0.6, 3.5, 3.0  # cm
_ROOTED, _HANGS = 0.3, 0.8  # cm: a moustache starts so far above the lip line, and ends within so much below it


@dataclass(frozen=True, kw_only=True, eq=False)
class Subject:
    """All in the head's frame. V counts the input's vertices."""

    head: Head
    source: Mesh
    scan: Scan
    anatomy: Anatomy
    overrides: Mapping[str, Floats]  # (3,) the points and markers that the user corrected

    def vertices_of(self, *roles: Role) -> Flags:
        """(V,) the vertices of these roles, with their copies."""
        return np.isin(self.scan.copies, self.scan.triangles[self.anatomy.triangles_of(*roles)])

    @cached_property
    def lips(self) -> Lips | None:
        """The anatomy's lips, extended over a loose cavity and over the pieces that follow the skin."""
        lips, anatomy, scan = self.anatomy.lips, self.anatomy, self.scan
        if lips is None:
            return None
        lower, inside, distance = lips.lower.copy(), lips.inside.copy(), lips.distance.copy()
        lining = np.isin(scan.copies, scan.triangles[anatomy.loose_lining])
        loose = np.flatnonzero((anatomy.follows | lining) & np.isinf(distance))
        level = lips.rims.at(scan.vertices[loose, 0])
        heights = scan.vertices[loose, 1] - (level.upper + level.lower)[:, 1] / 2
        pieces = vertex_pieces(scan.triangles[anatomy.triangles_of(Role.OTHER)], len(distance))[scan.copies[loose]]
        moustache = np.isin(pieces, pieces[heights > _ROOTED]) & ~np.isin(pieces, pieces[heights <= -_HANGS])
        lower[loose], inside[loose] = (heights < 0) & ~moustache, lining[loose]
        distance[loose] = rim_distance(lips.rims, scan.vertices[loose])
        return replace(lips, lower=lower, inside=inside, distance=distance)


def studied(
    head: Head, source: Mesh, scan: Scan, parts: Mapping[str, Role], overrides: Mapping[str, Floats], trust: Trust
) -> Subject:
    """The input with its anatomy. Where its eyes are drawn on shut skin, that skin is divided finely enough to blink."""
    anatomy = recognise(head, source, scan, parts, trust)
    if not any(anatomy.lids) and not any(anatomy.globes):
        pieces = find_pieces(source, scan, np.full(len(source.triangles), UNSAID))
        skin = skin_pieces(head, pieces)
        left = find_drawn_eye(head, 0, source, pieces, skin)
        if left and (right := find_drawn_eye(head, 1, source, pieces, skin)):
            on_skin = np.bincount(source.triangle_faces, skin[pieces.labels]) > 0
            source = refined(source, on_skin, partial(_too_long, head, (left, right)))
            scan = prepare_scan(source, source.vertices)
            anatomy = recognise(head, source, scan, parts, trust, (left, right))
        elif is_drawing(head, source, pieces, skin):
            fault = "its own eyes were not found, so others were cut in; click their corners and lids"
            anatomy = replace(anatomy, doubts=(*anatomy.doubts, *(flaw(area, fault) for area in EYES)))
    return Subject(head=head, source=source, scan=scan, anatomy=anatomy, overrides=overrides)


def _too_long(head: Head, outlines: tuple[Rims, Rims], middles: Floats, lengths: Floats) -> Flags:
    eyes = np.min([outside_outline(rims, middles) for rims in outlines], axis=0).clip(0)
    behind = (head.position(Point.LEFT_EYE_OUTER)[2] - _FACE_DEPTH - middles[:, 2]).clip(0)
    mouth = np.linalg.norm(middles - head.position(Point.UPPER_LIP_INNER), axis=1) - _ROUND_MOUTH
    at_eyes = lengths > _FINEST + _GROWTH * (eyes + 4 * behind - _ROUND_EYES).clip(0)
    return np.asarray(at_eyes | (lengths > 3 * _FINEST + _GROWTH * mouth.clip(0)))
