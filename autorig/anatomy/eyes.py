"""Eyeballs for a fitted head, and lids that open and shut over them. Lengths are cm, at the template's size."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.easing import smoothstep
from autorig.mesh.normals import unit
from autorig.mesh.similarity import compose, fit_similarity, transform
from autorig.mpeg4.face import Side
from autorig.template.ball import Eyeball
from autorig.template.eyeball import PUPIL_RADIUS
from autorig.template.lids import seat_ball, settle_lid, shut_lid, wrap_lids
from autorig.template.opening import Opening
from autorig.template.record import Template

_LEAST_GAP = 0.7  # between the lids of an open eye; a squint is widened to this
_OPENED = 1.05  # of the template's blink: how far a shut eye is opened
_MID_LID = 0.2  # of the way between the corners, on each side of the middle: the stretch of lid over the iris


@dataclass(frozen=True, kw_only=True, eq=False)
class FittedEye:
    ball: Eyeball
    upper_travel: Floats  # (V, 3) the offsets that shut the eye from above
    lower_travel: Floats  # (V, 3) and from below

    @property
    def placement(self) -> Floats:
        """The (4, 4) similarity from the unit eyeball to this one."""
        up = np.array([0.0, 1.0, 0.0])
        return compose(self.ball.radius * np.c_[np.cross(up, self.ball.gaze), up, self.ball.gaze], self.ball.centre)


def fit_eye(
    template: Template, side: Side, vertices: Floats, shut: bool, overrides: Mapping[str, Floats], size: float = 1
) -> tuple[Floats, FittedEye]:
    """The (V, 3) skin with this eye open and its lids on a new ball.

    Of the (3,) positions in `overrides`, the eye's centre is kept as it is and its pupil as it is seen along the gaze.
    A shut eye opens as far as its upper lid's point.
    """
    lid_name, opening = side.upper_lid, template.eyes[side.index]
    centre, pupil = overrides.get(side.eye_centre), overrides.get(side.pupil)
    shown = template.vertices + shut * template.blinks[side.index]
    lids = opening.rings[opening.depth : opening.depth + 9].ravel()
    carry = fit_similarity(shown[lids], vertices[lids])
    travel = -template.blinks[side.index] @ carry[:3, :3].T
    asked = (overrides[lid_name] - template.position(lid_name, vertices))[1] if lid_name in overrides else 0
    amount = asked / template.position(lid_name, travel)[1] if asked > _LEAST_GAP / 2 else _OPENED
    opened = _unsquinted(vertices + shut * amount * travel, opening)
    ball = _rough_ball(template, side, opened, carry)
    ball = seat_ball(opened, opening, replace(ball, radius=size * ball.radius))
    if pupil is not None and not shut:
        centre = pupil - ball.gaze * ((pupil - ball.centre) @ ball.gaze) if centre is None else centre
    ball = ball if centre is None else replace(ball, centre=centre)
    rest = wrap_lids(settle_lid(opened, opening, ball) if shut else opened, opening, ball)
    start = rest.copy()
    if shut:  # so the blink returns to the lids as they were scanned
        lid = opening.rings[opening.depth :, opening.upper]
        start[lid] = vertices[lid]
    return rest, FittedEye(
        ball=ball,
        upper_travel=shut_lid(start, opening, ball, "upper", rest=rest) - rest,
        lower_travel=shut_lid(rest, opening, ball, "lower", rest=rest) - rest,
    )


def _unsquinted(vertices: Floats, opening: Opening) -> Floats:
    """Lids far enough apart to show a pupil."""
    heights = vertices[opening.ring(0), 1:2]
    gap = (heights - opening.opposite(vertices, heights))[opening.upper].max()
    arch = np.sin(np.pi * opening.progress(vertices)) * (0.7 * opening.upper - 0.3 * opening.lower)
    widened = vertices.copy()
    widened[opening.rings, 1] += max(_LEAST_GAP - gap, 0) * arch * (1 - smoothstep(opening.ring_levels[:, None], 2, 18))
    return widened


def _rough_ball(template: Template, side: Side, opened: Floats, carry: Floats) -> Eyeball:
    """Sized and centred for this opening; its depth is only rough."""
    opening, model = template.eyes[side.index], template.balls[side.index]
    rim, model_rim = opened[opening.ring(0)], template.vertices[opening.ring(0)]
    width = np.linalg.norm(rim[0] - rim[opening.corner]) / np.linalg.norm(model_rim[0] - model_rim[opening.corner])
    radius = float(model.radius * max(width**0.5, 0.9 * width))
    centre = transform(carry, model.centre)
    middle = np.abs(opening.progress(opened) - 0.5) < _MID_LID
    top, bottom = rim[middle & opening.upper], rim[middle & opening.lower]
    facing = unit((np.vstack([top, bottom]).mean(0) - centre) * (1, 0, 1))
    sideways = smoothstep(np.arccos(facing[2]), np.radians(25), np.radians(45))
    # The lower lid touches the iris and the upper one covers a little of it, but never the pupil.
    low, high = bottom[:, 1].min(), top[:, 1].max()
    height = min(low + 0.56 * (high - low), high - 1.5 * PUPIL_RADIUS * radius)
    return Eyeball(
        np.array([centre[0], height, centre[2]]), radius, unit(sideways * facing + (1 - sideways) * np.array([0, 0, 1]))
    )
