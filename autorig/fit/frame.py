"""The frame of a fitted head, and its true size."""

import numpy as np
from scipy.spatial.transform import Rotation

from autorig.arrays import Floats
from autorig.mesh.easing import smoothstep
from autorig.mesh.similarity import compose, fit_similarity, transform
from autorig.mpeg4.points import Point
from autorig.template.record import Template

_CENTIMETRES_A_UNIT = (0.1, 1.0, 2.54, 100.0)
_HUMAN_EYES = (4.8, 7.8)  # cm between the pupils, from a child to a large adult
_USUAL_EYES = 6.3


def square_frame(template: Template, fitted: Floats) -> Floats:
    """The (4, 4) similarity that sets the (V, 3) fitted skin square to the axes, at the template's size.

    A muzzle is also pitched until its lip line is level, so that its jaw opens downward.
    """
    count = template.control_count
    weights = (template.face * template.exposed)[:count]
    matrix = fit_similarity(fitted[:count], template.vertices[:count], weights)
    right, left, middle = (
        transform(matrix, template.position(point, fitted))
        for point in (Point.RIGHT_INNER_MOUTH_CORNER, Point.LEFT_INNER_MOUTH_CORNER, Point.UPPER_LIP_INNER)
    )
    forward = middle - (left + right) / 2
    muzzle = smoothstep(np.linalg.norm(forward[1:]) / np.linalg.norm(left - right), 0.4, 0.6)
    turn = Rotation.from_euler("x", muzzle * np.arctan2(forward[1], forward[2])).as_matrix()
    return compose(turn, middle - turn @ middle) @ matrix


def true_scale(eyes_apart: float) -> float:
    """Centimetres for each unit of the input, whose pupils are so far apart in that unit."""
    evident = [scale for scale in _CENTIMETRES_A_UNIT if _HUMAN_EYES[0] <= scale * eyes_apart <= _HUMAN_EYES[1]]
    return evident[0] if evident else _USUAL_EYES / eyes_apart
