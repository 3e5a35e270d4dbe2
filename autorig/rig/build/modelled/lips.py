"""Gives each of a model's own lips its own motion, and lines a mouth that has no cavity. Lengths are cm."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from autorig.anatomy.head import Head
from autorig.anatomy.parts.eyes import Rims
from autorig.anatomy.parts.lips import Lips, fitted_lips, rim_distance
from autorig.anatomy.parts.recognition import Anatomy
from autorig.anatomy.subject import Subject
from autorig.arrays import Flags, Floats, Integers
from autorig.fit.scan import Scan
from autorig.mesh.closest import Surface
from autorig.mesh.fields import smoothstep
from autorig.mesh.point import SurfacePoint
from autorig.mesh.topology import vertex_pieces
from autorig.mpeg4.faps import FAPS, FLESH_FAPS
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import Point
from autorig.rig.build.assembly import Draft
from autorig.rig.build.maps.parts import columns_of, map_of
from autorig.rig.build.modelled.cavity import has_cavity, with_cavity
from autorig.rig.build.modelled.edits import point_on, role_triangles

LIP_BAND = 1.2  # from the rims: here a lip's motion is its own
RIM_POINTS = (*(f"2.{index}" for index in range(2, 10)), Point.LEFT_MOUTH_CORNER, Point.RIGHT_MOUTH_CORNER)

_MOST_NUDGE = 0.13
_PRESS = 0.006  # by which each lip passes the line where they meet
_PAIRS = (
    (Point.RIGHT_UPPER_LIP_INNER, Point.RIGHT_LOWER_LIP_INNER),
    (Point.UPPER_LIP_INNER, Point.LOWER_LIP_INNER),
    (Point.LEFT_UPPER_LIP_INNER, Point.LEFT_LOWER_LIP_INNER),
)


def adopt_lips(draft: Draft, fitted: Draft, subject: Subject, lips: Lips) -> Draft:
    """Each lip takes its maps from the same lip of the template, rim to rim and corner to corner."""
    head, scan, anatomy = subject.head, subject.scan, subject.anatomy
    rows, lower, inside, distance = _lip_vertices(anatomy, lips, scan)
    carry = _binding(head, lips.rims, scan.vertices[rows], lower, inside, distance)
    shares = np.where(inside, 1, 1 - smoothstep(distance, 0.6 * LIP_BAND, LIP_BAND))
    vertices = draft.mesh.vertices.copy()
    vertices[rows, 1] += _nudge(lips.rims, vertices[rows], lower, distance)
    draft = replace(draft, mesh=draft.mesh.moved(vertices), points={**draft.points, **_lip_points(draft, lips)})
    draft = replace(draft, points={**draft.points, **_outer_corners(draft, head)})
    if (left_open := lips.rims.gap.max() - 2 * _MOST_NUDGE) > 0.05:
        reason = f"mouth: the lips stay {10 * left_open:.1f} mm apart at rest; model them shut, or use --mesh template"
        draft = replace(draft, reasons=(*draft.reasons, reason))

    maps = dict(draft.maps)
    for number in FLESH_FAPS:
        if FAPS[number].point in draft.points:
            columns = columns_of(maps[number], len(draft.mesh.vertices))
            wanted = carry @ columns_of(fitted.maps[number], len(fitted.mesh.vertices))[: len(head.scanned)]
            columns[rows] += shares[:, None] * (wanted - columns[rows])
            maps[number] = map_of(columns)
    draft = replace(draft, maps=maps)
    return draft if has_cavity(anatomy, lips, scan) else with_cavity(draft, fitted, lips, head)


def _lip_vertices(anatomy: Anatomy, lips: Lips, scan: Scan) -> tuple[Integers, Flags, Flags, Floats]:
    """The N vertices near the rims, and for each: whether it is of the lower lip, inside, and how far from a rim."""
    lower, inside, distance = lips.lower.copy(), lips.inside.copy(), lips.distance.copy()
    lining = np.isin(scan.copies, scan.triangles[anatomy.loose_lining])
    loose = np.flatnonzero((anatomy.follows | lining) & np.isinf(distance))
    if len(loose):
        points = scan.vertices[loose]
        level = lips.rims.at(points[:, 0])
        heights = points[:, 1] - (level.upper + level.lower)[:, 1] / 2
        # A moustache that hangs over the lower lip still belongs to the upper one.
        pieces = vertex_pieces(scan.triangles[anatomy.triangles_of(Role.OTHER)], len(distance))[scan.copies[loose]]
        top, bottom = np.full(len(distance), -np.inf), np.full(len(distance), np.inf)
        np.maximum.at(top, pieces, heights)
        np.minimum.at(bottom, pieces, heights)
        lower[loose] = (heights < 0) & ~((top[pieces] > 0.3) & (bottom[pieces] > -0.8))
        inside[loose], distance[loose] = lining[loose], rim_distance(lips.rims, points)
    rows = np.flatnonzero(distance < LIP_BAND)
    return rows, lower[rows], inside[rows], distance[rows]


def _stretched(source: Rims, target: Rims, points: Floats, lower: Flags) -> Floats:
    """(N, 3) the offsets that take one pair of lips to another, at the places of (N, 3) points along the first."""
    along = ((points[:, 0] - source.upper[0, 0]) / source.width).clip(0, 1)
    here, there = (rims.at(rims.upper[0, 0] + along * rims.width) for rims in (source, target))
    return np.asarray(np.where(lower[:, None], there.lower - here.lower, there.upper - here.upper))


def _binding(head: Head, rims: Rims, points: Floats, lower: Flags, inside: Flags, distance: Floats) -> sparse.csr_array:
    """The matrix from values at the template's vertices to (N, 3) points, each tied to its own lip."""
    mouth, triangles = head.template.mouth, head.template.skin.triangles
    fitted = fitted_lips(head, head.scanned)
    aims = points + _stretched(rims, fitted, points, lower) * (1 - smoothstep(distance, 0, LIP_BAND))[:, None]
    triangles = triangles[rim_distance(fitted, head.scanned[triangles[:, 0]]) < 2 * LIP_BAND]
    corners, weights = np.zeros((len(points), 3), np.int64), np.zeros((len(points), 3))
    for is_lower, other_lip in ((False, mouth.lower), (True, mouth.upper)):
        own = ~np.isin(triangles, mouth.rings[:, other_lip]).any(1)
        for is_inside, allowed in ((False, mouth.levels >= -2), (True, mouth.levels <= 1)):
            chosen, lip = (lower == is_lower) & (inside == is_inside), triangles[own & allowed[triangles].all(1)]
            if chosen.any():
                found = Surface(head.scanned, lip, 0.1).closest(aims[chosen])
                corners[chosen], weights[chosen] = lip[found.triangle], found.weights
    starts = 3 * np.arange(len(points) + 1)
    return sparse.csr_array((weights.ravel(), corners.ravel(), starts), shape=(len(points), len(head.scanned)))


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
    for outer, inner, way in (
        (Point.LEFT_MOUTH_CORNER, Point.LEFT_INNER_MOUTH_CORNER, 1),
        (Point.RIGHT_MOUTH_CORNER, Point.RIGHT_INNER_MOUTH_CORNER, -1),
    ):
        shift = draft.points[inner].of(vertices)[0] - head.position(inner)[0]
        if way * shift > 0:
            aim = draft.points[outer].of(vertices) + np.array([shift, 0, 0])
            points[outer] = point_on(vertices, role_triangles(draft, Role.SKIN), aim)
    return points


def _lip_points(draft: Draft, lips: Lips) -> dict[str, SurfacePoint]:
    """The inner lip points on the model's own rims, each pair facing each other."""
    points, x = {}, lips.rims.upper[:, 0]
    for (upper, lower), (least, most) in zip(_PAIRS, ((0.15, 0.35), (0.42, 0.58), (0.65, 0.85)), strict=True):
        place = np.abs(x - draft.points[upper].of(draft.mesh.vertices)[0]).argmin()
        place = np.clip(place, round(least * len(x)), round(most * len(x)))
        points[upper], points[lower] = lips.upper_points[place], lips.lower_points[place]
    for name, end in ((Point.RIGHT_INNER_MOUTH_CORNER, 0), (Point.LEFT_INNER_MOUTH_CORNER, -1)):
        sides = lips.upper_points[end], lips.lower_points[end]
        corners, members = np.unique([side.vertices for side in sides], return_inverse=True)
        weights = np.bincount(members.ravel(), np.ravel([side.weights for side in sides]) / 2)
        kept = np.argsort(-weights)[:3]
        points[name] = SurfacePoint(
            tuple(corners[kept].tolist()), tuple((weights[kept] / weights[kept].sum()).tolist())
        )
    return points
