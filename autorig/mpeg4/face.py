"""The standard's points and FAPs as the parts of a face: its two sides, and the places where its lips meet."""

from dataclasses import dataclass

from autorig.mpeg4.faps import FapNumber
from autorig.mpeg4.parts import LEFT_EYE_CENTER, RIGHT_EYE_CENTER, Role
from autorig.mpeg4.points import POINTS, Point


@dataclass(frozen=True, kw_only=True)
class Side:
    """One half of the face. Fields that end in `_fap` are FAP numbers; the other ids are feature points."""

    name: str  # "left" or "right"
    index: int  # its place in every pair that has the left first
    sign: int  # of x
    eye: Role
    eye_centre: str  # a marker
    pupil: str
    upper_lid: str
    lower_lid: str
    eye_inner: str
    eye_outer: str
    mouth_corner: str
    inner_mouth_corner: str
    blink_fap: int  # lowers the upper lid
    lower_lid_fap: int
    yaw_fap: int
    pitch_fap: int
    thrust_fap: int
    dilate_fap: int
    stretch_corner_faps: tuple[int, int]  # of the mouth: the inner corner's, and the outer one's
    raise_corner_faps: tuple[int, int]

    @property
    def suffix(self) -> str:
        """How the name of an ARKit shape on this side ends."""
        return self.name.title()

    def own(self, left_point: str) -> str:
        """This side's twin of a feature point on the left."""
        return left_point if self.sign > 0 else POINTS[left_point].mirror


LEFT = Side(
    name="left",
    index=0,
    sign=1,
    eye=Role.LEFT_EYE,
    eye_centre=LEFT_EYE_CENTER,
    pupil=Point.LEFT_PUPIL,
    upper_lid=Point.LEFT_UPPER_LID,
    lower_lid=Point.LEFT_LOWER_LID,
    eye_inner=Point.LEFT_EYE_INNER,
    eye_outer=Point.LEFT_EYE_OUTER,
    mouth_corner=Point.LEFT_MOUTH_CORNER,
    inner_mouth_corner=Point.LEFT_INNER_MOUTH_CORNER,
    blink_fap=FapNumber.CLOSE_T_L_EYELID,
    lower_lid_fap=FapNumber.CLOSE_B_L_EYELID,
    yaw_fap=FapNumber.YAW_L_EYEBALL,
    pitch_fap=FapNumber.PITCH_L_EYEBALL,
    thrust_fap=FapNumber.THRUST_L_EYEBALL,
    dilate_fap=FapNumber.DILATE_L_PUPIL,
    stretch_corner_faps=(FapNumber.STRETCH_L_CORNERLIP, FapNumber.STRETCH_L_CORNERLIP_O),
    raise_corner_faps=(FapNumber.RAISE_L_CORNERLIP, FapNumber.RAISE_L_CORNERLIP_O),
)
RIGHT = Side(
    name="right",
    index=1,
    sign=-1,
    eye=Role.RIGHT_EYE,
    eye_centre=RIGHT_EYE_CENTER,
    pupil=Point.RIGHT_PUPIL,
    upper_lid=Point.RIGHT_UPPER_LID,
    lower_lid=Point.RIGHT_LOWER_LID,
    eye_inner=Point.RIGHT_EYE_INNER,
    eye_outer=Point.RIGHT_EYE_OUTER,
    mouth_corner=Point.RIGHT_MOUTH_CORNER,
    inner_mouth_corner=Point.RIGHT_INNER_MOUTH_CORNER,
    blink_fap=FapNumber.CLOSE_T_R_EYELID,
    lower_lid_fap=FapNumber.CLOSE_B_R_EYELID,
    yaw_fap=FapNumber.YAW_R_EYEBALL,
    pitch_fap=FapNumber.PITCH_R_EYEBALL,
    thrust_fap=FapNumber.THRUST_R_EYEBALL,
    dilate_fap=FapNumber.DILATE_R_PUPIL,
    stretch_corner_faps=(FapNumber.STRETCH_R_CORNERLIP, FapNumber.STRETCH_R_CORNERLIP_O),
    raise_corner_faps=(FapNumber.RAISE_R_CORNERLIP, FapNumber.RAISE_R_CORNERLIP_O),
)
SIDES = (LEFT, RIGHT)


