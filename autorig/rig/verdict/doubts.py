"""What the verdict is made of: doubts, and the areas of the face that they are about."""

from collections.abc import Mapping
from dataclasses import dataclass

FACE = "face"
LEFT_EYE, RIGHT_EYE, NOSE, MOUTH, CHIN = "left eye", "right eye", "nose", "mouth", "chin"
EYES, BROWS, CHEEKS = (LEFT_EYE, RIGHT_EYE), ("left brow", "right brow"), ("left cheek", "right cheek")

# The feature points of each area. The others, on the ears, the hair and the angles of the jaw, never cause a review.
AREAS: Mapping[str, tuple[str, ...]] = {
    LEFT_EYE: ("3.1", "3.3", "3.5", "3.7", "3.9", "3.11", "3.13"),
    RIGHT_EYE: ("3.2", "3.4", "3.6", "3.8", "3.10", "3.12", "3.14"),
    BROWS[0]: ("4.1", "4.3", "4.5"),
    BROWS[1]: ("4.2", "4.4", "4.6"),
    NOSE: ("9.1", "9.2", "9.3", "9.4", "9.5", "9.6", "9.7", "9.12", "9.13", "9.14", "9.15"),
    CHEEKS[0]: ("5.1", "5.3"),
    CHEEKS[1]: ("5.2", "5.4"),
    MOUTH: (*(f"2.{number}" for number in range(2, 10)), *(f"8.{number}" for number in range(1, 11))),
    CHIN: ("2.1", "2.10", "2.11", "2.12"),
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
