"""The 84 feature points. Ids are text: 2.1 and 2.10 differ. Left and right are the face's own."""

import difflib
import re
from dataclasses import dataclass

from autorig.errors import InputError


@dataclass(frozen=True)
class FeaturePoint:
    id: str
    name: str  # plain words, which users may write in place of the id
    mirror: str  # the id of its twin on the other side; its own on the midline
    core: bool = False  # one of the 38 that the KTH system needs


class Point:
    """The id of each feature point, under its name."""

    CHIN = "2.1"
    UPPER_LIP_INNER = "2.2"
    LOWER_LIP_INNER = "2.3"
    LEFT_INNER_MOUTH_CORNER = "2.4"
    RIGHT_INNER_MOUTH_CORNER = "2.5"
    LEFT_UPPER_LIP_INNER = "2.6"
    RIGHT_UPPER_LIP_INNER = "2.7"
    LEFT_LOWER_LIP_INNER = "2.8"
    RIGHT_LOWER_LIP_INNER = "2.9"
    CHIN_FRONT = "2.10"
    LEFT_CHIN_CORNER = "2.11"
    RIGHT_CHIN_CORNER = "2.12"
    LEFT_JAW_ANGLE = "2.13"
    RIGHT_JAW_ANGLE = "2.14"
    LEFT_UPPER_LID = "3.1"
    RIGHT_UPPER_LID = "3.2"
    LEFT_LOWER_LID = "3.3"
    RIGHT_LOWER_LID = "3.4"
    LEFT_PUPIL = "3.5"
    RIGHT_PUPIL = "3.6"
    LEFT_EYE_OUTER = "3.7"
    RIGHT_EYE_INNER = "3.8"
    LEFT_LOWER_LID_FOLD = "3.9"
    RIGHT_LOWER_LID_FOLD = "3.10"
    LEFT_EYE_INNER = "3.11"
    RIGHT_EYE_OUTER = "3.12"
    LEFT_UPPER_LID_FOLD = "3.13"
    RIGHT_UPPER_LID_FOLD = "3.14"
    LEFT_BROW_INNER = "4.1"
    RIGHT_BROW_INNER = "4.2"
    LEFT_BROW_MIDDLE = "4.3"
    RIGHT_BROW_MIDDLE = "4.4"
    LEFT_BROW_OUTER = "4.5"
    RIGHT_BROW_OUTER = "4.6"
    LEFT_CHEEK = "5.1"
    RIGHT_CHEEK = "5.2"
    LEFT_CHEEKBONE = "5.3"
    RIGHT_CHEEKBONE = "5.4"
    TONGUE_TIP = "6.1"
    TONGUE_MIDDLE = "6.2"
    LEFT_TONGUE_EDGE = "6.3"
    RIGHT_TONGUE_EDGE = "6.4"
    HEAD_PIVOT = "7.1"
    UPPER_LIP = "8.1"
    LOWER_LIP = "8.2"
    LEFT_MOUTH_CORNER = "8.3"
    RIGHT_MOUTH_CORNER = "8.4"
    LEFT_UPPER_LIP = "8.5"
    RIGHT_UPPER_LIP = "8.6"
    LEFT_LOWER_LIP = "8.7"
    RIGHT_LOWER_LIP = "8.8"
    RIGHT_CUPIDS_BOW = "8.9"
    LEFT_CUPIDS_BOW = "8.10"
    LEFT_NOSTRIL_WING = "9.1"
    RIGHT_NOSTRIL_WING = "9.2"
    NOSE_TIP = "9.3"
    RIGHT_NOSTRIL_BASE = "9.4"
    LEFT_NOSTRIL_BASE = "9.5"
    RIGHT_NOSE_BRIDGE = "9.6"
    LEFT_NOSE_BRIDGE = "9.7"
    UPPER_TEETH_GUM = "9.8"
    LOWER_TEETH_GUM = "9.9"
    UPPER_TEETH_EDGE = "9.10"
    LOWER_TEETH_EDGE = "9.11"
    NOSE_RIDGE = "9.12"
    LEFT_NOSE_SIDE = "9.13"
    RIGHT_NOSE_SIDE = "9.14"
    NOSE_BASE = "9.15"
    LEFT_EAR_TOP = "10.1"
    RIGHT_EAR_TOP = "10.2"
    LEFT_EAR_BACK = "10.3"
    RIGHT_EAR_BACK = "10.4"
    LEFT_EARLOBE = "10.5"
    RIGHT_EARLOBE = "10.6"
    LEFT_EAR_LOWER_JOIN = "10.7"
    RIGHT_EAR_LOWER_JOIN = "10.8"
    LEFT_EAR_UPPER_JOIN = "10.9"
    RIGHT_EAR_UPPER_JOIN = "10.10"
    HAIRLINE = "11.1"
    RIGHT_HAIRLINE_CORNER = "11.2"
    LEFT_HAIRLINE_CORNER = "11.3"
    CROWN = "11.4"
    HAIR_TOP = "11.5"
    HEAD_BACK = "11.6"


_IDS_BY_NAME: dict[str, str] = {name.lower(): point for name, point in vars(Point).items() if name.isupper()}
_OTHER_SIDE = {"left": "right", "right": "left"}

# The 38 that the KTH system needs, as the count from the start of each group.
_CORE_COUNTS = {2: 10, 3: 6, 4: 6, 5: 4, 8: 8, 9: 3}
CORE_POINTS = (
    *(f"{group}.{index}" for group, count in _CORE_COUNTS.items() for index in range(1, count + 1)),
    Point.NOSE_BASE,
)
FIVE_CLICKS = (
    Point.LEFT_EYE_OUTER,
    Point.RIGHT_EYE_OUTER,
    Point.NOSE_TIP,
    Point.LEFT_MOUTH_CORNER,
    Point.RIGHT_MOUTH_CORNER,
)
EARS_AND_HAIR = ("10.", "11.")  # how the ids of their points begin
PIVOT = Point.HEAD_PIVOT  # inside the head, so never on a surface


def _twin(name: str) -> str:
    return "_".join(_OTHER_SIDE.get(word, word) for word in name.split("_"))


POINTS = {
    point: FeaturePoint(point, name, _IDS_BY_NAME[_twin(name)], point in CORE_POINTS)
    for name, point in _IDS_BY_NAME.items()
}


def find_point(key: str) -> str:
    """The id of the point written as `2.1`, `FP2_1`, `chin` or `Left Eye Outer`."""
    text = re.sub(r"[\s-]+", "_", key.strip().lower())
    if numbers := re.fullmatch(r"(?:fp_?)?(\d+)[._,](\d+)", text):
        text = ".".join(numbers.groups())
    if text in POINTS or text in _IDS_BY_NAME:
        return _IDS_BY_NAME.get(text, text)
    near = difflib.get_close_matches(text, _IDS_BY_NAME, 1)
    remedy = f"Did you mean {near[0]}?" if near else "Use an id such as 9.3, or a name such as nose_tip."
    raise InputError(f"unknown landmark name {key[:60]!r}. {remedy}")
