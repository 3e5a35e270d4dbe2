"""One set of tags for the heads that are made from one base mesh.

Equal polygons are not enough, as a range scanner gives every head the same grid. The vertices correspond only if
the tags that were found on one head also lie at the right places on another.
"""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from autorig.arrays import Floats
from autorig.errors import InputError
from autorig.formats.batch.state import Family
from autorig.mesh.point import SurfacePoint
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import transform
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.points import POINTS
from autorig.pipeline import retag
from autorig.rig.record import Rig
from autorig.template.record import Template

Points = Mapping[str, SurfacePoint]

_NOTE = "Shares its topology with other heads"
_EYES_APART = 6.3  # cm; the distances below are those on a head of this size
_TYPICAL_MISS, _RARE_MISS = 0.22, 0.8  # cm between a head's own tags and another's: the median, and nine in ten
_CLICK_SLACK = 0.4  # cm that a shared point may be from the landmark file's
_WEAKEST = 0.5  # of a FAP's motion at its own point, which must be left at the shared one
_GRID_ROWS = 3  # times the root of the vertex count: the most different heights that a grid has
_FEWEST_POINTS = 8  # that two heads must have in common for the median miss to mean anything
_SEEDS = 3  # heads whose tags are tried on the others, in case the first is a bad fit


def topology_of(mesh: Mesh) -> str:
    """A digest of the polygons. Empty for a scanner's grid, whose rows give it away however well the heads align."""
    if min(len(np.unique(axis)) for axis in mesh.vertices.T) < _GRID_ROWS * np.sqrt(len(mesh.vertices)):
        return ""
    content = hashlib.sha256()
    for numbers in (np.array([len(mesh.vertices), len(mesh.sizes)]), mesh.sizes, mesh.corners):
        content.update(numbers.astype("<i8").tobytes())
    return content.hexdigest()[:24]


def agreed_points(members: Sequence[Callable[[], Rig]], vertex_count: int) -> dict[str, SurfacePoint]:
    """The tags that most of these heads bear out; none if their vertices do not correspond.

    Each point is the medoid of the heads' own, so it is a place on one polygon, and a bad fit does not pull it.
    `members` load the rigs, whose first `vertex_count` vertices are the input's. One is in memory at a time.
    """
    found = [_on_input(load().points, vertex_count) for load in members]
    for seed in np.unique(np.linspace(0, len(members) - 1, _SEEDS).astype(int)):
        rig = members[seed]()
        if len(rig.vertices) < vertex_count:
            continue
        agreeing = [points for points in found if _correspond(rig, found[seed], points)]
        if 2 * len(agreeing) > len(members):
            choices = {name: [points[name] for points in agreeing if name in points] for name in POINTS}
            return {name: _medoid(own, rig.vertices) for name, own in choices.items() if 2 * len(own) >= len(agreeing)}
    return {}


def with_shared_tags(
    rig: Rig, template: Template, family: Family, vertex_count: int, corrected: Collection[str]
) -> Rig:
    """The rig with its family's tags, but for the `corrected` points. The very same rig if there is nothing to do."""
    shared = {name: SurfacePoint(tuple(at), tuple(family.weights[name])) for name, at in family.vertices.items()}
    if len(rig.vertices) < vertex_count or not _correspond(rig, _on_input(rig.points, vertex_count), shared):
        return rig
    used = np.zeros(len(rig.vertices), bool)
    used[rig.mesh.corners] = True
    taken = {
        name: point
        for name, point in shared.items()
        if name not in corrected and used[list(point.vertices)].all() and _may_take(rig, name, point, vertex_count)
    }
    points = {name: taken.get(name) or rig.points[name] for name in POINTS if name in taken or name in rig.points}
    note = f"{_NOTE}: {len(taken)} feature points are on the same vertices as theirs."
    if kept := [POINTS[name].name for name in _on_input(points, vertex_count) if name in shared and name not in taken]:
        note += f" It keeps its own {', '.join(kept)}."
    if points == rig.points and note in rig.notes:
        return rig
    notes = (*(other for other in rig.notes if not other.startswith(_NOTE)), note)
    try:
        return replace(retag(rig, points, template), notes=notes)
    except InputError:  # the shared points are out of order on this head
        return rig


def _on_input(points: Points, vertex_count: int) -> dict[str, SurfacePoint]:
    """Those that are not on an added part."""
    return {name: point for name, point in points.items() if max(point.vertices) < vertex_count}


def _apart(rig: Rig, first: Floats, second: Floats) -> float:
    return float(np.linalg.norm(first - second)) * _EYES_APART / rig.fapu["ES0"]


def _correspond(rig: Rig, own: Points, others: Points) -> bool:
    """Judged on the face, as the ears and the scalp are tagged loosely."""
    names = [name for name in own if name in others and not name.startswith(("10.", "11."))]
    if len(names) < _FEWEST_POINTS:
        return False
    misses = [_apart(rig, own[name].of(rig.vertices), others[name].of(rig.vertices)) for name in names]
    return bool(np.median(misses) < _TYPICAL_MISS and np.quantile(misses, 0.9) < _RARE_MISS)


def _medoid(points: Sequence[SurfacePoint], vertices: Floats) -> SurfacePoint:
    positions = np.array([point.of(vertices) for point in points])
    return points[int(np.linalg.norm(positions[:, None] - positions, axis=2).sum(1).round(9).argmin())]


def _may_take(rig: Rig, name: str, point: SurfacePoint, vertex_count: int) -> bool:
    """Not against the landmark file, not off a rebuilt lid or lip, and not where its FAPs hardly reach."""
    numbers = [number for number, fap in FAPS.items() if fap.point == name and fap.kind == "translate"]
    if name not in rig.points:
        return not numbers
    if max(rig.points[name].vertices) >= vertex_count:
        return False
    if name in rig.tags.landmarks:
        click = transform(rig.to_rig, np.array(rig.tags.landmarks[name]))
        own_miss = _apart(rig, click, rig.position(name))
        if _apart(rig, click, point.of(rig.vertices)) > max(_CLICK_SLACK, own_miss + _CLICK_SLACK / 2):
            return False
    for fap_map in (rig.maps[number] for number in numbers if len(rig.maps[number].vertices)):
        weights = np.zeros(len(rig.vertices))
        weights[fap_map.vertices] = fap_map.weights
        if point.of(weights) < _WEAKEST:
            return False
    return True
