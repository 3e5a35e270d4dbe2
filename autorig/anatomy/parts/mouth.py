"""Tells the teeth, gums, tongue and cavity in a model's mouth. Lengths are cm."""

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
_GUM = 1.0  # how far gums reach from their teeth
_TONGUE_LENGTH = 6.0


def oral_pieces(head: Head, pieces: Pieces, free: Flags) -> Flags:
    """(P,) those of the `free` pieces that lie behind the lips."""
    lips = head.position(Point.UPPER_LIP_INNER)
    oral = free & pieces.within(lips - (6, 9, 14), lips + np.array([6, 5, 0.6]))
    oral &= (pieces.bounds[1][:, 2] > lips[2] - 8) & (pieces.bounds[1][:, 1] > lips[1] - 3)
    if oral.any():
        chosen = np.flatnonzero(oral[pieces.labels])
        depth = head.outer_skin.depth(pieces.vertices[pieces.triangles[chosen]].mean(1))[0]
        oral &= np.bincount(pieces.labels[chosen], np.where(depth > 0.25, 1, -1), pieces.count) > 0
    return oral


def mouth_roles(head: Head, pieces: Pieces, oral: Flags, lips: Lips | None) -> Integers:
    """(T,) the role codes of the `oral` pieces and of the skin behind the lips; UNSAID elsewhere."""
    line = head.position(Point.UPPER_LIP_INNER) if lips is None else lips.rims.upper[len(lips.rims.upper) // 2]
    low, high = pieces.bounds
    whole = np.where(np.isin(pieces.overrides, (_UPPER, _LOWER, _TONGUE, _CAVITY)), pieces.overrides, UNSAID)
    single = oral & (high - low < _LARGEST_TOOTH).all(1)
    if single.sum() >= 4:
        whole[single] = np.where(_upper_teeth((low + high)[single] / 2, line), _UPPER, _LOWER)
    rest = np.flatnonzero(oral & (whole == UNSAID))
    whole[rest] = _whole_roles(pieces, rest, line, lips)
    roles = whole[pieces.labels]

    teeth = [_teeth(head, pieces, roles == CODE[role], role) for role in (Role.UPPER_TEETH, Role.LOWER_TEETH)]
    for piece in rest[whole[rest] == UNSAID]:
        chosen = pieces.labels == piece
        roles[chosen] = _split(pieces.vertices, pieces.triangles[chosen], *teeth, with_tongue=_TONGUE not in roles)
    roles[np.isin(roles, _bare_gums(pieces, roles, whole, line))] = _CAVITY
    if lips is not None:
        corners = pieces.triangles
        cavity = lips.inside[corners].all(1) & (lips.distance[corners].mean(1) > 0.45) & (roles == UNSAID)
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
    at_bite = (np.abs(points - middle) < (1.2, 0.35, 1.6)).all(1)
    return bool((at_bite & (lips.distance[behind] > rim_distance(lips.rims, points) + 1)).sum() >= 4)


def _bare_gums(pieces: Pieces, roles: Integers, whole: Integers, line: Floats) -> list[int]:
    """The codes of the rows that stop well short of the bite. `whole` has the (P,) roles of pieces that have one.

    One row alone is bare only if it has no piece of its own while the other has.
    """
    upper, lower = (pieces.vertices[pieces.used(roles == row)] for row in (_UPPER, _LOWER))
    if not len(upper) or not len(lower):
        return []
    top, bottom = (row[(row[:, 2] > row[:, 2].max() - 1), 1] - line[1] for row in (upper, lower))
    if top.min() > 0.2 and top.min() - bottom.max() > 0.6:
        return [_UPPER, _LOWER]
    short = {_UPPER: top.min() > 0.3, _LOWER: bottom.max() < -0.2}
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
    return np.asarray(upper if apart > 0.4 else np.full(len(centres), front > line[1] - 0.2))


def _whole_roles(pieces: Pieces, chosen: Integers, line: Floats, lips: Lips | None) -> Integers:
    """The role of each chosen piece that has only one: a row of teeth or gums, a tongue, or a loose cavity."""
    roles, heights = np.full(len(chosen), UNSAID), np.full(len(chosen), np.nan)
    for index, piece in enumerate(chosen):
        points, triangles = pieces.points(piece), pieces.triangles[pieces.labels == piece]
        size, front = np.ptp(points, axis=0), points[points[:, 2] > points[:, 2].max() - 0.8]
        rises = points[points[:, 2] > points[:, 2].max() - 1.5, 1] - line[1]  # deep enough for an overbite
        both_jaws = rises.max() > 0.6 and rises.min() < -0.8
        middle = np.array([line[0], line[1], points[:, 2].max() - min(2, size[2] / 2)])
        filled = np.isfinite(_heights(pieces.vertices, triangles, middle[None])[0])
        if lips is not None and size[1] > 2 and size[2] > 2 and _lines_lips(pieces.vertices, triangles, lips):
            roles[index] = _CAVITY
        elif (
            filled and size[0] < 5 and rises.max() < 1 and front[:, 1].mean() < line[1] + 0.4 and _domed(points, middle)
        ):
            roles[index] = _TONGUE
        elif not both_jaws and points[:, 2].max() > line[2] - 3 and size[0] > 1.5:
            heights[index] = (front[:, 1].min() + front[:, 1].max()) / 2
    rows = np.isfinite(heights)
    if rows.any():
        bite = line[1] - 0.2
        if rows.sum() == 2 and np.ptp(heights[rows]) > 0.5 and np.abs(heights[rows].mean() - bite) < 0.6:
            bite = heights[rows].mean()
        roles[rows] = np.where(heights[rows] > bite, _UPPER, _LOWER)
    return roles


def _domed(points: Floats, middle: Floats) -> bool:
    """Whether a piece is no higher at its edges than along its middle, as a jaw with a floor is."""
    aside = np.abs(points[:, 0] - middle[0]) / max(np.ptp(points[:, 0]) / 2, 1e-6)
    band = np.abs(points[:, 2] - middle[2]) < 1
    inner, outer = points[band & (aside < 0.4), 1], points[band & (aside > 0.6), 1]
    return bool(len(inner) and len(outer) and inner.max() > outer.max() - 0.3)


def _lines_lips(vertices: Floats, triangles: Integers, lips: Lips) -> bool:
    distance = Surface(vertices, triangles, 0.2).closest(lips.rims.upper).distance
    return bool(np.quantile(distance, 0.8) < 0.45)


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
    return np.asarray((radius > arch) & (np.abs(angle) < 1.7))


def _split(vertices: Floats, triangles: Integers, upper: Floats, lower: Floats, *, with_tongue: bool) -> Integers:
    """(N,) roles in a piece that joins both jaws: gums, perhaps a tongue, and the lining between them."""
    used = np.unique(triangles)
    to_upper, to_lower = (quick_tree(row).query(vertices[used])[0] for row in (upper, lower))
    above = used[_outside_arch(vertices[used], upper) & (to_upper < np.minimum(0.6, to_lower - 0.2))]
    below = used[_outside_arch(vertices[used], lower) & (to_lower < np.minimum(0.6, to_upper - 0.2))]
    roles = np.full(len(triangles), _CAVITY)
    lengths = edge_graph(vertices, triangles)
    from_above, from_below = (
        edge_distance(lengths, gums)[triangles] if len(gums) else np.full(triangles.shape, np.inf)
        for gums in (above, below)
    )
    roles[(from_above.mean(1) < 1.5 * _GUM) & (3 * from_above < from_below).all(1)] = _UPPER
    roles[(from_below.mean(1) < 1.5 * _GUM) & (3 * from_below < from_above).all(1)] = _LOWER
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
    front = lower[lower[:, 2] > lower[:, 2].max() - 0.8]
    x, edge, z = np.median(lower[:, 0]), front[:, 1].max(), front[:, 2].max()
    floor = triangles[vertices[triangles, 1].max(1) < edge + 1.5]
    across = np.array([(x + aside, edge, z - back) for back in (2.2, 3) for aside in (-1, 0, 1)])
    heights = _heights(vertices, floor, across).reshape(2, 3)
    middle = heights[:, 1]
    used = np.unique(triangles)
    swollen = (middle > edge - 0.2) | ((middle > edge - 1) & (middle > heights[:, ::2].mean(1) + 0.02))
    if not swollen.all() or not len(gums):
        return np.zeros(len(triangles), bool)
    points = vertices[used]
    on_top = np.abs(_heights(vertices, floor, points) - points[:, 1]) < 0.15
    dome = used[on_top & (np.abs(points[:, 0] - x) < 1.1) & (np.abs(points[:, 2] - z + 2.8) < 1.5)]
    if not len(dome):
        return np.zeros(len(triangles), bool)
    lengths = edge_graph(vertices, triangles)
    tongue = (edge_distance(lengths, dome, 4.5) < edge_distance(lengths, gums)) & (vertices[:, 2] > z - _TONGUE_LENGTH)
    return np.asarray(tongue[triangles].all(1))
