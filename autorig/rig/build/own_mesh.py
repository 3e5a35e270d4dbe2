"""Carries feature points, the JAW set and the maps from the fitted template to the user's own mesh."""

import numpy as np
from scipy import sparse

from autorig.anatomy.binding import Binder
from autorig.anatomy.graft.own_head import OwnHead
from autorig.anatomy.head import Head
from autorig.anatomy.subject import Subject
from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.closest import Surface, quick_tree
from autorig.mesh.fields import smoothstep
from autorig.mesh.point import SurfacePoint
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import PIVOT, POINTS, Point
from autorig.rig.build.assembly import Draft
from autorig.rig.build.maps.parts import columns_of, head_maps, sparse_map
from autorig.rig.posing import FapMap

_FOLLOWS, _STAYS = 1.5, 4.0  # cm from the template: a beard follows the jaw, and a collar stays
_ABSENT = 0.9  # cm; a point that is farther from the user's skin is on a part that the input lacks
_EARS = 10  # their group of FAPs and points


def own_draft(fitted: Draft, subject: Subject, own: OwnHead) -> Draft:
    """`fitted` is the template's own draft."""
    mesh, head, anatomy = own.mesh, subject.head, subject.anatomy
    skin = mesh.faces_of(*(group for group, role in own.parts.items() if role in (Role.SKIN, Role.INNER_MOUTH)))
    bound = mesh.vertices_of(skin)
    bound[: len(anatomy.follows)] |= anatomy.follows
    carry = _carrier(fitted, head, own, bound & (own.twins < 0), anatomy.modelled_mouth)
    points = _points(fitted, own, mesh.triangles[skin[mesh.triangle_faces]])
    maps = {
        number: _carried(carry, reach) if FAPS[number].point in points else sparse_map(np.zeros(0))
        for number, reach in fitted.maps.items()
    }
    for number, reach in maps.items():
        if FAPS[number].group == _EARS and len(reach.vertices):
            maps[number] = _levelled(reach, points[FAPS[number].point], len(mesh.vertices))
    in_jaw = np.zeros(carry.shape[1])
    in_jaw[fitted.jaw] = 1
    jaw = np.flatnonzero(mesh.vertices_of(skin) & (carry @ in_jaw > 0.5))
    return Draft(
        mesh=mesh,
        parts=own.parts,
        on_jaw=own.on_jaw,
        points=points,
        markers=fitted.markers,
        jaw=jaw if len(jaw) else np.array(points[Point.CHIN].vertices),
        maps=maps | head_maps(mesh.vertices, fitted.markers[PIVOT], head.position(Point.CHIN)),
        notes=own.notes,
        reasons=own.reasons,
    )


def _carrier(fitted: Draft, head: Head, own: OwnHead, bound: Flags, has_cavity: bool) -> sparse.csc_array:
    """The matrix from values at the fitted template's vertices to the user's."""
    template, vertices = head.template, own.mesh.vertices
    moving = np.zeros(len(fitted.mesh.vertices), bool)
    for number, reach in fitted.maps.items():
        moving[reach.vertices] |= FAPS[number].point != PIVOT
    moving = moving[: len(head.scanned)]
    rows = np.flatnonzero(bound)
    near = quick_tree(head.scanned[moving][::7]).query(vertices[rows], distance_upper_bound=_STAYS, eps=0.5)[0]
    rows = rows[np.isfinite(near)]
    binding = Binder(head, ~template.lining | (has_cavity & (template.mouth.levels < 0))).bind(vertices[rows])
    near_matrix = (
        sparse.diags_array(1 - smoothstep(binding.distances, _FOLLOWS, _STAYS)) @ binding.matrix(head)
    ).tocoo()
    added = np.flatnonzero(own.twins >= 0)
    entries = np.r_[rows[near_matrix.row], added], np.r_[near_matrix.col, own.twins[added]]
    shape = len(vertices), len(fitted.mesh.vertices)
    return sparse.csc_array((np.r_[near_matrix.data, np.ones(len(added))], entries), shape=shape)


def _carried(carry: sparse.csc_array, reach: FapMap) -> FapMap:
    columns = carry[:, reach.vertices]

    def across(motion: Floats | None) -> Floats | None:
        return None if motion is None else columns @ motion

    return sparse_map(columns @ reach.weights, across(reach.slide), across(reach.arc))


def _levelled(reach: FapMap, point: SurfacePoint, count: int) -> FapMap:
    """The map with no weight above its own point's. An ear that hair flattens takes its weights from the skull."""
    weights = columns_of(reach, count)[:, 0]
    return sparse_map(np.minimum(weights / max(float(point.of(weights)), 0.05), 1))


def _points(fitted: Draft, own: OwnHead, skin_triangles: Integers) -> dict[str, SurfacePoint]:
    """A point on an added part keeps its vertices. Any other goes to the nearest place on the user's skin."""
    vertices, copies = own.mesh.vertices, np.full(len(fitted.mesh.vertices), -1)
    copies[own.twins[own.twins >= 0]] = np.flatnonzero(own.twins >= 0)
    positions = {name: point.of(fitted.mesh.vertices) for name, point in fitted.points.items()}
    surface = Surface(vertices, skin_triangles)
    points, gaps = {}, {}
    for name, point in fitted.points.items():
        if copies[list(point.vertices)].min() >= 0:
            points[name] = SurfacePoint(tuple(copies[list(point.vertices)].tolist()), point.weights)
            continue
        points[name] = surface.point_near(positions[name])
        gaps[name] = float(np.linalg.norm(points[name].of(vertices) - positions[name]))
    limits = dict.fromkeys(gaps, _ABSENT)
    for first in (1, 2):
        ear = [f"{_EARS}.{index}" for index in range(first, 11, 2)]
        if sum(gaps[name] < _ABSENT for name in ear) >= len(ear) - 1:  # it is there, though of another shape
            limits |= dict.fromkeys(ear, 2 * _ABSENT)
    absent = {name for name, gap in gaps.items() if not (POINTS[name].core or gap < limits[name])}
    return {name: point for name, point in points.items() if name not in absent}
