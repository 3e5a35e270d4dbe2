"""The whole fit, from an input and what the user said about it to the template lying on it."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from autorig.arrays import Floats
from autorig.fit.anchors import anchor_clicks
from autorig.fit.detect import Detection
from autorig.fit.expression import Guess, offsets_of
from autorig.fit.frame import square_frame
from autorig.fit.guides import Guides, make_guides
from autorig.fit.register import Registration, register
from autorig.fit.retag import draw_rims, slide_points
from autorig.fit.scan import Scan
from autorig.fit.start import Positions, uses_detector
from autorig.fit.survey import Survey
from autorig.mesh.colour import has_colour
from autorig.mesh.point import SurfacePoint
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import transform
from autorig.mpeg4.face import SIDES
from autorig.mpeg4.points import EARS_AND_HAIR, Point
from autorig.template.record import Template

WEAK_FACE = 0.6  # the detector's score; under it, its points may be on the wrong features
_HAIRLINE = (Point.HAIRLINE, Point.LEFT_HAIRLINE_CORNER, Point.RIGHT_HAIRLINE_CORNER)
_UPPER_LIDS = tuple(side.upper_lid for side in SIDES)
_OPEN_LIDS = 0.4  # cm between clicks on the two lids: under half an open eye, and over two clicks' error
_CLICK_ERROR, _CORRECTION_ERROR = 0.16, 0.04  # cm
_CLICK_SLACK, _BROW_SLACK = 0.2, 0.1  # cm that a feature point may end up from its click, or from the painted brow


@dataclass(frozen=True, kw_only=True, eq=False)
class Placement:
    """All in the head's frame: cm at the template's size, square to the axes."""

    to_head: Floats  # (4, 4) the similarity from the input's coordinates
    source: Mesh
    scan: Scan
    registration: Registration
    points: Mapping[str, SurfacePoint]  # the feature points on the fitted skin
    expressed: Floats  # (V, 3) how far the registration's expression has moved that skin
    detection: Detection | None
    guides: Guides | None


def moved(matrix: Floats, positions: Positions) -> dict[str, Floats]:
    return {name: transform(matrix, np.array(position)) for name, position in positions.items()}


def _without(positions: Positions, names: Container[str]) -> Positions:
    return {name: np.array(position) for name, position in positions.items() if name not in names}


def expressive_points(template: Template) -> list[str]:
    """The feature points of the lower face, which an expression moves."""
    ridge = template.position(Point.NOSE_RIDGE)[1]
    return [
        name for name in template.points if template.position(name)[1] < ridge and not name.startswith(EARS_AND_HAIR)
    ]


def place_template(
    survey: Survey,
    clicks: Positions,
    corrections: Positions,
    guesses: Sequence[Guess] = (),
) -> Placement:
    """Clicks and corrections are in the input's coordinates; the fit follows corrections more closely.

    With `guesses` at an expression, corrections are places on the face without it.
    """
    template, source, scan, detection = survey.template, survey.source, survey.scan, survey.detection
    to_template = survey.start.to_template
    anchors = anchor_clicks(template, moved(to_template, _without(clicks, corrections)), _CLICK_ERROR)
    # A correction is made on the neutral face, where the upper lids may have been opened.
    # A hairline is a mark on the skull, and says nothing of its shape.
    unseen = (*_UPPER_LIDS, *_HAIRLINE, *(expressive_points(template) if guesses else ()))
    anchors += anchor_clicks(template, moved(to_template, _without(corrections, unseen)), _CORRECTION_ERROR)
    guides = make_guides(template, detection, to_template, anchors) if detection else None
    if detection and detection.score < WEAK_FACE and survey.start.detection is None:
        guides = None
    registration = register(
        template,
        scan,
        anchors,
        guides,
        source if has_colour(source) else None,
        _lid_hint(template, detection, moved(to_template, clicks)),
        guesses,
    )

    squaring = square_frame(template, registration.vertices)
    scan, to_head = scan.moved(squaring), squaring @ to_template
    if detection:
        detection = replace(
            detection, points=transform(to_head, detection.points), to_face=detection.to_face @ np.linalg.inv(to_head)
        )
    if guides:
        squared = replace(guides.anchors, targets=transform(squaring, guides.anchors.targets))
        guides = replace(guides, anchors=squared, brows=moved(squaring, guides.brows))
    vertices, points = transform(squaring, registration.vertices), template.points
    expressed = template.subdivision @ offsets_of(template, registration.expression) @ squaring[:3, :3].T
    for overrides, slack, taken_off in (
        (guides.brows if guides else {}, _BROW_SLACK, 0),
        (moved(to_head, clicks), _CLICK_SLACK, 0),
        (moved(to_head, _without(corrections, list(compress(_UPPER_LIDS, registration.shut)))), 0, expressed),
    ):
        shown = draw_rims(template, vertices - taken_off, overrides, slack)
        points, vertices = slide_points(template, shown, points, overrides, slack), shown + taken_off
    return Placement(
        to_head=to_head,
        source=source.moved(scan.vertices),
        scan=scan,
        registration=replace(registration, vertices=vertices),
        points=points,
        expressed=expressed,
        detection=detection,
        guides=guides,
    )


def _lid_hint(template: Template, detection: Detection | None, positions: Mapping[str, Floats]) -> Floats:
    """(2,) evidence that the left and right eye are open. Clicks on both lids settle it.

    On a head that is not human, a smooth lid cannot be told from a smooth eye, and eyes are mostly made open.
    """
    hints = np.full(2, 0.0 if detection or (template.human and not uses_detector(template)) else 0.3)
    for side in SIDES:
        if side.upper_lid in positions and side.lower_lid in positions:
            hints[side.index] = 1 if (positions[side.upper_lid] - positions[side.lower_lid])[1] > _OPEN_LIDS else -1
    return hints
