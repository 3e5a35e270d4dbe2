"""The normals that exported files carry: at rest, and how each morph target turns them."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.cores import shared
from autorig.formats.exports.morph_targets import Target
from autorig.mesh.fields import corner_sums
from autorig.mesh.normals import cross, lengths, seam_owners, unit
from autorig.mesh.record import Mesh
from autorig.mesh.topology import touching

Turn = tuple[Integers, Floats]  # the (N,) ascending vertices whose normals turn visibly, and their (N, 3) changes

UNIT = 0.999  # a normal that is shorter had no direction to be scaled along
_UNSEEN = 0.02  # a change of a unit normal, about a degree
_SAMPLED = 2000  # vertices, about, by which targets are compared
_WITHIN, _FILLS = 0.8, 0.35  # the share of a target that lies within its group's largest, and the share that it fills
_MOST_OFFSETS = 800_000  # vertices times targets in one group
_IN_CACHE = 12_000  # triangles times targets


class Normals:
    """Smooth normals, weighted by area and shared by the copies of a vertex along a seam."""

    def __init__(self, mesh: Mesh) -> None:
        self._triangles, self._owners = mesh.triangles, seam_owners(mesh.vertices, mesh.triangles)
        self._places = np.ascontiguousarray(mesh.vertices.T, np.float32)
        areas = _areas(self._places[..., None], mesh.triangles)[..., 0]
        sums = corner_sums(self._owners.take(mesh.triangles), len(mesh.vertices)) @ areas.T
        self._sums = np.ascontiguousarray(sums.T)
        self.rest: Floats = unit(sums).take(self._owners, 0)  # (V, 3)
        self.rest[lengths(self.rest) < UNIT] = (0, 0, 1)  # on polygons without area

    def turns(self, targets: Sequence[Target]) -> list[Turn]:
        """For each target. Those that move the same region are worked out side by side, as looking up is what costs."""
        groups = list(_groups(targets, len(self.rest)))
        found = shared(lambda group: self._turns([targets[index] for index in group]), groups)
        by_index = dict(zip(chain(*groups), chain(*found), strict=True))
        return [by_index[index] for index in range(len(targets))]

    def _turns(self, targets: Sequence[Target]) -> list[Turn]:
        region = np.zeros(len(self.rest), bool)
        for target in targets:
            region[target.vertices] = True
        triangles = self._triangles.compress(touching(self._triangles, region), 0)
        region[triangles] = True
        held, rows = np.flatnonzero(region), np.cumsum(region) - 1
        posed = np.zeros((3, 1 + len(targets), len(held)), np.float32)  # the first is at rest
        for index, target in enumerate(targets, 1):
            own = rows.take(target.vertices)
            for axis, offsets in zip(posed, target.offsets.T, strict=True):
                axis[index][own] = offsets
        posed += self._places.take(held, 1)[:, None]
        areas = _areas(np.ascontiguousarray(posed.transpose(0, 2, 1)), rows.take(triangles))

        region[self._owners.take(held)] = True
        near = np.flatnonzero(region.take(self._owners))
        owners, rows = self._owners.take(near), np.cumsum(region) - 1
        summing = corner_sums(rows.take(self._owners).take(triangles), int(region.sum()))
        sums = np.empty((1 + len(targets), 3, len(near)), np.float32)  # np.stack would keep the targets innermost
        for index, axis in enumerate(areas):
            sums[:, index] = (summing @ axis).take(rows.take(owners), 0).T
        whole, rest = self._sums.take(owners, 1), np.ascontiguousarray(self.rest.take(near, 0).T)

        def turn(growth: Floats) -> Turn:
            changes = whole + growth
            sizes = np.sqrt(np.einsum("an,an->n", changes, changes))
            changes *= 1 / np.maximum(sizes, 1e-30)
            changes -= rest
            seen = np.flatnonzero((np.einsum("an,an->n", changes, changes) > _UNSEEN**2) & (sizes > 1e-12))
            return near.take(seen), changes.take(seen, 1).T

        return [turn(each - sums[0]) for each in sums[1:]]


def _groups(targets: Sequence[Target], count: int) -> Iterator[list[int]]:
    """The indices of targets that move about the same of `count` vertices, largest first."""
    step = count // _SAMPLED + 1
    moves = np.zeros((len(targets), count // step + 1), np.float32)
    for row, target in zip(moves, targets, strict=True):
        row[target.vertices[target.vertices % step == 0] // step] = 1
    overlaps = moves @ moves.T
    left = sorted(range(len(targets)), key=lambda index: -len(targets[index].vertices))
    while left:
        first, *others = left
        least = np.maximum(_WITHIN * overlaps.diagonal(), _FILLS * overlaps[first, first])
        alike = [index for index in others if overlaps[first, index] >= least[index]]
        group = [first, *alike[: _MOST_OFFSETS // (len(targets[first].vertices) + 1)]]
        left = [index for index in others if index not in group]
        yield group


def _areas(places: Floats, triangles: Integers) -> Floats:
    """(3, T, K) normals as long as twice the areas of (T, 3) triangles, in K poses of (3, V, K) places."""
    areas, step = np.empty((3, len(triangles), places.shape[2]), np.float32), _IN_CACHE // places.shape[2] + 1
    for start in range(0, len(triangles), step):
        origin, one, other = (places.take(corner, 1) for corner in triangles[start : start + step].T)
        one -= origin
        other -= origin
        areas[:, start : start + step] = cross(one, other, 0)
    return areas
