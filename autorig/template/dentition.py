"""The measures of an average adult's teeth, and the curves that they stand along.

Lengths here are millimetres. A place in a row is given as `along` its curve from the midline, `out` from the curve
toward the lips or cheek, and `rootward` from the level of the central incisors' edges.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from autorig.arrays import Floats

Kind = Literal["incisor", "canine", "premolar", "molar"]
CENTIMETRES = 0.1  # in a millimetre

# A crown's sections, from its biting edge to below the gum. Each is a share of its height, then of its half width,
# then how far its outer and inner faces are from the row's curve, as shares of its thickness.
SECTIONS: dict[Kind, tuple[tuple[float, float, float, float], ...]] = {
    "incisor": (
        (0.0, 0.92, 0.33, 0.22),
        (0.06, 1.0, 0.38, 0.15),
        (0.28, 1.03, 0.43, 0.02),
        (0.56, 0.99, 0.44, -0.25),
        (0.84, 0.87, 0.38, -0.55),
        (1.14, 0.72, 0.22, -0.55),
    ),
    "canine": (
        (0.0, 0.88, 0.27, 0.07),
        (0.08, 1.0, 0.36, -0.04),
        (0.28, 1.06, 0.44, -0.2),
        (0.56, 1.01, 0.47, -0.4),
        (0.84, 0.88, 0.42, -0.52),
        (1.14, 0.72, 0.27, -0.48),
    ),
    "premolar": (
        (0.0, 0.82, 0.32, -0.3),
        (0.1, 0.99, 0.42, -0.41),
        (0.32, 1.07, 0.49, -0.48),
        (0.72, 0.98, 0.5, -0.49),
        (1.16, 0.78, 0.36, -0.38),
    ),
    "molar": (
        (0.0, 0.84, 0.35, -0.33),
        (0.12, 0.98, 0.44, -0.43),
        (0.36, 1.04, 0.5, -0.49),
        (0.72, 0.99, 0.5, -0.5),
        (1.16, 0.84, 0.4, -0.4),
    ),
}
SQUARENESS: dict[Kind, float] = {"incisor": 3.2, "canine": 2.6, "premolar": 2.7, "molar": 3.2}  # 2 is an ellipse


@dataclass(frozen=True)
class Tooth:
    kind: Kind
    width: float  # along the row
    thickness: float
    height: float  # from the tip to the gum
    tip: float  # rootward

    def section(self, share: Floats) -> tuple[Floats, Floats, Floats]:
        """The half width, and the `out` of the outer and inner faces, at these shares of the height."""
        shares, widths, outer, inner = np.array(SECTIONS[self.kind]).T
        return (
            np.interp(share, shares, widths) * self.width / 2,
            np.interp(share, shares, outer) * self.thickness,
            np.interp(share, shares, inner) * self.thickness,
        )


@dataclass(frozen=True, kw_only=True)
class Row:
    """The left half of a row."""

    teeth: tuple[Tooth, ...]  # from the midline back
    headings: tuple[tuple[float, float], ...]  # `along`, and the degrees that the curve has turned back by
    front: float  # the z of the curve on the midline
    level: float  # the y of the central incisors' edges
    rootward: int  # the sign of y toward the roots
    vault: float  # how far rootward the palate or the floor of the mouth is

    @property
    def contacts(self) -> Floats:
        """(8,) `along` at the midline and behind each tooth."""
        return np.cumsum([0, *(tooth.width for tooth in self.teeth)])

    def place(self, along: Floats, out: Floats, rootward: Floats) -> Floats:
        """(..., 3) positions in the mouth's frame, in millimetres."""
        steps = np.linspace(0, 70, 281)
        heading = np.radians(np.interp(steps, *np.array(self.headings).T))
        moves = np.exp(-0.5j * (heading[1:] + heading[:-1])) * (steps[1] - steps[0])
        curve = np.concatenate([[0], np.cumsum(moves)]) + 1j * self.front  # x + iz
        flat = np.interp(along, steps, curve) + out * 1j * np.exp(-1j * np.interp(along, steps, heading))
        return np.stack(np.broadcast_arrays(flat.real, self.level + self.rootward * rootward, flat.imag), axis=-1)


UPPER = Row(
    teeth=(
        Tooth("incisor", 8.6, 7.0, 10.2, 0.0),
        Tooth("incisor", 6.6, 6.4, 8.6, 0.45),
        Tooth("canine", 7.6, 8.0, 10.0, -0.1),
        Tooth("premolar", 7.0, 9.0, 8.4, -0.1),
        Tooth("premolar", 6.7, 9.0, 7.7, 0.0),
        Tooth("molar", 10.2, 11.0, 7.2, 0.1),
        Tooth("molar", 9.2, 10.8, 6.7, 0.2),
    ),
    headings=((0, 0), (4, 10), (12, 34), (19, 57), (26, 68), (33, 73), (45, 78), (70, 84)),
    front=-1.925,
    level=0.0,
    rootward=1,
    vault=14.5,
)
LOWER = Row(
    teeth=(
        Tooth("incisor", 5.3, 5.8, 8.6, 0.0),
        Tooth("incisor", 5.9, 6.1, 8.8, 0.0),
        Tooth("canine", 6.8, 7.3, 9.8, -0.1),
        Tooth("premolar", 7.0, 7.6, 8.2, 0.1),
        Tooth("premolar", 7.1, 8.2, 7.6, 0.2),
        Tooth("molar", 11.2, 10.3, 7.0, 0.2),
        Tooth("molar", 10.5, 10.0, 6.6, 0.2),
    ),
    headings=((0, 0), (2.6, 7), (8, 25), (14.6, 52), (21.5, 68), (28.5, 73), (38, 77), (70, 83)),
    front=-4.2,
    level=1.5,
    rootward=-1,
    vault=13.0,
)
