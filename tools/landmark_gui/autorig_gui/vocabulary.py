"""The things that can be moved, by area and in plain words. A handle is a feature point's id or a marker's name."""

from autorig.mpeg4.parts import JAW_CENTER, LEFT_EYE_CENTER, MARKERS, RIGHT_EYE_CENTER
from autorig.mpeg4.points import FIVE_CLICKS, PIVOT, POINTS, Point


def _ids(group: int, *numbers: int) -> tuple[str, ...]:
    return tuple(f"{group}.{number}" for number in numbers)


_IN_MOUTH = (*_ids(9, 10, 8, 11, 9), *_ids(6, 1, 2, 3, 4))
AREAS = {
    "Mouth": (*_ids(8, 3, 4, 1, 2, 5, 6, 7, 8, 10, 9), *_ids(2, *range(2, 10))),
    "Jaw": _ids(2, 13, 14),
    "Chin": _ids(2, 1, 10, 11, 12),
    "Cheeks": _ids(5, 1, 2, 3, 4),
    "Eyes": _ids(3, 7, 12, 11, 8, 1, 2, 3, 4, 5, 6, 13, 14, 9, 10),
    "Eyebrows": _ids(4, *range(1, 7)),
    "Nose": _ids(9, 3, 15, 1, 2, 5, 4, 12, 13, 14, 7, 6),
    "Ears": _ids(10, *range(1, 11)),
    "Head": _ids(11, 1, 3, 2, 4, 5, 6),
    "Teeth and tongue": _IN_MOUTH,
    "Centres": (*MARKERS, PIVOT),
}
HANDLES = tuple(handle for handles in AREAS.values() for handle in handles)
INSIDE = frozenset((*_IN_MOUTH, *MARKERS, PIVOT))  # these move freely; all others stay on the surface
# Upper and lower points that may lie on top of each other.
TOUCHING = (
    (Point.UPPER_LIP_INNER, Point.LOWER_LIP_INNER),
    (Point.LEFT_UPPER_LIP_INNER, Point.LEFT_LOWER_LIP_INNER),
    (Point.RIGHT_UPPER_LIP_INNER, Point.RIGHT_LOWER_LIP_INNER),
    (Point.LEFT_UPPER_LID, Point.LEFT_LOWER_LID),
    (Point.RIGHT_UPPER_LID, Point.RIGHT_LOWER_LID),
    (Point.UPPER_TEETH_EDGE, Point.LOWER_TEETH_EDGE),
)
# The order of guided clicks. Those after the first five help most on a head that is far from human.
CLICK_ORDER = (
    *FIVE_CLICKS,
    *(
        Point.LEFT_EYE_INNER,
        Point.RIGHT_EYE_INNER,
        Point.LEFT_UPPER_LID,
        Point.RIGHT_UPPER_LID,
        Point.LEFT_LOWER_LID,
        Point.RIGHT_LOWER_LID,
        Point.NOSE_BASE,
        Point.UPPER_LIP,
        Point.UPPER_LIP_INNER,
        Point.LOWER_LIP,
        Point.CHIN,
        Point.LEFT_BROW_MIDDLE,
        Point.RIGHT_BROW_MIDDLE,
    ),
    *(
        Point.LEFT_JAW_ANGLE,
        Point.RIGHT_JAW_ANGLE,
        Point.LEFT_EAR_TOP,
        Point.RIGHT_EAR_TOP,
        Point.LEFT_EAR_LOWER_JOIN,
        Point.RIGHT_EAR_LOWER_JOIN,
        Point.CROWN,
    ),
)

