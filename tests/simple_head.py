"""A mask with lids, touching lips, eyeballs, brows, teeth and a tongue, tagged as the KTH system wants. In cm."""

from dataclasses import replace

import numpy as np

from autorig.formats.templates.folder import generic_template
from autorig.mesh.record import Mesh, join
from autorig.rig.build.kth.from_clusters import rig_from_clusters
from autorig.rig.build.kth.model import KthModel
from autorig.rig.scene import GeometryNode, Scene, TransformGroup

STEP = 0.25
EYE_X, EYE_RADIUS, EYE_HALF_WIDTH, EYE_HALF_HEIGHT = 3.25, 1.25, 1.0, 0.5
MOUTH_Y, MOUTH_HALF_WIDTH = -7.0, 2.25
MIDLINE = {"2.1": -11, "2.10": -9.5, "8.1": -6.25, "8.2": -7.75, "9.3": -3.75, "9.15": -4.75}
PAIRS = {
    ("2.4", "2.5"): (MOUTH_HALF_WIDTH, MOUTH_Y),
    ("8.3", "8.4"): (2.5, MOUTH_Y),
    ("8.5", "8.6"): (1.25, -6.5),
    ("8.7", "8.8"): (1.25, -7.5),
    ("4.1", "4.2"): (1.5, 2),
    ("4.3", "4.4"): (3.25, 2.25),
    ("4.5", "4.6"): (5, 2),
    ("5.1", "5.2"): (5, -6),
    ("5.3", "5.4"): (4.5, -2.5),
    ("9.1", "9.2"): (1.5, -4.25),
}


def depth(x, y):
    nose = 2 * np.exp(-(x**2) / 1.5 - (y + 3.75) ** 2 / 2)
    base = 1.8 - 0.045 * x**2 - 0.004 * (y + 3) ** 2 + nose - 0.8 * np.exp(-((abs(x) - EYE_X) ** 2 + y**2) / 3)
    ball = np.sqrt(np.maximum((EYE_RADIUS + 0.12) ** 2 - (abs(x) - EYE_X) ** 2 - y**2, 0))
    return np.where(ball > 0, np.maximum(base, ball), base)


def grid_faces(rows, columns):
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].ravel()
    return np.stack([first, first + 1, first + columns + 1, first + columns], axis=1)


def ellipsoid(group, centre, radii):
    """Its first vertex is its front."""
    turn, tilt = np.meshgrid(np.linspace(2 * np.pi, 0, 17), np.linspace(0, np.pi, 21))
    unit = np.stack([np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)], axis=2).reshape(-1, 3)
    return Mesh.from_faces(unit * radii + centre, grid_faces(21, 17), group=group)


def skin():
    """Slits are cut along a row of the grid by giving the faces below it copies of the row's vertices."""
    x, y = (each.ravel() for each in np.meshgrid(np.arange(-7, 7.1, STEP), np.arange(-15, 6.1, STEP)))
    faces = grid_faces(len(np.unique(y)), len(np.unique(x)))
    at_eyes = (y == 0) & (abs(abs(x) - EYE_X) < EYE_HALF_WIDTH)
    slits = np.flatnonzero(at_eyes | ((y == MOUTH_Y) & (abs(x) < MOUTH_HALF_WIDTH)))
    copy_of = np.arange(len(x))
    copy_of[slits] = len(x) + np.arange(len(slits))
    faces[:, 2:] = copy_of[faces[:, 2:]]
    side = np.r_[np.where(y >= 0, 1, -1), -np.ones(len(slits))]
    x, y = np.r_[x, x[slits]], np.r_[y, y[slits]]
    opening = EYE_HALF_HEIGHT * np.maximum(1 - ((abs(x) - EYE_X) / EYE_HALF_WIDTH) ** 2, 0)
    y = y + side * opening * np.maximum(1 - abs(y) / 1.5, 0)
    return Mesh.from_faces(np.c_[x, y, depth(x, y)], faces, group="Skin")


def brow(group, sign):
    x, y = (each.ravel() for each in np.meshgrid(np.arange(1.5, 5.1, STEP) * sign, [2, 2.25]))
    return Mesh.from_faces(np.c_[x, y, depth(x, y) + 0.05], grid_faces(2, len(x) // 2)[:, ::sign], group=group)


def simple_head():
    face = skin()
    pieces = [
        face,
        join([brow("Brows", 1), brow("Brows", -1)]),
        ellipsoid("Upper_teeth", (0, -6.6, -0.6), (2, 0.4, 1.6)),
        ellipsoid("Left_eye", (EYE_X, 0, 0), EYE_RADIUS),
        ellipsoid("Right_eye", (-EYE_X, 0, 0), EYE_RADIUS),
        ellipsoid("Lower_teeth", (0, -7.6, -0.7), (2, 0.4, 1.6)),
        ellipsoid("Tongue", (0, -7.2, -1.6), (1.4, 0.4, 2)),
    ]
    starts = np.cumsum([0, *(len(piece.vertices) for piece in pieces)])

    def at(x, y):
        """Where two coincide, the upper lip's comes first."""
        return np.flatnonzero(np.abs(face.vertices[:, :2] - (x, y)).max(1) < 1e-6)

    clusters = {name: at(0, y) for name, y in MIDLINE.items()}
    for (left, right), (x, y) in PAIRS.items():
        clusters[left], clusters[right] = at(x, y), at(-x, y)
    for upper, lower, x in (("2.2", "2.3", 0), ("2.6", "2.8", 1.25), ("2.7", "2.9", -1.25)):
        clusters[upper], clusters[lower] = at(x, MOUTH_Y)[:, None]
    for upper, lower, x in (("3.1", "3.3", EYE_X), ("3.2", "3.4", -EYE_X)):
        clusters[upper], clusters[lower] = at(x, EYE_HALF_HEIGHT), at(x, -EYE_HALF_HEIGHT)
    clusters |= {"3.5": starts[[3]], "3.6": starts[[4]], "2.10": np.r_[at(-STEP, -9.5), at(STEP, -9.5)]}

    def branch(kind, *groups):
        return TransformGroup(kind, kind, tuple(GeometryNode(group.lower(), group) for group in groups))

    root = branch("head", "Skin", "Brows", "Upper_teeth")
    branches = [branch(kind, kind.capitalize()) for kind in ("left_eye", "right_eye")]
    branches += [branch("jaw", "Lower_teeth"), branch("tongue", "Tongue")]
    return KthModel(
        source="head.dat",
        mesh=join(pieces),
        scene=Scene(root=replace(root, children=(*root.children, *branches))),
        clusters=clusters,
        jaw=np.sort(np.concatenate([at(x, -11 + abs(x) // 2) for x in range(-5, 6)])),
        markers={
            "JAW_CENTER": np.array([0, -4.0, -7]),
            "LEFT_EYE_CENTER": np.array([EYE_X, 0, 0]),
            "RIGHT_EYE_CENTER": np.array([-EYE_X, 0, 0]),
        },
    )


def rig_of(model):
    return rig_from_clusters(model, generic_template())
