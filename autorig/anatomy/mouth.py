"""Room for teeth and a tongue inside a fitted head. Lengths are cm, at the template's size."""

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.closest import Surface
from autorig.mesh.easing import smoothstep
from autorig.mesh.fields import smooth
from autorig.mesh.normals import area_vectors, unit
from autorig.mesh.similarity import compose, transform
from autorig.mpeg4.points import Point
from autorig.template.record import Template

ON_FACE, MID_FACE = 0.5, 0.9  # of the template's `face`: halfway out through its fading edge, and clear of that edge
BEHIND_LIPS = 3  # levels inside the rim, where the lips end and the cavity starts

_BITE = np.array([0, -0.17, -0.8])  # from where the lips meet to the edge of the upper front teeth
_FLESH = 0.42  # the least depth of teeth under the skin
_WALL = 0.25  # and of the cavity
_HUMAN_MOUTH = (4.3, 1.0)  # the width and the depth of the lip line around average teeth
_AROUND_MOUTH = 11.0  # takes in the cheeks and the throat, which the cavity could come through
_CREASE = 4  # the level at which the lips have turned outward
_TEETH_SLACK, _WALL_SLACK = 0.03, 0.1  # of those depths, what may be missing with nothing coming through


class OuterSkin:
    """The skin of the face and around the mouth, without the crease between the lips."""

    def __init__(self, template: Template, vertices: Floats) -> None:
        near = np.linalg.norm(template.vertices - template.position(Point.UPPER_LIP_INNER), axis=1) < _AROUND_MOUTH
        near |= template.face > ON_FACE
        outer = near & (template.mouth.levels >= _CREASE) & ~template.lining & (template.exposed | (template.face < 1))
        triangles = template.control_triangles[outer[template.control_triangles].all(1)]
        self._surface, self._normals = Surface(vertices, triangles, 0.3), unit(area_vectors(vertices, triangles))

    def depth(self, points: Floats) -> tuple[Floats, Floats]:
        """(N,) how far each point is under the skin, negative outside it, and the (N, 3) normals there."""
        found = self._surface.closest(points)
        normals = self._normals[found.triangle]
        return found.distance * np.sign(((found.position - points) * normals).sum(1)), normals


def place_bite(template: Template, vertices: Floats, skin: OuterSkin, teeth: Floats) -> Floats:
    """The (4, 4) matrix that puts the generated teeth, whose vertices are (N, 3), behind these lips."""
    right, left, middle = (
        template.position(point, vertices)
        for point in (Point.RIGHT_INNER_MOUTH_CORNER, Point.LEFT_INNER_MOUTH_CORNER, Point.UPPER_LIP_INNER)
    )
    width = np.linalg.norm(left - right) / _HUMAN_MOUTH[0]
    depth = (middle[2] - (left[2] + right[2]) / 2) / _HUMAN_MOUTH[1]
    size = float(np.clip(width**0.4, 0.8, 1.3))
    scales = 0.97 * size * np.array([1, 1, np.clip(depth / 2.5, 1, 2)])
    shift = np.array([(left[0] + right[0] + 2 * middle[0]) / 4, middle[1], middle[2]]) + size * _BITE
    probes = teeth[:: len(teeth) // 500 + 1]
    for _ in range(12):
        under, normals = skin.depth(transform(compose(np.diag(scales), shift), probes))
        excess = np.maximum(_FLESH - under, 0).clip(0, 0.4)
        if excess.max() < _TEETH_SLACK:
            break
        forward, sideways, upward = ((excess * np.abs(normals[:, axis]) ** 2).max() for axis in (2, 0, 1))
        shift[2] -= forward
        scales *= (1 - 0.3 * sideways, 1 - 0.3 * upward, 1)
    return compose(np.diag(scales), shift)


def tuck_cavity(template: Template, vertices: Floats, skin: OuterSkin) -> Floats:
    """(V, 3) with the cavity kept under the skin, as in a face that is thinner than the template's."""
    cavity = np.flatnonzero(template.mouth.levels < -BEHIND_LIPS)
    graph, tucked = template.graph[cavity][:, cavity], vertices.copy()
    free = smoothstep(-template.mouth.levels[cavity], BEHIND_LIPS, 9)
    for _ in range(8):
        under, normals = skin.depth(tucked[cavity])
        excess = np.maximum(_WALL - under, 0) * free
        if excess.max() < _WALL_SLACK:
            break
        tucked[cavity] -= smooth(graph, 1.3 * excess[:, None] * normals, 3)
    return tucked
