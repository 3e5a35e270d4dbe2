"""Finds a face in any pose: the detector tries many small views, and the landmark network follows up the best."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice, product

import numpy as np

from autorig.arrays import Floats
from autorig.cores import shared
from autorig.fit.detect import networks
from autorig.fit.detect.layout import MIRROR
from autorig.fit.detect.reading import FACE_BOX, Detection, likeness, read_face
from autorig.fit.detect.regions import balls, principal_frame, scatter_evenly
from autorig.fit.detect.sighting import camera_on_face, frame_of, sight
from autorig.fit.detect.views import HEADLAMP, coarsen, crop, look
from autorig.mesh.colour import has_colour
from autorig.mesh.normals import area_vectors, lengths, unit
from autorig.mesh.record import Mesh, subset
from autorig.mesh.similarity import compose, transform
from autorig.mesh.topology import touching, vertex_pieces, weld
from autorig.mpeg4.points import EARS_AND_HAIR, PIVOT

_CUBE = np.array(list(product((-1.0, 0.0, 1.0), repeat=3)))
_DIRECTIONS = [unit(_CUBE[np.isin(np.abs(_CUBE).sum(1), counts)]) for counts in (1, 2, 3)]  # sides, edges, corners
_FEWEST_TRIANGLES = 200  # that could show a face
_WIDTH = 2.3  # of a view, in radii of its ball
_FOLLOWED = 4  # views in each ball
_WORTH_FOLLOWING = 0.45  # the detector's score; just under even odds, as the views are rough and askew
_PLAIN = 0.75  # and the score at which a view is followed before the other directions are tried
_LOST = 0.05  # the landmark network's presence, once it has been aimed: more steps will not bring a face back
_WORTH_READING = 0.3  # likeness; under what a reading needs, as the mesh is still coarse
_CERTAIN = 0.7  # the score at which the search stops; a weaker face may be a chance likeness
_SMALLEST_FACE = 0.01  # of the view, from eyes to mouth: about one pixel, which gives no direction
_ON_FACE, _ON_HEAD = 16, 24  # cm from between the eyes, beyond the chin and the back of any head
_SEAM, _ALIKE = 1e-3, 2.0  # cm between copies of a vertex, and the factor by which two heads' areas may differ
_SCRAPS = 20  # cm² beyond the head, which is too little to be part of another
_EYES_TO_MOUTH = 6.9  # cm


@dataclass(frozen=True, eq=False)
class Search:
    detection: Detection | None
    several: bool  # whether another head has a face too; not asked where clicks pick one


def search(mesh: Mesh, hints: Mapping[str, Floats]) -> Search:
    detection = find_face(mesh, hints)
    return Search(detection, detection is not None and not hints and has_another_face(mesh, detection))


def find_face(mesh: Mesh, hints: Mapping[str, Floats] | None = None, tries: int | None = None) -> Detection | None:
    """The human face on a mesh in any pose and unit. None if there is none, or if LiteRT is not installed.

    `hints` are (3,) clicks in the mesh's coordinates, by feature point id. Only a face within their reach counts.
    At most so many places are tried as `tries` says.
    """
    if not networks.available():
        return None
    samples = scatter_evenly(mesh)
    if not len(samples) or (to_whole := principal_frame(samples)) is None:
        return None
    hints = hints or {}
    clicks = transform(to_whole, np.array(list(hints.values()), float).reshape(-1, 3))
    best = None
    places = balls(transform(to_whole, samples), transform(to_whole, mesh.vertices), clicks)
    for centre, radius in islice(places, tries):
        to_ball = compose(np.eye(3) / (_WIDTH * radius), -centre / (_WIDTH * radius)) @ to_whole
        part = crop(mesh, to_ball, np.full(3, -0.7), np.full(3, 0.7), cell=1 / 100, most=_FEWEST_TRIANGLES - 1)
        for frame in _likely_frames(part):
            if not within_reach(hints, frame @ to_ball) or not (detection := read_face(mesh, frame @ to_ball)):
                continue
            if detection.score >= _CERTAIN:
                return detection
            if not best or detection.score > best.score:
                best = detection
    return best


def has_another_face(mesh: Mesh, found: Detection) -> bool:
    """Whether a separate piece, of about the size of the one that has this face, has a face too."""
    vertices = transform(found.to_face, mesh.vertices)
    away = lengths(vertices)
    beyond = mesh.triangles.compress(touching(mesh.triangles, away >= _ON_HEAD), 0)
    if lengths(area_vectors(vertices, beyond)).sum() < _SCRAPS:
        return False
    welded = weld(vertices, mesh.triangles, _SEAM)[mesh.triangles]
    pieces = vertex_pieces(welded, len(vertices))[welded[:, 0]]
    areas = np.bincount(pieces, lengths(area_vectors(vertices, mesh.triangles)))
    here = pieces[away[mesh.triangles[:, 0]] < _ON_FACE / 2]
    alike = np.abs(np.log((areas + 1e-9) / areas[here].max(initial=1e-9))) < np.log(_ALIKE)
    alike[pieces[away[mesh.triangles[:, 0]] < _ON_FACE]] = False
    others = (find_face(subset(mesh, np.flatnonzero(pieces == piece)), tries=2) for piece in np.flatnonzero(alike)[:2])
    return any(other and other.score >= _CERTAIN for other in others)


def within_reach(hints: Mapping[str, Floats], to_face: Floats) -> bool:
    """Whether each click lies on this face or, for the ears and the skull, on its head."""
    return all(
        np.linalg.norm(transform(to_face, place)) < (_ON_HEAD if name.startswith((PIVOT, *EARS_AND_HAIR)) else _ON_FACE)
        for name, place in hints.items()
    )


def _likely_frames(part: Mesh) -> Iterator[Floats]:
    """(4, 4) frames of what look like faces, on a coarse mesh that spans -0.5 to 0.5: by shape, and then by colour."""
    if len(part.sizes) < _FEWEST_TRIANGLES:
        return
    rough = coarsen(part, 1 / 40)
    for coloured in (False, True) if has_colour(part) else (False,):
        glance, glimpses, followed = partial(_glimpse, rough, coloured), list[tuple[float, Floats]](), set[int]()
        for directions in _DIRECTIONS:
            glimpses = sorted([*glimpses, *filter(None, shared(glance, directions))], key=lambda each: -each[0])
            last = directions is _DIRECTIONS[-1]
            for promise, first in glimpses[: _FOLLOWED if last else 1]:
                if id(first) not in followed and (last or promise >= _PLAIN):
                    followed.add(id(first))
                    score, frame = _follow(part, first, coloured)
                    if score >= _WORTH_READING:
                        yield frame


def _facing(direction: Floats) -> Floats:
    """The camera that looks at the origin from this direction."""
    right = unit(np.cross(np.eye(3)[np.abs(direction).argmin()], direction))
    return compose(np.array([right, np.cross(direction, right), direction]), np.zeros(3))


def _glimpse(mesh: Mesh, coloured: bool, direction: Floats) -> tuple[float, Floats] | None:
    """The detector's best score over four rolls of one view, and a first guess at that face's frame."""
    view = look(mesh, _facing(direction), networks.DETECTOR_SIZE, HEADLAMP, coloured)
    results = [networks.detect(np.rot90(view.image, turns)) for turns in range(4)]
    turns = int(np.argmax([score for score, _ in results]))
    score, shares = results[turns]
    places = ((shares[:, 0] - 0.5) + 1j * (0.5 - shares[:, 1])) * (-1j) ** turns
    depths = view.depth_at(np.c_[places.real, places.imag])
    eyes = places[:2].mean()
    up = eyes - places[3]
    if score < _WORTH_FOLLOWING or np.isnan(depths).all() or abs(up) < _SMALLEST_FACE:
        return None
    linear = np.array([[up.imag, -up.real, 0], [up.real, up.imag, 0], [0, 0, abs(up)]]) * _EYES_TO_MOUTH / abs(up) ** 2
    shift = (0, 0, 2) - linear @ (eyes.real, eyes.imag, np.nanmedian(depths))
    return score, compose(linear, shift) @ view.camera


def _follow(mesh: Mesh, frame: Floats, coloured: bool) -> tuple[float, Floats]:
    """Turn toward the face that the landmark network sees, or round a hollow mask: its likeness and its frame."""
    for step in range(4):
        view = look(crop(mesh, frame, *FACE_BOX), camera_on_face(), networks.DETECTOR_SIZE, HEADLAMP, coloured)
        sighting = sight(view)
        if sighting.relief == 0 or (step and sighting.presence < _LOST):
            return 0.0, frame
        hollow = sighting.relief < 0
        frame = frame_of(sighting.guess[MIRROR] if hollow else sighting.guess) @ frame
    return likeness(view, [sighting]), frame
