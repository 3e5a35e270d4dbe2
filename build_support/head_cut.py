"""Cuts the head from a quad body at a level neck, and lays its UV islands out on one square."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

_THROAT = (0.0, -18.2, -5.0)  # cm; the edge loop through the vertex nearest to this bounds the head
_LEVEL = -14.0  # cm; that loop is then slid up to this height
_SLID_RINGS = 6


def cut_head(vertices: np.ndarray, quads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of the (F, 4) quads make the head, and its neck as (rings, columns) vertices from the top down."""
    neighbours, sharing = defaultdict(set), defaultdict(set)
    for quad in quads.tolist():
        for first, second in pairwise([*quad, quad[0]]):
            neighbours[first].add(second)
            neighbours[second].add(first)
            sharing[first].update(quad)

    def straight_on(before: int, here: int) -> int:
        (after,) = neighbours[here] - sharing[before]
        return after

    used = np.unique(quads)
    start = int(used[np.linalg.norm(vertices[used] - _THROAT, axis=1).argmin()])
    loop = [start, max(neighbours[start], key=lambda vertex: vertices[vertex, 0])]
    while (after := straight_on(*loop[-2:])) != start:
        loop.append(after)

    above, front = set(loop), {int(used[vertices[used, 1].argmax()])}
    while front:
        above |= front
        front = {neighbour for vertex in front for neighbour in neighbours[vertex]} - above
    rings = [loop, [((neighbours[vertex] & above) - set(loop)).pop() for vertex in loop]]
    while len(rings) <= _SLID_RINGS:
        rings.append([straight_on(*pair) for pair in zip(*rings[-2:], strict=True)])
    return np.isin(quads, list(above)).all(1), np.array(rings[::-1])


def level_neck(values: np.ndarray, vertices: np.ndarray, neck: np.ndarray) -> np.ndarray:
    """Resample (V, K) values along the neck's columns, so that on `vertices` the last ring is level."""
    levelled, steps = values.copy(), np.arange(len(neck))
    for column in neck.T:
        places = np.linspace(0, np.interp(-_LEVEL, -vertices[column, 1], steps), len(neck))
        lower = np.minimum(places.astype(int), len(neck) - 2)
        share = (places - lower)[:, None]
        levelled[column] = values[column[lower]] * (1 - share) + values[column[lower + 1]] * share
    return levelled


def lay_out(vertices: np.ndarray, quads: np.ndarray, uvs: np.ndarray, quad_uvs: np.ndarray) -> np.ndarray:
    """New (U, 2) UVs: the head upright with its face enlarged; the neck, the mouth and the sockets below it."""
    labels = _islands(quad_uvs)
    islands = [labels == label for label in np.unique(labels)]
    head = max(islands, key=np.sum)
    others = sorted((each for each in islands if each is not head), key=lambda each: vertices[quads[each], 1].mean())
    neck, mouth, *sockets = others
    right, left = sorted(sockets, key=lambda each: vertices[quads[each], 0].mean())
    laid = uvs.copy()

    def in_unit_square(island: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = np.unique(quad_uvs[island])
        return rows, (uvs[rows] - uvs[rows].min(0)) / np.ptp(uvs[rows], axis=0)

    rows, square = in_unit_square(head)
    across, up = 2 * square[:, 1] - 1, 1 - square[:, 0]
    across = np.arcsinh(5 * across) / np.arcsinh(5)
    up = np.arcsinh(4 * (up - 0.3))
    laid[rows] = np.c_[0.5 + 0.49 * across, 0.18 + 0.81 * (up - up.min()) / np.ptp(up)]
    for island, (start, end) in (
        (neck, (0.01, 0.6)),
        (mouth, (0.62, 0.79)),
        (right, (0.81, 0.89)),
        (left, (0.91, 0.99)),
    ):
        rows, square = in_unit_square(island)
        laid[rows] = square * (end - start, 0.15) + (start, 0.01)
    return laid


def _islands(quad_uvs: np.ndarray) -> np.ndarray:
    """A label for each quad, shared by the quads of one UV island."""
    labels = np.arange(quad_uvs.max() + 1)
    while True:
        lowest = labels[quad_uvs].min(1)
        if (labels[quad_uvs] == lowest[:, None]).all():
            return lowest
        np.minimum.at(labels, quad_uvs, lowest[:, None])
        labels = labels[labels]
