"""Fills in the lip and jaw FAPs that a stream leaves out."""

from dataclasses import replace

import numpy as np

from autorig.motion.clip import Clip

# Each inner lip FAP, and the outer one that moves the same part of the lip the same way.
OUTER_TWIN = {4: 51, 5: 52, 6: 53, 7: 54, 8: 55, 9: 56, 10: 57, 11: 58, 12: 59, 13: 60}

_JAW, _LOWER_LIP, _CORNERS = 3, 5, (12, 13)
_SIDES = {4: (8, 9), 5: (10, 11)}  # of each lip's middle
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
    for inner, outer in OUTER_TWIN.items():
        if moves[inner] != moves[outer]:
            faps[:, inner] = faps[:, outer] = faps[:, inner] + faps[:, outer]
        if sent & {inner, outer}:
            sent |= {inner, outer}

    def follow(number: int, leader: int, share: float) -> None:
        if number not in sent and not faps[:, number].any() and faps[:, leader].any():
            both = [number, OUTER_TWIN.get(number, number)]
            faps[:, both] = share * faps[:, [leader]]
            sent.update(both)

    if _LOWER_LIP not in sent:
        follow(_LOWER_LIP, _JAW, _LIP_A_JAW)
        for corner in _CORNERS:
            follow(corner, _LOWER_LIP, _CORNER_SHARE)
    elif _JAW not in sent and (faps[:, _LOWER_LIP] < 0).any():
        faps[:, _JAW] = (faps[:, _LOWER_LIP] / _LIP_A_JAW).clip(0)
        sent.add(_JAW)
    for middle, sides in _SIDES.items():
        for side in sides:
            follow(side, middle, _SIDE_SHARE)
    return replace(clip, faps=faps, sent=frozenset(sent))
