"""A KTH model as a modelled head whose anatomy is told, by its scene and its clusters, instead of recognised.

Lengths are cm.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from autorig.anatomy.head import Head, furnish
from autorig.anatomy.parts.eyes import Globe, Rims, find_lids
from autorig.anatomy.parts.lips import Lips, behind_rims, edge_graph, fitted_lips, rim_distance
from autorig.anatomy.parts.pieces import CODE, UNSAID, find_pieces
from autorig.anatomy.parts.recognition import Anatomy
from autorig.anatomy.subject import Subject
from autorig.arrays import Flags, Floats, Integers
from autorig.fit.scan import Scan
from autorig.fit.warp import rbf_offsets
from autorig.mesh.fields import edge_distance
from autorig.mesh.topology import border_vertices, consistent_winding, distinct_triangles
from autorig.mpeg4.face import INNER_CORNERS, LOWER_RIM, SIDES, UPPER_RIM, Side
from autorig.mpeg4.parts import Role
from autorig.rig.build.kth.model import KthModel
from autorig.rig.build.kth.parts import Parts
from autorig.template.record import Template

_WARPS = ((8.0, 0.03), (2.0, 0.01), (0.5, 1e-3))  # reach and slack: the head's proportions first, then each point
_RIDES = 1.0  # a loose piece that comes so near to the skin follows it, as a brow or a beard does
_MEETS = 0.3  # a loose lining so near to the skin's open edge continues the lips; any other is gums, and rigid
_OFF_THE_LINE = 0.5  # a lining so far above or below the lips is surely the roof or the floor of the mouth
_EYE_WIDTH = 3.0  # of an opening that cannot be seen


def told_subject(model: KthModel, parts: Parts, template: Template) -> Subject:
    mesh, head = model.mesh, _warped_head(model, template)
    triangles = parts.copies[mesh.triangles]
    flipped, sheets = consistent_winding(triangles)
    scan = Scan(
        vertices=mesh.vertices,
        copies=parts.copies,
        triangles=triangles,
        reversed=np.zeros_like(flipped),
        sound=distinct_triangles(triangles),
        sheets=sheets,
        scraps=np.zeros_like(flipped),
        outer=np.flatnonzero(parts.skin[triangles[:, 0]]),
    )
    roles = np.array([CODE[parts.roles.get(group, Role.OTHER)] for group in mesh.groups])
    roles, first, skin = roles[mesh.face_groups[mesh.triangle_faces]], mesh.triangles[:, 0], triangles[scan.outer]
    loose = ~(parts.skin | parts.eyes | parts.tongue)
    lining = parts.pieces_near(mesh.vertices, loose & parts.in_mouth, border_vertices(skin, len(loose)), _MEETS)
    follows = parts.pieces_near(mesh.vertices, loose & ~parts.in_mouth, parts.skin & ~parts.in_mouth, _RIDES)
    loose_lining = (roles == CODE[Role.INNER_MOUTH]) & lining[first]
    roles[(roles == CODE[Role.SKIN]) & loose[first]] = CODE[Role.OTHER]
    roles[(roles == CODE[Role.INNER_MOUTH]) & loose[first] & ~loose_lining] = CODE[Role.UPPER_TEETH]
    roles[(parts.on_jaw & loose & ~follows)[first] & ~loose_lining] = CODE[Role.LOWER_TEETH]
    lips = _with_lining(_told_lips(model, head, skin, parts.copies), mesh.vertices, triangles[loose_lining], parts)
    roles[(roles == CODE[Role.SKIN]) & lips.inside[triangles].all(1)] = CODE[Role.INNER_MOUTH]

    pieces = find_pieces(mesh, scan, np.full(len(roles), UNSAID))
    globes = [_globe(model, side, parts.eyes[first] & (side.sign * mesh.vertices[first, 0] > 0)) for side in SIDES]
    lids = [find_lids(head, side.index, pieces, skin, globes[side.index]) or _usual_lids(model, side) for side in SIDES]
    anatomy = Anatomy(
        face_groups=mesh.face_groups,
        groups=mesh.groups,
        parts=parts.roles,
        follows=follows,
        debris=np.zeros(len(mesh.sizes), bool),
        roles=roles,
        loose_lining=loose_lining,
        globes=(globes[0], globes[1]),
        lids=(lids[0], lids[1]),
        lips=lips,
    )
    return Subject(head=head, source=mesh, scan=scan, anatomy=anatomy, overrides={})


def _warped_head(model: KthModel, template: Template) -> Head:
    """The template, drawn through the clusters. It is not fitted to the surface, which may be far too coarse."""
    at = model.positions
    # The template's lips touch, and a warp of space cannot part them: it goes through the middle of each pair.
    pairs = [(name,) for name in at if name in template.points and name not in (*UPPER_RIM, *LOWER_RIM)]
    places = [*pairs, *zip(UPPER_RIM, LOWER_RIM, strict=True)]
    targets = np.array([np.mean([at[name] for name in place], axis=0) for place in places])
    vertices = template.vertices
    for reach, slack in _WARPS:
        centres = np.array([np.mean([template.position(name, vertices) for name in each], axis=0) for each in places])
        vertices = vertices + rbf_offsets(vertices, centres, targets - centres, reach=reach, slack=slack)
    return furnish(template, vertices, np.zeros(2, bool), template.points, {})


def _globe(model: KthModel, side: Side, triangles: Flags) -> Globe | None:
    """The eyeball of these (T,) triangles, about the user's marker."""
    if not triangles.any():
        return None
    centre = model.markers[side.eye_centre]
    offsets = model.mesh.vertices[model.mesh.triangles[triangles]] - centre
    return Globe(centre, float(np.median(np.linalg.norm(offsets, axis=2))), triangles)


