"""Hangs the trims on the lids of a finished rig."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from scipy import sparse

from autorig.anatomy.parts.names import role_faces, unused_name
from autorig.arrays import Floats, Integers
from autorig.mesh.closest import Surface, quick_tree
from autorig.mesh.colour import colours_at, has_colour
from autorig.mesh.material import Colour, as_colour
from autorig.mesh.normals import lengths, unit
from autorig.mesh.record import join
from autorig.mpeg4.face import LID_FAPS, SIDES, Side
from autorig.mpeg4.parts import STONE, Role
from autorig.mpeg4.points import Point
from autorig.rig.build.trims.parts import Eye, Lid, Trim, caruncle, lashes, shadows, wet_line
from autorig.rig.muscles.record import Field
from autorig.rig.posing import FapMap, Shape
from autorig.rig.record import Rig
from autorig.rig.scene import GeometryNode
from autorig.template.ball import Eyeball, front_height
from autorig.template.record import Template

_SAME_PLACE = 1e-4  # cm
_LASH_LEVEL = 2  # the ring of the lid on which they grow
_DARK_BROW, _LASH_SHADE, _PINK = (0.3, 0.2, 0.15), 0.55, (0.86, 0.68, 0.68)


def with_trims(rig: Rig, template: Template) -> Rig:
    """At each eye that has our lids. A bust, whose eyes are of its own stone, gets none."""
    skin = role_faces(rig.mesh, rig.parts, Role.SKIN)
    if rig.template_shape is None or not has_colour(rig.mesh) or STONE in (each.name for each in rig.mesh.materials):
        return rig
    meshes, carriers = [], []
    for side in SIDES:
        if found := _eye(rig, template, rig.template_shape, side):
            eye, vertices = found
            brow, cheek = _colours(rig, np.flatnonzero(skin[rig.mesh.triangle_faces]), side)
            for trim in _trims(eye, brow, cheek):
                spread = sparse.eye_array(len(rig.vertices), format="csr")[vertices]
                meshes.append(trim.mesh)
                carriers.append((sparse.csr_array(trim.shares) @ spread, np.broadcast_to(trim.swing, len(trim.shares))))
    if not meshes:
        return rig
    added, taken = join(meshes), {each.name for each in rig.mesh.materials}
    added = replace(
        added,
        groups=tuple(unused_name(name, rig.mesh.groups) for name in added.groups),
        materials=tuple(replace(each, name=unused_name(each.name, taken)) for each in added.materials),
    )
    root = rig.scene.root
    scene = replace(
        rig.scene, root=replace(root, children=(*root.children, *(GeometryNode(name, name) for name in added.groups)))
    )
    carried = _carried(
        rig, sparse.vstack([each for each, _ in carriers]).tocsc(), np.concatenate([each for _, each in carriers])
    )
    mesh = join([rig.mesh, added]).sorted_by_group(scene.group_order)
    return replace(carried, mesh=mesh, scene=scene, parts={**rig.parts, **dict.fromkeys(added.groups, Role.OTHER)})


def _trims(eye: Eye, brow: Floats, cheek: Floats) -> Iterator[Trim]:
    colour: Colour = as_colour(_LASH_SHADE * brow)
    yield from (lashes(eye, colour, upper=upper) for upper in (True, False))
    yield from (*shadows(eye), wet_line(eye), caruncle(eye, as_colour(cheek * _PINK)))


def _eye(rig: Rig, template: Template, shape: Floats, side: Side) -> tuple[Eye, Integers] | None:
    """With the rig's vertices that it numbers. None if its lids are the model's own."""
    opening = template.eyes[side.index]
    places = shape[np.r_[opening.ring(0), opening.ring(_LASH_LEVEL)]]
    near = np.flatnonzero(lengths(rig.vertices - places[0]) < rig.fapu["ES0"])
    misses, rows = quick_tree(rig.vertices[near]).query(places)
    if misses.max() > _SAME_PLACE:
        return None
    progress = opening.progress(shape)
    upper, lower = (Lid(half, half + len(progress), progress[half]) for half in opening.halves())
    centre = rig.markers[side.eye_centre]
    reach = rig.position(side.pupil) - centre
    ball = Eyeball(centre, float(lengths(reach) / front_height(np.zeros(()))), unit(reach))
    return Eye(places=places, upper=upper, lower=lower, ball=ball, size=rig.size), near[rows]


def _colours(rig: Rig, skin: Integers, side: Side) -> tuple[Floats, Floats]:
    """(3,) the darker part of a brow, and (3,) the skin under it, from these triangles."""
    start, end, cheek = (
        rig.position(side.own(each)) for each in (Point.LEFT_BROW_INNER, Point.LEFT_BROW_MIDDLE, Point.LEFT_CHEEKBONE)
    )
    skin = skin[lengths(rig.vertices[rig.triangles[skin, 0]] - end) < 1.2 * lengths(cheek - end)]
    brow = np.linspace(start, end, 12)[:, None] + np.outer(np.linspace(-0.08, 0.04, 5), (0, rig.fapu["ES0"], 0))
    found = Surface(rig.vertices, rig.triangles[skin]).closest(np.vstack([cheek, brow.reshape(-1, 3)]))
    colours = colours_at(rig.mesh, skin[found.triangle], found.weights)[:, :3]
    darker = colours[1:][np.argsort(colours[1:].sum(1))[:15]].mean(0)
    return np.minimum(darker, np.multiply(_DARK_BROW, 2)), colours[0]


def _carried(rig: Rig, shares: sparse.csc_array, swing: Floats) -> Rig:
    """The rig's motions, with those of N new vertices that have (N, V) shares of the old."""
    count = len(rig.vertices)

    def extended(vertices: Integers, gains: Floats | float, *tables: Floats | None) -> tuple[Integers, list[Floats]]:
        reached = shares[:, vertices].tocsr()
        rows = np.flatnonzero(np.diff(reached.indptr))
        reached = sparse.diags_array(np.broadcast_to(gains, len(swing))[rows]) @ reached[rows]
        longer = [
            None if each is None else np.concatenate([each, (reached @ each).astype(each.dtype)]) for each in tables
        ]
        return np.r_[vertices, count + rows], longer  # type: ignore[return-value]

    @cache
    def longer_map(fap_map: FapMap, blinks: bool) -> FapMap:
        vertices, tables = extended(
            fap_map.vertices, swing if blinks else 1.0, fap_map.weights, fap_map.slide, fap_map.arc
        )
        return FapMap(vertices, *tables)

    def longer_shape(name: str, shape: Shape) -> Shape:
        vertices, (offsets,) = extended(shape.vertices, swing if name.startswith("eye") else 1.0, shape.offsets)
        return Shape(vertices, offsets, shape.rule)

    def longer_lid(lid: Field) -> Field:
        vertices, (values,) = extended(lid.vertices, swing, lid.values)
        return Field.rounded(vertices, values)

    return replace(
        rig,
        maps={number: longer_map(each, number in LID_FAPS) for number, each in rig.maps.items()},
        shapes={name: longer_shape(name, shape) for name, shape in rig.shapes.items()},
        muscles=rig.muscles and replace(rig.muscles, lids=tuple(map(longer_lid, rig.muscles.lids))),
    )
