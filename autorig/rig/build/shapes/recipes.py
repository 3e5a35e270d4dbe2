"""What each shape is made of. Lengths are cm on a head of average size."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from autorig.mpeg4.face import LEFT, LEFT_LIPS, MIDDLE_LIPS, RIGHT, RIGHT_LIPS
from autorig.mpeg4.faps import FAPS, FAPS_BY_NAME, FapNumber
from autorig.mpeg4.shapes import ARKIT_SHAPES

# Groups of FAPs. An inner lip point and its outer twin go together.
_OUT, _UP, _OTHER_OUT = LEFT.stretch_corner_faps, LEFT.raise_corner_faps, RIGHT.stretch_corner_faps
_TOP_MIDDLE, _TOP_LEFT = MIDDLE_LIPS.upper.faps, LEFT_LIPS.upper.faps  # downward
_LOW_MIDDLE, _LOW_LEFT = MIDDLE_LIPS.lower.faps, LEFT_LIPS.lower.faps  # upward
_TOP_SIDES, _LOW_SIDES = _TOP_LEFT + RIGHT_LIPS.upper.faps, _LOW_LEFT + RIGHT_LIPS.lower.faps
_PUSH_TOP, _PUSH_LOW = (FapNumber.PUSH_T_LIP,), (FapNumber.PUSH_B_LIP,)
_LIFT_CHEEK, _PUFF_CHEEK = (FapNumber.LIFT_L_CHEEK,), (FapNumber.PUFF_L_CHEEK,)
_INNER_BROW, _MIDDLE_BROW = (FapNumber.RAISE_L_I_EYEBROW,), (FapNumber.RAISE_L_M_EYEBROW,)
_OUTER_BROW = (FapNumber.RAISE_L_O_EYEBROW,)

# The shapes of the skin as FAP values, which add. A right-hand shape is the mirror image of the left-hand one.
_BY_FAPS: dict[str, dict[tuple[int, ...], float]] = {
    "mouthFunnel": {_TOP_MIDDLE: -150, _TOP_SIDES: -115, _LOW_MIDDLE: -210, _LOW_SIDES: -160},
    "mouthPucker": {},
    "mouthLeft": {_OUT: 190, _OTHER_OUT: -190, _UP: 50},
    "mouthSmileLeft": {_OUT: 160, _UP: 370, _LOW_LEFT + _LIFT_CHEEK: 100, _TOP_LEFT: -100, _PUFF_CHEEK: 30},
    "mouthFrownLeft": {_OUT: 25, _UP: -290},
    "mouthDimpleLeft": {_OUT: 100, _UP: 60},
    "mouthStretchLeft": {_OUT: 150, _UP: -170, _LOW_LEFT: -70, _TOP_LEFT: 70},
    "mouthRollLower": {_PUSH_LOW: -210},
    "mouthRollUpper": {_PUSH_TOP: -190},
    "mouthShrugLower": {
        _PUSH_LOW: 170,
        (FapNumber.DEPRESS_CHIN, *_LOW_MIDDLE): 150,
        _LOW_SIDES: 110,
        _TOP_MIDDLE: -150,
        _TOP_SIDES: -110,
    },
    "mouthShrugUpper": {_PUSH_TOP: 110, _TOP_MIDDLE: -150, _TOP_SIDES: -120},
    "mouthPressLeft": {_OUT: 40, _PUSH_LOW + _PUSH_TOP: -35},
    "mouthLowerDownLeft": {_LOW_LEFT: -260, _LOW_MIDDLE: -140, _PUSH_LOW: 30},
    "mouthUpperUpLeft": {_TOP_LEFT: -220, _TOP_MIDDLE: -120, _LIFT_CHEEK: 25},
    "browDownLeft": {_INNER_BROW: -130, _MIDDLE_BROW: -90, _OUTER_BROW: -30, (FapNumber.SQUEEZE_L_EYEBROW,): 60},
    "browInnerUp": {(*_INNER_BROW, FapNumber.RAISE_R_I_EYEBROW): 170, (*_MIDDLE_BROW, FapNumber.RAISE_R_M_EYEBROW): 50},
    "browOuterUpLeft": {_OUTER_BROW: 150, _MIDDLE_BROW: 130, _INNER_BROW: 20},
    "cheekPuff": {(*_PUFF_CHEEK, FapNumber.PUFF_R_CHEEK): 150, _PUSH_LOW + _PUSH_TOP: 100, _OUT + _OTHER_OUT: -30},
    "cheekSquintLeft": {_LIFT_CHEEK: 100, _PUFF_CHEEK: 10},
    "noseSneerLeft": {
        _LIFT_CHEEK: 50,
        (FapNumber.STRETCH_L_NOSE,): 25,
        (FapNumber.RAISE_NOSE,): 20,
        _INNER_BROW: -50,
        _TOP_LEFT: -60,
        _LOW_LEFT: 60,
        _TOP_MIDDLE: -30,
        _LOW_MIDDLE: 30,
    },
}

# What some shapes add to that: the share of its width by which the mouth narrows, and how far the lips come forward
GATHERS = {"mouthFunnel": (0.27, 0.65), "mouthPucker": (0.38, 0.85)}
# And the shares of their heights by which the upper and the lower lip become thinner
THINNINGS = {
    "mouthFunnel": (-0.1, -0.1),
    "mouthPucker": (-0.15, -0.15),
    "mouthRollLower": (0.0, 0.6),
    "mouthRollUpper": (0.55, 0.0),
    "mouthPressLeft": (0.35, 0.35),
    "mouthPressRight": (0.35, 0.35),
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

# Where the rig was fitted with a template, these shapes are so much of its unit and so much of the FAPs above.
# The units fold and bulge the skin as FAPs cannot. Those that are left out pinch the lips or overshoot.
FROM_TEMPLATE = {
    name: shares
    for left, shares in {
        "mouthLeft": (0.7, 0.4),
        "mouthSmileLeft": (0.55, 0.35),
        "mouthFrownLeft": (1.0, 0.0),
        "mouthDimpleLeft": (0.8, 0.0),
        "mouthStretchLeft": (1.0, 0.0),
        "mouthLowerDownLeft": (1.0, 0.0),
        "mouthUpperUpLeft": (0.9, 0.0),
        "browDownLeft": (0.4, 0.6),
        "browInnerUp": (0.5, 0.7),
        "browOuterUpLeft": (0.5, 0.55),
        "cheekPuff": (0.75, 0.0),
        "cheekSquintLeft": (0.5, 0.2),
        "noseSneerLeft": (0.8, 0.25),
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
        return {
            full: weight
            for name, weight in self.parts.items()
            for full in ((name,) if name in ARKIT_SHAPES else (name + "Left", name + "Right"))
        }


BLENDS = {
    "tongueOut": Blend({"jawOpen": 0.5, "mouthLowerDown": 0.3}, tongue=Tongue(tip=(-0.9, 2.2), level=0.8)),
    "viseme_sil": Blend({}),
    "viseme_PP": Blend({"mouthPress": 0.7, "mouthRollLower": 0.35, "mouthRollUpper": 0.35}, "sealed"),
    "viseme_FF": Blend({"jawOpen": 0.1, "mouthUpperUp": 0.5, "mouthRollLower": 0.4}, "lower on teeth"),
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
    "viseme_O": Blend({"jawOpen": 0.38, "mouthFunnel": 0.4, "mouthPucker": 0.45}),
    "viseme_U": Blend({"jawOpen": 0.17, "mouthFunnel": 0.2, "mouthPucker": 0.95}),
    "expression_joy": Blend(
        {
            **{"mouthSmile": 1.0, "mouthDimple": 0.15, "jawOpen": 0.2, "mouthUpperUp": 0.4, "mouthLowerDown": 0.45},
            **{"cheekSquint": 0.5, "eyeSquint": 0.5, "browOuterUp": 0.15, "browInnerUp": 0.2},
        }
    ),
    "expression_sadness": Blend(
        {
            **{"browInnerUp": 1.1, "browDown": 0.3, "browOuterUp": -0.4, "eyeBlink": 0.15, "eyeLookDown": 0.25},
            **{"mouthFrown": 0.9, "mouthShrugLower": 0.4},
        },
        "sealed",
    ),
    "expression_anger": Blend(
        {
            **{"browDown": 1.1, "browOuterUp": 0.4, "eyeWide": 0.25, "eyeSquint": 0.55, "noseSneer": 0.25},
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
            **{"noseSneer": 1.2, "eyeSquint": 0.8, "eyeBlink": 0.15, "cheekSquint": 0.6},
            **{"mouthUpperUpLeft": 1.25, "mouthUpperUpRight": 0.7, "mouthFrown": 0.8, "mouthShrugLower": 0.2},
        }
    ),
    "expression_surprise": Blend(
        {"browInnerUp": 1.0, "browOuterUp": 1.1, "eyeWide": 1.0, "jawOpen": 0.6, "mouthFunnel": 0.25}
    ),
}
