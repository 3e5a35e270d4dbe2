"""The morph targets that GLB and USDZ files carry."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import msgspec
import numpy as np

from autorig.arrays import Floats, Integers
from autorig.errors import InputError
from autorig.mesh.normals import dot
from autorig.mpeg4.face import SIDES
from autorig.mpeg4.faps import FAPS_BY_NAME, FULL_VALUE, HEAD_TURNS, FapNumber
from autorig.mpeg4.shapes import ARKIT_SHAPES, AS_SCANNED, EXPRESSIONS, SHAPES, VISEMES
from autorig.rig.record import Rig

TARGET_SETS = {"faps": tuple(FAPS_BY_NAME), "arkit": ARKIT_SHAPES, "visemes": VISEMES, "expressions": EXPRESSIONS}
ALL_SETS = tuple(TARGET_SETS)
CORRECTIVES = "correctives"  # a set of the rig's own naming, for players that apply its rules
_SETS = (*ALL_SETS, CORRECTIVES)
PLAYED_SETS = ("arkit", "visemes")  # what engines and web players look for

_NEGLIGIBLE = 0.001  # cm
# All the turns of a part are posed by its first one's map.
_TURNS_BY = {side.pitch_fap: side.yaw_fap for side in SIDES} | dict.fromkeys(HEAD_TURNS, FapNumber.HEAD_PITCH)


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    vertices: Integers  # (N,) those that move, ascending; N may be 0
    offsets: Floats  # (N, 3) cm at weight 1

    def dense(self, count: int) -> Floats:
        """(count, 3) at every vertex."""
        offsets = np.zeros((count, 3))
        offsets[self.vertices] = self.offsets
        return offsets


def checked_sets(sets: str | Iterable[str]) -> tuple[str, ...]:
    """Keys of TARGET_SETS, from names in any letter case. Commas separate names, and `none` is no set."""
    names = [name.strip().lower() for text in ([sets] if isinstance(sets, str) else sets) for name in text.split(",")]
    for name in names:
        if name not in (*_SETS, "none"):
            raise InputError(f"{name!r} is not a set of targets. Choose from {', '.join(_SETS)}, or none.")
    return tuple(name for name in _SETS if name in names)


def morph_targets(rig: Rig, sets: Collection[str], also: Collection[str] = ()) -> Iterator[Target]:
    """The targets of these sets, and those named in `also`, in one fixed order.

    Weight 1 is a FAP's value 1024. A FAP that moves nothing is left out. A shape never is: players look for its name.
    The user's own shapes go with `arkit` and with `expressions`.
    """
    for key, names in TARGET_SETS.items():
        for name in (name for name in names if key in sets or name in also):
            if key == "faps":
                yield from _fap_target(rig, name)
            elif shape := rig.shapes.get(name):
                yield sparse_target(name, shape.vertices, shape.offsets)
            else:
                yield Target(name, np.zeros(0, np.int64), np.zeros((0, 3)))
    for name, shape in rig.shapes.items():
        owners = {CORRECTIVES} if shape.rule else {"expressions"} if name == AS_SCANNED else {"expressions", "arkit"}
        if name not in SHAPES and (name in also or not owners.isdisjoint(sets)):
            yield sparse_target(name, shape.vertices, shape.offsets)


def target_extras(rig: Rig, names: list[str]) -> dict[str, object]:
    """What a glTF mesh with these targets says of them."""
    rules = {name: rule for name, rule in rig.poser.rules.items() if name in names}
    return {"targetNames": names} | ({CORRECTIVES: msgspec.to_builtins(rules)} if rules else {})


def sparse_target(name: str, vertices: Integers, offsets: Floats) -> Target:
    """Without offsets under 0.01 mm. A slight target, as of a turn, is played at large weights, and so keeps more."""
    squares = dot(offsets, offsets)
    kept = np.flatnonzero(squares > _NEGLIGIBLE**2 * min(squares.max(initial=0), 1))
    if len(kept) == len(vertices):  # as with most shapes, which are then not held twice
        return Target(name, vertices, offsets)
    return Target(name, vertices[kept], offsets.take(kept, 0))


def _fap_target(rig: Rig, name: str) -> Iterator[Target]:
    fap = FAPS_BY_NAME[name]
    moved = rig.maps[_TURNS_BY.get(fap.number, fap.number)].vertices
    if len(moved):
        moves = rig.poser.from_rest({fap.number: FULL_VALUE}, {}).take(moved, 1)
        target = sparse_target(name, moved, np.stack(list(moves), axis=1))
        if len(target.vertices):
            yield target
