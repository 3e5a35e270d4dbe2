"""One open head: what the user has said about it, the history of that, and the latest rig.

Positions are in the input's coordinates, so they hold still while the rig's own frame shifts from fit to fit.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import chain
from pathlib import Path

import numpy as np

from autorig.anatomy.parts.names import is_split_from
from autorig.arrays import Floats
from autorig.mesh.normals import unit
from autorig.mesh.similarity import scale_of, transform
from autorig.mpeg4.parts import MARKERS, Role
from autorig.mpeg4.points import CORE_POINTS, PIVOT
from autorig.rig.record import DOUBTFUL_BELOW, FitOptions, Position, Rig, Tags
from autorig_gui.head import Head
from autorig_gui.symmetry import Plane
from autorig_gui.vocabulary import HANDLES, INSIDE, title, twin

_FOLLOWED = 0.15  # cm from its pin within which a point counts as there


class State(StrEnum):
    TRANSFERRED = "transferred"
    DOUBTFUL = "doubtful"
    SET = "set by you"


@dataclass(frozen=True)
class Step:
    name: str  # of the edit that led here
    tags: Tags


class Document:
    def __init__(self, head: Head | None, tags: Tags, rig: Rig | None = None, folder: Path | None = None) -> None:
        self.head = head  # without it, a rig can be viewed but not edited
        self.built = rig  # it lags behind the tags while a fit runs, and if one fails
        self.sketch: Rig | None = None  # stands in for it while a fit runs, and is never saved
        self.folder = folder  # where the rig is saved, once that is settled
        self.options = rig.options if rig else FitOptions()  # of every fit
        self.saved = tags
        self.on_edit: Callable[[], None] = lambda: None
        self._steps, self._at = [Step("", tags)], 0

    @property
    def rig(self) -> Rig | None:
        """The one to show."""
        return self.sketch or self.built

    @rig.setter
    def rig(self, rig: Rig | None) -> None:
        self.built, self.sketch = rig, None

    @property
    def tags(self) -> Tags:
        return self._steps[self._at].tags

    @property
    def modified(self) -> bool:
        return self.tags != self.saved

    @property
    def fitted(self) -> bool:
        """Whether the rig is the one that the tags give."""
        return self.built is not None and self.built.tags == self.tags

    @property
    def undo_name(self) -> str:
        """Empty if there is nothing to undo."""
        return self._steps[self._at].name

    @property
    def redo_name(self) -> str:
        return self._steps[self._at + 1].name if self._at + 1 < len(self._steps) else ""

    def undo(self) -> None:
        if self.undo_name:
            self._at -= 1
            self.on_edit()

    def redo(self) -> None:
        if self.redo_name:
            self._at += 1
            self.on_edit()

    def edit(self, name: str, tags: Tags) -> None:
        if self.head is not None and tags != self.tags:
            self._at += 1
            self._steps[self._at :] = [Step(name, tags)]
            self.on_edit()

    def click(self, point: str, position: Floats, *, mirror: bool = False) -> None:
        """Give a landmark, which replaces a pin. Mirroring never moves a twin that was placed before."""
        given = self._with_twin(point, position, mirror and twin(point) not in self.tags.positions)
        points = {name: place for name, place in self.tags.points.items() if name not in given}
        self.edit(
            f"Click {_named(point)}", replace(self.tags, landmarks={**self.tags.landmarks, **given}, points=points)
        )

    def pin(self, handle: str, position: Floats, *, mirror: bool = False) -> None:
        """Say exactly where a feature point or a marker is."""
        given, tags = self._with_twin(handle, position, mirror), self.tags
        if handle in MARKERS:
            tags = replace(tags, markers={**tags.markers, **given})
        else:
            tags = replace(tags, points={**tags.points, **given})
        self.edit(f"Move {_named(handle)}", tags)

    def keep_doubtful(self) -> None:
        """Pin every doubtful point where it is."""
        positions = self.positions()
        kept = {
            name: self._with_twin(name, positions[name], False)[name] for name in self.doubtful() if name in positions
        }
        self.edit("Keep all", replace(self.tags, points={**self.tags.points, **kept}))

    def release(self, handle: str) -> None:
        """Leave the handle to the fit again."""

        def without(positions: Mapping[str, Position]) -> dict[str, Position]:
            return {name: position for name, position in positions.items() if name != handle}

        tags = self.tags
        self.edit(
            f"Release {_named(handle)}",
            replace(
                tags, landmarks=without(tags.landmarks), points=without(tags.points), markers=without(tags.markers)
            ),
        )

    def clear(self) -> None:
        self.edit("Clear all points", replace(self.tags, landmarks={}, points={}, markers={}))

    def swap_sides(self) -> None:
        """Mend clicks that were made with left and right the wrong way round."""
        swapped = {twin(point): position for point, position in self.tags.landmarks.items()}
        self.edit("Swap left and right", replace(self.tags, landmarks=swapped))

    def parts(self) -> tuple[str, ...]:
        """What can be given a role: each group of the input, followed by the parts that the rig has split it into."""
        of_rig = self.rig.mesh.groups if self.rig else ()
        if self.head is None:
            return of_rig
        split = sorted({*of_rig, *self.tags.parts})
        rows = ((group, *(name for name in split if is_split_from(name, group))) for group in self.head.mesh.groups)
        return tuple(dict.fromkeys(chain(*rows, self.tags.parts)))

    def set_role(self, group: str, role: Role | None) -> None:
        """None leaves the role of this part to the fit."""
        parts = {name: given for name, given in self.tags.parts.items() if name != group}
        self.edit("Change a role", replace(self.tags, parts=parts | ({group: role} if role else {})))

    def placed(self) -> dict[str, Floats]:
        """(3,) for each handle that the user has placed."""
        return {handle: np.array(position) for handle, position in self.tags.positions.items()}

    def positions(self, posed: Floats | None = None) -> dict[str, Floats]:
        """(3,) for every handle, at rest or on the rig's (V, 3) pose. An edit shows before its fit is done."""
        rig = self.rig
        if rig is None:
            return self.placed()
        on_rig = {name: rig.position(name, posed) for name in (*rig.points, PIVOT)} | dict(rig.markers)
        positions = dict(zip(on_rig, transform(np.linalg.inv(rig.to_rig), np.array([*on_rig.values()])), strict=True))
        known = rig.tags.positions
        return positions | {name: np.array(new) for name, new in self.tags.positions.items() if known.get(name) != new}

    def misses(self) -> dict[str, float]:
        """cm from each pin to where the rig has it, for those that the rig could not follow."""
        if self.rig is None or not self.fitted:
            return {}
        placed, pins, scale = self.positions(), {**self.tags.points, **self.tags.markers}, scale_of(self.rig.to_rig)
        gaps = {name: scale * float(np.linalg.norm(placed[name] - pins[name])) for name in pins if name in placed}
        return {name: gap for name, gap in gaps.items() if gap > _FOLLOWED}

    def state(self, handle: str) -> State:
        if handle in self.tags.positions:
            return State.SET
        if self.rig is not None and self.rig.confidence.get(handle, 1) < DOUBTFUL_BELOW:
            return State.DOUBTFUL
        return State.TRANSFERRED

    def doubtful(self) -> list[str]:
        return [handle for handle in _BY_IMPORTANCE if self.state(handle) is State.DOUBTFUL]

    def next_doubtful(self, after: str | None) -> str | None:
        """Round and round: the points that the FAPs move, the rest of the skin, and then what is inside the head."""
        start = _BY_IMPORTANCE.index(after) + 1 if after else 0
        if after and self.state(after) is State.TRANSFERRED:
            start = 0
        doubtful = set(self.doubtful())
        return next((name for name in _BY_IMPORTANCE[start:] + _BY_IMPORTANCE[:start] if name in doubtful), None)

    def _with_twin(self, handle: str, position: Floats, mirror: bool) -> dict[str, Position]:
        given = {handle: position}
        if mirror and twin(handle) != handle and self.head and (plane := self._midline()):
            other = plane.reflect(position)
            given[twin(handle)] = other if handle in INSIDE else self.head.surface.closest(other[None], 64).position[0]
        return {name: (float(x), float(y), float(z)) for name, (x, y, z) in given.items()}

    def _midline(self) -> Plane | None:
        if self.rig is None:
            return self.head.symmetry if self.head else None
        to_input = np.linalg.inv(self.rig.to_rig)
        return Plane(to_input[:3, 3], unit(to_input[:3, 0]))


_BY_IMPORTANCE = sorted(HANDLES, key=lambda handle: (handle in INSIDE, handle not in CORE_POINTS))


def _named(handle: str) -> str:
    return title(handle).lower()
