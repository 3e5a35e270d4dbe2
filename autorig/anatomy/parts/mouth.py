"""Tells the teeth, gums, tongue and cavity in a model's mouth. Lengths are cm.

Heights are taken from `line`, the place where the lips meet in the middle.
"""

import numpy as np

from autorig.anatomy.head import Head
from autorig.anatomy.parts.lips import Lips, edge_graph, rim_distance
from autorig.anatomy.parts.pieces import CODE, UNSAID, Pieces
from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.closest import Surface, quick_tree
from autorig.mesh.fields import edge_distance
from autorig.mesh.visibility import depth_map
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import Point

_UPPER, _LOWER, _TONGUE, _CAVITY = (
    CODE[role] for role in (Role.UPPER_TEETH, Role.LOWER_TEETH, Role.TONGUE, Role.INNER_MOUTH)
)
_LARGEST_TOOTH = np.array([1.8, 3.5, 1.9])  # with its root
_GUM = 1.5  # how far gums reach from their teeth
_FEWEST_TEETH = 4  # fewer pieces of a tooth's size are tongue or gums in bits
_MOUTH = np.array([(-6, -9, -14), (6, 5, 0.6)])  # a box around the lips that holds jaws, tongue and throat
_WITHIN_SIGHT = (-3, -8)  # y and z: a piece that ends lower or farther back is in the neck
_COVERED = 0.25  # under the fitted skin, by more than the fit's error
_LIP_EDGE = 0.45  # from the rims: the lip's own skin ends here, and a cavity starts no farther off
_MOST_OF_RIM = 0.8  # that a cavity must follow; it may cut the corners

# Rows of teeth.
_FRONT_TEETH = 0.8  # deep, from a row's foremost vertex: the incisors
_FRONT_GUMS, _OVERBITE = 1.0, 1.5  # the same for their gums, and for both rows at once
_BITE = -0.2  # the height at which rows usually meet
_BITE_SLACK = 0.6  # by which a model's rows may meet higher or lower, or stand apart
_BARE = (0.2, 0.3)  # upper gums without teeth end above this, if the lower are bare too, and if not
_TOOTH_STEP, _ROW_STEP = 0.4, 0.5  # in height between the centres of teeth, and of whole rows, in different jaws
_BOTH_JAWS = (-0.8, 0.6)  # one row never reaches both these heights
_ROW_WIDTH, _ROW_BACK = 1.5, 3.0  # a narrower piece, or one farther behind the lips, is no row
_AT_BITE = (1.2, 0.35, 1.6)  # x, y and z from `line`: where the edges of the incisors are
_MOULDED = 1.0  # the way along the skin to a moulded tooth, over the gum, is so much longer than the straight one
_ARCH_END = 1.7  # radians from the front: the last molars
_ON_TEETH, _CLEARLY = 0.6, 0.2  # a gum is so near its own row, and so much nearer than to the other
_OWN_JAW = 3  # times nearer to one jaw's gums than to the other's: the rest must be free to stretch
_SMALLEST_CAVITY = 2.0  # high and deep; less is a strip behind the lips

# The tongue.
_TONGUE_LENGTH, _TONGUE_WIDTH = 6.0, 5.0  # at most; a wider piece is a jaw
_TONGUE_TOP, _TIP_TOP = 1.0, 0.4  # the greatest heights of its front and its tip; a palate is higher
_MIDDLE, _EDGES = 0.4, 0.6  # of its half width: the strips whose heights tell a dome from a bowl
_BAND, _GROOVE = 1.0, 0.3  # those strips' half length, and how far a tongue may dip along its middle
_FLOOR = 1.5  # above the lower teeth's edge; what is higher is the palate
_LEVEL, _SUNK, _BULGE = 0.2, 1.0, 0.02  # under that edge: a tongue surely, or if it bulges by more than noise
_BEHIND_TEETH = 0.6  # the upper teeth's front: a tongue ends farther back, to leave room for the lower
_FEWEST_FREE = 8  # vertices of a swelling that are not on its edge; with fewer it cannot move
_ON_TOP = 0.15  # from the topmost surface: a pixel and a half
_DOME, _DOME_BACK = (1.1, 1.5), 2.8  # the half width and length of what is surely tongue, so far behind the teeth


def foremost(points: Floats, depth: float = _FRONT_TEETH) -> Floats:
    """Those of (N, 3) points that are within `depth` of the one farthest forward."""
    return np.asarray(points[points[:, 2] > points[:, 2].max() - depth])


