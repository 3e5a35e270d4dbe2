"""What a scan's colour tells about its lips and eyes."""

from itertools import compress

import numpy as np
from scipy import ndimage

from autorig.arrays import Flags, Floats
from autorig.fit.anchors import LOOSE, Anchors, at_vertices
from autorig.fit.scan import Scan
from autorig.mesh.colour import colours_at
from autorig.mesh.record import Mesh
from autorig.template.record import Template

_SEARCH = np.linspace(-0.4, 0.4, 33)  # cm above and below the fitted lip line
_LEAST_TAIL, _LONGEST_TAIL = 0.2, 1.0  # cm of dark line beyond an eye's fitted corner
_LEAST_LINE = 0.1  # the log of how much darker than the skin it is
_FADED = 0.5  # of its darkness at the corner: the line ends there
_TAIL_WANDER = 0.2  # along _SEARCH: the line lies within this, and skin lies above and below
_LIPS_MIDDLE, _EYE_MIDDLE = 0.46, 0.35  # of the width, each way from the middle; the corners are dark all over
_LEAST_REDNESS = 0.05  # the log of red over green, on the lips less on the skin; people have 0.1 to 0.25


def _colours(source: Mesh, scan: Scan, points: Floats) -> Floats:
    """(..., 3) from 0 to 1, on the scan near (..., 3) points."""
    places = scan.places(points.reshape(-1, 3))
    return colours_at(source, places.triangles, places.weights)[:, :3].reshape(points.shape)


def _brightness(source: Mesh, scan: Scan, points: Floats) -> Floats:
    return np.asarray(_colours(source, scan, points).mean(-1))


def has_red_lips(template: Template, source: Mesh, scan: Scan, vertices: Floats) -> bool:
    """Whether the colour is a person's, and not that of stone or a colour scale, at the (V, 3) fit."""
    levels, redness = template.mouth.levels, []
    for first, last in ((3, 7), (14, 17)):  # rings on the lips, and on the skin round them
        red, green, _ = _colours(source, scan, vertices[(levels >= first) & (levels <= last)]).T + 0.02
        redness.append(np.median(np.log(red / green)))
    return bool(redness[0] - redness[1] > _LEAST_REDNESS)


def anchor_lip_line(template: Template, source: Mesh, scan: Scan, vertices: Floats) -> Anchors:
    """Pulls the rim of the (V, 3) fitted lips up or down to the dark line between the painted ones, if there is one."""
    mouth = template.mouth
    spokes = np.flatnonzero(mouth.upper & (np.abs(mouth.progress(vertices) - 0.5) < _LIPS_MIDDLE))
    rim = mouth.ring(0)[spokes]
    line = np.c_[vertices[rim, :2], vertices[mouth.ring(4)[spokes], 2]]
    darkness = -np.log(_brightness(source, scan, line[:, None] + np.outer(_SEARCH, (0, 1, 0))) + 0.02)
    valley = ndimage.gaussian_filter(darkness, (2, 1.5), mode="nearest")
    valley -= ndimage.gaussian_filter(darkness, (2, 6), mode="nearest")
    odds = np.exp((valley - valley.max(1, keepdims=True)) / 0.015 - (_SEARCH / 0.25) ** 2)
    targets = vertices[rim] + np.outer(odds @ _SEARCH / odds.sum(1), (0, 1, 0))
    errors = np.full((len(rim), 3), LOOSE)
    errors[:, 1] = (0.004 / np.maximum(valley.max(1), 1e-3)).clip(0.04, LOOSE)
    return Anchors(at_vertices(template, rim), targets, errors)


def eye_contrasts(template: Template, source: Mesh, scan: Scan, vertices: Floats) -> Floats:
    """(2,) from 0 to 1, inside the left and right eye of the (V, 3) open fit. Iris and sclera differ; a lid is even."""
    contrasts = []
    for eye in template.eyes:
        rim = vertices[eye.ring(1)]
        middle = eye.upper & (np.abs(eye.progress(vertices) - 0.5) < _EYE_MIDDLE)
        inside = np.linspace(rim[middle], eye.opposite(vertices, rim)[middle], 11)[2:7]
        dark, light = np.quantile(_brightness(source, scan, inside), (0.15, 0.92))
        contrasts.append((light - dark) / (light + dark + 1e-6))
    return np.array(contrasts)


def anchor_eye_ends(template: Template, source: Mesh, scan: Scan, vertices: Floats, eyes: Flags) -> Anchors:
    """Pulls the outer corner of the (2,) flagged eyes out to where their dark line ends, if that is well beyond it.

    Neither the shape nor the detector shows where a shut or a squinting eye ends, and both stop short.
    """
    corners, targets = [], []
    for eye in compress(template.eyes, eyes):
        spoke = vertices[eye.rings[eye.depth + 1 :, eye.corner]]
        travelled = np.r_[0, np.cumsum(np.linalg.norm(np.diff(spoke, axis=0), axis=1))]
        steps = np.arange(0, min(travelled[-1], _LONGEST_TAIL), 0.05)
        path = np.stack([np.interp(steps, travelled, axis) for axis in spoke.T], axis=1)
        light = np.log(_brightness(source, scan, path[:, None] + np.outer(2 * _SEARCH, (0, 1, 0))) + 0.02)
        middle = np.abs(_SEARCH) < _TAIL_WANDER
        depth = np.minimum(light[:, :16].max(1), light[:, 17:].max(1)) - light[:, middle].min(1)
        end = int(np.argmax(np.r_[depth, 0] < _FADED * depth[0])) - 1
        if depth[0] > _LEAST_LINE and steps[end] > _LEAST_TAIL:
            corners.append(eye.ring(1)[eye.corner])
            targets.append(path[end] + (0, 2 * _SEARCH[middle][light[end, middle].argmin()], 0))
    places = at_vertices(template, np.array(corners, int))
    return Anchors(places, np.reshape(targets, (-1, 3)), np.full((len(corners), 3), 0.1))
