"""The input as the fit sees it: a cleaned working copy in the template's frame, in cm."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.spatial import cKDTree

from autorig.arrays import Flags, Floats, Integers
from autorig.cores import shared
from autorig.mesh.closest import Scattered, Surface, quick_tree, scatter
from autorig.mesh.colour import interpolate
from autorig.mesh.easing import smoothstep
from autorig.mesh.material import HALF_CLEAR
from autorig.mesh.normals import area_vectors, dot, lengths, unit, vertex_normals
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import scale_of, transform
from autorig.mesh.topology import border_vertices, consistent_winding, distinct_triangles, weld
from autorig.mesh.visibility import DepthMap, depth_map

WELD = 1e-4  # cm; copies along a seam are nearer than this, and lips that touch are not
_FACE_CENTRE, _HEAD_CENTRE = np.array([0, -3.5, 1.0]), np.array([0, -2, -6.0])
_HEAD_RADIUS = 24.0  # cm; what lies farther from the head's centre is no part of the head
_EARS_Z = -5  # cm; what lies behind the front of the ears cannot hide the face
_VIEWED, _DRAWN = 9, 13  # cm from the face's centre: what its views span, and what may reach into the slanted ones
_VIEWS = ((0, 0, 0.05), (45, -35, 0.08), (-45, -35, 0.08))  # yaw, pitch, and a pixel in cm
_OVER_ORGANS = (5.5, 7, 5)  # cm, the radii of the part of the face where an unseen surface is a socket or the mouth
_SMALLEST_PIECE = 4.0  # cm²; lashes and debris are smaller
_LEAST_KEPT = 0.3  # of the area. If less would be left, the skin itself is clear or in small pieces
_ENOUGH_PIXELS = 20  # by which one side of a sheet must lead in the front view; fewer may be a glimpse through a crack
_SHELL_SHARE, _SHELL_AREA = 0.7, 50  # of a sheet, and in cm², facing out or in: a scalp has both, an eyeball neither
_NEAR_BORDER, _ON_BORDER = 0.6, 0.99  # weight of border vertices: where a match may be to a hole's edge, and on it
NORMAL_LENGTH = 0.25  # cm; in matching, normals 60 degrees apart count as much as this distance


@dataclass(frozen=True, eq=False)
class Samples:
    points: Floats  # (N, 3)
    normals: Floats  # (N, 3)
    on_border: Flags  # (N,)
    tree: cKDTree  # of points beside their normals times NORMAL_LENGTH


@dataclass(frozen=True, eq=False)
class Places:
    """N places on the input mesh."""

    triangles: Integers  # (N,) of the input
    weights: Floats  # (N, 3) in the input's own corner order
    distances: Floats  # (N,) cm from the points that were asked for
    normals: Floats  # (N, 3)
    on_border: Flags  # (N,)


@dataclass(frozen=True, kw_only=True, eq=False)
class Scan:
    """Vertices and triangles keep the input's indices."""

    vertices: Floats  # (V, 3)
    copies: Integers  # (V,) the vertex that each is welded to
    triangles: Integers  # (T, 3) over welded vertices, wound anticlockwise from outside
    reversed: Flags  # (T,) those whose winding was repaired
    sound: Flags  # (T,) neither collapsed nor doubled
    sheets: Integers  # (T,) a label for each connected sheet
    scraps: Flags  # (T,) small loose pieces in front of the face: debris, or lashes
    outer: Integers  # the triangles that the template may be matched to
    earlier: "tuple[Scan, Floats] | None" = None  # the scan that this was moved from, and the (4, 4) similarity

    @cached_property
    def normals(self) -> Floats:
        """(V, 3) at welded vertices."""
        return vertex_normals(self.vertices, self.triangles.compress(self.sound, 0))

    @cached_property
    def border(self) -> Flags:
        """(V,) the welded vertices at a hole or at the scan's edge."""
        return border_vertices(self.triangles.compress(self.sound, 0), len(self.vertices))

    @cached_property
    def surface(self) -> Surface:
        """Its triangle indices are into `outer`."""
        return Surface(self.vertices, self.triangles.take(self.outer, 0), self._scattered)

    @cached_property
    def samples(self) -> Samples:
        owner, weights = self._scattered
        corners = self.triangles.take(self.outer[owner], 0)
        points = interpolate(self.vertices, corners, weights)
        cells = np.floor(points / 0.05).astype(np.int64) @ (1 << 40, 1 << 20, 1)
        kept = np.unique(cells, return_index=True)[1]
        points, corners, weights = points.take(kept, 0), corners.take(kept, 0), weights.take(kept, 0)
        normals = self.normals_at(corners, weights)
        tree = quick_tree(np.c_[points, NORMAL_LENGTH * normals])
        return Samples(points, normals, dot(weights, self.border.take(corners).astype(float)) > _NEAR_BORDER, tree)

    def places(self, points: Floats) -> Places:
        """The places on the outer surface that are nearest to (N, 3) points."""
        if self.earlier:  # whose surface is prepared already
            scan, matrix = self.earlier
            places, scale = scan.places(transform(np.linalg.inv(matrix), points)), scale_of(matrix)
            return replace(
                places, distances=places.distances * scale, normals=places.normals @ matrix[:3, :3].T / scale
            )
        found = self.surface.closest(points, candidates=3)
        triangles = self.outer[found.triangle]
        corners = self.triangles[triangles]
        return Places(
            triangles,
            np.where(self.reversed[triangles, None], found.weights[:, ::-1], found.weights),
            found.distance,
            self.normals_at(corners, found.weights),
            dot(found.weights, self.border.take(corners).astype(float)) > _ON_BORDER,
        )

    def moved(self, matrix: Floats) -> "Scan":
        """The same scan under a (4, 4) similarity."""
        return replace(self, vertices=transform(matrix, self.vertices), earlier=(self, matrix))

    def curved(self, corners: Integers, weights: Floats) -> Floats:
        """(N, 3) places in (N, 3) triangles, on the smooth surface through the vertices (Phong tessellation)."""
        flat = interpolate(self.vertices, corners, weights)
        lifted = flat.copy()
        for corner, weight in zip(corners.T, weights.T, strict=True):
            normals = self.normals.take(corner, 0)
            lifted -= (0.5 * weight * dot(flat - self.vertices.take(corner, 0), normals))[:, None] * normals
        return lifted

    def normals_at(self, corners: Integers, weights: Floats) -> Floats:
        return unit(interpolate(self.normals, corners, weights))

    @cached_property
    def _scattered(self) -> Scattered:
        triangles = self.triangles.take(self.outer, 0)
        away = lengths(self.vertices - _FACE_CENTRE).take(triangles[:, 0])
        return scatter(self.vertices, triangles, 0.07 + 0.23 * smoothstep(away, 5.5, 11))


