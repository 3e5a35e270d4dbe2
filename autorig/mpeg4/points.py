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


_TABLE = (
    FeaturePoint("2.1", "chin", "2.1", core=True),
    FeaturePoint("2.2", "upper_lip_inner", "2.2", core=True),
    FeaturePoint("2.3", "lower_lip_inner", "2.3", core=True),
    FeaturePoint("2.4", "left_inner_mouth_corner", "2.5", core=True),
    FeaturePoint("2.5", "right_inner_mouth_corner", "2.4", core=True),
    FeaturePoint("2.6", "left_upper_lip_inner", "2.7", core=True),
    FeaturePoint("2.7", "right_upper_lip_inner", "2.6", core=True),
    FeaturePoint("2.8", "left_lower_lip_inner", "2.9", core=True),
    FeaturePoint("2.9", "right_lower_lip_inner", "2.8", core=True),
    FeaturePoint("2.10", "chin_front", "2.10", core=True),
    FeaturePoint("2.11", "left_chin_corner", "2.12"),
    FeaturePoint("2.12", "right_chin_corner", "2.11"),
    FeaturePoint("2.13", "left_jaw_angle", "2.14"),
    FeaturePoint("2.14", "right_jaw_angle", "2.13"),
    FeaturePoint("3.1", "left_upper_lid", "3.2", core=True),
    FeaturePoint("3.2", "right_upper_lid", "3.1", core=True),
    FeaturePoint("3.3", "left_lower_lid", "3.4", core=True),
    FeaturePoint("3.4", "right_lower_lid", "3.3", core=True),
    FeaturePoint("3.5", "left_pupil", "3.6", core=True),
    FeaturePoint("3.6", "right_pupil", "3.5", core=True),
    FeaturePoint("3.7", "left_eye_outer", "3.12"),
    FeaturePoint("3.8", "right_eye_inner", "3.11"),
    FeaturePoint("3.9", "left_lower_lid_fold", "3.10"),
    FeaturePoint("3.10", "right_lower_lid_fold", "3.9"),
    FeaturePoint("3.11", "left_eye_inner", "3.8"),
    FeaturePoint("3.12", "right_eye_outer", "3.7"),
    FeaturePoint("3.13", "left_upper_lid_fold", "3.14"),
    FeaturePoint("3.14", "right_upper_lid_fold", "3.13"),
    FeaturePoint("4.1", "left_brow_inner", "4.2", core=True),
    FeaturePoint("4.2", "right_brow_inner", "4.1", core=True),
    FeaturePoint("4.3", "left_brow_middle", "4.4", core=True),
    FeaturePoint("4.4", "right_brow_middle", "4.3", core=True),
    FeaturePoint("4.5", "left_brow_outer", "4.6", core=True),
    FeaturePoint("4.6", "right_brow_outer", "4.5", core=True),
    FeaturePoint("5.1", "left_cheek", "5.2", core=True),
    FeaturePoint("5.2", "right_cheek", "5.1", core=True),
    FeaturePoint("5.3", "left_cheekbone", "5.4", core=True),
    FeaturePoint("5.4", "right_cheekbone", "5.3", core=True),
    FeaturePoint("6.1", "tongue_tip", "6.1"),
    FeaturePoint("6.2", "tongue_middle", "6.2"),
    FeaturePoint("6.3", "left_tongue_edge", "6.4"),
    FeaturePoint("6.4", "right_tongue_edge", "6.3"),
    FeaturePoint("7.1", "head_pivot", "7.1"),
    FeaturePoint("8.1", "upper_lip", "8.1", core=True),
    FeaturePoint("8.2", "lower_lip", "8.2", core=True),
    FeaturePoint("8.3", "left_mouth_corner", "8.4", core=True),
    FeaturePoint("8.4", "right_mouth_corner", "8.3", core=True),
    FeaturePoint("8.5", "left_upper_lip", "8.6", core=True),
    FeaturePoint("8.6", "right_upper_lip", "8.5", core=True),
    FeaturePoint("8.7", "left_lower_lip", "8.8", core=True),
    FeaturePoint("8.8", "right_lower_lip", "8.7", core=True),
    FeaturePoint("8.9", "right_cupids_bow", "8.10"),
    FeaturePoint("8.10", "left_cupids_bow", "8.9"),
    FeaturePoint("9.1", "left_nostril_wing", "9.2", core=True),
    FeaturePoint("9.2", "right_nostril_wing", "9.1", core=True),
    FeaturePoint("9.3", "nose_tip", "9.3", core=True),
    FeaturePoint("9.4", "right_nostril_base", "9.5"),
    FeaturePoint("9.5", "left_nostril_base", "9.4"),
    FeaturePoint("9.6", "right_nose_bridge", "9.7"),
    FeaturePoint("9.7", "left_nose_bridge", "9.6"),
    FeaturePoint("9.8", "upper_teeth_gum", "9.8"),
    FeaturePoint("9.9", "lower_teeth_gum", "9.9"),
    FeaturePoint("9.10", "upper_teeth_edge", "9.10"),
    FeaturePoint("9.11", "lower_teeth_edge", "9.11"),
    FeaturePoint("9.12", "nose_ridge", "9.12"),
    FeaturePoint("9.13", "left_nose_side", "9.14"),
    FeaturePoint("9.14", "right_nose_side", "9.13"),
    FeaturePoint("9.15", "nose_base", "9.15", core=True),
    FeaturePoint("10.1", "left_ear_top", "10.2"),
    FeaturePoint("10.2", "right_ear_top", "10.1"),
    FeaturePoint("10.3", "left_ear_back", "10.4"),
    FeaturePoint("10.4", "right_ear_back", "10.3"),
    FeaturePoint("10.5", "left_earlobe", "10.6"),
    FeaturePoint("10.6", "right_earlobe", "10.5"),
    FeaturePoint("10.7", "left_ear_lower_join", "10.8"),
    FeaturePoint("10.8", "right_ear_lower_join", "10.7"),
    FeaturePoint("10.9", "left_ear_upper_join", "10.10"),
    FeaturePoint("10.10", "right_ear_upper_join", "10.9"),
    FeaturePoint("11.1", "hairline", "11.1"),
    FeaturePoint("11.2", "right_hairline_corner", "11.3"),
    FeaturePoint("11.3", "left_hairline_corner", "11.2"),
    FeaturePoint("11.4", "crown", "11.4"),
    FeaturePoint("11.5", "hair_top", "11.5"),
    FeaturePoint("11.6", "head_back", "11.6"),
)
POINTS = {point.id: point for point in _TABLE}
CORE_POINTS = tuple(point.id for point in _TABLE if point.core)
FIVE_CLICKS = ("3.7", "3.12", "9.3", "8.3", "8.4")
PIVOT = "7.1"  # inside the head, so never on a surface

_IDS_BY_NAME = {point.name: point.id for point in _TABLE}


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
