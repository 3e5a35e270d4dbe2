"""Finds the face in a cloud of M markers, whatever their axes, unit and names.

The cloud is laid on the template from many starts. Then markers and feature points are paired one to one, while a
Gaussian process over the template's identities bends it to the performer. The bent template also says where the
performer's unmarked points are, and so gives the units.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from autorig.arrays import Floats, Integers
from autorig.mesh.similarity import compose, fit_similarity, transform
from autorig.motion.mocap.cleaning import rigid_motion
from autorig.motion.mocap.names import Hint, hint_of
from autorig.mpeg4.face import INNER_CORNERS, LOWER_RIM, SIDES, UPPER_RIM, both_sides
from autorig.mpeg4.faps import FAPS, FORWARD, UP
from autorig.mpeg4.points import Point
from autorig.mpeg4.units import measure_units
from autorig.template.record import Template

# These coincide with another point, so only a name can tell that a marker is on one.
_BY_NAME_ONLY = (*LOWER_RIM, *INNER_CORNERS, Point.HAIR_TOP)
_SELDOM_MARKED = (*UPPER_RIM, *both_sides(Point.LEFT_PUPIL, Point.LEFT_CUPIDS_BOW, Point.LEFT_NOSTRIL_BASE))
_BROWS = both_sides(Point.LEFT_BROW_INNER, Point.LEFT_BROW_MIDDLE, Point.LEFT_BROW_OUTER)
_MOST_MARKED = (*_BROWS, *both_sides(Point.UPPER_LIP, Point.LOWER_LIP, Point.LEFT_MOUTH_CORNER, Point.NOSE_TIP))
_MIDFACES = (0.0, -0.9, 0.7)  # cm more between the eyes and the nose. People differ enough here to confuse the pairing
_REACH = 1.6  # cm between a marker and its point, before the template is bent
_BENDS = ((0.25, 3.0), (0.15, 1.0))  # cm: how far, and over what distance, a face may differ beyond the identities
_IDENTITY_SPREAD = 0.25  # of the weight of each identity shape
_MISPLACEMENTS = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5)  # cm by which markers may be stuck beside their points
# What the markers may cover: a middle, as a point and an offset, and their median distance from it in cm.
_COVERS = (
    (Point.NOSE_RIDGE, (0, 0, -2), 6.2),  # the face and the forehead
    (Point.NOSE_TIP, (0, 0, -2.5), 5.0),  # the face
    (Point.UPPER_LIP, (0, 0, -1), 3.9),  # its lower half
    (Point.UPPER_LIP, (0, -0.5, -1.5), 3.2),  # the mouth and the nose
    (Point.UPPER_LIP, (0, -1, -0.7), 2.3),  # the lips and the chin
)
_FACE_SIZE = 5.0  # that distance for the whole face
_TO_PLACE = 4  # paired markers; fewer do not fix a similarity with any to spare
_CANDIDATES = 10  # for each cover
_OFF_THE_SKIN = 0.8  # cm; a marker further off, as on a headband, tells nothing about the fit


@dataclass(frozen=True, kw_only=True, eq=False)
class Match:
    to_face: Floats  # (4, 4) from the take's coordinates to the face's frame, at the template's size in cm
    markers: Mapping[str, int]  # by feature point id
    units: Mapping[str, float]  # the performer's, in that frame
    misfit: float  # cm from the skin, as a median over the markers; a small cloud is enlarged to the face's size


@dataclass(frozen=True, kw_only=True, eq=False)
class _Sites:
    ids: list[str]
    hints: list[Hint]
    sites: Floats  # (P, 3) the feature points
    midface: Floats  # (P, 3) their moves as the eyes go 1 cm further from the nose
    covariance: Floats  # (P, 3, P, 3) of their places among people
    skin: KDTree


def match_markers(cloud: Floats, names: Sequence[str], template: Template) -> Match:
    """Match the (M, 3) markers of a resting face. A left-handed take is told by the sides in its names."""
    face, hints = _sites(template), [hint_of(name) for name in names]
    match = _match(cloud, hints, face)
    sides = np.array([hint.side for hint in hints]) * np.sign(transform(match.to_face, cloud)[:, 0])
    if (sides < 0).sum() > max(3 * (sides > 0).sum(), 1):
        mirror = np.diag([-1.0, 1, 1, 1])
        match = _match(transform(mirror, cloud), hints, face)
        return Match(to_face=match.to_face @ mirror, markers=match.markers, units=match.units, misfit=match.misfit)
    return match


def _sites(template: Template) -> _Sites:
    ids = [*template.points, *(side.pupil for side in SIDES)]
    rows = {name: point.weights @ template.subdivision[list(point.vertices)] for name, point in template.points.items()}
    places = {point: template.position(point) for point in template.points}
    for side, ball in zip(SIDES, template.balls, strict=True):
        rows[side.pupil] = (rows[side.upper_lid] + rows[side.lower_lid]) / 2
        places[side.pupil] = ball.centre + np.multiply(FORWARD, ball.radius)
    sites, spread = np.array(list(places.values())), np.array(list(rows.values()))
    moves = np.array([(spread @ offsets).ravel() for offsets in template.identities.values()]) * _IDENTITY_SPREAD
    bending = sum(far**2 * np.exp(-cdist(sites, sites, "sqeuclidean") / (2 * width**2)) for far, width in _BENDS)
    nose_to_eyes = places[Point.NOSE_TIP][1], places[Point.LEFT_LOWER_LID_FOLD][1]
    midface = np.outer(np.interp(sites[:, 1], nose_to_eyes, (0, 1)), UP)
    covariance = moves.T @ moves + np.kron(bending, np.eye(3)) + _IDENTITY_SPREAD**2 * np.outer(midface, midface)
    vertices = template.vertices
    # The neck, the back of the head and the inside of the mouth would only attract wrong fits.
    outside = (vertices[:, 1] > places[Point.CHIN][1] - 1) & (vertices[:, 2] > places[Point.LEFT_EAR_BACK][2])
    outside &= np.linalg.norm((vertices - places[Point.UPPER_LIP_INNER] + (0, 0, 4.5)) / (3.5, 3, 3.8), axis=1) > 1
    _, sparse = np.unique((vertices[outside] / 0.3).round(), axis=0, return_index=True)
    return _Sites(
        ids=ids,
        hints=[hint_of(point) for point in ids],
        sites=sites,
        midface=midface,
        covariance=covariance.reshape(len(ids), 3, len(ids), 3),
        skin=KDTree(vertices[outside][sparse]),
    )


def _match(cloud: Floats, hints: list[Hint], face: _Sites) -> Match:
    regions = np.array([[_agreement(hint, own) for own in face.hints] for hint in hints])
    named = np.array([[hint.point == point for point in face.ids] for hint in hints])
    usual = np.array([_penalty(point) for point in face.ids])
    blind = np.broadcast_to(usual, named.shape)
    starts = _placements(cloud, face)
    if named.sum() >= _TO_PLACE:
        marked, meant = np.nonzero(named)
        if np.ptp(cloud[marked], axis=0).any():
            starts.append(fit_similarity(cloud[marked], face.sites[meant]))
    hinted = np.where(named, blind.clip(max=0) - 0.4, blind - 0.15 * regions)
    fits = [_paired(cloud, start, hinted, face, longer) for start in starts for longer in _MIDFACES]
    best, middle = min(fits, key=lambda fit: fit[0])[1], face.sites[face.ids.index(Point.NOSE_BASE)]
    for turn in Rotation.from_rotvec(0.35 * np.r_[np.eye(3), -np.eye(3)]).as_matrix():  # in case it is one marker off
        fits.append(_paired(cloud, compose(turn, middle - turn @ middle) @ best, hinted, face, 0))
    _, to_face, rows, columns = min(fits, key=lambda fit: fit[0])

    bent = face.sites
    for _ in range(4 if len(rows) >= _TO_PLACE else 0):
        to_face, bent = _bent(cloud[rows], to_face, columns, face)
        rows, columns, _ = _assigned(transform(to_face, cloud), bent, hinted)
        if len(rows) < _TO_PLACE:
            break
    placed = transform(to_face, cloud)
    size = np.median(np.linalg.norm(placed - np.median(placed, 0), axis=1))
    return Match(
        to_face=to_face,
        markers={face.ids[column]: int(row) for row, column in zip(rows, columns, strict=True)},
        units=measure_units(dict(zip(face.ids, bent, strict=True))),
        misfit=float(np.median(face.skin.query(placed)[0]) * max(_FACE_SIZE / (size + 1e-9), 1)),
    )


def _agreement(hint: Hint, own: Hint) -> int:
    return 0 if hint.region is None else 1 if hint.region == own.region else -2


def _penalty(point: str) -> float:
    """In doubt, a marker is on a point that a FAP moves."""
    if point in _BY_NAME_ONLY:
        return 9
    if point in _MOST_MARKED:
        return -0.3
    return 0.25 if point in _SELDOM_MARKED else 0 if any(fap.point == point for fap in FAPS.values()) else 0.08


def _placements(cloud: Floats, face: _Sites) -> list[Floats]:
    """The likeliest (4, 4) similarities onto the skin: iterated closest points, from S starts at once."""
    centre = np.median(cloud, 0)
    size = np.median(np.linalg.norm(cloud - centre, axis=1))
    near = cloud[np.linalg.norm(cloud - centre, axis=1) <= 4 * size]
    unit = (near[:: len(near) // 80 + 1] - centre) / size
    axes = np.linalg.svd(unit - unit.mean(0))[2]
    axes[2] *= np.linalg.det(axes)
    spins = Rotation.from_rotvec(np.outer(np.radians([0, 30, 60]), (0, 0, 1))).as_matrix()
    turns = (Rotation.create_group("O").as_matrix()[:, None] @ spins @ axes).reshape(-1, 3, 3)
    site = dict(zip(face.ids, face.sites, strict=True))
    found = [
        each for point, offset, radius in _COVERS for each in _slid(unit, turns, site[point] + offset, radius, face)
    ]
    return [compose(linear / size, shift - linear @ centre / size) for linear, shift in found]


def _slid(cloud: Floats, turns: Floats, middle: Floats, radius: float, face: _Sites) -> list[tuple[Floats, Floats]]:
    """The best (3, 3) scaled turns and (3,) shifts of a centred cloud of size 1, which is given this radius."""
    scaled, shifts = radius * cloud, np.tile(middle, (len(turns), 1))
    for step in range(16):
        placed = scaled @ turns.swapaxes(1, 2) + shifts[:, None]
        distances, nearest = face.skin.query(placed, eps=0.5)
        if step in (3, 15):
            misfits = distances.clip(max=2 * _OFF_THE_SKIN).mean(1)
            costs = cdist(placed.reshape(-1, 3), face.sites).min(1).reshape(len(placed), -1).clip(max=_REACH).mean(1)
            kept = np.argsort(misfits + 0.5 * costs)[: 3 * _CANDIDATES if step == 3 else _CANDIDATES]
            turns, shifts, distances, nearest = (each[kept] for each in (turns, shifts, distances, nearest))
        weights, targets = 1 / (1 + distances**2), face.skin.data[nearest]
        turns, shifts = rigid_motion(np.broadcast_to(scaled, targets.shape), targets, weights)
    return list(zip(radius * turns, shifts, strict=True))


def _paired(
    cloud: Floats, to_face: Floats, penalties: Floats, face: _Sites, longer: float
) -> tuple[float, Floats, Integers, Integers]:
    """A placement improved by pairing: its cost, its matrix, and the pairs' markers and points."""
    sites = face.sites + longer * face.midface
    for _ in range(6):
        rows, columns, costs = _assigned(transform(to_face, cloud), sites, penalties)
        if len(rows) < 4 or not np.ptp(cloud[rows], axis=0).any():
            return np.inf, to_face, rows, columns
        to_face = fit_similarity(cloud[rows], sites[columns], (1 - costs).clip(0.01, 1))
    off = (face.skin.query(transform(to_face, cloud))[0] / _OFF_THE_SKIN).clip(max=1)
    return float((costs - 1).sum() + 0.25 * (off**2).sum() + 0.5 * abs(longer)), to_face, rows, columns


