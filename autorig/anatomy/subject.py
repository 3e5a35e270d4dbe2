"""The user's head, with all that the fit has learnt about it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from autorig.anatomy.head import Head
from autorig.anatomy.parts.lips import Lips, rim_distance
from autorig.anatomy.parts.recognition import Anatomy
from autorig.arrays import Flags, Floats
from autorig.fit.scan import Scan
from autorig.mesh.record import Mesh
from autorig.mesh.topology import vertex_pieces
from autorig.mpeg4.parts import Role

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
