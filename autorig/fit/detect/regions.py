"""Where on a mesh to look for a face. Nothing here depends on its pose or its unit."""

from collections.abc import Iterator

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.colour import interpolate
from autorig.mesh.normals import area_vectors, dot, lengths
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import compose

_SAMPLES = 4000
_DEBRIS = 0.02  # this share of the surface may lie anywhere
_FAR_OUT = 1.5  # times the distance within which all but debris lies: no end of the surface is out there
_FACE_SIZE, _CROWD = 0.12, 0.08  # on a whole body: a face's radius, and its share of the vertices beyond its area's
_PARTS = ((0.5, 4), (0.22, 16), (0.1, 8))  # a radius as a share of the whole's, and how many balls of it to try


def scatter_evenly(mesh: Mesh) -> Floats:
    """(N, 3) places on the surface, each standing for an equal area. N is 0 if there is no area."""
    areas = np.cumsum(lengths(area_vectors(mesh.vertices, mesh.triangles)))
    if not len(areas) or not 0 < areas[-1] < np.inf:
        return np.zeros((0, 3))
    chosen = np.searchsorted(areas, (np.arange(_SAMPLES) + 0.5) / _SAMPLES * areas[-1])
    cuts = np.sort(np.random.default_rng(0).random((_SAMPLES, 2)), axis=1)  # a floor may be two triangles
    return interpolate(mesh.vertices, mesh.triangles[chosen], np.diff(cuts, prepend=0, append=1))


def principal_frame(samples: Floats) -> Floats | None:
    """The (4, 4) similarity that puts the surface, debris aside, along its own axes in a ball of radius 1."""
    distances = lengths(samples - np.median(samples, axis=0))
    core = samples[distances <= min(_FAR_OUT * np.quantile(distances, 1 - _DEBRIS), 4 * np.quantile(distances, 0.75))]
    offsets = core - core.mean(0)
    axes = np.linalg.eigh(offsets.T @ offsets)[1].T
    axes *= np.where(((offsets @ axes.T) ** 3).sum(0) < 0, -1, 1)[:, None]
    axes[0] *= np.linalg.det(axes)
    along = offsets @ axes.T
    middle = np.quantile(along, (_DEBRIS / 4, 1 - _DEBRIS / 4), axis=0).mean(0)
    radius = np.quantile(lengths(along - middle), 1 - _DEBRIS)
    if not radius > 1e-9 * np.abs(core).max():
        return None
    return compose(axes / radius, -(axes @ core.mean(0) + middle) / radius)


def balls(samples: Floats, vertices: Floats, hints: Floats) -> Iterator[tuple[Floats, float]]:
    """Centres and radii in the principal frame, likeliest first.

    They lie round the (H, 3) hints, or else round the whole, where its (V, 3) vertices crowd, and at its ends.
    """
    if len(hints):
        for radius in (1.0, 0.5, 0.25, 0.12, 0.06):
            yield _centred(samples, hints.mean(0), radius), radius
        return
    yield np.zeros(3), 1.0
    samples = samples[lengths(samples) < _FAR_OUT]
    yield from _crowded(samples, vertices[:: len(vertices) // _SAMPLES + 1])
    for radius, count in _PARTS:
        room = lengths(samples)
        for _ in range(count):
            centre = _centred(samples, samples[room.argmax()], radius)
            yield centre, radius
            room[room.argmax()] = 0
            room = np.minimum(room, lengths(samples - centre))
            if room.max() < radius / 2:
                break


def _crowded(samples: Floats, vertices: Floats) -> Iterator[tuple[Floats, float]]:
    """Where a modeller has spent far more vertices than the area calls for, as on a face, in whatever pose."""
    vertices = vertices[lengths(vertices) < _FAR_OUT]
    if len(vertices):
        own, even = (_share_near(each, vertices[::8]) for each in (vertices, samples))
        if (own - even).max() > _CROWD:
            yield _centred(samples, vertices[::8][(own - even).argmax()], 1.5 * _FACE_SIZE), 1.5 * _FACE_SIZE


def _share_near(points: Floats, places: Floats) -> Floats:
    """(P,) the share of (N, 3) points within a face's size of each of (P, 3) places."""
    squared = dot(places, places)[:, None] - 2 * places @ points.T + dot(points, points)
    return np.asarray((squared <= _FACE_SIZE**2).mean(1))


def _centred(samples: Floats, place: Floats, radius: float) -> Floats:
    """The middle of the surface near a place."""
    near = samples[lengths(samples - place) < radius]
    return np.asarray(near.mean(0)) if len(near) else place
