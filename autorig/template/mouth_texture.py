"""One small picture for teeth, gums and tongue. It darkens toward the throat, for viewers that cast no shadows.

u runs from the front of the mouth to the back. Each part has a band of v.
"""

from functools import lru_cache
from typing import Literal

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.easing import smoothstep
from autorig.mesh.material import Colour, Material, Texture

Part = Literal["teeth", "gums", "tongue"]
TEETH_A_SIDE = 7

_WIDTH, _BAND, _MARGIN = 256, 64, 8  # texels
PARTS: tuple[Part, ...] = ("teeth", "gums", "tongue")

# Colours across each band.
_STOPS: dict[Part, dict[float, Colour]] = {
    "teeth": {  # the pit of the biting face, the edge at 0.2, the neck
        0.0: (0.66, 0.57, 0.43),
        0.09: (0.87, 0.82, 0.71),
        0.2: (0.9, 0.88, 0.84),
        0.38: (0.95, 0.915, 0.855),
        0.65: (0.94, 0.885, 0.805),
        1.0: (0.86, 0.77, 0.65),
    },
    "gums": {  # the outer rim, the teeth at 0.4 to 0.5, the middle of the palate
        0.0: (0.62, 0.27, 0.29),
        0.2: (0.78, 0.43, 0.44),
        0.36: (0.83, 0.53, 0.52),
        0.45: (0.74, 0.39, 0.4),
        0.6: (0.74, 0.41, 0.41),
        1.0: (0.52, 0.24, 0.25),
    },
    "tongue": {  # the groove, the side at 0.5, the underside
        0.0: (0.68, 0.38, 0.39),
        0.1: (0.75, 0.46, 0.46),
        0.45: (0.74, 0.41, 0.42),
        1.0: (0.56, 0.26, 0.32),
    },
}
_GLOSS: dict[Part, tuple[float, float]] = {"teeth": (0.2, 45.0), "gums": (0.15, 30.0), "tongue": (0.15, 14.0)}


def mouth_uvs(part: Part, backward: Floats, across: Floats) -> Floats:
    """(N, 2) UVs from shares, 0 to 1, of the way to the back of the mouth and of the way across the part's band."""
    u = (_MARGIN + backward.clip(0, 1) * (_WIDTH - 2 * _MARGIN)) / _WIDTH
    row = PARTS.index(part) * _BAND + _MARGIN + across.clip(0, 1) * (_BAND - 2 * _MARGIN)
    return np.stack(np.broadcast_arrays(u, 1 - row / (_BAND * len(PARTS))), axis=-1).reshape(-1, 2)


def mouth_material(part: Part, light: Colour = (1, 1, 1), enamel: Colour = (1, 1, 1)) -> Material:
    """The material named after the part. `light` multiplies all its colours, and `enamel` those of the teeth."""
    specular, shininess = _GLOSS[part]
    red, green, blue = (_colours(part, np.array([0.4]))[0] * light).tolist()
    return Material(
        name=part,
        colour=(red, green, blue),
        specular=(specular,) * 3,
        shininess=shininess,
        texture=_texture(light, enamel),
    )


def _colours(part: Part, across: Floats) -> Floats:
    stops = _STOPS[part]
    return np.stack([np.interp(across, list(stops), channel) for channel in zip(*stops.values(), strict=True)], axis=1)


@lru_cache(4)
def _texture(light: Colour, enamel: Colour) -> Texture:
    backward = ((np.arange(_WIDTH) + 0.5 - _MARGIN) / (_WIDTH - 2 * _MARGIN)).clip(0, 1)[None, :, None]
    across = ((np.arange(_BAND) + 0.5 - _MARGIN) / (_BAND - 2 * _MARGIN)).clip(0, 1)
    teeth, gums, tongue = (_colours(part, across)[:, None] for part in PARTS)
    grain = np.random.default_rng(3).standard_normal((_BAND, _WIDTH, 1))
    between = smoothstep(np.abs(backward * TEETH_A_SIDE % 1 - 0.5), 0.3, 0.52)
    teeth = teeth * enamel * (1 - between * (0.22, 0.28, 0.34)) * (1 - smoothstep(backward, 0.1, 0.4) * (0, 0.03, 0.07))
    under_lip = 1 - 0.18 * smoothstep(across, 0.45, 1)[:, None, None]
    shade = 0.95 - smoothstep(backward, 0.1, 0.85) * (0.64, 0.69, 0.7)  # the cheeks keep the light from the back teeth
    groove = 1 - 0.2 * smoothstep(across, 0.09, 0)[:, None, None] * smoothstep(backward, 0.03, 0.15)
    sides = 1 - 0.45 * smoothstep(across, 0.15, 0.6)[:, None, None] * smoothstep(backward, 0, 0.25)
    bands = [
        teeth * shade * under_lip,
        gums * shade * (1 + 0.008 * grain),
        tongue * groove * sides * (1 - 0.86 * smoothstep(backward, 0.05, 0.75)) * (1 + grain * (0.02, 0.04, 0.04)),
    ]
    return Texture.from_pixels("mouth", ((np.vstack(bands) * light).clip(0, 1) * 255 + 0.5).astype(np.uint8))
