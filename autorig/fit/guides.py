"""Turns the face detector's points into anchors, by the template's calibration."""

from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats
from autorig.fit.anchors import LOOSE, Anchors, at_vertices
from autorig.fit.detect import Detection, layout
from autorig.fit.warp import excess, rbf_offsets
from autorig.mesh.similarity import fit_similarity, transform
from autorig.mpeg4.points import Point
from autorig.template.record import Template

_SHARED_ERROR = 2.2  # neighbouring points err together, so each counts for less than its own error says
_USUAL_SPREAD = 0.25  # cm between views
_AGREEING = 0.35  # cm; a click farther than this from where the detector would put its point overrules the detector
_BROWS = {
    Point.LEFT_BROW_INNER: (336, 285),
    Point.LEFT_BROW_MIDDLE: (334, 334, 282),
    Point.LEFT_BROW_OUTER: (300, 276),
    Point.RIGHT_BROW_INNER: (107, 55),
    Point.RIGHT_BROW_MIDDLE: (105, 105, 52),
    Point.RIGHT_BROW_OUTER: (70, 46),
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Guides:
    anchors: Anchors
    lip_gap: float  # cm between the inner edges of the lips
    lid_gaps: Floats  # (2,) cm between the lids of the left and the right eye
    brows: dict[str, Floats]  # (3,) the brows' feature points, where colour shows them


def align_detection(template: Template, detection: Detection) -> Floats:
    """The (4, 4) similarity from the input to the template."""
    known = template.detector[detection.look]
    weights = detection.found[known.points] / (known.errors**2).sum(1) + 1e-6
    return fit_similarity(detection.points[known.points], template.vertices[known.vertices] + known.offsets, weights)


def make_guides(template: Template, detection: Detection, to_template: Floats, clicks: Anchors) -> Guides:
    known, points = template.detector[detection.look], transform(to_template, detection.points)
    targets, rest = points[known.points] - known.offsets, template.vertices[known.vertices]
    if len(clicks.targets):
        clicked = clicks.places @ template.vertices
        misses = clicks.targets - clicked - rbf_offsets(clicked, rest, targets - rest, reach=2, slack=0.1)
        targets = targets + rbf_offsets(rest, clicked, excess(misses, _AGREEING), reach=0.7, slack=0.05)
    errors = _SHARED_ERROR * known.errors * np.maximum(detection.spread[known.points, None] / _USUAL_SPREAD, 1) ** 2
    errors[:, 2] *= 2  # the surface tells the depth better
    errors[~detection.found[known.points], 2] = LOOSE
    upper_lids = points[[layout.LEFT_UPPER_LID[4], layout.RIGHT_UPPER_LID[4]], 1]
    lower_lids = points[[layout.LEFT_LOWER_LID[4], layout.RIGHT_LOWER_LID[4]], 1]
    gaps = points[list(layout.UPPER_LIP_INNER[4:7]), 1] - points[list(layout.LOWER_LIP_INNER[4:7]), 1]
    brows = {name: points[list(each)].mean(0) for name, each in _BROWS.items() if detection.found[list(each)].all()}
    return Guides(
        anchors=Anchors(at_vertices(template, known.vertices), targets, errors),
        lip_gap=float(gaps.mean()),
        lid_gaps=upper_lids - lower_lids,
        brows=brows if detection.coloured else {},
    )
