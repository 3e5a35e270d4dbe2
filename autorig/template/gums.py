"""The gums of one row of teeth, with the palate or the floor of the mouth. Lengths are millimetres."""

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.record import Mesh
from autorig.template.dentition import SQUARENESS, Row, Tooth
from autorig.template.grid import grid_quads, polygons
from autorig.template.mouth_texture import TEETH_A_SIDE, mouth_material, mouth_uvs

_FRONT_COLUMNS = (-1, -0.74, -0.4, 0, 0.4, 0.74)  # across a tooth, from the papilla before it
_BACK_COLUMNS = (-1, -0.6, 0, 0.6)
_BEYOND_CROWNS = 4.0
_THROAT = 5.0  # the vault ends this much sooner on the midline, which leaves room for the tongue's root
_BAND = np.array([0, 0.17, 0.32, 0.42, 0.48, 0.56, 0.7, 0.88, 1])  # each line's place in the texture


def gums(row: Row, group: str) -> Mesh:
    """One sheet that faces the mouth: down the outer wall, round the teeth's necks, and across to the midline."""
    columns = [
        (index, across)
        for index, tooth in enumerate(row.teeth)
        for across in (_BACK_COLUMNS if index > 3 else _FRONT_COLUMNS)
    ] + [(len(row.teeth) - 1, 1)]
    places = np.array([index + (across + 1) / 2 for index, across in columns])
    along = np.interp(places, np.arange(len(row.contacts)), row.contacts)
    necks = np.array([_neck(row, index, across) for index, across in columns])
    out, rootward = _ridge(row, places, necks)

    # A rounded pad closes the ridge behind the last molar.
    along, places = np.append(along, along[-1] + (2.0, 3.5)), np.append(places, (places[-1],) * 2)
    out = np.vstack([out, 0.8 * out[-1], 0.35 * out[-1]])
    rootward = np.vstack(
        [rootward, rootward[-1] + 0.2 * (rootward[-1, 0] - rootward[-1]), rootward[-1, :1] + 0 * rootward[-1]]
    )
    ridge = row.place(along[:, None], out, rootward)
    left = np.concatenate([ridge, _vault(row, ridge[:, -1], along / along[-1])], axis=1)
    left[0, :, 0] = 0
    uvs = mouth_uvs("gums", places[:, None] / TEETH_A_SIDE, _BAND)

    index = np.arange(len(uvs)).reshape(left.shape[:2])
    aside = left[..., 0] > 0
    mirror = np.where(aside, len(uvs) + np.cumsum(aside).reshape(aside.shape) - 1, index)
    quads = np.vstack([grid_quads(index), grid_quads(mirror)[:, ::-1]])[:, :: row.rootward]
    vertices = np.vstack([left.reshape(-1, 3), left[aside] * (-1, 1, 1)])
    return polygons(vertices, np.vstack([uvs, uvs[aside.ravel()]]), quads, group=group, material=mouth_material("gums"))


def _neck(row: Row, index: int, across: float) -> Floats:
    """(3,) where the gum meets a tooth: `rootward`, and `out` on the outer and the inner face."""
    neighbour = max(index - 1, 0) if across == -1 else index
    return np.asarray((_margin(row.teeth[index], across) + _margin(row.teeth[neighbour], across)) / 2)


def _margin(tooth: Tooth, across: float) -> Floats:
    papilla = 0.4 if tooth.kind in ("incisor", "canine") else 0.33
    share = 1 - papilla * (0.55 * across**2 + 0.45 * across**6)
    half_width, outer, inner = tooth.section(np.array(share))
    power = SQUARENESS[tooth.kind]
    fullness = max((1 - min(abs(across) * tooth.width / 2 / float(half_width), 1) ** power) ** (1 / power), 0.55)
    middle, half = (outer + inner) / 2, (outer - inner) / 2 * fullness
    return np.array([tooth.tip + share * tooth.height, middle + half, middle - half])


def _ridge(row: Row, places: Floats, necks: Floats) -> tuple[Floats, Floats]:
    """`out` and `rootward`, each (N, 7), of the lines over the ridge, at N places counted in teeth."""
    margin, outer, inner = necks.T
    middles = np.arange(len(row.teeth)) + 0.5
    crests = np.array([_margin(tooth, 0) for tooth in row.teeth])
    crests[1, 0] = crests[[0, 2], 0].mean() - 0.3  # the rim ignores the short lateral incisor
    base, wall, inner_wall = (np.interp(places, middles, each) for each in crests.T)
    lines = (
        (wall - 1.7, base + _BEYOND_CROWNS),
        (0.75 * wall + 0.25 * outer + 0.1, 0.8 * base + 0.2 * margin + 1.9),
        (0.3 * wall + 0.7 * outer + 0.4, margin + 0.55),
        (outer - 0.25, margin - 0.2),
        (inner + 0.25, margin - 0.4),
        (0.4 * inner_wall + 0.6 * inner - 0.5, margin + 0.5),
        (inner_wall - 1.6, base + 2.0),
    )
    out, rootward = np.array(lines).transpose(1, 2, 0)
    return out, rootward


def _vault(row: Row, rim: Floats, backward: Floats) -> Floats:
    """(N, 2, 3) two lines from the (N, 3) inner rim of the ridge to the midline."""
    depth = rim[0, 2] - 7 + backward * (rim[-1, 2] - rim[0, 2] + 7 + _THROAT)
    midline = np.column_stack([0 * depth, np.full_like(depth, row.level + row.rootward * row.vault), depth])
    return np.stack([rim + (midline - rim) * (0.4, 0.75, 0.4), midline], axis=1)
