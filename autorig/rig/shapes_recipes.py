"""What each shape is made of. Lengths are cm on a head of average size."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from autorig.mpeg4.faps import FAPS, FAPS_BY_NAME

# Groups of FAPs. An inner lip point and its outer twin go together, but where a lip rolls or thins.
_OUT, _UP, _OTHER_OUT = (6, 53), (12, 59), (7, 54)  # the left corner, and the right
_TOP_MIDDLE, _TOP_LEFT, _TOP_SIDES, _TOP_BORDER = (4, 51), (8, 55), (8, 9, 55, 56), (51, 55, 56)  # downward
_LOW_MIDDLE, _LOW_LEFT, _LOW_SIDES, _LOW_BORDER = (5, 52), (10, 57), (10, 11, 57, 58), (52, 57, 58)  # upward
_CORNERS_OUT = (*_OUT, *_OTHER_OUT)

# The shapes of the skin as FAP values, which add. A right-hand shape is the mirror image of the left-hand one.
_BY_FAPS: dict[str, dict[tuple[int, ...], float]] = {
    "mouthFunnel": {
        _CORNERS_OUT: -150,
        (16, 17): 260,
        _TOP_MIDDLE: -170,
        _TOP_SIDES: -110,
        _LOW_MIDDLE: -220,
        _LOW_SIDES: -140,
        (*_TOP_BORDER, *_LOW_BORDER): -20,
    },
    "mouthPucker": {_CORNERS_OUT: -200, (16, 17): 340, (*_TOP_BORDER, *_LOW_BORDER): -45},
    "mouthLeft": {_OUT: 190, _OTHER_OUT: -190, _UP: 50},
    "mouthSmileLeft": {_OUT: 160, _UP: 370, (*_LOW_LEFT, 41): 100, _TOP_LEFT: -100, (39,): 30},
    "mouthFrownLeft": {_OUT: 25, _UP: -290},
    "mouthDimpleLeft": {_OUT: 100, _UP: 60},
    "mouthStretchLeft": {_OUT: 150, _UP: -170, _LOW_LEFT: -70, _TOP_LEFT: 70},
    "mouthRollLower": {(16,): -210, _LOW_BORDER: 230},
    "mouthRollUpper": {(17,): -190, _TOP_BORDER: 190},
    "mouthShrugLower": {(16,): 170, (18, *_LOW_MIDDLE): 150, _LOW_SIDES: 110, _TOP_MIDDLE: -150, _TOP_SIDES: -110},
    "mouthShrugUpper": {(17,): 110, _TOP_MIDDLE: -150, _TOP_SIDES: -120},
    "mouthPressLeft": {_OUT: 40, (55, 57): 110, (51, 52): 55, (16, 17): -35},
    "mouthLowerDownLeft": {_LOW_LEFT: -260, _LOW_MIDDLE: -140, (16,): 30},
    "mouthUpperUpLeft": {_TOP_LEFT: -240, _TOP_MIDDLE: -115, (41,): 25},
    "browDownLeft": {(31,): -130, (33,): -90, (35,): -30, (37,): 60},
    "browInnerUp": {(31, 32): 170, (33, 34): 50},
    "browOuterUpLeft": {(35,): 150, (33,): 130, (31,): 20},
    "cheekPuff": {(39, 40): 150, (16, 17): 100, _CORNERS_OUT: -30},
    "cheekSquintLeft": {(41,): 100, (39,): 10},
    "noseSneerLeft": {(41,): 50, (61,): 25, (63,): 20, (31,): -50, _TOP_LEFT: -70, _LOW_LEFT: 70},
}


def _mirrored(number: int) -> int:
    swaps = {"l": "r", "r": "l", "lm": "rm", "rm": "lm"}
    return FAPS_BY_NAME["_".join(swaps.get(word, word) for word in FAPS[number].name.split("_"))].number


def _both_sides(*names: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each for name in names for each in (name, name.replace("Left", "Right"))))


def fap_values(name: str) -> dict[int, float]:
    """The FAP values, by number, that make one of SKIN_SHAPES."""
    values: dict[int, float] = {}
    for numbers, value in _BY_FAPS[name.replace("Right", "Left")].items():
        for number in map(_mirrored, numbers) if name.endswith("Right") else numbers:
            values[number] = values.get(number, 0) + value
    return values


SKIN_SHAPES = _both_sides(*_BY_FAPS)

# The shapes that are taken from the template instead, where the rig has one: each with the strength that suits it.
# Its units of these names fold and bulge the skin as FAPs cannot. Its other units pinch or overshoot.
FROM_TEMPLATE = {
    name: strength
    for left, strength in {
        "mouthLeft": 1.0,
        "mouthSmileLeft": 0.8,
        "mouthFrownLeft": 1.0,
        "mouthDimpleLeft": 0.8,
        "mouthStretchLeft": 1.0,
        "mouthShrugLower": 0.7,
        "mouthLowerDownLeft": 1.0,
        "mouthUpperUpLeft": 0.9,
        "browDownLeft": 1.0,
        "browInnerUp": 1.4,
        "browOuterUpLeft": 1.1,
        "cheekPuff": 0.7,
        "cheekSquintLeft": 0.6,
        "noseSneerLeft": 1.0,
    }.items()
    for name in _both_sides(left)
}

# The shapes in which the lips stay together
LIPS_SHUT = _both_sides(
    *("mouthPucker", "mouthLeft", "mouthSmileLeft", "mouthFrownLeft", "mouthDimpleLeft", "mouthStretchLeft"),
    *("mouthRollLower", "mouthRollUpper", "mouthShrugLower", "mouthPressLeft", "cheekPuff", "cheekSquintLeft"),
    "noseSneerLeft",
)


@dataclass(frozen=True, kw_only=True)
class Tongue:
    tip: tuple[float, float] | None = None  # up and forward from the edge of the upper front teeth
    level: float = 0.0  # the share of the tip's rise that the body takes too
    hump: float = 0.0  # the further rise of the body


@dataclass(frozen=True)
class Blend:
    parts: Mapping[str, float]  # weights of ARKit shapes. A name without its side stands for both.
    lips: Literal["free", "sealed", "lower on teeth"] = "free"
    tongue: Tongue | None = None

    @property
    def weights(self) -> dict[str, float]:
        """By the shapes' full names."""
        whole = {
            name: name in _BY_FAPS or name.startswith("jaw") or name.endswith(("Left", "Right")) for name in self.parts
        }
        return {
            full: weight
            for name, weight in self.parts.items()
            for full in ((name,) if whole[name] else (name + "Left", name + "Right"))
        }


