"""The 66 low-level facial animation parameters (FAPs) of the final standard."""

import difflib
from dataclasses import dataclass
from typing import Literal

from autorig.errors import InputError

Axis = tuple[int, int, int]
LEFT, RIGHT, UP, DOWN, FORWARD, NO_AXIS = (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, 0)

FULL_VALUE = 1024  # a FAP at this value moves its point by one whole unit
RADIANS_A_VALUE = 1e-5


@dataclass(frozen=True)
class Fap:
    number: int
    name: str
    kind: Literal["translate", "rotate", "scale", "curl"]
    unit: str  # the name of a length on the neutral face, or "AU" for an angle
    axis: Axis  # the direction of a move, or the axis of a right-handed turn
    point: str  # the feature point that it moves; for the head's turns, the pivot
    group: int


_TABLE = (
    Fap(3, "open_jaw", "translate", "MNS0", DOWN, "2.1", 2),
    Fap(4, "lower_t_midlip", "translate", "MNS0", DOWN, "2.2", 2),
    Fap(5, "raise_b_midlip", "translate", "MNS0", UP, "2.3", 2),
    Fap(6, "stretch_l_cornerlip", "translate", "MW0", LEFT, "2.4", 2),
    Fap(7, "stretch_r_cornerlip", "translate", "MW0", RIGHT, "2.5", 2),
    Fap(8, "lower_t_lip_lm", "translate", "MNS0", DOWN, "2.6", 2),
    Fap(9, "lower_t_lip_rm", "translate", "MNS0", DOWN, "2.7", 2),
    Fap(10, "raise_b_lip_lm", "translate", "MNS0", UP, "2.8", 2),
    Fap(11, "raise_b_lip_rm", "translate", "MNS0", UP, "2.9", 2),
    Fap(12, "raise_l_cornerlip", "translate", "MNS0", UP, "2.4", 2),
    Fap(13, "raise_r_cornerlip", "translate", "MNS0", UP, "2.5", 2),
    Fap(14, "thrust_jaw", "translate", "MNS0", FORWARD, "2.1", 2),
    Fap(15, "shift_jaw", "translate", "MW0", RIGHT, "2.1", 2),
    Fap(16, "push_b_lip", "translate", "MNS0", FORWARD, "2.3", 2),
    Fap(17, "push_t_lip", "translate", "MNS0", FORWARD, "2.2", 2),
    Fap(18, "depress_chin", "translate", "MNS0", UP, "2.10", 2),
    Fap(19, "close_t_l_eyelid", "translate", "IRISD0", DOWN, "3.1", 3),
    Fap(20, "close_t_r_eyelid", "translate", "IRISD0", DOWN, "3.2", 3),
    Fap(21, "close_b_l_eyelid", "translate", "IRISD0", UP, "3.3", 3),
    Fap(22, "close_b_r_eyelid", "translate", "IRISD0", UP, "3.4", 3),
    Fap(23, "yaw_l_eyeball", "rotate", "AU", UP, "3.5", 3),
    Fap(24, "yaw_r_eyeball", "rotate", "AU", UP, "3.6", 3),
    Fap(25, "pitch_l_eyeball", "rotate", "AU", LEFT, "3.5", 3),
    Fap(26, "pitch_r_eyeball", "rotate", "AU", LEFT, "3.6", 3),
    Fap(27, "thrust_l_eyeball", "translate", "ES0", FORWARD, "3.5", 3),
    Fap(28, "thrust_r_eyeball", "translate", "ES0", FORWARD, "3.6", 3),
    Fap(29, "dilate_l_pupil", "scale", "IRISD0", NO_AXIS, "3.5", 3),
    Fap(30, "dilate_r_pupil", "scale", "IRISD0", NO_AXIS, "3.6", 3),
    Fap(31, "raise_l_i_eyebrow", "translate", "ENS0", UP, "4.1", 4),
    Fap(32, "raise_r_i_eyebrow", "translate", "ENS0", UP, "4.2", 4),
    Fap(33, "raise_l_m_eyebrow", "translate", "ENS0", UP, "4.3", 4),
    Fap(34, "raise_r_m_eyebrow", "translate", "ENS0", UP, "4.4", 4),
    Fap(35, "raise_l_o_eyebrow", "translate", "ENS0", UP, "4.5", 4),
    Fap(36, "raise_r_o_eyebrow", "translate", "ENS0", UP, "4.6", 4),
    Fap(37, "squeeze_l_eyebrow", "translate", "ES0", RIGHT, "4.1", 4),
    Fap(38, "squeeze_r_eyebrow", "translate", "ES0", LEFT, "4.2", 4),
    Fap(39, "puff_l_cheek", "translate", "ES0", LEFT, "5.1", 5),
    Fap(40, "puff_r_cheek", "translate", "ES0", RIGHT, "5.2", 5),
    Fap(41, "lift_l_cheek", "translate", "ENS0", UP, "5.3", 5),
    Fap(42, "lift_r_cheek", "translate", "ENS0", UP, "5.4", 5),
    Fap(43, "shift_tongue_tip", "translate", "MW0", RIGHT, "6.1", 6),
    Fap(44, "raise_tongue_tip", "translate", "MNS0", UP, "6.1", 6),
    Fap(45, "thrust_tongue_tip", "translate", "MW0", FORWARD, "6.1", 6),
    Fap(46, "raise_tongue", "translate", "MNS0", UP, "6.2", 6),
    Fap(47, "tongue_roll", "curl", "AU", NO_AXIS, "6.3", 6),
    Fap(48, "head_pitch", "rotate", "AU", LEFT, "7.1", 7),
    Fap(49, "head_yaw", "rotate", "AU", UP, "7.1", 7),
    Fap(50, "head_roll", "rotate", "AU", FORWARD, "7.1", 7),
    Fap(51, "lower_t_midlip_o", "translate", "MNS0", DOWN, "8.1", 8),
    Fap(52, "raise_b_midlip_o", "translate", "MNS0", UP, "8.2", 8),
    Fap(53, "stretch_l_cornerlip_o", "translate", "MW0", LEFT, "8.3", 8),
    Fap(54, "stretch_r_cornerlip_o", "translate", "MW0", RIGHT, "8.4", 8),
    Fap(55, "lower_t_lip_lm_o", "translate", "MNS0", DOWN, "8.5", 8),
    Fap(56, "lower_t_lip_rm_o", "translate", "MNS0", DOWN, "8.6", 8),
    Fap(57, "raise_b_lip_lm_o", "translate", "MNS0", UP, "8.7", 8),
    Fap(58, "raise_b_lip_rm_o", "translate", "MNS0", UP, "8.8", 8),
    Fap(59, "raise_l_cornerlip_o", "translate", "MNS0", UP, "8.3", 8),
    Fap(60, "raise_r_cornerlip_o", "translate", "MNS0", UP, "8.4", 8),
    Fap(61, "stretch_l_nose", "translate", "ENS0", LEFT, "9.1", 9),
    Fap(62, "stretch_r_nose", "translate", "ENS0", RIGHT, "9.2", 9),
    Fap(63, "raise_nose", "translate", "ENS0", UP, "9.3", 9),
    Fap(64, "bend_nose", "translate", "ENS0", RIGHT, "9.3", 9),
    Fap(65, "raise_l_ear", "translate", "ENS0", UP, "10.1", 10),
    Fap(66, "raise_r_ear", "translate", "ENS0", UP, "10.2", 10),
    Fap(67, "pull_l_ear", "translate", "ENS0", LEFT, "10.3", 10),
    Fap(68, "pull_r_ear", "translate", "ENS0", RIGHT, "10.4", 10),
)
FAPS = {fap.number: fap for fap in _TABLE}
FAPS_BY_NAME = {fap.name: fap for fap in _TABLE}

JAW_FAPS = (3, 14, 15)
FLESH_FAPS = tuple(number for number, fap in FAPS.items() if fap.kind == "translate" and fap.group in (2, 5, 8, 9))
RIDE_THE_JAW = ("2.10", "6.1", "6.2", "6.3", "6.4")  # these move with the jaw, and their own FAPs add to that


def find_fap(key: int | str) -> Fap:
    """The low-level FAP of this number or name, in any letter case."""
    text = str(key).strip().lower()
    found = FAPS.get(int(text)) if text.isdecimal() else FAPS_BY_NAME.get(text)
    if found is None:
        near = difflib.get_close_matches(text, FAPS_BY_NAME, 1)
        remedy = f"Did you mean {near[0]}?" if near else "Give a number from 3 to 68, or a name such as open_jaw."
        raise InputError(f"{key!r} is not a low-level FAP. {remedy}")
    return found
