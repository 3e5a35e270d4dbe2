"""Finds the eyes of stylised heads, which are no balls. Lengths are cm.

An inset eye is a flat iris behind an opening in the skin. A drawn eye lies on shut skin, as paint or as a button.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from autorig.anatomy.head import Head
from autorig.anatomy.parts.eyes import Globe, Rims
from autorig.anatomy.parts.pieces import UNSAID, Pieces, find_pieces, skin_pieces
from autorig.arrays import Flags, Floats, Integers
from autorig.fit.scan import Scan
from autorig.mesh.colour import colours_at, has_colour
from autorig.mesh.raster import Raster, barycentric
from autorig.mesh.record import Mesh
from autorig.mesh.visibility import DepthMap, depth_map, touching_box

_HALF, _PIXEL = 4.5, 0.04  # of the view round a fitted eye
_STEP = 0.07  # by which the depth's slope changes from one pixel to the next at the edge of a lid
_SIZES = (0.6, 6.5)  # the least and the most of an eye's width and height
_NEAR = 0.8  # from the fitted eye's middle, within which the model's must show
_IRIS_BEHIND = (-0.15, 2.0)  # the rim's depth: in front of that are lashes
_MOSTLY = 0.5
_TURNS_ABOUT = 1.4  # behind a flat iris, so that it travels as far as a person's
_SAME_COLOUR, _OTHER_COLOURS = 0.07, (0.2, 0.08)  # the largest difference in a channel
_EVEN, _FLAT = 0.003, 0.55  # a step in colour from one pixel to the next, and the share of a drawing's that are less
_LIDS_REACH, _SMOOTH = 1.5, 0.07  # from an eye's middle, and how far a drawing's surface departs from a bowl there
_IRIS_SHARE = 0.15  # of the opening, that a flat iris fills at least
_PLAIN_ROUND = 0.7  # of the skin round a drawn eye is of one colour; round a person's eye it shades off
_SOCKET = 0.3  # skin that is so far sunk under a button holds an eyeball
_INK = 0.1  # of a painted eye's outline stays as it is, and marks the shut eye


@dataclass(frozen=True, eq=False)
class Drawing:
    """What of a face is a cartoon's."""

    flat_colours: bool
    outlines: tuple[Rims, Rims] | None  # of the left and the right eye, if they lie on shut skin


@dataclass(frozen=True, eq=False)
class _Sight:
    """One eye from the front."""

    view: DepthMap
    triangles: Integers  # (H, W) of the mesh, or -1
    middle: Flags  # (H, W) the pixels near the fitted eye's middle

    @property
    def depth(self) -> Floats:
        """(H, W) z, with the farthest value where nothing is."""
        depth = self.view.corner[2] + self.view.raster.depth * _PIXEL
        return np.asarray(np.maximum(depth, depth[np.isfinite(depth)].min(initial=0) - 1))

    def shows(self, triangles: Flags) -> Flags:
        return np.asarray(np.append(triangles, False)[self.triangles])

    def patch(self, pixels: Flags) -> Flags | None:
        """Of the connected patches of an eye's size, the one that has most of the middle, filled in."""
        labels = ndimage.label(pixels)[0]
        votes = np.bincount(labels[self.middle & pixels], minlength=1)
        for label in np.argsort(-votes)[: np.count_nonzero(votes)]:
            rows, columns = np.nonzero(labels == label)
            sizes = _PIXEL * np.array([np.ptp(rows), np.ptp(columns)])
            inside = min(rows.min(), columns.min()) > 2 and max(rows.max(), columns.max()) < len(labels) - 3
            if inside and _SIZES[0] < sizes.min() and sizes.max() < _SIZES[1]:
                return np.asarray(ndimage.binary_fill_holes(labels == label))
        return None

    def rims(self, patch: Flags, depth: Floats, margin: float) -> Rims:
        """So far above and below the patch's convex outline, at these (H, W) depths."""
        rows, columns = np.nonzero(patch)
        across = np.arange(columns.min(), columns.max() + 1)
        a, b, c = ConvexHull(np.c_[columns, rows]).equations.T[:, :, None]
        bounds = -(a * across + c) / np.where(np.abs(b) < 1e-9, np.nan, b)
        top, bottom = bounds[b[:, 0] < -1e-9].max(0), bounds[b[:, 0] > 1e-9].min(0)
        grown = np.maximum(margin / _PIXEL, (top - bottom) / 2)
        upper, lower = (
            np.c_[
                self.view.corner[0] + (across + 0.5) * _PIXEL,
                -self.view.corner[1] - (rim + 0.5) * _PIXEL,
                ndimage.gaussian_filter1d(
                    depth[rim.round().astype(int).clip(0, len(depth) - 1), across], 3, mode="nearest"
                ),
            ]
            for rim in (top - grown, bottom + grown)
        )
        return Rims(upper, lower)


