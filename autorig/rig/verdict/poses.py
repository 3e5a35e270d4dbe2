"""Doubts from posing the finished rig and looking at it. Lengths are cm in the head's frame."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from autorig.anatomy.doubts import EYES, MOUTH, Doubt, level
from autorig.arrays import Flags, Floats
from autorig.cores import shared
from autorig.mesh.normals import lengths
from autorig.mpeg4.face import LEFT, RIGHT, SIDES
from autorig.mpeg4.parts import IN_MOUTH, Role
from autorig.mpeg4.points import Point
from autorig.rig.record import Rig
from autorig.rig.trial_poses import TRIAL_POSES, TRIAL_SHAPES
from autorig.rig.verdict.sights import PIXEL, Sight, Viewer, size_of

_TEETH = (Role.UPPER_TEETH, Role.LOWER_TEETH)
_ASIDE = ((55, 0), (-55, 0), (0, -45))  # yaw and pitch: from each side, and from below
_OLD_FAULT = 0.5  # a pose is not blamed this near to a hole or a fold that is there at rest
_FOLDED = 0.55  # cm² at rest, where nostrils show some backs
_TORN, _TORN_BY_SHAPES = 0.08, 0.035  # cm² in a pose, where none is expected; shapes can be made gentler
_EYE_SHOWN = 1.1, 0.5  # cm² at rest; an open eye shows more than the first
_EYE_RADII = np.array([2.4, 1.6])  # across and up from the pupil: beyond the corners and the lids of a person's eye
_THROUGH_SKIN, _UNSHUT = 0.03, 0.02  # cm² of eyeball beyond that, and its share in a blink: specks are let pass
_BARE, _TEETH_SHOWN = 0.25, (0.4, 0.15)  # cm² through shut lips, a thin line at most, and in an open mouth
_SHALLOW = 0.8  # behind the lips' rims; skin that is nearer is a web between them, not the cavity's wall
_BLOCKED = 0.03  # the share of the open mouth's middle that may be such skin, or a hole
_BEHIND_FACE = 1.0  # behind the mouth's corners, where the parts of a mask show from the side as a matter of course


def _fault(sight: Sight, area: str, measure: float, fault: str, pixels: Flags | None = None) -> Doubt:
    """No correction settles it: the pose must come out right."""
    return Doubt(area, measure, fault, placing=False, at=None if pixels is None else sight.place_of(pixels))


def pose_doubts(rig: Rig, to_head: Floats) -> Iterator[Doubt]:
    """The (4, 4) similarity `to_head` takes the rig to the template's size, without turning it."""
    viewer = Viewer(rig, to_head)
    poses = [rig.vertices, rig.pose(TRIAL_POSES["blink"] | TRIAL_POSES["open"]), rig.pose(TRIAL_POSES["smile"])]
    poses += [rig.pose(shapes=weights) for weights in TRIAL_SHAPES]
    rest, *posed = shared(viewer.look, poses)
    yield from _at_rest(rest)
    for (opened, smiling), torn in ((posed[:2], _TORN), (posed[2:], _TORN_BY_SHAPES)):
        yield from _in_motion(rest, opened)
        yield from (_tear(rest, sight, torn) for sight in (opened, smiling))
    for sight in shared(lambda turn: viewer.look(rig.vertices, yaw=turn[0], pitch=turn[1]), _ASIDE):
        yield from _from_aside(sight, rest)


def tearing(rig: Rig, to_head: Floats) -> list[float]:
    """The level of the doubt that each of TRIAL_SHAPES folds or tears the skin."""
    viewer = Viewer(rig, to_head)
    rest = viewer.look(rig.vertices)
    return [_tear(rest, viewer.look(rig.pose(shapes=weights)), _TORN_BY_SHAPES).level for weights in TRIAL_SHAPES]


def _face(rest: Sight) -> Flags:
    left, right, mouth = (rest.points[name] for name in (LEFT.pupil, RIGHT.pupil, Point.UPPER_LIP_INNER))
    eyes = (left + right) / 2
    return rest.ellipse((eyes + mouth) / 2, 0.89 * (left[0] - right[0]), 0.95 * (mouth[1] - eyes[1]))


