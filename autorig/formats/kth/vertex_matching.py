"""Finds a model description's vertices in the geometry file, whose exporter may have numbered them differently."""

from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from autorig.arrays import Floats, Integers
from autorig.errors import InputError
from autorig.formats.kth.model_dat import JAW, ModelDescription, cluster_name
from autorig.mesh.normals import area_vectors, sum_at_vertices, unit
from autorig.mesh.record import Mesh

_FARTHEST = 5e-4  # of the mesh's size: a vertex farther than this from its twin is not merely rounded
_MOST_COPIES = 16


def on_mesh(
    description: ModelDescription, mesh: Mesh, path: Path, geometry_path: Path
) -> tuple[dict[str, Integers], Integers]:
    """The feature points' clusters and the JAW set, as vertices that the mesh's polygons use."""
    listed = description.vertices if len(description.vertices) else mesh.vertices
    used = np.flatnonzero(np.bincount(mesh.corners))
    for name, cluster in description.clusters.items():
        if cluster.min() < 0 or cluster.max() >= len(listed):
            raise InputError(
                f"{path}: {cluster_name(name)} names a vertex that is not among 0 to {len(listed) - 1}. "
                "Vertices count from 0."
            )
    tolerance = _FARTHEST * float(np.linalg.norm(np.ptp(mesh.vertices[used], axis=0)))
    if listed.shape == mesh.vertices.shape and np.abs(listed - mesh.vertices).max() <= tolerance:
        twins = np.full(len(listed), -1)
        twins[used] = used
    else:
        twins = _twins(listed, description.triangles, mesh, used, tolerance)
    clusters = {name: np.unique(twins[cluster]) for name, cluster in description.clusters.items()}
    jaw = clusters.pop(JAW, np.zeros(0, np.int64))
    for name, cluster in clusters.items():
        if cluster[0] < 0:
            raise InputError(
                f"{path}: {cluster_name(name)} is not on any group of {geometry_path.name} that the scene shows. "
                "Export both files from the same model, in the same pose, and give each group a geometry node."
            )
    return clusters, jaw[jaw >= 0]


def _twins(listed: Floats, triangles: Integers, mesh: Mesh, used: Integers, tolerance: float) -> Integers:
    """(N,) the mesh's vertex at each listed position, or -1.

    Where several coincide, as on touching lips, the twin is the one whose triangles lie the same way from it.
    Without triangles, the first listed there is the mesh's first there, and so on.
    """
    tree = KDTree(mesh.vertices[used])
    distance, nearest = tree.query(listed, distance_upper_bound=tolerance)
    found = np.flatnonzero(np.isfinite(distance))
    twins = np.full(len(listed), -1)
    if not len(found):
        return twins
    twins[found] = used[nearest[found]]
    rounding = 2 * float(np.quantile(distance[found], 0.99)) + 1e-4 * tolerance
    gaps, candidates = tree.query(listed[found], _MOST_COPIES, distance_upper_bound=tolerance + rounding)
    as_near = gaps <= distance[found, None] + rounding
    shared = np.flatnonzero(as_near[:, 1])
    listed_spread, mesh_spread = _spread(listed, triangles), _spread(mesh.vertices, mesh.triangles)
    seen: dict[int, int] = {}
    for row, vertex in zip(shared, found[shared], strict=True):
        copies = np.sort(used[candidates[row, as_near[row]]])
        if listed_spread[vertex].any():
            twins[vertex] = copies[np.linalg.norm(mesh_spread[copies] - listed_spread[vertex], axis=1).argmin()]
        else:
            rank = seen[copies[0]] = seen.get(copies[0], -1) + 1
            twins[vertex] = copies[rank % len(copies)]
    return twins


def _spread(vertices: Floats, triangles: Integers) -> Floats:
    """(V, 3) the mean direction from each vertex into its triangles, by area. Zero for a vertex without any."""
    areas = np.linalg.norm(area_vectors(vertices, triangles), axis=1, keepdims=True)
    corners = vertices[triangles]
    inward = unit(corners.mean(1, keepdims=True) - corners) * areas[:, None]
    total = np.zeros_like(vertices)
    np.add.at(total, triangles, inward)
    return np.asarray(total / np.maximum(sum_at_vertices(areas, triangles, len(vertices)), 1e-300))