def oral_pieces(head: Head, pieces: Pieces, free: Flags) -> Flags:
    """(P,) those of the `free` pieces that lie behind the lips."""
    lips = head.position(Point.UPPER_LIP_INNER)
    oral = free & pieces.within(*(lips + _MOUTH))
    oral &= (pieces.bounds[1][:, 1:] > lips[1:] + _WITHIN_SIGHT).all(1)
    if oral.any():
        chosen = np.flatnonzero(oral[pieces.labels])
        depth = head.outer_skin.depth(pieces.vertices[pieces.triangles[chosen]].mean(1))[0]
        oral &= np.bincount(pieces.labels[chosen], np.where(depth > _COVERED, 1, -1), pieces.count) > 0
    return oral


def mouth_roles(head: Head, pieces: Pieces, oral: Flags, lips: Lips | None) -> Integers:
    """(T,) the role codes of the `oral` pieces and of the skin behind the lips; UNSAID elsewhere."""
    line = head.position(Point.UPPER_LIP_INNER) if lips is None else lips.rims.upper[len(lips.rims.upper) // 2]
    low, high = pieces.bounds
    whole = np.where(np.isin(pieces.overrides, (_UPPER, _LOWER, _TONGUE, _CAVITY)), pieces.overrides, UNSAID)
    single = oral & (high - low < _LARGEST_TOOTH).all(1)
    if single.sum() >= _FEWEST_TEETH:
        whole[single] = np.where(_upper_teeth((low + high)[single] / 2, line), _UPPER, _LOWER)
    rest = np.flatnonzero(oral & (whole == UNSAID))
    whole[rest] = _whole_roles(pieces, rest, line, lips)
    roles = whole[pieces.labels]

    teeth = [_teeth(head, pieces, roles == CODE[role], role) for role in (Role.UPPER_TEETH, Role.LOWER_TEETH)]
    for piece in rest[whole[rest] == UNSAID]:
        chosen = pieces.labels == piece
        roles[chosen] = _joined_roles(
            pieces.vertices, pieces.triangles[chosen], *teeth, with_tongue=_TONGUE not in roles
        )
    roles[np.isin(roles, _bare_gums(pieces, roles, whole, line))] = _CAVITY
    if lips is not None:
        corners = pieces.triangles
        cavity = lips.inside[corners].all(1) & (lips.distance[corners].mean(1) > _LIP_EDGE) & (roles == UNSAID)
        roles[cavity] = _CAVITY
    # A tongue may be no more than a swelling of the cavity's floor or of the lower gums.
    for floor in (roles == _CAVITY, roles == _LOWER):
        if _TONGUE not in roles and floor.any():
            corners = pieces.triangles[floor]
            used = np.unique(corners)
            around = used[_outside_arch(pieces.vertices[used], teeth[1])]
            roles[np.flatnonzero(floor)[_tongue(pieces.vertices, corners, teeth[1], around)]] = _TONGUE
    return roles


def has_moulded_teeth(pieces: Pieces, lips: Lips) -> bool:
    """Whether the skin goes up behind the upper lip and comes down again to the bite."""
    behind = np.flatnonzero(lips.inside & ~lips.lower)
    points, middle = pieces.vertices[behind], lips.rims.upper[len(lips.rims.upper) // 2]
    at_bite = (np.abs(points - middle) < _AT_BITE).all(1)
    return bool((at_bite & (lips.distance[behind] > rim_distance(lips.rims, points) + _MOULDED)).sum() >= _FEWEST_TEETH)


def _bare_gums(pieces: Pieces, roles: Integers, whole: Integers, line: Floats) -> list[int]:
    """The codes of the rows that stop well short of the bite. `whole` has the (P,) roles of pieces that have one.

    One row alone is bare only if it has no piece of its own while the other has.
    """
    upper, lower = (pieces.vertices[pieces.used(roles == row)] for row in (_UPPER, _LOWER))
    if not len(upper) or not len(lower):
        return []
    top, bottom = (foremost(row, _FRONT_GUMS)[:, 1] - line[1] for row in (upper, lower))
    if top.min() > _BARE[0] and top.min() - bottom.max() > _BITE_SLACK:
        return [_UPPER, _LOWER]
    short = {_UPPER: top.min() > _BARE[1], _LOWER: bottom.max() < _BITE}
    return [
        row for row, other in ((_UPPER, _LOWER), (_LOWER, _UPPER)) if short[row] and row not in whole and other in whole
    ]


def _upper_teeth(centres: Floats, line: Floats) -> Flags:
    """(N,) which of the teeth at (N, 3) centres are above the bite, which may slope."""
    rows = np.c_[np.ones(len(centres)), centres[:, 2] - centres[:, 2].max()]
    front, slope = np.linalg.lstsq(rows, centres[:, 1], rcond=None)[0]
    for _ in range(4):
        heights = centres[:, 1] - slope * rows[:, 1]
        upper = heights > np.mean(np.quantile(heights, (0.1, 0.9)))
        _, slope, apart = np.linalg.lstsq(np.c_[rows, upper], centres[:, 1], rcond=None)[0]
    return np.asarray(upper if apart > _TOOTH_STEP else np.full(len(centres), front > line[1] + _BITE))


def _whole_roles(pieces: Pieces, chosen: Integers, line: Floats, lips: Lips | None) -> Integers:
    """The role of each chosen piece that has only one: a row of teeth or gums, a tongue, or a loose cavity."""
    roles, heights = np.full(len(chosen), UNSAID), np.full(len(chosen), np.nan)
    solid = np.zeros(len(chosen), bool)
    for index, piece in enumerate(chosen):
        points, triangles = pieces.points(piece), pieces.triangles[pieces.labels == piece]
        size, front = np.ptp(points, axis=0), foremost(points)
        rises = foremost(points, _OVERBITE)[:, 1] - line[1]
        both_jaws = rises.min() < _BOTH_JAWS[0] and rises.max() > _BOTH_JAWS[1]
        middle = np.array([line[0], line[1], points[:, 2].max() - min(2, size[2] / 2)])
        filled = np.isfinite(_heights(pieces.vertices, triangles, middle[None])[0])
        low = rises.max() < _TONGUE_TOP and front[:, 1].mean() < line[1] + _TIP_TOP
        solid[index] = filled and _domed(points, middle)
        if lips is not None and size[1:].min() > _SMALLEST_CAVITY and _lines_lips(pieces.vertices, triangles, lips):
            roles[index] = _CAVITY
        elif solid[index] and low and size[0] < _TONGUE_WIDTH:
            roles[index] = _TONGUE
        elif not both_jaws and points[:, 2].max() > line[2] - _ROW_BACK and size[0] > _ROW_WIDTH:
            heights[index] = (front[:, 1].min() + front[:, 1].max()) / 2
    # A tongue that reaches as far forward as the only row of teeth is the lower jaw, with the tongue in it.
    fronts, tongues, rows = pieces.bounds[1][chosen, 2], roles == _TONGUE, np.isfinite(heights)
    if rows.sum() == tongues.sum() == 1 and heights[rows][0] > line[1] + _BITE:
        roles[tongues & (fronts > fronts[rows][0] - _BEHIND_TEETH)] = _LOWER
    if rows.sum() == 3 and not tongues.any():  # a broad or raised tongue lies within two rows, and dips below the bite
        within = rows & solid & (fronts < np.median(fronts[rows]) - _BEHIND_TEETH)
        within &= pieces.bounds[0][chosen, 1] < line[1] + _BOTH_JAWS[0]
        roles[within], rows = _TONGUE, rows & ~within
    if rows.any():
        bite = line[1] + _BITE
        if rows.sum() == 2 and np.ptp(heights[rows]) > _ROW_STEP and np.abs(heights[rows].mean() - bite) < _BITE_SLACK:
            bite = heights[rows].mean()
        roles[rows] = np.where(heights[rows] > bite, _UPPER, _LOWER)
    return roles


def _domed(points: Floats, middle: Floats) -> bool:
    """Whether a piece is no higher at its edges than along its middle, as a jaw with a floor is."""
    aside = np.abs(points[:, 0] - middle[0]) / max(np.ptp(points[:, 0]) / 2, 1e-6)
    band = np.abs(points[:, 2] - middle[2]) < _BAND
    inner, outer = points[band & (aside < _MIDDLE), 1], points[band & (aside > _EDGES), 1]
    return bool(len(inner) and len(outer) and inner.max() > outer.max() - _GROOVE)


def _lines_lips(vertices: Floats, triangles: Integers, lips: Lips) -> bool:
    distance = Surface(vertices, triangles, 0.2).closest(lips.rims.upper).distance
    return bool(np.quantile(distance, _MOST_OF_RIM) < _LIP_EDGE)


def _teeth(head: Head, pieces: Pieces, own: Flags, role: Role) -> Floats:
    """(N, 3) the vertices of one row, or of the generated row where the model has none apart."""
    return np.asarray(pieces.vertices[pieces.used(own)] if own.any() else head.organs[role].mesh.vertices)


def _outside_arch(points: Floats, teeth: Floats) -> Flags:
    """(N,) the points on the cheek's side of a row of teeth, where no tongue can be."""
    hub = np.array([np.median(teeth[:, 0]), teeth[:, 2].max() - 3.5])

    def polar(places: Floats) -> tuple[Floats, Floats]:
        x, z = (places[:, ::2] - hub).T
        return np.arctan2(x, z), np.hypot(x, z)

    angles, radii = polar(teeth)
    bins, members = np.unique(np.rint(angles / 0.25), return_inverse=True)
    angle, radius = polar(points)
    arch = np.interp(angle, 0.25 * bins, np.bincount(members, radii) / np.bincount(members))
    return np.asarray((radius > arch) & (np.abs(angle) < _ARCH_END))


def _joined_roles(
    vertices: Floats, triangles: Integers, upper: Floats, lower: Floats, *, with_tongue: bool
) -> Integers:
    """(N,) roles in a piece that joins both jaws: gums, perhaps a tongue, and the lining between them."""
    used = np.unique(triangles)
    to_upper, to_lower = (quick_tree(row).query(vertices[used])[0] for row in (upper, lower))
    above = used[_outside_arch(vertices[used], upper) & (to_upper < np.minimum(_ON_TEETH, to_lower - _CLEARLY))]
    below = used[_outside_arch(vertices[used], lower) & (to_lower < np.minimum(_ON_TEETH, to_upper - _CLEARLY))]
    roles = np.full(len(triangles), _CAVITY)
    lengths = edge_graph(vertices, triangles)
    from_above, from_below = (
        edge_distance(lengths, gums)[triangles] if len(gums) else np.full(triangles.shape, np.inf)
        for gums in (above, below)
    )
    roles[(from_above.mean(1) < _GUM) & (_OWN_JAW * from_above < from_below).all(1)] = _UPPER
    roles[(from_below.mean(1) < _GUM) & (_OWN_JAW * from_below < from_above).all(1)] = _LOWER
    if with_tongue:
        floor = np.flatnonzero(from_below.mean(1) <= from_above.mean(1))
        roles[floor[_tongue(vertices, triangles[floor], lower, np.r_[above, below])]] = _TONGUE
    return roles


def _heights(vertices: Floats, triangles: Integers, places: Floats) -> Floats:
    """(N,) the height of the topmost triangle over or under each of (N, 3) places, or minus infinity."""
    view = depth_map(vertices, triangles, pitch=90, centre=places.mean(0), half=6, pixel=0.1)
    return np.asarray(places[:, 1] + view.behind(places))


def _tongue(vertices: Floats, triangles: Integers, lower: Floats, gums: Integers) -> Flags:
    """(N,) the triangles of a dome that rises within the lower teeth; none where the floor is a bowl."""
    front = foremost(lower)
    x, edge, z = np.median(lower[:, 0]), front[:, 1].max(), front[:, 2].max()
    floor = triangles[vertices[triangles, 1].max(1) < edge + _FLOOR]
    across = np.array([(x + aside, edge, z - back) for back in (2.2, 3) for aside in (-1, 0, 1)])
    heights = _heights(vertices, floor, across).reshape(2, 3)
    middle = heights[:, 1]
    used = np.unique(triangles)
    swollen = (middle > edge - _LEVEL) | ((middle > edge - _SUNK) & (middle > heights[:, ::2].mean(1) + _BULGE))
    if not swollen.all() or not len(gums):
        return np.zeros(len(triangles), bool)
    points = vertices[used]
    on_top = np.abs(_heights(vertices, floor, points) - points[:, 1]) < _ON_TOP
    dome = used[on_top & (np.abs(points[:, ::2] - (x, z - _DOME_BACK)) < _DOME).all(1)]
    if not len(dome):
        return np.zeros(len(triangles), bool)
    lengths = edge_graph(vertices, triangles)
    tongue = (edge_distance(lengths, dome, 4.5) < edge_distance(lengths, gums)) & (vertices[:, 2] > z - _TONGUE_LENGTH)
    chosen = tongue[triangles].all(1)
    return np.asarray(chosen & (len(np.setdiff1d(triangles[chosen], triangles[~chosen])) >= _FEWEST_FREE))
