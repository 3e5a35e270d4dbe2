"""Ways to spoil a head whose feature points are known. Each takes a subject, a degree and a random generator.

Lengths are cm. A subject is upright and looks along +z.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial import cKDTree

from autorig.arrays import Flags, Floats
from autorig.formats.templates.folder import generic_template
from autorig.mesh.closest import Surface
from autorig.mesh.easing import smoothstep
from autorig.mesh.fields import adjacency, smooth
from autorig.mesh.material import Material, Texture
from autorig.mesh.normals import unit, vertex_normals
from autorig.mesh.record import Mesh, join
from autorig.mesh.similarity import fit_similarity, transform
from autorig.mesh.topology import unique_edges
from autorig.mpeg4.points import FIVE_CLICKS, Point
from autorig.template.lips import seal_lips

Random = np.random.Generator


@dataclass(frozen=True, eq=False)
class Subject:
    mesh: Mesh  # triangles
    truth: Mapping[str, Floats]  # (3,) feature points of the neutral face, by id
    clicks: Mapping[str, Floats]

    def moved(self, offsets: Floats) -> "Subject":
        """The skin moves by (V, 3) offsets, and the clicks with it. The truth stays."""
        tree = cKDTree(self.mesh.vertices)
        clicks = {name: click + offsets[tree.query(click)[1]] for name, click in self.clicks.items()}
        return Subject(self.mesh.moved(self.mesh.vertices + offsets), self.truth, clicks)

    def without(self, vertices: Flags) -> "Subject":
        return replace(self, mesh=self.mesh.with_faces(~vertices[self.mesh.triangles].any(1)))

    def wearing(self, *things: Mesh) -> "Subject":
        return replace(self, mesh=join([self.mesh, *things]))

    def on_skin(self, position: Floats) -> Floats:
        return Surface(self.mesh.vertices, self.mesh.triangles).closest(position[None], 32).position[0]

    def middle(self, *points: str) -> Floats:
        return np.mean([self.truth[point] for point in points], axis=0)

    def either_eye(self, random: Random) -> Floats:
        return self.middle(
            *((Point.LEFT_UPPER_LID, Point.LEFT_LOWER_LID), (Point.RIGHT_UPPER_LID, Point.RIGHT_LOWER_LID))[
                random.integers(2)
            ]
        )


Spoiler = Callable[[Subject, float, Random], Subject]


def _hole(subject: Subject, centre: Floats, radius: float) -> Subject:
    return subject.without(np.linalg.norm(subject.mesh.vertices - centre, axis=1) < radius)


def hole_in_eye(subject: Subject, radius: float, random: Random) -> Subject:
    return _hole(subject, subject.either_eye(random), radius)


def hole_in_mouth(subject: Subject, radius: float, random: Random) -> Subject:
    return _hole(
        subject,
        subject.middle(
            Point.UPPER_LIP, Point.LOWER_LIP, random.choice([Point.LEFT_MOUTH_CORNER, Point.RIGHT_MOUTH_CORNER])
        ),
        radius,
    )


def missing_nose(subject: Subject, radius: float, random: Random) -> Subject:
    return _hole(subject, subject.truth[Point.NOSE_TIP], radius)


def missing_side(subject: Subject, kept: float, random: Random) -> Subject:
    return subject.without(
        random.choice([-1, 1]) * (subject.mesh.vertices - subject.truth[Point.NOSE_TIP])[:, 0] > kept
    )


def missing_chin(subject: Subject, kept: float, random: Random) -> Subject:
    return subject.without(subject.mesh.vertices[:, 1] < subject.truth[Point.LOWER_LIP][1] - kept)


def noise(subject: Subject, spread: float, random: Random) -> Subject:
    return subject.moved(_normals(subject) * random.normal(0, spread, (len(subject.mesh.vertices), 1)))


def spikes(subject: Subject, share: float, random: Random) -> Subject:
    count = len(subject.mesh.vertices)
    heights = (random.random(count) < share) * random.uniform(-0.5, 1.5, count)
    return replace(subject.moved(_normals(subject) * heights[:, None]), clicks=subject.clicks)


def smoothing(subject: Subject, steps: float, random: Random) -> Subject:
    vertices = subject.mesh.vertices
    graph = adjacency(unique_edges(subject.mesh.triangles)[0], len(vertices))
    return subject.moved(smooth(graph, vertices, int(steps)) - vertices)


def coarseness(subject: Subject, cell: float, random: Random) -> Subject:
    """The vertices in each cube of this size become one. Colour is lost."""
    vertices = subject.mesh.vertices
    cells = np.unique(np.floor(vertices / cell + random.random(3)), axis=0, return_inverse=True)[1].ravel()
    merged = np.stack([np.bincount(cells, column) / np.bincount(cells) for column in vertices.T], axis=1)
    triangles = cells[subject.mesh.triangles]
    return replace(subject, mesh=Mesh.from_faces(merged, triangles[(triangles != np.roll(triangles, 1, 1)).all(1)]))


def stretch(subject: Subject, factor: float, random: Random) -> Subject:
    scales = np.array([1, factor, 1]) / np.sqrt(factor)
    truth, clicks = ({name: scales * at for name, at in each.items()} for each in (subject.truth, subject.clicks))
    return Subject(subject.mesh.moved(scales * subject.mesh.vertices), truth, clicks)


def glasses(subject: Subject, lenses: float, random: Random) -> Subject:
    """Round frames with arms, and with opaque lenses if `lenses` is 1."""
    turn, things = np.linspace(0, 2 * np.pi, 40), []
    eyes = (
        subject.middle(Point.LEFT_UPPER_LID, Point.LEFT_LOWER_LID),
        subject.middle(Point.RIGHT_UPPER_LID, Point.RIGHT_LOWER_LID),
    )
    ahead = np.array([0, -0.2, random.uniform(1.1, 1.7)])
    for eye, side in zip(eyes, (1, -1), strict=True):
        rim = np.c_[2.4 * np.cos(turn), 1.7 * np.sin(turn), 0 * turn]
        things.append(_tube(eye + ahead + rim, 0.17))
        things.append(_tube(eye + ahead + np.array([[2.4, 0.5, 0], [4.3, 0.5, -1], [4.8, 0.5, -10]]) * (side, 1, 1)))
        if lenses:
            things.append(_sheet(eye + ahead + np.linspace(1, 0.001, 8)[:, None, None] * rim[::-1]))
    things.append(_tube(np.linspace(eyes[0] - (2.3, -0.6, 0), eyes[1] + (2.3, 0.6, 0), 4) + ahead))
    return subject.wearing(*things)


def fused_glasses(subject: Subject, height: float, random: Random) -> Subject:
    """As a scanner sees frames: ridges that are one surface with the skin."""
    vertices, ridge = subject.mesh.vertices, np.zeros(len(subject.mesh.vertices))
    for eye in (
        subject.middle(Point.LEFT_UPPER_LID, Point.LEFT_LOWER_LID),
        subject.middle(Point.RIGHT_UPPER_LID, Point.RIGHT_LOWER_LID),
    ):
        away = np.linalg.norm((vertices - eye)[:, :2] / (2.4, 1.7), axis=1)
        ridge = np.maximum(ridge, smoothstep(np.abs(away - 1), 0.2, 0.08) * (vertices[:, 2] > eye[2] - 3))
    return subject.moved(np.outer(ridge * height, (0, 0, 1)))


def beard(subject: Subject, thickness: float, random: Random) -> Subject:
    """With a moustache that hangs over the upper lip."""
    vertices, mouth = subject.mesh.vertices, subject.middle(Point.UPPER_LIP, Point.LOWER_LIP)
    x, y, z = (vertices - mouth).T
    grown = smoothstep(y, 1.9 + 0.1 * np.abs(x), 1.1) * smoothstep(y, -9, -6) * smoothstep(z, -9, -6)
    grown *= smoothstep(np.hypot(x / 2.6, (y + 0.35) / 0.6), 0.8, 1.6)
    graph = adjacency(unique_edges(subject.mesh.triangles)[0], len(vertices))
    tufts = 1 + smooth(graph, random.normal(0, 0.5, len(vertices)), 3)
    outward = smooth(graph, _normals(subject), 30) - np.outer(smoothstep(y, -1, 1), (0, 0.5, 0))
    return subject.moved(outward * (thickness * grown * tufts * (1 - 0.5 * smoothstep(y, -1, 1)))[:, None])


def hair_over_eye(subject: Subject, below: float, random: Random) -> Subject:
    """A lock from the forehead that ends so far below the middle of one eye."""
    eye = subject.either_eye(random)
    x, y = np.meshgrid(np.linspace(-2.2, 2.2, 30), np.linspace(-below, 6, 30))
    z = random.uniform(1, 1.5) - 0.3 * x * np.sign(eye[0] - subject.truth[Point.NOSE_TIP][0]) + 0.08 * np.sin(7 * x)
    return subject.wearing(_sheet(eye + np.stack([x, y, z], axis=2)))


def expression(*shapes: str) -> Spoiler:
    """The template's shapes, carried over. Where the lips part, the skin tears and a dark wall shows behind it."""

    def spoil(subject: Subject, strength: float, random: Random) -> Subject:
        template = generic_template()
        offsets = sum(
            template.blinks[0] if shape == "wink" else template.subdivision @ template.expressions[shape]
            for shape in shapes
        )
        names = [name for name in subject.truth if name in template.points]
        sealed = seal_lips(template.vertices, template.mouth)
        here, there = np.array([subject.truth[name] for name in names]), [template.position(n, sealed) for n in names]
        aligned = transform(fit_similarity(here, np.array(there)), np.vstack([here, subject.mesh.vertices]))
        warp = RBFInterpolator(aligned[: len(here)], there - aligned[: len(here)], kernel="linear", smoothing=0.05)
        places = aligned[len(here) :] + warp(aligned[len(here) :])
        outside = np.flatnonzero(template.exposed)
        gaps, nearest = cKDTree(sealed[outside]).query(places)
        moves = strength * offsets[outside[nearest]] * smoothstep(gaps, 3, 1)[:, None]
        posed, triangles = subject.moved(moves), subject.mesh.triangles
        torn = np.ptp(moves[triangles, 1], axis=1) > 0.3
        torn &= (
            np.linalg.norm(
                subject.mesh.vertices[triangles[:, 0]] - subject.middle(Point.UPPER_LIP, Point.LOWER_LIP), axis=1
            )
            < 3
        )
        if "jawOpen" not in shapes:
            return posed
        x, y = np.meshgrid(np.linspace(-2.2, 2.2, 20), np.linspace(-0.5 + moves[:, 1].min(), 0.7, 20))
        wall = subject.middle(Point.UPPER_LIP, Point.LOWER_LIP) + np.stack(
            [x, y, -1.1 - 0.22 * x**2 + 0.5 * np.minimum(y, 0)], axis=2
        )
        return replace(posed, mesh=posed.mesh.with_faces(~torn)).wearing(_sheet(wall))

    return spoil


