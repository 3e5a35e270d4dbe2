"""Sees a person from all sides, and makes one new surface of what is outermost. Lengths are cm.

Each place has a direction from the middle of the head. A stereographic projection from the neck lays the directions
on a plane, which is squeezed into one texture chart with the face in its middle.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import Delaunay

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.closest import closest_weights
from autorig.mesh.colour import interpolate
from autorig.mesh.fields import edge_distance, harmonic_fill
from autorig.mesh.normals import unit
from autorig.mesh.raster import Raster, rasterise
from autorig.mesh.record import Mesh
from autorig.mesh.topology import unique_edges
from autorig.mpeg4.points import Point
from autorig.synthetic.person import Person

TEXTURE_SIZE = 1024
_MIDDLE = np.array([0, -2.5, -8.0])
_FACE_DENSITY = 1.55  # how many times closer the vertices are on the face than at the sides


@dataclass(frozen=True, kw_only=True, eq=False)
class Sweep:
    plane: Floats  # (V, 2) each of the person's vertices
    texels: Floats  # (V, 3) its column and row in the chart, and its distance from the middle
    folded: Flags  # (V,) on the ears and under the nose, which were unfolded so as to hide nothing
    raster: Raster  # the person's outermost triangle at each texel


def sweep(person: Person) -> Sweep:
    template, mesh = person.template, person.mesh
    count = len(template.vertices)
    folded, hidden = np.zeros((2, len(mesh.vertices)), bool)
    folded[:count] = edge_distance(template.lengths, np.flatnonzero(template.ears > 0.5), 1) < 1
    nose = np.linalg.norm(template.vertices - template.position(Point.NOSE_BASE) - (0, 0.9, -0.5), axis=1) < 2.4
    folded[:count] |= nose & (template.mouth.levels > 8)
    hidden[:count] = template.mouth.levels < -4
    stretch = 0.3 * np.maximum(-10.5 - mesh.vertices[:, 1:2], 0) ** 2  # or the flare of the neck would hide itself
    plane = _flatten(unit(mesh.vertices - _MIDDLE - stretch * (0, 1, 0)))
    plane[:count] = harmonic_fill(template.graph, ~folded[:count], plane[:count])
    texels = np.c_[_chart(plane), np.linalg.norm(mesh.vertices - _MIDDLE, axis=1)]
    drawn = np.flatnonzero(~hidden[mesh.triangles].any(1))
    raster = rasterise(texels, mesh.triangles[drawn], TEXTURE_SIZE, TEXTURE_SIZE)
    raster = Raster(np.append(drawn, -1)[raster.triangle], raster.depth)
    return Sweep(plane=plane, texels=texels, folded=folded, raster=raster)


def remesh(person: Person, seen: Sweep, triangles: int) -> Mesh:
    """About so many triangles, with the chart's UVs. No vertex is one of the person's."""
    mesh, quads = person.mesh, person.template.quads
    edges, shared = unique_edges(quads)
    neck = edges[shared == 1]
    folds = quads[seen.folded[quads].all(1)]
    folds = folds[:: 1 + 10 * len(folds) // triangles]
    plane = _flatten(_spiral(round(0.54 * triangles) - len(folds) - len(neck)))
    texels = _chart(plane)
    column, row = texels.astype(int).clip(0, TEXTURE_SIZE - 1).T
    corners = mesh.triangles[seen.raster.triangle[row, column]]
    hit = (seen.raster.triangle[row, column] >= 0) & ~seen.folded[corners].all(1)
    corners = corners[hit]
    weights = closest_weights(seen.texels * (1, 1, 0), corners, np.c_[texels[hit], np.zeros(len(corners))])
    weights = 0.997 * weights + 0.001
    vertices = np.vstack(
        [mesh.vertices[neck].mean(1), mesh.vertices[folds].mean(1), interpolate(mesh.vertices, corners, weights)]
    )
    plane = np.vstack([seen.plane[neck].mean(1), seen.plane[folds].mean(1), interpolate(seen.plane, corners, weights)])
    faces: Integers = Delaunay(plane).simplices
    faces = faces[(faces >= len(neck)).any(1)]
    uvs = _chart(plane) / TEXTURE_SIZE * (1, -1) + (0, 1)
    return Mesh.from_faces(vertices, faces, uvs=uvs, group="scan")


def _flatten(directions: Floats) -> Floats:
    """(N, 2) the stereographic projection of (N, 3) directions from straight down, with the face at the origin."""
    return np.asarray(directions[:, ::2] / (1 + directions[:, 1:2]) * (1, -1) + (0, 1))


def _chart(plane: Floats) -> Floats:
    """(N, 2) columns and rows."""
    radius = np.linalg.norm(plane, axis=1, keepdims=True) + 1e-12
    return np.asarray(TEXTURE_SIZE * (0.5 + plane / radius * (1, -1) * np.arctan(radius / 0.8) / 3.05))


def _spiral(count: int) -> Floats:
    """(count, 3) evenly spread directions, drawn toward the face without changing any angle."""
    step = np.arange(count) + 0.5
    from_face = 2 * np.arctan(np.tan(np.arccos(1 - 2 * step / count) / 2) / _FACE_DENSITY)
    turn = np.pi * (3 - np.sqrt(5)) * step
    return np.asarray(np.c_[np.sin(from_face) * np.cos(turn), np.sin(from_face) * np.sin(turn), np.cos(from_face)])
