"""The shape and the colour of a made-up man, as formulas. Nothing here comes from the template or from a mesh.

Lengths are cm, with the origin between the eyeballs. The sizes are near the adult means of facial anthropometry.
The skull is lofted through level sections, and the features are a relief on its front, over (x, y).
"""

import numpy as np
from scipy.interpolate import PchipInterpolator

from autorig.mesh.easing import smoothstep
from autorig.mpeg4.face import SIDES
from autorig.mpeg4.points import Point

EYE_X, EYE_RADIUS, IRIS_RADIUS = 3.15, 1.24, 0.58
EYE_INNER, EYE_OUTER = 1.68, 4.45
MOUTH_Y, MOUTH_HALF_WIDTH = -6.7, 2.6
NOSE_TIP_Y, NOSE_BASE_Y = -3.3, -4.5
TOP, BOTTOM = 11.0, -16.0
SKIN, LIPS, HAIR = np.array([(0.8, 0.6, 0.5), (0.7, 0.4, 0.38), (0.2, 0.14, 0.1)])

_WIDEST = -6.5  # the z at which every section is widest
_SECTIONS = np.array(
    [  # y, half width, front, back, and how square the front is
        (BOTTOM, 5.6, -4.0, -14.6, 2.0),
        (-13.5, 5.1, -3.6, -13.8, 2.0),
        (-12.3, 5.0, -2.7, -13.6, 1.9),
        (-11.8, 5.1, -1.0, -13.6, 1.8),
        (-11.4, 5.3, 0.8, -13.6, 1.8),
        (-10.9, 5.5, 1.7, -13.6, 1.8),
        (-10.0, 5.7, 2.15, -13.7, 1.85),
        (-8.5, 6.0, 1.85, -14.0, 2.0),
        (-7.5, 6.2, 2.1, -14.3, 2.0),
        (-6.0, 6.5, 2.45, -15.0, 2.05),
        (-4.5, 6.8, 2.4, -15.8, 2.3),
        (-2.7, 7.1, 2.1, -16.7, 2.8),
        (-1.0, 7.2, 1.8, -17.2, 2.8),
        (0.6, 7.3, 1.85, -17.4, 2.7),
        (2.0, 7.4, 2.3, -17.4, 2.7),
        (5.0, 7.3, 1.6, -16.7, 2.5),
        (8.0, 6.1, -0.3, -14.6, 2.2),
        (10.0, 3.9, -2.9, -11.5, 2.0),
        (10.8, 1.8, -4.9, -8.7, 2.0),
        (TOP, 0.01, -6.49, -6.51, 2.0),
    ]
)
_section = PchipInterpolator(_SECTIONS[:, 0], _SECTIONS[:, 1:])
_nose_height = PchipInterpolator(
    (-20, NOSE_BASE_Y - 0.1, NOSE_BASE_Y, -4.2, -3.85, NOSE_TIP_Y, -2.6, -1, 0.6, 1.8, 20),
    (0, 0, 0.15, 1.0, 1.65, 1.95, 1.8, 1.15, 0.2, 0, 0),
)


def bump(x, y, centre, radii):
    return np.exp(-(((x - centre[0]) / radii[0]) ** 2) - ((y - centre[1]) / radii[1]) ** 2)


def _dome(x, y, centre, radii):
    return np.sqrt(np.maximum(1 - ((x - centre[0]) / radii[0]) ** 2 - ((y - centre[1]) / radii[1]) ** 2, 0))


def _union(one, other, fillet):
    return np.logaddexp(one / fillet, other / fillet) * fillet


def lid_margins(x):
    """The heights of the upper and the lower one, which meet at the corners."""
    along = np.clip((np.abs(x) - EYE_INNER) / (EYE_OUTER - EYE_INNER), 0, 1)
    axis, arch = -0.22 + 0.22 * along, 4 * along * (1 - along)
    return axis + 0.56 * arch, axis - 0.42 * arch


def lip_edges(x):
    """The heights of the top of the red, the line between the lips, and the bottom of the red."""
    across = np.minimum(np.abs(x) / MOUTH_HALF_WIDTH, 1)
    line = MOUTH_Y - 0.1 * across**2
    bow = 0.12 * np.exp(-((x / 0.35) ** 2))
    return line + 0.88 * (1 - across**2) - bow, line, line - 0.95 * (1 - across**2.4)


def _with_eyes(x, y, z):
    z = z - 0.75 * bump(x, y, (2.6, 0.1), (1.7, 1.15)) + 0.15 * bump(x, y, (3.2, 1.7), (2, 0.6))
    z = _union(z, 2.4 * _dome(x, y, (EYE_X, 0), (1.9, 1.85)) - 1 - 20 * (np.hypot(x - EYE_X, y) > 1.9), 0.06)
    return z - 0.2 * _in_eye(x, y)


