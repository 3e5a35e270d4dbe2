"""Doubts from the input's surface: what is missing, covered, coarse or rough. Lengths are cm in the head's frame."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from autorig.anatomy.doubts import AREA_OF, AREAS, BROWS, CHEEKS, CHIN, EYES, MOUTH, NOSE, PARTED, Doubt, level
from autorig.anatomy.head import Head
from autorig.arrays import Flags, Floats, Integers
from autorig.fit.scan import Places, Scan
from autorig.mesh.normals import area_vectors, dot, lengths, vertex_normals
from autorig.mesh.topology import touching
from autorig.mesh.visibility import depth_map
from autorig.template.record import Template, derived

_AREA_REACH = 1.2  # from an area's feature points
_APART = 0.15  # skin that is farther than this from the input is not shown by it
_CREASE, _LUMP = 0.6, 1.0  # the radii of these kinds of detail
_PIXEL = 0.1
_IN_CACHE = 32  # probes, against all the others
_IN_FRONT, _BEHIND = 0.5, 0.4  # lashes, the clear shell of an eye and the line of shut lips are nearer to the skin
_SUNK_AREA = 1.2  # cm² seen behind the lips: a slit of three millimetres along the whole mouth
_SKIN_SHEET = 0.2  # of the face; a sheet that shows less of it is worn, and moves by itself
_EDGE_LENGTH = 0.3, 0.9  # of the input's triangles; at the limit one is as high as an open eye or a lip
_CREASES = {MOUTH: (0.4, 0.17), NOSE: (0.9, 0.42)}  # the share of the template's that the input repeats
_ROUGHNESS = 8, 19  # mean degrees between the input's normals and those of the smooth fit
_FIT_GAP = 0.02, 0.08  # mean distance; the last step of the fit lays the skin on any surface that it has found


@dataclass(frozen=True)
class _Limits:
    missing: float  # share of the area
    covered: float  # cm²
    lumps: float  # cm, root mean square


_LIMITS = {
    **dict.fromkeys(EYES, _Limits(missing=0.15, covered=0.7, lumps=0.13)),
    **dict.fromkeys(BROWS + CHEEKS, _Limits(missing=0.6, covered=2.5, lumps=0.13)),
    NOSE: _Limits(missing=0.12, covered=1.5, lumps=0.16),
    MOUTH: _Limits(missing=0.1, covered=0.7, lumps=0.14),
    CHIN: _Limits(missing=0.5, covered=2.5, lumps=0.115),
}


@dataclass(frozen=True, eq=False)
class _Probes:
    """The N control vertices of the template that lie in an area of the face."""

    vertices: Integers  # (N,)
    areas: Integers  # (N,) into AREAS
    sizes: Floats  # (N,) how much skin each stands for
    normals: Floats  # (N, 3)
    places: Floats  # (N, 3)

    def means(self, values: Floats | Flags) -> dict[str, float]:
        """Of (N,) values, in each area."""
        totals = np.bincount(self.areas, self.sizes, len(AREAS)) + 1e-12
        return dict(zip(AREAS, np.bincount(self.areas, self.sizes * values, len(AREAS)) / totals, strict=True))

    def detail(self, values: Floats, radius: float) -> Floats:
        """(N, K) values less their Gaussian blur."""
        blurred, weighted = [], (np.c_[values, np.ones(len(values))] * self.sizes[:, None]).astype(np.float32)
        places = self.places / radius
        for some in np.array_split(places, len(places) // _IN_CACHE + 1):
            squared = cdist(some, places, "sqeuclidean").astype(np.float32)
            blurred.append(np.exp(-np.minimum(squared, 30)) @ weighted)
        sums = np.vstack(blurred)
        return np.asarray(values - sums[:, :-1] / sums[:, -1:])


@derived
def _probes(template: Template) -> _Probes:
    count, triangles = template.control_count, template.control_triangles
    names = [name for name in template.points if name in AREA_OF]
    distances = cdist(template.vertices[:count], [template.position(name) for name in names])
    chosen = np.flatnonzero(template.exposed[:count] & (distances.min(1) < _AREA_REACH))
    areas = np.array([list(AREAS).index(AREA_OF[name]) for name in names])[distances[chosen].argmin(1)]
    sizes = np.bincount(triangles.ravel(), lengths(area_vectors(template.vertices, triangles)).repeat(3))
    places, normals = template.vertices[chosen], vertex_normals(template.vertices, triangles)[chosen]
    return _Probes(chosen, areas, sizes[chosen].astype(float), normals, places)


def surface_doubts(head: Head, scan: Scan, *, human: bool, modelled: Collection[str]) -> Iterator[Doubt]:
    """Most are facts about the input. They predict a bad rig only where nothing else tells where the features are.

    `modelled` are the areas whose points lie on the model's own rims.
    """
    probes = _probes(head.template)
    places = scan.places(head.scanned[probes.vertices])
    missing = places.on_border & (places.distances > _APART)
    for area, share in probes.means(missing).items():
        yield Doubt(
            area, share / _LIMITS[area].missing, "the scan has a hole here; check the points", fact=area != NOSE
        )
    for doubt in (
        *_from_the_front(head, scan, probes, places),
        *_too_little_detail(scan, probes, places, missing),
        *(_lumps(head, probes) if human else ()),
        *_roughness(head, probes, places, missing),
    ):
        if doubt.place not in modelled:
            yield replace(doubt, fact=doubt.fact or doubt.place in (*BROWS, *CHEEKS))


def _from_the_front(head: Head, scan: Scan, probes: _Probes, places: Places) -> Iterator[Doubt]:
    """Where the skin's own sheet lies well in front of the fitted skin, or well behind the lips."""
    template, skin = head.template, head.scanned[probes.vertices]
    low, high = skin.min(0), skin.max(0)
    centre, half = (low + high) / 2, float((high - low)[:2].max()) / 2
    area_of = np.full(len(head.scanned), -1)
    area_of[probes.vertices] = probes.areas
    outside = template.control_triangles[~touching(template.control_triangles, template.lining)]
    shares = np.bincount(scan.sheets[places.triangles], probes.sizes) / probes.sizes.sum()
    ahead = scan.triangles[scan.outer[np.isin(scan.sheets[scan.outer], np.flatnonzero(shares > _SKIN_SHEET))]]
    ahead = ahead[scan.vertices[ahead[:, 0], 2] > low[2] - 1]
    fitted = depth_map(head.scanned, outside, centre=centre, half=half, pixel=_PIXEL).raster
    given = depth_map(scan.vertices, ahead, centre=centre, half=half, pixel=_PIXEL).raster
    areas = np.append(area_of[outside].max(1), -1)[fitted.triangle]

    covered = given.depth > ndimage.maximum_filter(fitted.depth, 3) + _IN_FRONT / _PIXEL
    sizes = np.bincount(areas[covered & (areas >= 0)], minlength=len(AREAS)) * _PIXEL**2
    fault = "something in front of the skin is one piece with it, such as glasses or hair; check how it moves"
    for area, size in zip(AREAS, sizes, strict=True):
        yield Doubt(area, size / _LIMITS[area].covered, fault, placing=False, fact=area not in (*EYES, MOUTH))
    sunk = (areas == list(AREAS).index(MOUTH)) & (given.triangle >= 0) & (given.depth < fitted.depth - _BEHIND / _PIXEL)
    if head.expressed is None:
        yield Doubt(MOUTH, (sunk[1:] & sunk[:-1]).sum() * _PIXEL**2 / _SUNK_AREA, PARTED, placing=False)


