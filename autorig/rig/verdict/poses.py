"""Doubts from posing the finished rig and looking at it from the front. Lengths are cm in the head's frame."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.normals import area_vectors
from autorig.mesh.similarity import transform
from autorig.mesh.visibility import DepthMap, depth_map
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import Point
from autorig.rig.record import Rig
from autorig.rig.trial_poses import TRIAL_POSES
from autorig.rig.verdict.doubts import AREA_OF, EYES, FACE, MOUTH, Doubt, level

_PIXEL = 0.05
_ROLES = tuple(Role)
_TEETH = (Role.UPPER_TEETH, Role.LOWER_TEETH)
_OLD_FAULT = 0.5  # a pose is not blamed this near to a hole or a fold that is there at rest
_CHECK = "check the points here"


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


def pose_doubts(rig: Rig, to_head: Floats) -> Iterator[Doubt]:
    """The (4, 4) similarity `to_head` takes the rig to the template's size, without turning it."""
    rest, opened, smiling = _sights(rig, to_head, {}, TRIAL_POSES["blink"] | TRIAL_POSES["open"], TRIAL_POSES["smile"])
    yield from _eyes(rest, opened)
    yield from _mouth(rest, opened)

    eyes, mouth = (
        (rest.points[Point.LEFT_PUPIL] + rest.points[Point.RIGHT_PUPIL]) / 2,
        rest.points[Point.UPPER_LIP_INNER],
    )
    width, height = rest.points[Point.LEFT_PUPIL][0] - rest.points[Point.RIGHT_PUPIL][0], mouth[1] - eyes[1]
    face = rest.ellipse((eyes + mouth) / 2, 0.85 * width, 0.9 * height)
    folds = face & rest.backs & (rest.view.raster.depth > min(point[2] for point in rest.points.values()))
    yield Doubt(
        rest.area_at(folds), _size(folds) / 0.6, "the skin is inside out at rest; repair the mesh", placing=False
    )
    face &= ~ndimage.maximum_filter(rest.broken, 2 * round(_OLD_FAULT / _PIXEL) + 1)
    for sight in (opened, smiling):
        torn = face & sight.broken
        yield Doubt(
            sight.area_at(torn), _size(torn) / 0.08, f"the skin folds or tears when it moves; {_CHECK}", placing=False
        )


def _sights(rig: Rig, to_head: Floats, *poses: Mapping[int, int]) -> Iterator[_Sight]:
    """Hair, lashes and clear shells are left out."""
    mesh, names = rig.mesh, [name for name in rig.points if name in AREA_OF]
    roles = np.array([_ROLES.index(rig.parts[group]) for group in mesh.groups])[mesh.face_groups][mesh.triangle_faces]
    rest = transform(to_head, rig.vertices)
    face = np.array([rig.position(name, rest) for name in names])
    low, high = face.min(0), face.max(0)
    centre, half = (low + high) / 2, float((high - low)[:2].max()) / 2 + 0.5
    behind_mouth = np.abs(rest - rig.position(Point.UPPER_LIP_INNER, rest))[:, :2].max(1) < 5
    near = (np.abs(rest - centre)[:, :2].max(1) < half + 2) & (rest[:, 2] > low[2] - np.where(behind_mouth, 11, 4))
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
    for area, role, pupil in zip(
        EYES, (Role.LEFT_EYE, Role.RIGHT_EYE), (Point.LEFT_PUPIL, Point.RIGHT_PUPIL), strict=True
    ):
        shown = rest.shows(role)
        astray = shown & ~rest.ellipse(rest.points[pupil], 2.4 / _PIXEL, 1.6 / _PIXEL)
        left = _size(blinking.shows(role)) / max(_size(shown), 0.5)
        yield Doubt(area, level(_size(shown), 1.1, 0.5), f"the eyeball hardly shows at rest; {_CHECK}", placing=False)
        yield Doubt(area, _size(astray) / 0.03, "the eyeball shows through the skin; check its centre", placing=False)
        yield Doubt(area, left / 0.03, f"the lids do not shut in a blink; {_CHECK}", placing=False)


def _mouth(rest: _Sight, opened: _Sight) -> Iterator[Doubt]:
    top, bottom, left, right = (
        opened.points[name]
        for name in (
            Point.UPPER_LIP_INNER,
            Point.LOWER_LIP_INNER,
            Point.LEFT_INNER_MOUTH_CORNER,
            Point.RIGHT_INNER_MOUTH_CORNER,
        )
    )
    gap = opened.ellipse((top + bottom) / 2, 0.3 * (left - right)[0], 0.35 * (bottom - top)[1])
    shallow = opened.view.raster.depth > min(top[2], bottom[2]) - 0.8 / _PIXEL
    blocked = gap & (opened.broken | (opened.shows(Role.SKIN) & shallow))
    bare = _size(rest.shows(*_TEETH, Role.TONGUE))
    yield Doubt(MOUTH, bare / 0.25, f"teeth or tongue show when it is shut; {_CHECK}", placing=False)
    yield Doubt(
        MOUTH, level(_size(opened.shows(*_TEETH)), 0.4, 0.1), f"no teeth show when it opens; {_CHECK}", placing=False
    )
    yield Doubt(
        MOUTH, blocked.sum() / max(gap.sum(), 1) / 0.04, f"it opens onto skin or a hole; {_CHECK}", placing=False
    )
