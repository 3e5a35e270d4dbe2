"""How the skin moves in each ARKit shape. The numbers were tuned against shapes from scans of real faces."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from autorig.mpeg4.face import LEFT, LEFT_LIPS, MIDDLE_LIPS, RIGHT, SIDES, Side
from autorig.mpeg4.faps import FAPS, FAPS_BY_NAME, FapNumber
from autorig.rig.build.shapes.sites import Pulls


@dataclass(frozen=True, kw_only=True)
class Skin:
    """Motions that add. They are given for the left: a right-hand shape mirrors them, and a central one has both."""

    unit: float = 0.0  # the share of the template's unit of the same name
    faps: Mapping[tuple[int, ...], float] = field(default_factory=dict)
    gather: tuple[float, float] | None = None  # the share of its width that the mouth loses, and the lips' pout in cm
    thinning: tuple[float, float] | None = None  # the shares of their heights that the upper and the lower lip lose
    pulls: Pulls = field(default_factory=dict)


# Groups of FAPs. An inner lip point and its outer twin go together.
_OUT, _UP, _OTHER_OUT = LEFT.stretch_corner_faps, LEFT.raise_corner_faps, RIGHT.stretch_corner_faps
_TOP_MIDDLE, _TOP_LEFT = MIDDLE_LIPS.upper.faps, LEFT_LIPS.upper.faps  # downward
_LOW_MIDDLE, _LOW_LEFT = MIDDLE_LIPS.lower.faps, LEFT_LIPS.lower.faps  # upward
_PUSH_TOP, _PUSH_LOW = (FapNumber.PUSH_T_LIP,), (FapNumber.PUSH_B_LIP,)
_LIFT_CHEEK, _PUFF_CHEEK = (FapNumber.LIFT_L_CHEEK,), (FapNumber.PUFF_L_CHEEK,)
_INNER_BROW, _MIDDLE_BROW = (FapNumber.RAISE_L_I_EYEBROW,), (FapNumber.RAISE_L_M_EYEBROW,)
_OUTER_BROW = (FapNumber.RAISE_L_O_EYEBROW,)

# Lids, gaze and jaw have motions of their own, to which these only add.
_LEFT_AND_CENTRAL = {
    "browDownLeft": Skin(
        unit=0.25,
        faps={_INNER_BROW: -50, _MIDDLE_BROW: -55},
        pulls={
            "forehead": (-0.9, -1, 1.5),
            "brow": (-3.1, 0.4, 0.4),
            "temple": (-2.3, 0.3, 3.6),
            "eye_corner": (0.8, -0.7, -1.2),
        },
    ),
    "browInnerUp": Skin(
        faps={_INNER_BROW: 90, _MIDDLE_BROW: 60, _OUTER_BROW: 20},
        pulls={
            "forehead": (0.5, 0.7, 0.4),
            "inner_brow": (0, 1.1, 0.8),
            "nose_side": (-0.3, 1.6, -0.2),
            "nose_wing": (0, 0.7, 0.1),
        },
    ),
    "browOuterUpLeft": Skin(
        faps={_INNER_BROW: 45, _MIDDLE_BROW: 120, _OUTER_BROW: 120},
        pulls={"forehead": (1.3, 1, -0.2), "brow": (1.4, 1.3, -0.6), "temple": (1, 0.7, -1.3)},
    ),
    "cheekPuff": Skin(
        unit=0.6,
        faps={_OUT: -85, _UP: 105, _PUSH_TOP: 130, _PUSH_LOW: 115, _LIFT_CHEEK: 45, _PUFF_CHEEK: 25},
        pulls={
            "fold": (-0.6, 1.3, 3.3),
            "cheek": (1.7, 2.2, 2.5),
            "corner": (2.9, -4.6, 4.8),
            "mouth": (0.1, 0.8, 1.7),
            "jowl": (0.7, 1.3, 5),
        },
    ),
    "cheekSquintLeft": Skin(
        unit=0.55,
        faps={_LIFT_CHEEK: 15},
        pulls={
            "forehead": (0.1, -1.1, -0.7),
            "temple": (-0.2, -1.2, 0.5),
            "cheekbone": (-3.3, 0.8, 3.1),
            "fold": (1.7, 1.8, -3.1),
            "cheek": (1.6, 0.3, 4.9),
            "dimple": (-0.5, 1.1, -4.3),
            "jowl": (0.3, 0.5, 1.6),
        },
    ),
    "eyeLookDownLeft": Skin(
        pulls={"brow": (0, -0.9, 0.1), "eye_corner": (-0.2, -1.3, -0.2), "under_eye": (0.1, 0, -0.8)}
    ),
    "eyeLookUpLeft": Skin(pulls={"brow": (0, 0.3, -0.2), "eye_corner": (-0.1, 0.7, -0.2), "under_eye": (0, 0.6, 0.3)}),
    "eyeSquintLeft": Skin(
        pulls={
            "eye_corner": (-0.2, -0.7, 0.7),
            "under_eye": (-2.3, 1.8, 0.1),
            "cheekbone": (-1.2, 1.5, 0.6),
            "fold": (0.2, -0.4, -0.4),
            "cheek": (0.1, 0.5, 0.3),
        }
    ),
    "jawForward": Skin(pulls={"corner": (0, -1, 2.3), "chin": (0, -2, 1.9), "jowl": (2.2, -2.1, -0.1)}),
    "mouthClose": Skin(
        pulls={
            "dimple": (3.5, 5, 3.3),
            "lips": (0, 4.8, 0.4),
            "mouth": (0.1, 1, 0),
            "under_corner": (-0.5, 2.7, -4.3),
            "chin": (0, 2.4, 3.1),
            "jowl": (1, 4.6, 5),
        }
    ),
    "mouthDimpleLeft": Skin(
        unit=0.3,
        faps={_UP: 60},
        pulls={
            "cheekbone": (-0.2, 1, 0.6),
            "fold": (0, 0.3, 2.7),
            "cheek": (2.8, -1.9, 3.9),
            "dimple": (-4.9, 1.4, -1.2),
            "corner": (0.6, 0.3, -4.1),
            "under_corner": (1.6, 3.1, -0.8),
            "jowl": (-0.7, 3.5, 2.3),
        },
    ),
    "mouthFrownLeft": Skin(
        unit=0.6,
        faps={_UP: -55},
        pulls={
            "fold": (-1.5, -0.7, -1.2),
            "cheek": (-0.5, 0.7, 0.3),
            "dimple": (1.3, 0, -0.5),
            "corner": (0.6, 0.1, -2.7),
            "under_corner": (0.5, 1.5, 1.2),
            "chin": (0, 0.5, 0.7),
            "jowl": (-0.1, -0.8, 1.9),
        },
    ),
    "mouthFunnel": Skin(
        faps={
            _UP: 20,
            _PUSH_TOP: 225,
            _PUSH_LOW: 65,
            _TOP_MIDDLE: -240,
            _TOP_LEFT: -115,
            _LOW_MIDDLE: -330,
            _LOW_LEFT: -275,
        },
        gather=(0.22, 0.67),
        thinning=(-0.11, -0.07),
        pulls={
            "fold": (-1.3, 1.4, 2.9),
            "cheek": (-3.7, 1.1, 2.3),
            "corner": (1.6, 0, 0.1),
            "mouth": (3.8, -0.3, -1.5),
            "chin": (0, -2.8, -1.4),
            "jowl": (-1.2, 2.3, 3.6),
        },
    ),
    "mouthLeft": Skin(
        unit=0.65,
        faps={_OUT: -60, _UP: -55, _OTHER_OUT: -105},
        pulls={
            "cheek": (2.5, -0.9, 4.5),
            "mouth": (3.7, 4.4, -3),
            "far_nose_wing": (-0.9, 0.9, 5.5),
            "far_cheek": (4.2, -0.7, 6),
            "far_mouth": (5.8, -2.4, 1.5),
            "far_jowl": (3.8, -1.8, 5.2),
        },
    ),
    "mouthLowerDownLeft": Skin(
        unit=0.2,
        faps={_LOW_MIDDLE: -90, _LOW_LEFT: -100},
        pulls={
            "under_lip": (-1, -0.7, -1.2),
            "under_corner": (1.8, -1.7, -1.4),
            "chin": (-0.1, -2, -2),
            "jowl": (1.1, -0.7, -1.3),
        },
    ),
    "mouthPressLeft": Skin(
        faps={_OUT: -15, _UP: 25},
        thinning=(0.24, 0.24),
        pulls={
            "cheekbone": (0.6, 0.9, -0.2),
            "fold": (0.5, 0, 1.2),
            "cheek": (0.4, 0.5, 0.9),
            "dimple": (1.3, -0.5, -1.5),
            "under_corner": (0.9, 2.2, 1.3),
            "chin": (-0.1, 2.9, 2),
            "jowl": (-1, 2.8, 2.9),
        },
    ),
    "mouthPucker": Skin(
        faps={_UP: 105, _PUSH_TOP: 145, _PUSH_LOW: 90},
        gather=(0.30, 0.63),
        thinning=(-0.16, -0.16),
        pulls={
            "nose_wing": (-0.5, -0.7, -2.2),
            "fold": (-0.3, 1, 4.4),
            "cheek": (-3.5, 0.8, 2.4),
            "corner": (5, -0.9, -0.7),
            "jowl": (-2.1, 3.5, 4.9),
        },
    ),
    "mouthRollLower": Skin(
        faps={_UP: -15, _PUSH_TOP: 195, _PUSH_LOW: -260},
        thinning=(0.00, 0.66),
        pulls={
            "dimple": (0.4, 1.2, 0.2),
            "lips": (0, 0.4, -3.4),
            "under_lip": (0, 3, 4.2),
            "under_corner": (-0.2, 2.2, 5),
        },
    ),
    "mouthRollUpper": Skin(
        faps={_UP: -15, _PUSH_TOP: -260, _PUSH_LOW: 205},
        thinning=(0.61, 0.00),
        pulls={
            "fold": (1, 0, 0.2),
            "cheek": (1, 0, -0.4),
            "moustache": (0.1, -4, -0.3),
            "philtrum": (0, 1.2, 2),
            "lips": (0, 0.6, -3.2),
        },
    ),
    "mouthShrugLower": Skin(
        faps={_PUSH_LOW: 250},
        pulls={"under_lip": (0, 4, -0.2), "under_corner": (-0.1, 5, 0), "chin": (0, 5, 3.7), "jowl": (-1.2, 3.1, 3.9)},
    ),
    "mouthShrugUpper": Skin(
        faps={_UP: -20, _PUSH_TOP: 55, _TOP_MIDDLE: -190, _TOP_LEFT: -170}, pulls={"philtrum": (0, 0.7, -0.2)}
    ),
    "mouthSmileLeft": Skin(
        unit=0.45,
        faps={_OUT: 100, _UP: 135},
        pulls={
            "cheekbone": (1.7, 1.6, 2.3),
            "cheek": (5.9, 3.5, -0.1),
            "dimple": (-2.7, -2.1, -3.6),
            "moustache": (3.3, 2.9, -1.7),
            "mouth": (-1.8, 0.2, -1.1),
            "chin": (0.3, 1.5, 1.7),
            "jowl": (0.8, 6, 2.3),
        },
    ),
    "mouthStretchLeft": Skin(
        unit=0.45,
        faps={_OUT: 50},
        pulls={
            "cheek": (2.8, 1.3, 0.4),
            "corner": (0.5, -1.7, -4.7),
            "under_corner": (-0.5, 2.2, 0.4),
            "jowl": (2.6, 1.3, 0),
        },
    ),
    "mouthUpperUpLeft": Skin(
        unit=0.8,
        faps={_UP: 100, _TOP_MIDDLE: -65, _TOP_LEFT: -60, _LIFT_CHEEK: 10},
        pulls={
            "cheekbone": (1.1, 1.1, 1.6),
            "fold": (0.8, 4.7, 0.5),
            "cheek": (-0.4, 1.8, 1.7),
            "moustache": (0.5, 2.6, -1),
            "jowl": (0.1, 0.6, 1.2),
        },
    ),
    "noseSneerLeft": Skin(
        unit=0.6,
        faps={_LIFT_CHEEK: 35, _INNER_BROW: -20},
        pulls={
            "cheekbone": (0.7, 4, 2.5),
            "fold": (-1.3, 5.3, 0.6),
            "cheek": (-2.3, 4.2, 3.2),
            "moustache": (0.4, 4.5, 0.1),
            "mouth": (-0.2, 3, 0.3),
            "under_lip": (0.4, -3.4, -0.4),
            "jowl": (-0.1, 2.2, 2.3),
        },
    ),
}
SKIN = {name: skin for left, skin in _LEFT_AND_CENTRAL.items() for name in (left, left.replace("Left", "Right"))}

# The shapes in which the lips stay together
LIPS_SHUT = tuple(
    name
    for name in SKIN
    if not name.startswith(("mouthFunnel", "mouthShrugUpper", "mouthLowerDown", "mouthUpperUp", "jaw", "mouthClose"))
)


def sides_of(name: str) -> tuple[Side, ...]:
    return tuple(side for side in SIDES if name.endswith(side.suffix)) or SIDES


def fap_values(name: str) -> dict[int, float]:
    """By number, for one of SKIN."""
    return {
        number if side is LEFT else _mirrored(number): value
        for side in sides_of(name)
        for numbers, value in SKIN[name].faps.items()
        for number in numbers
    }


def _mirrored(number: int) -> int:
    swaps = {"l": "r", "r": "l", "lm": "rm", "rm": "lm"}
    return FAPS_BY_NAME["_".join(swaps.get(word, word) for word in FAPS[number].name.split("_"))].number
