"""The connected pieces of an input head: which are skin, which ride on it, and which are scraps. Lengths are cm."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from autorig.anatomy.head import Head
from autorig.anatomy.mouth import MID_FACE, ON_FACE
from autorig.arrays import Flags, Floats, Integers
from autorig.fit.scan import Scan
from autorig.mesh.closest import Surface
from autorig.mesh.normals import area_vectors, lengths
from autorig.mesh.record import Mesh
from autorig.mesh.topology import label_connected
from autorig.mesh.visibility import depth_map, touching_box
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import Point

ROLES = tuple(Role)
CODE = {role: code for code, role in enumerate(ROLES)}
UNSAID = -1

_CLEAR = 0.5  # an opacity up to which a shell shows more of what is behind it than of itself
_ALL = 0.98  # of the triangles: a piece with so many is the skin, with no need to look
_ALL_CLEAR = 0.9  # of the face's triangles: then its material is wrong, and it is skin all the same
_ON_FIT = 0.4  # from the fitted face, within which a surface is that face and not what hangs before it
_SKIN_SHARE = 0.1  # of the face: a piece that shows so much of it is skin, as each half of a mirrored head is
_LARGEST_SCRAP = 6.0  # cm²; a larger piece is part of the head, such as an ear
_MOST_SCRAPS = 60.0  # cm² in all; more small pieces than this are hair, or a surface in tatters
_COVERING = 0.7  # from the middle of an eye or of the lips: about an iris's radius
_ABOVE_BROWS, _BEHIND_EYES = 2.5, 6.0  # a piece that reaches higher, or ends farther back, is the scalp's hair
_ABOVE_NOSE_BASE = 1.0  # where a beard's roots end
_TOUCHING, _FLAT, _STANDING = 0.4, 0.7, 1.0  # from the skin: roots, a brow's whole body, and lashes' tips
_MOST_ROOTS, _MOST_VERTICES = 0.6, 0.7  # the shares that speak for a piece, whose ends may stray
_LONGEST_LASHES = 6.0  # a spectacle rim stands as near, but is longer
_UNDER = (0.15, 6.0)  # depths: from more than the fit's error, to less than the hair behind the face
_HALF_FACE = 5.5  # farther out are ears and what hangs from them


@dataclass(frozen=True, kw_only=True, eq=False)
class Pieces:
    """P sheets of a mesh, split where the user gave their groups different roles."""

    vertices: Floats  # (V, 3)
    triangles: Integers  # (T, 3) over welded vertices
    labels: Integers  # (T,) the piece of each triangle
    overrides: Integers  # (P,) the code of the user's role, or UNSAID
    clear: Flags  # (T,) seen through

    @property
    def count(self) -> int:
        return len(self.overrides)

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """(P, 3) the lowest and the highest corner of each piece's box."""
        low, high = np.full((3, self.count), np.inf), np.full((3, self.count), -np.inf)
        starts, corners = np.flatnonzero(np.diff(self.labels, prepend=-1)), np.ascontiguousarray(self.triangles.T)
        for axis in range(3):
            values = self.vertices[:, axis].take(corners)
            np.minimum.at(low[axis], self.labels[starts], np.minimum.reduceat(values.min(0), starts))
            np.maximum.at(high[axis], self.labels[starts], np.maximum.reduceat(values.max(0), starts))
        return low.T, high.T

    def within(self, low: Floats, high: Floats) -> Flags:
        """(P,) the pieces that lie wholly in a box."""
        return np.asarray(((self.bounds[0] > low) & (self.bounds[1] < high)).all(1))

    def points(self, piece: int) -> Floats:
        """(N, 3) the vertices of one piece."""
        return np.asarray(self.vertices[np.unique(self.triangles[self.labels == piece])])

    def areas(self, chosen: Flags) -> Floats:
        """(P,) the areas of the chosen pieces, and 0 for the others."""
        kept = chosen[self.labels]
        sizes = lengths(area_vectors(self.vertices, self.triangles[kept]))
        return np.asarray(np.bincount(self.labels[kept], sizes, self.count), float)

    def used(self, triangles: Flags) -> Flags:
        """(V,) the welded vertices of the (T,) flagged triangles."""
        used = np.zeros(len(self.vertices), bool)
        used[self.triangles[triangles]] = True
        return used


def find_pieces(mesh: Mesh, scan: Scan, overrides: Integers) -> Pieces:
    """`overrides` holds (T,) codes of the user's roles."""
    sheets = scan.sheets.copy()
    if not scan.sound.all():  # a collapsed or doubled triangle goes with its vertices
        owner = np.zeros(len(scan.vertices), np.int64)
        owner[scan.triangles[scan.sound]] = sheets[scan.sound, None]
        sheets[~scan.sound] = np.sort(owner[scan.triangles[~scan.sound]], axis=1)[:, 1]
    keys = sheets * (len(ROLES) + 1) + overrides + 1
    present = np.bincount(keys) > 0
    opacity = np.array([material.opacity for material in mesh.materials])[mesh.face_materials][mesh.triangle_faces]
    return Pieces(
        vertices=scan.vertices,
        triangles=scan.triangles,
        labels=(np.cumsum(present) - 1)[keys],
        overrides=np.flatnonzero(present) % (len(ROLES) + 1) - 1,
        clear=opacity <= _CLEAR,
    )


