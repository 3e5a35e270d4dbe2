"""Puts a rig together from a tagged mesh and its maps."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from autorig.anatomy.doubts import Doubt
from autorig.anatomy.head import Head
from autorig.anatomy.parts.names import role_faces
from autorig.anatomy.template_mesh import LOWER_CAVITY, PARTS
from autorig.arrays import Floats, Integers
from autorig.errors import InputError
from autorig.fit.frame import true_scale
from autorig.mesh.point import SurfacePoint
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import compose, scale_of, transform
from autorig.mpeg4.parts import IN_MOUTH, LEFT_EYE_CENTER, MARKERS, RIGHT_EYE_CENTER, Role
from autorig.mpeg4.points import PIVOT, POINTS
from autorig.mpeg4.units import measure_units
from autorig.rig.build.maps.exact import make_exact
from autorig.rig.build.maps.head import fap_maps, head_points
from autorig.rig.build.muscles.making import make_muscles
from autorig.rig.build.shapes.making import make_shapes
from autorig.rig.build.shapes.transfer import Transfer
from autorig.rig.posing import FapMap
from autorig.rig.record import Rig
from autorig.rig.scene import standard_scene
from autorig.template.weights import skin_weights

_LEAST_UNIT = 0.005  # of the distance between the eyes; a shorter unit means points in the wrong order


@dataclass(frozen=True, kw_only=True, eq=False)
class Draft:
    """A tagged mesh in the frame of its Head, whose maps are not yet exact."""

    mesh: Mesh
    binding: sparse.csc_array  # (V, W) takes values at the fitted template's skin and organs to the mesh's vertices
    parts: Mapping[str, Role]
    on_jaw: Collection[str]  # groups, besides the lower teeth, that hang from the jaw in the scene
    points: Mapping[str, SurfacePoint]
    markers: Mapping[str, Floats]  # the three centres and feature point 7.1
    jaw: Integers
    maps: Mapping[int, FapMap]
    notes: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()


def template_draft(head: Head, mesh: Mesh) -> Draft:
    """The fitted template as a draft. `mesh` is the head's skin and then its organs."""
    weights, points = skin_weights(head.template, head.points), head_points(head)
    return Draft(
        mesh=mesh,
        binding=sparse.eye_array(len(mesh.vertices), format="csc"),
        parts=PARTS,
        on_jaw=(LOWER_CAVITY,),
        points=points,
        markers=head.markers,
        jaw=weights.jaw_set,
        maps=fap_maps(head, weights, checked_units(points, mesh.vertices)),
    )


def checked_units(points: Mapping[str, SurfacePoint], vertices: Floats) -> dict[str, float]:
    units = measure_units({name: point.of(vertices) for name, point in points.items()})
    if wrong := [name for name, length in units.items() if not length > _LEAST_UNIT * abs(units["ES0"])]:
        raise InputError(
            f"the fitted face has no {wrong[0]}, as its eyes, nose and mouth are out of order. "
            "Check the landmarks, and give more of them."
        )
    return units


def bare_rig(draft: Draft, head: Head, to_head: Floats) -> Rig:
    """With FAPs alone, at its true size, with the origin between the eyes. (4, 4) `to_head` is from the input."""
    eyes_apart = checked_units(draft.points, draft.mesh.vertices)["ES0"]
    scale = true_scale(eyes_apart / scale_of(to_head)) / scale_of(to_head)
    origin = (draft.markers[LEFT_EYE_CENTER] + draft.markers[RIGHT_EYE_CENTER]) / 2
    matrix = compose(scale * np.eye(3), -scale * origin)
    parts = {group: draft.parts[group] for group in draft.mesh.groups}
    scene = standard_scene(parts, draft.on_jaw)
    mesh = draft.mesh.moved(transform(matrix, draft.mesh.vertices)).sorted_by_group(scene.group_order)
    points = {name: draft.points[name] for name in POINTS if name in draft.points}
    maps = {number: scaled_map(fap_map, scale) for number, fap_map in draft.maps.items()}
    return Rig(
        mesh=mesh,
        parts={group: parts[group] for group in mesh.groups},
        points=points,
        pivot=transform(matrix, draft.markers[PIVOT]),
        markers={name: transform(matrix, draft.markers[name]) for name in MARKERS},
        fapu=checked_units(points, mesh.vertices),
        jaw=draft.jaw,
        maps=make_exact(maps, points, mesh.vertices_of(role_faces(mesh, parts, *IN_MOUTH))),
        scene=scene,
        to_rig=matrix @ to_head,
        notes=draft.notes,
        template_shape=transform(matrix, head.neutral),
    )


def finish(bare: Rig, draft: Draft, head: Head) -> Rig:
    """With muscles and shapes."""
    rig = replace(bare, muscles=make_muscles(bare))
    return replace(rig, shapes=make_shapes(rig, Transfer(head.template, draft.binding)))


def scaled_map(fap_map: FapMap, scale: float | Floats) -> FapMap:
    """With its slide and arc scaled by one factor, or by (N, 1)."""
    slide, arc = (None if motion is None else scale * motion for motion in (fap_map.slide, fap_map.arc))
    return replace(fap_map, slide=slide, arc=arc)
