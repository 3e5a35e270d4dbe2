"""Doubts from the input's surface: what is missing, covered, coarse or rough. Lengths are cm in the head's frame."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from autorig.anatomy.head import Head
from autorig.arrays import Flags, Floats, Integers
from autorig.fit.scan import Scan
from autorig.mesh.normals import area_vectors, vertex_normals
from autorig.mesh.visibility import depth_map
from autorig.rig.doubts import AREA_OF, AREAS, BROWS, CHEEKS, CHIN, EYES, MOUTH, NOSE, Doubt, level
from autorig.template.record import Template

_AREA_REACH = 1.2  # from an area's feature points
_APART = 0.15  # skin that is farther than this from the input is not shown by it
_CREASE = 0.6  # bends of the surface within this distance are creases
_IN_FRONT = 0.5  # lashes and the clear shell of an eye are nearer to the skin than this

# The share of each area that may be missing, and that may be covered.
_HOLES = {**dict.fromkeys(EYES, 0.15), **dict.fromkeys(BROWS + CHEEKS, 0.5), NOSE: 0.15, MOUTH: 0.1, CHIN: 0.5}
_COVERS = {**dict.fromkeys(EYES, 0.1), **dict.fromkeys(BROWS + CHEEKS, 0.3), NOSE: 0.2, MOUTH: 0.1, CHIN: 0.3}


@dataclass(frozen=True, eq=False)
class _Probes:
    """N control vertices of the fitted face."""

    vertices: Integers  # (N,)
    areas: Integers  # (N,) into AREAS
    sizes: Floats  # (N,) how much skin each stands for
    normals: Floats  # (N, 3) on the template

    def means(self, values: Floats | Flags) -> dict[str, float]:
        totals = np.bincount(self.areas, self.sizes, len(AREAS)) + 1e-12
        return dict(zip(AREAS, np.bincount(self.areas, self.sizes * values, len(AREAS)) / totals, strict=True))


def _probes(template: Template) -> _Probes:
    count, triangles = template.control_count, template.control_triangles
    names = [name for name in template.points if name in AREA_OF]
    distances = cdist(template.vertices[:count], [template.position(name) for name in names])
    chosen = np.flatnonzero(template.exposed[:count] & (distances.min(1) < _AREA_REACH))
    areas = np.array([list(AREAS).index(AREA_OF[name]) for name in names])[distances[chosen].argmin(1)]
    sizes = np.bincount(triangles.ravel(), np.linalg.norm(area_vectors(template.vertices, triangles), axis=1).repeat(3))
    return _Probes(chosen, areas, sizes[chosen], vertex_normals(template.vertices, triangles)[chosen])


def surface_doubts(head: Head, scan: Scan) -> Iterator[Doubt]:
    template, probes = head.template, _probes(head.template)
    skin = head.scanned[probes.vertices]
    normals = vertex_normals(head.scanned, template.control_triangles)[probes.vertices]
    places = scan.places(skin)
    corners = scan.vertices[scan.triangles[places.triangles]]
    sides = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).mean(1)
    missing = places.on_border & (places.distances > _APART)
    facing = normals[:, 2] > 0.4

    holes, covers = probes.means(missing), probes.means(facing & (_covered_by(head, scan, skin) > _IN_FRONT))
    gaps = probes.means(np.where(missing, 0, places.distances))
    bends = probes.means(np.where(missing, 0, np.degrees(np.arccos((normals * places.normals).sum(1).clip(-1, 1)))))
    grain = probes.means(np.where(missing, 0, sides))
    for area in AREAS:
        yield Doubt(area, holes[area] / _HOLES[area], "the scan has a hole here; fill it, or check the points")
        yield Doubt(
            area,
            covers[area] / _COVERS[area],
            "something lies in front of the skin, such as glasses or hair; remove it from the mesh",
            placing=False,
        )
        yield Doubt(area, level(gaps[area], 0.02, 0.08), "the template does not lie on the surface; click points here")
        yield Doubt(area, level(bends[area], 10, 22), "the surface is rough, from noise, spikes or hair; smooth it")
    for area in (*EYES, MOUTH):
        yield Doubt(area, level(grain[area], 0.3, 0.9), "the mesh is too coarse to show it; check the points")
    for area, usual, least in ((MOUTH, 0.4, 0.16), (NOSE, 0.9, 0.45)):
        relief = _relief(template, probes, area, places.normals)
        yield Doubt(area, level(relief, usual, least), "the surface hardly shows its shape; check the points here")


def _relief(template: Template, probes: _Probes, area: str, normals: Floats) -> float:
    """How much of the template's creases the input's (N, 3) normals repeat in this area: 1 for all, 0 for none."""
    inside = probes.areas == list(AREAS).index(area)
    places, sizes = template.vertices[probes.vertices], probes.sizes[inside, None]
    blur = np.exp(-cdist(places[inside], places, "sqeuclidean") / _CREASE**2) * probes.sizes
    blur /= blur.sum(1, keepdims=True)
    found, expected = (each[inside] - blur @ each for each in (normals, probes.normals))
    return float((sizes * found * expected).sum() / ((sizes * expected**2).sum() + 1e-12))


def _covered_by(head: Head, scan: Scan, skin: Floats) -> Floats:
    """(N,) how far the input lies in front of (N, 3) places, beyond what the fitted face hides of itself."""
    low, high = skin.min(0), skin.max(0)
    centre, half = (low + high) / 2, float((high - low)[:2].max()) / 2 + 0.2
    behind = []
    for vertices, triangles in (
        (scan.vertices, scan.triangles[scan.outer]),
        (head.scanned, head.template.control_triangles),
    ):
        ahead = triangles[(vertices[:, 2] > low[2])[triangles[:, 0]]]
        behind.append(depth_map(vertices, ahead, centre=centre, half=half, pixel=0.1).behind(skin).clip(0))
    return np.asarray(behind[0] - behind[1])


def support(head: Head, scan: Scan) -> dict[str, float]:
    """From 0 to 1 for each point of the skin: how well the input shows the place where it lies."""
    places = scan.places(np.array([point.of(head.scanned) for point in head.points.values()]))
    shares = 1 / (1 + (places.distances / np.where(places.on_border, _APART, 2 * _APART)) ** 2)
    return dict(zip(head.points, shares.tolist(), strict=True))
