"""The roles that a head's parts play, and the centres that they turn about."""

from enum import StrEnum


class Role(StrEnum):
    SKIN = "skin"
    LEFT_EYE = "left_eye"
    RIGHT_EYE = "right_eye"
    UPPER_TEETH = "upper_teeth"
    LOWER_TEETH = "lower_teeth"
    TONGUE = "tongue"
    INNER_MOUTH = "inner_mouth"
    OTHER = "other"  # hair, lashes, clothes, clear shells


IN_MOUTH = (Role.UPPER_TEETH, Role.LOWER_TEETH, Role.TONGUE)
# The parts that the skin does not draw along.
ORGANS = (Role.LEFT_EYE, Role.RIGHT_EYE, *IN_MOUTH)

JAW_CENTER, LEFT_EYE_CENTER, RIGHT_EYE_CENTER = MARKERS = ("JAW_CENTER", "LEFT_EYE_CENTER", "RIGHT_EYE_CENTER")
STONE = "stone"  # the material of the parts that are added to a coloured statue
LASHES, TEAR_LINE = TRIMS = "added_lashes", "added_tear_line"  # how the names of the groups round our own lids begin
