"""Hangs a model's own teeth and tongue on its jaws, and stretches its cavity between them. Lengths are cm."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from autorig.anatomy.head import TEETH_POINTS, Head
from autorig.anatomy.parts.lips import LIP_BAND, edge_graph
from autorig.anatomy.parts.mouth import foremost
from autorig.anatomy.subject import Subject
from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.easing import smoothstep
from autorig.mesh.fields import edge_distance, harmonic_fill
from autorig.mesh.point import SurfacePoint
from autorig.mesh.visibility import depth_map
from autorig.mpeg4.faps import FLESH_FAPS, JAW_FAPS, FapNumber
from autorig.mpeg4.parts import IN_MOUTH, JAW_CENTER, Role
from autorig.mpeg4.points import Point
from autorig.rig.build.assembly import Draft, scaled_map
from autorig.rig.build.maps.parts import columns_of, jaw_maps, map_of, tongue_maps
from autorig.rig.build.modelled.edits import corrected, point_on, role_triangles
from autorig.rig.posing import FapMap

_LIPS_REACH = 3.0  # so far into the cavity
_LIPS_HOLD, _JAW_HOLDS = 0.7 * LIP_BAND, 1.5 * LIP_BAND  # from the rims: a lining is part of the lip, or free of it
_CHEEKS = 1.0  # above and below the bite, where a free lining stretches between the jaws
_UNDERSIDE = 0.5  # below a tongue's middle height; its root may reach farther forward there than its tip
_CROWN = 0.85  # the height of a front tooth


def adopt_mouth(draft: Draft, subject: Subject) -> Draft:
    own = {role for role in IN_MOUTH if role in subject.anatomy.parts.values()}
    points: dict[str, SurfacePoint] = {}
    for role, way in ((Role.UPPER_TEETH, 1), (Role.LOWER_TEETH, -1)):
        if role in own:
            points.update(zip(TEETH_POINTS[role], _teeth_points(draft, role, way), strict=True))
    if Role.TONGUE in own:
        points |= tongue_points(draft.mesh.vertices, _free_tongue(draft, subject))
    draft = corrected(replace(draft, points={**draft.points, **points}), subject.overrides, points)
    draft = _fitted_in(draft, subject.head, own)
    return with_mouth_maps(draft, subject)


def with_mouth_maps(draft: Draft, subject: Subject) -> Draft:
    """The motion of teeth, tongue and cavity, for a draft whose points are on them. No vertex or point moves."""
    own = set(IN_MOUTH) & set(subject.anatomy.parts.values())
    if own or subject.anatomy.lips is not None:
        draft = replace(draft, maps={**draft.maps, **_inner_maps(draft, subject)})
    if Role.TONGUE in own:
        draft = replace(draft, maps={**draft.maps, **_own_tongue_maps(draft, subject)})
    return draft


def _free_tongue(draft: Draft, subject: Subject) -> Integers:
    """(N, 3) the tongue's triangles, less those that are joined to the floor of the mouth and so cannot move."""
    tongue, others = role_triangles(draft, Role.TONGUE), (role for role in Role if role != Role.TONGUE)
    free = ~subject.vertices_of(*others)[tongue].any(1)
    return np.asarray(tongue[free] if free.any() else tongue)


def _teeth_points(draft: Draft, role: Role, way: int) -> tuple[SurfacePoint, SurfacePoint]:
    """The edge of the front teeth, and the place a crown's height above it (`way` 1) or below (-1)."""
    vertices, triangles = draft.mesh.vertices, role_triangles(draft, role)
    row, middle = vertices[np.unique(triangles)], draft.points[Point.UPPER_LIP_INNER].of(vertices)[0]
    front = foremost(row)
    edge = front[(way * front[:, 1] + 0.3 * np.abs(front[:, 0] - middle)).argmin()]
    edge = np.array([middle, edge[1], edge[2]])
    gum = np.array([middle, edge[1] + way * _CROWN, front[:, 2].max() + 0.2])
    return point_on(vertices, triangles, edge), point_on(vertices, triangles, gum)


def tongue_points(vertices: Floats, triangles: Integers) -> dict[str, SurfacePoint]:
    """The tip, the middle of the top and the two edges of a tongue of (N, 3) triangles."""
    tongue = vertices[np.unique(triangles)]
    middle = (tongue[:, 0].min() + tongue[:, 0].max()) / 2
    above = tongue[tongue[:, 1] > np.median(tongue[:, 1]) - _UNDERSIDE]
    tip = above[(above[:, 2] - 0.5 * np.abs(above[:, 0] - middle)).argmax()] * (0, 1, 1) + (middle, 0, 0)
    body = tip - (0, 0, min(2, np.ptp(tongue[:, 2]) / 2))
    view = depth_map(vertices, triangles, pitch=90, centre=body, half=4, pixel=0.1)
    top = body + np.array([0, view.behind(body[None])[0].clip(0, 3), 0])
    places = {Point.TONGUE_TIP: tip, Point.TONGUE_MIDDLE: top}
    for name, way in ((Point.LEFT_TONGUE_EDGE, 1), (Point.RIGHT_TONGUE_EDGE, -1)):
        places[name] = tongue[
            (way * tongue[:, 0] - np.abs(tongue[:, 2] - body[2]) - 0.5 * np.abs(tongue[:, 1] - top[1])).argmax()
        ]
    return {name: point_on(vertices, triangles, place) for name, place in places.items()}


