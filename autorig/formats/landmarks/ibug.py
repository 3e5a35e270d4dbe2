"""The 68 points of iBUG's 300-W annotation, from 0, and the 51 that remain without the jaw line."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product

import numpy as np

from autorig.arrays import Floats
from autorig.formats.landmarks.record import FileFault, Position, as_position
from autorig.mesh.normals import unit
from autorig.mpeg4.points import POINTS, Point

COUNTS = (68, 51)

# Each feature point as a weighted mean. Points that iBUG places only roughly, as on the jaw line, are not used.
_BLENDS: dict[str, dict[int, float]] = {
    Point.CHIN: {8: 1.0},
    Point.UPPER_LIP_INNER: {62: 1.0},
    Point.LOWER_LIP_INNER: {66: 1.0},
    Point.LEFT_INNER_MOUTH_CORNER: {64: 1.0},
    Point.RIGHT_INNER_MOUTH_CORNER: {60: 1.0},
    Point.LEFT_EYE_OUTER: {45: 1.0},
    Point.RIGHT_EYE_INNER: {39: 1.0},
    Point.LEFT_EYE_INNER: {42: 1.0},
    Point.RIGHT_EYE_OUTER: {36: 1.0},
    Point.LEFT_BROW_INNER: {22: 1.0},
    Point.RIGHT_BROW_INNER: {21: 1.0},
    Point.LEFT_BROW_MIDDLE: {24: 1.0},
    Point.RIGHT_BROW_MIDDLE: {19: 1.0},
    Point.LEFT_BROW_OUTER: {26: 1.0},
    Point.RIGHT_BROW_OUTER: {17: 1.0},
    Point.UPPER_LIP: {51: 1.0},
    Point.LOWER_LIP: {57: 1.0},
    Point.LEFT_MOUTH_CORNER: {54: 1.0},
    Point.RIGHT_MOUTH_CORNER: {48: 1.0},
    Point.RIGHT_CUPIDS_BOW: {50: 1.0},
    Point.LEFT_CUPIDS_BOW: {52: 1.0},
    Point.NOSE_TIP: {30: 1.0},
    Point.NOSE_BASE: {33: 1.0},
    Point.LEFT_UPPER_LIP_INNER: {63: 0.75, 64: 0.25},
    Point.RIGHT_UPPER_LIP_INNER: {61: 0.75, 60: 0.25},
    Point.LEFT_LOWER_LIP_INNER: {65: 0.75, 64: 0.25},
    Point.RIGHT_LOWER_LIP_INNER: {67: 0.75, 60: 0.25},
    Point.LEFT_UPPER_LID: {43: 0.5, 44: 0.5},
    Point.RIGHT_UPPER_LID: {37: 0.5, 38: 0.5},
    Point.LEFT_LOWER_LID: {46: 0.5, 47: 0.5},
    Point.RIGHT_LOWER_LID: {40: 0.5, 41: 0.5},
    Point.LEFT_UPPER_LIP: {53: 0.6, 52: 0.4},
    Point.RIGHT_UPPER_LIP: {49: 0.6, 50: 0.4},
    Point.LEFT_LOWER_LIP: {55: 0.6, 56: 0.4},
    Point.RIGHT_LOWER_LIP: {59: 0.6, 58: 0.4},
}
_TOUCHING = (
    (Point.UPPER_LIP_INNER, Point.LOWER_LIP_INNER),
    (Point.LEFT_UPPER_LIP_INNER, Point.LEFT_LOWER_LIP_INNER),
    (Point.RIGHT_UPPER_LIP_INNER, Point.RIGHT_LOWER_LIP_INNER),
    (Point.LEFT_UPPER_LID, Point.LEFT_LOWER_LID),
    (Point.RIGHT_UPPER_LID, Point.RIGHT_LOWER_LID),
)  # upper, lower

# Runs of points that go from the face's right to its left, and from its top down.
_LEFTWARD = (
    (6, 8, 10),
    (17, 19, 21, 22, 24, 26),
    (31, 33, 35),
    (36, 37, 38, 39, 27, 42, 43, 44, 45),
    (36, 41, 40, 39, 30, 42, 47, 46, 45),
    (48, 49, 50, 51, 52, 53, 54),
    (48, 59, 58, 57, 56, 55, 54),
    (60, 61, 62, 63, 64),
    (60, 67, 66, 65, 64),
)
_DOWNWARD = ((27, 28, 29, 30, 51, 62, 66, 57, 8), (28, 33, 51), (19, 37, 41, 31, 48), (24, 44, 46, 35, 54))
_SLACK = 0.02  # of the distance between the eyes' centres
_PARTS = (("jaw", 17), ("brow", 5), ("nose", 9), ("eye", 6), ("mouth", 20))


def from_ibug(points: Floats, parts: Sequence[tuple[str, Sequence[int]]], notes: list[str]) -> dict[str, Position]:
    """Feature points from (68 or 51, 3) points, NaN where missing. Labelled `parts` may put them in another order."""
    for order in _orders(len(points), parts):
        face = np.r_[np.full((68 - len(points), 3), np.nan), points[order]]
        if side := _handedness(face):
            break
    else:
        raise FileFault(
            f"the {len(points)} points have no known names, and are not in the iBUG order. "
            "Name at least left_eye_outer, right_eye_outer, nose_tip, left_mouth_corner and right_mouth_corner."
        )
    blends = {point: np.array(list(blend.values())) @ face[list(blend)] for point, blend in _BLENDS.items()}
    for upper, lower in _TOUCHING:  # two points of the template must not be sent to one place
        if np.linalg.norm(blends[upper] - blends[lower]) < _SLACK * _eye_distance(face):
            del blends[lower]
    found = {
        point if side > 0 else POINTS[point].mirror: as_position(position)
        for point, position in blends.items()
        if np.isfinite(position).all()
    }
    mirrored = "" if side > 0 else ", with left and right exchanged as in a mirror"
    notes.append(
        f"the points were read in the iBUG-{len(points)} order{mirrored}; they give {len(found)} feature points."
    )
    return found


def _orders(count: int, parts: Sequence[tuple[str, Sequence[int]]]) -> Iterator[list[int]]:
    """The file's own order, then those that its labels allow. Labels cannot be trusted for the side."""
    yield list(range(count))
    masks: dict[str, list[list[int]]] = {kind: [] for kind, _ in _PARTS}
    for label, mask in parts:
        words = label.lower().replace("chin", "jaw").replace("lips", "mouth")
        if kind := next((kind for kind, size in _PARTS if kind in words and len(mask) == size), None):
            masks[kind].append(list(mask))
    if [len(each) for each in masks.values()] == [count == 68, 2, 1, 2, 1]:
        for brows, eyes in product((1, -1), repeat=2):
            runs = [*masks["jaw"], *masks["brow"][::brows], *masks["nose"], *masks["eye"][::eyes], *masks["mouth"]]
            yield [index for run in runs for index in run]


def _centre(points: Floats) -> Floats:
    present = points[np.isfinite(points).all(1)]
    return np.asarray(present.mean(0)) if len(present) else np.full(3, np.nan)


def _eye_distance(face: Floats) -> float:
    return float(np.linalg.norm(_centre(face[42:48]) - _centre(face[36:42])))


def _handedness(face: Floats) -> int:
    """1 if the (68, 3) points are in iBUG's order, -1 if in its mirror image, and 0 if in neither."""
    right_eye, left_eye, mouth = _centre(face[36:42]), _centre(face[42:48]), _centre(face[48:])
    left = unit(left_eye - right_eye)
    forward = unit(np.cross(left, (left_eye + right_eye) / 2 - mouth))
    slack = _SLACK * _eye_distance(face)
    standing_out = (_centre(face[29:31]) - mouth) @ forward
    if not abs(standing_out) > slack:
        return 0
    for runs, values in ((_LEFTWARD, face @ left), (_DOWNWARD, face @ np.cross(left, forward))):
        for run in runs:
            present = [value for value in values[list(run)] if np.isfinite(value)]
            if any(after < before - slack for before, after in pairwise(present)):
                return 0
    return 1 if standing_out > 0 else -1
