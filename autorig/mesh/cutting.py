"""Cuts a mesh along the zero line of a field, and stitches the cut to another loop."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.closest import quick_tree
from autorig.mesh.record import Mesh
from autorig.mesh.topology import edge_keys

_LEAST_SHARE = 0.06  # of an edge, on each side of a cut; keeps slivers out


@dataclass(frozen=True, kw_only=True, eq=False)
class Cut:
    mesh: Mesh  # the old vertices in their places, then one for each edge that was cut
    edges: Integers  # (N, 2) the old vertices that each new one lies between
    segments: Integers  # (M, 2) the new border, with what was removed on its left as seen from outside
    segment_faces: Integers  # (M,) the old polygon that each segment crosses


def cut_away(mesh: Mesh, field: Floats, copies: Integers, faces: Flags, dropped: Flags) -> Cut:
    """Remove the part of the (F,) flagged `faces` where the (V,) field is negative, and the `dropped` ones whole.

    The polygons that are crossed become triangles and quads, which keep their UVs, colours and materials.
    (V,) `copies` names the vertex that each is welded to, so that both sides of a seam share a new vertex.
    """
    negative = field < 0
    touched = faces & np.logical_or.reduceat(negative[mesh.corners], mesh.starts)
    chosen = np.flatnonzero(touched[mesh.triangle_faces])
    below = negative[mesh.triangles[chosen]]
    counts = below.sum(1)
    whole, crossed = chosen[counts == 0], chosen[(counts == 1) | (counts == 2)]
    below = negative[mesh.triangles[crossed]]
    tip_removed = below.sum(1) == 1
    tip = (below == tip_removed[:, None]).argmax(1)  # the corner that is alone on its side
    corners = np.take_along_axis(mesh.triangle_corners[crossed], (tip[:, None] + np.arange(3)) % 3, axis=1)
    vertices, uvs = mesh.corners[corners], mesh.corner_uvs[corners]

    starts, ends = np.repeat(vertices[:, 0], 2), vertices[:, 1:].ravel()
    shares = (field[starts] / (field[starts] - field[ends])).clip(_LEAST_SHARE, 1 - _LEAST_SHARE)[:, None]
    _, first, made = np.unique(edge_keys(copies[starts], copies[ends]), return_index=True, return_inverse=True)
    made = len(mesh.vertices) + made.reshape(-1, 2)
    mapped = uvs.min(1, keepdims=True, initial=0) >= 0
    made_uvs = np.where(mapped, len(mesh.uvs) + np.arange(len(starts)).reshape(-1, 2), -1)

    def between(values: Floats, start: Integers, end: Integers) -> Floats:
        return np.asarray(values[start] * (1 - shares) + values[end] * shares)

    def pieces(kept: Integers, untouched: Integers, old: Integers, new: Integers) -> Integers:
        quads, triangles = np.c_[new[:, 0], old[:, 1:], new[:, 1]], np.c_[old[:, 0], new]
        return np.concatenate([kept, untouched.ravel(), quads[tip_removed].ravel(), triangles[~tip_removed].ravel()])

    touched |= dropped
    stays = np.repeat(~touched, mesh.sizes)
    parents = np.r_[
        np.flatnonzero(~touched), mesh.triangle_faces[np.r_[whole, crossed[tip_removed], crossed[~tip_removed]]]
    ]
    new_uvs = between(mesh.uvs, np.repeat(uvs[:, 0], 2), uvs[:, 1:].ravel()) if len(mesh.uvs) else mesh.uvs
    remaining = replace(
        mesh,
        vertices=np.vstack([mesh.vertices, between(mesh.vertices, starts, ends)[first]]),
        colours=None if mesh.colours is None else np.vstack([mesh.colours, between(mesh.colours, starts, ends)[first]]),
        uvs=np.vstack([mesh.uvs, new_uvs]),
        corners=pieces(mesh.corners[stays], mesh.triangles[whole], vertices, made),
        corner_uvs=pieces(mesh.corner_uvs[stays], mesh.corner_uvs[mesh.triangle_corners[whole]], uvs, made_uvs),
        sizes=np.r_[mesh.sizes[~touched], np.repeat((3, 4, 3), (len(whole), tip_removed.sum(), (~tip_removed).sum()))],
        face_groups=mesh.face_groups[parents],
        face_materials=mesh.face_materials[parents],
    )
    return Cut(
        mesh=remaining,
        edges=np.c_[starts, ends][first],
        segments=np.where(tip_removed[:, None], made, made[:, ::-1]),
        segment_faces=mesh.triangle_faces[crossed],
    )


def chains(segments: Integers) -> list[Integers]:
    """(M, 2) directed segments joined into runs of vertices. A closed run ends with its first vertex."""
    following = defaultdict(list)
    for start, end in segments.tolist():
        following[start].append(end)
    runs = []
    for start in [*np.setdiff1d(segments[:, 0], segments[:, 1]).tolist(), *following]:
        run = [start]
        while following[run[-1]]:
            run.append(following[run[-1]].pop())
        if len(run) > 1:
            runs.append(np.array(run))
    return runs


def stitch(vertices: Floats, run: Integers, loop: Floats) -> Integers:
    """(T, 3) triangles between a run of a cut and the (S, 3) loop on its left, which goes the same way round.

    Vertex s of the loop is given as -1 - s.
    """
    count, closed = len(loop), run[0] == run[-1]
    nearest = quick_tree(loop).query((vertices[run[:-1]] + vertices[run[1:]]) / 2)[1]
    around = np.unwrap(nearest, period=count).round().astype(np.int64)
    if closed:
        around = around.clip(around[0], around[0] + count)
    apexes = (np.maximum.accumulate(around) + np.minimum.accumulate(around[::-1])[::-1]) // 2
    steps = np.diff(apexes, append=apexes[0] + count if closed else apexes[-1])
    spokes = apexes[0] + np.arange(steps.sum())
    on_run = np.c_[run[:-1], run[1:], -1 - apexes % count]
    on_loop = np.c_[np.repeat(run[1:], steps), -1 - (spokes + 1) % count, -1 - spokes % count]
    return np.vstack([on_run, on_loop])
