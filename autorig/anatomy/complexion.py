"""Colours for what no scan shows: the holes in it, the linings of lids and mouth, and the eyes."""

from dataclasses import dataclass, replace

import numpy as np

from autorig.anatomy.bake import GRAINED, coverage
from autorig.anatomy.head import Head
from autorig.arrays import Floats, Integers
from autorig.fit.colour_cues import has_red_lips
from autorig.fit.scan import Scan
from autorig.mesh.colour import colours_at, has_colour
from autorig.mesh.easing import smoothstep
from autorig.mesh.fields import edge_distance, harmonic_fill, smooth
from autorig.mesh.material import Material, as_colour
from autorig.mesh.normals import vertex_normals
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import transform
from autorig.mpeg4.parts import STONE
from autorig.mpeg4.points import Point
from autorig.template.eyeball import IRIS_RADIUS, SCLERA, eye_material
from autorig.template.mouth_texture import PARTS, mouth_material

_SKIN, _LIPS = np.array([0.8, 0.64, 0.55]), np.array([0.74, 0.48, 0.44])  # for an input without colour
_LASHES = np.array([0.2, 0.13, 0.1])
_IRIS = np.array([0.33, 0.22, 0.14])
_LID_LINING, _MOUTH_LINING = np.array([0.8, 0.52, 0.49]), np.array([0.62, 0.27, 0.28])  # beside a skin of _SKIN
_LID_MARGIN = 2  # the level beyond which the wet lining of a lid tints nothing
_LIKE_SKIN, _BLOODSHOT = 0.12, 0.25  # an iris so near the cheeks' colour, or so much pinker, was read off a lid
_GREYISH, _LIT = 0.22, 0.8  # the most saturation of stone; the sum of a colour under which it is in shadow
_FLESH = 1.15  # red over green
_BRIGHTER, _DIMMEST = 1.7, 0.92  # a scan's white is in the lids' shadow already, so ours may be brighter
_ENAMEL, _PARTED = np.array([0.8, 0.77, 0.72]), 0.25  # our front teeth, and the cm between lips that show the scan's
_COVERED = 0.9  # less of the scan under a vertex, and its colour is that of a hole's dark edge


@dataclass(frozen=True, eq=False)
class Complexion:
    paint: Floats  # (V, 4) a colour for each skin vertex, and the share of it that replaces the input's
    eye: Material
    mouth: tuple[Material, ...]  # of the teeth, the gums and the tongue
    stone: Material | None  # in place of those, on a coloured statue

    def dressed(self, organ: Mesh) -> Mesh:
        """A generated organ in this head's colours."""
        if self.stone:
            return replace(organ, materials=(self.stone,), face_materials=np.zeros_like(organ.sizes))
        own = {each.name: each for each in (self.eye, *self.mouth)}
        return replace(organ, materials=tuple(own[each.name] for each in organ.materials))


def complexion(head: Head, source: Mesh, scan: Scan) -> Complexion:
    template, coloured = head.template, has_colour(source)
    if coloured:
        colours, shares = _scanned_colours(head, source, scan)
    else:
        colours, shares = _SKIN + template.lips[:, None] * (_LIPS - _SKIN), np.ones(len(head.scanned))
    cheeks = np.median(colours[template.exposed & (template.face == 1)], axis=0)
    iris = _iris_colour(head, source, scan) if coloured and not head.shut.all() else None
    blank_eyes = iris is None or (cheeks - iris).max() < _LIKE_SKIN
    greyish = coloured and np.ptp(cheeks) < _GREYISH * cheeks.max()
    stone = bool(greyish and blank_eyes and not has_red_lips(template, source, scan, head.scanned))
    light = np.clip((cheeks / _SKIN).mean(), 0.25, 1.05) ** 0.8  # dark skin and dim light cannot be told apart
    tint = light * (cheeks / _SKIN / (cheeks / _SKIN).mean()) ** 0.5

    paint = _painted(head, np.c_[colours, shares], cheeks, tint, light, coloured=coloured, stone=stone)
    of_a_lid = iris is not None and np.abs(iris - cheeks).max() < _LIKE_SKIN and cheeks[0] > _FLESH * cheeks[1]
    if iris is None or of_a_lid or _redness(iris) > max(_redness(cheeks), 0) + _BLOODSHOT:
        iris = _IRIS * light
    white, enamel = tint * SCLERA, np.ones(3)
    if coloured and not head.shut.all():
        white *= np.clip(_BRIGHTER * _scanned_white(head, source, scan) / white.mean(), _DIMMEST, 1)
    if coloured and (teeth := _scanned_teeth(head, source, scan)) is not None:
        enamel = (teeth / (tint**0.6 * _ENAMEL)).clip(_DIMMEST, 1)
    materials = tuple(mouth_material(part, as_colour(tint**0.6), as_colour(enamel)) for part in PARTS)
    carved = Material(name=STONE, colour=as_colour(cheeks)) if stone else None
    return Complexion(paint, eye_material(as_colour(iris), as_colour(white)), materials, carved)


