"""A mesh as the camera sees it: corner weights and smooth normals at places in the picture."""

from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.mesh.normals import cross, sum_at_vertices

_CREASE = 0.25  # a vertex normal with a lower cosine to a triangle's belongs to another sheet


@dataclass(frozen=True, eq=False)
class ProjectedMesh:
    """Everything is in pixels, with x right, y down and z toward the viewer."""

    points: Floats  # (3, V)
    corners: Integers  # (3, T)
    facets: Floats  # (3, T) normals of triangles, each twice as long as its area
    normals: Floats  # (3, V) unit length

    def at(self, triangles: Integers, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """(3, N) corner weights and (3, N) unit normals, facing the viewer, in (N,) triangles at (N,) places."""
        seen = np.zeros(self.corners.shape[1], bool)
        seen[triangles] = True
        used, rows = np.flatnonzero(seen), (np.cumsum(seen) - 1)[triangles]
        corners, facets = self.corners.take(used, 1), self.facets.take(used, 1)

        corner_x, corner_y = self.points[0][corners], self.points[1][corners]
        inverse = 1 / np.where(facets[2] == 0, 1, facets[2])
        x, y = x - corner_x[0][rows], y - corner_y[0][rows]
        edge_x, edge_y = ((each[1:] - each[0]) * inverse for each in (corner_x, corner_y))
        second = x * edge_y[1][rows] - y * edge_x[1][rows]
        third = y * edge_x[0][rows] - x * edge_y[0][rows]
        weights = np.stack([1 - second - third, second, third]).clip(0)
        weights /= weights.sum(0)

        flat, facing = _unit(facets), np.sign(facets[2])
        normals = np.zeros_like(weights)
        for corner, weight in zip(corners, weights, strict=True):
            smooth = self.normals.take(corner, 1)
            agreement = (smooth * flat).sum(0)
            mended = np.where(np.abs(agreement) < _CREASE, flat, smooth * np.sign(agreement))
            normals += (mended * facing).take(rows, 1) * weight
        return weights, _unit(normals)


def smooth_surface(points: Floats, corners: Integers, owners: Integers) -> ProjectedMesh:
    """From (V, 3) projected points and (3, T) corners. A vertex has the normal of its (V,) owner, across seams."""
    columns = np.ascontiguousarray(points.T, np.float32)
    first = columns.take(corners[0], 1)
    one, other = columns.take(corners[1], 1) - first, columns.take(corners[2], 1) - first
    facets = cross(one, other, 0)
    # Halfway between weighting by area and equally, so that a large triangle does not flatten a small fold.
    weighted = (facets / np.sqrt(np.sqrt((facets * facets).sum(0)) + 1e-20)).astype(np.float64)
    sums = np.ascontiguousarray(sum_at_vertices(weighted.T, owners.take(corners).T, len(points)).T)
    return ProjectedMesh(columns, corners, facets, _unit(sums).take(owners, 1).astype(np.float32))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt((vectors * vectors).sum(0) + 1e-30))
