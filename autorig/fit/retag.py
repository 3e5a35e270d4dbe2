"""Makes the fit honour the user's word where it has weighed that against the surface and stopped short.

A point on the rim of a lid or a lip must stay on it, so the skin is drawn to the click. Any other point is moved
along the skin, which leaves the surface as it was fitted.
"""

from collections.abc import Mapping

import numpy as np

from autorig.arrays import Floats
from autorig.fit.warp import excess
from autorig.mesh.closest import Surface
from autorig.mesh.fields import edge_distance
from autorig.mesh.point import SurfacePoint
from autorig.mpeg4.face import INNER_LIPS, both_sides
from autorig.mpeg4.points import Point
from autorig.template.record import Template

RIM_POINTS = frozenset((*both_sides(Point.LEFT_UPPER_LID, Point.LEFT_LOWER_LID), *INNER_LIPS))
_REACH = 1.6  # cm of edge distance over which the skin follows a point on a rim


def draw_rims(template: Template, vertices: Floats, clicks: Mapping[str, Floats], slack: float) -> Floats:
    """The (V, 3) fitted skin, with each point on a rim within `slack` cm of its click."""
    points = {name: template.points[name] for name in clicks if name in RIM_POINTS}
    wanted = np.array([excess(clicks[name] - point.of(vertices), slack) for name, point in points.items()])
    if not wanted.any():
        return vertices
    distances = [edge_distance(template.lengths, np.array(point.vertices), _REACH) for point in points.values()]
    bumps = (1 - np.minimum(np.array(distances).T / _REACH, 1) ** 2) ** 3
    at_points = np.array([point.of(bumps) for point in points.values()])
    return np.asarray(vertices + bumps @ np.linalg.solve(at_points + 1e-3 * np.eye(len(points)), wanted))


def slide_points(
    template: Template, vertices: Floats, points: Mapping[str, SurfacePoint], clicks: Mapping[str, Floats], slack: float
) -> dict[str, SurfacePoint]:
    """The points, each that is not on a rim within `slack` cm of its click on the (V, 3) fitted skin."""
    slid, triangles = dict(points), template.skin.triangles
    for name in (set(clicks) & set(points)) - RIM_POINTS:
        position = points[name].of(vertices)
        if (step := excess(clicks[name] - position, slack)).any():
            along = edge_distance(template.lengths, np.array(points[name].vertices), 1.5 * np.linalg.norm(step) + 0.4)
            if len(near := triangles[(np.isfinite(along) & ~template.lining)[triangles].all(1)]):
                slid[name] = Surface(vertices, near).point_near(position + step)
    return slid
