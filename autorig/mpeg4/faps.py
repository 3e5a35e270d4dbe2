"""The 66 low-level facial animation parameters (FAPs) of the final standard."""

import difflib
from dataclasses import dataclass
from typing import Literal

from autorig.errors import InputError
from autorig.mpeg4.points import Point

Axis = tuple[int, int, int]
LEFT, RIGHT, UP, DOWN, FORWARD, NO_AXIS = (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, 0)

FULL_VALUE = 1024  # a FAP at this value moves its point by one whole unit
RADIANS_A_VALUE = 1e-5


@dataclass(frozen=True)
class Fap:
    number: int
    kind: Literal["translate", "rotate", "scale", "curl"]
    unit: str  # the name of a length on the neutral face, or "AU" for an angle
    axis: Axis  # the direction of a move, or the axis of a right-handed turn
    point: str  # the feature point that it moves; for the head's turns, the pivot
    group: int

    @property
    def name(self) -> str:
        return _NAMES[self.number]


class FapNumber:
    """The number of each FAP, under the standard's name."""

    VISEME = 1
    EXPRESSION = 2
    OPEN_JAW = 3
    LOWER_T_MIDLIP = 4
    RAISE_B_MIDLIP = 5
    STRETCH_L_CORNERLIP = 6
    STRETCH_R_CORNERLIP = 7
    LOWER_T_LIP_LM = 8
    LOWER_T_LIP_RM = 9
    RAISE_B_LIP_LM = 10
    RAISE_B_LIP_RM = 11
    RAISE_L_CORNERLIP = 12
    RAISE_R_CORNERLIP = 13
    THRUST_JAW = 14
    SHIFT_JAW = 15
    PUSH_B_LIP = 16
    PUSH_T_LIP = 17
    DEPRESS_CHIN = 18
    CLOSE_T_L_EYELID = 19
    CLOSE_T_R_EYELID = 20
    CLOSE_B_L_EYELID = 21
    CLOSE_B_R_EYELID = 22
    YAW_L_EYEBALL = 23
    YAW_R_EYEBALL = 24
    PITCH_L_EYEBALL = 25
    PITCH_R_EYEBALL = 26
    THRUST_L_EYEBALL = 27
    THRUST_R_EYEBALL = 28
    DILATE_L_PUPIL = 29
    DILATE_R_PUPIL = 30
    RAISE_L_I_EYEBROW = 31
    RAISE_R_I_EYEBROW = 32
    RAISE_L_M_EYEBROW = 33
    RAISE_R_M_EYEBROW = 34
    RAISE_L_O_EYEBROW = 35
    RAISE_R_O_EYEBROW = 36
    SQUEEZE_L_EYEBROW = 37
    SQUEEZE_R_EYEBROW = 38
    PUFF_L_CHEEK = 39
    PUFF_R_CHEEK = 40
    LIFT_L_CHEEK = 41
    LIFT_R_CHEEK = 42
    SHIFT_TONGUE_TIP = 43
    RAISE_TONGUE_TIP = 44
    THRUST_TONGUE_TIP = 45
    RAISE_TONGUE = 46
    TONGUE_ROLL = 47
    HEAD_PITCH = 48
    HEAD_YAW = 49
    HEAD_ROLL = 50
    LOWER_T_MIDLIP_O = 51
    RAISE_B_MIDLIP_O = 52
    STRETCH_L_CORNERLIP_O = 53
    STRETCH_R_CORNERLIP_O = 54
    LOWER_T_LIP_LM_O = 55
    LOWER_T_LIP_RM_O = 56
    RAISE_B_LIP_LM_O = 57
    RAISE_B_LIP_RM_O = 58
    RAISE_L_CORNERLIP_O = 59
    RAISE_R_CORNERLIP_O = 60
    STRETCH_L_NOSE = 61
    STRETCH_R_NOSE = 62
    RAISE_NOSE = 63
    BEND_NOSE = 64
    RAISE_L_EAR = 65
    RAISE_R_EAR = 66
    PULL_L_EAR = 67
    PULL_R_EAR = 68