def _too_little_detail(scan: Scan, probes: _Probes, places: Places, missing: Flags) -> Iterator[Doubt]:
    corners = scan.vertices[scan.triangles[places.triangles]]
    sides = probes.means(np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).mean(1) * ~missing)
    for area in (*EYES, MOUTH):
        yield Doubt(area, level(sides[area], *_EDGE_LENGTH), "the mesh is coarse here", fact=True)
    found, expected = np.split(probes.detail(np.c_[places.normals, probes.normals], _CREASE), 2, axis=1)
    shared, whole = probes.means(dot(found, expected)), probes.means((expected**2).sum(1))
    # A beard hides the lips' creases and a cartoon has no nostrils, but only a blurred scan has lost both.
    blurred = min(level(shared[area] / (whole[area] + 1e-12), *limits) for area, limits in _CREASES.items())
    for area in _CREASES:
        yield Doubt(area, blurred, "the surface hardly shows its shape; check the points here")


def _lumps(head: Head, probes: _Probes) -> Iterator[Doubt]:
    offsets = probes.detail((head.neutral - head.template.vertices)[probes.vertices], _LUMP)
    for area, square in probes.means(dot(offsets, probes.normals) ** 2).items():
        cause, limit = "a beard" if area in (MOUTH, CHIN, *CHEEKS) else "glasses or hair", _LIMITS[area].lumps
        fault = f"it is not shaped like bare skin, as with {cause}; check the points here"
        yield Doubt(area, level(np.sqrt(square), limit / 2, limit), fault)


def _roughness(head: Head, probes: _Probes, places: Places, missing: Flags) -> Iterator[Doubt]:
    normals = vertex_normals(head.scanned, head.template.control_triangles)[probes.vertices]
    degrees = probes.means(np.degrees(np.arccos(dot(normals, places.normals).clip(-1, 1))) * ~missing)
    gaps = probes.means(places.distances * ~missing)
    for area in AREAS:
        yield Doubt(area, level(degrees[area], *_ROUGHNESS), "the surface is rough or has spikes; smooth it")
        yield Doubt(area, level(gaps[area], *_FIT_GAP), "the fit stays off the surface here", fact=True)


def support(head: Head, scan: Scan) -> dict[str, float]:
    """From 0 to 1 for each point of the skin: how well the input shows the place where it lies."""
    places = scan.places(np.array([point.of(head.scanned) for point in head.points.values()]))
    shares = 1 / (1 + (places.distances / np.where(places.on_border, _APART, 3 * _APART)) ** 2)
    return dict(zip(head.points, shares.tolist(), strict=True))
