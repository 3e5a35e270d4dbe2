"""One run of the landmark network on one view, cast back to the surface."""

from dataclasses import dataclass

import numpy as np

from autorig.arrays import Flags, Floats
from autorig.fit.detect import networks
from autorig.fit.detect.layout import ANCHOR_PLACES, ANCHORS, MIRROR
from autorig.fit.detect.views import WHOLE, Framing, View
from autorig.mesh.similarity import compose, fit_similarity, transform, view_axes

WINDOW = 25.5  # cm; the side of a picture of the face, which the network wants at 1.5 times the face's size
_MIDDLE = np.array([0, -2.7, 0])  # cm; the middle of that picture
_LEAST_HITS = 0.25  # of the rays; with fewer, the network has drawn a face on the background
_BEFORE = 2.0  # cm; a ray that lands this far before the network's own depth met something else
_BEHIND = 1.0  # cm; one that lands this far behind it went through a hole, or into an empty socket


@dataclass(frozen=True, eq=False)
class Sighting:
    presence: float  # 0 to 1
    relief: float  # the surface's depth over the network's: about 1 for a face, 0 for a picture, -1 for a hollow mask
    guess: Floats  # (468, 3) at the network's own depth, in the coordinates of the mesh that was drawn
    points: Floats  # (468, 3) where the rays met the surface, or else the guess
    hit: Flags  # (468,)


def camera_on_face(yaw: float = 0, pitch: float = 0) -> Floats:
    """The camera that frames a face which is in its own frame, turned by these angles in degrees."""
    linear = view_axes(-yaw, pitch) * [[1], [-1], [1]] / WINDOW
    return compose(linear, -linear @ _MIDDLE)


def frame_of(points: Floats, found: Flags | None = None) -> Floats:
    """The (4, 4) similarity that takes a face's (468, 3) points to its own frame. Those not found count little."""
    return fit_similarity(points[ANCHORS], ANCHOR_PLACES, None if found is None else np.where(found[ANCHORS], 1, 0.2))


def sight(view: View, framing: Framing = WHOLE, *, mirrored: bool = False) -> Sighting:
    """Run the network on a part of the view, or on its mirror image."""
    image = view.resized(networks.LANDMARK_SIZE, framing)
    presence, shares = networks.landmarks(image[:, ::-1] if mirrored else image)
    guess = (shares - (0.5, 0.5, 0)) * (1, -1, 1) * framing.side
    if mirrored:
        guess = guess[MIRROR] * (-1, 1, 1)
    guess += (framing.right, framing.up, 0)
    depth = view.depth_at(guess[:, :2])
    relief, guess[:, 2] = _match_depth(guess, depth)
    hit = (depth < guess[:, 2] + _BEFORE / WINDOW) & (depth > guess[:, 2] - _BEHIND / WINDOW)
    points = np.c_[guess[:, :2], np.where(hit, depth, guess[:, 2])]
    back = np.linalg.inv(view.camera)
    return Sighting(presence, relief, transform(back, guess), transform(back, points), hit)


def _match_depth(guess: Floats, depth: Floats) -> tuple[float, Floats]:
    """Scale, tilt and shift the network's depths to the surface's, robustly: the scale and the (468,) new depths."""
    known = np.isfinite(depth)
    if known.mean() < _LEAST_HITS:
        return 0.0, guess[:, 2]
    terms = np.c_[guess, np.ones(len(guess))]
    rows, target, damping = terms.compress(known, 0), depth[known].astype(float), 1e-9 * np.eye(4)
    columns = np.ascontiguousarray(rows.T)
    residual = target - np.median(target)
    for _ in range(5):
        weighted = columns / (1 + (residual * WINDOW / 0.7) ** 2)
        solution = np.linalg.solve(weighted @ rows + damping, weighted @ target)
        residual = target - rows @ solution
    return float(solution[2]), terms @ solution
