"""Turns a fitted head into a template for others of its kind."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from autorig.arrays import Floats
from autorig.fit.frame import square_frame
from autorig.fit.retag import slide_points
from autorig.mesh.similarity import transform
from autorig.mpeg4.parts import LEFT_EYE_CENTER, RIGHT_EYE_CENTER
from autorig.template.record import Template

_HUMAN_DIFFERENCE = 0.75  # cm, the root mean square over the face; a head that differs more is a creature


def derive_template(base: Template, shape: Floats, positions: Mapping[str, Floats]) -> Template:
    """`base` in the (V, 3) shape of a rig, whose feature points and markers are at these (3,) positions."""
    matrix = square_frame(base, shape)
    vertices = transform(matrix, shape)
    placed = {name: transform(matrix, position) for name, position in positions.items()}
    face = base.exposed & (base.face == 1)
    human = base.human and np.sqrt(((vertices - base.vertices)[face] ** 2).sum(1).mean()) < _HUMAN_DIFFERENCE
    radii = [
        np.linalg.norm(vertices[eye.ring(-3)] - placed[centre], axis=1)  # this ring lies on the eyeball
        for eye, centre in zip(base.eyes, (LEFT_EYE_CENTER, RIGHT_EYE_CENTER), strict=True)
    ]
    return replace(
        base,
        skin=base.skin.moved(vertices),
        points=slide_points(base, vertices, base.points, placed, 0.05),
        markers={name: placed[name] for name in base.markers},
        eye_radius=float(np.median(radii)),
        human=bool(human),
        detector=base.detector if human else {},
    )
