"""Closes the holes in a scan's face, through which teeth and the inside of the head would show."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from autorig.anatomy.binding import Binder
from autorig.anatomy.head import Head
from autorig.anatomy.mouth import ON_FACE
from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.cutting import chains
from autorig.mesh.record import Mesh
from autorig.mesh.topology import border_vertices, edge_keys, half_edges

_WIDEST = 4.5  # cm; a wider border is the scan's edge
_NEAR = 1.0  # cm from the fitted face; a border that strays farther is in hair or clothes


def fill_holes(head: Head, mesh: Mesh, copies: Integers, skin: Flags) -> tuple[Mesh, int]:
    """The mesh with a cap on each hole in its (F,) flagged polygons that lies on the face, and how many there were.

    (V,) `copies` welds the vertices. A cap is a ring of quads and a fan, lifted to the fitted template; each of its
    polygons takes the look of the hole's edge beside it.
    """
    triangles = np.flatnonzero(skin[mesh.triangle_faces])
    welded = copies.take(mesh.triangles.take(triangles, 0))
    (starts, ends), on_border = half_edges(welded), border_vertices(welded, len(copies))
    between = np.flatnonzero(on_border[starts] & on_border[ends])
    keys, first, shared = np.unique(edge_keys(starts[between], ends[between]), return_index=True, return_counts=True)
    sides = between[first[shared == 1]]
    keys = keys[shared == 1]
    loops = [
        run[:-1]
        for run in chains(np.c_[ends[sides], starts[sides]])
        if run[0] == run[-1] and len(run) > 3 and np.linalg.norm(np.ptp(mesh.vertices[run], axis=0)) < _WIDEST
    ]
    if not loops:
        return mesh, 0
    binder = Binder(head, head.template.exposed & (head.template.face > ON_FACE))
    caps = []
    for loop in loops:
        if (inner := _inner_vertices(head, binder, mesh.vertices[loop])) is not None:
            own = sides[np.searchsorted(keys, edge_keys(loop, np.roll(loop, -1)))]
            caps.append((loop, inner, triangles[own // 3], mesh.triangle_corners[triangles[own // 3], own % 3]))
    return _capped(mesh, caps) if caps else mesh, len(caps)


def _inner_vertices(head: Head, binder: Binder, border: Floats) -> Floats | None:
    """(N + 1, 3) a ring inside the (N, 3) border and then its centre, or None if it rings no hole in the face."""
    centre = border.mean(0)
    ring = centre + 0.6 * (ndimage.gaussian_filter1d(border, len(border) / 20, axis=0, mode="wrap") - centre)
    points = np.vstack([ring, centre, border])
    ties = binder.ties(points)
    lift = ties.matrix @ head.scanned - points
    corners = head.scanned[head.template.skin.triangles[ties.triangles[len(ring)]]]
    facing = np.cross(border - centre, np.roll(border, -1, axis=0) - centre).sum(0)
    # The border of a loose scrap runs the other way round.
    if ties.distances.max() > _NEAR or facing @ np.cross(corners[1] - corners[0], corners[2] - corners[0]) <= 0:
        return None
    return np.asarray((points + lift - lift[len(ring) + 1 :].mean(0))[: len(ring) + 1])


def _capped(mesh: Mesh, caps: list[tuple[Integers, Floats, Integers, Integers]]) -> Mesh:
    """Each cap is a loop of N vertices, its (N + 1, 3) new ones, and the triangle and a corner beside each edge."""
    corners, sizes, start = [], [], len(mesh.vertices)
    for loop, inner, _, _ in caps:
        ring = start + np.arange(len(loop))
        start += len(inner)
        quads = np.c_[loop, np.roll(loop, -1), np.roll(ring, -1), ring]
        corners.append(np.c_[quads, ring, np.roll(ring, -1), np.full(len(loop), start - 1)].ravel())
        sizes.append(np.tile((4, 3), len(loop)))
    beside = np.repeat(mesh.triangle_faces[np.concatenate([cap[2] for cap in caps])], 2)
    colours = mesh.colours
    if colours is not None:
        rims = [colours[cap[0]] for cap in caps]
        colours = np.vstack([colours, *(np.vstack([(rim + rim.mean(0)) / 2, rim.mean(0)]) for rim in rims)])
    return replace(
        mesh,
        vertices=np.vstack([mesh.vertices, *(cap[1] for cap in caps)]),
        colours=colours,
        corners=np.concatenate([mesh.corners, *corners]),
        sizes=np.concatenate([mesh.sizes, *sizes]),
        corner_uvs=np.r_[mesh.corner_uvs, np.repeat(mesh.corner_uvs[np.concatenate([cap[3] for cap in caps])], 7)],
        face_groups=np.r_[mesh.face_groups, mesh.face_groups[beside]],
        face_materials=np.r_[mesh.face_materials, mesh.face_materials[beside]],
    )