def prepare_scan(mesh: Mesh, vertices: Floats) -> Scan:
    """Weld the mesh at its (V, 3) aligned vertices, wind it by its face, and find its outer surface."""
    copies = weld(vertices, mesh.triangles, WELD)
    triangles = copies.take(mesh.triangles)
    sound = distinct_triangles(triangles)
    flipped, sheets = np.zeros(len(triangles), bool), np.zeros(len(triangles), np.int64)
    flipped[sound], sheets[sound] = consistent_winding(triangles.compress(sound, 0))
    areas = area_vectors(vertices, triangles) * np.where(flipped, -1, 1)[:, None]
    sizes = lengths(areas) * sound
    centres = interpolate(vertices, triangles, np.full((1, 3), 1 / 3))
    opacity = np.array([material.opacity for material in mesh.materials])[mesh.face_materials][mesh.triangle_faces]
    sheet_sizes = np.bincount(sheets, sizes)
    solid = (sizes > 0) & (lengths(centres - _HEAD_CENTRE) < _HEAD_RADIUS)
    for wanted in (opacity > HALF_CLEAR, sheet_sizes[sheets] > _SMALLEST_PIECE):
        if sizes[solid & wanted].sum() > _LEAST_KEPT * sizes[solid].sum():
            solid &= wanted

    from_face = np.where(centres[:, 2] > _EARS_Z, np.abs(centres - _FACE_CENTRE).T.copy().max(0), np.inf)
    in_front = np.flatnonzero(solid & (from_face < _DRAWN))
    look = partial(depth_map, vertices, triangles.take(in_front, 0), centre=_FACE_CENTRE, half=_VIEWED)
    views = shared(lambda way: look(yaw=way[0], pitch=way[1], pixel=way[2]), _VIEWS)
    inside_out = _inside_out(views[0], in_front, areas, centres, sheets, flipped)[sheets]
    flipped ^= inside_out
    normals = unit(areas) * np.where(inside_out, -1, 1)[:, None]
    in_face = np.flatnonzero(solid & (lengths((centres - _FACE_CENTRE) / _OVER_ORGANS) < 1))
    solid[in_face] = np.any([view.sees(centres.take(in_face, 0), normals.take(in_face, 0)) for view in views], axis=0)
    for view in views:
        solid[in_front[view.raster.triangle[view.raster.triangle >= 0]]] = True
    scraps = sound & (sheet_sizes[sheets] <= _SMALLEST_PIECE) & ~solid & (from_face < _VIEWED)
    scraps[scraps] = views[0].behind(centres[scraps]) < 0
    return Scan(
        vertices=vertices,
        copies=copies,
        triangles=np.where(flipped[:, None], triangles[:, ::-1], triangles),
        reversed=flipped & sound,
        sound=sound,
        sheets=sheets,
        scraps=scraps,
        outer=np.flatnonzero(solid),
    )


def _inside_out(
    front: DepthMap, drawn: Integers, areas: Floats, centres: Floats, sheets: Integers, flipped: Flags
) -> Flags:
    """For each sheet: whether it faces inward. The front view decides for those that it sees.

    An unseen shell round the head faces away from its centre. Any other sheet is wound like the face in the file.
    """
    seen = drawn[front.raster.triangle[front.raster.triangle >= 0]]
    count, facing = sheets.max() + 1, np.sign(areas[:, 2][seen])
    votes = np.bincount(sheets[seen], facing, count)
    as_filed = np.bincount(sheets, np.where(flipped, -1, 1), count)
    file_reversed = (facing * np.where(flipped[seen], -1, 1)).sum() < 0
    outward = np.bincount(sheets, dot(areas, unit(centres - _HEAD_CENTRE)), count)
    sizes = np.bincount(sheets, lengths(areas), count)
    shell = np.abs(outward) > np.maximum(_SHELL_SHARE * sizes, _SHELL_AREA)
    unlike_face = (as_filed < 0) ^ file_reversed
    return np.select([np.abs(votes) > _ENOUGH_PIXELS, shell], [votes < 0, outward < 0], unlike_face)
