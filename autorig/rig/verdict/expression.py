"""Doubts that a human face is neutral. An expression stays in the rig. Lengths are cm in the head's frame."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from autorig.anatomy.head import Head
from autorig.arrays import Floats, Integers
from autorig.mpeg4.points import Point
from autorig.rig.verdict.doubts import AREA_OF, EYES, MOUTH, Doubt
from autorig.template.lips import seal_lips
from autorig.template.record import Template


def _both(*shapes: str) -> dict[str, float]:
    return {shape + side: 1.0 for shape in shapes for side in ("Left", "Right")}


# What the mouth does, its shapes, and the strength that is too much. The fit lets skin slide, and so reads about a
# third of the true strength.
_EXPRESSIONS = (
    ("smiles", _both("mouthSmile"), 0.085),
    ("pouts", {"mouthPucker": 1.0}, 0.14),
    ("frowns", _both("mouthFrown", "noseSneer", "browDown"), 0.08),
    ("is pulled to the left", {"mouthLeft": 0.5, "mouthRight": -0.5}, 0.08),
    ("is pulled to the right", {"mouthLeft": -0.5, "mouthRight": 0.5}, 0.08),
)
_IDENTITY_SPREAD = 0.4  # of each identity shape
_SMOOTH_SPREADS = ((0.3, 5.0), (0.12, 2.0))  # the size and the radius of other differences between faces
_CORNER_SPREADS = (0.07, 0.17, 0.2)  # among neutral faces: the mouth's log width, and its corners' height and depth
_SMILING = 10  # the sum of the three, each in its spread: over three spreads in each
_NOISE = 0.06
_REACH, _SPACING = 1.2, 0.8  # of the places that are compared: from a feature point, and from each other


def expression_doubts(head: Head) -> Iterator[Doubt]:
    """Each strength is the generalised least-squares estimate, with differences between people as the noise."""
    template = head.template
    places = _places(template)
    offsets = (head.neutral - seal_lips(template.vertices, template.mouth))[places].ravel()
    known = [each for each in _EXPRESSIONS if set(each[1]) <= set(template.expressions)]
    shapes = np.array(
        [sum(weight * template.expressions[name][places] for name, weight in each[1].items()) for each in known]
    ).reshape(len(known), len(offsets))
    filters = np.linalg.solve(_covariance(template, places), shapes.T).T
    strengths = filters @ offsets / ((filters * shapes).sum(1) + 1e-12)
    levels = {name: float(strength / limit) for (name, _, limit), strength in zip(known, strengths, strict=True)}
    levels["smiles"] = max(levels.get("smiles", 0), _smile_by_corners(head))
    strongest = max(levels, key=levels.__getitem__)
    fault = f"it {strongest}, and that stays in the rig; use a scan with a neutral face"
    yield Doubt(MOUTH, max(levels[strongest], 0), fault, placing=False)


def _places(template: Template) -> Integers:
    """Evenly spread control vertices of the face. The eyes are left out, as they may be shut."""
    vertices = template.vertices[: template.control_count]
    names = [name for name in template.points if name in AREA_OF and AREA_OF[name] not in EYES]
    near = cdist(vertices, [template.position(name) for name in names]).min(1) < _REACH
    candidates = np.flatnonzero(near & template.exposed[: len(vertices)])
    cells = np.round(vertices[candidates] / _SPACING).astype(np.int64) @ (1 << 20, 1 << 10, 1)
    return np.asarray(candidates[np.unique(cells, return_index=True)[1]])


def _covariance(template: Template, places: Integers) -> Floats:
    """(3N, 3N) of neutral faces at N places."""
    identities = np.array([offsets[places] for offsets in template.identities.values()]).reshape(-1, 3 * len(places))
    squared = cdist(template.vertices[places], template.vertices[places], "sqeuclidean")
    smooth = sum(size**2 * np.exp(-squared / radius**2) for size, radius in _SMOOTH_SPREADS)
    isotropic = np.kron(smooth + _NOISE**2 * np.eye(len(places)), np.eye(3))
    return np.asarray(_IDENTITY_SPREAD**2 * identities.T @ identities + isotropic)


def _smile_by_corners(head: Head) -> float:
    """A coarse mesh loses the folds of a smile, but the mouth is still wide, close under the nose, and drawn back."""

    def measures(vertices: Floats) -> Floats:
        left, right, lip, nose = (
            head.template.position(name, vertices)
            for name in (Point.LEFT_MOUTH_CORNER, Point.RIGHT_MOUTH_CORNER, Point.UPPER_LIP_INNER, Point.NOSE_BASE)
        )
        _, up, forward = (left + right) / 2 - lip
        return np.array([np.log(np.linalg.norm(left - right) / np.linalg.norm(nose - lip)), up, -forward])

    return float(((measures(head.neutral) - measures(head.template.vertices)) / _CORNER_SPREADS).sum() / _SMILING)