def shifted_texture(subject: Subject, shift: float, random: Random) -> Subject:
    """The picture slides down or up by this share of its height."""
    uvs = subject.mesh.uvs + np.array([0, shift * random.choice([-1, 1])])
    return replace(subject, mesh=replace(subject.mesh, uvs=uvs))


def mirrored_texture(subject: Subject, axis: float, random: Random) -> Subject:
    uvs = subject.mesh.uvs.copy()
    uvs[:, int(axis)] = 1 - uvs[:, int(axis)]
    return replace(subject, mesh=replace(subject.mesh, uvs=uvs))


def wrong_texture(subject: Subject, patches: float, random: Random) -> Subject:
    pixels = random.integers(0, 256, (int(patches), int(patches), 3), np.uint8)
    material = Material(name="wrong", colour=(1, 1, 1), texture=Texture.from_pixels("wrong", pixels, "png"))
    return replace(subject, mesh=replace(subject.mesh, materials=(material,)))


def slipped(subject: Subject, point: str, distance: float, random: Random) -> Floats:
    """A place on the skin at this distance from the point, in a random direction."""
    centre, mesh = subject.truth[point], subject.mesh
    near = (np.linalg.norm(mesh.vertices - centre, axis=1) < distance + 2)[mesh.triangles].any(1)
    aims = centre + distance * unit(random.normal(size=(40, 3)))
    places = Surface(mesh.vertices, mesh.triangles[near]).closest(aims, 16).position
    return np.asarray(places[np.abs(np.linalg.norm(places - centre, axis=1) - distance).argmin()])


