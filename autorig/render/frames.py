"""The pictures of a clip, for a video."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from autorig.arrays import Floats, Pixels
from autorig.motion.clip import Clip
from autorig.motion.engine import Player
from autorig.progress import counted
from autorig.render.paint import Paint
from autorig.render.picture import draw
from autorig.render.preview import face_view
from autorig.rig.record import Rig

_MOST_THREADS = 4  # beyond this they only wait for the interpreter


def clip_pictures(rig: Rig, clip: Clip, size: int, times: Iterable[float] | None = None) -> Iterator[Pixels]:
    """(size, size, 3) for each of the clip's frames, or for each of these times. The camera holds still."""
    player, paint, view = Player(rig, clip), Paint(rig.mesh), face_view(rig, margin=1.2)
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    waiting: deque[Future[Pixels]] = deque()
    last: Floats = np.zeros(0)
    with ThreadPoolExecutor(threads) as pool:
        for time in counted("Drawing", clip.times, len(clip)) if times is None else times:
            vertices = player.vertices(time)
            if not np.array_equal(vertices, last):
                last, picture = vertices, pool.submit(lambda posed: draw(paint, posed, view, size).pixels, vertices)
            waiting.append(picture)
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
