"""The motion of a KTH model's lids and eyeballs. The clusters give no eye corners, so the opening is measured."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.fields import smoothstep
from autorig.mesh.raster import rasterise
from autorig.mpeg4.parts import LEFT_EYE_CENTER, RIGHT_EYE_CENTER
from autorig.mpeg4.points import Point
from autorig.rig.build.kth.model import KthModel
from autorig.rig.build.kth.parts import Parts
from autorig.rig.posing import FapMap

_PIXEL, _SIDE = 0.025, 200  # cm, and pixels: the front view in which an opening is measured
_CLEARANCE = 0.06  # cm between a closing lid and the eyeball
_CORNER = 0.3  # cm beyond the visible eyeball in which the lids' travel dies away
_UPPER_REACH, _LOWER_REACH = 1.3, 1.0  # cm from the margin


@dataclass(frozen=True)
class Side:
    sign: int  # of x
    marker: str
    upper: str
    lower: str
    pupil: str
    corners: tuple[str, str]  # at the lower x, and at the higher
    offset: int  # from the left eye's FAP numbers to this eye's


SIDES = (
    Side(
        1,
        LEFT_EYE_CENTER,
        Point.LEFT_UPPER_LID,
        Point.LEFT_LOWER_LID,
        Point.LEFT_PUPIL,
        (Point.LEFT_EYE_INNER, Point.LEFT_EYE_OUTER),
        0,
    ),
    Side(
        -1,
        RIGHT_EYE_CENTER,
        Point.RIGHT_UPPER_LID,
        Point.RIGHT_LOWER_LID,
        Point.RIGHT_PUPIL,
        (Point.RIGHT_EYE_OUTER, Point.RIGHT_EYE_INNER),
        1,
    ),
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Eye:
    """An eye seen from the front, in cm."""

    side: Side
    ball: Flags  # (V,)
    around: Floats  # (V,) 1 on the skin about this eye, and 0 far from it
    top: Floats  # (V,) the height of the upper lid's margin at each vertex's x
    bottom: Floats  # (V,) and of the lower lid's
    corners: Mapping[str, Integers]  # by feature point id: the skin's vertex at each end of the opening
    origin: Floats  # (2,) x and y of the top left of `depth`
    depth: Floats  # (_SIDE, _SIDE) z of the eyeball's front, or -inf

    def margins(self, vertices: Floats) -> Integers:
        """The skin's vertices on and between the lids' margins."""
        between = (vertices[:, 1] < self.top + 0.1) & (vertices[:, 1] > self.bottom - 0.1)
        return np.flatnonzero(between & (self.top > self.bottom) & (self.around > 0.5))

    def ball_depth(self, points: Floats) -> Floats:
        column, row = ((points[:, :2] - self.origin) * [1, -1] / _PIXEL).clip(0, _SIDE - 1).astype(np.int64).T
        return np.asarray(self.depth[row, column])


def measure_eye(model: KthModel, parts: Parts, side: Side, at: Mapping[str, Floats], sources: Integers) -> Eye:
    """`sources` are the skin's vertices at the two lid points."""
    vertices, triangles = model.mesh.vertices, model.mesh.triangles
    upper, lower = at[side.upper], at[side.lower]
    ball = parts.eyes & (side.sign * vertices[:, 0] > 0)
    origin = (upper + lower)[:2] / 2 + np.array([-1, 1]) * _SIDE * _PIXEL / 2
    seen = np.c_[(vertices[:, :2] - origin) * [1, -1] / _PIXEL, vertices[:, 2]]
    ball_depth, skin_depth = (
        rasterise(seen, triangles[part[triangles].all(1)], _SIDE, _SIDE).depth for part in (ball, parts.skin)
    )
    x, top, bottom = _opening(ball_depth > skin_depth, origin) or _usual_opening(upper, lower)
    behind = min(model.markers[side.marker][2], upper[2] - 1.0)
    around = (1 - smoothstep(parts.surface.distance(sources, 4.5), 3.3, 4.5)) * smoothstep(
        vertices[:, 2], behind - 0.7, behind
    )
    skin, ends = np.flatnonzero(parts.skin), np.array([(x[end], top[end], upper[2]) for end in (1, -2)])
    from_ends = np.linalg.norm((vertices[skin] - ends[:, None]) * [1, 1, 0.15], axis=2)  # their depth is a guess
    return Eye(
        side=side,
        ball=ball,
        around=around * parts.skin,
        top=np.interp(vertices[:, 0], x, top),
        bottom=np.interp(vertices[:, 0], x, bottom),
        corners={name: skin[[offset.argmin()]] for name, offset in zip(side.corners, from_ends, strict=True)},
        origin=origin,
        depth=ndimage.maximum_filter(ball_depth, 3),
    )


