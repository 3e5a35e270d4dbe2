"""Fills in the lip and jaw FAPs that a stream leaves out."""

from dataclasses import replace

import numpy as np

from autorig.motion.clip import Clip
from autorig.mpeg4.face import LEFT_LIPS, MIDDLE_LIPS, OUTER_FAP_OF_INNER, RIGHT_LIPS
from autorig.mpeg4.faps import FapNumber

_JAW, _LOWER_LIP = FapNumber.OPEN_JAW, FapNumber.RAISE_B_MIDLIP
_SIDE_SHARE = 0.8
_LIP_A_JAW = -1.2  # the lower lip's travel for the chin's, as in recorded speech
_CORNER_SHARE = 0.4  # of the lower lip's travel


def completed(clip: Clip) -> Clip:
    """The clip with whole lips. What it sends and moves is kept as it is, and doing this twice changes nothing.

    A lip FAP that never moves copies its twin. If they were not sent, the lower lip and the corners follow the jaw,
    the jaw follows the lower lip, and the sides of a lip follow its middle.
    """
    faps, sent = clip.faps.copy(), set(clip.sent)
    moves = np.asarray(faps.any(0))
    for inner, outer in OUTER_FAP_OF_INNER.items():
        if moves[inner] != moves[outer]:
            faps[:, inner] = faps[:, outer] = faps[:, inner] + faps[:, outer]
        if sent & {inner, outer}:
            sent |= {inner, outer}

    def follow(number: int, leader: int, share: float) -> None:
        if number not in sent and not faps[:, number].any() and faps[:, leader].any():
            both = [number, OUTER_FAP_OF_INNER.get(number, number)]
            faps[:, both] = share * faps[:, [leader]]
            sent.update(both)

    if _LOWER_LIP not in sent:
        follow(_LOWER_LIP, _JAW, _LIP_A_JAW)
        for corner in (FapNumber.RAISE_L_CORNERLIP, FapNumber.RAISE_R_CORNERLIP):
            follow(corner, _LOWER_LIP, _CORNER_SHARE)
    elif _JAW not in sent and (faps[:, _LOWER_LIP] < 0).any():
        faps[:, _JAW] = (faps[:, _LOWER_LIP] / _LIP_A_JAW).clip(0)
        sent.add(_JAW)
    for side in (LEFT_LIPS, RIGHT_LIPS):
        follow(side.upper.inner_fap, MIDDLE_LIPS.upper.inner_fap, _SIDE_SHARE)
        follow(side.lower.inner_fap, MIDDLE_LIPS.lower.inner_fap, _SIDE_SHARE)
    return replace(clip, faps=faps, sent=frozenset(sent))
