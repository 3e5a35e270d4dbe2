"""Every slider: its plain name, its group and its range. Left and right are the face's own."""

import re
from dataclasses import dataclass
from typing import Literal

from autorig.mpeg4.faps import FAPS, FULL_VALUE, Fap
from autorig.mpeg4.shapes import ARKIT_SHAPES, EXPRESSIONS, SHAPES, VISEMES
from autorig.rig.muscles.names import sided_names
from autorig.rig.muscles.table import MUSCLES, PAIRS
from autorig.rig.record import Rig
from autorig.rig.tints import TINTS


@dataclass(frozen=True, kw_only=True)
class Control:
    kind: Literal["fap", "shape", "muscle"]
    name: str  # as `Rig.pose` takes it
    label: str
    group: str
    hint: str
    low: int = 0
    high: int = 1
    number: int = 0  # of a FAP

    def matches(self, query: str) -> bool:
        """Whether each word is in its names or its group. A number must be the FAP's own."""
        text = f"{self.label} {self.name} {self.group} {self.kind}".casefold()
        words = query.casefold().split()
        return all(word == str(self.number) if word.isdecimal() else word in text for word in words)

    def moves(self, rig: Rig) -> bool:
        """Whether the rig has what this acts on."""
        if self.kind == "fap":
            return len(rig.maps[self.number].vertices) > 0
        return self.name in rig.shapes or self.name in TINTS if self.kind == "shape" else rig.muscles is not None


_FAP_GROUPS = {
    **{2: "Jaw, chin and inner lips", 8: "Outer lips", 3: "Eyes and lids", 4: "Eyebrows", 5: "Cheeks"},
    **{9: "Nose", 6: "Tongue", 7: "Head", 10: "Ears"},
}
_UNITS = {
    "MNS0": "the distance from mouth to nose",
    "MW0": "the mouth's width",
    "IRISD0": "the iris's diameter",
    "ES0": "the distance between the eyes",
    "ENS0": "the distance from eyes to nose",
}
# The FAPs, left before right; what a positive value does; and the range of a lively face.
_FAP_ROWS: tuple[tuple[tuple[int, ...], str, int, int], ...] = (
    ((3,), "Open jaw", 0, 1100),
    ((14,), "Push jaw forward", -200, 500),
    ((15,), "Shift jaw right", -250, 250),
    ((18,), "Push chin up", -300, 300),
    ((4,), "Upper lip down, middle", -500, 400),
    ((8, 9), "Upper lip down, {}", -500, 400),
    ((5,), "Lower lip up, middle", -1300, 400),
    ((10, 11), "Lower lip up, {}", -1100, 400),
    ((6, 7), "Stretch {} corner", -250, 250),
    ((12, 13), "Raise {} corner", -600, 600),
    ((17,), "Push upper lip out", -300, 500),
    ((16,), "Push lower lip out", -300, 500),
    ((51,), "Outer upper lip down, middle", -500, 400),
    ((55, 56), "Outer upper lip down, {}", -500, 400),
    ((52,), "Outer lower lip up, middle", -1300, 400),
    ((57, 58), "Outer lower lip up, {}", -1100, 400),
    ((53, 54), "Stretch outer {} corner", -250, 250),
    ((59, 60), "Raise outer {} corner", -600, 600),
    ((19, 20), "Close {} upper lid", -400, 1200),
    ((21, 22), "Close {} lower lid", -300, 600),
    ((23, 24), "Turn {} eye left", -60_000, 60_000),
    ((25, 26), "Turn {} eye down", -50_000, 50_000),
    ((27, 28), "Push {} eye out", -80, 80),
    ((29, 30), "Widen {} pupil", -200, 400),
    ((31, 32), "Raise {} brow, inner end", -200, 300),
    ((33, 34), "Raise {} brow, middle", -200, 300),
    ((35, 36), "Raise {} brow, outer end", -200, 300),
    ((37, 38), "Draw {} brow in", -100, 150),
    ((39, 40), "Puff {} cheek", -150, 200),
    ((41, 42), "Lift {} cheek", 0, 200),
    ((61, 62), "Flare {} nostril", -80, 120),
    ((63,), "Raise nose tip", -120, 150),
    ((64,), "Bend nose right", -150, 150),
    ((43,), "Shift tongue tip right", -350, 350),
    ((44,), "Raise tongue tip", -500, 800),
    ((45,), "Stick tongue out", -250, 700),
    ((46,), "Raise tongue", -400, 600),
    ((47,), "Roll tongue", 0, 150_000),
    ((48,), "Nod head down", -60_000, 60_000),
    ((49,), "Turn head left", -90_000, 90_000),
    ((50,), "Tilt head right", -50_000, 50_000),
    ((65, 66), "Raise {} ear", -150, 150),
    ((67, 68), "Pull {} ear out", -100, 200),
)
_SHAPE_GROUPS = {"eye": "Eyes", "brow": "Eyebrows", "cheek": "Cheeks"}
_SOUNDS = (
    *("Silence", "p, b, m: map", "f, v: five", "th: thin", "t, d: tide", "k, g: keg", "ch, j, sh: church"),
    *("s, z: size", "n, l: nil", "r: run", "a: father", "e: pen", "i: sit", "o: hot", "u: foot"),
)


