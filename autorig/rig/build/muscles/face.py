"""What the muscles need to know of a finished rig: its soft skin, and the bone under it. Lengths are cm."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.fields import smoothstep
from autorig.mesh.normals import area_vectors, dot, unit
from autorig.mesh.topology import vertex_pieces
from autorig.mpeg4.parts import LEFT_EYE_CENTER, RIGHT_EYE_CENTER, Role
from autorig.mpeg4.points import CORE_POINTS, POINTS, Point
from autorig.rig.muscles.bones import ARCH_CELLS, arch_places, sample
from autorig.rig.muscles.table import At, Region
from autorig.rig.record import Rig

# An average head: between the pupils, from a pupil to the mouth's corner, and round the lips from corner to corner
_EYE_SPAN, _CHEEK_SPAN, _MOUTH_SPAN = 6.3, 7.0, 5.6
_EYES = ((Role.LEFT_EYE, LEFT_EYE_CENTER, Point.LEFT_PUPIL), (Role.RIGHT_EYE, RIGHT_EYE_CENTER, Point.RIGHT_PUPIL))
_LID_FAPS = (19, 20, 21, 22)
_SKIN_FAPS = (*range(4, 14), *_LID_FAPS, *range(31, 43), *range(51, 65))
_JAW_MIX = {3: 1.0, **dict.fromkeys((5, 10, 11, 52, 57, 58), 1.0), **dict.fromkeys((12, 13, 59, 60), 0.42)}
_CELLS = 64  # rows and columns of the map of the skull's normals
_THIN_FLESH, _CHEEK_FLESH = 0.12, 0.5


@dataclass(frozen=True, kw_only=True, eq=False)
class Face:
    """The N vertices that muscles may pull. Values follow from position and FAP weights alone, so seams hold."""

    vertices: Integers  # (N,) ascending
    positions: Floats  # (N, 3) float32
    normals: Floats  # (N, 3) of the skull under each
    flesh: Floats  # (N,) how far each may sink
    free: Floats  # (N,) 0 at the edges of the lids and on the lashes, low on the gristle of the nose, else 1
    on_jaw: Floats  # (N,) 0 on the upper lip and 1 on the lower
    triangles: Integers  # (T, 3) of the skin, into these N
    points: Mapping[str, Floats]  # (3,) the core feature points
    scales: Mapping[Region, float]  # this head's size over the average
    balls: Floats  # (2, 4) the centres and radii of the left and right eyeballs

    def place(self, at: At, region: Region, side: int) -> Floats:
        """(3,) a place of the tables, on the left (0) or mirrored to the right (1)."""
        point = self.points[POINTS[at.point].mirror if side else at.point]
        offset: Floats = np.array([-at.out if side else at.out, at.up, at.forward]) * self.scales[region]
        return point + offset

    def within(self, centre: Floats, distance: float) -> Integers:
        """The rows that are so near to a (3,) place."""
        apart = self.positions - centre.astype(np.float32)
        return np.flatnonzero(dot(apart, apart) < distance**2)


def read_face(rig: Rig) -> Face:
    points = {name: rig.position(name) for name in CORE_POINTS}
    round_lips = sum(
        float(np.linalg.norm(points[corner] - points[Point.UPPER_LIP]))
        for corner in (Point.LEFT_MOUTH_CORNER, Point.RIGHT_MOUTH_CORNER)
    )
    cheek = (
        sum(
            float(np.linalg.norm(points[eye] - points[lip]))
            for eye, lip in ((Point.LEFT_PUPIL, Point.LEFT_MOUTH_CORNER), (Point.RIGHT_PUPIL, Point.RIGHT_MOUTH_CORNER))
        )
        / 2
    )
    eyes = float(np.sqrt(rig.fapu["ES0"] / _EYE_SPAN * cheek / _CHEEK_SPAN))
    scales: dict[Region, float] = {"eyes": eyes, "mouth": float(np.sqrt(eyes * round_lips / _MOUTH_SPAN))}
    balls = np.array([_ball(rig, *eye) for eye in _EYES])
    middle = balls[:, :3].mean(0) - eyes * np.array([0, 2.5, 6])

    skin = _vertices_in(rig, Role.SKIN, Role.INNER_MOUTH)
    soft = (skin | _worn_on_skin(rig, skin)) & (rig.vertices[:, 2] > middle[2] - 3 * eyes)
    soft &= ~_vertices_in(rig, Role.LEFT_EYE, Role.RIGHT_EYE, Role.UPPER_TEETH, Role.LOWER_TEETH, Role.TONGUE)
    vertices = np.flatnonzero(soft)
    positions = rig.vertices.take(vertices, 0).astype(np.float32)
    rows = np.where(soft & skin, np.cumsum(soft) - 1, -1)[rig.triangles]
    triangles = rows[(rows[:, 0] >= 0) & (rows[:, 1] >= 0) & (rows[:, 2] >= 0)]
    on_cheeks = smoothstep(positions[:, 1], points[Point.LEFT_LOWER_LID][1] - eyes, points[Point.NOSE_BASE][1])
    off_lashes = smoothstep(_weights(rig, _LID_FAPS)[vertices], 1, 0)
    from_tip = (positions - points[Point.NOSE_TIP]) / (1.8, 4, 3.5) / scales["mouth"]
    off_nose = smoothstep(np.sqrt(dot(from_tip, from_tip)), 0.2, 1)
    return Face(
        vertices=vertices,
        positions=positions,
        normals=_skull_normals(positions - middle.astype(np.float32), triangles),
        flesh=eyes * (_THIN_FLESH + (_CHEEK_FLESH - _THIN_FLESH) * on_cheeks),
        free=_off_lids(positions, points, balls) * off_lashes * (0.3 + 0.7 * off_nose),
        on_jaw=jaw_shares(rig)[vertices],
        triangles=triangles,
        points=points,
        scales=scales,
        balls=balls,
    )


def jaw_shares(rig: Rig) -> Floats:
    """(V,) how far each vertex drops for each cm of the chin. FAP 3 leaves the lips to their own FAPs; we do not."""
    shares = np.zeros(len(rig.vertices))
    for number, share in _JAW_MIX.items():
        shares[rig.maps[number].vertices] += share * rig.maps[number].weights
    return shares


def dental_arch(rig: Rig, scale: float) -> tuple[Floats, Floats]:
    """The frame and the map of radii that `muscle_bones.off_teeth` takes. Without teeth the radii are zero."""
    teeth = rig.vertices[_vertices_in(rig, Role.UPPER_TEETH, Role.LOWER_TEETH)]
    row_height = 7 * scale / ARCH_CELLS
    frame = np.r_[rig.position(Point.UPPER_LIP_INNER) - scale * np.array([0, 3.5, 4.5]), row_height]
    rows, columns, radius = arch_places(teeth, frame)
    radii = np.zeros((ARCH_CELLS + 2, ARCH_CELLS + 2))  # its border takes what is off the map
    row, column = (np.rint(index).astype(int).clip(-1, ARCH_CELLS) + 1 for index in (rows, columns))
    np.maximum.at(radii, (row, column), radius)
    # A ramp round the teeth fills the gaps between them, and lets a lip ride up onto them without a jump.
    steps = np.abs(np.subtract.outer(np.arange(ARCH_CELLS), np.arange(ARCH_CELLS)))
    radii = radii[1:-1, 1:-1]
    for _ in range(2):
        radii = (radii[:, None, :] - row_height * steps).max(2).T
    return frame, ndimage.grey_closing(radii, 5).astype(np.float32)


def _vertices_in(rig: Rig, *roles: Role) -> Flags:
    return rig.mesh.vertices_of(rig.mesh.faces_of(*(name for name, role in rig.parts.items() if role in roles)))


def _ball(rig: Rig, role: Role, marker: str, pupil: str) -> Floats:
    """(4,) an eyeball's centre and radius. A pupil lies under the surface, so it serves only if there is no ball."""
    surface = np.vstack([rig.vertices[_vertices_in(rig, role)], rig.position(pupil)])
    return np.append(rig.markers[marker], np.quantile(np.linalg.norm(surface - rig.markers[marker], axis=1), 0.7))


