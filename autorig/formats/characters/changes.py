"""What a rig has done to the character that it was made from, in the character's own coordinates.

V counts the character's vertices, which are the rig's first. A counts those of the added polygons.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.errors import InputError
from autorig.formats.exports.bones import turn_of
from autorig.formats.exports.morph_targets import morph_targets
from autorig.formats.exports.normals import Normals
from autorig.mesh.closest import Surface
from autorig.mesh.colour import interpolate
from autorig.mesh.normals import lengths
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import transform
from autorig.mesh.topology import proper_triangles
from autorig.mpeg4.parts import ORGANS, Role
from autorig.mpeg4.points import Point
from autorig.rig.record import Rig
from autorig.rig.reduction import thinned_faces

KEPT_SHAPES = "The character's own {} shapes that have our names were kept; --replace-shapes takes ours."
_FACE, _HEAD = 1.5, 3.0  # times ES0 from the nose: where polygons may have been rebuilt, and what counts as the head
_UNMOVED = 1e-3  # cm
_UNSEEN, _UNSEEN_TURN = 0.005, 0.04  # cm, and the change of a unit normal, that a target leaves out
_LEAST_ADDED = 5000  # triangles for what is added; a head that has more may get as many as it has


@dataclass(frozen=True, eq=False)
class Motion:
    """One target, over all the rig's vertices."""

    name: str
    offsets: Floats  # (N, 3)
    turns: Floats  # (N, 3) of the normals

    def without_slightest(self, share: float) -> "Motion":
        """Each offset is shortened by this share of the longest, so that no step shows where they end."""
        sizes = np.linalg.norm(self.offsets, axis=1, keepdims=True)
        fading = np.interp(sizes, share * sizes.max() * np.array([1, 3]), (0, 1)) if share else 1
        return replace(self, offsets=self.offsets * fading)


@dataclass(frozen=True, kw_only=True, eq=False)
class Changes:
    rig: Rig
    source: Mesh
    to_source: Floats  # (4, 4) from the rig's coordinates
    kept: Flags  # (F,) the character's polygons that stay
    added: Mesh  # over all the rig's vertices

    @cached_property
    def vertices(self) -> Floats:
        """(N, 3) all the rig's."""
        return transform(self.to_source, self.rig.vertices)

    @cached_property
    def nudges(self) -> Floats:
        """(V, 3) how the character's vertices were moved at rest, as to shut its lips."""
        count = len(self.source.vertices)
        moved = lengths(self.rig.vertices[:count] - transform(self.rig.to_rig, self.source.vertices))
        return np.asarray((self.vertices[:count] - self.source.vertices) * (moved > _UNMOVED)[:, None])

    @cached_property
    def _normals(self) -> Normals:
        return Normals(self.rig.mesh)

    @cached_property
    def normals(self) -> Floats:
        """(N, 3)"""
        return self._normals.rest @ turn_of(self.to_source).T

    @cached_property
    def nose(self) -> int:
        """A vertex of the character's skin that only the head moves."""
        skin = np.flatnonzero(self.rig.vertices_in(Role.SKIN)[: len(self.source.vertices)])
        between = (self.rig.position(Point.LEFT_PUPIL) + self.rig.position(Point.RIGHT_PUPIL)) / 2
        return int(skin[lengths(self.rig.vertices[skin] - between - (0, 0, 1)).argmin()])

    def motions(self, sets: Collection[str]) -> Iterator[Motion]:
        count, targets = len(self.vertices), list(morph_targets(self.rig, sets))
        for target, (turned, changes) in zip(targets, self._normals.turns(targets), strict=True):
            offsets, turns = target.dense(count), np.zeros((count, 3))
            offsets[lengths(offsets) < _UNSEEN * min(np.abs(offsets).max(), 1)] = 0
            turns[turned] = changes * (lengths(changes) > _UNSEEN_TURN)[:, None]
            yield Motion(target.name, offsets @ self.to_source[:3, :3].T, turns @ turn_of(self.to_source).T)

    def tied(self, vertices: Integers, host: Flags) -> "Ties":
        """These (A,) vertices of the rig on the (V,) `host`, the part of the character that has its face."""
        on_skin = np.isin(self.source.triangles[:, 0], np.flatnonzero(host))
        triangles = self.source.triangles[on_skin & _near(self.rig, self.source, _HEAD)[self.source.triangles].any(1)]
        outer = self.rig.vertices_in(Role.OTHER, *ORGANS)[triangles].all(1)
        triangles = triangles[~outer] if not outer.all() else triangles
        found = Surface(self.source.vertices, triangles).closest(self.vertices[vertices], candidates=24)
        corners, weights = triangles[found.triangle], found.weights
        own = vertices < len(host)
        own[own] = host[vertices[own]]
        corners[own], weights[own] = vertices[own, None], (1, 0, 0)
        rigid = self.rig.vertices_in(*ORGANS)[vertices] & ~own
        corners[rigid] = self.nose
        return Ties(corners, weights, rigid)


