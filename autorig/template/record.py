"""The Template record. Lengths are cm, in a rig's frame.

Letters for sizes: V vertices of the skin, N of its control mesh. The first N of the V are the control vertices.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, update_wrapper
from typing import Concatenate, Literal, ParamSpec, TypeVar, cast

import numpy as np
from scipy import sparse

from autorig.arrays import Flags, Floats, Integers
from autorig.mesh.easing import smoothstep
from autorig.mesh.fields import adjacency, edge_lengths
from autorig.mesh.normals import vertex_normals
from autorig.mesh.point import SurfacePoint
from autorig.mesh.record import Mesh
from autorig.mesh.topology import unique_edges
from autorig.mesh.visibility import depth_map
from autorig.mpeg4.parts import LEFT_EYE_CENTER, RIGHT_EYE_CENTER
from autorig.mpeg4.points import Point
from autorig.template.ball import Eyeball
from autorig.template.lids import seat_ball, shut_lid
from autorig.template.opening import Opening

_Rest = ParamSpec("_Rest")
_Result = TypeVar("_Result")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How the weight maps of some FAPs are made. `templates/generic_head/weights.toml` explains each shape."""

    faps: tuple[int, ...]
    shape: Literal["spot", "ear", "lip", "corner", "push"]
    reach: float  # cm of edge distance at which the weight ends


@dataclass(frozen=True, kw_only=True)
class JawRegion:
    along: tuple[str, ...]  # feature points on the jaw line, in order
    within: float  # cm


@dataclass(frozen=True, kw_only=True, eq=False)
class Calibration:
    """Where the face detector puts G of its points on this template."""

    points: Integers  # (G,) the detector's numbers
    vertices: Integers  # (G,) the nearest vertex to each
    offsets: Floats  # (G, 3) from that vertex
    errors: Floats  # (G, 3) standard deviations of that offset


@dataclass(frozen=True, kw_only=True, eq=False)
class Template:
    skin: Mesh  # all quads: the skin, its eye sockets and the mouth's cavity, in one piece
    control_quads: Integers  # (F, 4)
    subdivision: sparse.csr_array  # (V, N) spreads values from the control vertices
    identities: Mapping[str, Floats]  # (N, 3) offsets that make other faces, by name
    expressions: Mapping[str, Floats]  # (N, 3) offsets, by ARKit name
    ears: Floats  # (V,) 1 on the ears
    lips: Floats  # (V,) 1 on the red of the lips
    eyes: tuple[Opening, Opening]  # left and right; the first corner is the inner one
    mouth: Opening  # the first corner is the right one
    points: Mapping[str, SurfacePoint]  # the feature points that lie on the skin
    markers: Mapping[str, Floats]  # (3,) the jaw and eye centres, and feature point 7.1
    eye_radius: float
    jaw: JawRegion
    recipes: tuple[Recipe, ...]
    human: bool  # whether human proportions apply
    detector: Mapping[str, Calibration]  # for "clay" and for "colour"; empty where no face detector applies

    @property
    def vertices(self) -> Floats:
        return self.skin.vertices

    @property
    def control_count(self) -> int:
        return int(self.subdivision.shape[1])

    def position(self, point: str, vertices: Floats | None = None) -> Floats:
        return self.points[point].of(self.vertices if vertices is None else vertices)

    @cached_property
    def quads(self) -> Integers:
        return self.skin.corners.reshape(-1, 4)

    @cached_property
    def control_triangles(self) -> Integers:
        return np.vstack([self.control_quads[:, :3], self.control_quads[:, [0, 2, 3]]])

    @cached_property
    def balls(self) -> tuple[Eyeball, ...]:
        """The left and the right eyeball, each touching its lids."""
        centres = self.markers[LEFT_EYE_CENTER], self.markers[RIGHT_EYE_CENTER]
        return tuple(
            seat_ball(self.vertices, eye, Eyeball(centre, self.eye_radius))
            for eye, centre in zip(self.eyes, centres, strict=True)
        )

    @cached_property
    def blinks(self) -> Floats:
        """(2, V, 3) the offsets that shut the left and the right eye."""
        shut = [
            shut_lid(self.vertices, eye, ball, "upper", rest=self.vertices)
            for eye, ball in zip(self.eyes, self.balls, strict=True)
        ]
        return np.asarray(np.array(shut) - self.vertices)

    @cached_property
    def face(self) -> Floats:
        """(V,) 1 on the face, fading to 0 at the hair, the ears and the neck."""
        centre = (self.position(Point.NOSE_RIDGE) + self.position(Point.NOSE_BASE)) / 2 - (0, 0, 1.5)
        size = np.linalg.norm(
            [self.position(point) - centre for point in (Point.CHIN, Point.LEFT_BROW_OUTER, Point.RIGHT_BROW_OUTER)],
            axis=1,
        ).max()
        return 1 - smoothstep(np.linalg.norm(self.vertices - centre, axis=1), 0.85 * size, 1.35 * size)

    @cached_property
    def graph(self) -> sparse.csr_array:
        """(V, V) 1 for each edge."""
        return adjacency(unique_edges(self.quads)[0], len(self.vertices))

    @cached_property
    def control_graph(self) -> sparse.csr_array:
        """(N, N) 1 for each edge."""
        return adjacency(unique_edges(self.control_quads)[0], self.control_count)

    @cached_property
    def lengths(self) -> sparse.csr_array:
        """(V, V) the length of each edge and each quad's diagonals, for edge distances."""
        edges = np.vstack([unique_edges(self.quads)[0], self.quads[:, ::2], self.quads[:, 1::2]])
        return adjacency(edges, len(self.vertices), edge_lengths(self.vertices, edges))

    @cached_property
    def lining(self) -> Flags:
        """(V,) the vertices inside the rim of an eye or the mouth."""
        return np.asarray(np.minimum.reduce([opening.levels for opening in (*self.eyes, self.mouth)]) < 0)

    @cached_property
    def exposed(self) -> Flags:
        """(V,) the vertices that a scanner would see."""
        normals = vertex_normals(self.vertices, self.skin.triangles)
        low, high = self.vertices.min(0), self.vertices.max(0)
        seen = np.zeros(len(self.vertices), bool)
        for yaw, pitch in ((0, 5), (50, -30), (-50, -30), (70, 30), (-70, 30), (135, -10), (-135, -10), (180, 45)):
            view = depth_map(
                self.vertices,
                self.control_triangles,
                yaw=yaw,
                pitch=pitch,
                centre=(low + high) / 2,
                half=0.62 * (high - low).max(),
                pixel=0.15,
            )
            seen |= (normals @ view.axes[2] > 0.1) & (view.behind(self.vertices) < 0.3)
        return seen & ~self.lining


def derived(work: Callable[Concatenate[Template, _Rest], _Result]) -> Callable[Concatenate[Template, _Rest], _Result]:
    """Makes a function keep its results with the template, as a cached property does. They must not be changed.

    Its other arguments are told apart by their `repr`, and must have few values.
    """

    def kept(template: Template, /, *others: _Rest.args, **named: _Rest.kwargs) -> _Result:
        key = f"{work.__module__}.{work.__name__}{others}{named}"
        if key not in vars(template):
            vars(template)[key] = work(template, *others, **named)
        return cast("_Result", vars(template)[key])

    return update_wrapper(kept, work)