_NAMES = {number: name.lower() for name, number in vars(FapNumber).items() if name.isupper()}
_TABLE = (
    Fap(FapNumber.OPEN_JAW, "translate", "MNS0", DOWN, Point.CHIN, 2),
    Fap(FapNumber.LOWER_T_MIDLIP, "translate", "MNS0", DOWN, Point.UPPER_LIP_INNER, 2),
    Fap(FapNumber.RAISE_B_MIDLIP, "translate", "MNS0", UP, Point.LOWER_LIP_INNER, 2),
    Fap(FapNumber.STRETCH_L_CORNERLIP, "translate", "MW0", LEFT, Point.LEFT_INNER_MOUTH_CORNER, 2),
    Fap(FapNumber.STRETCH_R_CORNERLIP, "translate", "MW0", RIGHT, Point.RIGHT_INNER_MOUTH_CORNER, 2),
    Fap(FapNumber.LOWER_T_LIP_LM, "translate", "MNS0", DOWN, Point.LEFT_UPPER_LIP_INNER, 2),
    Fap(FapNumber.LOWER_T_LIP_RM, "translate", "MNS0", DOWN, Point.RIGHT_UPPER_LIP_INNER, 2),
    Fap(FapNumber.RAISE_B_LIP_LM, "translate", "MNS0", UP, Point.LEFT_LOWER_LIP_INNER, 2),
    Fap(FapNumber.RAISE_B_LIP_RM, "translate", "MNS0", UP, Point.RIGHT_LOWER_LIP_INNER, 2),
    Fap(FapNumber.RAISE_L_CORNERLIP, "translate", "MNS0", UP, Point.LEFT_INNER_MOUTH_CORNER, 2),
    Fap(FapNumber.RAISE_R_CORNERLIP, "translate", "MNS0", UP, Point.RIGHT_INNER_MOUTH_CORNER, 2),
    Fap(FapNumber.THRUST_JAW, "translate", "MNS0", FORWARD, Point.CHIN, 2),
    Fap(FapNumber.SHIFT_JAW, "translate", "MW0", RIGHT, Point.CHIN, 2),
    Fap(FapNumber.PUSH_B_LIP, "translate", "MNS0", FORWARD, Point.LOWER_LIP_INNER, 2),
    Fap(FapNumber.PUSH_T_LIP, "translate", "MNS0", FORWARD, Point.UPPER_LIP_INNER, 2),
    Fap(FapNumber.DEPRESS_CHIN, "translate", "MNS0", UP, Point.CHIN_FRONT, 2),
    Fap(FapNumber.CLOSE_T_L_EYELID, "translate", "IRISD0", DOWN, Point.LEFT_UPPER_LID, 3),
    Fap(FapNumber.CLOSE_T_R_EYELID, "translate", "IRISD0", DOWN, Point.RIGHT_UPPER_LID, 3),
    Fap(FapNumber.CLOSE_B_L_EYELID, "translate", "IRISD0", UP, Point.LEFT_LOWER_LID, 3),
    Fap(FapNumber.CLOSE_B_R_EYELID, "translate", "IRISD0", UP, Point.RIGHT_LOWER_LID, 3),
    Fap(FapNumber.YAW_L_EYEBALL, "rotate", "AU", UP, Point.LEFT_PUPIL, 3),
    Fap(FapNumber.YAW_R_EYEBALL, "rotate", "AU", UP, Point.RIGHT_PUPIL, 3),
    Fap(FapNumber.PITCH_L_EYEBALL, "rotate", "AU", LEFT, Point.LEFT_PUPIL, 3),
    Fap(FapNumber.PITCH_R_EYEBALL, "rotate", "AU", LEFT, Point.RIGHT_PUPIL, 3),
    Fap(FapNumber.THRUST_L_EYEBALL, "translate", "ES0", FORWARD, Point.LEFT_PUPIL, 3),
    Fap(FapNumber.THRUST_R_EYEBALL, "translate", "ES0", FORWARD, Point.RIGHT_PUPIL, 3),
    Fap(FapNumber.DILATE_L_PUPIL, "scale", "IRISD0", NO_AXIS, Point.LEFT_PUPIL, 3),
    Fap(FapNumber.DILATE_R_PUPIL, "scale", "IRISD0", NO_AXIS, Point.RIGHT_PUPIL, 3),
    Fap(FapNumber.RAISE_L_I_EYEBROW, "translate", "ENS0", UP, Point.LEFT_BROW_INNER, 4),
    Fap(FapNumber.RAISE_R_I_EYEBROW, "translate", "ENS0", UP, Point.RIGHT_BROW_INNER, 4),
    Fap(FapNumber.RAISE_L_M_EYEBROW, "translate", "ENS0", UP, Point.LEFT_BROW_MIDDLE, 4),
    Fap(FapNumber.RAISE_R_M_EYEBROW, "translate", "ENS0", UP, Point.RIGHT_BROW_MIDDLE, 4),
    Fap(FapNumber.RAISE_L_O_EYEBROW, "translate", "ENS0", UP, Point.LEFT_BROW_OUTER, 4),
    Fap(FapNumber.RAISE_R_O_EYEBROW, "translate", "ENS0", UP, Point.RIGHT_BROW_OUTER, 4),
    Fap(FapNumber.SQUEEZE_L_EYEBROW, "translate", "ES0", RIGHT, Point.LEFT_BROW_INNER, 4),
    Fap(FapNumber.SQUEEZE_R_EYEBROW, "translate", "ES0", LEFT, Point.RIGHT_BROW_INNER, 4),
    Fap(FapNumber.PUFF_L_CHEEK, "translate", "ES0", LEFT, Point.LEFT_CHEEK, 5),
    Fap(FapNumber.PUFF_R_CHEEK, "translate", "ES0", RIGHT, Point.RIGHT_CHEEK, 5),
    Fap(FapNumber.LIFT_L_CHEEK, "translate", "ENS0", UP, Point.LEFT_CHEEKBONE, 5),
    Fap(FapNumber.LIFT_R_CHEEK, "translate", "ENS0", UP, Point.RIGHT_CHEEKBONE, 5),
    Fap(FapNumber.SHIFT_TONGUE_TIP, "translate", "MW0", RIGHT, Point.TONGUE_TIP, 6),
    Fap(FapNumber.RAISE_TONGUE_TIP, "translate", "MNS0", UP, Point.TONGUE_TIP, 6),
    Fap(FapNumber.THRUST_TONGUE_TIP, "translate", "MW0", FORWARD, Point.TONGUE_TIP, 6),
    Fap(FapNumber.RAISE_TONGUE, "translate", "MNS0", UP, Point.TONGUE_MIDDLE, 6),
    Fap(FapNumber.TONGUE_ROLL, "curl", "AU", NO_AXIS, Point.LEFT_TONGUE_EDGE, 6),
    Fap(FapNumber.HEAD_PITCH, "rotate", "AU", LEFT, Point.HEAD_PIVOT, 7),
    Fap(FapNumber.HEAD_YAW, "rotate", "AU", UP, Point.HEAD_PIVOT, 7),
    Fap(FapNumber.HEAD_ROLL, "rotate", "AU", FORWARD, Point.HEAD_PIVOT, 7),
    Fap(FapNumber.LOWER_T_MIDLIP_O, "translate", "MNS0", DOWN, Point.UPPER_LIP, 8),
    Fap(FapNumber.RAISE_B_MIDLIP_O, "translate", "MNS0", UP, Point.LOWER_LIP, 8),
    Fap(FapNumber.STRETCH_L_CORNERLIP_O, "translate", "MW0", LEFT, Point.LEFT_MOUTH_CORNER, 8),
    Fap(FapNumber.STRETCH_R_CORNERLIP_O, "translate", "MW0", RIGHT, Point.RIGHT_MOUTH_CORNER, 8),
    Fap(FapNumber.LOWER_T_LIP_LM_O, "translate", "MNS0", DOWN, Point.LEFT_UPPER_LIP, 8),
    Fap(FapNumber.LOWER_T_LIP_RM_O, "translate", "MNS0", DOWN, Point.RIGHT_UPPER_LIP, 8),
    Fap(FapNumber.RAISE_B_LIP_LM_O, "translate", "MNS0", UP, Point.LEFT_LOWER_LIP, 8),
    Fap(FapNumber.RAISE_B_LIP_RM_O, "translate", "MNS0", UP, Point.RIGHT_LOWER_LIP, 8),
    Fap(FapNumber.RAISE_L_CORNERLIP_O, "translate", "MNS0", UP, Point.LEFT_MOUTH_CORNER, 8),
    Fap(FapNumber.RAISE_R_CORNERLIP_O, "translate", "MNS0", UP, Point.RIGHT_MOUTH_CORNER, 8),
    Fap(FapNumber.STRETCH_L_NOSE, "translate", "ENS0", LEFT, Point.LEFT_NOSTRIL_WING, 9),
    Fap(FapNumber.STRETCH_R_NOSE, "translate", "ENS0", RIGHT, Point.RIGHT_NOSTRIL_WING, 9),
    Fap(FapNumber.RAISE_NOSE, "translate", "ENS0", UP, Point.NOSE_TIP, 9),
    Fap(FapNumber.BEND_NOSE, "translate", "ENS0", RIGHT, Point.NOSE_TIP, 9),
    Fap(FapNumber.RAISE_L_EAR, "translate", "ENS0", UP, Point.LEFT_EAR_TOP, 10),
    Fap(FapNumber.RAISE_R_EAR, "translate", "ENS0", UP, Point.RIGHT_EAR_TOP, 10),
    Fap(FapNumber.PULL_L_EAR, "translate", "ENS0", LEFT, Point.LEFT_EAR_BACK, 10),
    Fap(FapNumber.PULL_R_EAR, "translate", "ENS0", RIGHT, Point.RIGHT_EAR_BACK, 10),
)
FAPS = {fap.number: fap for fap in _TABLE}
FAPS_BY_NAME = {fap.name: fap for fap in _TABLE}