def _at_rest(rest: Sight) -> Iterator[Doubt]:
    for area, side in zip(EYES, SIDES, strict=True):
        shown, gap = rest.shows(side.eye), (rest.points[side.lower_lid] - rest.points[side.upper_lid])[1]
        astray = shown & ~rest.ellipse(rest.points[side.pupil], *np.maximum(_EYE_RADII / PIXEL, (1.5 * gap, gap)))
        yield _fault(rest, area, level(size_of(shown), *_EYE_SHOWN), "the eyeball hardly shows at rest; check the lids")
        fault = "the eyeball shows through the skin; check its centre"
        yield _fault(rest, area, size_of(astray) / _THROUGH_SKIN, fault, astray)
    bare = rest.shows(*_TEETH, Role.TONGUE)
    yield _fault(rest, MOUTH, size_of(bare) / _BARE, "teeth or tongue show when it is shut; check the lips", bare)
    folds = _face(rest) & rest.backs & (rest.view.raster.depth > min(point[2] for point in rest.points.values()))
    fault = "the skin is inside out at rest; repair the mesh"
    yield _fault(rest, rest.area_at(folds), size_of(folds) / _FOLDED, fault, folds)


def _in_motion(rest: Sight, opened: Sight) -> Iterator[Doubt]:
    """With shut eyes and an open mouth."""
    for area, side in zip(EYES, SIDES, strict=True):
        left = size_of(opened.shows(side.eye)) / max(size_of(rest.shows(side.eye)), min(_EYE_SHOWN))
        yield _fault(
            opened, area, left / _UNSHUT, "the lids do not shut in a blink; check them", opened.shows(side.eye)
        )
    top, bottom = opened.points[Point.UPPER_LIP_INNER], opened.points[Point.LOWER_LIP_INNER]
    outer, inner = (opened.points[side.inner_mouth_corner] for side in SIDES)
    gap = opened.ellipse((top + bottom) / 2, 0.3 * (outer - inner)[0], 0.35 * (bottom - top)[1])
    shallow = opened.view.raster.depth > min(top[2], bottom[2]) - _SHALLOW / PIXEL
    blocked = gap & (opened.broken | (opened.shows(Role.SKIN) & shallow))
    teeth = level(size_of(opened.shows(*_TEETH)), *_TEETH_SHOWN)
    yield _fault(opened, MOUTH, teeth, "no teeth show when it opens; check the lips and the parts' roles")
    yield _fault(
        opened, MOUTH, blocked.sum() / max(gap.sum(), 1) / _BLOCKED, "it opens onto skin or a hole; check the lips"
    )


def _tear(rest: Sight, posed: Sight, limit: float) -> Doubt:
    torn = _face(rest) & ~ndimage.maximum_filter(rest.broken, 2 * round(_OLD_FAULT / PIXEL) + 1) & posed.broken
    fault = "the skin folds or tears when it moves; check the points here"
    return _fault(posed, posed.area_at(torn), size_of(torn) / limit, fault, torn)


def _from_aside(sight: Sight, rest: Sight) -> Iterator[Doubt]:
    """What belongs inside the head, and stands out of it."""
    rows, columns = np.nonzero(sight.shows(*IN_MOUTH, LEFT.eye, RIGHT.eye))
    seen = np.c_[columns, rows, sight.view.raster.depth[rows, columns]] * PIXEL + sight.view.corner
    front = np.zeros((*sight.roles.shape, 3))
    front[rows, columns] = rest.view.pixels(seen @ sight.view.axes)
    corners = min(rest.points[side.inner_mouth_corner][2] for side in SIDES)
    out = sight.shows(*IN_MOUTH) & (front[..., 2] > corners - _BEHIND_FACE / PIXEL)
    yield _fault(sight, MOUTH, size_of(out) / _BARE, "teeth or tongue stand out of the head; check the lips", out)
    for area, side in zip(EYES, SIDES, strict=True):
        pupil, gap = rest.points[side.pupil], (rest.points[side.lower_lid] - rest.points[side.upper_lid])[1]
        astray = sight.shows(side.eye) & ~sight.backs
        astray[astray] = lengths((front[astray] - pupil)[:, :2] / np.maximum(_EYE_RADII / PIXEL, (1.5 * gap, gap))) > 1
        fault = "the eyeball shows through the skin; check its centre"
        yield _fault(sight, area, size_of(astray) / _BARE, fault, astray)
