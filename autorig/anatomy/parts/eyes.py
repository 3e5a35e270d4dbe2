"""Finds a model's eyeballs, and the rims of the lids around them. Lengths are cm."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from autorig.anatomy.head import Head
from autorig.anatomy.parts.pieces import CODE, UNSAID, Pieces
from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.closest import scatter
from autorig.mesh.colour import interpolate
from autorig.mesh.normals import lengths
from autorig.mesh.visibility import DepthMap, depth_map, touching_box
from autorig.mpeg4.face import Side
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import Point

EYES = (Role.LEFT_EYE, Role.RIGHT_EYE)

_PIXEL = 0.02
_RADII = (0.7, 4.0)  # of an eyeball, from a bead to a cartoon's
_SOCKET_DEPTH = 0.7  # skin so far behind the lids is the inside of a socket


@dataclass(frozen=True, eq=False)
class Globe:
    """A model's eyeball."""

    centre: Floats  # (3,)
    radius: float
    triangles: Flags  # (T,) all that turns with it, clear shells too
    white: Flags | None = None  # (T,) what stays still behind a flat iris


@dataclass(frozen=True, eq=False)
class Rims:
    """Two lids or lips, facing each other at N places of rising x."""

    upper: Floats  # (N, 3)
    lower: Floats  # (N, 3)

    @property
    def gap(self) -> Floats:
        return np.asarray(self.upper[:, 1] - self.lower[:, 1])

    @property
    def width(self) -> float:
        return float(self.upper[-1, 0] - self.upper[0, 0])

    def corners(self, side: Side) -> dict[str, Floats]:
        """(3,) the inner and the outer corner of this eye, by feature point."""
        inner, outer = ((self.upper + self.lower)[[0, -1]] / 2)[:: int(side.sign)]
        return {side.own(Point.LEFT_EYE_INNER): inner, side.own(Point.LEFT_EYE_OUTER): outer}

    def at(self, x: Floats) -> "Rims":
        """The rims at other values of x. Beyond a corner they are that corner."""
        upper, lower = (
            np.stack([np.interp(x, rim[:, 0], values) for values in rim.T], axis=1) for rim in (self.upper, self.lower)
        )
        return Rims(upper, lower)


def fit_sphere(points: Floats) -> tuple[Floats, float, float]:
    """The centre and radius that suit most of (N, 3) points, so not a cornea's bulge, and the median miss."""
    origin, kept = points.mean(0), np.ones(len(points), bool)
    offsets = points - origin
    for _ in range(4):
        rows = np.c_[2 * offsets[kept], np.ones(kept.sum())]
        centre = np.linalg.lstsq(rows, (offsets[kept] ** 2).sum(1), rcond=None)[0][:3]
        distances = lengths(offsets - centre)
        radius = float(np.median(distances[kept]))
        misses = np.abs(distances - radius)
        kept = misses <= np.quantile(misses, 0.75)
    return origin + centre, radius, float(np.median(misses))


def find_globe(head: Head, side: int, pieces: Pieces, skin: Flags) -> Globe | None:
    """The largest ball behind the left (0) or right (1) lids, with the pieces that share its axis."""
    overrides, free = (
        pieces.overrides == CODE[EYES[side]],
        ~skin & np.isin(pieces.overrides, (UNSAID, CODE[Role.OTHER])),
    )
    if not (overrides | free).any():
        return None
    guess, (low, high) = head.eyes[side].ball.centre, pieces.bounds
    near = free & pieces.within(guess - (4.5, 4.5, 8), guess + 4.5)
    if overrides.any():
        centre, radius, _ = _sphere_of(pieces, overrides[pieces.labels])
        if not _RADII[0] < radius < _RADII[1]:
            centre, radius = guess, head.eyes[side].ball.radius
        whole = overrides
    else:
        size = high - low
        over_pupil = ((low[:, :2] < guess[:2] - 0.3) & (high[:, :2] > guess[:2] + 0.3)).all(1)
        tried = np.flatnonzero(near & (pieces.overrides == UNSAID) & over_pupil & (size[:, 1] > 0.5 * size[:, 0]))
        for piece in tried[np.argsort(-size[tried].prod(1))]:
            centre, radius, miss = _sphere_of(pieces, pieces.labels == piece)
            placed = np.abs(centre - guess)[:2].max() < 0.7 * radius and abs(high[piece, 2] - guess[2] - 1.3) < 1.2
            if _RADII[0] < radius < _RADII[1] and miss < 0.08 * radius and placed and size[piece, 1] > radius:
                break
        else:
            return None
        whole = np.arange(pieces.count) == piece
    for piece in np.flatnonzero(near & ~whole & pieces.within(centre - 1.4 * radius, centre + 1.4 * radius)).tolist():
        whole[piece] = _on_globe(pieces.points(piece) - centre, radius)
    return Globe(centre, radius, whole[pieces.labels])