def _in_eye(x, y):
    upper, lower = lid_margins(x)
    return smoothstep(np.minimum(upper - y, y - lower), 0, 0.1)


def _nose(x, y):
    width = np.interp(y, (-4.5, -3.4, -1.8, 0, 1.5), (0.75, 1.15, 1.1, 0.9, 1.1))
    ridge = _nose_height(y) * np.exp(-((x / width) ** 2.4))
    wings = 1.15 * _dome(x, y, (0.95, -3.75), (0.8, 0.68))
    return (ridge**4 + wings**4) ** 0.25 - 0.45 * _nostrils(x, y)


def _nostrils(x, y):
    return bump(x, y, (0.75, -4.17), (0.33, 0.14))


def _lips(x, y):
    top, line, bottom = lip_edges(x)
    up, down = np.clip((y - line) / (top - line + 1e-9), 0, 1), np.clip((line - y) / (line - bottom + 1e-9), 0, 1)
    upper = 0.52 * np.sqrt(up * (2 - up)) * np.exp(-np.maximum(y - top, 0) / 0.6)
    lower = 0.55 * np.sqrt(down * (2 - 1.6 * down) * 1.6) * np.exp(-np.maximum(bottom - y, 0) / 0.3)
    fullness = np.maximum(1 - (x / MOUTH_HALF_WIDTH) ** 2, 0)
    groove = (
        0.12 * np.exp(-np.abs(y - line) / 0.15) * (1 - smoothstep(x, MOUTH_HALF_WIDTH - 0.1, MOUTH_HALF_WIDTH + 0.2))
    )
    hollows = 0.18 * bump(x, y, (MOUTH_HALF_WIDTH, -6.8), (0.45, 0.5)) + 0.1 * bump(x, y, (0, -5.5), (0.35, 0.5))
    return fullness * (upper + lower) - groove - hollows


def skin(turn, y):
    """(N, 3) places at (N,) angles round the head from its front, in radians, and (N,) heights."""
    half_width, front, back, squareness = _section(y).T
    x, ahead = half_width * np.sin(turn), np.cos(turn) > 0
    z = _WIDEST + np.where(
        ahead, (front - _WIDEST) * np.sqrt(1 - np.abs(np.sin(turn)) ** squareness), (_WIDEST - back) * np.cos(turn)
    )
    aside = np.abs(x)
    z = np.where(z > -0.8, _with_eyes(aside, y, z) + _nose(aside, y) + _lips(aside, y), z)
    ear = smoothstep(_dome(z + 0.2 * y, y, (-8.2, -1.6), (1.8, 3.1)), 0, 0.6) * smoothstep(-z, 5.5, 9.5)
    x = x + np.sign(x) * (1.5 * ear - 0.8 * bump(z, y, (-7.6, -2), (0.7, 1)))
    jaw_line = np.interp(y, (BOTTOM, -12, -7), (0, 2.2, 0)) * smoothstep(aside, 1.5, 6.5)  # rises toward the ear
    return np.c_[x, y + jaw_line, z]


def front(x, y):
    """(N, 3) the places of the face that lie at these (N,) x and y."""
    x, y = np.atleast_1d(*np.broadcast_arrays(x, y))
    return skin(np.arcsin(x / _section(y)[:, 0]), y)


def grid(step):
    """(rows, columns) angles and heights that lie about `step` apart on the face, and wider apart elsewhere."""

    def spaced(places, widths):
        fine = np.linspace(places[0], places[-1], 2000)
        count = np.cumsum(np.gradient(fine) / (step * np.interp(fine, places, widths)))
        return np.interp(np.linspace(count[0], count[-1], round(count[-1])), count, fine)

    turns = spaced((0, 0.7, 1.1, 1.9, np.pi), np.array([1, 1.1, 2.2, 2.2, 6]) / 7)
    heights = spaced((BOTTOM, -12.5, -11.7, -10.5, -9, 2, 5, 10, TOP), (5, 2, 0.6, 1.5, 1, 1, 3, 3, 0.6))
    return np.meshgrid(np.r_[-turns[:0:-1], turns[:-1]], heights)


def tube(rows, columns):
    """The quads between (rows) closed loops of (columns) vertices."""
    index = np.arange(rows * columns).reshape(rows, columns)
    beside = np.roll(index, -1, axis=1)
    return np.stack([index[:-1], beside[:-1], beside[1:], index[1:]], axis=-1).reshape(-1, 4)


