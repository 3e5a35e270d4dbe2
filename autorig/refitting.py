"""Fits the template a second time, where the first fit shows a cartoon's eyes or a scan's expression."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from autorig.anatomy.head import Head, OrganSizes, furnish
from autorig.anatomy.parts.eyes import Rims
from autorig.anatomy.parts.flat_eyes import Drawing, find_drawing
from autorig.anatomy.parts.recognition import recognise
from autorig.arrays import Floats
from autorig.defaults import Expression
from autorig.errors import NoFaceError
from autorig.fit.expression import Guess, read_expression
from autorig.fit.placement import WEAK_FACE, Placement, expressive_points, moved, place_template
from autorig.fit.start import Positions, uses_detector
from autorig.fit.survey import Survey
from autorig.mpeg4.face import SIDES
from autorig.mpeg4.points import Point
from autorig.rig.record import Tags

_FAINT = 0.4  # of a clear expression
_CLEARLY_NEARER = 0.3  # cm: corrections that lie so much nearer to the expression than to the neutral face keep it
_CARICATURE = 0.95  # the strain of a fit; people have less
_BROW_ABOVE = 1.2  # cm over a drawn eye
_SLIT = 17  # the slit between the lips ends one of so many steps short of each corner
_Place = Callable[[Positions, Sequence[Guess]], Placement]


@dataclass(frozen=True, eq=False)
class Fitted:
    placement: Placement
    head: Head
    drawing: Drawing


def fit_template(survey: Survey, tags: Tags, expression: Expression) -> Fitted:
    template, start = survey.template, survey.start

    def place(corrections: Positions, guesses: Sequence[Guess]) -> Placement:
        return place_template(survey, tags.landmarks, corrections, guesses)

    def furnished(placement: Placement) -> Head:
        fitted, overrides = placement.registration, moved(placement.to_head, tags.positions)
        expressed = placement.expressed if fitted.expression else None
        sizes = OrganSizes(tags.look.eye_size, tags.look.teeth_size, tuple(each / 10 for each in tags.look.teeth_shift))
        return furnish(template, fitted.vertices, fitted.shut, placement.points, overrides, expressed, sizes)

    placement = place(tags.points, ())
    head = furnished(placement)
    drawing = find_drawing(head, placement.source, placement.scan)
    if drawing.flat_colours and start.detection and start.detection.score < WEAK_FACE:
        raise NoFaceError("this is a cartoon, whose eyes and mouth cannot be found for certain.")
    if drawing.outlines:  # no shape tells where a drawn face's features are, so the fit must keep to what is known
        back = np.linalg.inv(placement.to_head)
        known = moved(np.eye(4), tags.landmarks) | moved(back, _round_eyes(head, drawing.outlines))
        corners = [known.get(side.mouth_corner) for side in SIDES]
        if corners[0] is not None and corners[1] is not None:
            inner = np.linspace(corners[0], corners[1], _SLIT)[[1, -2]]
            known = {side.inner_mouth_corner: each for side, each in zip(SIDES, inner, strict=True)} | known
        placement = place(known | moved(np.eye(4), tags.points), ())
        head = furnished(placement)
        return Fitted(placement, head, find_drawing(head, placement.source, placement.scan))
    if expression != "keep" and (relaxed := _relaxed(place, placement, head, tags, forced=expression == "remove")):
        return Fitted(relaxed, furnished(relaxed), drawing)
    return Fitted(placement, head, drawing)


def _round_eyes(head: Head, outlines: tuple[Rims, Rims]) -> dict[str, Floats]:
    """(3,) where the corners, lids and brows of drawn eyes are."""
    places: dict[str, Floats] = {}
    for side, rims in zip(SIDES, outlines, strict=True):
        inner, outer = rims.corners(side).values()
        top, bottom = (rim[len(rim) // 2] for rim in (rims.upper, rims.lower))
        places |= {side.upper_lid: top, side.lower_lid: bottom, **rims.corners(side)}
        for point, under in (
            (Point.LEFT_BROW_INNER, inner),
            (Point.LEFT_BROW_MIDDLE, top),
            (Point.LEFT_BROW_OUTER, outer),
        ):
            height = max(top[1] + _BROW_ABOVE, head.position(side.own(point))[1])
            places[side.own(point)] = np.array([under[0], height, (under[2] + top[2]) / 2])
    return places


def _relaxed(place: _Place, placement: Placement, head: Head, tags: Tags, *, forced: bool) -> Placement | None:
    """The fit with the expression, if there is one. Unless `forced`, only on a scan that clearly has one."""
    template = head.template
    corrected = [name for name in expressive_points(template) if name in tags.points]
    plain = place({}, ()) if corrected else placement
    shown = plain.registration.vertices
    guesses = read_expression(
        template, shown, plain.guides.lip_gap if plain.guides else 0, clarity=_FAINT if forced else 1
    )
    if not guesses or not (forced or _is_scanned_person(head, placement)):
        return None
    relaxed, told = place(tags.points, guesses), moved(plain.to_head, tags.points)

    def miss(vertices: Floats) -> float:
        return sum(float(np.linalg.norm(told[name] - template.position(name, vertices))) for name in corrected)

    made_on_expression = not forced and miss(shown - relaxed.expressed) > miss(shown) + _CLEARLY_NEARER
    return None if made_on_expression or not any(relaxed.registration.expression.values()) else relaxed


def _is_scanned_person(head: Head, placement: Placement) -> bool:
    """A modelled head, a caricature and a creature rest as their artist made them."""
    if (placement.detection is None and uses_detector(head.template)) or placement.registration.strain > _CARICATURE:
        return False
    return recognise(head, placement.source, placement.scan, {}).is_scan
