"""What the verdict is made of: doubts, and the areas of the face that they are about."""

from collections.abc import Mapping
from dataclasses import dataclass

from autorig.arrays import Floats
from autorig.mpeg4.face import INNER_LIPS, OUTER_OF_INNER, RIGHT, both_sides
from autorig.mpeg4.points import Point

FACE = "face"
LEFT_EYE, RIGHT_EYE, NOSE, MOUTH, CHIN = "left eye", "right eye", "nose", "mouth", "chin"
EYES, BROWS, CHEEKS = (LEFT_EYE, RIGHT_EYE), ("left brow", "right brow"), ("left cheek", "right cheek")

_LIDS = (Point.LEFT_UPPER_LID, Point.LEFT_LOWER_LID, Point.LEFT_UPPER_LID_FOLD, Point.LEFT_LOWER_LID_FOLD)
_EYE = (*_LIDS, Point.LEFT_PUPIL, Point.LEFT_EYE_OUTER, Point.LEFT_EYE_INNER)
_BROW = (Point.LEFT_BROW_INNER, Point.LEFT_BROW_MIDDLE, Point.LEFT_BROW_OUTER)
_CHEEK = (Point.LEFT_CHEEK, Point.LEFT_CHEEKBONE)
NOSE_TOP = (Point.NOSE_TIP, Point.NOSE_RIDGE, *both_sides(Point.LEFT_NOSE_BRIDGE, Point.LEFT_NOSE_SIDE))

# The feature points of each area. The others, on the ears, the hair and the angles of the jaw, never cause a review.
AREAS: Mapping[str, tuple[str, ...]] = {
    LEFT_EYE: _EYE,
    RIGHT_EYE: tuple(map(RIGHT.own, _EYE)),
    BROWS[0]: _BROW,
    BROWS[1]: tuple(map(RIGHT.own, _BROW)),
    NOSE: (*NOSE_TOP, Point.NOSE_BASE, *both_sides(Point.LEFT_NOSTRIL_WING, Point.LEFT_NOSTRIL_BASE)),
    CHEEKS[0]: _CHEEK,
    CHEEKS[1]: tuple(map(RIGHT.own, _CHEEK)),
    MOUTH: (*INNER_LIPS, *OUTER_OF_INNER.values(), *both_sides(Point.LEFT_CUPIDS_BOW)),
    CHIN: (Point.CHIN, Point.CHIN_FRONT, *both_sides(Point.LEFT_CHIN_CORNER)),
}
AREA_OF = {point: area for area, points in AREAS.items() for point in points}
CERTAIN = 1.5  # the level of a fault that is there or not, and has no measure
PARTED = "the lips are parted, and the rig shuts them; check them, or use a scan with shut lips"


@dataclass(frozen=True)
class Doubt:
    """One measure of one place. Its level is 0 where all is well, and above 1 where a person should look."""

    place: str  # an area, FACE for all of them, or the name of one feature point
    level: float
    fault: str  # what follows the place in a reason
    placing: bool = True  # whether it is about where points lie, so that the user's corrections can settle it
    at: Floats | None = None  # (3,) where it was seen, in the head's frame; without one, the middle of its place
    fact: bool = False  # it tells of the input and does not predict a bad rig, so it is only a note
    built: bool = False  # whether a step of the build raised it


def flaw(place: str, fault: str) -> Doubt:
    """What a step of the build knows to be wrong."""
    return Doubt(place, CERTAIN, fault, placing=False, built=True)


def level(value: float, usual: float, limit: float) -> float:
    """0 at the usual value, and 1 at the limit, which may lie on either side of it.

    The thresholds of the verdict are such pairs, or a limit alone where the usual value is 0.
    """
    return max(float((value - usual) / (limit - usual)), 0.0)