def eye_colours(from_axis):
    """(N, 3) at (N,) distances from the line of sight."""
    iris = _mixed(np.array([0.03, 0.03, 0.03]), (0.3, 0.2, 0.1), smoothstep(from_axis, 0.17, 0.25))
    return _mixed(iris, (0.88, 0.85, 0.82), smoothstep(from_axis, IRIS_RADIUS - 0.05, IRIS_RADIUS + 0.05))


def _mixed(under, over, share):
    return under + share[:, None] * (over - under)


def colours(places):
    """(N, 3) sRGB at (N, 3) places of the skin."""
    x, y, z = np.abs(places[:, 0]), places[:, 1], places[:, 2]
    ahead = z > -0.8
    (top, line, bottom), (upper, _) = lip_edges(x), lid_margins(x)
    on_mouth = ahead * (1 - smoothstep(x, MOUTH_HALF_WIDTH - 0.1, MOUTH_HALF_WIDTH + 0.1))
    on_eye = ahead * smoothstep(np.minimum(x - EYE_INNER, EYE_OUTER - x), -0.1, 0.1)
    brow = bump(0, y, (0, 1.85 - 0.1 * (x - 3.6) ** 2), (1, 0.3)) * smoothstep(np.minimum(x - 0.9, 5.6 - x), 0, 0.6)
    hairline = np.interp(z, (-13, -10.5, -9.5, -5, -2.5, 0), (-7, -4, 2, 2, 5.5, 6.8))
    painted = _mixed(SKIN, LIPS, on_mouth * smoothstep(np.minimum(top - y, y - bottom), -0.08, 0.08))
    painted = _mixed(painted, eye_colours(np.hypot(x - EYE_X, y)), ahead * _in_eye(x, y))
    lines = 0.8 * on_mouth * bump(0, y, (0, line), (1, 0.08)) + 0.8 * on_eye * bump(0, y, (0, upper), (1, 0.08))
    dark = lines + ahead * (0.9 * brow + _nostrils(x, y)) + smoothstep(y - hairline, -0.3, 0.3)
    return _mixed(painted, HAIR, np.minimum(dark, 1))


def true_points():
    """(3,) by id: the feature points that the formulas above put in one definite place."""
    top, line, bottom = lip_edges(0.0)
    middle = (EYE_INNER + EYE_OUTER) / 2
    upper, lower = lid_margins(middle)
    places = {
        Point.NOSE_TIP: (0, NOSE_TIP_Y),
        Point.NOSE_BASE: (0, NOSE_BASE_Y),
        Point.UPPER_LIP: (0, top),
        Point.UPPER_LIP_INNER: (0, line),
        Point.LOWER_LIP_INNER: (0, line),
        Point.LOWER_LIP: (0, bottom),
        Point.CHIN_FRONT: (0, -10.0),
    }
    on_left = {
        Point.LEFT_EYE_INNER: (EYE_INNER, lid_margins(EYE_INNER)[0]),
        Point.LEFT_EYE_OUTER: (EYE_OUTER, lid_margins(EYE_OUTER)[0]),
        Point.LEFT_UPPER_LID: (middle, upper),
        Point.LEFT_LOWER_LID: (middle, lower),
        Point.LEFT_MOUTH_CORNER: (MOUTH_HALF_WIDTH, lip_edges(MOUTH_HALF_WIDTH)[1]),
        Point.LEFT_CUPIDS_BOW: (0.55, lip_edges(0.55)[0]),
    }
    places |= {side.own(name): (side.sign * x, y) for side in SIDES for name, (x, y) in on_left.items()}
    return {name: front(float(x), float(y))[0] for name, (x, y) in places.items()}


def smiling(places):
    """The corners of the mouth drawn up, out and back, and the cheeks raised. (N, 3) places in, and out."""
    x, y, z = places.T
    corner, cheek = bump(np.abs(x), y, (2.8, -6.8), (1.9, 1.7)), bump(np.abs(x), y, (3.7, -3.8), (1.7, 1.7))
    moves = corner[:, None] * (0.7, 0.8, -0.6) + cheek[:, None] * (0.1, 0.3, 0.35)
    moves[:, 0] *= np.tanh(x)
    return places + moves * smoothstep(z, -4, 0)[:, None]


def pouting(places):
    """The lips gathered and pushed forward."""
    x, y, z = places.T
    share = bump(x, y, (0, -6.9), (3.6, 1.8)) * smoothstep(z, -4, 0)
    return places + share[:, None] * np.c_[-0.45 * x, 0 * y, np.full_like(z, 0.9)]


def pulled_left(places):
    x, y, z = places.T
    return places + np.outer(bump(x, y, (0, -6.9), (4, 2)) * smoothstep(z, -4, 0), (0.8, 0, 0))
