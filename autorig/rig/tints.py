"""Blush and pallor, after Pearce et al. (1986): controls that are set as shapes are, and change the skin's colour."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.easing import smoothstep
from autorig.mesh.material import Colour
from autorig.mesh.normals import lengths
from autorig.mpeg4.face import SIDES
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import Point
from autorig.mpeg4.shapes import BLUSH, PALLOR
from autorig.rig.record import Rig
from autorig.rig.rules import Factor


@dataclass(frozen=True)
class Tint:
    gain: Colour  # on the skin's sRGB, at full strength
    driver: Factor  # its strength, unless that is given


TINTS = {
    BLUSH: Tint((1.0, 0.8, 0.8), Factor({"expression_anger": 0.8, "expression_joy": 0.3})),
    PALLOR: Tint((1.0, 1.1, 1.13), Factor({"expression_fear": 0.8})),
}


def tint_masks(rig: Rig, places: Floats) -> dict[str, Floats]:
    """(N,) how much of each tint the skin takes at (N, 3) places of the face at rest."""
    cheeks = [
        (rig.position(side.own(Point.LEFT_CHEEKBONE)) * 3 + rig.position(side.own(Point.LEFT_CHEEK))) / 4
        for side in SIDES
    ]
    away = np.array([lengths(places - centre) for centre in (*cheeks, rig.position(Point.NOSE_TIP))]) / rig.fapu["ES0"]
    return {
        BLUSH: np.maximum(smoothstep(away[:2].min(0), 0.6, 0.1), 0.5 * smoothstep(away[2], 0.4, 0.1)),
        PALLOR: smoothstep(away[2], 1.8, 1.0),
    }


def tint_of(rig: Rig, weights: Mapping[str, float]) -> Floats | None:
    """(V, 3) factors on the colours under these weights of shapes and tints, or None if there is no tint."""
    strengths = {name: min(max(weights.get(name, tint.driver.of(weights)), 0), 1) for name, tint in TINTS.items()}
    if not any(strengths.values()):
        return None
    masks, skin = tint_masks(rig, rig.vertices), rig.vertices_in(Role.SKIN)
    changes = (np.outer(strengths[name] * masks[name] * skin, np.subtract(TINTS[name].gain, 1)) for name in TINTS)
    return np.asarray(1 + sum(changes), np.float32)
