"""The user's head, with all that the fit has learnt about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress

import numpy as np

from autorig.anatomy.doubts import EYES, flaw
from autorig.anatomy.head import Head
from autorig.anatomy.parts.eyes import Rims
from autorig.anatomy.parts.flat_eyes import Drawing, outside_outline
from autorig.anatomy.parts.lips import Lips, rim_distance
from autorig.anatomy.parts.recognition import Anatomy, Trust, recognise
from autorig.arrays import Flags, Floats
from autorig.fit.scan import Scan, prepare_scan
from autorig.mesh.record import Mesh
from autorig.mesh.refinement import refined
from autorig.mesh.topology import vertex_pieces
from autorig.mpeg4.face import SIDES
from autorig.mpeg4.parts import Role

_AT_CUTS, _AT_DRAWN_EYES = 1.0, 0.25  # cm: the longest edges there
_GROWTH, _ROUND_EYES = 1.5, 1.0  # how much longer they may be for each cm farther off, and where that starts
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
    head: Head,
    source: Mesh,
    scan: Scan,
    parts: Mapping[str, Role],
    overrides: Mapping[str, Floats],
    trust: Trust,
    drawing: Drawing,
) -> Subject:
    """The input with its anatomy. Skin that is too coarse to be cut or to blink is divided there first."""
    anatomy = recognise(head, source, scan, parts, trust, drawing.outlines)
    rebuilt = compress(
        (*head.template.eyes, head.template.mouth), np.logical_not([*anatomy.modelled_eyes, anatomy.modelled_mouth])
    )
    cuts = [head.scanned[opening.rings[-1]] for opening in rebuilt]
    on_skin = (
        np.bincount(
            source.triangle_faces, anatomy.triangles_of(Role.SKIN, *[side.eye for side in SIDES] * anatomy.drawn)
        )
        > 0
    )
    if cuts or drawing.outlines:
        short = _AT_DRAWN_EYES if drawing.outlines else _AT_CUTS
        finer = refined(source, on_skin, partial(_too_long, cuts, drawing.outlines or ()), short)
        if len(finer.vertices) > len(source.vertices):
            source, scan = finer, prepare_scan(finer, finer.vertices)
            anatomy = recognise(head, source, scan, parts, trust, drawing.outlines)
    if drawing.flat_colours and not any(anatomy.lids):
        fault = "a cartoon's own eyes were not found, so others were cut in; click their corners and lids"
        anatomy = replace(anatomy, doubts=(*anatomy.doubts, *(flaw(area, fault) for area in EYES)))
    return Subject(head=head, source=source, scan=scan, anatomy=anatomy, overrides=overrides)


def _too_long(cuts: Sequence[Floats], outlines: Sequence[Rims], middles: Floats, lengths: Floats) -> Flags:
    """(N,) for edges near the (S, 3) loops that are to be cut out, and near drawn eyes."""
    longest = np.full(len(lengths), np.inf)
    for loop in cuts:
        away = np.linalg.norm(
            (np.abs(middles - (loop.min(0) + loop.max(0)) / 2) - np.ptp(loop, axis=0) / 2).clip(0), axis=1
        )
        longest = np.minimum(longest, _AT_CUTS + _GROWTH * away)
    for rims in outlines:
        behind = (rims.upper[:, 2].min() - _ROUND_EYES - middles[:, 2]).clip(0)
        away = np.hypot((outside_outline(rims, middles) - _ROUND_EYES).clip(0), behind)
        longest = np.minimum(longest, _AT_DRAWN_EYES + _GROWTH * away)
    return np.asarray(lengths > longest)
