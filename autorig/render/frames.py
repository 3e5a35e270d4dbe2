"""The pictures of a clip, for a video."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from autorig.arrays import Floats, Pixels
from autorig.mesh.record import Mesh
from autorig.motion.clip import Clip
from autorig.motion.engine import Player
from autorig.progress import counted
from autorig.render.paint import Paint
from autorig.render.picture import Picture, View, draw
from autorig.render.preview import face_view
from autorig.rig.record import Rig

_BELOW = 6  # times ES0
_MOST_THREADS = 4  # beyond this they only wait for the interpreter


def clip_pictures(rig: Rig, clip: Clip, size: int, times: Iterable[float] | None = None) -> Iterator[Pixels]:
    """(size, size, 3) for each of the clip's frames, or for each of these times. The camera holds still."""
    player, view = Player(rig, clip), face_view(rig, margin=1.2)
    moments = counted("Drawing", clip.times, len(clip)) if times is None else times
    return pictures(_seen(rig), ((player.vertices(time), view) for time in moments), size)


def pictures(mesh: Mesh, shots: Iterable[tuple[Floats, View]], size: int) -> Iterator[Pixels]:
    """For each (V, 3) pose and view, drawn side by side."""
    paint, threads = Paint(mesh), min(os.cpu_count() or 1, _MOST_THREADS)
    waiting: deque[Future[Picture]] = deque()
    last: tuple[Floats, View | None] = np.zeros(0), None
    with ThreadPoolExecutor(threads) as pool:
        for vertices, view in shots:
            if view is not last[1] or not np.array_equal(vertices, last[0]):
                last, picture = (vertices, view), pool.submit(draw, paint, vertices, view, size)
            waiting.append(picture)
            if len(waiting) > threads:
                yield waiting.popleft().result().pixels
        while waiting:
            yield waiting.popleft().result().pixels


def _seen(rig: Rig) -> Mesh:
    """Without a character's body below the picture."""
    heights = np.maximum.reduceat(rig.vertices[rig.mesh.corners, 1], rig.mesh.starts)
    return rig.mesh.with_faces(heights > -_BELOW * rig.fapu["ES0"])
