"""Named places of the face at which a shape draws the skin along or makes it bulge. Lengths are cm, on the template."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.normals import lengths
from autorig.mpeg4.face import LEFT, RIGHT, Side
from autorig.mpeg4.points import Point
from autorig.template.record import Template, derived

FAR = "far_"  # before a site's name: its twin on the other side of the face
Pulls = Mapping[str, tuple[float, float, float]]  # by site: mm to the left, up and forward, for a left-hand shape


@dataclass(frozen=True)
class Site:
    between: tuple[str, ...]  # feature points of the left side, whose mean it is
    reach: float  # at which a pull has fallen to 37%


SITES = {
    "forehead": Site((Point.LEFT_BROW_INNER, Point.LEFT_BROW_MIDDLE, Point.HAIRLINE, Point.LEFT_HAIRLINE_CORNER), 2.8),
    "glabella": Site((Point.LEFT_BROW_INNER, Point.RIGHT_BROW_INNER), 1.6),
    "inner_brow": Site((Point.LEFT_BROW_INNER,), 1.5),
    "brow": Site((Point.LEFT_BROW_MIDDLE,), 1.7),
    "temple": Site((Point.LEFT_BROW_OUTER,), 2.0),
    "eye_corner": Site((Point.LEFT_EYE_OUTER,), 1.6),
    "under_eye": Site((Point.LEFT_LOWER_LID_FOLD,), 1.4),
    "nose_bridge": Site((Point.LEFT_NOSE_BRIDGE,), 1.2),
    "nose_side": Site((Point.LEFT_NOSE_SIDE, Point.LEFT_NOSE_SIDE, Point.LEFT_LOWER_LID_FOLD), 1.4),
    "nose_wing": Site((Point.LEFT_NOSTRIL_WING,), 1.3),
    "nose_tip": Site((Point.NOSE_TIP,), 1.7),
    "cheekbone": Site((Point.LEFT_CHEEKBONE,), 2.2),
    "fold": Site((Point.LEFT_CHEEKBONE, Point.LEFT_NOSTRIL_WING, Point.LEFT_MOUTH_CORNER), 1.5),
    "cheek": Site((Point.LEFT_CHEEK, Point.LEFT_CHEEK, Point.LEFT_CHEEKBONE), 2.4),
    "dimple": Site((Point.LEFT_CHEEK, Point.LEFT_MOUTH_CORNER), 1.4),
    "corner": Site((Point.LEFT_MOUTH_CORNER,), 1.6),
    "moustache": Site((Point.LEFT_NOSTRIL_BASE, Point.LEFT_UPPER_LIP, Point.LEFT_UPPER_LIP), 1.4),
    "philtrum": Site((Point.NOSE_BASE, Point.UPPER_LIP), 1.3),
    "lips": Site((Point.UPPER_LIP_INNER,), 1.8),
    "mouth": Site((Point.LEFT_UPPER_LIP_INNER,), 3.4),
    "under_lip": Site((Point.LOWER_LIP, Point.LOWER_LIP, Point.CHIN_FRONT), 1.3),
    "under_corner": Site((Point.LEFT_MOUTH_CORNER, Point.LEFT_LOWER_LIP, Point.LEFT_CHIN_CORNER), 1.5),
    "chin": Site((Point.CHIN_FRONT, Point.CHIN), 2.0),
    "jowl": Site((Point.LEFT_CHIN_CORNER, Point.LEFT_CHEEK), 2.2),
}


def pulled(template: Template, pulls: Pulls, side: Side) -> Floats:
    """(N, 3) offsets of the control vertices. They depend on place alone, so lips that touch stay together."""
    offsets = np.zeros((3, template.control_count), np.float32)
    for name, (across, up, forward) in pulls.items():
        own = (LEFT if side is RIGHT else RIGHT) if name.startswith(FAR) else side
        pull = np.array((side.sign * across, up, forward), np.float32) / 10
        offsets += np.outer(pull, _falloff(template, name.removeprefix(FAR), own))
    return offsets.T


@derived
def _falloff(template: Template, name: str, side: Side) -> Floats:
    site, places = SITES[name], template.vertices[: template.control_count]
    skin = template.vertices.compress(template.exposed, 0)
    centre = np.mean([template.position(side.own(point)) for point in site.between], axis=0)
    bell = np.exp(-((lengths(places - skin[lengths(skin - centre).argmin()]) / site.reach) ** 2))
    return np.asarray(np.maximum(bell - 0.02, 0) / 0.98, np.float32)
