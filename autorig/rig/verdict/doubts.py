"""What the verdict is made of: doubts, and the areas of the face that they are about."""

from collections.abc import Mapping
from dataclasses import dataclass

from autorig.mpeg4.points import Point

FACE = "face"
LEFT_EYE, RIGHT_EYE, NOSE, MOUTH, CHIN = "left eye", "right eye", "nose", "mouth", "chin"
EYES, BROWS, CHEEKS = (LEFT_EYE, RIGHT_EYE), ("left brow", "right brow"), ("left cheek", "right cheek")

# The feature points of each area. The others, on the ears, the hair and the angles of the jaw, never cause a review.
AREAS: Mapping[str, tuple[str, ...]] = {
    LEFT_EYE: (
        Point.LEFT_UPPER_LID,
        Point.LEFT_LOWER_LID,
        Point.LEFT_PUPIL,
        Point.LEFT_EYE_OUTER,
        Point.LEFT_LOWER_LID_FOLD,
        Point.LEFT_EYE_INNER,
        Point.LEFT_UPPER_LID_FOLD,
    ),
    RIGHT_EYE: (
        Point.RIGHT_UPPER_LID,
        Point.RIGHT_LOWER_LID,
        Point.RIGHT_PUPIL,
        Point.RIGHT_EYE_INNER,
        Point.RIGHT_LOWER_LID_FOLD,
        Point.RIGHT_EYE_OUTER,
        Point.RIGHT_UPPER_LID_FOLD,
    ),
    BROWS[0]: (Point.LEFT_BROW_INNER, Point.LEFT_BROW_MIDDLE, Point.LEFT_BROW_OUTER),
    BROWS[1]: (Point.RIGHT_BROW_INNER, Point.RIGHT_BROW_MIDDLE, Point.RIGHT_BROW_OUTER),
    NOSE: (
        Point.LEFT_NOSTRIL_WING,
        Point.RIGHT_NOSTRIL_WING,
        Point.NOSE_TIP,
        Point.RIGHT_NOSTRIL_BASE,
        Point.LEFT_NOSTRIL_BASE,
        Point.RIGHT_NOSE_BRIDGE,
        Point.LEFT_NOSE_BRIDGE,
        Point.NOSE_RIDGE,
        Point.LEFT_NOSE_SIDE,
        Point.RIGHT_NOSE_SIDE,
        Point.NOSE_BASE,
    ),
    CHEEKS[0]: (Point.LEFT_CHEEK, Point.LEFT_CHEEKBONE),
    CHEEKS[1]: (Point.RIGHT_CHEEK, Point.RIGHT_CHEEKBONE),
    MOUTH: (*(f"2.{number}" for number in range(2, 10)), *(f"8.{number}" for number in range(1, 11))),
    CHIN: (Point.CHIN, Point.CHIN_FRONT, Point.LEFT_CHIN_CORNER, Point.RIGHT_CHIN_CORNER),
}
AREA_OF = {point: area for area, points in AREAS.items() for point in points}
PARTED = "the lips are parted, and the rig shuts them; check them, or use a scan with shut lips"


@dataclass(frozen=True)
class Doubt:
    """One measure of one place. Its level is 0 where all is well, and above 1 where a person should look."""

    place: str  # an area, FACE for all of them, or the name of one feature point
    level: float
    fault: str  # what follows the place in a reason
    placing: bool = True  # whether it is about where points lie, so that the user's corrections can settle it


def level(value: float, usual: float, limit: float) -> float:
    """0 at the usual value, and 1 at the limit, which may lie on either side of it."""
    return max(float((value - usual) / (limit - usual)), 0.0)
