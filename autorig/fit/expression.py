"""Reads the expression of a fitted face, so that a second fit can find identity and expression together.

A fit lets skin slide and explains much of an expression as identity, so what is read here is only a first guess.
Lengths are cm in the head's frame.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from autorig.arrays import Floats, Integers
from autorig.mpeg4.face import LEFT, RIGHT, SIDES
from autorig.mpeg4.points import EARS_AND_HAIR, Point
from autorig.template.lips import lip_gap
from autorig.template.record import Template, derived

Weights = Mapping[str, float]  # of the template's expressions, by ARKit name


@dataclass(frozen=True)
class Guess:
    """One movement of the face, and how strong it may be."""

    shapes: Weights
    strength: float
    spread: float


def _smile(*sides: str) -> dict[str, float]:
    return {shape + side: weight for shape, weight in (("mouthSmile", 0.45), ("mouthDimple", 0.6)) for side in sides}


_BOTH = LEFT.suffix, RIGHT.suffix
_POUT, _JAW = {"mouthPucker": 1.0}, {"jawOpen": 1.0}
_PULL = {"mouthLeft": 0.5, "mouthRight": -0.5}
_LIPS_APART = [{lip + side: 1.0 for side in _BOTH} for lip in ("mouthUpperUp", "mouthLowerDown")]
_CLEAR_SMILE, _CLEAR_POUT, _CLEAR_PULL = 0.13, 0.11, 0.08  # readings; neutral faces stay under two thirds of these
_CLEAR_LOPSIDED = 0.06  # of one side's smile over the other's
_CORNERS_DRAWN = 0.4  # up and back together, from the middle of the lips; a moustache only widens the mouth
_POUTING = 0.1  # by which pouting lips stand forward of the template's; lips that are only full do not
_PARTED, _SEEN_PARTED = 0.1, 0.38  # between the fitted rims, and between the detector's lips; shut ones read less
_USUAL_POUT = -0.04  # the template's lips stand farther forward than most
_GAIN = 3.5  # from a reading to the true strength
_SURE, _FREE = 0.04, 0.3  # spreads: of what identity would otherwise take up, and of what the surface tells plainly
_IDENTITY_SPREAD = 0.4  # of each identity shape
_SMOOTH_SPREADS = ((0.3, 5.0), (0.12, 2.0))  # the size and the radius of other differences between faces
_NOISE = 0.06
_REACH, _SPACING = 1.2, 0.8  # of the places that are compared: from a feature point, and from each other
_EYES = "3."  # their group of feature points, which are left out as they may be shut


def offsets_of(template: Template, weights: Weights) -> Floats:
    """(N, 3) at the control vertices."""
    still = np.zeros((template.control_count, 3))
    return sum((weight * template.expressions[name] for name, weight in weights.items()), still)


def read_expression(template: Template, vertices: Floats, seen_gap: float, *, clarity: float = 1) -> list[Guess]:
    """What the (V, 3) fitted face clearly does. A lower `clarity` lets fainter movements count.

    `seen_gap` is what the detector saw between the lips.
    """
    needed = {*_smile(*_BOTH), *_POUT, *_JAW, *_PULL, *_LIPS_APART[0], *_LIPS_APART[1]}
    if not template.human or not needed <= set(template.expressions):
        return []
    gap = float(lip_gap(vertices, template.mouth).max())
    parted = gap > _PARTED or seen_gap > _SEEN_PARTED
    readings = _filters(template, parted=bool(parted)) @ (vertices - template.vertices)[_places(template)].ravel()
    smile, pout, pull, aside = readings.tolist()
    guesses, bared = [], 0.0
    drawn = _corners_drawn(template, vertices) - _corners_drawn(template, template.vertices) > _CORNERS_DRAWN * clarity
    if abs(pull) > _CLEAR_PULL * clarity:
        guesses += [Guess({f"mouth{_BOTH[int(pull < 0)]}": 1.0}, _GAIN * abs(pull), _SURE)]
    elif drawn and smile > _CLEAR_SMILE * clarity:
        guesses += [Guess(_smile(side.suffix), _GAIN * max(smile + side.sign * aside, 0), _SURE) for side in SIDES]
        bared = _GAIN * smile
    elif drawn and abs(aside) > _CLEAR_LOPSIDED * clarity:
        guesses += [Guess(_smile(_BOTH[int(aside < 0)]), 2 * _GAIN * abs(aside), _SURE)]
    forward = _lips_forward(template, vertices) - _lips_forward(template, template.vertices)
    if pout > _CLEAR_POUT * clarity and forward > _POUTING * (2 * clarity - 1) and not parted:
        guesses += [Guess(_POUT, _GAIN * (pout - _USUAL_POUT), _SURE)]
    if parted:  # a smile bares the teeth by the lips, with the jaw nearly shut
        guesses += [Guess(_JAW, 0, _SURE if bared else _FREE)]
        guesses += [Guess(shapes, bared, 2 * _SURE if bared else _FREE) for shapes in _LIPS_APART]
    return guesses


def _corners_drawn(template: Template, vertices: Floats) -> float:
    corners = sum(template.position(side.mouth_corner, vertices) for side in SIDES)
    lips = sum(template.position(point, vertices) for point in (Point.UPPER_LIP, Point.LOWER_LIP))
    return float(np.dot(corners - lips, (0, 0.5, -0.5)))


def _lips_forward(template: Template, vertices: Floats) -> float:
    """Of the line from the base of the nose to the chin."""
    points = (Point.UPPER_LIP, Point.LOWER_LIP, Point.NOSE_BASE, Point.CHIN_FRONT)
    return float(np.dot([template.position(point, vertices)[2] for point in points], (0.5, 0.5, -0.5, -0.5)))


@derived
def _filters(template: Template, *, parted: bool) -> Floats:
    """(4, 3P) takes offsets at the P places to the strengths of a smile, a pout, a pull and a lopsided smile.

    That is by generalised least squares, with differences between people as the noise.
    """
    lopsided = _smile(LEFT.suffix) | {name: -weight for name, weight in _smile(RIGHT.suffix).items()}
    places, movements = _places(template), [_smile(*_BOTH), _POUT, _PULL, lopsided]

    def rows(listed: Sequence[Weights]) -> Floats:
        return np.array([offsets_of(template, weights)[places].ravel() for weights in listed])

    shapes, parting = rows(movements), parted * _FREE * rows([_JAW, *_LIPS_APART])
    filters = np.linalg.solve(_covariance(template, places) + parting.T @ parting, shapes.T).T
    return np.asarray(filters / ((filters * shapes).sum(1, keepdims=True) + 1e-12))


@derived
def _places(template: Template) -> Integers:
    """Evenly spread control vertices of the face."""
    vertices = template.vertices[: template.control_count]
    names = [name for name in template.points if not name.startswith((_EYES, *EARS_AND_HAIR))]
    near = cdist(vertices, [template.position(name) for name in names]).min(1) < _REACH
    candidates = np.flatnonzero(near & (template.exposed & (template.face > 0.5))[: len(vertices)])
    cells = np.round(vertices[candidates] / _SPACING).astype(np.int64) @ (1 << 20, 1 << 10, 1)
    return np.asarray(candidates[np.unique(cells, return_index=True)[1]])


def _covariance(template: Template, places: Integers) -> Floats:
    """(3N, 3N) of neutral faces at N places."""
    identities = np.array([offsets[places] for offsets in template.identities.values()]).reshape(-1, 3 * len(places))
    squared = cdist(template.vertices[places], template.vertices[places], "sqeuclidean")
    smooth = sum(size**2 * np.exp(-squared / radius**2) for size, radius in _SMOOTH_SPREADS)
    isotropic = np.kron(smooth + _NOISE**2 * np.eye(len(places)), np.eye(3))
    return np.asarray(_IDENTITY_SPREAD**2 * identities.T @ identities + isotropic)