_MARKER_NAMES = {JAW_CENTER: "jaw_centre", LEFT_EYE_CENTER: "left_eye_centre", RIGHT_EYE_CENTER: "right_eye_centre"}
_PLACES = {
    "chin": "The bottom of the chin, in the middle.",
    "chin_front": "The most forward point of the chin.",
    "chin_corner": "Where the chin turns into the jaw line.",
    "jaw_angle": "The corner of the jaw bone, below the ear.",
    "upper_lip_inner": "The lower edge of the upper lip, where the lips meet.",
    "lower_lip_inner": "The upper edge of the lower lip, where the lips meet.",
    "inner_mouth_corner": "The end of the line between the lips.",
    "mouth_corner": "The outer corner of the lips.",
    "upper_lip": "The top edge of the upper lip.",
    "lower_lip": "The bottom edge of the lower lip.",
    "cupids_bow": "The peak of the upper lip's top edge.",
    "upper_lid": "The middle of the upper lid's edge, at the lashes.",
    "lower_lid": "The middle of the lower lid's edge, at the lashes.",
    "upper_lid_fold": "The crease above the upper lid.",
    "lower_lid_fold": "The crease below the lower lid.",
    "pupil": "The middle of the pupil. The eyeball follows.",
    "eye_outer": "The corner of the eye nearest the ear, where the lids meet.",
    "eye_inner": "The corner of the eye nearest the nose.",
    "brow_inner": "The end of the eyebrow nearest the nose.",
    "brow_middle": "The middle of the eyebrow.",
    "brow_outer": "The end of the eyebrow nearest the ear.",
    "cheek": "The middle of the cheek, level with the mouth.",
    "cheekbone": "The cheekbone, below the eye's outer corner.",
    "nose_tip": "The most forward point of the nose.",
    "nose_base": "Where the nose meets the upper lip, in the middle.",
    "nose_ridge": "The middle of the nose's ridge, where the bone ends.",
    "nose_side": "The side of the nose, where the bone ends.",
    "nose_bridge": "The side of the nose, between the eyes.",
    "nostril_wing": "The outermost point of the nostril's wing.",
    "nostril_base": "Where the nostril's wing meets the upper lip.",
    "ear_top": "The very top of the ear's rim.",
    "ear_back": "The rearmost point of the ear.",
    "earlobe": "The lowest point of the ear.",
    "ear_lower_join": "Where the bottom of the ear joins the head.",
    "ear_upper_join": "Where the top of the ear joins the head.",
    "hairline": "The top of the forehead, in the middle.",
    "hairline_corner": "The upper corner of the forehead.",
    "crown": "The top of the skull.",
    "hair_top": "The top of the hair, above the crown.",
    "head_back": "The back of the skull.",
    "upper_teeth_edge": "The edge of the upper front teeth. The whole row follows.",
    "lower_teeth_edge": "The edge of the lower front teeth. The whole row follows.",
    "upper_teeth_gum": "Where the upper front teeth meet the gum. The whole row follows.",
    "lower_teeth_gum": "Where the lower front teeth meet the gum. The whole row follows.",
    "tongue_tip": "The tip of the tongue. The whole tongue follows.",
    "tongue_middle": "The middle of the tongue's top. The whole tongue follows.",
    "tongue_edge": "The side of the tongue. The whole tongue follows.",
    "jaw_centre": "The jaw's hinge, midway between the ears.",
    "eye_centre": "The centre of the eyeball. The eyeball follows.",
    "head_pivot": "The top of the spine, which the head turns about.",
}


def _name(handle: str) -> str:
    return _MARKER_NAMES.get(handle) or POINTS[handle].name


def title(handle: str) -> str:
    return _name(handle).replace("_", " ").replace("cupids", "cupid's").capitalize()


def where(handle: str) -> str:
    """A sentence or two that let a beginner find the place."""
    side, _, rest = _name(handle).partition("_")
    if side not in ("left", "right"):
        return _PLACES[_name(handle)]
    return f"{_PLACES[rest]} The face's own {side}: on your {'right' if side == 'left' else 'left'} as you face it."


def twin(handle: str) -> str:
    """The handle on the other side; itself on the midline."""
    if handle in POINTS:
        return POINTS[handle].mirror
    return {LEFT_EYE_CENTER: RIGHT_EYE_CENTER, RIGHT_EYE_CENTER: LEFT_EYE_CENTER}.get(handle, handle)
