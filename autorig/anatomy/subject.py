"""The user's head, with all that the fit has learnt about it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from autorig.anatomy.head import Head
from autorig.anatomy.parts.recognition import Anatomy
from autorig.arrays import Flags, Floats
from autorig.fit.scan import Scan
from autorig.mesh.record import Mesh
from autorig.mpeg4.parts import Role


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
