"""Whether a rig can be trusted: a confidence for each feature point, and reasons for a person to look."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from autorig.anatomy.doubts import AREA_OF, AREAS, EYES, FACE, MOUTH, Doubt
from autorig.anatomy.head import Head
from autorig.arrays import Floats
from autorig.fit.frame import square_frame
from autorig.fit.placement import Placement, moved
from autorig.fit.start import uses_detector
from autorig.mesh.similarity import scale_of, transform
from autorig.mpeg4.points import PIVOT, POINTS, Point
from autorig.rig.record import Position, Rig
from autorig.rig.verdict.landmarks import landmark_doubts
from autorig.rig.verdict.poses import pose_doubts
from autorig.rig.verdict.shape import shape_doubts
from autorig.rig.verdict.surface import support, surface_doubts
from autorig.template.record import Template

_ON_RIMS = {EYES[0]: Point.LEFT_UPPER_LID, EYES[1]: Point.RIGHT_UPPER_LID, MOUTH: Point.UPPER_LIP_INNER}
_UNSEEN = 0.3  # the confidence of what is placed from the face round it: the pivot, and added teeth and tongue
_NUDGED = 0.15  # cm that a model's own lip may have been moved to shut it
_UNMARKED = 0.7  # the most for ears, hair and shut eyes, which only the shape round them places


def judged(rig: Rig, head: Head, placement: Placement, posed: Sequence[Doubt] | None = None) -> Rig:
    """The rig with its confidence, and with notes and reasons after those that it has.

    `posed` are the doubts from building and posing it, if that has been done.
    """
    to_head = placement.to_head @ np.linalg.inv(rig.to_rig)
    found = [*find_doubts(rig, head, placement), *(pose_doubts(rig, to_head) if posed is None else posed)]
    doubts = [doubt for doubt in found if not doubt.fact and not _settled(doubt, rig.tags.points)]
    confidence = _confidence(_most_confidence(rig, head, placement), doubts)
    confidence |= {name: 1.0 for name in rig.tags.points if name in confidence}
    return replace(
        rig,
        confidence=confidence,
        reasons=(*rig.reasons, *reasons(doubts)),
        pointers={**rig.pointers, **_pointers(rig, doubts, np.linalg.inv(to_head))},
        notes=(*rig.notes, *reasons([doubt for doubt in found if doubt.fact])),
    )


def poses_judged_again(rig: Rig, earlier: Rig, template: Template) -> Rig:
    """The rig with the reasons that its own poses give, in place of those of the `earlier` rig that it was made from.

    The other reasons stay, as they need the input, and no point gains confidence.
    """
    assert rig.template_shape is not None
    to_head = np.diag([scale_of(square_frame(template, rig.template_shape))] * 3 + [1])
    doubts = list(pose_doubts(rig, to_head))
    before, after = reasons(list(pose_doubts(earlier, to_head))), reasons(doubts)
    kept = [reason for reason in rig.reasons if reason in after or reason not in before]
    found = [reason for reason in after if reason not in (*before, *kept)]
    confidence = _confidence(rig.confidence, doubts) | dict.fromkeys(rig.tags.points.keys() & rig.confidence, 1.0)
    return replace(
        rig,
        confidence=confidence,
        reasons=(*kept, *found),
        pointers={**_pointers(rig, doubts, np.linalg.inv(to_head)), **rig.pointers},
    )


def find_doubts(rig: Rig, head: Head, placement: Placement) -> Iterator[Doubt]:
    """Causes come before their effects."""
    clicks, corrections = (moved(placement.to_head, each) for each in (rig.tags.landmarks, rig.tags.points))
    # Where the detector sees no human face, that one reason says more than a beard or a smile would.
    human = head.template.human and (placement.detection is not None or not uses_detector(head.template))
    modelled = [area for area, point in _ON_RIMS.items() if _is_modelled(rig, placement, point)]
    yield from surface_doubts(head, placement.scan, human=human, modelled=modelled)
    yield from landmark_doubts(head, placement.detection, clicks, corrections)
    yield from shape_doubts(head, placement, human=human, modelled=modelled)


def _by_reason(doubts: Sequence[Doubt]) -> dict[str, list[Doubt]]:
    """One line for each fault. A place is named for its first fault, as that tends to cause the others."""
    by_fault: dict[str, list[Doubt]] = {}
    named = set()
    for doubt in doubts:
        if doubt.level > 1 and (doubt.place, doubt.placing) not in named:
            named.add((doubt.place, doubt.placing))
            by_fault.setdefault(doubt.fault, []).append(doubt)
    return {
        f"{', '.join(dict.fromkeys(each.place for each in found))}: {fault}": found for fault, found in by_fault.items()
    }


def reasons(doubts: Sequence[Doubt]) -> list[str]:
    return list(_by_reason(doubts))


def _pointers(rig: Rig, doubts: Sequence[Doubt], to_rig: Floats) -> dict[str, tuple[Position, ...]]:
    """Where on the rig each reason points. The (4, 4) similarity `to_rig` comes from the doubts' frame."""

    def place(doubt: Doubt) -> Position:
        names = (
            [Point.NOSE_BASE] if doubt.place == FACE else [name for name in _points(doubt.place) if name in rig.points]
        )
        middle = np.mean([rig.position(name) for name in names or [Point.NOSE_BASE]], axis=0)
        x, y, z = (middle if doubt.at is None else transform(to_rig, doubt.at)).round(3).tolist()
        return x, y, z

    return {reason: tuple(map(place, found)) for reason, found in _by_reason(doubts).items()}


def _points(place: str) -> Collection[str]:
    if place == FACE:
        return POINTS
    return AREAS.get(place) or [point.id for point in POINTS.values() if point.name == place]


def _settled(doubt: Doubt, corrected: Collection[str]) -> bool:
    """Whether the user has placed every core point that the doubt is about."""
    core = [name for name in _points(doubt.place) if POINTS[name].core]
    return doubt.placing and bool(core) and all(name in corrected for name in core)


def _most_confidence(rig: Rig, head: Head, placement: Placement) -> dict[str, float]:
    """For each point, by how well the input shows it."""
    most = {
        name: share * (1 if name in AREA_OF else _UNMARKED) for name, share in support(head, placement.scan).items()
    }
    for name in set(rig.points) - set(most):
        most[name] = 1 if name in AREA_OF or _is_modelled(rig, placement, name) else _UNSEEN
    for area, shut in zip(EYES, head.shut, strict=True):
        most |= {name: min(most[name], _UNMARKED) for name in AREAS[area] if shut and name in most}
    return {name: most.get(name, _UNSEEN) for name in (*rig.points, PIVOT)}


def _is_modelled(rig: Rig, placement: Placement, point: str) -> bool:
    """Whether the point lies on the input's own vertices, which keep their numbers and their places."""
    vertex, source = rig.points[point].vertices[0], placement.source.vertices
    position = transform(placement.to_head @ np.linalg.inv(rig.to_rig), rig.vertices[vertex])
    return vertex < len(source) and np.allclose(position, source[vertex], atol=_NUDGED)


def _confidence(most: Mapping[str, float], doubts: Sequence[Doubt]) -> dict[str, float]:
    """A point's worst doubt decides, and leaves it one half where that doubt becomes a reason."""
    worst = dict.fromkeys(POINTS, 0.0)
    for doubt in doubts:
        for name in _points(doubt.place):
            worst[name] = max(worst[name], doubt.level)
    return {name: round(float(min(share, 1 / (1 + worst[name] ** 3))), 2) for name, share in most.items()}
