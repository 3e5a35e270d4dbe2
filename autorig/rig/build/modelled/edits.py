"""Small changes to a draft, shared by the steps that adopt a model's anatomy."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from autorig.anatomy.parts.lips import edge_graph
from autorig.anatomy.parts.names import role_faces
from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.closest import Surface
from autorig.mesh.fields import edge_distance
from autorig.mesh.point import SurfacePoint
from autorig.mpeg4.parts import Role
from autorig.rig.build.assembly import Draft

_DETOUR = 1.5  # of the straight way to a corrected point; a longer way along the skin leads to the other lip or lid


def role_triangles(draft: Draft, *roles: Role) -> Integers:
    """(N, 3) the draft's triangles that have one of these roles."""
    return np.asarray(draft.mesh.triangles[role_faces(draft.mesh, draft.parts, *roles)[draft.mesh.triangle_faces]])


def padded(flags: Flags, count: int) -> Flags:
    """The input's flags over all `count` vertices of a draft."""
    return np.pad(flags, (0, count - len(flags)))


def point_on(vertices: Floats, triangles: Integers, position: Floats) -> SurfacePoint:
    """The place on these triangles that is nearest to a (3,) position."""
    corners = vertices[triangles]
    away = np.linalg.norm(position.clip(corners.min(1), corners.max(1)) - position, axis=1)
    return Surface(vertices, triangles[np.argsort(away)[:60]]).point_near(position)


def corrected(draft: Draft, overrides: Mapping[str, Floats], names: Iterable[str]) -> Draft:
    """The named points that are in `overrides`, moved there along the surface, so each keeps its lip or lid."""
    wanted = [name for name in names if name in overrides]
    if not wanted:
        return draft
    vertices, triangles, points = draft.mesh.vertices, draft.mesh.triangles, dict(draft.points)
    lengths = edge_graph(vertices, triangles)
    for name in wanted:
        miss = float(np.linalg.norm(overrides[name] - points[name].of(vertices)))
        near = np.isfinite(edge_distance(lengths, np.array(points[name].vertices), _DETOUR * miss))
        points[name] = point_on(vertices, triangles[near[triangles].any(1)], overrides[name])
    return replace(draft, points=points)