JAW_FAPS = (FapNumber.OPEN_JAW, FapNumber.THRUST_JAW, FapNumber.SHIFT_JAW)
HEAD_TURNS = (FapNumber.HEAD_PITCH, FapNumber.HEAD_YAW, FapNumber.HEAD_ROLL)
# The moves of jaw, lips, cheeks and nose, which the inside of the mouth follows.
FLESH_FAPS = tuple(number for number, fap in FAPS.items() if fap.kind == "translate" and fap.group in (2, 5, 8, 9))
# These move with the jaw, and their own FAPs add to that.
RIDE_THE_JAW = (
    Point.CHIN_FRONT,
    Point.TONGUE_TIP,
    Point.TONGUE_MIDDLE,
    Point.LEFT_TONGUE_EDGE,
    Point.RIGHT_TONGUE_EDGE,
)


def find_fap(key: int | str) -> Fap:
    """The low-level FAP of this number or name, in any letter case."""
    text = str(key).strip().lower()
    found = FAPS.get(int(text)) if text.isdecimal() else FAPS_BY_NAME.get(text)
    if found is None:
        near = difflib.get_close_matches(text, FAPS_BY_NAME, 1)
        remedy = f"Did you mean {near[0]}?" if near else "Give a number from 3 to 68, or a name such as open_jaw."
        raise InputError(f"{key!r} is not a low-level FAP. {remedy}")
    return found