def both_sides(*points: str) -> tuple[str, ...]:
    """Each feature point, followed by its twin if it is not on the midline."""
    return tuple(dict.fromkeys(each for point in points for each in (point, POINTS[point].mirror)))


@dataclass(frozen=True)
class LipPoint:
    """A place on one lip: the points on its inner and its outer edge, and the FAPs that close each."""

    inner: str
    outer: str
    inner_fap: int
    outer_fap: int

    @property
    def faps(self) -> tuple[int, int]:
        return self.inner_fap, self.outer_fap


@dataclass(frozen=True)
class LipPair:
    """Places that touch when the mouth is shut."""

    upper: LipPoint
    lower: LipPoint


RIGHT_LIPS, MIDDLE_LIPS, LEFT_LIPS = LIP_PAIRS = (
    LipPair(
        LipPoint(
            Point.RIGHT_UPPER_LIP_INNER, Point.RIGHT_UPPER_LIP, FapNumber.LOWER_T_LIP_RM, FapNumber.LOWER_T_LIP_RM_O
        ),
        LipPoint(
            Point.RIGHT_LOWER_LIP_INNER, Point.RIGHT_LOWER_LIP, FapNumber.RAISE_B_LIP_RM, FapNumber.RAISE_B_LIP_RM_O
        ),
    ),
    LipPair(
        LipPoint(Point.UPPER_LIP_INNER, Point.UPPER_LIP, FapNumber.LOWER_T_MIDLIP, FapNumber.LOWER_T_MIDLIP_O),
        LipPoint(Point.LOWER_LIP_INNER, Point.LOWER_LIP, FapNumber.RAISE_B_MIDLIP, FapNumber.RAISE_B_MIDLIP_O),
    ),
    LipPair(
        LipPoint(
            Point.LEFT_UPPER_LIP_INNER, Point.LEFT_UPPER_LIP, FapNumber.LOWER_T_LIP_LM, FapNumber.LOWER_T_LIP_LM_O
        ),
        LipPoint(
            Point.LEFT_LOWER_LIP_INNER, Point.LEFT_LOWER_LIP, FapNumber.RAISE_B_LIP_LM, FapNumber.RAISE_B_LIP_LM_O
        ),
    ),
)

# The points along the opening of the mouth, each from the face's right to its left.
UPPER_RIM = tuple(pair.upper.inner for pair in LIP_PAIRS)
LOWER_RIM = tuple(pair.lower.inner for pair in LIP_PAIRS)
INNER_CORNERS = (RIGHT.inner_mouth_corner, LEFT.inner_mouth_corner)
INNER_LIPS = (*UPPER_RIM, *LOWER_RIM, *INNER_CORNERS)

OUTER_OF_INNER = {
    **{lip.inner: lip.outer for pair in LIP_PAIRS for lip in (pair.upper, pair.lower)},
    **{side.inner_mouth_corner: side.mouth_corner for side in SIDES},
}
# The FAPs that move the lips up and down, inner and outer.
UPPER_LIP_FAPS = tuple(number for pair in LIP_PAIRS for number in pair.upper.faps)
LOWER_LIP_FAPS = tuple(number for pair in LIP_PAIRS for number in pair.lower.faps)
RAISE_CORNER_FAPS = (*LEFT.raise_corner_faps, *RIGHT.raise_corner_faps)
# Each inner lip FAP, and the outer one that moves the same part of the lip the same way.
OUTER_FAP_OF_INNER = dict(
    [lip.faps for pair in LIP_PAIRS for lip in (pair.upper, pair.lower)]
    + [twins for side in SIDES for twins in (side.stretch_corner_faps, side.raise_corner_faps)]
)
LID_FAPS = (LEFT.blink_fap, RIGHT.blink_fap, LEFT.lower_lid_fap, RIGHT.lower_lid_fap)

# (upper, lower) points that may lie on each other.
TOUCHING = (*zip(UPPER_RIM, LOWER_RIM, strict=True), *((side.upper_lid, side.lower_lid) for side in SIDES))
