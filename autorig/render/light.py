"""Portrait lighting that travels with the camera: a soft key, a fill from the other side, and the room."""

import numpy as np

from autorig.arrays import Flags, Floats
from autorig.mesh.normals import unit

# Toward each light, with x right, y down and z toward the viewer.
_KEY, _FILL = unit(np.array([(0.45, -0.55, 0.75), (-0.75, 0.05, 0.6)])).astype(np.float32)
# Highlights come from nearer the level of the eyes, or an upper lid would hide them.
_GLINTS = unit(np.array([(0.3, -0.22, 0.93), (-0.8, -0.05, 0.6)])).astype(np.float32)
_GLINT_POWERS = np.array([1, 0.22], np.float32)

# The strengths of the room, key and fill. Photographed colours hold shading already, while clay has only its form.
_ON_PLAIN = (0.17, 0.88, 0.15)
_ON_PAINTED = (0.72, 0.48, 0.14)
WET = 80  # the shininess above which a surface looks wet
_DARKEST = 0.02
_WARM_SHADE = np.array([[0.0], [0.07], [0.09]], np.float32)  # light in a hollow has bounced off skin


def diffuse(normals: Floats, painted: Flags, ambient: Floats, key: Floats) -> Floats:
    """(3, N) factors on sRGB colours, from (3, N) normals and the (N,) shares of light that arrive."""
    room_power, key_power, fill_power = (
        np.where(painted, np.float32(soft), np.float32(hard)) for soft, hard in zip(_ON_PAINTED, _ON_PLAIN, strict=True)
    )
    room = room_power * (0.64 + 0.36 * normals[2] - 0.08 * normals[1])
    fill = fill_power * (_FILL @ normals).clip(0)
    wrapped = ((_KEY @ normals + 0.15) / 1.15).clip(0)
    direct = key_power * wrapped * np.sqrt(wrapped) * (0.35 + 0.65 * key)
    brightness = np.sqrt(_DARKEST + (room + fill) * ambient + direct * np.sqrt(ambient))
    return np.asarray(brightness * (1 - _WARM_SHADE * (1 - ambient * (0.7 + 0.3 * key))))


def lid_shade(normals: Floats, shininess: Floats, overhead: Floats) -> Floats:
    """(N,) factors that darken a wet surface under a ledge, from the (N,) angles of the horizon above.

    A lid lies too close on the eye to hide much light, but its lashes do, and most meshes lack them.
    """
    hidden = ((overhead - np.arctan2(normals[1], normals[2]) - 0.05) * 1.3).clip(0, 1)
    return np.asarray(1 - 0.33 * hidden * (shininess / WET - 1).clip(0, 1))


def highlight(normals: Floats, shininess: Floats, ambient: Floats) -> Floats:
    """(N,) factors on specular colours, by Phong's model. A tighter highlight is brighter."""
    mirrored = 2 * normals[2] * (_GLINTS @ normals) - _GLINTS[:, 2:]
    falloff = _GLINT_POWERS @ np.exp(np.maximum(shininess * np.log(mirrored.clip(1e-6, 1)), -30))
    return np.asarray(falloff * np.minimum((shininess + 5) / 105, 2) * np.minimum(1.5 * ambient, 1))
