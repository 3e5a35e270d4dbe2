"""What the muscles need to know of a finished rig: its soft skin, and the bone under it. Lengths are cm."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.easing import smoothstep
from autorig.mesh.normals import area_vectors, dot, lengths, unit
from autorig.mesh.sampling import bilinear
from autorig.mesh.topology import touching, vertex_pieces
from autorig.mpeg4.face import LID_FAPS, LOWER_LIP_FAPS, OUTER_FAP_OF_INNER, RAISE_CORNER_FAPS, SIDES, Side
from autorig.mpeg4.faps import FAPS, FapNumber
from autorig.mpeg4.parts import ORGANS, Role
from autorig.mpeg4.points import CORE_POINTS, Point
from autorig.rig.muscles.record import ARCH_ANGLE, ARCH_CELLS
from autorig.rig.muscles.table import At, Region
from autorig.rig.record import Rig
from autorig.template.arch import DentalArch
from autorig.template.ball import Eyeball

# An average head: between the pupils, from a pupil to the mouth's corner, and round the lips from corner to corner
_EYE_SPAN, _CHEEK_SPAN, _MOUTH_SPAN = 6.3, 7.0, 5.6
_CORNER_DROP = 0.42  # of the chin's
_SKIN_GROUPS = (4, 5, 8, 9)  # the standard's groups of brows, cheeks, outer lips and nose
_SKIN_FAPS = (*OUTER_FAP_OF_INNER, *LID_FAPS, *(fap.number for fap in FAPS.values() if fap.group in _SKIN_GROUPS))
_CARRIED, _WORN = 0.01, 0.5  # the FAP weight that moves a vertex, and the share of a loose piece that must move
_CELLS = 64  # rows and columns of the map of the skull's normals
_THIN_FLESH, _CHEEK_FLESH = 0.12, 0.5


@dataclass(frozen=True, kw_only=True, eq=False)
class Tissue:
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
    balls: tuple[Eyeball, ...]  # left and right

    def place(self, at: At, region: Region, side: Side) -> Floats:
        """(3,) a place of the tables, on the left or mirrored to the right."""
        offset: Floats = np.array([side.sign * at.out, at.up, at.forward]) * self.scales[region]
        return self.points[side.own(at.point)] + offset

    def within(self, centre: Floats, distance: float) -> Integers:
        """The rows that are so near to a (3,) place."""
        return np.flatnonzero(self.squared_distances(centre) < distance**2)

    def squared_distances(self, place: Floats) -> Floats:
        """(N,) from a (3,) place."""
        apart = self._columns - place.astype(np.float32)[:, None]
        apart *= apart
        return np.asarray(apart[0] + apart[1] + apart[2])

    @cached_property
    def _columns(self) -> Floats:
        return np.ascontiguousarray(self.positions.T)


def read_tissue(rig: Rig) -> Tissue:
    points = {name: rig.position(name) for name in CORE_POINTS}
    round_lips = sum(float(lengths(points[side.mouth_corner] - points[Point.UPPER_LIP])) for side in SIDES)
    cheek = sum(float(lengths(points[side.pupil] - points[side.mouth_corner])) for side in SIDES) / 2
    eyes = float(np.sqrt(rig.fapu["ES0"] / _EYE_SPAN * cheek / _CHEEK_SPAN))
    scales: dict[Region, float] = {"eyes": eyes, "mouth": float(np.sqrt(eyes * round_lips / _MOUTH_SPAN))}
    balls = tuple(_ball(rig, side) for side in SIDES)
    middle = np.mean([ball.centre for ball in balls], axis=0) - eyes * np.array([0, 2.5, 6])

    skin = rig.vertices_in(Role.SKIN, Role.INNER_MOUTH)
    soft = (skin | _worn_on_skin(rig, skin)) & (rig.vertices[:, 2] > middle[2] - 3 * eyes)
    soft &= ~rig.vertices_in(*ORGANS)
    vertices = np.flatnonzero(soft)
    positions = rig.vertices.take(vertices, 0).astype(np.float32)
    rows = np.where(soft & skin, np.cumsum(soft) - 1, -1)[rig.triangles]
    triangles = rows.compress(~touching(rig.triangles, ~(soft & skin)), 0)
    on_cheeks = smoothstep(positions[:, 1], points[Point.LEFT_LOWER_LID][1] - eyes, points[Point.NOSE_BASE][1])
    off_lashes = smoothstep(_greatest_weights(rig, LID_FAPS)[vertices], 1, 0)
    from_tip = (positions - points[Point.NOSE_TIP]) / (1.8, 4, 3.5) / scales["mouth"]
    off_nose = smoothstep(lengths(from_tip), 0.2, 1)
    return Tissue(
        vertices=vertices,
        positions=positions,
        normals=_skull_normals(positions - middle.astype(np.float32), triangles),
        flesh=eyes * (_THIN_FLESH + (_CHEEK_FLESH - _THIN_FLESH) * on_cheeks),
        free=_off_lids(positions, points, balls) * off_lashes * (0.3 + 0.7 * off_nose),
        on_jaw=jaw_drops(rig)[vertices],
        triangles=triangles,
        points=points,
        scales=scales,
        balls=balls,
    )


def jaw_drops(rig: Rig) -> Floats:
    """(V,) how far each vertex drops for each cm of the chin: less near the hinge, and with the lips taken along."""
    return rig.fap_weights(FapNumber.OPEN_JAW, *LOWER_LIP_FAPS) + _CORNER_DROP * rig.fap_weights(*RAISE_CORNER_FAPS)


def dental_arch(rig: Rig, scale: float) -> DentalArch:
    """Both rows of teeth as one wall. Without teeth its radii are zero."""
    arch = DentalArch(
        base=rig.position(Point.UPPER_LIP_INNER) - scale * np.array([0, 3.5, 4.5]),
        row_height=7 * scale / ARCH_CELLS,
        widest=ARCH_ANGLE,
        radii=np.zeros((ARCH_CELLS, ARCH_CELLS)),
    ).around(rig.vertices[rig.vertices_in(Role.UPPER_TEETH, Role.LOWER_TEETH)])
    # A ramp round the teeth fills the gaps between them, and lets a lip ride up onto them without a jump.
    steps = np.abs(np.subtract.outer(np.arange(ARCH_CELLS), np.arange(ARCH_CELLS)))
    radii = arch.radii
    for _ in range(2):
        radii = (radii[:, None, :] - arch.row_height * steps).max(2).T
    return replace(arch, radii=ndimage.grey_closing(radii, 5).astype(np.float32))


def _ball(rig: Rig, side: Side) -> Eyeball:
    """A pupil lies under the surface, so it serves only if there is no ball."""
    centre = rig.markers[side.eye_centre]
    surface = np.vstack([rig.vertices[rig.vertices_in(side.eye)], rig.position(side.pupil)])
    return Eyeball(centre, float(np.quantile(lengths(surface - centre), 0.7)), cornea=False)


def _greatest_weights(rig: Rig, numbers: Iterable[int]) -> Floats:
    """(V,) the greatest weight that each vertex has in these FAPs."""
    weights = np.zeros(len(rig.vertices))
    for fap_map in (rig.maps[number] for number in numbers):
        weights[fap_map.vertices] = np.maximum(weights[fap_map.vertices], fap_map.weights)
    return weights


def _worn_on_skin(rig: Rig, skin: Flags) -> Flags:
    """(V,) brows, lashes and beards: loose pieces, most of which the FAPs of the face move. Hair is not."""
    loose = rig.vertices_in(Role.OTHER) & ~skin
    if not loose.any():
        return loose
    pieces = vertex_pieces(rig.triangles[loose[rig.triangles[:, 0]]], len(loose))
    moved = np.bincount(pieces, _greatest_weights(rig, _SKIN_FAPS) > _CARRIED) / np.bincount(pieces)
    return np.asarray(loose & (moved > _WORN)[pieces])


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
    return unit(bilinear(np.moveaxis(blurred, 0, 2), rows, columns)).astype(np.float32, order="C")


def _off_lids(positions: Floats, points: Mapping[str, Floats], balls: Iterable[Eyeball]) -> Floats:
    """(N,) 0 round the opening of each eye, whose lids only their own muscles move."""
    free = np.ones(len(positions))
    for side, ball in zip(SIDES, balls, strict=True):
        upper, lower = points[side.upper_lid], points[side.lower_lid]
        half_height = max(upper[1] - lower[1], 0) / 2 + 0.12 * ball.radius
        apart = (positions - (upper + lower) / 2) / (0.95 * ball.radius, half_height, 1.7 * ball.radius)
        free *= smoothstep(lengths(apart), 0.9, 2.1)
    return free
