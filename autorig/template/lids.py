"""Lids around an eyeball: where the ball sits, how the lids lie on it and how they shut. Lengths are cm."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.fields import smoothstep
from autorig.mesh.normals import unit
from autorig.template.ball import front_height
from autorig.template.opening import Opening


@dataclass(frozen=True, eq=False)
class Ball:
    centre: Floats  # (3,)
    radius: float
    gaze: Floats = field(default_factory=lambda: np.array([0.0, 0.0, 1.0]))  # (3,) level, of length 1

    def reach(self, points: Floats) -> Floats:
        """(...) the distance from the centre to the surface, toward each of (..., 3) points."""
        forward = unit(points - self.centre) @ self.gaze
        aside = np.sqrt(np.maximum(1 - forward**2, 0))
        return np.asarray(self.radius * np.where(forward > 0, np.hypot(aside, front_height(aside)), 1))

    def pushed_out(self, points: Floats, clearance: float | Floats) -> Floats:
        """(..., 3) points at least `clearance` off the surface. Those that must move keep their height."""
        offset = points - self.centre
        level = offset * (1, 0, 1)
        needed = np.sqrt(np.maximum((self.reach(points) + clearance) ** 2 - offset[..., 1] ** 2, 0))
        return np.asarray(points + unit(level) * np.maximum(needed - np.linalg.norm(level, axis=-1), 0)[..., None])


def seat_ball(vertices: Floats, eye: Opening, ball: Ball) -> Ball:
    """Slide the ball, level, toward the middle of the opening or away, until it touches the rim from behind."""
    rim = vertices[eye.ring(0)]
    outward = unit((rim[[eye.corner // 2, (eye.corner + len(rim)) // 2]].mean(0) - ball.centre) * (1, 0, 1))
    for _ in range(2):
        ahead = (rim - ball.centre) @ outward
        room = ball.reach(rim) ** 2 - ((rim - ball.centre) ** 2).sum(1) + ahead**2
        over = room > (0.5 * ball.radius) ** 2
        if over.any():
            ball = replace(ball, centre=ball.centre + outward * np.quantile(ahead[over] - np.sqrt(room[over]), 0.3))
    return ball


def wrap_lids(vertices: Floats, eye: Opening, ball: Ball) -> Floats:
    """(V, 3) with the lids clear of the ball, their inner walls running down to it, and the socket inside it."""
    wrapped = vertices.copy()
    wrapped[eye.rings[eye.depth :]] = ball.pushed_out(vertices[eye.rings[eye.depth :]], _thickness(eye)[eye.depth :])
    socket = np.flatnonzero(eye.levels < 0)
    wrapped[socket] = ball.centre + 0.8 * ball.radius * unit(vertices[socket] - vertices[socket].mean(0))
    wrapped[eye.rings[: eye.depth]] = _inner_wall(wrapped[eye.ring(0)], eye, ball)
    return wrapped


def settle_lid(vertices: Floats, eye: Opening, ball: Ball) -> Floats:
    """(V, 3) with the edge of the upper lid brought down onto the ball, where it stood off it."""
    rim = vertices[eye.ring(0)]
    off = np.maximum(np.linalg.norm(rim - ball.centre, axis=1) - ball.reach(rim) - 0.03, 0)
    off *= eye.upper * smoothstep(np.sin(np.pi * eye.progress(vertices)), 0.3, 0.9)
    settled = vertices.copy()
    settled[eye.rings] -= (off * (1 - smoothstep(eye.ring_levels[:, None], 2, 14)))[..., None] * ball.gaze
    return settled


def shut_lid(vertices: Floats, eye: Opening, ball: Ball, lid: Literal["upper", "lower"], *, rest: Floats) -> Floats:
    """(V, 3) with one lid drawn across the ball to lie on the other. `rest` is the open eye."""
    rim, moving = vertices[eye.ring(0)], eye.upper if lid == "upper" else eye.lower
    travel = (eye.opposite(vertices, rim) - rim) * moving[:, None]
    levels = eye.ring_levels[:, None, None]
    shut = vertices.copy()
    shut[eye.rings] += travel * (1 - smoothstep(levels, 2, 18))
    shut = follow_ball(rest, shut, eye, ball)
    shut[eye.rings[: eye.depth, moving]] = _inner_wall(shut[eye.ring(0)], eye, ball)[:, moving]
    return shut


def follow_ball(rest: Floats, moved: Floats, eye: Opening, ball: Ball) -> Floats:
    """`moved` (V, 3), with no part of the lids nearer to the ball than it was at rest or than a lid is thick."""
    before = rest[eye.rings]
    clearance = np.linalg.norm(before - ball.centre, axis=-1) - ball.reach(before)
    followed = moved.copy()
    followed[eye.rings] = ball.pushed_out(moved[eye.rings], np.minimum(clearance, _thickness(eye, shut=True)))
    return followed


def _thickness(eye: Opening, *, shut: bool = False) -> Floats:
    """(R, 1) the least room between each ring and the ball."""
    return 0.02 + (0.2 if shut else 0.07) * smoothstep(eye.ring_levels[:, None], -0.5, 4)


def _inner_wall(rim: Floats, eye: Opening, ball: Ball) -> Floats:
    """(depth, S, 3) rings that go from the rim straight to the ball, and on into it."""
    levels = eye.ring_levels[: eye.depth, None]
    distance, surface = np.linalg.norm(rim - ball.centre, axis=1), ball.radius * 0.99
    radii = np.where(levels >= -3, distance + (surface - distance) * -levels / 3, surface * (1 + 0.03 * (levels + 3)))
    return np.asarray(ball.centre + radii[..., None] * unit(rim - ball.centre))
