"""Rebuilds a scan's eyes and mouth: cuts each region out, and stitches the fitted template's loops in.

The cut follows a loop of the template through the scan's triangles. A narrow strip of new triangles joins it to the
patch, which ends two loops farther in. Lengths are cm, in the head's frame.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from autorig.anatomy.binding import Binder
from autorig.anatomy.head import Head
from autorig.arrays import Flags, Floats, Integers
from autorig.fit.scan import Scan
from autorig.mesh.closest import quick_tree
from autorig.mesh.cutting import Cut, chains, cut_away, stitch
from autorig.mesh.fields import edge_distance
from autorig.mesh.record import Mesh
from autorig.mesh.topology import edge_keys, half_edges, label_connected, touching
from autorig.template.opening import Opening

_STRIP = 2  # loops between the patch and the cut
_FIN = 20  # a sheet of fewer triangles only sticks out of the surface, and is not stitched to
_NEAR = 1.2  # a vertex farther than this from the template is something else, such as hair or glasses
_FAR = 2.0  # from the cut, beyond which no triangle that it crosses can reach
_SPECK = 0.3  # a region that goes no farther inside the cut is the scan's noise
_BEYOND, _ON_SKIN = 0.5, 1.0  # the template's skin is sampled so far outside the cut, and claims the scan within this
_FEWEST_CLAIMS = 3  # one or two may fall on a cavity by chance


@dataclass(frozen=True, kw_only=True, eq=False)
class Graft:
    mesh: Mesh  # what is left of the input, with the vertices of the cut after its own
    quads: Flags  # which quads of the template are put in
    strip: Integers  # (T, 3) over the vertices of `mesh`, and the template's vertex v as -1 - v
    strip_owners: Integers  # (T,) the opening of each
    faces: tuple[int, ...]  # for each opening, a polygon of the input beside it
    joined: tuple[float, ...]  # for each opening, the share of its patch's border that meets the input


def graft(head: Head, mesh: Mesh, scan: Scan, skin: Flags, dropped: Flags, openings: Sequence[Opening]) -> Graft:
    """Replace these openings in the (F,) `skin` polygons of the input, which is wound outward; omit the `dropped`."""
    template = head.template
    distances = np.array([_from_cut(head, opening) for opening in openings]).reshape(-1, len(head.scanned))
    field, owners = _field(head, mesh, scan, skin, distances)
    cut = cut_away(mesh, field, scan.copies, skin, dropped)
    cut = replace(cut, mesh=cut.mesh.moved(np.vstack([mesh.vertices, _on_curve(cut, scan)])))
    inner_ends = np.where(field[cut.edges[:, 0]] < 0, *cut.edges.T)
    segment_owners = owners[inner_ends[cut.segments[:, 0] - len(mesh.vertices)]]

    sheet_sizes = np.bincount(scan.sheets)[scan.sheets]
    segment_owners[sheet_sizes[np.searchsorted(mesh.triangle_faces, cut.segment_faces)] < _FIN] = -1

    quads = np.zeros(len(template.quads), bool)
    strips, faces, joined = [], [], []
    for index, opening in enumerate(openings):
        patch = (opening.levels[template.quads] <= opening.ring_levels[-1 - _STRIP]).all(1)
        quads |= patch
        loop = _anticlockwise(opening.rings[-1 - _STRIP], template.quads[patch])
        runs = _surrounding(chains(cut.segments[segment_owners == index]), cut.mesh.vertices, head.scanned[loop])
        strip = np.vstack(
            [np.zeros((0, 3), int), *(stitch(cut.mesh.vertices, run, head.scanned[loop]) for run in runs)]
        )
        strip[strip < 0] = -1 - loop[-1 - strip[strip < 0]]
        strips.append(strip)
        beside = cut.segment_faces[segment_owners == index]
        faces.append(int(np.sort(beside)[len(beside) // 2]) if len(beside) else int(skin.argmax()))
        joined.append(float(((strip < 0).sum(1) == 2).sum() / len(loop)))
    return Graft(
        mesh=cut.mesh,
        quads=quads,
        strip=np.vstack([np.zeros((0, 3), int), *strips]),
        strip_owners=np.repeat(np.arange(len(strips)), [len(strip) for strip in strips]),
        faces=tuple(faces),
        joined=tuple(joined),
    )


def _from_cut(head: Head, opening: Opening) -> Floats:
    """(V,) the edge distance from an opening's last loop, negative inside it."""
    distance = edge_distance(head.template.lengths, opening.rings[-1], _FAR).clip(0, _FAR)
    return np.where(opening.levels < opening.ring_levels[-1], -distance, distance)