@dataclass(frozen=True, eq=False)
class Ties:
    """A places on the character, from which added vertices take their joints and the character's own shapes."""

    corners: Integers  # (A, 3)
    weights: Floats  # (A, 3)
    rigid: Flags  # (A,) generated eyeballs, teeth and tongue, which are tied to the nose

    @property
    def nearest(self) -> Integers:
        return np.asarray(self.corners[np.arange(len(self.corners)), self.weights.argmax(1)])

    def carried(self, values: Floats) -> Floats:
        """(A, K) of the character's (V, K) offsets."""
        return np.asarray(interpolate(values, self.corners, self.weights) * ~self.rigid[:, None])


def has_own_vertices(rig: Rig, source: Mesh) -> bool:
    if len(rig.vertices) < len(source.vertices):
        return False
    misses = lengths(rig.vertices[: len(source.vertices)] - transform(rig.to_rig, source.vertices))
    return bool(np.median(misses) < _UNMOVED)


def changes_of(rig: Rig, source: Mesh) -> Changes:
    if not has_own_vertices(rig, source):
        raise InputError("the rig is not made of the character's own vertices. Fit it again with --mesh own.")
    distinct = np.unique(np.sort(np.vstack([source.triangles, rig.triangles]), axis=1), axis=0, return_inverse=True)[
        1
    ].ravel()
    before, after = np.split(distinct, [len(source.triangles)])
    near = np.bincount(source.triangle_faces, _near(rig, source, _FACE)[source.triangles].any(1)) > 0
    proper = proper_triangles(source.triangles)
    kept = ~near | (np.bincount(source.triangle_faces, ~np.isin(before, after) & proper) == 0)
    new = ~np.isin(after, before[kept[source.triangle_faces]])
    triangles = replace(rig, mesh=_triangulated(rig.mesh))
    budget = max(int(_near(rig, source, _HEAD)[source.triangles[:, 0]].sum()), _LEAST_ADDED)
    added = thinned_faces(triangles, new, budget) if new.sum() > budget else triangles.mesh.with_faces(new)
    return Changes(rig=rig, source=source, to_source=np.linalg.inv(rig.to_rig), kept=kept, added=added)


def _near(rig: Rig, source: Mesh, reach: float) -> Flags:
    """(V,) within so many times ES0 of the nose."""
    away = lengths(rig.vertices[: len(source.vertices)] - rig.position(Point.NOSE_TIP))
    return np.asarray(away < reach * rig.fapu["ES0"])


def _triangulated(mesh: Mesh) -> Mesh:
    corners, faces = mesh.triangle_corners.ravel(), mesh.triangle_faces
    return replace(
        mesh,
        corners=mesh.corners[corners],
        corner_uvs=mesh.corner_uvs[corners],
        sizes=np.full(len(faces), 3),
        face_groups=mesh.face_groups[faces],
        face_materials=mesh.face_materials[faces],
    )
