"""Checks the user's clicks, and brings the input into the template's frame by them."""

from collections.abc import Mapping

import numpy as np

from autorig.arrays import Flags, Floats
from autorig.errors import InputError, SidesSwappedError
from autorig.fit.scan import WELD
from autorig.mesh.closest import Surface
from autorig.mesh.point import SurfacePoint
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import fit_similarity, scale_of, transform
from autorig.mesh.topology import border_vertices, weld
from autorig.mpeg4.face import SIDES, both_sides
from autorig.mpeg4.points import EARS_AND_HAIR, POINTS, Point
from autorig.template.record import Template

ENOUGH_CLICKS = 4
_FARTHEST = 1.0  # cm from the surface, on a head of the template's size
_FARTHEST_OFF_FACE = 2.0  # on the ears and the hair, which scans show loosely
_FARTHEST_BEYOND_EDGE = 22.0  # there, where the scan ends short of them
_NARROWEST = 0.1  # the clicks' spread across their line, over that along it; less cannot fix the turn about that line
_LEAST_SPREAD = 1.5  # cm across that line on the template; with less, a click's error turns the whole head
_ASIDE, _ACROSS = 1.0, 0.5  # a point this many cm from the midline is swapped if it lies this share of that beyond it
_POOR_FIT = 0.5  # cm between clicks and template; faces differ by less, so only then is a swapped pair looked for
_PAIR_GAIN, _MIRROR_GAIN = 0.5, 0.65  # of the misfit: what a swap of one pair, or of all, must bring it down to
_MIRROR_FACTOR, _MIRROR_SLACK = 2, 0.2  # times the misfit, plus cm: flat clicks fit about as well in a mirror
_SIDES = "Left is the face's own left, which is on your right as you look at it."
_MIDLINE_PROBES = (Point.NOSE_TIP, Point.NOSE_RIDGE, Point.NOSE_BASE, Point.CHIN_FRONT)
_PROBES = (*_MIDLINE_PROBES, *both_sides(Point.LEFT_BROW_MIDDLE, Point.LEFT_CHEEKBONE, Point.LEFT_CHEEK))


def click_places(template: Template) -> dict[str, SurfacePoint]:
    """Where on the template's skin each clickable point is. A pupil is between the lids."""
    places = dict(template.points)
    for side in SIDES:
        upper, lower = template.points[side.upper_lid], template.points[side.lower_lid]
        weights = tuple(weight / 2 for weight in upper.weights + lower.weights)
        places[side.pupil] = SurfacePoint(upper.vertices + lower.vertices, weights)
    return places


def align(template: Template, mesh: Mesh, clicks: Mapping[str, Floats]) -> Floats:
    """The (4, 4) similarity from the input to the template, from at least four clicks on the outside of the head."""
    names, positions = list(clicks), np.array(list(clicks.values()))
    places = click_places(template)
    model = np.array([places[name].of(template.vertices) for name in names])
    spread = np.linalg.svd(positions - positions.mean(0), compute_uv=False)
    if not spread[1] > _NARROWEST * spread[0]:
        raise InputError("the landmarks are collinear: they lie on one line. Spread them over eyes, nose and mouth.")
    model_spread = np.linalg.svd(model - model.mean(0), compute_uv=False)
    if model_spread[1] < _LEAST_SPREAD:
        raise InputError("the landmarks cover too little of the face. Spread them over eyes, nose and mouth.")
    matrix = fit_similarity(positions, model)
    surface = Surface(mesh.vertices, mesh.triangles)
    _check_on_surface(surface, matrix, clicks)
    _check_sides(template, surface, names, positions)
    return matrix


def check_against_detection(template: Template, mesh: Mesh, to_template: Floats, clicks: Mapping[str, Floats]) -> None:
    """Refuse a few clicks that are off the surface, or on the wrong side of a face that the detector has aligned."""
    if clicks:
        _check_on_surface(Surface(mesh.vertices, mesh.triangles), to_template, clicks)
    places = click_places(template)
    for name, position in clicks.items():
        side = places[name].of(template.vertices)[0]
        if abs(side) > _ASIDE and transform(to_template, position)[0] / side < -_ACROSS:
            raise SidesSwappedError(f"left and right are swapped: {POINTS[name].name} is on the other side. {_SIDES}")


def _check_on_surface(surface: Surface, to_template: Floats, clicks: Mapping[str, Floats]) -> None:
    points = np.array([*clicks.values()])
    gaps = _gaps(surface, to_template, points)
    off_face = np.array([name.startswith(EARS_AND_HAIR) for name in clicks])
    limits = np.where(off_face, _FARTHEST_OFF_FACE, _FARTHEST)
    if (doubted := np.flatnonzero(off_face & (gaps > limits))).size:
        limits[doubted[_beyond_edge(surface, to_template, points[doubted])]] = _FARTHEST_BEYOND_EDGE
    far = [POINTS[name].name for name, gap, limit in zip(clicks, gaps, limits, strict=True) if not gap <= limit]
    if 2 * len(far) > len(clicks) > 1:
        raise InputError("the landmarks are far from the surface. Check that they are for this mesh, and in its unit.")
    if far:
        raise InputError(f"landmark {far[0]} is far from the surface. Click it again, on the skin.")


def _beyond_edge(surface: Surface, to_template: Floats, points: Floats) -> Flags:
    """(N,) which of (N, 3) points are nearest to a triangle at the mesh's border. Seams are no border."""
    triangles = weld(transform(to_template, surface.vertices), surface.triangles, WELD)[surface.triangles]
    nearest = surface.closest(points, candidates=64).triangle
    return np.asarray(border_vertices(triangles, len(surface.vertices))[triangles[nearest]].any(1))


def _gaps(surface: Surface, to_template: Floats, points: Floats) -> Floats:
    """(N,) cm at the template's size, from points in the input's coordinates to its surface."""
    return surface.closest(points, candidates=64).distance * scale_of(to_template)


def _check_sides(template: Template, surface: Surface, names: list[str], positions: Floats) -> None:
    """Refuse clicks that would explain the mesh much better with left and right exchanged, in all or in one pair."""
    places = click_places(template)
    probes = np.array([template.position(name) for name in _PROBES])

    def misfit(labels: list[str], *, probed: bool) -> float:
        model = np.array([places[name].of(template.vertices) for name in labels])
        matrix = fit_similarity(positions, model)
        apart = np.linalg.norm(transform(matrix, positions) - model, axis=1)
        if not probed:
            return float(np.sqrt((apart**2).mean()))
        return float(apart.mean() + _gaps(surface, matrix, transform(np.linalg.inv(matrix), probes)).mean())

    mirrored = [POINTS[name].mirror for name in names]
    as_given, in_mirror = misfit(names, probed=False), misfit(mirrored, probed=False)
    for name, twin in zip(names, mirrored, strict=True):
        if POINTS[name].name.startswith("left") and twin in names:
            exchanged = [{name: twin, twin: name}.get(each, each) for each in names]
            if (
                as_given > _POOR_FIT
                and misfit(exchanged, probed=False) < _PAIR_GAIN * min(as_given, in_mirror)
                and misfit(exchanged, probed=True) < misfit([POINTS[each].mirror for each in exchanged], probed=True)
            ):
                raise InputError(f"{POINTS[name].name} and {POINTS[twin].name} are swapped. {_SIDES}")
    ambiguous = in_mirror < _MIRROR_FACTOR * as_given + _MIRROR_SLACK
    if ambiguous and misfit(mirrored, probed=True) < _MIRROR_GAIN * misfit(names, probed=True):
        raise SidesSwappedError(f"left and right are swapped in the landmarks. {_SIDES}")
