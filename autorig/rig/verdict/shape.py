"""Doubts from the fitted shape: its state, symmetry, proportions and expression. Lengths are cm in the head's frame."""

from collections.abc import Collection, Iterator

import numpy as np

from autorig.anatomy.doubts import AREAS, CERTAIN, CHIN, EYES, FACE, MOUTH, NOSE, PARTED, Doubt, level
from autorig.anatomy.head import Head
from autorig.arrays import Floats
from autorig.fit.placement import Placement
from autorig.mpeg4.parts import JAW_CENTER
from autorig.mpeg4.points import POINTS, Point
from autorig.template.lips import lip_gap

_LIP_GAP = 0.05, 0.3  # between the fitted rims, which the fit draws together unless the lips are parted
_STRONG = 1.7  # by which a lip's point was moved to take an expression off; a fifth of that may be wrong
_JAW_ASTRAY = 2, 4.5  # from the template's joint; farther, and the chin swings on a wrong arc
_EYE_EVIDENCE = 0.15, 0.03  # openness, toward the state that was chosen; at 0 it is a toss-up
_STRAIN = 0.4, 1.1  # of the fit's modes, in their standard deviations
_USUAL_ASYMMETRY, _USUAL_LOG_RATIO = 0.1, 0.05  # no real face is nearer to its mirror image, or to the template
_ASYMMETRY = {EYES[0]: 0.6, EYES[1]: 0.6, NOSE: 0.7, MOUTH: 0.6}  # more suggests a point on the wrong feature

# Two points, and the factor by which their distance may differ from the template's on a face of the same size.
_PROPORTIONS = (
    (FACE, Point.LEFT_UPPER_LID, Point.RIGHT_UPPER_LID, 1.22),
    (FACE, Point.LEFT_LOWER_LID, Point.NOSE_BASE, 1.25),
    (NOSE, Point.LEFT_NOSTRIL_WING, Point.RIGHT_NOSTRIL_WING, 1.4),
    (MOUTH, Point.NOSE_BASE, Point.UPPER_LIP_INNER, 1.45),
    (MOUTH, Point.LEFT_MOUTH_CORNER, Point.RIGHT_MOUTH_CORNER, 1.35),
    (CHIN, Point.LOWER_LIP_INNER, Point.CHIN, 1.35),
)


def shape_doubts(head: Head, placement: Placement, *, human: bool, modelled: Collection[str]) -> Iterator[Doubt]:
    yield from (doubt for doubt in _eye_states(head, placement.registration.openness) if doubt.place not in modelled)
    if head.expressed is not None:
        farthest = max(float(np.linalg.norm(head.points[name].of(head.expressed))) for name in AREAS[MOUTH])
        yield Doubt(MOUTH, farthest / _STRONG, "a strong expression was taken off; check the points here")
    elif MOUTH not in modelled:
        parted = level(float(lip_gap(head.scanned, head.template.mouth).max()), *_LIP_GAP)
        yield Doubt(MOUTH, parted, PARTED, placing=False)
    yield from _symmetry(head)
    if human:
        yield from _proportions(head, placement.registration.strain)
        astray = np.linalg.norm(head.markers[JAW_CENTER] - head.template.markers[JAW_CENTER])
        fault = "the jaw's centre is far from its joint; move it"
        yield Doubt(CHIN, level(float(astray), *_JAW_ASTRAY), fault, placing=False)


def _eye_states(head: Head, openness: Floats) -> Iterator[Doubt]:
    for area, shut, evidence in zip(EYES, head.shut, (openness + openness.mean()) / 2, strict=True):
        agreeing = -evidence if shut else evidence
        yield Doubt(area, level(agreeing, *_EYE_EVIDENCE), "it may have been open or shut", fact=True)
        if shut and not head.shut.all():
            yield Doubt(area, CERTAIN, "it is shut while the other is open, and the rig opens it; check the lids")


def _symmetry(head: Head) -> Iterator[Doubt]:
    """What the template has of asymmetry itself is not counted."""
    for area, limit in _ASYMMETRY.items():
        names = [name for name in AREAS[area] if {name, POINTS[name].mirror} <= set(head.template.points)]
        moves = np.array([[_move(head, each) for each in (name, POINTS[name].mirror)] for name in names])
        apart = np.linalg.norm((moves[:, 0] * (-1, 1, 1) - moves[:, 1]) * (1, 1, 0.5), axis=1)
        yield Doubt(
            area, level(apart.max(), _USUAL_ASYMMETRY, limit), "left and right differ much; check the points here"
        )


def _move(head: Head, point: str) -> Floats:
    return np.asarray(head.template.position(point, head.neutral) - head.template.position(point))


def _proportions(head: Head, strain: float) -> Iterator[Doubt]:
    fault = "its proportions are unusual for a human; check the points"
    yield Doubt(FACE, level(strain, *_STRAIN), fault)
    for area, first, second, factor in _PROPORTIONS:
        usual = head.template.position(first) - head.template.position(second)
        ratio = np.linalg.norm(usual + _move(head, first) - _move(head, second)) / np.linalg.norm(usual)
        yield Doubt(area, level(abs(np.log(ratio + 1e-9)), _USUAL_LOG_RATIO, np.log(factor)), fault)
