"""Similarities as (4, 4) matrices: a turn, one scale and a shift."""

import math

import numpy as np

from autorig.arrays import Floats


def transform(matrix: Floats, points: Floats) -> Floats:
    """(..., 3) points under a (4, 4) matrix."""
    moved: Floats = points @ matrix[:3, :3].T
    for axis in range(3):  # numpy is slow along short rows
        moved[..., axis] += matrix[axis, 3]
    return moved


def scale_of(matrix: Floats) -> float:
    return float(np.cbrt(abs(np.linalg.det(matrix[:3, :3]))))


def compose(linear: Floats, shift: Floats) -> Floats:
    """The matrix of x -> linear @ x + shift."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, shift
    return matrix


def rotation(pitch: float, yaw: float, roll: float = 0) -> Floats:
    """(3, 3) roll about z, then pitch about x, then yaw about y, in radians."""
    turn: Floats = np.eye(3)
    for angle, one, other in ((roll, 0, 1), (pitch, 1, 2), (yaw, 2, 0)):
        cosine, sine = math.cos(angle), math.sin(angle)
        turn[one], turn[other] = cosine * turn[one] - sine * turn[other], sine * turn[one] + cosine * turn[other]
    return turn


def view_axes(yaw: float, pitch: float) -> Floats:
    """(3, 3) rows: right, down and toward a viewer who has gone from +z toward +x and +y by so many degrees."""
    return np.asarray((rotation(-math.radians(pitch), math.radians(yaw)) * (1, -1, 1)).T)


def fit_similarity(source: Floats, target: Floats, weights: Floats | None = None) -> Floats:
    """The similarity, never a reflection, that takes (N, 3) `source` nearest to `target` (Umeyama 1991).

    The scale is the ratio of the two spreads, so that swapping the sets gives the inverse.
    """
    share = (np.ones(len(source)) if weights is None else weights)[:, None]
    share = share / share.sum()
    source_centre, target_centre = (share * source).sum(0), (share * target).sum(0)
    before, after = source - source_centre, target - target_centre
    left, _, right = np.linalg.svd((share * after).T @ before)
    turn = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    linear = turn * np.sqrt((share * after**2).sum() / (share * before**2).sum())
    return compose(linear, target_centre - linear @ source_centre)


def fit_affine(source: Floats, target: Floats) -> Floats:
    """The (4, 4) affine map that takes (N, 3) `source` nearest to `target`."""
    solution = np.linalg.lstsq(np.c_[source, np.ones(len(source))], target)[0]
    return compose(solution[:3].T, solution[3])
