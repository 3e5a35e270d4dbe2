"""Doubts from posing the finished rig and looking at it from the front. Lengths are cm in the head's frame."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.normals import area_vectors
from autorig.mesh.similarity import transform
from autorig.mesh.visibility import DepthMap, depth_map
from autorig.mpeg4.face import LEFT, RIGHT, SIDES
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import Point
from autorig.rig.record import Rig
from autorig.rig.trial_poses import TRIAL_POSES
from autorig.rig.verdict.doubts import AREA_OF, EYES, FACE, MOUTH, Doubt, level

_PIXEL = 0.05
_ROLES = tuple(Role)
_TEETH = (Role.UPPER_TEETH, Role.LOWER_TEETH)
_OLD_FAULT = 0.5  # a pose is not blamed this near to a hole or a fold that is there at rest
_FOLDED, _TORN = 0.6, 0.08  # cm² at rest, where nostrils show some backs, and in a pose, where none is expected
_EYE_SHOWN = 1.1, 0.5  # cm² at rest; an open eye shows more than the first
_EYE_RADII = np.array([2.4, 1.6])  # across and up from the pupil: beyond the corners and the lids of any eye
_THROUGH_SKIN, _UNSHUT = 0.03, 0.03  # cm² of eyeball beyond that, and its share in a blink: specks are let pass
_BARE, _TEETH_SHOWN = 0.25, (0.4, 0.1)  # cm² through shut lips, a thin line at most, and in an open mouth
_SHALLOW = 0.8  # behind the lips' rims; skin that is nearer is a web between them, not the cavity's wall
_BLOCKED = 0.04  # the share of the open mouth's middle that may be such skin, or a hole
_MOUTH_REACH, _MARGIN = 5, 2  # what is drawn: round the lips, and beyond the view
_CAVITY_DEPTH, _SOCKET_DEPTH = 11, 4  # and how far behind the face; the back of the head would hide a hole


@dataclass(frozen=True, eq=False)
class _Sight:
    view: DepthMap
    points: Mapping[str, Floats]  # (3,) the face's feature points, as column, row and depth in pixels
    roles: Integers  # (H, W) into _ROLES, or -1
    backs: Flags  # (H, W) where the back of a triangle shows

    @property
    def broken(self) -> Flags:
        return np.asarray(self.backs | (self.roles < 0))

    def shows(self, *roles: Role) -> Flags:
        return np.isin(self.roles, [_ROLES.index(role) for role in roles])

    def ellipse(self, centre: Floats, half_width: float, half_height: float) -> Flags:
        rows, columns = np.ogrid[: self.roles.shape[0], : self.roles.shape[1]]
        across, down = (columns + 0.5 - centre[0]) / max(half_width, 1), (rows + 0.5 - centre[1]) / max(half_height, 1)
        return np.asarray(across**2 + down**2 < 1)

    def area_at(self, pixels: Flags) -> str:
        """The area of the face that most of these (H, W) pixels are nearest to."""
        places = np.argwhere(pixels)[:, None, ::-1]
        if not len(places):
            return FACE
        nearest = np.linalg.norm(places - np.array([*self.points.values()])[:, :2], axis=2).argmin(1)
        return AREA_OF[list(self.points)[np.bincount(nearest).argmax()]]


def _size(pixels: Flags) -> float:
    """In cm²."""
    return float(pixels.sum() * _PIXEL**2)


def _fault(area: str, measure: float, fault: str, remedy: str = "check the points here") -> Doubt:
    """No correction settles it: the pose must come out right."""
    return Doubt(area, measure, f"{fault}; {remedy}", placing=False)


def pose_doubts(rig: Rig, to_head: Floats) -> Iterator[Doubt]:
    """The (4, 4) similarity `to_head` takes the rig to the template's size, without turning it."""
    rest, opened, smiling = _sights(rig, to_head, {}, TRIAL_POSES["blink"] | TRIAL_POSES["open"], TRIAL_POSES["smile"])
    yield from _eyes(rest, opened)
    yield from _mouth(rest, opened)

    left, right, mouth = (rest.points[name] for name in (LEFT.pupil, RIGHT.pupil, Point.UPPER_LIP_INNER))
    eyes = (left + right) / 2
    width, height = left[0] - right[0], mouth[1] - eyes[1]
    face = rest.ellipse((eyes + mouth) / 2, 0.85 * width, 0.9 * height)
    folds = face & rest.backs & (rest.view.raster.depth > min(point[2] for point in rest.points.values()))
    yield _fault(rest.area_at(folds), _size(folds) / _FOLDED, "the skin is inside out at rest", "repair the mesh")
    face &= ~ndimage.maximum_filter(rest.broken, 2 * round(_OLD_FAULT / _PIXEL) + 1)
    for sight in (opened, smiling):
        torn = face & sight.broken
        yield _fault(sight.area_at(torn), _size(torn) / _TORN, "the skin folds or tears when it moves")


