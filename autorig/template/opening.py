"""An eye or the mouth, as the edge loops that ring it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.errors import InputError
from autorig.mesh.quads import QuadWalker
from autorig.mesh.topology import vertex_pieces

BEYOND = 99  # the level of vertices outside the last ring; those inside the first have its negative


@dataclass(frozen=True, kw_only=True, eq=False)
class Opening:
    """Rings are numbered by level: 0 is the rim, where lids or lips meet; the skin is positive, the inside negative.

    Spokes run from the first corner along the upper half to the second corner, and back along the lower half.
    """

    rings: Integers  # (R, S) vertices, from the inside out
    depth: int  # how many rings lie inside the rim
    corner: int  # the spoke of the second corner
    levels: Integers  # (V,)

    def ring(self, level: int) -> Integers:
        return np.asarray(self.rings[self.depth + level])

    @cached_property
    def ring_levels(self) -> Integers:
        """(R,) the level of each ring."""
        return np.arange(len(self.rings)) - self.depth

    @cached_property
    def upper(self) -> Flags:
        """(S,) the spokes of the upper half. The corners belong to neither half."""
        spokes = np.arange(self.rings.shape[1])
        return (spokes > 0) & (spokes < self.corner)

    @cached_property
    def lower(self) -> Flags:
        return np.arange(self.rings.shape[1]) > self.corner

    def halves(self) -> tuple[Integers, Integers]:
        """The spokes of the upper and of the lower half, each from the first corner to the second."""
        return np.arange(self.corner + 1), np.r_[0, np.arange(self.rings.shape[1] - 1, self.corner - 1, -1)]

    def progress(self, vertices: Floats) -> Floats:
        """(S,) how far each spoke is along its half of the rim as seen from above, from 0 to 1."""
        rim, progress = vertices[self.ring(0)], np.zeros(self.rings.shape[1])
        for half in self.halves():
            travelled = np.cumsum(np.linalg.norm(np.diff(rim[half][:, ::2], axis=0), axis=1) + 1e-9)
            progress[half[1:]] = travelled / travelled[-1]
        return progress

    def opposite(self, vertices: Floats, values: Floats) -> Floats:
        """(S, K) for each spoke, the (S, K) per-spoke values at the place that faces it across the opening."""
        progress, facing = self.progress(vertices), np.empty_like(values)
        upper, lower = self.halves()
        for here, there in ((upper, lower), (lower, upper)):
            for column in range(values.shape[1]):
                facing[here, column] = np.interp(progress[here], progress[there], values[there, column])
        return facing


def find_opening(vertices: Floats, walker: QuadWalker, corners: tuple[int, int], inward: int, outward: int) -> Opening:
    """The opening whose rim is the edge loop through two corner vertices, with so many rings on each side."""
    rim = walker.loop(*corners)
    if rim is None:
        raise InputError(f"no edge loop passes through vertices {corners[0]} and {corners[1]}.")
    corner = int(np.flatnonzero(rim == corners[1])[0])
    backward = np.r_[0, np.arange(len(rim) - 1, 0, -1)]
    pieces = vertex_pieces(walker.quads[~np.isin(walker.quads, rim).any(1)], len(vertices))
    inside = pieces != np.bincount(pieces).argmax()
    if inside[walker.rings(rim, 1)].all():
        within, without = walker.rings(rim, inward), walker.rings(rim[backward], outward)[:, backward]
    else:
        within, without = walker.rings(rim[backward], inward)[:, backward], walker.rings(rim, outward)
    rings = np.vstack([within[::-1], rim, without])
    if vertices[rings[-1, :corner], 1].mean() < vertices[rings[-1, corner:], 1].mean():
        rings, corner = rings[:, backward], len(rim) - corner
    levels = np.where(inside, -BEYOND, BEYOND)
    levels[rings] = np.arange(-inward, outward + 1)[:, None]
    return Opening(rings=rings, depth=inward, corner=corner, levels=levels)