def _fap(fap: Fap, label: str, low: int, high: int) -> Control:
    scale = f"{FULL_VALUE} is {_UNITS[fap.unit]}" if fap.unit in _UNITS else "1745 is one degree"
    hint = f"FAP {fap.number}, {fap.name}. {scale}."
    group = _FAP_GROUPS[fap.group]
    return Control(
        kind="fap", name=fap.name, number=fap.number, label=label, group=group, hint=hint, low=low, high=high
    )


def _spaced(name: str) -> str:
    return re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name).capitalize()


def _arkit(name: str) -> Control:
    part = _spaced(name).split()[0]
    group = _SHAPE_GROUPS.get(part.lower(), part)
    return Control(kind="shape", name=name, label=_spaced(name), group=group, hint=f"The ARKit shape {name}.")


def _muscle(name: str, group: str, hint: str) -> Control:
    return Control(kind="muscle", name=name, label=_spaced(name), group=group, hint=f"{name}: {hint}.")


def _library(name: str, label: str, group: str, choice: str) -> Control:
    return Control(kind="shape", name=name, label=label, group=group, hint=f"{name}: {choice}.")


FAP_CONTROLS = tuple(
    _fap(FAPS[number], label.format(side), low, high)
    for numbers, label, low, high in _FAP_ROWS
    for number, side in zip(numbers, ("left", "right"), strict=False)
)
ARKIT_CONTROLS = tuple(map(_arkit, ARKIT_SHAPES))
MUSCLE_CONTROLS = tuple(
    _muscle(name, _spaced(muscle.region), "0 is relaxed and 1 is fully contracted")
    for muscle in MUSCLES
    for name in sided_names(muscle)
)
PAIR_CONTROLS = tuple(
    _muscle(name, "Both sides together", "works " + ", ".join(_spaced(muscle).lower() for muscle in muscles))
    for name, muscles in PAIRS.items()
)
LIBRARY_CONTROLS = (
    *(
        _library(name, name.removeprefix("expression_").capitalize(), "Expressions", f"choice {number} of FAP 2")
        for number, name in enumerate(EXPRESSIONS, 1)
    ),
    *(_library(name, _SOUNDS[number], "Visemes", f"choice {number} of FAP 1") for number, name in enumerate(VISEMES)),
    *(_library(name, name.capitalize(), "Colour", "a tint of the skin") for name in TINTS),
)


def own_controls(rig: Rig) -> list[Control]:
    """For the shapes that the user made, and the expression that was taken off a scan."""
    names = [name for name, shape in rig.shapes.items() if name not in SHAPES and not shape.rule]
    return [_library(name, _spaced(name), "This head's own", "a shape") for name in names]