def _sights(rig: Rig, to_head: Floats, *poses: Mapping[int, int]) -> Iterator[_Sight]:
    """Hair, lashes and clear shells are left out."""
    mesh, names = rig.mesh, [name for name in rig.points if name in AREA_OF]
    roles = np.array([_ROLES.index(rig.parts[group]) for group in mesh.groups])[mesh.face_groups][mesh.triangle_faces]
    rest = transform(to_head, rig.vertices)
    face = np.array([rig.position(name, rest) for name in names])
    low, high = face.min(0), face.max(0)
    centre, half = (low + high) / 2, float((high - low)[:2].max()) / 2 + 0.5
    behind_mouth = np.abs(rest - rig.position(Point.UPPER_LIP_INNER, rest))[:, :2].max(1) < _MOUTH_REACH
    deepest = low[2] - np.where(behind_mouth, _CAVITY_DEPTH, _SOCKET_DEPTH)
    near = (np.abs(rest - centre)[:, :2].max(1) < half + _MARGIN) & (rest[:, 2] > deepest)
    drawn = np.flatnonzero(near[mesh.triangles].any(1) & (roles != _ROLES.index(Role.OTHER)))
    triangles, roles = mesh.triangles[drawn], np.append(roles[drawn], -1)
    for pose in poses:
        vertices = transform(to_head, rig.pose(pose)) if pose else rest
        view = depth_map(vertices, triangles, centre=centre, half=half, pixel=_PIXEL)
        backs = np.append(area_vectors(vertices, triangles)[:, 2] < 0, False)
        points = view.pixels(np.array([rig.position(name, vertices) for name in names]))
        yield _Sight(
            view, dict(zip(names, points, strict=True)), roles[view.raster.triangle], backs[view.raster.triangle]
        )


def _eyes(rest: _Sight, blinking: _Sight) -> Iterator[Doubt]:
    for area, side in zip(EYES, SIDES, strict=True):
        shown = rest.shows(side.eye)
        astray = shown & ~rest.ellipse(rest.points[side.pupil], *_EYE_RADII / _PIXEL)
        left = _size(blinking.shows(side.eye)) / max(_size(shown), min(_EYE_SHOWN))
        yield _fault(area, level(_size(shown), *_EYE_SHOWN), "the eyeball hardly shows at rest")
        yield _fault(area, _size(astray) / _THROUGH_SKIN, "the eyeball shows through the skin", "check its centre")
        yield _fault(area, left / _UNSHUT, "the lids do not shut in a blink")


def _mouth(rest: _Sight, opened: _Sight) -> Iterator[Doubt]:
    top, bottom = opened.points[Point.UPPER_LIP_INNER], opened.points[Point.LOWER_LIP_INNER]
    left, right = (opened.points[side.inner_mouth_corner] for side in SIDES)
    gap = opened.ellipse((top + bottom) / 2, 0.3 * (left - right)[0], 0.35 * (bottom - top)[1])
    shallow = opened.view.raster.depth > min(top[2], bottom[2]) - _SHALLOW / _PIXEL
    blocked = gap & (opened.broken | (opened.shows(Role.SKIN) & shallow))
    yield _fault(MOUTH, _size(rest.shows(*_TEETH, Role.TONGUE)) / _BARE, "teeth or tongue show when it is shut")
    yield _fault(MOUTH, level(_size(opened.shows(*_TEETH)), *_TEETH_SHOWN), "no teeth show when it opens")
    yield _fault(MOUTH, blocked.sum() / max(gap.sum(), 1) / _BLOCKED, "it opens onto skin or a hole")