def _assigned(placed: Floats, sites: Floats, penalties: Floats) -> tuple[Integers, Integers, Floats]:
    """The best one-to-one pairs, as markers, points and costs. Leaving a marker out costs 1."""
    costs = (cdist(placed, sites) / _REACH) ** 1.5 + penalties
    rows, columns = linear_sum_assignment(costs.clip(max=1))
    kept = costs[rows, columns] < 1
    return rows[kept], columns[kept], costs[rows, columns][kept]


def _bent(marked: Floats, to_face: Floats, columns: Integers, face: _Sites) -> tuple[Floats, Floats]:
    """The likeliest frame and (P, 3) feature points, given the (N, 3) markers on the points of these indices."""
    count = 3 * len(columns)
    across = face.covariance[:, :, columns].reshape(-1, count)
    variances, axes = np.linalg.eigh(face.covariance[columns][:, :, columns].reshape(count, count))
    sites = face.sites[columns]
    # What a small shift, scaling and turn do to the points. Generalised least squares finds these seven.
    motions = np.stack(
        [
            *(np.broadcast_to(axis, sites.shape) for axis in np.eye(3)),
            sites,
            *(np.cross(axis, sites) for axis in np.eye(3)),
        ]
    )
    motions = motions.reshape(7, -1) @ axes
    apart = (transform(to_face, marked) - sites).ravel() @ axes
    trials = []
    for misplacement in _MISPLACEMENTS:
        spread = np.sqrt(variances + misplacement**2)
        amounts = np.linalg.lstsq((motions / spread).T, apart / spread)[0]
        left = (apart - amounts @ motions) / spread
        trials.append((left @ left + 2 * np.log(spread).sum(), amounts, left / spread))
    _, amounts, pulls = min(trials, key=lambda trial: trial[0])
    error = compose(np.exp(amounts[3]) * Rotation.from_rotvec(amounts[4:]).as_matrix(), amounts[:3])
    return np.linalg.inv(error) @ to_face, face.sites + (across @ (axes @ pulls)).reshape(-1, 3)
