"""What a scan's colour tells about its lips and eyes."""

import numpy as np
from scipy import ndimage, sparse

from autorig.arrays import Floats
from autorig.fit.anchors import LOOSE, Anchors
from autorig.fit.scan import Scan
from autorig.mesh.colour import colours_at
from autorig.mesh.record import Mesh
from autorig.template.record import Template

_SEARCH = np.linspace(-0.4, 0.4, 33)  # cm above and below the fitted lip line


def _brightness(source: Mesh, scan: Scan, points: Floats) -> Floats:
    """(...) from 0 to 1, on the scan near (..., 3) points."""
    places = scan.places(points.reshape(-1, 3))
    return np.asarray(colours_at(source, places.triangles, places.weights)[:, :3].mean(1).reshape(points.shape[:-1]))


def anchor_lip_line(template: Template, source: Mesh, scan: Scan, vertices: Floats) -> Anchors:
    """Pulls the rim of the (V, 3) fitted lips up or down to the dark line between the painted ones, if there is one."""
    mouth = template.mouth
    spokes = np.flatnonzero(mouth.upper & (np.abs(mouth.progress(vertices) - 0.5) < 0.46))
    rim = mouth.ring(0)[spokes]
    line = np.c_[vertices[rim, :2], vertices[mouth.ring(4)[spokes], 2]]
    darkness = -np.log(_brightness(source, scan, line[:, None] + np.outer(_SEARCH, (0, 1, 0))) + 0.02)
    valley = ndimage.gaussian_filter(darkness, (2, 1.5), mode="nearest")
    valley -= ndimage.gaussian_filter(darkness, (2, 6), mode="nearest")
    odds = np.exp((valley - valley.max(1, keepdims=True)) / 0.015 - (_SEARCH / 0.25) ** 2)
    targets = vertices[rim] + np.outer(odds @ _SEARCH / odds.sum(1), (0, 1, 0))
    errors = np.full((len(rim), 3), LOOSE)
    errors[:, 1] = (0.004 / np.maximum(valley.max(1), 1e-3)).clip(0.04, LOOSE)
    places = sparse.csr_array((np.ones(len(rim)), rim, np.arange(len(rim) + 1)), (len(rim), len(vertices)))
    return Anchors(places, targets, errors)


def eye_contrasts(template: Template, source: Mesh, scan: Scan, vertices: Floats) -> Floats:
    """(2,) from 0 to 1, inside the left and right eye of the (V, 3) open fit. Iris and sclera differ; a lid is even."""
    contrasts = []
    for eye in template.eyes:
        rim = vertices[eye.ring(1)]
        middle = eye.upper & (np.abs(eye.progress(vertices) - 0.5) < 0.35)
        inside = np.linspace(rim[middle], eye.opposite(vertices, rim)[middle], 11)[2:7]
        dark, light = np.quantile(_brightness(source, scan, inside), (0.15, 0.92))
        contrasts.append((light - dark) / (light + dark + 1e-6))
    return np.array(contrasts)