def _weights(rig: Rig, numbers: Iterable[int]) -> Floats:
    """(V,) the greatest weight that each vertex has in these FAPs."""
    weights = np.zeros(len(rig.vertices))
    for reach in (rig.maps[number] for number in numbers):
        weights[reach.vertices] = np.maximum(weights[reach.vertices], reach.weights)
    return weights


def _worn_on_skin(rig: Rig, skin: Flags) -> Flags:
    """(V,) brows, lashes and beards: loose pieces, most of which the FAPs of the face move. Hair is not."""
    loose = _vertices_in(rig, Role.OTHER) & ~skin
    if not loose.any():
        return loose
    pieces = vertex_pieces(rig.triangles[loose[rig.triangles[:, 0]]], len(loose))
    moved = np.bincount(pieces, _weights(rig, _SKIN_FAPS) > 0.01) / np.bincount(pieces)
    return np.asarray(loose & (moved > 0.5)[pieces])


def _skull_normals(positions: Floats, triangles: Integers) -> Floats:
    """(N, 3) the skin's normals, blurred over the directions from the middle of the head, which is the origin."""
    rays = unit(positions)
    rows = (np.arcsin(rays[:, 1].clip(-1, 1)) / np.pi + 0.5) * (_CELLS - 1)
    columns = (np.arctan2(rays[:, 0], rays[:, 2]) / 4 + 0.5).clip(0, 1) * (_CELLS - 1)
    areas = area_vectors(positions, triangles)
    facing = dot(areas, rays.take(triangles[:, 0], 0))
    outward = 1 if facing.sum() >= 0 else -1
    areas *= (outward * (outward * facing > 0))[:, None]  # linings face inward, and say nothing of the skull
    cells = (np.rint(rows) * _CELLS + np.rint(columns)).astype(int)[triangles].ravel()
    grid = np.array([np.bincount(cells, np.repeat(part, 3), _CELLS**2) for part in areas.T]).reshape(3, _CELLS, -1)
    blurred = ndimage.gaussian_filter(grid, (0, 2.6, 2.2)) + 0.1 * ndimage.gaussian_filter(grid, (0, 7, 6))
    return unit(sample(blurred, rows, columns).T).astype(np.float32, order="C")


def _off_lids(positions: Floats, points: Mapping[str, Floats], balls: Floats) -> Floats:
    """(N,) 0 round the opening of each eye, whose lids only their own muscles move."""
    free = np.ones(len(positions))
    for ball, lids in zip(
        balls,
        ((Point.LEFT_UPPER_LID, Point.LEFT_LOWER_LID), (Point.RIGHT_UPPER_LID, Point.RIGHT_LOWER_LID)),
        strict=True,
    ):
        upper, lower = (points[name] for name in lids)
        half_height = max(upper[1] - lower[1], 0) / 2 + 0.12 * ball[3]
        apart = (positions - (upper + lower) / 2) / (0.95 * ball[3], half_height, 1.7 * ball[3])
        free *= smoothstep(np.sqrt(dot(apart, apart)), 0.9, 2.1)
    return free
