"""Carries feature points, the JAW set and the maps from the fitted template to the user's own mesh."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse

from autorig.anatomy.binding import bind_mesh
from autorig.anatomy.graft.own_head import OwnHead
from autorig.anatomy.parts.names import role_faces
from autorig.anatomy.subject import Subject
from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.closest import Surface
from autorig.mesh.point import SurfacePoint
from autorig.mesh.record import Mesh
from autorig.mesh.topology import vertex_pieces, weld
from autorig.mpeg4.face import SIDES, both_sides
from autorig.mpeg4.faps import FAPS, HEAD_TURNS, FapNumber
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import PIVOT, POINTS, Point
from autorig.rig.build.assembly import Draft
from autorig.rig.build.maps.parts import columns_of, head_maps, sparse_map
from autorig.rig.build.relaxing import carried_expression
from autorig.rig.posing import FapMap

_ABSENT = 0.9  # cm; a point that is farther from the user's skin is on a part that the input lacks
_MOSTLY = 0.5  # a vertex is in the JAW set if the larger part of its binding is
_LIP_RING, _SEAM = 2.5, 1e-3  # cm across the largest, and between copies of a vertex
_OFF_LIP, _ON_LIP = 0.1, 0.4
_EAR = tuple(point for point, each in POINTS.items() if each.name.startswith("left_ear"))
_EYE_CORNERS = both_sides(Point.LEFT_EYE_INNER, Point.LEFT_EYE_OUTER)  # which no face lacks
_FAINTEST = 0.05  # an ear's weight at its own point, below which it is not scaled up any further


def own_draft(fitted: Draft, subject: Subject, own: OwnHead) -> Draft:
    """`fitted` is the template's own draft."""
    mesh, follows = own.mesh, subject.anatomy.follows
    skin = role_faces(mesh, own.parts, Role.SKIN, Role.INNER_MOUTH)
    flesh = mesh.vertices_of(skin)
    flesh[: len(follows)] |= follows
    rows = bind_mesh(subject, mesh.vertices, own.twins, flesh, moving_vertices(fitted))
    if follows.any():
        lower_lip = columns_of(fitted.maps[FapNumber.PUSH_B_LIP], rows.shape[1])[:, 0]
        rows = rows[_leaders(mesh, np.flatnonzero(follows), rows @ lower_lip)]
    binding = rows.tocsc()
    mesh = mesh.moved(mesh.vertices - carried_expression(subject.head, binding) * (own.twins < 0)[:, None])
    points = _carried_points(fitted, replace(own, mesh=mesh), mesh.triangles.compress(skin[mesh.triangle_faces], 0))
    maps = carried_maps(fitted, binding, points)
    in_jaw = np.zeros(len(fitted.mesh.vertices))
    in_jaw[fitted.jaw] = 1
    jaw = np.flatnonzero(mesh.vertices_of(skin) & (binding @ in_jaw > _MOSTLY))
    return Draft(
        mesh=mesh,
        binding=binding,
        parts=own.parts,
        on_jaw=own.on_jaw,
        points=points,
        markers=fitted.markers,
        jaw=jaw if len(jaw) else np.array(points[Point.CHIN].vertices),
        maps=maps | head_maps(mesh.vertices, fitted.markers[PIVOT], subject.head.position(Point.CHIN)),
        notes=own.notes,
        doubts=own.doubts,
    )


def _leaders(mesh: Mesh, loose: Integers, on_lower_lip: Floats) -> Integers:
    """(V,) the vertex whose motion each takes: itself, but one for all of a small `loose` piece on both lips."""
    leaders, triangles = np.arange(len(mesh.vertices)), mesh.triangles[np.isin(mesh.triangles[:, 0], loose)]
    welded = weld(mesh.vertices, triangles, _SEAM)
    pieces, shares = vertex_pieces(welded[triangles], len(leaders))[welded[loose]], on_lower_lip[loose]
    for piece in np.intersect1d(pieces[shares < _OFF_LIP], pieces[shares > _ON_LIP]):
        own = loose[pieces == piece]
        if np.ptp(mesh.vertices[own], axis=0).max() < _LIP_RING:
            leaders[own] = own[np.argsort(on_lower_lip[own])[len(own) // 2]]
    return leaders


def moving_vertices(fitted: Draft) -> Flags:
    """(W,) the vertices that move otherwise than with the whole head."""
    moving = np.zeros(len(fitted.mesh.vertices), bool)
    for number in fitted.maps.keys() - HEAD_TURNS:
        moving[fitted.maps[number].vertices] = True
    return moving


def carried_maps(fitted: Draft, binding: sparse.csc_array, points: Mapping[str, SurfacePoint]) -> dict[int, FapMap]:
    """The template's maps across a (V, W) binding. That of a FAP whose point is not in `points` is empty."""
    maps = dict.fromkeys(fitted.maps, sparse_map(np.zeros(0)))
    for number, fap_map in fitted.maps.items():
        if (point := FAPS[number].point) in points:
            maps[number] = _carried_map(binding, fap_map)
            if point in _EAR or POINTS[point].mirror in _EAR:
                maps[number] = _levelled(maps[number], points[point], binding.shape[0])
    return maps


def _carried_map(binding: sparse.csc_array, fap_map: FapMap) -> FapMap:
    columns = binding[:, fap_map.vertices]

    def across(motion: Floats | None) -> Floats | None:
        return None if motion is None else columns @ motion

    return sparse_map(columns @ fap_map.weights, across(fap_map.slide), across(fap_map.arc))


def _levelled(fap_map: FapMap, point: SurfacePoint, count: int) -> FapMap:
    """The map with no weight above its own point's. An ear that hair flattens takes its weights from the skull."""
    weights = columns_of(fap_map, count)[:, 0]
    return sparse_map(np.minimum(weights / max(float(point.of(weights)), _FAINTEST), 1))


def _carried_points(fitted: Draft, own: OwnHead, skin_triangles: Integers) -> dict[str, SurfacePoint]:
    """A point on an added part keeps its vertices. Any other goes to the nearest place on the user's skin."""
    vertices, copies = own.mesh.vertices, np.full(len(fitted.mesh.vertices), -1)
    copies[own.twins[own.twins >= 0]] = np.flatnonzero(own.twins >= 0)
    positions = {name: point.of(fitted.mesh.vertices) for name, point in fitted.points.items()}
    nearest = Surface(vertices, skin_triangles).points_near(np.array([*positions.values()]))
    points, gaps = {}, {}
    for (name, point), near in zip(fitted.points.items(), nearest, strict=True):
        if copies[list(point.vertices)].min() >= 0:
            points[name] = SurfacePoint(tuple(copies[list(point.vertices)].tolist()), point.weights)
            continue
        points[name] = near
        gaps[name] = float(np.linalg.norm(points[name].of(vertices) - positions[name]))
    limits = dict.fromkeys(gaps, _ABSENT)
    for side in SIDES:
        ear = [side.own(point) for point in _EAR]
        if sum(gaps[name] < _ABSENT for name in ear) >= len(ear) - 1:  # it is there, though of another shape
            limits |= dict.fromkeys(ear, 2 * _ABSENT)
    absent = {
        name for name, gap in gaps.items() if not (POINTS[name].core or name in _EYE_CORNERS or gap < limits[name])
    }
    return {name: point for name, point in points.items() if name not in absent}
