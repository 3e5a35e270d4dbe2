"""Draws a model's own lid across its own eyeball, whatever its edge loops are like. Lengths are cm.

The motion is a field in space around the rim, so copies along a seam, tear lines and shells all move alike.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from scipy.sparse.csgraph import dijkstra

from autorig.anatomy.parts.eyes import Rims, eye_view
from autorig.anatomy.parts.lips import edge_graph, rim_distance
from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.closest import quick_tree, scatter
from autorig.mesh.colour import interpolate
from autorig.mesh.easing import smoothstep
from autorig.mesh.normals import unit, vertex_normals
from autorig.mesh.point import SurfacePoint
from autorig.mesh.topology import consistent_winding, distinct_triangles
from autorig.template.ball import CELLS, Eyeball, Push, direction_cells

_REACH = 2.5  # from the rims; nothing farther moves
_CORNER = (0.1, 0.55)  # the least and the most by which lids close past the bare eyeball
_RIM_ROOM, _LID_ROOM = 0.03, 0.16  # between the ball and a moving lid, at its rim and higher up
_KEPT = 0.4  # of any more room than that, so that a thick rim is not pressed flat
_THICKNESS = 0.1  # of a shut lid
_LASH_TURN = 0.5  # of the lid's turn about the eyeball
_ROOTED, _STANDING = 0.45, 0.25  # a lash starts so near to a rim, and stands so far off the skin and the ball
_ALONG_X = np.array([1, 0.5, 0.5])  # lashes fan out, so a root is sought mostly by x
_SPREAD = 1.3  # how far to each side the rim's travel is averaged, for each cm away from it
_GAZE = (19, 7)  # the cells that a cornea sweeps in a usual glance, sideways and up and down
_AT_ROOT = 0.15  # so much farther from the rim than its nearest vertex, a lash is still at its root
_ONE_LID = 0.25  # a card whose vote is nearer than this to a half rings the eye, with lashes of both lids


@dataclass(frozen=True, kw_only=True, eq=False)
class Stage:
    """The N welded vertices around one eye."""

    rows: Integers  # (V,) which of the N each vertex is, or -1
    rest: Floats  # (N, 3)
    skin: Integers  # (T, 3) triangles over the N
    rims: Rims
    ball: Eyeball
    upper: Floats  # (N,) 1 for what belongs to the upper lid, 0 for the lower
    roots: Floats  # (N, 3) where a lash grows from; any other vertex is its own root
    lashes: Flags  # (N,)


def lid_stage(
    vertices: Floats, copies: Integers, rims: Rims, *, skin: Integers, riders: Integers, ball: Integers, centre: Floats
) -> Stage:
    """`skin`, `riders` and `ball` are triangles: of the skin, of what follows it, and of all that turns."""
    skin, riders, rims = copies[skin], copies[riders], _with_corners(rims)
    used = np.unique(np.r_[skin, riders])
    used = used[np.abs(vertices[used] - rims.upper.mean(0)).max(1) < _REACH + rims.width]
    used = used[rim_distance(rims, vertices[used]) < _REACH]
    rows = np.full(len(vertices), -1)
    rows[used] = np.arange(len(used))
    rest, shape = vertices[used], _measured_ball(vertices, ball, centre, rims)
    skin, riders = (rows[triangles][(rows[triangles] >= 0).all(1)] for triangles in (skin, riders))
    level = rims.at(rest[:, 0])
    blur = np.maximum(level.gap, 0.1 + 2 * rim_distance(rims, rest))  # beside a corner the two lids merge
    upper = smoothstep((rest[:, 1] - (level.upper + level.lower)[:, 1] / 2) / blur, -0.4, 0.4)
    bare = Stage(
        rows=rows[copies],
        rest=rest,
        skin=skin,
        rims=rims,
        ball=shape,
        upper=upper,
        roots=rest,
        lashes=np.zeros(len(rest), bool),
    )
    return _with_lashes(bare, riders) if len(riders) else bare


def lid_motions(stage: Stage, point: SurfacePoint, gap: float, *, upper: bool) -> tuple[Floats, Floats]:
    """The (V, 3) offsets with one lid shut and half shut. Its feature point travels `gap` exactly."""
    own, other = (stage.rims.upper, stage.rims.lower)[:: 1 if upper else -1]
    distance = quick_tree(own).query(stage.roots)[0]
    # Away from the rim, and along a lash, the skin takes the mean travel of an ever longer stretch of it.
    spread = _SPREAD * np.maximum(distance - 0.1, 0) + 0.2 * np.linalg.norm(stage.rest - stage.roots, axis=1)
    levels = [stage.rims.at(stage.roots[:, 0] + step * spread) for step in np.linspace(-1, 1, 7)]
    travel = np.mean([level.lower - level.upper for level in levels], axis=0) * (1 if upper else -1) * (0, 1, 1)
    opening = float(np.abs(own - other)[:, 1].max())
    weights = (stage.upper if upper else 1 - stage.upper) * (1 - smoothstep(distance, 0.1, 0.45 + 0.95 * opening))
    travel *= weights[:, None]

    def everywhere(values: Floats) -> Floats:
        return np.asarray(np.r_[values, np.zeros((1, 3))][stage.rows])

    travel[:, 1] *= gap / max(abs(point.of(everywhere(travel))[1]), 0.5 * gap)
    room = _RIM_ROOM + (_LID_ROOM - _RIM_ROOM) * smoothstep(distance, 0.05, 0.4)
    shut, half_shut = (everywhere(_over_ball(stage, share * travel, room, weights)) for share in (1, 0.5))
    return shut, half_shut


def rooted_lashes(stage: Stage) -> Integers:
    """(V,) for a lash, the vertex of the skin at its root; for any other vertex, itself."""
    vertices, skin = np.arange(len(stage.rows)), np.unique(stage.skin)
    staged = np.flatnonzero(stage.rows >= 0)
    first = staged[np.unique(stage.rows[staged], return_index=True)[1]]
    lashes = staged[stage.lashes[stage.rows[staged]]]
    vertices[lashes] = first[skin[quick_tree(stage.rest[skin]).query(stage.roots[stage.rows[lashes]])[1]]]
    return vertices


def _over_ball(stage: Stage, travel: Floats, room: Floats, weights: Floats) -> Floats:
    """(N, 3) `travel`, with nothing nearer to the ball than it was or than `room`, and the lashes turned."""
    ball, moved = stage.ball, stage.roots + travel
    moving = np.flatnonzero(weights > 0)
    assert ball.radii is not None
    swept = replace(ball, radii=ndimage.gaussian_filter(ndimage.maximum_filter(ball.radii, _GAZE), 2))
    bulge = np.maximum(ball.clearance(moved) - swept.clearance(moved), 0) * smoothstep(np.abs(travel[:, 1]), 0, 0.25)
    # The back of a lid only keeps off the ball, or it would come through the front.
    front = smoothstep((vertex_normals(stage.rest, stage.skin) * unit(stage.rest - ball.centre)).sum(1), -0.8, -0.3)
    before, room = ball.clearance(stage.roots), _RIM_ROOM + front * (room - _RIM_ROOM)
    wanted = np.minimum(before, room) + front * (bulge + _KEPT * (before - room).clip(0, 0.3) * weights)
    moved[moving] = ball.push_out(moved[moving], wanted[moving], Push.FORWARD)

    # The corners of a large triangle can be clear of the ball while its middle is not.
    triangles = stage.skin[(weights[stage.skin] > 0).any(1)]
    owner, shares = scatter(moved, triangles, 0.1)
    corners = triangles[owner]
    least = np.minimum(ball.clearance(interpolate(stage.roots, corners, shares)), _RIM_ROOM)
    corners, shares, least = corners[least > 0], shares[least > 0], least[least > 0]
    free = smoothstep(weights, 0, 0.2)
    for _ in range(3):
        lifts, places = np.zeros(len(moved)), interpolate(moved, corners, shares)
        needed = (ball.push_out(places, least, Push.FORWARD) - places)[:, 2].clip(0, 0.2)
        np.maximum.at(lifts, corners.ravel(), (needed[:, None] * np.minimum(3 * shares, 1)).ravel())
        moved[:, 2] += lifts * free

    backs = np.flatnonzero((front < 0.5) & (weights > 0))
    view = eye_view(moved, triangles[(front[triangles] > 0.5).all(1)], ball.centre)
    depth = view.behind(moved[backs])
    moved[backs, 2] -= np.where(np.isfinite(depth), _THICKNESS - depth, 0).clip(0, 0.3) * weights[backs]

    offsets, lashes = moved - stage.roots, stage.lashes
    if lashes.any():
        skin = np.unique(stage.skin)
        nearest = skin[quick_tree(stage.rest[skin]).query(stage.roots[lashes])[1]]
        offsets[lashes, 2] = np.maximum(offsets[lashes, 2], offsets[nearest, 2] * smoothstep(weights[lashes], 0, 0.5))
        turn = _LASH_TURN * -offsets[lashes, 1] / np.linalg.norm(stage.roots[lashes] - ball.centre, axis=1)
        _, rise, ahead = (stage.rest - stage.roots)[lashes].T
        offsets[lashes, 1] += rise * (np.cos(turn) - 1) - ahead * np.sin(turn)
        offsets[lashes, 2] += ahead * (np.cos(turn) - 1) + rise * np.sin(turn)
    return np.asarray(offsets)


def _with_corners(rims: Rims) -> Rims:
    """The rims drawn on to where they would meet, over the flesh that hides the ball in a corner."""
    start, end = rims.upper[[0, -1], 0]
    inset = rims.width * np.array([0.1, 0.22])
    beyond = []
    for gaps in (rims.at(start + inset).gap, rims.at(end - inset).gap):
        slope = max((gaps[1] - gaps[0]) / (inset[1] - inset[0]), 1e-3)
        beyond.append(np.clip(gaps[0] / slope - inset[0], *_CORNER))
    x = np.linspace(start - beyond[0], end + beyond[1], len(rims.upper))
    drawn = rims.at(x)
    upper, lower = drawn.upper.copy(), drawn.lower.copy()
    upper[:, 0] = lower[:, 0] = x
    for tip, outside in ((0, x < start), (-1, x > end)):
        height, run = (drawn.upper[tip, 1] + drawn.lower[tip, 1]) / 2, np.abs(x - x[tip])
        near = ~outside & (run < 0.3 * rims.width + _CORNER[1])
        for rim, way in ((upper, 1), (lower, -1)):  # a straight line from the tip, as far as it touches the rim
            slopes = np.where(near, way * (rim[:, 1] - height) / np.maximum(run, 1e-6), -np.inf)
            straight = run < run[slopes.argmax()]
            rim[straight, 1] = height + way * slopes.max() * run[straight]
    return Rims(upper, lower)


def _measured_ball(vertices: Floats, triangles: Integers, centre: Floats, rims: Rims) -> Eyeball:
    """The front of these triangles, or for an empty socket the sphere that touches its rims."""
    radius = float(rim_distance(rims, centre[None])[0])
    if not (vertices[triangles, 2] > centre[2]).any():
        return Eyeball(centre, radius, radii=np.full((CELLS, CELLS), radius))
    owner, shares = scatter(vertices, triangles, 0.04)
    offsets = interpolate(vertices, triangles[owner], shares) - centre
    offsets = offsets[offsets[:, 2] > 0]
    radii, cells = np.zeros((CELLS, CELLS)), direction_cells(offsets).astype(int).clip(0, CELLS - 1)
    np.maximum.at(radii, tuple(cells), np.linalg.norm(offsets, axis=1))
    radii = ndimage.maximum_filter(radii, 3)
    filled = radii[tuple(ndimage.distance_transform_edt(radii == 0, return_distances=False, return_indices=True))]
    return Eyeball(centre, radius, radii=ndimage.gaussian_filter(filled, 1))


def _with_lashes(stage: Stage, riders: Integers) -> Stage:
    """Those of the `riders` triangles that stand up from a rim become lashes of the lid that they grow from.

    An upper lash may hang in front of the lower lid, so its lid is found along the lash itself.
    """
    rest, rims, upper = stage.rest, stage.rims, stage.upper
    lashes, lids, roots = stage.lashes.copy(), upper.copy(), rest.copy()
    on_skin, distance = np.unique(stage.skin), rim_distance(rims, rest)
    off_skin, off_ball = quick_tree(rest[on_skin]).query(rest)[0], stage.ball.clearance(rest)
    riders = riders[distinct_triangles(riders)]
    sheets = consistent_winding(riders)[1]
    nearest, highest = np.full(sheets.max() + 1, np.inf), np.zeros(sheets.max() + 1)
    np.minimum.at(nearest, sheets, distance[riders].min(1))
    np.maximum.at(highest, sheets, np.minimum(off_skin, off_ball)[riders].max(1))
    standing = ((nearest < _ROOTED) & (highest > _STANDING))[sheets]
    if not standing.any():
        return stage
    cards, sheets = riders[standing], sheets[standing]
    rooted = distance[cards] < nearest[sheets, None] + _AT_ROOT
    votes = np.bincount(sheets, (upper[cards] * rooted).sum(1)) / np.maximum(np.bincount(sheets, rooted.sum(1)), 1)
    source = dijkstra(edge_graph(rest, cards), indices=cards[rooted], min_only=True, return_predecessors=True)[2]
    one_lid = (np.abs(votes - 0.5) > _ONE_LID)[sheets, None]
    lids[cards] = np.where(one_lid, votes[sheets, None], upper[source[cards]]) > 0.5
    lashes[cards] = True
    lashes[on_skin] = False
    for lid, rim in ((1, rims.upper), (0, rims.lower)):
        chosen = lashes & (lids == lid)
        roots[chosen] = rim[quick_tree(rim * _ALONG_X).query(rest[chosen] * _ALONG_X)[1]]
    return replace(stage, lashes=lashes, upper=np.where(lashes, lids, upper), roots=roots)
