"""Turns strokes of the mouse into edits. Places and lengths are the input's own."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from msgspec import structs

from autorig.arrays import Floats
from autorig.mesh.normals import lengths
from autorig.mesh.similarity import scale_of, transform
from autorig.mpeg4.parts import ORGANS
from autorig.rig.build.editing.shapes import reach_of
from autorig.rig.edits import Dab, Move, ShapeEdit, Spot
from autorig.rig.record import Position, Rig, Tags

LEVELS = {"Broad": 4.0, "Medium": 2.0, "Fine": 0.8}  # cm of radius
_MIRROR = np.array([-1, 1, 1])


class Tool(StrEnum):
    NONE = "Look around"
    SCULPT = "Sculpt"
    WEAKEN = "Weaken"
    STRENGTHEN = "Strengthen"
    STILL = "Hold still"


_WEIGHTS = {Tool.WEAKEN: 0.7, Tool.STRENGTHEN: 1.2}


@dataclass(frozen=True)
class Brush:
    tool: Tool
    shape: str
    radius: float  # cm
    mirror: bool

    def posed(self, rig: Rig) -> Floats:
        """(V, 3) the face that it works on."""
        return rig.pose(shapes=rig.poser.uncorrected({self.shape: 1} if self.shape in rig.shapes else {}))

    def stroked(self, tags: Tags, rig: Rig, path: list[Floats]) -> Tags:
        """With a stroke along (3,) places on the posed face. A sculpting stroke takes the first to the last."""
        edit = tags.shapes.get(self.shape, ShapeEdit())
        if self.tool is Tool.SCULPT:
            edit = structs.replace(edit, moves=(*edit.moves, *self._moves(rig, path)))
        else:
            spots = [spot for place in self._spaced(rig, path) for spot, _ in self._spots(rig, place)]
            if self.tool is Tool.STILL:
                return replace(tags, look=structs.replace(tags.look, still=(*tags.look.still, *spots)))
            dabs = (Dab(spot.at, spot.radius, _WEIGHTS[self.tool]) for spot in spots)
            edit = structs.replace(edit, weights=(*edit.weights, *dabs))
        return with_edit(tags, self.shape, edit)

    def preview(self, rig: Rig, path: list[Floats]) -> Floats:
        """(V, 3) the pose while a sculpting stroke goes on."""
        posed = self.posed(rig)
        moves = self._moves(rig, path) if self.tool is Tool.SCULPT else []
        return posed + sum(np.outer(reach_of(rig, each, posed), rig.to_rig[:3, :3] @ each.by) for each in moves)

    def _moves(self, rig: Rig, path: list[Floats]) -> list[Move]:
        by, spots = rig.to_rig[:3, :3] @ (path[-1] - path[0]), self._spots(rig, path[0])
        back = np.linalg.inv(rig.to_rig)[:3, :3]
        return [Move(spot.at, spot.radius, _position(back @ (by * flip))) for spot, flip in spots] if by.any() else []

    def _spaced(self, rig: Rig, path: list[Floats]) -> list[Floats]:
        kept = [path[0]]
        for place in path:
            if lengths(place - kept[-1]) * scale_of(rig.to_rig) > self.radius / 2:
                kept.append(place)
        return kept

    def _spots(self, rig: Rig, place: Floats) -> list[tuple[Spot, Floats]]:
        """At the vertex that is there in the pose, and at its mirror image unless that is much the same place."""
        gaps = lengths(self.posed(rig) - transform(rig.to_rig, place))
        rest = rig.vertices[np.where(rig.vertices_in(*ORGANS), np.inf, gaps).argmin()]
        flips = [np.ones(3), _MIRROR][: 1 + (self.mirror and abs(rest[0]) > self.radius / 4)]
        back, radius = np.linalg.inv(rig.to_rig), self.radius / scale_of(rig.to_rig)
        return [(Spot(_position(transform(back, rest * flip)), radius), flip) for flip in flips]


def with_edit(tags: Tags, shape: str, edit: ShapeEdit) -> Tags:
    shapes = {**tags.shapes, shape: edit}
    return replace(tags, shapes={name: each for name, each in shapes.items() if each != ShapeEdit()})


def _position(values: Floats) -> Position:
    x, y, z = values.tolist()
    return x, y, z
