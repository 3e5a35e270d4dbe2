"""Subdivision and edge loops of all-quad meshes."""

import numpy as np
from scipy import sparse

from autorig.arrays import Integers
from autorig.mesh.topology import edge_keys, half_edges


def subdivide(quads: Integers, count: int, *, smooth: bool) -> tuple[Integers, sparse.csr_array]:
    """Split each of (F, 4) quads over `count` vertices into four, by Catmull and Clark's rules or linearly.

    Gives the (4F, 4) quads, and the matrix from old vertices to new. The old vertices keep their indices.
    """
    starts, ends = half_edges(quads)
    keys, side_edges, shared = np.unique(edge_keys(starts, ends), return_inverse=True, return_counts=True)
    side_faces = np.repeat(np.arange(len(quads)), 4)
    edge_ends = _incidence(np.tile(np.arange(len(keys)), 2), np.r_[keys >> 32, keys & 0xFFFFFFFF], len(keys), count)
    face_corners = _incidence(side_faces, starts, len(quads), count)
    corners, middles, centres = sparse.eye_array(count), edge_ends / 2, face_corners / 4
    if smooth:
        border = (shared == 1).astype(float)
        valence, on_border = edge_ends.sum(0), (edge_ends.T @ border > 0).astype(float)
        inner = _scaled(1 / valence**2, face_corners.T @ centres + 2 * edge_ends.T @ middles)
        inner += sparse.diags_array((valence - 3) / valence)
        along_border = corners / 2 + edge_ends.T @ _scaled(border, middles) / 4
        corners = _scaled(1 - on_border, inner) + _scaled(on_border, along_border)
        beside = _incidence(side_edges, side_faces, len(keys), len(quads)) @ centres
        middles = _scaled((1 + border) / 2, middles) + _scaled((1 - border) / 4, beside)
    after = count + side_edges.reshape(-1, 4)
    centre = count + len(keys) + side_faces.reshape(-1, 4)
    split = np.stack([quads, after, centre, np.roll(after, 1, axis=1)], axis=2).reshape(-1, 4)
    return split, sparse.csr_array(sparse.vstack([corners, middles, centres]))


def _incidence(rows: Integers, columns: Integers, height: int, width: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(height, width))


def _scaled(factors: np.ndarray, matrix: sparse.sparray) -> sparse.sparray:
    return sparse.diags_array(factors) @ matrix


class QuadWalker:
    """Walks along and across the edges of (F, 4) quads."""

    def __init__(self, quads: Integers) -> None:
        self.quads = quads
        starts, ends = half_edges(quads)
        keys = starts.astype(np.int64) << 32 | ends
        self._order = np.argsort(keys)
        self._keys = keys[self._order]

    def _ahead(self, starts: Integers, ends: Integers, steps: int) -> Integers:
        """The vertex `steps` corners on from `starts`, in the quads that run from `starts` to `ends`."""
        found = np.searchsorted(self._keys, np.asarray(starts, np.int64) << 32 | ends).clip(0, len(self._keys) - 1)
        face, corner = np.divmod(self._order[found], 4)
        return np.asarray(self.quads[face, (corner + steps) % 4])

    def loop(self, start: int, through: int, longest: int = 400) -> Integers | None:
        """The closed edge loop from `start` that also passes `through`, if there is one."""
        starts, ends = half_edges(self.quads)
        paths = [starts[starts == start], ends[starts == start]]
        while len(paths) < longest:
            paths.append(self._ahead(self._ahead(paths[-2], paths[-1], 2), paths[-1], 2))
            for closed in np.flatnonzero(paths[-1] == start):
                path = np.array(paths)[:, closed]
                if through in path and len(set(path)) == len(path) - 1:
                    return np.asarray(path[:-1])
        return None

    def rings(self, loop: Integers, count: int) -> Integers:
        """(count, S) the loops on the left of an (S,) loop as seen from outside, nearest first, spoke by spoke."""
        rings = [loop]
        for _ in range(count):
            rings.append(self._ahead(rings[-1], np.roll(rings[-1], -1), 3))
        return np.array(rings[1:])