def _fitted_in(draft: Draft, head: Head, own: set[Role]) -> Draft:
    """Generated teeth and tongue, moved to suit a row of the model's own as they suited the generated one."""
    rows = [role for role in (Role.LOWER_TEETH, Role.UPPER_TEETH) if role in own]
    added = np.unique(role_triangles(draft, *(role for role in IN_MOUTH if role not in own)))
    if not rows or not len(added):
        return draft
    role, name, vertices = rows[0], TEETH_POINTS[rows[0]][0], draft.mesh.vertices.copy()
    generated = head.organs[role].points[name].of(head.organs[role].mesh.vertices)
    vertices[added] += (draft.points[name].of(vertices) - generated).clip(-1, 1) * (0, 1, 1)
    return replace(draft, mesh=draft.mesh.moved(vertices))


def _inner_maps(draft: Draft, subject: Subject) -> dict[int, FapMap]:
    """Teeth are rigid, and the cavity is a membrane between them and the lips."""
    vertices, anatomy, scan = draft.mesh.vertices, subject.anatomy, subject.scan
    upper, lower = subject.vertices_of(Role.UPPER_TEETH), subject.vertices_of(Role.LOWER_TEETH, Role.TONGUE)
    rigid, skin = upper | lower, subject.vertices_of(Role.SKIN)
    distance = np.full(len(scan.vertices), np.inf) if subject.lips is None else subject.lips.distance
    soft = subject.vertices_of(Role.INNER_MOUTH) & ~rigid & ~skin & (distance >= _LIPS_HOLD)
    rows = np.flatnonzero(rigid | soft)

    used = np.unique(scan.triangles[anatomy.triangles_of(Role.INNER_MOUTH, *IN_MOUTH)])
    local = np.searchsorted(used, scan.copies[rows])
    graph = edge_graph(scan.vertices, scan.triangles[anatomy.triangles_of(Role.INNER_MOUTH)])[used][:, used]
    graph.data = 1 / np.maximum(graph.data, 0.02)
    height = scan.vertices[used, 1] - draft.points[Point.LOWER_LIP_INNER].of(vertices)[1]
    far = soft[used] & (distance[used] > _LIPS_REACH)

    maps = {}
    numbers = [number for number in FLESH_FAPS if number not in JAW_FAPS]
    columns = [columns_of(draft.maps[number], len(vertices)) for number in numbers]
    values = np.hstack([each[used] for each in columns]) * (~rigid & ~soft)[used, None]
    filled = harmonic_fill(graph, ~soft[used] | far, values)
    for number, each, inner in zip(numbers, columns, np.hsplit(filled, len(numbers)), strict=True):
        each[rows] = inner[local]
        maps[number] = map_of(each)

    # Gums that are part of the lining hold it; a lining that hangs free follows the jaw below the bite.
    shares = columns_of(draft.maps[FapNumber.THRUST_JAW], len(vertices))[:, 0]
    level = soft[used] & ~_holds(graph, rigid[used]) & (distance[used] > _JAW_HOLDS) & (np.abs(height) > _CHEEKS)
    values = np.select([lower[used], upper[used], level], [1, 0, height < 0], shares[used])
    shares[rows] = harmonic_fill(graph, ~soft[used] | level, values)[local].clip(0, 1)
    levered = jaw_maps(vertices, shares, draft.markers[JAW_CENTER], draft.points[Point.CHIN].of(vertices))
    for number in JAW_FAPS:
        each = columns_of(draft.maps[number], len(vertices))
        each[rows] = columns_of(levered[number], len(vertices))[rows]
        maps[number] = map_of(each)
    return maps


def _holds(graph: sparse.csr_array, rigid: Flags) -> Flags:
    """(N,) the vertices within a few edges of a rigid part."""
    near = rigid
    for _ in range(3):
        near = near | (graph @ near > 0)
    return near


def _own_tongue_maps(draft: Draft, subject: Subject) -> dict[int, FapMap]:
    """A tongue that grows from the floor of the mouth moves less and less toward its root."""
    vertices, anatomy, scan = draft.mesh.vertices, subject.anatomy, subject.scan
    tongue: Integers = np.flatnonzero(subject.vertices_of(Role.TONGUE))
    joined = np.intersect1d(scan.copies[tongue], scan.triangles[~anatomy.triangles_of(Role.TONGUE)])
    free: Floats = np.ones(len(tongue))
    if len(joined):
        lengths = edge_graph(scan.vertices, scan.triangles[anatomy.triangles_of(Role.TONGUE)])
        distance = edge_distance(lengths, joined)[scan.copies]
        rooted = min(
            draft.points[name].of(np.minimum(distance, 1.5)).item() for name in (Point.TONGUE_TIP, Point.TONGUE_MIDDLE)
        )
        free = smoothstep(distance[tongue], 0, max(rooted, 0.3))
    maps = tongue_maps(vertices, tongue, {name: point.of(vertices) for name, point in draft.points.items()})
    return {
        number: replace(scaled_map(each, free[:, None]), weights=free * each.weights) for number, each in maps.items()
    }