def _painted(
    head: Head, skin: Floats, cheeks: Floats, tint: Floats, light: float, *, coloured: bool, stone: bool
) -> Floats:
    """The (V, 4) skin, with the lids and the linings painted over it."""
    template, colours, shares = head.template, skin[:, :3].copy(), skin[:, 3].copy()

    def paint(vertices: Integers, colour: Floats, share: Floats) -> None:
        colour = cheeks * np.minimum(colour.sum(-1, keepdims=True) / _LIT, 1) if stone else colour
        colours[vertices] += share[..., None] * (colour - colours[vertices])
        shares[vertices] = np.maximum(shares[vertices], share)

    for eye, shut in zip(template.eyes, head.shut, strict=True):
        arch = eye.upper * smoothstep(np.sin(np.pi * eye.progress(head.neutral)), 0, 0.5)
        if coloured and not shut:  # a scan shows only the lashes and the shadow of a lid that a blink unfolds
            lid = 0.5 * np.median(colours[eye.rings[-6:, eye.upper]], axis=(0, 1)) + 0.4 * cheeks
            paint(eye.rings, lid, np.interp(eye.ring_levels, (2, 5, 9, 14), (0, 0.9, 0.9, 0))[:, None] * arch)
        else:
            paint(eye.rings, colours[eye.rings], np.interp(eye.ring_levels, (9, 14), (GRAINED, 0))[:, None] * arch)
            paint(
                eye.rings, _LASHES * light, np.interp(eye.ring_levels, (0, 1, 2, 4), (0, 0.7, 0.7, 0))[:, None] * arch
            )
        near = np.flatnonzero(eye.levels <= _LID_MARGIN)
        paint(near, 0.9 * tint * _LID_LINING, 1 - smoothstep(eye.levels[near], -1, 0.5 if shut else 1.5))
        beneath = eye.upper * smoothstep(np.sin(np.pi * eye.progress(head.neutral)), 0, 0.3)  # in the lid's own shadow
        paint(eye.rings, _LASHES * light, np.interp(eye.ring_levels, (0, 1.5), (0.5, 0))[:, None] * beneath)
    mouth = template.mouth
    lip = colours[mouth.rings[mouth.depth + 4 : mouth.depth + 7]].mean(0)
    inside = np.flatnonzero(mouth.levels < 0)
    deep = smoothstep(edge_distance(template.lengths, mouth.ring(0), 9)[inside], 0.2, 2.8)[:, None]
    paint(inside, tint * _MOUTH_LINING * (0.8 - 0.68 * deep), np.ones(len(inside)))
    wet = mouth.rings[mouth.depth - 4 : mouth.depth + 3]
    paint(wet, 0.85 * lip, np.interp(np.arange(-4, 3), (-4, -1, 0, 3), (0, 0.9, 0.6, 0))[:, None] * np.ones(wet.shape))
    return np.asarray(np.c_[colours, shares])


def _colours_near(source: Mesh, scan: Scan, points: Floats) -> Floats:
    """(N, 3) the input's colours nearest to (N, 3) points, the darkest first."""
    places = scan.places(points)
    colours = colours_at(source, places.triangles, places.weights)[:, :3]
    return colours[np.argsort(colours.sum(1))]


def _scanned_white(head: Head, source: Mesh, scan: Scan) -> float:
    """How bright the scan shows the whites of its eyes."""
    across = np.r_[-0.85:-0.55:5j, 0.55:0.85:5j]
    on_ball = np.c_[across, np.full(10, -0.1), np.sqrt(1 - across**2)]
    eyes = [eye for eye, shut in zip(head.eyes, head.shut, strict=True) if not shut]
    return float(
        _colours_near(source, scan, np.vstack([transform(eye.placement, on_ball) for eye in eyes]))[-4:].mean()
    )


def _scanned_teeth(head: Head, source: Mesh, scan: Scan) -> Floats | None:
    """(3,) the colour of the teeth between the scan's lips, if it shows any."""
    upper, lower = (head.points[point].of(head.scanned) for point in (Point.UPPER_LIP_INNER, Point.LOWER_LIP_INNER))
    between = np.linspace(upper, lower, 6)[1:-1, None] + np.outer(np.linspace(-0.8, 0.8, 7), (1, 0, 0)) - (0, 0, 0.4)
    lightest = _colours_near(source, scan, between.reshape(-1, 3))[-6:].mean(0)
    return lightest if (upper - lower)[1] > _PARTED and lightest[0] < _FLESH * lightest[1] else None


def _redness(colour: Floats) -> float:
    """High for pink, whose blue is as strong as its green, and low for brown."""
    red, green, blue = np.log(colour + 0.02)
    return float(red - 2 * green + blue)


def _scanned_colours(head: Head, source: Mesh, scan: Scan) -> tuple[Floats, Floats]:
    """(V, 3) the input's colours, filled in smoothly where it has none, and (V,) the share that is filled."""
    template = head.template
    places = scan.places(head.scanned)
    colours = colours_at(source, places.triangles, places.weights)[:, :3].astype(float)
    covered = coverage(places, vertex_normals(head.scanned, template.skin.triangles))
    covered = smoothstep(smooth(template.graph, np.where(template.lining, 1, covered), 2), 0.5, 0.95)
    count = template.control_count
    known = (covered > _COVERED) & ~template.lining
    filled = harmonic_fill(template.control_graph, known[:count], smooth(template.graph, colours, 2)[:count])
    return np.where(known[:, None], colours, template.subdivision @ filled), 1 - covered


def _iris_colour(head: Head, source: Mesh, scan: Scan) -> Floats:
    """(3,) from the lower halves of the painted irises, which no lid shades."""
    angle, radius = np.meshgrid(np.radians(np.linspace(-170, -10, 17)), IRIS_RADIUS * np.array([0.45, 0.6, 0.75]))
    on_ball = np.c_[(radius * np.cos(angle)).ravel(), (radius * np.sin(angle)).ravel(), np.full(angle.size, 0.95)]
    open_eyes = [eye for eye, shut in zip(head.eyes, head.shut, strict=True) if not shut]
    colours = _colours_near(source, scan, np.vstack([transform(eye.placement, on_ball) for eye in open_eyes]))
    darker = colours[len(colours) // 10 : 2 * len(colours) // 3].mean(0)
    return np.asarray(darker * max(1.15, 0.17 / max(darker.mean(), 1e-3)))
