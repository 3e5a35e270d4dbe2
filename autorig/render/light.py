"""Portrait lighting that travels with the camera: a soft key, a fill from the other side, and the room."""

import numpy as np

from autorig.arrays import Flags, Floats
from autorig.mesh.normals import unit

# Toward each light, with x right, y down and z toward the viewer.
_KEY, _FILL, _GLINT = unit(np.array([(0.45, -0.55, 0.75), (-0.75, 0.05, 0.6), (0.33, -0.3, 0.9)])).astype(np.float32)

# The strengths of the room, key and fill. Photographed colours hold shading already, while clay has only its form.
_ON_PLAIN = (0.17, 0.88, 0.15)
_ON_PAINTED = (0.72, 0.48, 0.14)
_DARKEST = 0.02


def diffuse(normals: Floats, painted: Flags, ambient: Floats, key: Floats) -> Floats:
    """(N,) factors on sRGB colours, from (3, N) normals and the (N,) shares of light that arrive."""
    room_power, key_power, fill_power = (
        np.where(painted, np.float32(soft), np.float32(hard)) for soft, hard in zip(_ON_PAINTED, _ON_PLAIN, strict=True)
    )
    room = room_power * (0.62 + 0.38 * normals[2] - 0.12 * normals[1])
    fill = fill_power * (_FILL @ normals).clip(0)
    wrapped = ((_KEY @ normals + 0.15) / 1.15).clip(0)
    direct = key_power * wrapped * np.sqrt(wrapped) * (0.3 + 0.7 * key)
    return np.asarray(np.sqrt(_DARKEST + ((room + fill) * ambient + direct * np.sqrt(ambient)).clip(0)))


def highlight(normals: Floats, shininess: Floats, ambient: Floats) -> Floats:
    """(N,) factors on specular colours, by Phong's model. A tighter highlight is brighter."""
    mirrored = 2 * normals[2] * (_GLINT @ normals) - _GLINT[2]
    falloff = np.exp(np.maximum(shininess * np.log(mirrored.clip(1e-6, 1)), -30))
    return np.asarray(falloff * np.minimum((shininess + 10) / 140, 2) * np.minimum(1.5 * ambient, 1))