def _usual_lids(model: KthModel, side: Side) -> Rims:
    """Two parabolas through the lid points."""
    at, along = model.positions, np.linspace(-1, 1, 151)
    middle, half = (at[side.upper_lid] + at[side.lower_lid]) / 2, (at[side.upper_lid] - at[side.lower_lid]) / 2
    line, arch = middle + np.outer(along, (_EYE_WIDTH / 2, 0, 0)), np.outer(1 - along**2, half * (0, 1, 1))
    return Rims(line + arch, line - arch)


def _told_lips(model: KthModel, head: Head, skin: Integers, copies: Integers) -> Lips:
    """Each rim runs along the edges of the (N, 3) `skin` triangles, through its clusters, however few they are."""
    vertices, at, fitted = model.mesh.vertices, model.positions, fitted_lips(head, head.scanned)
    lengths = edge_graph(vertices, skin)
    upper, lower = ((INNER_CORNERS[0], *rim, INNER_CORNERS[1]) for rim in (UPPER_RIM, LOWER_RIM))
    from_upper, from_lower = (
        edge_distance(lengths, _way_through(lengths, [copies[model.clusters[name]] for name in rim]))
        for rim in (upper, lower)
    )
    x = np.linspace(fitted.upper[0, 0], fitted.upper[-1, 0], 101)
    level, tops, bottoms = fitted.at(x), *(np.array([at[name] for name in rim]) for rim in (upper, lower))
    told = Rims(tops, bottoms).at(x)
    line, half = (level.upper + level.lower) / 2, (told.upper - told.lower) / 2 * (0, 1, 1)
    below = vertices[:, 1] < np.interp(vertices[:, 0], x, line[:, 1])  # settles what lies beyond the corners
    distance = np.minimum(from_upper, from_lower)
    return Lips(
        rims=Rims(line + half, line - half),
        copies=copies,
        lower=np.where(np.isclose(from_lower, from_upper), below, from_lower < from_upper)[copies],
        distance=distance[copies],
        inside=behind_rims(head, vertices, lengths, distance)[copies],
    )


def _with_lining(lips: Lips, vertices: Floats, lining: Integers, parts: Parts) -> Lips:
    """The lips, continued over the (N, 3) triangles of a loose lining.

    Its edges may cross a line drawn through so few points, so each goes with the roof or the floor that it leads to.
    """
    held, level = np.isin(parts.copies, lining), lips.rims.at(vertices[:, 0])
    height = vertices[:, 1] - (level.upper + level.lower)[:, 1] / 2
    roof, floor = (height > _OFF_THE_LINE) & ~parts.on_jaw, (height < -_OFF_THE_LINE) | parts.on_jaw
    lengths = edge_graph(vertices, lining)
    from_roof, from_floor = (edge_distance(lengths, np.flatnonzero(each))[parts.copies] for each in (roof, floor))
    return replace(
        lips,
        lower=np.where(held, from_floor < from_roof, lips.lower),
        distance=np.where(held, rim_distance(lips.rims, vertices), lips.distance),
        inside=lips.inside | held,
    )


def _way_through(lengths: sparse.csr_array, clusters: list[Integers]) -> Integers:
    """The vertices of the shortest way from each cluster to the next, and those of all clusters but the two ends."""
    way = np.concatenate(clusters[1:-1]).tolist()
    for start, end in pairwise(clusters):
        distance, previous, _ = dijkstra(lengths, indices=start, min_only=True, return_predecessors=True)
        vertex = end[distance[end].argmin()]
        while vertex >= 0:
            way.append(vertex)
            vertex = previous[vertex]
    return np.array(way)