BLENDS = {
    "tongueOut": Blend({"jawOpen": 0.42, "mouthLowerDown": 0.3}, tongue=Tongue(tip=(-0.9, 2.4), level=0.6)),
    "viseme_sil": Blend({}),
    "viseme_PP": Blend({"mouthPress": 0.6, "mouthRollLower": 0.35, "mouthRollUpper": 0.35}, "sealed"),
    "viseme_FF": Blend({"jawOpen": 0.1, "mouthUpperUp": 0.4, "mouthRollLower": 0.3}, "lower on teeth"),
    "viseme_TH": Blend(
        {"jawOpen": 0.24, "mouthUpperUp": 0.3, "mouthLowerDown": 0.15}, tongue=Tongue(tip=(-0.2, 0.5), level=0.5)
    ),
    "viseme_DD": Blend(
        {"jawOpen": 0.16, "mouthUpperUp": 0.3, "mouthLowerDown": 0.3, "mouthDimple": 0.1},
        tongue=Tongue(tip=(0.3, -0.6), level=0.3),
    ),
    "viseme_kk": Blend(
        {"jawOpen": 0.27, "mouthUpperUp": 0.25, "mouthLowerDown": 0.2, "mouthStretch": 0.15},
        tongue=Tongue(tip=(-0.8, -1.5), hump=0.7),
    ),
    "viseme_CH": Blend(
        {"jawOpen": 0.05, "mouthFunnel": 0.6, "mouthUpperUp": 0.4, "mouthLowerDown": 0.45},
        tongue=Tongue(tip=(0.2, -1.1), level=0.6),
    ),
    "viseme_SS": Blend(
        {"jawOpen": 0.02, "mouthUpperUp": 0.35, "mouthLowerDown": 0.65, "mouthSmile": 0.15, "mouthStretch": 0.25}
    ),
    "viseme_nn": Blend(
        {"jawOpen": 0.24, "mouthUpperUp": 0.2, "mouthLowerDown": 0.1}, tongue=Tongue(tip=(0.2, -0.5), level=0.2)
    ),
    "viseme_RR": Blend(
        {"jawOpen": 0.12, "mouthFunnel": 0.4, "mouthPucker": 0.3, "mouthUpperUp": 0.15},
        tongue=Tongue(tip=(0.3, -1.6), level=0.3),
    ),
    "viseme_aa": Blend({"jawOpen": 0.6, "mouthUpperUp": 0.25, "mouthLowerDown": 0.15}),
    "viseme_E": Blend(
        {"jawOpen": 0.3, "mouthUpperUp": 0.3, "mouthLowerDown": 0.35, "mouthSmile": 0.15, "mouthStretch": 0.3}
    ),
    "viseme_I": Blend(
        {"jawOpen": 0.13, "mouthUpperUp": 0.3, "mouthLowerDown": 0.4, "mouthSmile": 0.3, "mouthStretch": 0.3},
        tongue=Tongue(hump=0.3),
    ),
    "viseme_O": Blend({"jawOpen": 0.38, "mouthFunnel": 0.55, "mouthPucker": 0.35}),
    "viseme_U": Blend({"jawOpen": 0.08, "mouthFunnel": 0.42, "mouthPucker": 0.8}),
    "expression_joy": Blend(
        {
            **{"mouthSmile": 0.95, "jawOpen": 0.16, "mouthUpperUp": 0.4, "mouthLowerDown": 0.45},
            **{"cheekSquint": 0.5, "eyeSquint": 0.5, "browOuterUp": 0.2},
        }
    ),
    "expression_sadness": Blend(
        {
            **{"browInnerUp": 1.1, "browDown": 0.3, "browOuterUp": -0.4, "eyeBlink": 0.15, "eyeLookDown": 0.25},
            **{"mouthFrown": 1.0, "mouthShrugLower": 0.5},
        },
        "sealed",
    ),
    "expression_anger": Blend(
        {
            **{"browDown": 1.15, "browOuterUp": 0.35, "eyeWide": 0.3, "eyeSquint": 0.55, "noseSneer": 0.3},
            **{"jawOpen": 0.03, "mouthUpperUp": 0.6, "mouthLowerDown": 1.0, "mouthStretch": 0.3, "mouthFrown": 0.2},
        }
    ),
    "expression_fear": Blend(
        {
            **{"browInnerUp": 1.2, "browDown": 0.25, "browOuterUp": 0.15, "eyeWide": 1.0},
            **{"jawOpen": 0.25, "mouthStretch": 1.0, "mouthFrown": 0.3, "mouthLowerDown": 0.6, "mouthUpperUp": 0.1},
        }
    ),
    "expression_disgust": Blend(
        {
            **{"noseSneer": 1.0, "browDown": 0.3, "eyeSquint": 0.8, "eyeBlink": 0.15, "cheekSquint": 0.4},
            **{"mouthUpperUpLeft": 1.0, "mouthUpperUpRight": 0.55, "mouthFrown": 0.7, "mouthShrugLower": 0.3},
        }
    ),
    "expression_surprise": Blend(
        {"browInnerUp": 1.0, "browOuterUp": 1.1, "eyeWide": 1.0, "jawOpen": 0.6, "mouthFunnel": 0.25}
    ),
}
