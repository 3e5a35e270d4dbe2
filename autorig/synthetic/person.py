"""The shape of a made-up person: the template with other features, eyeballs and hair. Lengths are cm."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.easing import smoothstep
from autorig.mesh.fields import edge_distance, smooth
from autorig.mesh.normals import vertex_normals
from autorig.mesh.record import Mesh, join
from autorig.mpeg4.points import Point
from autorig.template.ball import Eyeball
from autorig.template.eyeball import eyeball
from autorig.template.lids import seat_ball, shut_lid, wrap_lids
from autorig.template.lips import seal_lips
from autorig.template.record import Template

_EVERYONE = {"mouth-angles-up": 0.55, "mouth-scale-horiz-incr": 0.4, "head-oval": 0.3}  # a friendly look
_VARIED = ("cheek", "chin", "ear", "eye", "head-scale", "mouth", "nose")
_LEFT_ALONE = ("trans-in", "trans-out", "triangle", "pointed", "mouth-angles", "eye-height")
_SPREAD = 0.16  # of each feature's full range
# The height of the hairline at degrees round the head from the front: temple, sideburn, ear, nape.
_HAIRLINE = (
    (0, 18, 30, 40, 50, 57, 66, 73, 80, 98, 112, 135, 180),
    (6.7, 6.7, 6.5, 5.6, 3, 1.6, -2, -2, 0.8, 1, -3, -7, -8),
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Person:
    template: Template
    mesh: Mesh  # the template's skin, then two eyeballs
    points: Mapping[str, Floats]  # (3,) feature points of the neutral face


def make_person(template: Template, random: np.random.Generator, *, shut_eyes: bool) -> Person:
    offsets = sum(weight * template.identities[name] for name, weight in _identity(template, random).items())
    neutral = seal_lips(template.vertices + template.subdivision @ offsets, template.mouth)
    neutral += _hair(template, neutral, random)
    balls = []
    for eye, model in zip(template.eyes, template.balls, strict=True):
        rim = neutral[eye.ring(0)]
        centre = model.centre + (rim - template.vertices[eye.ring(0)]).mean(0)
        centre[1] = 0.42 * rim[:, 1].min() + 0.58 * rim[:, 1].max()
        balls.append(seat_ball(neutral, eye, Eyeball(centre, model.radius)))
        neutral = wrap_lids(neutral, eye, balls[-1])
    shown = neutral
    if shut_eyes:
        for eye, ball in zip(template.eyes, balls, strict=True):
            shown = shut_lid(shown, eye, ball, "upper", rest=neutral)
    unit_eye = eyeball()
    eyes = [unit_eye.mesh.moved(ball.centre + ball.radius * unit_eye.mesh.vertices) for ball in balls]
    points = {name: point.of(neutral) for name, point in template.points.items()}
    points[Point.LEFT_PUPIL], points[Point.RIGHT_PUPIL] = (unit_eye.pupil.of(eye.vertices) for eye in eyes)
    return Person(template=template, mesh=join([template.skin.moved(shown), *eyes]), points=points)


def into_hair(places: Floats) -> Floats:
    """(N,) how far (N, 3) places on the template lie above the hairline."""
    degrees = np.degrees(np.arctan2(np.abs(places[:, 0]), places[:, 2] + 7.5))
    return np.asarray(places[:, 1] - np.interp(degrees, *_HAIRLINE))


def _identity(template: Template, random: np.random.Generator) -> dict[str, float]:
    """Weights of the identity shapes: a blend of young adults, and features that are nearly the same on both sides."""
    adults = [name for name in template.identities if name.endswith("-young")]
    weights = dict(zip(adults, random.dirichlet(np.full(len(adults), 0.7)) - 1 / len(adults), strict=True))
    for name in template.identities:
        if any(word in name for word in _VARIED) and not any(word in name for word in _LEFT_ALONE):
            twin = weights.get("l" + name[1:]) if name.startswith("r-") else None
            weights[name] = abs(random.normal(0, _SPREAD)) if twin is None else twin + random.normal(0, 0.02)
    return weights | _EVERYONE


def _hair(template: Template, skin: Floats, random: np.random.Generator) -> Floats:
    """(V, 3) offsets that raise short hair from the scalp, fuller on top."""
    from_ears = edge_distance(template.lengths, np.flatnonzero(template.ears > 0.5))
    depth = smoothstep(into_hair(template.vertices), 0, 2.2) * smoothstep(from_ears, 0.5, 3) * ~template.lining
    depth *= 0.35 + 0.65 * smoothstep(template.vertices[:, 1], 3, 9)
    tufts = 1 + smooth(template.graph, random.normal(0, 0.5, len(skin)), 4)
    return np.asarray(smooth(template.graph, depth * tufts, 2)[:, None] * vertex_normals(skin, template.skin.triangles))
