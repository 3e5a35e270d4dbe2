"""The supple part of the fit: non-rigid ICP, after Amberg et al. (2007) but with one offset a vertex.

It minimises  sum trust * |offset - wanted|^2  +  stiffness * sum over edges |difference of offsets|^2  + the anchors.
Vertices without a match follow their neighbours.
"""

import numpy as np
from scipy import sparse

from autorig.arrays import Floats
from autorig.fit.anchors import Anchors
from autorig.fit.matching import Probes, match
from autorig.fit.scan import Scan
from autorig.mesh.easing import smoothstep
from autorig.mesh.fields import factorise, harmonic_fill, laplacian, smooth
from autorig.mesh.normals import dot, lengths, vertex_normals
from autorig.template.record import Template

_STIFFNESSES = (3.0, 0.8, 0.3)
_ALONG_SURFACE = 0.7  # the share of a match's pull along the surface that is kept; it lines up creases
_ON_EAR = 0.01  # of the template's mask: its whole fading edge is mended too, so that no crease is left
_TURNED = 0.3  # the cosine to the template's normal, about 73 degrees; an ear that only stands out turns less
_CRUMPLED = 0.03  # the share of an ear's normals that may turn farther
_ANCHOR_WEIGHT = 0.04  # cm²


def refine(template: Template, probes: Probes, scan: Scan, anchors: Anchors, vertices: Floats) -> Floats:
    """(V, 3) after moving the control vertices freely, stiff at first and then supple."""
    count = template.control_count
    bending, places = laplacian(template.control_graph), anchors.places @ template.subdivision
    at_control = template.subdivision[:count]
    offsets: Floats = np.zeros((count, 3))
    radius = 0.3 + 1.2 * (1 - probes.face)
    in_place = (anchors.weights(vertices) * _ANCHOR_WEIGHT).max(1)
    pulled = places.T @ sparse.diags_array(in_place)
    # A loose direction of an anchor, such as its depth, asks for no more than it has.
    firm = (anchors.errors.min(1, keepdims=True) / anchors.errors) ** 2
    for stiffness in _STIFFNESSES:
        solve, trust = None, np.zeros(count)
        for _ in range(2):
            matches = match(scan, probes, vertices[:count] + at_control @ offsets, radius)
            across = matches.heights[:, None] * matches.normals
            along = matches.offsets - across
            if solve is None:
                trust[probes.vertices] = matches.trust * (1 - smoothstep(lengths(along), 0.25, 0.6))
                trust *= 1 - 0.8 * template.ears[:count]
                solve = factorise(stiffness * bending + sparse.diags_array(trust + 1e-3) + pulled @ places)
            wanted = offsets.copy()
            wanted[probes.vertices] += across + _ALONG_SURFACE * probes.face[:, None] * along
            asked = firm * anchors.misses(vertices) + (1 - firm) * (places @ offsets)
            offsets = solve(trust[:, None] * wanted + pulled @ asked)
    return np.asarray(vertices + template.subdivision @ offsets)


def add_detail(template: Template, scan: Scan, vertices: Floats) -> Floats:
    """(V, 3) with every exposed vertex brought onto the scan along its normal, where the scan is near."""
    chosen = np.flatnonzero(template.exposed)
    solve, trust, offsets = None, np.zeros(len(vertices)), np.zeros_like(vertices)
    for _ in range(2):
        moved = vertices + offsets
        normals, places = vertex_normals(moved, template.skin.triangles).take(chosen, 0), moved.take(chosen, 0)
        found = scan.surface.closest(places, candidates=2)
        corners = scan.triangles[scan.outer[found.triangle]]
        heights = dot(scan.curved(corners, found.weights) - places, normals)
        if solve is None:
            agreement = smoothstep(dot(scan.normals_at(corners, found.weights), normals), 0.45, 0.85)
            square_on = 1 - smoothstep(found.distance - np.abs(dot(found.position - places, normals)), 0.02, 0.1)
            near = 1 - smoothstep(found.distance, 0.2, 0.6)
            trust[chosen] = agreement * square_on * near * (1 - 0.9 * template.ears[chosen])
            # Away from the rims the skin must lie right on the scan, as that is where a graft joins it.
            levels = np.minimum.reduce([opening.levels for opening in (*template.eyes, template.mouth)])
            trust *= 1 + 6 * smoothstep(levels, 5, 12) * template.face
            solve = factorise(0.6 * laplacian(template.graph) + sparse.diags_array(trust + 2e-3))
        wanted = offsets.copy()
        wanted[chosen] += heights[:, None] * normals
        offsets = solve(trust[:, None] * wanted)
    return np.asarray(vertices + offsets)


def mend_ears(template: Template, vertices: Floats) -> Floats:
    """(V, 3) with the template's own ear put back where the fit crumpled one, as hair or a coarse scan makes it do."""
    count, triangles = template.control_count, template.control_triangles
    agreement = dot(vertex_normals(vertices, triangles), vertex_normals(template.vertices, triangles))
    for side in (1, -1):
        ear = (template.ears > _ON_EAR) & (side * template.vertices[:, 0] > 0)
        if ear.any() and (agreement[:count][ear[:count]] < _TURNED).mean() > _CRUMPLED:
            offsets = vertices - template.vertices
            filled = template.subdivision @ harmonic_fill(template.control_graph, ~ear[:count], offsets[:count])
            filled[:, 0] += 0.8 * np.median((offsets - filled)[ear, 0])  # as far out as the scan's ear
            share = smoothstep(smooth(template.graph, ear.astype(float), 6), 0, 0.6)[:, None]
            vertices = vertices + share * (filled - offsets)
    return vertices
