"""A rig as the verdict sees it: which part shows at each pixel. Lengths are cm in the head's frame."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from autorig.anatomy.doubts import AREA_OF, FACE
from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.similarity import transform
from autorig.mesh.topology import touching
from autorig.mesh.visibility import DepthMap, depth_map
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import Point
from autorig.rig.record import Rig

PIXEL = 0.05
_ROLES = tuple(Role)
_MOUTH_REACH, _MARGIN = 5, 2  # what is drawn: round the lips, and beyond the view
_CAVITY_DEPTH, _SOCKET_DEPTH = 11, 4  # and how far behind the face; the back of the head would hide a hole


@dataclass(frozen=True, eq=False)
class Sight:
    view: DepthMap
    points: Mapping[str, Floats]  # (3,) the face's feature points, as column, row and depth in pixels
    roles: Integers  # (H, W) into _ROLES, or -1
    backs: Flags  # (H, W) where the back of a triangle shows

    @property
    def broken(self) -> Flags:
        return np.asarray(self.backs | (self.roles < 0))

    def shows(self, *roles: Role) -> Flags:
        return np.array([*(role in roles for role in _ROLES), False]).take(self.roles)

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

    def place_of(self, pixels: Flags) -> Floats | None:
        """(3,) the most central of these pixels that shows a surface."""
        places = np.argwhere(pixels & (self.roles >= 0))
        if not len(places):
            return None
        row, column = places[np.linalg.norm(places - np.median(places, axis=0), axis=1).argmin()]
        seen = np.array([column + 0.5, row + 0.5, self.view.raster.depth[row, column]])
        return np.asarray((seen * self.view.pixel + self.view.corner) @ self.view.axes)


def size_of(pixels: Flags) -> float:
    """In cm²."""
    return float(pixels.sum() * PIXEL**2)


class Viewer:
    """Looks at one rig. Hair, lashes and clear shells are left out."""

    def __init__(self, rig: Rig, to_head: Floats) -> None:
        """The (4, 4) similarity `to_head` takes the rig to the template's size, without turning it."""
        self._rig, self._to_head, mesh = rig, to_head, rig.mesh
        self._names = [name for name in rig.points if name in AREA_OF]
        roles = np.array([_ROLES.index(rig.parts[group]) for group in mesh.groups])[mesh.face_groups][
            mesh.triangle_faces
        ]
        rest = transform(to_head, rig.vertices)
        face = np.array([rig.position(name, rest) for name in self._names])
        low, high = face.min(0), face.max(0)
        self._centre, self._half = (low + high) / 2, float((high - low)[:2].max()) / 2 + 0.5
        from_lips, from_centre = (
            np.abs(rest.T - place[:, None], order="C")
            for place in (rig.position(Point.UPPER_LIP_INNER, rest), self._centre)
        )
        deepest = low[2] - np.where(from_lips[:2].max(0) < _MOUTH_REACH, _CAVITY_DEPTH, _SOCKET_DEPTH)

        def part(vertices: Flags) -> tuple[Integers, Integers]:
            drawn = np.flatnonzero(touching(mesh.triangles, vertices) & (roles != _ROLES.index(Role.OTHER)))
            return mesh.triangles.take(drawn, 0), np.append(roles[drawn], -1)

        self._front = part((from_centre[:2].max(0) < self._half + _MARGIN) & (rest[:, 2] > deepest))
        self._all_round = part(from_centre.max(0) < 2.5 * self._half)

    def look(self, posed: Floats, *, yaw: float = 0, pitch: float = 0) -> Sight:
        """At (V, 3) vertices of the rig, from so many degrees to its left and above."""
        vertices = transform(self._to_head, posed)
        triangles, roles = self._all_round if yaw or pitch else self._front
        view = depth_map(vertices, triangles, yaw=yaw, pitch=pitch, centre=self._centre, half=self._half, pixel=PIXEL)
        x, y = (view.axes[:2] @ vertices.T).take(np.ascontiguousarray(triangles.T), 1)
        backs = np.append((x[1] - x[0]) * (y[2] - y[0]) > (x[2] - x[0]) * (y[1] - y[0]), False)  # y runs down
        points = view.pixels(np.array([self._rig.position(name, vertices) for name in self._names]))
        return Sight(
            view,
            dict(zip(self._names, points, strict=True)),
            roles.take(view.raster.triangle),
            backs.take(view.raster.triangle),
        )
