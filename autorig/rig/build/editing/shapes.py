"""Strengths, painted weights, sculpting, and regions that stay still."""

from dataclasses import replace

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.closest import quick_tree
from autorig.mesh.easing import smoothstep
from autorig.mesh.normals import lengths
from autorig.mesh.similarity import scale_of, transform
from autorig.mpeg4.parts import ORGANS
from autorig.rig.edits import ShapeEdit, Spot
from autorig.rig.muscles.record import Field
from autorig.rig.posing import Shape, with_strengths
from autorig.rig.record import Rig, Tags

_HELD_CORE = 0.6  # of a still region's radius, within which nothing moves
_LEAST = 1e-4  # cm


def with_shape_edits(rig: Rig, tags: Tags) -> Rig:
    """A shape that the rig lacks is the user's own, and starts at rest."""
    if not (tags.shapes or tags.look.still):
        return rig
    shapes = with_strengths(rig.shapes, {name: edit.strength for name, edit in tags.shapes.items()})
    for name, edit in tags.shapes.items():
        if edit.weights or edit.moves or edit.sculpts or name not in shapes:
            shapes[name] = _reshaped(rig, shapes.get(name), edit)
    rig = replace(rig, shapes=shapes)
    return _held(rig, tags.look.still) if tags.look.still else rig


def reach_of(rig: Rig, spot: Spot, posed: Floats, core: float = 0) -> Floats:
    """(V,) from 1 to 0, and 0 on eyeballs, teeth and tongue. On a pose, a parted lip is out of the other's reach."""
    centre, radius = transform(rig.to_rig, np.array(spot.at)), spot.radius * scale_of(rig.to_rig)
    soft = ~rig.vertices_in(*ORGANS)
    nearest = np.where(soft, lengths(rig.vertices - centre), np.inf).argmin()
    centre = centre + posed[nearest] - rig.vertices[nearest]
    return np.asarray(smoothstep(lengths(posed - centre), radius, core * radius) * soft)


def _reshaped(rig: Rig, shape: Shape | None, edit: ShapeEdit) -> Shape:
    """A move adds to what is there, so a broad one carries the finer ones along."""
    offsets, to_rig = np.zeros_like(rig.vertices), rig.to_rig[:3, :3] * (edit.strength if shape is None else 1)
    if shape is not None:
        offsets[shape.vertices] = shape.offsets
    posed = rig.vertices + offsets
    for dab in edit.weights:
        offsets *= 1 + (dab.weight - 1) * reach_of(rig, dab, posed)[:, None]
    for move in edit.moves:
        offsets += np.outer(reach_of(rig, move, posed), to_rig @ move.by)
    for sculpt in edit.sculpts:
        tree = quick_tree(transform(rig.to_rig, np.array(sculpt.places)))
        gaps, rows = tree.query(rig.vertices, distance_upper_bound=sculpt.spacing * scale_of(rig.to_rig))
        offsets[np.isfinite(gaps)] += np.array(sculpt.offsets)[rows[np.isfinite(gaps)]] @ to_rig.T
    moved = np.flatnonzero(lengths(offsets) > _LEAST)
    return Shape(moved, offsets[moved].astype(np.float32), shape.rule if shape else ())


def _held(rig: Rig, spots: tuple[Spot, ...]) -> Rig:
    """FAPs are left alone: the standard says how far each moves its point."""
    free = np.prod([1 - reach_of(rig, spot, rig.vertices, _HELD_CORE) for spot in spots], axis=0).astype(np.float32)
    shapes = {
        name: replace(each, offsets=each.offsets * free[each.vertices, None]) for name, each in rig.shapes.items()
    }
    if (muscles := rig.muscles) is not None:

        def weaker(fields: tuple[Field, ...]) -> tuple[Field, ...]:
            return tuple(Field.rounded(each.vertices, each.values * free[each.vertices, None]) for each in fields)

        muscles = replace(
            muscles,
            pulls=weaker(muscles.pulls),
            creases=weaker(muscles.creases),
            lids=weaker(muscles.lids),
            jaw=weaker(muscles.jaw),
        )
    return replace(rig, shapes=shapes, muscles=muscles)
