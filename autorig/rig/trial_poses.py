"""The poses that a rig is previewed and checked in, as FAP values by number."""

# FAPs are absolute: the jaw does not carry the lips, and the inner and outer lip each need their own value.
TRIAL_POSES: dict[str, dict[int, int]] = {
    "blink": {19: 1024, 20: 1024},
    "open": {
        3: 600,
        **dict.fromkeys((4, 51), -60),
        **dict.fromkeys((8, 9, 55, 56), -40),
        **dict.fromkeys((5, 52), -720),
        **dict.fromkeys((10, 11, 57, 58), -630),
        **dict.fromkeys((12, 13, 59, 60), -250),
        **dict.fromkeys((6, 7, 53, 54), -25),
    },
    "smile": {
        3: 60,
        **dict.fromkeys((4, 51), -140),
        **dict.fromkeys((8, 9, 55, 56), -160),
        **dict.fromkeys((5, 52), -150),
        **dict.fromkeys((10, 11, 57, 58), -70),
        **dict.fromkeys((12, 13, 59, 60), 230),
        **dict.fromkeys((6, 7, 53, 54), 120),
        **dict.fromkeys((21, 22), 110),
        **dict.fromkeys((39, 40), 30),
        **dict.fromkeys((41, 42), 70),
    },
}
