"""The poses that a rig is previewed and checked in, as FAP values by number."""

from autorig.mpeg4.face import LEFT, LEFT_LIPS, MIDDLE_LIPS, RAISE_CORNER_FAPS, RIGHT, RIGHT_LIPS
from autorig.mpeg4.faps import FULL_VALUE, FapNumber

# FAPs are absolute: the jaw does not carry the lips, and the inner and outer lip each need their own value.
TRIAL_POSES: dict[str, dict[int, int]] = {
    "blink": {LEFT.blink_fap: FULL_VALUE, RIGHT.blink_fap: FULL_VALUE},
    "open": {
        FapNumber.OPEN_JAW: 600,
        **dict.fromkeys(MIDDLE_LIPS.upper.faps, -60),
        **dict.fromkeys(LEFT_LIPS.upper.faps + RIGHT_LIPS.upper.faps, -40),
        **dict.fromkeys(MIDDLE_LIPS.lower.faps, -720),
        **dict.fromkeys(LEFT_LIPS.lower.faps + RIGHT_LIPS.lower.faps, -630),
        **dict.fromkeys(RAISE_CORNER_FAPS, -250),
        **dict.fromkeys(LEFT.stretch_corner_faps + RIGHT.stretch_corner_faps, -25),
    },
    "smile": {
        FapNumber.OPEN_JAW: 60,
        **dict.fromkeys(MIDDLE_LIPS.upper.faps, -140),
        **dict.fromkeys(LEFT_LIPS.upper.faps + RIGHT_LIPS.upper.faps, -160),
        **dict.fromkeys(MIDDLE_LIPS.lower.faps, -150),
        **dict.fromkeys(LEFT_LIPS.lower.faps + RIGHT_LIPS.lower.faps, -70),
        **dict.fromkeys(RAISE_CORNER_FAPS, 230),
        **dict.fromkeys(LEFT.stretch_corner_faps + RIGHT.stretch_corner_faps, 120),
        **dict.fromkeys((LEFT.lower_lid_fap, RIGHT.lower_lid_fap), 110),
        **dict.fromkeys((FapNumber.PUFF_L_CHEEK, FapNumber.PUFF_R_CHEEK), 30),
        **dict.fromkeys((FapNumber.LIFT_L_CHEEK, FapNumber.LIFT_R_CHEEK), 70),
    },
}
# The same as blend shapes: shut eyes with an open mouth, and a smile.
TRIAL_SHAPES: tuple[dict[str, float], ...] = (
    {"eyeBlinkLeft": 1, "eyeBlinkRight": 1, "jawOpen": 0.7, "mouthUpperUpLeft": 0.3, "mouthUpperUpRight": 0.3},
    {"mouthSmileLeft": 0.75, "mouthSmileRight": 0.75, "browInnerUp": 0.75},
)
