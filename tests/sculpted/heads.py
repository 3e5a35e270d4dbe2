"""The made-up man as a scanner would capture him, and as an artist would model him. Lengths are cm."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from autorig.mesh.record import Mesh, join
from autorig.mpeg4.face import SIDES
from tests.sculpted import face
from tests.sculpted.face import EYE_INNER, EYE_OUTER, EYE_RADIUS, EYE_X, MOUTH_HALF_WIDTH, MOUTH_Y, tube

_FLESH, _ENAMEL = (0.55, 0.2, 0.2), (0.92, 0.9, 0.82)
_TOOTH_WIDTHS = (0.85, 0.68, 0.76, 0.7, 0.68, 1.0)  # of an upper row, from the middle


@cache
def sculpted_scan():
    """One coloured sheet with a little noise, on a grid that follows no feature. Eyes and lips are fused."""
    turns, heights = face.grid(0.125)
    places, quads = face.skin(turns.ravel(), heights.ravel()), tube(*turns.shape)
    noise = np.random.default_rng(0).normal(0, 0.004, places.shape)
    triangles = np.vstack([quads[:, :3], quads[:, [0, 2, 3]]])
    return Mesh.from_faces(places + noise, triangles, colours=face.colours(places), group="scan")


@cache
def sculpted_model():
    """Quads, with loops round lids and lips, sockets, a cavity and loose organs. Groups are named for what they are."""
    eyes = [_eyeball(side.eye.value, side.sign * EYE_X) for side in SIDES]
    teeth = [*_teeth("upper_teeth", MOUTH_Y + 0.3, 1.45, 1), *_teeth("lower_teeth", MOUTH_Y - 0.6, 1.15, 0.88)]
    tongue = _blob("tongue", (0, MOUTH_Y - 0.6, -1.5), (1.5, 0.5, 2.1), _FLESH, rows=12)
    return join([_skin(), *eyes, *teeth, tongue])


def _skin():
    """A grid from which a block is cut for each opening, and filled with loops that shrink to its margin."""
    turns, heights = face.grid(0.3)
    places, quads = face.skin(turns.ravel(), heights.ravel()), tube(*turns.shape)
    index = np.arange(len(places)).reshape(turns.shape)
    colours, inside = face.colours(places), np.zeros(len(places), bool)
    openings = [(side.sign * 3.1, 0, 2.1, 1.3, _eye_loops) for side in SIDES] + [(0, MOUTH_Y, 3.3, 1.6, _lip_loops)]
    for x, y, half_width, half_height, make_loops in openings:
        middle, rise = np.abs(heights[:, 0] - y).argmin(), round(half_height / 0.3)
        across = np.flatnonzero((np.abs(places[index[middle], 0] - x) < half_width) & (np.cos(turns[0]) > 0))
        block = index[middle - rise : middle + rise + 1, across]
        quads = quads[~np.isin(quads, block).all(1)]
        # Anticlockwise from the middle of the block's +x side, so that each half runs from corner to corner.
        border = np.roll(np.r_[block[:-1, -1], block[-1, :0:-1], block[:0:-1, 0], block[0, :-1]], -rise)
        outside, lining = make_loops(np.c_[places[border, 0], heights.ravel()[border]])
        added = np.vstack([*outside, *lining])
        loops = np.r_[border, len(places) + np.arange(len(added))]
        quads = np.vstack([quads, loops[tube(len(loops) // len(border), len(border))]])
        in_lining = np.arange(len(added)) >= len(outside) * len(border)
        colours = np.vstack([colours, np.where(in_lining[:, None], _FLESH, face.colours(added))])
        places, inside = np.vstack([places, added]), np.r_[inside, in_lining & (make_loops is _lip_loops)]
    used, corners = np.unique(quads, return_inverse=True)
    mesh = Mesh.from_faces(places[used], corners.reshape(-1, 4), colours=colours[used])
    return replace(mesh, groups=("skin", "cavity"), face_groups=inside[quads].all(1).astype(int))


def _round(count):
    """For each vertex of a loop: its place across the opening, from 1 to -1 and back, and 1 above or -1 below."""
    angles = np.arange(count) * 2 * np.pi / count
    return 0.6 * np.cos(angles) + 0.4 * (np.abs(2 * angles / np.pi - 2) - 1), np.sign(np.sin(angles).round(9))


def _towards(border, margin, shares):
    return [face.front(*(margin + share * (border - margin)).T) for share in shares]


def _eye_loops(border):
    across, above = _round(len(border))
    sign = np.sign(border[0, 0])
    x = sign * (EYE_INNER + EYE_OUTER) / 2 + across * (EYE_OUTER - EYE_INNER) / 2
    lids = _towards(border, np.c_[x, np.where(above > 0, *face.lid_margins(x))], (0.75, 0.5, 0.3, 0.12, 0))
    centre = np.array([sign * EYE_X, 0, 0])
    margin = lids[-1] - centre
    socket = [margin - (0, 0, 0.17), margin * (1.03, 1.7, 1) - (0, 0, 0.5), margin * (0.9, 2.4, 0) - (0, 0, 0.6)]
    return lids, [centre + loop for loop in (*socket, margin * (0.01, 0.01, 0) - (0, 0, 1.5))]


def _lip_loops(border):
    across, above = _round(len(border))
    x = MOUTH_HALF_WIDTH * across
    top, line, bottom = face.lip_edges(x)
    red = np.c_[1.04 * x, np.where(above > 0, top, bottom) + 0.03 * above]
    margin = np.c_[x, line + 0.002 * above]
    lips = _towards(border, red, (0.65, 0.3, 0)) + _towards(red, margin, (0.7, 0.4, 0.15, 0))
    arch = above * np.sqrt(1 - across**2)
    cavity = [
        lips[-1] + np.c_[0 * x, rise * arch, 0 * x - back] for rise, back in ((0.02, 0.2), (0.4, 0.4), (1.3, 0.5))
    ]
    for half_width, half_height, z in ((3.1, 1.7, -0.5), (3.1, 1.7, -2.5), (2.4, 1.3, -4.5), (0, 0, -5.2)):
        cavity.append(np.c_[half_width * across, MOUTH_Y + half_height * arch, 0 * x + z])
    return lips, cavity


def _sphere(rows, columns):
    """Unit vertices and quads, with the poles on z."""
    turn, tilt = np.meshgrid(np.arange(columns) * 2 * np.pi / columns, np.linspace(np.pi - 0.01, 0.01, rows))
    places = np.stack([np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)], axis=-1)
    return places.reshape(-1, 3), tube(rows, columns)


def _eyeball(group, x):
    places, quads = _sphere(27, 20)
    colours = face.eye_colours(EYE_RADIUS * np.where(places[:, 2] > 0, np.hypot(*places.T[:2]), 1))
    return Mesh.from_faces(EYE_RADIUS * places + (x, 0, 0), quads, colours=colours, group=group)


def _blob(group, centre, radii, colour, *, rows=7, squareness=1.0, yaw=0.0):
    places, quads = _sphere(rows, 12)
    places = np.sign(places) * np.abs(places) ** (1 / squareness) * radii
    places = Rotation.from_euler("y", yaw).apply(places) + centre
    return Mesh.from_faces(places, quads, colours=np.tile(colour, (len(places), 1)), group=group)


def _teeth(group, y, front, size):
    """Each a loose piece, along half an ellipse."""
    angles = np.linspace(0, 1.6, 100)
    arch = np.c_[2.45 * size * np.sin(angles), 0 * angles + y, front - 3.6 * (1 - np.cos(angles))]
    lengths = np.r_[0, np.cumsum(np.linalg.norm(np.diff(arch, axis=0), axis=1))]
    widths = size * np.array(_TOOTH_WIDTHS)
    for width, at in zip(widths, np.searchsorted(lengths, np.cumsum(widths) - widths / 2), strict=True):
        along = arch[at + 1] - arch[at]
        for sign in (1, -1):
            yaw = sign * np.arctan2(-along[2], along[0])
            yield _blob(group, arch[at] * (sign, 1, 1), (width / 2, 0.5, 0.2), _ENAMEL, squareness=2.5, yaw=yaw)
