"""Reads the 468 points of a face whose place is roughly known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from autorig.arrays import Flags, Floats
from autorig.cores import shared
from autorig.fit.detect import networks
from autorig.fit.detect.layout import ANCHOR_PLACES
from autorig.fit.detect.lips import without_false_teeth
from autorig.fit.detect.sighting import Sighting, camera_on_face, frame_of, sight
from autorig.fit.detect.views import PORTRAIT, Framing, View, crop, look
from autorig.mesh.colour import has_colour
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import transform

FACE_BOX = np.array([[-13.0, -16, -8], [13, 11, 7]])  # cm; what is drawn. Behind it lies the back of the head

_SIZE = 256  # pixels; about a millimetre each
_DENSE, _FINEST = 400_000, 0.08  # triangles, beyond which detail under so many cm is not drawn
_TURNS = ((0, 0), (-14, -4), (14, -4), (0, 8), (0, -12))  # yaw and pitch in degrees
_FRAMINGS = 8  # for each view
_LEAST_SCORE = 0.4  # low, as the verdict doubts a weak face, and to refuse one means asking for clicks
_NO_FACE, _FLAT = 0.1, 0.1  # presence and relief, each about 1 for a face, under which aiming again is of no use
_OFF_SURFACE = 1.0  # cm along the best line of sight; a point that is farther lies over a hole
_SETTLED = 0.02  # cm that a step moves the face: a fifth of a pixel
_MOST_STEPS = 6
_USUAL_SPREAD = 0.15  # cm


@dataclass(frozen=True, kw_only=True, eq=False)
class Detection:
    points: Floats  # (468, 3) in the mesh's coordinates; on its surface where found, else at the network's own depth
    found: Flags  # (468,) false where the rays missed, as over a hole
    spread: Floats  # (468,) cm at face scale: how far the views disagree
    score: float  # 0 to 1: how much this looks like a human face
    coloured: bool  # whether the points were read from the mesh's colours as well as from its shape
    to_face: Floats  # (4, 4) the similarity to the face's own frame, at an average adult's size in cm

    @property
    def look(self) -> str:
        """Which of a template's calibrations applies."""
        return "colour" if self.coloured else "clay"


def read_face(mesh: Mesh, to_face: Floats) -> Detection | None:
    """The face that the (4, 4) similarity `to_face` brings roughly to its own frame, or None if none is there.

    That frame is in cm, with +x to the face's left, +y up, +z forward and the origin between the eyeball centres.
    Colour is used if it looks like a face; a mesh that is painted with anything else is read as clay.
    """
    if not networks.available():
        return None
    near = crop(mesh, to_face, FACE_BOX[0] - 3, FACE_BOX[1] + 3, cell=_FINEST, most=_DENSE)
    for coloured in (True, False) if has_colour(near) else (False,):
        if (reading := _read(near, to_face, coloured)) and reading.score >= _LEAST_SCORE:
            return reading
    return None


def likeness(view: View, sightings: Sequence[Sighting]) -> float:
    """0 to 1. Either network alone accepts spheres or the backs of heads, and both accept a hollow mask."""
    presence = np.mean([each.presence * np.clip(each.relief / 0.4 - 0.25, 0, 1) for each in sightings])
    return float(presence * networks.detect(view.resized(networks.DETECTOR_SIZE))[0])


def _read(near: Mesh, to_near: Floats, coloured: bool) -> Detection | None:
    if not (settled := _settle(near, coloured)):
        return None
    frame, face, front, from_front = settled

    def turned(index: int) -> tuple[View, list[Sighting]]:
        view = look(face, camera_on_face(*_TURNS[index]), _SIZE, PORTRAIT, coloured)
        return view, _sight_all(view, index)

    seen = [(front, from_front), *shared(turned, range(1, len(_TURNS)))]
    views, sightings = [view for view, _ in seen], [each for _, some in seen for each in some]
    points, found, spread = _combine(sightings)
    points, found = _onto_surface(points if coloured else without_false_teeth(points), found, views)
    to_face = frame @ to_near
    return Detection(
        points=transform(np.linalg.inv(to_face), points),
        found=found,
        spread=spread,
        score=likeness(front, sightings),
        coloured=coloured,
        to_face=frame_of(points, found) @ to_face,
    )


def _settle(near: Mesh, coloured: bool) -> tuple[Floats, Mesh, View, list[Sighting]] | None:
    """Re-aim until the front view gives back its own frame: that frame, the face in it, the view and its sightings."""
    frame = np.eye(4)
    for steps_left in reversed(range(_MOST_STEPS)):
        face = crop(near, frame, *FACE_BOX)
        front = look(face, camera_on_face(), _SIZE, PORTRAIT, coloured)
        sightings = _sight_all(front)
        if max(each.presence for each in sightings) < _NO_FACE or min(each.relief for each in sightings) < _FLAT:
            return None
        points, found, _ = _combine(sightings)
        step = frame_of(points, found)
        if not steps_left or np.abs(transform(step, ANCHOR_PLACES) - ANCHOR_PLACES).max() < _SETTLED:
            break
        frame = step @ frame
    return frame, face, front, sightings


def _sight_all(view: View, index: int = 0) -> list[Sighting]:
    """The network's answer wavers as a face moves across its pixels, so no two sightings are framed alike."""
    steps = np.arange(index * _FRAMINGS, (index + 1) * _FRAMINGS)
    jitters = (steps[:, None] * (0.8191725134, 0.6710436067, 0.5497004779) + 0.5) % 1 - 0.5  # Roberts's even sequence
    framings = [Framing(0.94 + 0.04 * side, 0.04 * right, 0.04 * up) for side, right, up in jitters]
    return shared(lambda step: sight(view, framings[step], mirrored=bool(step % 2)), range(_FRAMINGS))


def _combine(sightings: Sequence[Sighting]) -> tuple[Floats, Flags, Floats]:
    """The robust mean of each point (Cauchy weights), whether most rays hit, and the spread."""
    points, hit = np.array([each.points for each in sightings]), np.array([each.hit for each in sightings])
    found = hit.mean(0) >= 0.5
    usable = hit == found
    mean = np.median(points, axis=0)
    for _ in range(4):
        weights = usable / (1 + ((points - mean) ** 2).sum(2) / (2 * _USUAL_SPREAD) ** 2)
        mean = (weights[..., None] * points).sum(0) / weights.sum(0)[:, None]
    spread = (usable * np.linalg.norm(points - mean, axis=2)).sum(0) / usable.sum(0)
    if found.any():
        # Over a hole, correct the network's depth by its error at the nearest points that have a surface.
        guess = np.mean([each.guess for each in sightings], axis=0)
        weights = 1 / (((guess[~found, None] - guess[found]) ** 2).sum(2) + 0.1) ** 3
        mean[~found] = guess[~found] + weights @ (mean - guess)[found] / weights.sum(1, keepdims=True)
    return mean, found, spread


def _onto_surface(points: Floats, found: Flags, views: Sequence[View]) -> tuple[Floats, Flags]:
    """Move each found point to the surface, along the line of sight that gets it there soonest."""
    landed = []
    for view in views:
        places = transform(view.camera, points)[:, :2]
        landed.append(transform(np.linalg.inv(view.camera), np.c_[places, view.depth_at(places)]))
    gaps = np.nan_to_num(np.linalg.norm(np.array(landed) - points, axis=2), nan=np.inf)
    found = found & (gaps.min(0) < _OFF_SURFACE)
    return np.where(found[:, None], np.array(landed)[gaps.argmin(0), np.arange(len(points))], points), found