def _sight(head: Head, side: int, pieces: Pieces, chosen: Flags) -> _Sight:
    middle = head.scanned[head.template.eyes[side].ring(0)].mean(0)
    reach = np.array([_HALF, _HALF, 6])
    drawn = np.flatnonzero(chosen & touching_box(pieces.vertices, pieces.triangles, middle - reach, middle + reach))
    view = depth_map(pieces.vertices, pieces.triangles[drawn], centre=middle, half=_HALF, pixel=_PIXEL)
    steps = (np.arange(len(view.raster.depth)) + 0.5) * _PIXEL - _HALF
    return _Sight(view, np.append(drawn, -1)[view.raster.triangle], np.hypot(steps, steps[:, None]) < _NEAR)


def _small_pieces(head: Head, side: int, pieces: Pieces, skin: Flags) -> Flags:
    """(P,) what is neither skin nor hair about one eye."""
    middle = head.eyes[side].ball.centre
    return np.asarray(~skin & (pieces.overrides == UNSAID) & pieces.within(middle - _HALF, middle + _HALF))


def find_inset_eye(
    head: Head, side: int, mesh: Mesh, pieces: Pieces, skin: Flags, known: Rims | None
) -> tuple[Rims, Globe] | None:
    """The lids and the iris of the left (0) or right (1) eye. `known` are its lids, if they have been found."""
    small, on_skin = _small_pieces(head, side, pieces, skin), skin[pieces.labels]
    if not small.any():
        return None
    bare = _sight(head, side, pieces, on_skin)
    depth, materials = bare.depth, np.append(mesh.face_materials[mesh.triangle_faces], -1)[bare.triangles]
    walls = np.abs(ndimage.laplace(depth)) > _STEP
    patch = bare.patch(~ndimage.binary_dilation(walls | (ndimage.morphological_gradient(materials, 2) > 0)))
    if patch is None and known is None:
        return None
    found = None if patch is None else bare.rims(patch, ndimage.maximum_filter(depth, 7), 4 * _PIXEL)
    rims = max(filter(None, (known, found)), key=lambda each: each.width * each.gap.mean())
    iris = np.zeros(pieces.count, bool)
    for piece in np.flatnonzero(small).tolist():
        points = pieces.points(piece)
        level, size = rims.at(points[:, 0]), np.ptp(points, axis=0)
        behind = np.maximum(level.upper[:, 2], level.lower[:, 2]) - points[:, 2]
        between = np.abs(2 * points[:, 1] - (level.upper + level.lower)[:, 1]) < 1.5 * level.gap
        inside = between & (behind > _IRIS_BEHIND[0]) & (behind < _IRIS_BEHIND[1])
        iris[piece] = inside.mean() > _MOSTLY and size[1] > _MOSTLY * size[0] and size[0] < 0.9 * rims.width
    shown = _sight(head, side, pieces, (skin | iris)[pieces.labels]).shows(iris[pieces.labels])
    if shown.sum() * _PIXEL**2 < _IRIS_SHARE * rims.width * rims.gap.mean():
        return None
    points = pieces.vertices[pieces.used(iris[pieces.labels])]
    front = np.append((points.min(0) + points.max(0))[:2] / 2, np.median(points[:, 2]))
    seen = _sight(head, side, pieces, on_skin | (small & ~iris)[pieces.labels])
    return rims, Globe(
        front - (0, 0, _TURNS_ABOUT), _TURNS_ABOUT, iris[pieces.labels], _white(pieces, rims, seen, bare)
    )


def _white(pieces: Pieces, rims: Rims, *sights: _Sight) -> Flags:
    """(T,) what shows between the lids and lies well behind them."""
    white = np.zeros(len(pieces.triangles), bool)
    for sight in sights:
        shown = np.unique(sight.triangles[sight.triangles >= 0])
        corners = pieces.vertices[pieces.triangles[shown]].reshape(-1, 3)
        level = rims.at(corners[:, 0])
        between = np.abs(2 * corners[:, 1] - (level.upper + level.lower)[:, 1]) < level.gap - 4 * _PIXEL
        between &= (corners[:, 0] > rims.upper[0, 0]) & (corners[:, 0] < rims.upper[-1, 0])
        behind = corners[:, 2] < np.minimum(level.upper[:, 2], level.lower[:, 2]) - _STEP
        white[shown[between.reshape(-1, 3).any(1) & behind.reshape(-1, 3).all(1)]] = True
    return white


def _colours(mesh: Mesh, pieces: Pieces, sight: _Sight) -> Floats:
    """(H, W, 3)"""
    raster = Raster(sight.triangles, sight.view.raster.depth)
    pixels, triangles, weights = barycentric(sight.view.pixels(pieces.vertices), mesh.triangles, raster)
    image = np.zeros((sight.triangles.size, 3))
    image[pixels] = colours_at(mesh, triangles, weights)[:, :3]
    return image.reshape(*sight.triangles.shape, 3)