def skin_pieces(head: Head, pieces: Pieces) -> Flags:
    """(P,) the pieces that make up the face."""
    sizes = np.bincount(pieces.labels)
    skin = sizes > _ALL * sizes.sum()
    if not skin.any():
        face = head.scanned[head.template.exposed & (head.template.face > MID_FACE)]
        drawn = np.flatnonzero(np.isin(pieces.overrides, (UNSAID, CODE[Role.SKIN]))[pieces.labels])
        drawn = drawn[touching_box(pieces.vertices, pieces.triangles[drawn], face.min(0), face.max(0) + 0.5)]
        drawn = drawn if pieces.clear[drawn].mean() > _ALL_CLEAR else drawn[~pieces.clear[drawn]]
        view = depth_map(pieces.vertices, pieces.triangles[drawn], centre=face.mean(0), half=12, pixel=0.2)
        column, row, _ = view.pixels(face[np.abs(view.behind(face)) < _ON_FIT]).astype(int).T
        seen = view.raster.triangle.ravel()[np.unique(row * view.raster.triangle.shape[1] + column)]
        shown = np.bincount(pieces.labels[drawn[seen]], minlength=pieces.count)
        skin = shown >= max(min(_SKIN_SHARE * shown.sum(), shown.max()), 1)
    return np.asarray(np.where(pieces.overrides == UNSAID, skin, pieces.overrides == CODE[Role.SKIN]))


def scraps(mesh: Mesh, pieces: Pieces, skin: Flags) -> Flags:
    """(P,) small loose pieces of a scan. What has quads, or a group or material of its own, was put there."""
    small = ~skin & (pieces.overrides == UNSAID)
    if not small.any():
        return np.zeros(pieces.count, bool)
    owner = np.zeros(len(pieces.vertices), np.int64)
    owner[pieces.triangles] = pieces.labels[:, None]
    others = owner[pieces.triangles].ravel()
    meets = np.flatnonzero(others != np.repeat(pieces.labels, 3))
    clumps = label_connected(pieces.labels[meets // 3], others[meets], pieces.count)
    areas = pieces.areas(small)
    small = np.bincount(clumps, np.where(small, areas, np.inf))[clumps] < _LARGEST_SCRAP
    faces, on_small = mesh.triangle_faces, small[pieces.labels]
    made = mesh.sizes[faces[on_small]] > 3
    for names in (mesh.face_groups, mesh.face_materials):
        made |= np.bincount(names[faces[~on_small]], minlength=names.max() + 1)[names[faces[on_small]]] == 0
    small &= ~np.isin(clumps, clumps[pieces.labels[on_small][made]])
    return np.asarray(small & (areas[small].sum() < _MOST_SCRAPS))


def worn(head: Head, mesh: Mesh, pieces: Pieces, skin: Flags) -> Flags:
    """(P,) the pieces that a scan wears in groups of their own, such as hair, brows and earrings.

    What is under the skin, or covers an eye or the line of the lips, is rebuilt with them and does not count.
    """
    groups = mesh.face_groups[mesh.triangle_faces]
    of_skin = np.bincount(groups, skin[pieces.labels]) > 0
    apart = (np.bincount(pieces.labels, of_skin[groups]) == 0) & (pieces.overrides == UNSAID)
    if not apart.any():
        return np.asarray(apart)
    chosen = apart[pieces.labels]
    owners, centres = pieces.labels[chosen], pieces.vertices[pieces.triangles[chosen]].mean(1)
    middles = [head.scanned[opening.ring(1)].mean(0) for opening in (*head.template.eyes, head.template.mouth)]
    covering = cdist(centres, middles).min(1) < _COVERING
    outside = np.bincount(groups[chosen], np.where(under_skin(head, centres), -1, 1))[groups[chosen]] > 0
    outer, covers = (np.bincount(owners, flags, pieces.count) > 0 for flags in (outside, covering))
    return np.asarray(outer & ~covers)


def under_skin(head: Head, points: Floats) -> Flags:
    """(N,) which of (N, 3) points lie behind the fitted face, as eyeballs and teeth do."""
    depth = head.outer_skin.depth(points)[0]
    return np.asarray((depth > _UNDER[0]) & (depth < _UNDER[1]) & (np.abs(points[:, 0]) < _HALF_FACE))


def riders(head: Head, pieces: Pieces, skin: Flags, loose: Flags) -> Flags:
    """(P,) those of the `loose` pieces that grow from the face: lashes, brows, beards and tear lines."""
    brow, nose = head.position(Point.LEFT_BROW_MIDDLE)[1], head.position(Point.NOSE_BASE)[1]
    low, high = pieces.bounds
    eyes = head.position(Point.LEFT_EYE_OUTER)[2]
    tried = loose & (high[:, 1] < brow + _ABOVE_BROWS) & (high[:, 2] > eyes - _BEHIND_EYES)
    if not tried.any() or not skin.any():
        return np.zeros(pieces.count, bool)
    on_tried = tried[pieces.labels]
    keys = np.unique(pieces.labels[on_tried, None] * len(pieces.vertices) + pieces.triangles[on_tried])
    owners, points = keys // len(pieces.vertices), pieces.vertices[keys % len(pieces.vertices)]
    distance = Surface(pieces.vertices, pieces.triangles[skin[pieces.labels]], 0.3).closest(points).distance
    fitted = Surface(head.scanned, head.template.control_triangles, 0.5)
    on_face = head.template.face[fitted.triangles[fitted.closest(points).triangle, 0]] > ON_FACE

    def total(flags: Flags) -> Floats:
        return np.asarray(np.bincount(owners, flags, pieces.count), float)

    touches = distance < _TOUCHING
    rooted = total(touches & on_face) > _MOST_ROOTS * total(touches)
    lies_flat = total(distance < _FLAT) > _MOST_VERTICES * total(distance >= 0)
    beard = total(touches & (points[:, 1] < nose + _ABOVE_NOSE_BASE)) > _MOST_ROOTS * total(touches)
    small = ((high - low).max(1) < _LONGEST_LASHES) & (
        total(distance < _STANDING) > _MOST_VERTICES * total(distance >= 0)
    )
    return np.asarray(tried & rooted & (lies_flat | beard | small))
