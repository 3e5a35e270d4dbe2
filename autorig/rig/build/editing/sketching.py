"""A quick likeness of the rig that moved pins will give, to show while it is fitted. Lengths are cm."""

from dataclasses import replace

import numpy as np

from autorig.arrays import Floats
from autorig.fit.placement import moved
from autorig.fit.retag import RIM_POINTS, draw_rims
from autorig.mesh.closest import Surface, quick_tree
from autorig.mesh.normals import lengths
from autorig.mesh.point import SurfacePoint
from autorig.mesh.topology import touching
from autorig.mpeg4.face import SIDES
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.parts import IN_MOUTH, ORGANS, Role
from autorig.mpeg4.points import PIVOT
from autorig.rig.build.assembly import checked_units
from autorig.rig.build.maps.exact import make_exact
from autorig.rig.build.maps.parts import sparse_map
from autorig.rig.record import Rig, Tags
from autorig.template.record import Template

_SAME_PLACE = 1e-3
_ON_TEMPLATE = 0.05  # what lies so near to our lids and lips moves with them


def sketched(rig: Rig, tags: Tags, template: Template) -> Rig:
    """With only what each new pin of `tags` touches rebuilt: the point, its part or its rim, and the FAPs and units.

    Shapes, muscles, the verdict and the rig's own tags stay as they were.
    """
    known = {**rig.tags.points, **rig.tags.markers}
    pins = {name: place for name, place in {**tags.points, **tags.markers}.items() if known.get(name) != place}
    for name, place in moved(rig.to_rig, pins).items():
        if name == PIVOT:
            rig = replace(rig, pivot=place)
        elif name in rig.markers:
            eyes = [side.eye for side in SIDES if side.eye_centre == name]
            rig = replace(_shifted(rig, eyes, place - rig.markers[name]), markers={**rig.markers, name: place})
        elif name in rig.points:
            rig = _with_point(rig, name, place, template)
    maps = make_exact(rig.maps, rig.points, rig.vertices_in(*IN_MOUTH))
    return replace(rig, maps=maps, fapu=checked_units(rig.points, rig.vertices))


def _with_point(rig: Rig, name: str, place: Floats, template: Template) -> Rig:
    step, shape = place - rig.position(name), rig.template_shape
    if organs := [role for role in ORGANS if rig.vertices_in(role)[rig.points[name].vertices[0]]]:
        return _shifted(rig, organs, step)
    if name not in RIM_POINTS:
        return _slid(rig, name, place)
    if shape is None or lengths(template.position(name, shape) - rig.position(name)) > _SAME_PLACE:
        return replace(rig, points={**rig.points, name: _on_skin(rig, place, step)})  # the model's own rim
    offsets = draw_rims(template, shape, {name: place}, 0) - shape
    drawn = np.flatnonzero(offsets.any(1))
    gaps, nearest = quick_tree(shape[drawn]).query(rig.vertices, distance_upper_bound=_ON_TEMPLATE)
    rows = np.flatnonzero(np.isfinite(gaps) & ~rig.vertices_in(*ORGANS))
    vertices = rig.vertices.copy()
    vertices[rows] += offsets[drawn[nearest[rows]]]
    return replace(rig, mesh=rig.mesh.moved(vertices), template_shape=shape + offsets)


def _shifted(rig: Rig, roles: list[Role], step: Floats) -> Rig:
    return replace(rig, mesh=rig.mesh.moved(rig.vertices + np.outer(rig.vertices_in(*roles), step)))


def _slid(rig: Rig, name: str, place: Floats) -> Rig:
    """The point goes along the skin, and takes along the maps that are only a spot round it."""
    step, maps = place - rig.position(name), dict(rig.maps)
    for number in (number for number, fap in FAPS.items() if fap.point == name and _is_spot(fap.name)):
        vertices = maps[number].vertices
        nearest = quick_tree(rig.vertices[vertices]).query(rig.vertices[vertices] - step)[1]
        weights = np.zeros(len(rig.vertices))
        weights[vertices] = maps[number].weights[nearest]
        maps[number] = sparse_map(weights)
    return replace(rig, points={**rig.points, name: _on_skin(rig, place, step)}, maps=maps)


def _is_spot(fap_name: str) -> bool:
    return fap_name.endswith(("eyebrow", "cheek"))


def _on_skin(rig: Rig, place: Floats, step: Floats) -> SurfacePoint:
    distances = np.where(rig.vertices_in(Role.SKIN), lengths(rig.vertices - place), np.inf)
    near = touching(rig.triangles, distances <= distances.min() + lengths(step))
    return Surface(rig.vertices, rig.triangles[near]).point_near(place)