def _field(head: Head, mesh: Mesh, scan: Scan, skin: Flags, distances: Floats) -> tuple[Floats, Integers]:
    """For the input's vertices: the distance from the cut, negative where they go, and the nearest opening."""
    field, owners = np.full(len(mesh.vertices), _FAR), np.zeros(len(mesh.vertices), np.int64)
    if not len(distances):
        return field, owners
    on_template = distances.min(0)
    triangles = scan.triangles.compress(skin[mesh.triangle_faces] & scan.sound, 0)
    region = head.scanned[(on_template < 0) & ~head.template.lining][::3]
    boxed = (np.abs(mesh.vertices - region.mean(0)) < np.ptp(region, axis=0) + _FAR).all(1)
    boxed[boxed] = np.isfinite(quick_tree(region).query(mesh.vertices[boxed], distance_upper_bound=_NEAR)[0])
    near = np.flatnonzero(np.bincount(triangles.compress(touching(triangles, boxed), 0).ravel()))
    ties = Binder(head, (on_template < _FAR) & ~head.template.lining).ties(mesh.vertices[near])
    values = ties.matrix @ distances.T
    field[near], owners[near] = np.where(ties.distances < _NEAR, values.min(1), 1), values.argmin(1)
    field[np.abs(field) < 1e-6] = 1e-6  # the cut passes through no vertex

    # Specks that dip below zero outside a region stay. What the cut would leave loose, such as a cavity, goes.
    starts, ends = half_edges(triangles)
    together = (field < 0).take(starts) == (field < 0).take(ends)
    patches = label_connected(starts.compress(together), ends.compress(together), len(field))
    deepest = np.zeros(patches.max() + 1)
    np.minimum.at(deepest, patches, field)
    speck = (field < 0) & (deepest[patches] > -_SPECK)
    bordering = np.isin(patches, patches[np.r_[starts[~together], ends[~together]]])
    # The skin that stays is what lies on the template's cheeks, nose and forehead.
    skin_beyond = head.scanned[head.template.exposed & (on_template > _BEYOND) & (head.template.face > 0)][::4]
    used = np.flatnonzero(np.bincount(triangles.ravel()))
    gaps, nearest = quick_tree(mesh.vertices.take(used, 0)).query(skin_beyond)
    votes = np.bincount(patches[used[nearest[gaps < _ON_SKIN]]], minlength=len(deepest))
    loose = (field >= 0) & bordering & (votes[patches] < _FEWEST_CLAIMS)
    field = np.where(speck, 0.05, np.where(loose, -1, field))
    return field[scan.copies], owners[scan.copies]


def _on_curve(cut: Cut, scan: Scan) -> Floats:
    """(N, 3) the cut's new vertices, lifted from flat triangles to the smooth surface that they stand for."""
    ends, points = scan.copies[cut.edges], cut.mesh.vertices[len(scan.vertices) :]
    gaps = np.linalg.norm(scan.vertices[ends] - points[:, None], axis=2)[:, ::-1] + 1e-12
    return scan.curved(ends[:, [0, 1, 1]], np.c_[gaps / gaps.sum(1, keepdims=True), np.zeros(len(ends))])


def _anticlockwise(loop: Integers, quads: Integers) -> Integers:
    """The border loop of some quads, in the direction that has them on its left."""
    starts, ends = half_edges(quads)
    side = edge_keys(starts, ends) == edge_keys(loop[:1], loop[1:2])
    return loop if starts[side][0] == loop[0] else loop[::-1]


def _surrounding(runs: list[Integers], vertices: Floats, loop: Floats) -> list[Integers]:
    """The runs that go forward around the (S, 3) loop, longest first, without covering any part of it twice."""
    tree, free, chosen = quick_tree(loop), np.ones(len(loop), bool), []
    spans = [np.unwrap(tree.query(vertices[run])[1], period=len(loop)).round().astype(int)[[0, -1]] for run in runs]
    for run, (first, last) in sorted(zip(runs, spans, strict=True), key=lambda pair: pair[1][0] - pair[1][1]):
        covered = np.arange(first, last) % len(loop)
        if len(covered) and free[covered[1:-1]].all():
            free[covered] = False
            chosen.append(run)
    return chosen
