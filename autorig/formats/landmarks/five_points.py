"""Tell apart five unnamed points: a pair on the eyes, the nose tip, and the corners of the mouth.

The two pairs mirror each other across one plane, which holds the nose tip and across which the mesh is nearly
symmetric too. The tip stands out in front of the other four. The slope of the nose, or else the widths of the
pairs, say which pair is the eyes, and that fixes left.
"""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from autorig.arrays import Floats
from autorig.formats.landmarks.record import FileFault, Position, as_position
from autorig.mesh.normals import unit
from autorig.mesh.record import Mesh
from autorig.mpeg4.points import Point

# All lengths are in face heights: the distance from the middle of the eyes to the middle of the mouth.
_EYE_PAIRS = (
    ("inner eye corners", (Point.LEFT_EYE_INNER, Point.RIGHT_EYE_INNER), (0.3, 0.68)),
    ("pupils", (Point.LEFT_PUPIL, Point.RIGHT_PUPIL), (0.74, 1.02)),
    ("outer eye corners", (Point.LEFT_EYE_OUTER, Point.RIGHT_EYE_OUTER), (1.08, 2.1)),
)
_EYE_WIDTHS = (0.3, 2.1)
_MOUTH_WIDTHS = (0.4, 1.35)
_WIDER_THAN_MOUTHS = 1.15  # short of a broad smile
_NOSE_HEIGHTS = (0.15, 1.0)
_NOSE_LEVELS = (0.2, 0.85)  # down from the eyes
_ASYMMETRY = 0.3
_SLOPE_STEPS = (0.2, 0.25, 0.3)  # from the nose tip
_CLEAR_SLOPE = 0.04
_ALIGNING_STEPS = 8


@dataclass(frozen=True)
class _Reading:
    """One way to take the points."""

    points: Floats  # (5, 3) left eye, right eye, nose tip, left and right mouth corner
    up: Floats  # (3,) one face height long
    forward: Floats  # (3,) of length 1
    eye_width: float


def from_five_points(points: Floats, mesh: Mesh, notes: list[str]) -> dict[str, Position]:
    """Feature points from (5, 3) points in any order."""
    readings = [reading for order in permutations(range(5)) if (reading := _reading(points[list(order)]))]
    if readings:
        mismatches = [_mirror_mismatch(reading, mesh) for reading in readings]
        least = 1.2 * min(mismatches)
        readings = [reading for reading, mismatch in zip(readings, mismatches, strict=True) if mismatch <= least]
    if len(readings) > 1:
        one_plane = len(readings) == 2 and readings[0].up @ readings[1].up < -0.99 * (readings[0].up @ readings[0].up)
        sloping = [reading for reading in readings if one_plane and _nose_slope(reading, mesh) > _CLEAR_SLOPE]
        readings = sloping or [reading for reading in readings if reading.eye_width > _WIDER_THAN_MOUTHS]
    if len(readings) != 1:
        raise FileFault(
            "the five points have no known names, and are not clearly two eye points, the nose tip and the mouth "
            "corners. Name each, as in nose_tip or left_eye_outer."
        )
    for kind, eyes, (narrowest, widest) in _EYE_PAIRS:
        if narrowest <= readings[0].eye_width <= widest:
            notes.append(f"the five unnamed points were taken as the {kind}, the nose tip and the mouth corners.")
            return dict(
                zip(
                    (*eyes, Point.NOSE_TIP, Point.LEFT_MOUTH_CORNER, Point.RIGHT_MOUTH_CORNER),
                    map(as_position, readings[0].points),
                    strict=True,
                )
            )
    raise FileFault(
        "the five points have no known names, and those on the eyes could be corners or pupils. "
        "Name each, as in left_eye_outer or left_pupil."
    )


def _reading(points: Floats) -> _Reading | None:
    """The points in this order, if they then have a face's proportions."""
    left_eye, right_eye, nose, left_corner, right_corner = points
    eyes, mouth = (left_eye + right_eye) / 2, (left_corner + right_corner) / 2
    height = float(np.linalg.norm(eyes - mouth))
    if height < 1e-12:
        return None
    up, tip = (eyes - mouth) / height, (nose - eyes) / height
    eye_line, mouth_line = (left_eye - right_eye) / height, (left_corner - right_corner) / height
    left = unit(eye_line + mouth_line)
    forward = unit(np.cross(left, up))
    asymmetry = [up @ left, tip @ left, *np.cross(eye_line, left)]
    measures = (
        (eye_line @ left, _EYE_WIDTHS),
        (mouth_line @ left, _MOUTH_WIDTHS),
        (tip @ forward, _NOSE_HEIGHTS),
        (-tip @ up, _NOSE_LEVELS),
        (np.linalg.norm(asymmetry), (0, _ASYMMETRY)),
    )
    if all(least <= value <= most for value, (least, most) in measures):
        return _Reading(points, eyes - mouth, forward, float(eye_line @ left))
    return None


def _local(reading: _Reading, mesh: Mesh) -> Floats:
    """(V, 3) vertices from the nose tip: leftward, upward and forward."""
    up = unit(reading.up)
    axes = np.stack([np.cross(up, reading.forward), up, reading.forward], axis=1)
    return np.asarray((mesh.vertices - reading.points[2]) @ axes / np.linalg.norm(reading.up))


def _mirror_mismatch(reading: _Reading, mesh: Mesh) -> float:
    """How far the mirrored face lies from the face, at its worse places, in the mesh's unit."""
    from scipy.spatial import KDTree

    local = _local(reading, mesh)
    height = np.linalg.norm(reading.up)
    near = local[np.linalg.norm(local, axis=1) < 1]
    if not len(near):
        return np.inf
    tree, mirrored = KDTree(near), near[:: len(near) // 300 + 1] * [-1, 1, 1]
    for _ in range(_ALIGNING_STEPS):  # an error of a millimetre in the clicks tilts the plane
        offsets = near[tree.query(mirrored)[1]] - mirrored
        turns = np.cross(np.eye(3)[1:, None], mirrored).reshape(2, -1)
        motions = np.c_[turns.T, np.tile([1, 0, 0], len(mirrored))]
        mirrored = mirrored + (motions @ np.linalg.lstsq(motions, offsets.ravel())[0]).reshape(-1, 3)
    return float((np.percentile(tree.query(mirrored)[0], 90) + 1e-6) * height)


def _nose_slope(reading: _Reading, mesh: Mesh) -> float:
    """How much further forward the profile is above the tip than below it. A nose drops away under its tip."""
    local = _local(reading, mesh)
    left_side = local[mesh.triangles, 0] > 0
    corners = local[mesh.triangles[left_side.any(1) & ~left_side.all(1)]]
    # Where each of those triangles crosses the plane of symmetry: (S, 2 ends, 3).
    following = np.roll(corners, 1, axis=1)
    crossing = (corners[..., 0] > 0) != (following[..., 0] > 0)
    start, end = corners[crossing], following[crossing]
    profile = (start + (end - start) * (start[:, :1] / (start[:, :1] - end[:, :1]))).reshape(-1, 2, 3)

    def depth(level: float) -> float:
        first, second = profile[(profile[:, 0, 1] > level) != (profile[:, 1, 1] > level)].transpose(1, 2, 0)
        depths = first[2] + (second[2] - first[2]) * (level - first[1]) / (second[1] - first[1])
        return float(max(depths[np.abs(depths) < 0.7], default=np.nan))

    differences = [each for step in _SLOPE_STEPS if np.isfinite(each := depth(step) - depth(-step))]
    return float(np.mean(differences)) if differences else 0.0
