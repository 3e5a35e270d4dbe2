"""Doubts from what the clicks, the detector and the fit say of each other. Lengths are cm in the head's frame."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.spatial.distance import cdist

from autorig.anatomy.doubts import AREA_OF, AREAS, CERTAIN, EYES, FACE, MOUTH, NOSE, NOSE_TOP, Doubt, level
from autorig.anatomy.head import Head
from autorig.arrays import Floats
from autorig.fit.detect import Detection
from autorig.fit.landmarks import click_places
from autorig.fit.start import uses_detector
from autorig.mpeg4.face import both_sides
from autorig.mpeg4.points import POINTS, Point

_NEARBY = 0.6  # the detector's points within about this distance speak for a feature point
_HIDDEN_IF_SHUT = both_sides(Point.LEFT_UPPER_LID, Point.LEFT_PUPIL, Point.LEFT_UPPER_LID_FOLD)  # it reads them as open
_SCORE = 0.95, 0.6  # the detector's: a plain human face is near 1
_VIEWS_APART = 0.15, 0.33  # the spread of the detector's views; more means that it reads shading, not shape

# How far the detector may be from the fit and from a click. Elsewhere nothing marks a point's place.
_FROM_FIT = {**dict.fromkeys(EYES, 0.45), NOSE: 0.45, MOUTH: 0.32}
_FROM_CLICK = {**dict.fromkeys(EYES, 0.68), NOSE: 0.72, MOUTH: 0.58}
_UNREACHED, _UNREACHED_ELSEWHERE = 0.45, 1.0  # how far the fit may stay from a click
_AGAIN = "the click seems to be off this feature; click it again"


def landmark_doubts(
    head: Head, detection: Detection | None, clicks: Mapping[str, Floats], corrections: Mapping[str, Floats]
) -> Iterator[Doubt]:
    """`clicks` and `corrections` are (3,) positions. A correction is not doubted."""
    places = click_places(head.template)
    fitted = {name: place.of(head.scanned) for name, place in places.items() if name in AREA_OF}
    seen, spreads = _as_detected(head, detection, fitted) if detection else ({}, {})
    for name in fitted:
        if name in clicks and name not in corrections:
            area = AREA_OF[name]
            limit = _UNREACHED if area in _FROM_CLICK else _UNREACHED_ELSEWHERE
            worst = np.linalg.norm(clicks[name] - fitted[name]) / limit
            if name in seen:
                worst = max(worst, np.linalg.norm((clicks[name] - seen[name])[:2]) / _FROM_CLICK[area])
            yield Doubt(POINTS[name].name, float(worst), _AGAIN)

    if detection is None:
        if uses_detector(head.template):
            yield Doubt(FACE, CERTAIN, "no human face is seen at the landmarks; check them, and every point")
        return
    yield Doubt(FACE, level(detection.score, *_SCORE), "it hardly looks like a human face; check every point")
    for area, limit in _FROM_FIT.items():
        names = [name for name in AREAS[area] if name in seen]
        spread = float(np.mean([spreads[name] for name in names]))
        yield Doubt(area, level(spread, *_VIEWS_APART), "it looks different from each side; check the points here")
        firm = set(names) - {*NOSE_TOP, *corrections}  # the detector slides on the top of the nose
        apart = max((float(np.linalg.norm((seen[name] - fitted[name])[:2])) for name in firm), default=0)
        yield Doubt(area, apart / limit, "the fit and the face detector disagree; check the points here")


def _as_detected(
    head: Head, detection: Detection, fitted: Mapping[str, Floats]
) -> tuple[dict[str, Floats], dict[str, float]]:
    """The (3,) place that the detector suggests for each point that it can tell, and how far its views differ there."""
    template = head.template
    known, places = template.detector[detection.look], click_places(template)
    shut = [area for area, is_shut in zip(EYES, head.shut, strict=True) if is_shut]
    unread = [name for name in _HIDDEN_IF_SHUT if AREA_OF[name] in shut]
    names = [name for name in fitted if AREA_OF[name] in _FROM_FIT and name not in unread]
    distances = cdist([places[name].of(template.vertices) for name in names], template.vertices[known.vertices])
    weights = np.exp(-((distances / _NEARBY) ** 2)) / (known.errors[:, :2] ** 2).sum(1) + 1e-12
    weights /= weights.sum(1, keepdims=True)
    misses = weights @ (detection.points[known.points] - known.offsets - head.scanned[known.vertices])
    seen = {name: fitted[name] + miss for name, miss in zip(names, misses, strict=True)}
    return seen, dict(zip(names, (weights @ detection.spread[known.points]).tolist(), strict=True))
