"""A tongue at rest inside the lower teeth, in the frame and centimetres of `dental_arches`."""

from dataclasses import dataclass

import numpy as np

from autorig.mesh.easing import smoothstep
from autorig.mesh.point import SurfacePoint
from autorig.mesh.record import Mesh
from autorig.mpeg4.points import Point
from autorig.template.dentition import CENTIMETRES
from autorig.template.grid import polygons, ring_quads
from autorig.template.mouth_texture import mouth_material, mouth_uvs

# Sections from the tip to the root, in millimetres: the z and y of the widest line, the half width, how far the back
# rises above that line and the underside hangs below it, and the degrees by which the section tips back.
_SECTIONS = np.array(
    [
        (-5.2, 0.9, 0.0, 0.0, 0.0, 0),
        (-5.6, 0.9, 2.2, 1.2, 1.1, 0),
        (-6.7, 0.9, 4.4, 2.2, 2.1, 0),
        (-8.6, 0.8, 6.8, 3.0, 3.1, 0),
        (-11.8, 0.7, 9.4, 3.7, 4.4, 0),
        (-16.0, 0.5, 12.4, 4.0, 6.4, 0),
        (-22.0, 0.2, 13.8, 4.7, 8.2, 0),
        (-30.0, -0.2, 15.2, 5.2, 9.2, 0),
        (-38.0, -0.8, 17.0, 5.4, 9.0, 2),
        (-46.0, -2.4, 18.0, 5.7, 7.8, 10),
        (-53.0, -5.6, 17.8, 6.0, 6.4, 30),
        (-58.0, -10.8, 16.2, 5.8, 5.8, 55),
        (-60.4, -16.4, 13.4, 4.8, 4.8, 72),
        (-61.2, -19.8, 8.0, 2.8, 2.8, 80),
        (-61.4, -21.0, 0.0, 0.0, 0.0, 80),
    ]
)
_RINGS = np.concatenate([np.arange(1, 3), np.arange(3, 13, 0.5), [13]])  # as rows of the table
_DEGREES = np.array([0, 7, 17, 32, 50, 70, 90, 110, 132, 156, 180])  # round one side, from the groove
_GROOVE_DEPTH, _GROOVE_DEGREES = 1.6, 16.0
_MIDDLE_Z = -26.0


@dataclass(frozen=True, eq=False)
class Tongue:
    mesh: Mesh  # closed, in the group and material "tongue"
    points: dict[str, SurfacePoint]  # 6.1 to 6.4


def tongue() -> Tongue:
    """It lies flat, with its tip just behind the incisors and its root curving down into the throat."""
    degrees = np.concatenate([-_DEGREES[:-1], _DEGREES[:0:-1]])
    around = len(degrees)
    stations = np.concatenate([[0], np.repeat(_RINGS, around), [len(_SECTIONS) - 1]])
    turn = np.concatenate([[60], np.tile(degrees, len(_RINGS)), [60]])
    z, y, half_width, above, below, tilt = (
        np.interp(stations, np.arange(len(_SECTIONS)), each) for each in _SECTIONS.T
    )

    upward = np.cos(np.radians(turn))
    groove = (
        _GROOVE_DEPTH * np.exp(-np.square(turn / _GROOVE_DEGREES)) * smoothstep(z, -6, -18) * smoothstep(z, -62, -45)
    )
    lift = np.where(upward > 0, above * np.abs(upward) ** 0.8, below * upward) - groove
    x = half_width * np.sin(np.radians(turn)) * (1 - 0.2 * np.minimum(upward, 0) ** 2)
    vertices = np.column_stack([x, y + lift * np.cos(np.radians(tilt)), z - lift * np.sin(np.radians(tilt))])

    length = np.append(0, np.cumsum(np.linalg.norm(np.diff(_SECTIONS[:, :2], axis=0), axis=1)))
    uvs = mouth_uvs("tongue", np.interp(stations, np.arange(len(length)), length / length[-1]), np.abs(turn) / 180)
    quads = ring_quads(len(_RINGS), around)
    mesh = polygons(vertices * CENTIMETRES, uvs, quads, group="tongue", material=mouth_material("tongue"))

    def at_middle(angle: float) -> int:
        return int(np.where(turn == angle, np.abs(z - _MIDDLE_Z), np.inf).argmin())

    tagged = {
        Point.TONGUE_TIP: 0,
        Point.TONGUE_MIDDLE: at_middle(0),
        Point.LEFT_TONGUE_EDGE: at_middle(90),
        Point.RIGHT_TONGUE_EDGE: at_middle(-90),
    }
    return Tongue(mesh, {name: SurfacePoint((vertex,), (1.0,)) for name, vertex in tagged.items()})