def one_click_off(subject: Subject, distance: float, random: Random) -> Subject:
    point = str(random.choice(FIVE_CLICKS))
    return replace(subject, clicks={**subject.clicks, point: slipped(subject, point, distance, random)})


def all_clicks_off(subject: Subject, distance: float, random: Random) -> Subject:
    return replace(subject, clicks={point: slipped(subject, point, distance, random) for point in FIVE_CLICKS})


def all_clicks_shifted(subject: Subject, distance: float, random: Random) -> Subject:
    turn = random.uniform(0, 2 * np.pi)
    shift = distance * np.array([np.cos(turn), np.sin(turn), 0])
    return replace(subject, clicks={name: subject.on_skin(click + shift) for name, click in subject.clicks.items()})


_MISTAKES = (
    {Point.LEFT_EYE_OUTER: Point.LEFT_EYE_INNER, Point.RIGHT_EYE_OUTER: Point.RIGHT_EYE_INNER},
    {Point.NOSE_TIP: Point.NOSE_BASE},
    {Point.LEFT_MOUTH_CORNER: Point.LEFT_CUPIDS_BOW, Point.RIGHT_MOUTH_CORNER: Point.RIGHT_CUPIDS_BOW},
    {Point.LEFT_EYE_OUTER: Point.LEFT_UPPER_LID},
)


