"""Lids around an eyeball: where the ball sits, how the lids lie on it and how they shut. Lengths are cm."""

from dataclasses import replace
from typing import Literal

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.easing import smoothstep
from autorig.mesh.normals import unit
from autorig.template.ball import Eyeball, Push
from autorig.template.opening import Opening

_OVER_THE_BALL = 0.5  # radii ahead of the centre; where the ball is lower under the rim, it only grazes it


def seat_ball(vertices: Floats, eye: Opening, ball: Eyeball) -> Eyeball:
    """Slide the ball, level, toward the middle of the opening or away, until it touches the rim from behind."""
    rim = vertices[eye.ring(0)]
    outward = unit((rim[[eye.corner // 2, (eye.corner + len(rim)) // 2]].mean(0) - ball.centre) * (1, 0, 1))
    for _ in range(2):
        ahead = (rim - ball.centre) @ outward
        room = ball.radius_toward(rim) ** 2 - ((rim - ball.centre) ** 2).sum(1) + ahead**2
        over = room > (_OVER_THE_BALL * ball.radius) ** 2
        if over.any():
            ball = replace(ball, centre=ball.centre + outward * np.quantile(ahead[over] - np.sqrt(room[over]), 0.3))
    return ball


def wrap_lids(vertices: Floats, eye: Opening, ball: Eyeball) -> Floats:
    """(V, 3) with the lids clear of the ball, their inner walls running down to it, and the socket inside it."""
    wrapped, outer = vertices.copy(), eye.rings[eye.depth :]
    wrapped[outer] = ball.push_out(vertices[outer], _thickness(eye)[eye.depth :], Push.LEVEL)
    socket = np.flatnonzero(eye.levels < 0)
    wrapped[socket] = ball.centre + 0.8 * ball.radius * unit(vertices[socket] - vertices[socket].mean(0))
    wrapped[eye.rings[: eye.depth]] = _inner_wall(wrapped[eye.ring(0)], eye, ball)
    return wrapped


def settle_lid(vertices: Floats, eye: Opening, ball: Eyeball) -> Floats:
    """(V, 3) with the edge of the upper lid brought down onto the ball, where it stood off it."""
    rim = vertices[eye.ring(0)]
    off = np.maximum(ball.clearance(rim) - 0.03, 0)
    off *= eye.upper * smoothstep(np.sin(np.pi * eye.progress(vertices)), 0.3, 0.9)
    settled = vertices.copy()
    settled[eye.rings] -= (off * (1 - smoothstep(eye.ring_levels[:, None], 2, 14)))[..., None] * ball.gaze
    return settled


def shut_lid(vertices: Floats, eye: Opening, ball: Eyeball, lid: Literal["upper", "lower"], *, rest: Floats) -> Floats:
    """(V, 3) with one lid drawn across the ball to lie on the other. `rest` is the open eye."""
    rim, moving = vertices[eye.ring(0)], eye.upper if lid == "upper" else eye.lower
    travel = (eye.opposite(vertices, rim) - rim) * moving[:, None]
    levels = eye.ring_levels[:, None, None]
    shut = vertices.copy()
    shut[eye.rings] += travel * (1 - smoothstep(levels, 2, 18))
    shut = follow_ball(rest, shut, eye, ball)
    shut[eye.rings[: eye.depth, moving]] = _inner_wall(shut[eye.ring(0)], eye, ball)[:, moving]
    return shut


def follow_ball(rest: Floats, moved: Floats, eye: Opening, ball: Eyeball) -> Floats:
    """`moved` (V, 3), with no part of the lids nearer to the ball than it was at rest or than a lid is thick."""
    clearance = np.minimum(ball.clearance(rest[eye.rings]), _thickness(eye, shut=True))
    followed = moved.copy()
    followed[eye.rings] = ball.push_out(moved[eye.rings], clearance, Push.LEVEL)
    return followed


def _thickness(eye: Opening, *, shut: bool = False) -> Floats:
    """(R, 1) the least room between each ring and the ball."""
    return 0.02 + (0.2 if shut else 0.07) * smoothstep(eye.ring_levels[:, None], -0.5, 4)


def _inner_wall(rim: Floats, eye: Opening, ball: Eyeball) -> Floats:
    """(depth, S, 3) rings that go from the rim straight to the ball, and on into it."""
    levels = eye.ring_levels[: eye.depth, None]
    distance, surface = np.linalg.norm(rim - ball.centre, axis=1), ball.radius * 0.99
    radii = np.where(levels >= -3, distance + (surface - distance) * -levels / 3, surface * (1 + 0.03 * (levels + 3)))
    return np.asarray(ball.centre + radii[..., None] * unit(rim - ball.centre))