def lid_motions(model: KthModel, eye: Eye, unit: float, held: Mapping[str, Integers]) -> dict[int, FapMap]:
    """Maps over all vertices. Each lid crosses the opening at every x together, so the lids meet all along it.

    `held` has the skin's vertices at each feature point.
    """
    height, gap = model.mesh.vertices[:, 1], eye.top - eye.bottom
    across = (height - eye.bottom) / np.maximum(gap, 1e-6)
    upper = smoothstep(across, 0.25, 0.75) * (1 - smoothstep(height - eye.top, 0.15, _UPPER_REACH))
    lower = smoothstep(across, 0.75, 0.25) * (1 - smoothstep(eye.bottom - height, 0.15, _LOWER_REACH))
    maps = {}
    for number, weights, point, way in ((19, upper, eye.side.upper, -1), (21, lower, eye.side.lower, 1)):
        weights = weights * eye.around * gap**0.8  # a little ahead toward the corners, so that no sliver stays open
        weights /= max(weights[held[point]].mean(), 0.5 * weights.max(), 1e-9)
        half, whole = (_over_the_ball(model, eye, share * way * unit * weights) for share in (0.5, 1))
        forward = np.array([0.0, 0, 1])
        slide, arc = np.outer(4 * half - whole, forward), np.outer(2 * whole - 4 * half, forward)
        maps[number + eye.side.offset] = FapMap(np.arange(len(height)), weights, slide, arc)
    return maps


def ball_maps(vertices: Floats, eye: Eye, pupil: Floats, iris_diameter: float) -> dict[int, FapMap]:
    """The eyeball turns and thrusts whole. The pupil, a third of the iris across, widens within the iris."""
    ball = np.flatnonzero(eye.ball)
    outward = (vertices[ball] - pupil) * [1, 1, 0]
    radius = np.linalg.norm(outward, axis=1)
    weights = np.interp(radius / iris_diameter, [0, 1 / 6, 1 / 2], [0, 1, 0]) * (vertices[ball, 2] > pupil[2] - 0.6)
    slide = outward * (weights * iris_diameter / 2 / np.maximum(radius, 1e-9))[:, None]
    iris = weights > 1e-4
    whole = FapMap(ball, np.ones(len(ball)))
    maps = {23: whole, 25: whole, 27: whole, 29: FapMap(ball[iris], weights[iris], slide[iris])}
    return {number + eye.side.offset: reach for number, reach in maps.items()}


def _opening(visible: Flags, origin: Floats) -> tuple[Floats, Floats, Floats] | None:
    """x, and the top and bottom at each, of the patch of eyeball that shows at the middle of the view."""
    labels, _ = ndimage.label(visible)
    if not (patch := labels[_SIDE // 2, _SIDE // 2]):
        return None
    shown = labels == patch
    columns = np.flatnonzero(shown.any(0))
    x = origin[0] + (columns + 0.5) * _PIXEL
    rows = np.array([shown[:, columns].argmax(0), _SIDE - shown[::-1, columns].argmax(0)], float)
    top, bottom = origin[1] - ndimage.gaussian_filter1d(rows, 2, mode="nearest") * _PIXEL
    first, last = (top + bottom)[[0, -1]] / 2
    return np.r_[x[0] - _CORNER, x, x[-1] + _CORNER], np.r_[first, top, last], np.r_[first, bottom, last]


def _usual_opening(upper: Floats, lower: Floats) -> tuple[Floats, Floats, Floats]:
    """Two parabolas through the lid points, for an eye without an eyeball."""
    along = np.linspace(-1, 1, 21)
    middle, half = (upper + lower) / 2, abs(upper[1] - lower[1]) / 2 * (1 - along**2)
    return middle[0] + 1.5 * along, middle[1] + half, middle[1] - half


def _over_the_ball(model: KthModel, eye: Eye, rise: Floats) -> Floats:
    """(V,) how far forward each vertex goes when it rises so far: round the eye's centre, and clear of the eyeball."""
    forward, moving = np.zeros(len(rise)), np.flatnonzero(rise)
    before = model.mesh.vertices[moving]
    after = before + np.outer(rise[moving], [0, 1, 0])
    centre = model.markers[eye.side.marker]
    _, y, z = (before - centre).T
    turned = np.sqrt(np.maximum(y**2 + z**2 - (after[:, 1] - centre[1]) ** 2, (0.7 * z) ** 2)) - z
    travel = np.abs(rise[moving])
    turned = np.where(z > 0, turned.clip(-travel, travel), 0)
    outside = before[:, 2] > np.maximum(eye.ball_depth(before) - 0.25, centre[2])
    needed = np.minimum(eye.ball_depth(after) + _CLEARANCE - before[:, 2], 2 * travel)
    forward[moving] = np.where(outside, np.maximum(turned, needed), 0)
    return forward
