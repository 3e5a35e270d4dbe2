"""Shuts a model's own lips, and puts the feature points on their rims. Lengths are cm."""

from dataclasses import replace

import numpy as np

from autorig.anatomy.doubts import MOUTH, flaw
from autorig.anatomy.head import Head
from autorig.anatomy.parts.eyes import Rims
from autorig.anatomy.parts.lips import LIP_BAND, Lips
from autorig.arrays import Flags, Floats
from autorig.mesh.easing import smoothstep
from autorig.mesh.point import SurfacePoint
from autorig.mpeg4.face import INNER_CORNERS, LOWER_RIM, SIDES, UPPER_RIM
from autorig.mpeg4.parts import Role
from autorig.rig.build.assembly import Draft
from autorig.rig.build.modelled.edits import point_on, role_triangles

RIM_POINTS = (*UPPER_RIM, *LOWER_RIM, *INNER_CORNERS, *(side.mouth_corner for side in SIDES))

_MOST_NUDGE = 0.13  # for each lip; more would change the face that was modelled
_PRESS = 0.006  # by which each lip passes the line where they meet
_UNSEEN_GAP = 0.05  # lips that stay closer than this look shut
_STRETCHES = ((0.15, 0.35), (0.42, 0.58), (0.65, 0.85))  # of the slit, in which each point of a rim must lie


def adopt_lips(draft: Draft, lips: Lips, head: Head) -> Draft:
    """`lips` are those of the draft's first vertices."""
    rows, vertices = np.flatnonzero(lips.distance < LIP_BAND), draft.mesh.vertices.copy()
    vertices[rows, 1] += _nudge(lips.rims, vertices[rows], lips.lower[rows], lips.distance[rows])
    draft = replace(draft, mesh=draft.mesh.moved(vertices), points={**draft.points, **_lip_points(draft, lips)})
    draft = replace(draft, points={**draft.points, **_outer_corners(draft, head)})
    if (left_open := lips.rims.gap.max() - 2 * _MOST_NUDGE) > _UNSEEN_GAP:
        fault = f"the lips stay {10 * left_open:.1f} mm apart at rest; model them shut, or use --mesh template"
        draft = replace(draft, doubts=(*draft.doubts, flaw(MOUTH, fault)))
    return draft


def _nudge(rims: Rims, points: Floats, lower: Flags, distance: Floats) -> Floats:
    """(N,) the rise that brings parted lips together, or as near as is allowed."""
    gap = rims.at(points[:, 0]).gap
    half = np.minimum(gap / 2 + _PRESS, _MOST_NUDGE) * smoothstep(gap, 0, 0.01)
    beyond = np.maximum(rims.upper[0, 0] - points[:, 0], points[:, 0] - rims.upper[-1, 0])
    return np.asarray(
        np.where(lower, half, -half) * (1 - smoothstep(distance, 0.15, LIP_BAND)) * (1 - smoothstep(beyond, -0.1, 0.1))
    )


def _outer_corners(draft: Draft, head: Head) -> dict[str, SurfacePoint]:
    """Where the model's slit is wider than the fitted one, the outer corners move out with the inner ones."""
    vertices, points = draft.mesh.vertices, {}
    for side in SIDES:
        outer, inner = side.mouth_corner, side.inner_mouth_corner
        shift = draft.points[inner].of(vertices)[0] - head.position(inner)[0]
        if side.sign * shift > 0:
            aim = draft.points[outer].of(vertices) + np.array([shift, 0, 0])
            points[outer] = point_on(vertices, role_triangles(draft, Role.SKIN), aim)
    return points


def _lip_points(draft: Draft, lips: Lips) -> dict[str, SurfacePoint]:
    """The inner lip points on the model's own rims, each pair facing each other."""
    points, x = {}, lips.rims.upper[:, 0]
    for upper, lower, (least, most) in zip(UPPER_RIM, LOWER_RIM, _STRETCHES, strict=True):
        place = np.abs(x - draft.points[upper].of(draft.mesh.vertices)[0]).argmin()
        place = np.clip(place, round(least * len(x)), round(most * len(x)))
        points[upper], points[lower] = lips.upper_points[place], lips.lower_points[place]
    for name, end in zip(INNER_CORNERS, (0, -1), strict=True):
        sides = lips.upper_points[end], lips.lower_points[end]
        corners, members = np.unique([side.vertices for side in sides], return_inverse=True)
        weights = np.bincount(members.ravel(), np.ravel([side.weights for side in sides]) / 2)
        kept = np.argsort(-weights)[:3]
        points[name] = SurfacePoint(
            tuple(corners[kept].tolist()), tuple((weights[kept] / weights[kept].sum()).tolist())
        )
    return points
