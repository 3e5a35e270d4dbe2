"""What the 468 points of MediaPipe's face mesh are. Left and right are the face's own."""

import numpy as np

POINT_COUNT = 468

# Lid margins run from the inner corner of the eye to the outer one, and include both.
LEFT_UPPER_LID = (362, 398, 384, 385, 386, 387, 388, 466, 263)
LEFT_LOWER_LID = (362, 382, 381, 380, 374, 373, 390, 249, 263)
RIGHT_UPPER_LID = (133, 173, 157, 158, 159, 160, 161, 246, 33)
RIGHT_LOWER_LID = (133, 155, 154, 153, 145, 144, 163, 7, 33)

# Lips run from the right corner of the mouth to the left one, and include both. The inner lines meet when it is shut.
UPPER_LIP_OUTER = (61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291)
LOWER_LIP_OUTER = (61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291)
UPPER_LIP_INNER = (78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308)
LOWER_LIP_INNER = (78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308)

NOSE_TIP = 4

# Each point's twin on the other side. The left side is numbered last, in the order of the right.
_MIDLINE = (0, 1, 2, 4, 5, 6, *range(8, 20), 94, 151, 152, 164, 168, 175, 195, 197, 199, 200)
_RIGHT, _LEFT = np.delete(np.arange(248), _MIDLINE), np.arange(248, POINT_COUNT)
MIRROR = np.arange(POINT_COUNT)
MIRROR[_RIGHT], MIRROR[_LEFT] = _LEFT, _RIGHT

# Where some steady points lie on an average adult, in cm in the face's frame. They define a detection's `to_face`.
_MIDDLE = {151: (0, 3.5, 2.3), 168: (0, 0.3, 2.2), NOSE_TIP: (0, -3.5, 4.1), 2: (0, -4.8, 3.1), 199: (0, -10.2, 2.1)}
_LEFT_AND_RIGHT = {
    (263, 33): (4.45, -0.1, 0.6),
    (362, 133): (1.7, -0.25, 1.1),
    (291, 61): (2.45, -7.0, 1.9),
    (280, 50): (4.7, -3.5, 0.8),
}
_PLACES = {
    **_MIDDLE,
    **{left: place for (left, _), place in _LEFT_AND_RIGHT.items()},
    **{right: (-x, y, z) for (_, right), (x, y, z) in _LEFT_AND_RIGHT.items()},
}
ANCHORS = np.array(list(_PLACES))
ANCHOR_PLACES = np.array(list(_PLACES.values()), float)
