"""Two rows of teeth in their gums, biting together.

Centimetres; +x is the face's left, +y up and +z forward, from the biting edge of the upper central incisors.
"""

from dataclasses import dataclass, replace

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.easing import smoothstep
from autorig.mesh.point import SurfacePoint
from autorig.mesh.record import Mesh, join
from autorig.mpeg4.points import Point
from autorig.template.dentition import CENTIMETRES, LOWER, SECTIONS, SQUARENESS, UPPER, Row, Tooth
from autorig.template.grid import polygons, ring_quads
from autorig.template.gums import gums
from autorig.template.mouth_texture import TEETH_A_SIDE, mouth_material, mouth_uvs

_EDGE_IN_BAND = 0.2  # where the biting edge is, across the teeth's band of the texture

# Where a ring's vertices are across the width of a crown's outer face, then back across its inner face.
_SINGLE_RING = ((1, 0.92, 0.68, 0.32, 0, -0.32, -0.68, -0.92), (-1, -0.86, -0.45, 0, 0.45, 0.86))
_MOLAR_RING = ((1, 0.9, 0.6, 0.3, 0, -0.3, -0.6, -0.9), (-1, -0.88, -0.5, 0, 0.5, 0.88))


@dataclass(frozen=True, eq=False)
class Arches:
    upper: Mesh  # in the group "upper_teeth", with the materials "teeth" and "gums"
    lower: Mesh  # in the group "lower_teeth"
    points: dict[str, SurfacePoint]  # 9.8 and 9.10 on `upper`; 9.9 and 9.11 on `lower`


def dental_arches() -> Arches:
    """An average adult's 28 teeth, with an overbite of 1.5 mm."""
    upper, lower = _arch(UPPER, "upper_teeth"), _arch(LOWER, "lower_teeth")
    points = {}
    for mesh, row, gum, edge in (
        (upper, UPPER, Point.UPPER_TEETH_GUM, Point.UPPER_TEETH_EDGE),
        (lower, LOWER, Point.LOWER_TEETH_GUM, Point.LOWER_TEETH_EDGE),
    ):
        incisor = row.teeth[0]
        for name, share in ((gum, 0.9), (edge, 0.0)):
            _, outer, _ = incisor.section(np.array(share))
            along = np.array(0.0 if name == gum else 0.2 * incisor.width)
            points[name] = _midline_point(mesh, row.place(along, outer, np.array(share * incisor.height)) * CENTIMETRES)
    return Arches(upper, lower, points)


def _midline_point(mesh: Mesh, near: Floats) -> SurfacePoint:
    """Halfway between the vertex nearest to a (3,) place and its mirror image."""
    left = int(np.linalg.norm(mesh.vertices - near, axis=1).argmin())
    right = int(np.linalg.norm(mesh.vertices - mesh.vertices[left] * (-1, 1, 1), axis=1).argmin())
    return SurfacePoint((left,), (1.0,)) if left == right else SurfacePoint((left, right), (0.5, 0.5))


def _arch(row: Row, group: str) -> Mesh:
    crowns = [_crown(row, index, side, group) for side in (1, -1) for index in range(len(row.teeth))]
    mesh = join([*crowns, gums(row, group)])
    return replace(mesh, vertices=mesh.vertices * CENTIMETRES)


def _crown(row: Row, index: int, side: int, group: str) -> Mesh:
    """One tooth in millimetres, as rings from the middle of its biting face to an open end under the gum."""
    tooth = row.teeth[index]
    grinds = tooth.kind in ("premolar", "molar")
    outer_face, inner_face = _MOLAR_RING if tooth.kind == "molar" else _SINGLE_RING
    across = np.array([*outer_face, *inner_face], float)
    power = SQUARENESS[tooth.kind]
    outward = (1 - np.abs(across) ** power) ** (1 / power) * np.repeat([1, -1], [len(outer_face), len(inner_face)])

    shares = np.array([section[0] for section in SECTIONS[tooth.kind]])[:, None]
    half_width, outer, inner = tooth.section(shares)
    along, out = half_width * across, (outer + inner) / 2 + (outer - inner) / 2 * outward
    rootward = shares * tooth.height + _relief(tooth, across, outward) * smoothstep(shares, 0.7, -0.05)
    band = _EDGE_IN_BAND + (1 - _EDGE_IN_BAND) * shares + 0 * across
    middle, pit = float(out[0].mean()), 1.7 if grinds else -0.03
    if grinds:  # a ring on the slopes between the cusps and the pit
        along = np.vstack([0.55 * along[0], along])
        out = np.vstack([middle + 0.5 * (out[0] - middle), out])
        rootward = np.vstack([0.7 + 0.7 * rootward[0], rootward])
        band = np.vstack([0.6 * band[0], band])
    else:
        middle = float(outer[0, 0] + inner[0, 0]) / 2

    along, out, rootward = np.append(0, along), np.append(middle, out), np.append(pit, rootward)
    vertices = row.place(row.contacts[index] + tooth.width / 2 + along, out, tooth.tip + rootward)
    vertices[:, 0] = side * np.maximum(vertices[:, 0], 0.01)
    backward = (index + 0.5 + (along / tooth.width).clip(-0.5, 0.5)) / TEETH_A_SIDE
    uvs = mouth_uvs("teeth", backward, np.append(0 if grinds else _EDGE_IN_BAND, band))
    quads = ring_quads(len(band), len(across), closed_end=False)[:, :: side * row.rootward]
    return polygons(vertices, uvs, quads, group=group, material=mouth_material("teeth"))


def _relief(tooth: Tooth, across: Floats, outward: Floats) -> Floats:
    """(N,) how far the rim of the biting face lies below the tooth's tip. `across` is 1 at its far side."""
    aside = np.abs(across)
    match tooth.kind:
        case "incisor":  # nearly straight, and rounder at the far corner
            return np.asarray(tooth.width * aside**5 * np.where(across > 0, 0.085, 0.04))
        case "canine":
            return np.asarray(1.6 * aside**1.8)
        case "premolar":  # a tall outer cusp and a lower inner one
            return np.asarray(1.3 * aside**1.9 + 0.5 * (outward < 0) * (1 - aside))
        case "molar":  # four cusps, with grooves between them
            return np.asarray(np.interp(aside, (0, 0.3, 0.6, 0.9, 1), (0.75, 0.1, 0, 0.55, 1.0)))
