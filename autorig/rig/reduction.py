"""The same rig with fewer triangles. Vertices are only ever removed, so each that stays moves as it did."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.closest import quick_tree
from autorig.mesh.decimate import Care, thinned
from autorig.mesh.easing import smoothstep
from autorig.mesh.point import SurfacePoint
from autorig.mesh.record import Mesh, join
from autorig.mpeg4.face import INNER_LIPS, SIDES
from autorig.mpeg4.parts import TRIMS, Role
from autorig.mpeg4.points import Point
from autorig.rig.posing import FapMap, Shape
from autorig.rig.record import Rig
from autorig.rig.trial_poses import TRIAL_SHAPES

# The most that each organ gets of the triangles. What it does not need goes to the skin.
_SHARES = {
    Role.LEFT_EYE: 0.04,
    Role.RIGHT_EYE: 0.04,
    Role.UPPER_TEETH: 0.09,
    Role.LOWER_TEETH: 0.08,
    Role.TONGUE: 0.015,
}
_TRIMS_SHARE = 0.14  # beyond which lashes and tear lines are left out
_LEAST = 60  # triangles of an organ
_AT_OPENINGS, _OPENING = (
    12.0,
    (0.9, 2.2),
)  # the importance of lids and lips, and in cm how far from their points it fades
_FACE = (7.5, 11.0)  # cm from the nose, where the face fades into hair and neck
_MOTION = 0.4  # a cm of difference in motion counts as much as this difference in colour


def reduced(rig: Rig, limit: int) -> Rig:
    """With about `limit` triangles at most, and no muscles. A rig within the limit is returned as it is."""
    if len(rig.triangles) <= limit:
        return rig
    mesh = thinned_faces(rig, np.ones(len(rig.mesh.sizes), bool), limit)
    kept = np.union1d(mesh.corners, [vertex for point in rig.points.values() for vertex in point.vertices])
    return on_vertices(rig, mesh, kept)


def on_vertices(rig: Rig, mesh: Mesh, kept: Integers) -> Rig:
    """With only these (N,) ascending vertices, which hold its points, and with `mesh`'s polygons of them."""
    rows = np.full(len(rig.vertices), -1)
    rows[kept] = np.arange(len(kept))

    def fewer(fap_map: FapMap) -> FapMap:
        chosen = rows[fap_map.vertices] >= 0
        slide, arc = (None if motion is None else motion[chosen] for motion in (fap_map.slide, fap_map.arc))
        return FapMap(rows[fap_map.vertices[chosen]], fap_map.weights[chosen], slide, arc)

    def lesser(shape: Shape) -> Shape:
        chosen = rows[shape.vertices] >= 0
        return Shape(rows[shape.vertices[chosen]], shape.offsets[chosen], shape.rule)

    colours = None if mesh.colours is None else mesh.colours[kept]
    mesh = replace(mesh, vertices=mesh.vertices[kept], colours=colours, corners=rows[mesh.corners])
    return replace(
        rig,
        mesh=mesh.sorted_by_group(rig.mesh.groups),
        points={
            name: SurfacePoint(tuple(rows[list(each.vertices)].tolist()), each.weights)
            for name, each in rig.points.items()
        },
        jaw=rows[np.intersect1d(rig.jaw, kept)],
        maps={number: fewer(fap_map) for number, fap_map in rig.maps.items()},
        shapes={name: lesser(shape) for name, shape in rig.shapes.items()},
        muscles=None,
    )


def thinned_faces(rig: Rig, faces: Flags, limit: int) -> Mesh:
    """The (F,) flagged polygons in about `limit` triangles, over all the rig's vertices. They still meet the others."""
    mesh = rig.mesh
    locked = mesh.vertices_of(~faces)
    motions = np.hstack([rig.pose(shapes=weights if rig.shapes else {}) - rig.vertices for weights in TRIAL_SHAPES])
    care = Care(importance=_importance(rig), locked=locked, features=_MOTION / rig.size * motions)
    pieces = [thinned(part, budget, care) for part, budget in _budgets(rig, faces, limit)]
    return replace(
        join([replace(piece, vertices=np.zeros((0, 3)), colours=None) for piece in pieces]),
        vertices=mesh.vertices,
        colours=mesh.colours,
    )


def _budgets(rig: Rig, faces: Flags, limit: int) -> Iterator[tuple[Mesh, int]]:
    mesh, rest, left = rig.mesh, faces.copy(), limit
    trims = faces & mesh.faces_of(*(group for group in mesh.groups if group.startswith(TRIMS)))
    rest &= ~trims
    if 0 < (count := int((mesh.sizes[trims] - 2).sum())) <= _TRIMS_SHARE * limit:  # strands cannot be thinned
        left -= count
        yield mesh.with_faces(trims), count
    for role, share in _SHARES.items():
        own = faces & mesh.faces_of(*(group for group, each in rig.parts.items() if each == role))
        if own.any() and not (mesh.vertices_of(own) & mesh.vertices_of(~own)).any():
            budget = min(int((mesh.sizes[own] - 2).sum()), max(int(share * limit), _LEAST))
            rest, left = rest & ~own, left - budget
            yield mesh.with_faces(own), budget
    if rest.any():
        yield mesh.with_faces(rest), left


def _importance(rig: Rig) -> Floats:
    """(V,) highest on the lids and the lips, 1 on the rest of the face, and 0 away from it."""
    places = rig.vertices / rig.size
    names = [*INNER_LIPS, *(lid for side in SIDES for lid in (side.upper_lid, side.lower_lid))]
    openings = quick_tree(np.array([rig.position(name) for name in names]) / rig.size).query(
        places, distance_upper_bound=3
    )[0]
    on_face = 1 - smoothstep(np.linalg.norm(places - rig.position(Point.NOSE_TIP) / rig.size, axis=1), *_FACE)
    importance = on_face + _AT_OPENINGS * (1 - smoothstep(openings, *_OPENING))
    hidden: Integers = np.flatnonzero(rig.vertices_in(Role.INNER_MOUTH) & ~rig.vertices_in(Role.SKIN))
    importance[hidden] = 0.6
    return np.asarray(importance)