def _in_flat_colours(head: Head, mesh: Mesh, pieces: Pieces, skin: Flags) -> bool:
    """Whether the skin round the eyes is a cartoon's: in flat colours, and with no lids shaped in it."""
    if not has_colour(mesh):
        return False
    sight = _sight(head, 0, pieces, skin[pieces.labels])
    steps = ndimage.morphological_gradient(_colours(mesh, pieces, sight), (2, 2, 1)).max(2)[sight.triangles >= 0]
    x, y = (np.indices(sight.triangles.shape) + 0.5) * _PIXEL - _HALF
    near = (np.hypot(x, y) < _LIDS_REACH) & (sight.triangles >= 0)
    terms = np.stack([x**0, x, y, x * x, x * y, y * y], axis=-1)[near]
    relief = sight.depth[near] - terms @ np.linalg.lstsq(terms, sight.depth[near])[0]
    return bool(near.any() and (steps < _EVEN).mean() > _FLAT and relief.std() < _SMOOTH)


def _drawn_eye(head: Head, side: int, mesh: Mesh, pieces: Pieces, skin: Flags, *, flat: bool) -> Rims | None:
    """The outline, on the skin, of the buttons or else of the paint at the left (0) or right (1) eye."""
    bare = _sight(head, side, pieces, skin[pieces.labels])
    buttons = _small_pieces(head, side, pieces, skin)
    whole = _sight(head, side, pieces, (skin | buttons)[pieces.labels])
    owners = np.append(pieces.labels, pieces.count)[whole.triangles]
    votes = np.bincount(owners[whole.middle], minlength=pieces.count + 1)[:-1] * buttons
    if votes.any():
        if (patch := whole.patch(owners == votes.argmax())) is None:
            return None
        around = ndimage.binary_dilation(patch, iterations=10) & ~ndimage.binary_dilation(patch, iterations=5)
        front, under, level = (
            float(np.median(each)) for each in (whole.depth[patch], bare.depth[patch], bare.depth[around])
        )
        rims = bare.rims(patch, bare.depth, _PIXEL)
        lids = bare.rims(patch, bare.depth, 8 * _PIXEL).at(rims.upper.mean(0)[:1])
        stands_out = front > (lids.upper + lids.lower)[0, 2] / 2 + _STEP
        return rims if stands_out and under > level - _SOCKET else None
    if not flat:
        return None
    image = _colours(mesh, pieces, bare)
    shades = (image[bare.triangles >= 0] / _SAME_COLOUR).astype(np.int64) @ (1, 32, 1024)
    usual = np.median(image[bare.triangles >= 0][shades == np.bincount(shades).argmax()], axis=0)
    apart = np.abs(image - usual).max(2)
    for least in _OTHER_COLOURS:
        if (patch := bare.patch(ndimage.binary_fill_holes(apart > least))) is not None:
            around = ndimage.binary_dilation(patch, iterations=8) & ~ndimage.binary_dilation(patch, iterations=3)
            if (apart[around] < _SAME_COLOUR).mean() > _PLAIN_ROUND:
                return bare.rims(patch, bare.depth, -_INK)
    return None


def find_drawing(head: Head, mesh: Mesh, scan: Scan) -> Drawing:
    pieces = find_pieces(mesh, scan, np.full(len(mesh.triangles), UNSAID))
    skin = skin_pieces(head, pieces)
    flat = _in_flat_colours(head, mesh, pieces, skin)
    left = _drawn_eye(head, 0, mesh, pieces, skin, flat=flat)
    right = left and _drawn_eye(head, 1, mesh, pieces, skin, flat=flat)
    return Drawing(flat, (left, right) if left and right else None)


def drawn_globe(pieces: Pieces, skin: Flags, rims: Rims) -> Globe:
    """The buttons within an outline or, if there are none, the skin there."""
    rim = np.vstack([rims.upper, rims.lower])
    middle, room = (rim.min(0) + rim.max(0)) / 2, np.array([0.5, 0.5, 2.5])
    eye = (~skin & pieces.within(rim.min(0) - room, rim.max(0) + room))[pieces.labels]
    if not eye.any():
        within = (outside_outline(rims, pieces.vertices) <= 0) & (np.abs(pieces.vertices[:, 2] - middle[2]) < room[2])
        eye = within[pieces.triangles].all(1) & skin[pieces.labels]
    radius = min(0.35 * rims.width, _TURNS_ABOUT)
    return Globe(middle - (0, 0, radius), radius, eye)


def outside_outline(rims: Rims, points: Floats) -> Floats:
    """(N,) about how far (N, 3) points lie outside the rims as seen from the front; negative within them."""
    level = rims.at(points[:, 0])
    above = np.maximum(points[:, 1] - level.upper[:, 1], level.lower[:, 1] - points[:, 1])
    aside = np.maximum(rims.upper[0, 0] - points[:, 0], points[:, 0] - rims.upper[-1, 0])
    return np.asarray(np.where(aside > 0, np.hypot(aside, above.clip(0)), np.maximum(above, aside)))
