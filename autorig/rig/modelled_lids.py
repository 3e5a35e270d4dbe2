"""Draws a model's own lid across its own eyeball, whatever its edge loops are like. Lengths are cm.

The motion is a field in space around the rim, so copies along a seam, tear lines and shells all move alike.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree

from autorig.anatomy.parts_eyes import Rims
from autorig.anatomy.parts_lips import edge_graph, rim_distance
from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.closest import quick_tree, scatter
from autorig.mesh.colour import blend
from autorig.mesh.fields import ease
from autorig.mesh.normals import unit
from autorig.mesh.point import SurfacePoint
from autorig.mesh.topology import vertex_pieces

_REACH = 2.5  # from the rims; nothing farther moves
_CORNER = 0.3  # how far past the bare eyeball the lids still close
_RIM_ROOM, _LID_ROOM = 0.03, 0.16  # between the ball and a moving lid, at its rim and higher up
_LASH_TURN = 0.7  # of the lid's turn about the eyeball
_CELLS = 72  # of the table of an eyeball's radii, in each angle


@dataclass(frozen=True, eq=False)
class _Ball:
    """The front of an eyeball of any shape, as its radius in each direction."""

    centre: Floats
    radii: Floats  # (_CELLS, _CELLS)

    def clearance(self, points: Floats) -> Floats:
        """(N,) how far each point is outside the ball."""
        offsets = points - self.centre
        reach = ndimage.map_coordinates(self.radii, _cells(offsets) - 0.5, order=1, mode="nearest")
        return np.asarray(np.linalg.norm(offsets, axis=1) - reach)

    def lift(self, points: Floats, room: Floats) -> Floats:
        """(N,) how far forward each point must go to be `room` off the ball."""
        lifted = points.copy()
        for _ in range(3):
            offsets = lifted - self.centre
            needed = np.linalg.norm(offsets, axis=1) + np.maximum(room - self.clearance(lifted), 0)
            depth = np.sqrt(np.maximum(needed**2 - (offsets[:, :2] ** 2).sum(1), 0))
            lifted[:, 2] += np.maximum(depth - np.abs(offsets[:, 2]), 0) * (offsets[:, 2] > 0)
        return np.asarray(lifted[:, 2] - points[:, 2])


@dataclass(frozen=True, kw_only=True, eq=False)
class Stage:
    """The N welded vertices around one eye."""

    rows: Integers  # (V,) which of the N each vertex is, or -1
    rest: Floats  # (N, 3)
    skin: Integers  # (T, 3) triangles over the N
    rims: Rims
    ball: _Ball
    upper: Floats  # (N,) 1 for what belongs to the upper lid, 0 for the lower
    roots: Floats  # (N, 3) where a lash grows from; any other vertex is its own root
    lashes: Flags  # (N,)


def lid_stage(
    vertices: Floats, copies: Integers, skin: Integers, riders: Integers, ball: Integers, centre: Floats, rims: Rims
) -> Stage:
    """`skin`, `riders` and `ball` are triangles: of the skin, of what follows it, and of all that turns."""
    skin, riders, rims = copies[skin], copies[riders], _with_corners(rims)
    used = np.unique(np.r_[skin, riders])
    used = used[np.abs(vertices[used] - rims.upper.mean(0)).max(1) < _REACH + rims.width]
    used = used[rim_distance(rims, vertices[used]) < _REACH]
    rows = np.full(len(vertices), -1)
    rows[used] = np.arange(len(used))
    rest, shape = vertices[used], _measured_ball(vertices, ball, centre)
    skin, riders = (rows[triangles][(rows[triangles] >= 0).all(1)] for triangles in (skin, riders))
    level = rims.at(rest[:, 0])
    upper = ease((rest[:, 1] - (level.upper + level.lower)[:, 1] / 2) / np.maximum(level.gap, 0.1), -0.4, 0.4)
    lashes, upper, roots = _lashes(rest, skin, riders, rims, shape, upper)
    return Stage(
        rows=rows[copies], rest=rest, skin=skin, rims=rims, ball=shape, upper=upper, roots=roots, lashes=lashes
    )


def lid_motions(stage: Stage, upper: bool, point: SurfacePoint, gap: float) -> tuple[Floats, Floats]:
    """The (V, 3) offsets with one lid shut and half shut. Its feature point travels `gap` exactly."""
    own, other = (stage.rims.upper, stage.rims.lower)[:: 1 if upper else -1]
    level = stage.rims.at(stage.roots[:, 0])
    travel = (level.lower - level.upper) * (1 if upper else -1) * (0, 1, 1)
    distance = quick_tree(own).query(stage.roots)[0]
    weights = (stage.upper if upper else 1 - stage.upper) * _fade(distance, float(np.abs(own - other)[:, 1].max()))
    travel *= weights[:, None]

    def everywhere(values: Floats) -> Floats:
        return np.asarray(np.r_[values, np.zeros((1, 3))][stage.rows])

    travel[:, 1] *= gap / max(abs(point.of(everywhere(travel))[1]), 0.5 * gap)
    room = _RIM_ROOM + (_LID_ROOM - _RIM_ROOM) * ease(distance, 0.05, 0.4)
    shut, half_shut = (everywhere(_over_ball(stage, share * travel, room, weights)) for share in (1, 0.5))
    return shut, half_shut


def _fade(distance: Floats, opening: float) -> Floats:
    return 1 - ease(distance, 0.12, 0.45 + 0.9 * opening)


def _over_ball(stage: Stage, travel: Floats, room: Floats, weights: Floats) -> Floats:
    """(N, 3) `travel`, with nothing nearer to the ball than it was or than `room`, and the lashes turned."""
    ball, moved = stage.ball, stage.roots + travel
    moving = np.flatnonzero(weights > 0)
    moved[moving, 2] += ball.lift(moved[moving], np.minimum(ball.clearance(stage.roots[moving]), room[moving]))

    # The corners of a large triangle can be clear of the ball while its middle is not.
    triangles = stage.skin[(weights[stage.skin] > 0).any(1)]
    owner, shares = scatter(moved, triangles, 0.1)
    corners = triangles[owner]
    wanted = np.minimum(ball.clearance(blend(stage.roots, corners, shares)), _RIM_ROOM)
    corners, shares, wanted = (each[wanted > 0] for each in (corners, shares, wanted))
    free = ease(weights, 0, 0.2)
    for _ in range(3):
        lifts = np.zeros(len(moved))
        needed = ball.lift(blend(moved, corners, shares), wanted).clip(0, 0.2)
        np.maximum.at(lifts, corners.ravel(), (needed[:, None] * np.minimum(3 * shares, 1)).ravel())
        moved[:, 2] += lifts * free

    offsets, lashes = moved - stage.roots, stage.lashes
    if lashes.any():
        skin = np.unique(stage.skin)
        nearest = skin[quick_tree(stage.rest[skin]).query(stage.roots[lashes])[1]]
        offsets[lashes, 2] = np.maximum(offsets[lashes, 2], offsets[nearest, 2] * ease(weights[lashes], 0, 0.5))
        turn = _LASH_TURN * -offsets[lashes, 1] / np.linalg.norm(stage.roots[lashes] - ball.centre, axis=1)
        _, rise, ahead = (stage.rest - stage.roots)[lashes].T
        offsets[lashes, 1] += rise * (np.cos(turn) - 1) - ahead * np.sin(turn)
        offsets[lashes, 2] += ahead * (np.cos(turn) - 1) + rise * np.sin(turn)
    return np.asarray(offsets)


def _with_corners(rims: Rims) -> Rims:
    """The rims drawn on to meet at each end, over the flesh that hides the ball in a corner."""
    steps = np.linspace(0, 1, 16)[1:, None]
    lids = []
    for rim in (rims.upper, rims.lower):
        first, last = (
            (rims.upper[end] + rims.lower[end]) / 2 + (way * _CORNER, 0, 0) for end, way in ((0, -1), (-1, 1))
        )
        lids.append(np.r_[(rim[0] + steps * (first - rim[0]))[::-1], rim, rim[-1] + steps * (last - rim[-1])])
    return Rims(*lids)


def _cells(offsets: Floats) -> Floats:
    """(2, N) the places of (N, 3) directions in a table of radii."""
    x, y, z = unit(offsets).T
    return np.asarray((np.array([np.arctan2(x, z), np.arcsin(y.clip(-1, 1))]) / np.pi + 0.5) * _CELLS)


def _measured_ball(vertices: Floats, triangles: Integers, centre: Floats) -> _Ball:
    owner, shares = scatter(vertices, triangles, 0.04)
    offsets = blend(vertices, triangles[owner], shares) - centre
    offsets = offsets[offsets[:, 2] > 0]
    radii = np.zeros((_CELLS, _CELLS))
    np.maximum.at(radii, tuple(_cells(offsets).astype(int).clip(0, _CELLS - 1)), np.linalg.norm(offsets, axis=1))
    radii = ndimage.maximum_filter(radii, 3)
    filled = radii[tuple(ndimage.distance_transform_edt(radii == 0, return_distances=False, return_indices=True))]
    return _Ball(centre, ndimage.gaussian_filter(filled, 1))


def _lashes(
    rest: Floats, skin: Integers, riders: Integers, rims: Rims, ball: _Ball, upper: Floats
) -> tuple[Flags, Floats, Floats]:
    """(N,) which vertices are lashes, (N,) `upper` with each lash on the lid that it grows from, and (N, 3) roots.

    An upper lash may hang in front of the lower lid, so its lid is found along the lash itself.
    """
    lashes, upper, roots = np.zeros(len(rest), bool), upper.copy(), rest.copy()
    if not len(riders):
        return lashes, upper, roots
    lashes[riders] = True
    lashes[skin] = False
    pieces, distance = vertex_pieces(riders, len(rest)), rim_distance(rims, rest)
    nearest, highest = np.full(len(rest), np.inf), np.zeros(len(rest))
    np.minimum.at(nearest, pieces, distance)
    lift = np.minimum(ball.clearance(rest), quick_tree(rest[np.unique(skin)]).query(rest)[0])
    np.maximum.at(highest, pieces, lift)
    lashes &= (nearest[pieces] < 0.35) & (highest[pieces] > 0.25)
    if lashes.any():
        starts = np.flatnonzero(lashes & (distance < nearest[pieces] + 0.1))
        votes = np.bincount(pieces[starts], upper[starts], len(rest)) / np.maximum(
            np.bincount(pieces[starts], minlength=len(rest)), 1
        )
        source = dijkstra(edge_graph(rest, riders), indices=starts, min_only=True, return_predecessors=True)[2]
        one_lid = np.abs(votes[pieces] - 0.5) > 0.2
        upper[lashes] = np.where(one_lid, votes[pieces], upper[source.clip(0)])[lashes] > 0.5
        for lid, rim in ((1, rims.upper), (0, rims.lower)):
            chosen = lashes & (upper == lid)
            roots[chosen] = _root_on(quick_tree(rim * (1, 0.5, 0.5)), rim, rest[chosen])
    return lashes, upper, roots


def _root_on(tree: cKDTree, rim: Floats, points: Floats) -> Floats:
    return np.asarray(rim[tree.query(points * (1, 0.5, 0.5))[1]])