def wrong_feature(subject: Subject, mistake: float, random: Random) -> Subject:
    taken = {name: subject.truth[other] for name, other in _MISTAKES[int(mistake)].items()}
    return replace(subject, clicks={**subject.clicks, **taken})


def _normals(subject: Subject) -> Floats:
    return vertex_normals(subject.mesh.vertices, subject.mesh.triangles)


def _sheet(grid: Floats) -> Mesh:
    """A dark surface through (rows, columns, 3) points."""
    index = np.arange(grid[..., 0].size).reshape(grid.shape[:2])
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=2).reshape(-1, 4)
    dark = Material(name="dark", colour=(0.15, 0.1, 0.08))
    return Mesh.from_faces(grid.reshape(-1, 3), np.vstack([quads[:, :3], quads[:, [0, 2, 3]]]), material=dark)


def _tube(path: Floats, radius: float = 0.15) -> Mesh:
    along = np.gradient(path, axis=0)
    across = np.cross(along, (0, 0.1, 1))
    axes = [each / np.linalg.norm(each, axis=1, keepdims=True) for each in (across, np.cross(along, across))]
    turn = np.linspace(0, 2 * np.pi, 9)[:, None]
    return _sheet(path[:, None] + radius * (np.cos(turn) * axes[0][:, None] + np.sin(turn) * axes[1][:, None]))


def _both(*shapes: str) -> list[str]:
    return [shape + side for shape in shapes for side in ("Left", "Right")]


# Each kind's spoiler and degrees.
OF_SHAPE: dict[str, tuple[Spoiler, tuple[float, ...]]] = {
    "hole in an eye": (hole_in_eye, (0.7, 1.4, 2.2)),
    "hole in the mouth": (hole_in_mouth, (0.7, 1.4, 2.5)),
    "missing nose": (missing_nose, (1.2, 2.8)),
    "missing side": (missing_side, (4, 1)),
    "missing chin": (missing_chin, (1.5,)),
    "noise": (noise, (0.04, 0.1, 0.25)),
    "spikes": (spikes, (0.003, 0.05)),
    "smoothing": (smoothing, (15, 60, 250)),
    "coarse mesh": (coarseness, (0.6, 1, 1.7)),
    "stretched": (stretch, (0.65, 1.2, 1.6)),
    "glasses": (glasses, (0, 1)),
    "fused glasses": (fused_glasses, (0.4, 0.9)),
    "beard": (beard, (0.4, 0.9, 1.8)),
    "hair over an eye": (hair_over_eye, (-0.8, 1.5)),
    "open mouth": (expression("jawOpen"), (0.15, 0.35, 0.8)),
    "smile": (expression(*_both("mouthSmile", "cheekSquint")), (0.4, 0.7, 1)),
    "pucker": (expression("mouthPucker"), (0.6, 1)),
    "frown": (expression(*_both("mouthFrown", "browDown", "noseSneer")), (1,)),
    "mouth to one side": (expression("mouthLeft"), (0.5, 1)),
    "wink": (expression("wink"), (0.6, 1)),
}
OF_TEXTURE: dict[str, tuple[Spoiler, tuple[float, ...]]] = {
    "shifted texture": (shifted_texture, (0.008, 0.025)),
    "mirrored texture": (mirrored_texture, (0, 1)),
    "wrong texture": (wrong_texture, (64,)),
}
OF_CLICKS: dict[str, tuple[Spoiler, tuple[float, ...]]] = {
    "one click off": (one_click_off, (0.5, 0.8, 1.2, 2)),
    "all clicks off": (all_clicks_off, (0.5, 0.8, 2)),
    "all clicks shifted": (all_clicks_shifted, (0.5, 1, 2)),
    "click on the wrong feature": (wrong_feature, tuple(range(len(_MISTAKES)))),
}