def _sphere_of(pieces: Pieces, triangles: Flags) -> tuple[Floats, float, float]:
    """Vertices crowd at the iris, so the sphere is fitted to places spread by area."""
    corners = pieces.triangles[triangles]
    owner, weights = scatter(pieces.vertices, corners, 0.08)
    return fit_sphere(interpolate(pieces.vertices, corners[owner], weights))


def _on_globe(offsets: Floats, radius: float) -> bool:
    """Whether a piece, at (N, 3) offsets from the centre, is round and near the axis, as an iris or a cornea is."""
    low, high = offsets[:, :2].min(0), offsets[:, :2].max(0)
    size = high - low
    centred = np.linalg.norm(low + high) / 2 < 0.35 * radius
    return bool(centred and size.min() > 0.8 * size.max() and lengths(offsets).max() < 1.35 * radius)


def eye_view(vertices: Floats, triangles: Integers, centre: Floats) -> DepthMap:
    """One eye from the front, without the back of the head."""
    near = touching_box(vertices, triangles, centre - (2.6, 2.6, 3), centre + np.array([2.6, 2.6, 6]))
    return depth_map(vertices, triangles[near], centre=centre, half=2.6, pixel=_PIXEL)


def find_lids(head: Head, side: int, pieces: Pieces, skin: Integers, globe: Globe | None) -> Rims | None:
    """The rims around what the (N, 3) `skin` triangles leave open of this eye, if that has an eye's size."""
    opening, centre = head.template.eyes[side], head.eyes[side].ball.centre
    view = eye_view(pieces.vertices, skin, centre)
    depth = view.corner[2] + view.raster.depth * _PIXEL
    steps = (np.arange(len(depth)) + 0.5) * _PIXEL
    x, y = view.corner[0] + steps, -view.corner[1] - steps
    rim = head.scanned[opening.ring(0)]
    lids = head.scanned[opening.ring(5)[~opening.upper]]
    lids = lids[np.argsort(lids[:, 0])]
    between = np.outer(
        (y > rim[:, 1].min() - 0.6) & (y < rim[:, 1].max() + 0.6),
        (x > rim[:, 0].min() - 0.5) & (x < rim[:, 0].max() + 0.5),
    )
    sunken = (
        (depth < np.interp(x, lids[:, 0], lids[:, 2]) - _SOCKET_DEPTH) & (x > rim[:, 0].min()) & (x < rim[:, 0].max())
    )
    bare = between & (sunken | np.isinf(depth))
    if globe is not None:
        solid = globe.triangles & (~pieces.clear | pieces.clear[globe.triangles].all())
        bare |= eye_view(pieces.vertices, pieces.triangles[solid], centre).raster.depth > view.raster.depth
    patches, count = ndimage.label(bare)
    if not count:
        return None
    bare = patches == 1 + np.bincount(patches[bare] - 1).argmax()
    columns = np.flatnonzero(bare.any(0))
    top, bottom = bare.argmax(0)[columns], len(bare) - 1 - bare[::-1].argmax(0)[columns]
    enclosed = min(top.min(), columns[0]) > 2 and max(bottom.max(), columns[-1]) < len(bare) - 3
    if not enclosed or len(columns) * _PIXEL < 0.55 * np.ptp(rim[:, 0]) or (bottom - top).max() * _PIXEL < 0.3:
        return None
    # A rim is taken just outside the opening, so that lids which meet there overlap a little.
    upper, lower = (
        np.c_[x[columns], ndimage.gaussian_filter1d(y[rows], 1, mode="nearest"), _even(depth[rows, columns])]
        for rows in (top - 2, bottom + 2)
    )
    return Rims(upper, lower) if np.isfinite([upper, lower]).all() else None


def _even(depths: Floats) -> Floats:
    """(N,) depths along a rim without the jumps that its steep wall gives them."""
    return np.asarray(ndimage.gaussian_filter1d(ndimage.maximum_filter1d(depths.astype(float), 5), 4, mode="nearest"))


def look_alike(left: Rims, right: Rims) -> bool:
    """Whether two empty openings are smooth and mirror each other, as the holes in a scan's eyes do not."""
    shares = np.linspace(0.05, 0.95, 19)
    one, other = left.at(left.upper[0, 0] + shares * left.width), right.at(right.upper[-1, 0] - shares * right.width)
    heights = np.array([rim[:, 1] for rims in (one, other) for rim in (rims.upper, rims.lower)])
    ragged = np.abs(np.diff(heights, 2)).mean()
    return bool(abs(left.width - right.width) < 0.3 and np.abs(one.gap - other.gap).mean() < 0.08 and ragged < 0.025)
