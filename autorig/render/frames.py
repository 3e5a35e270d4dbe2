"""The pictures of a clip, for a video."""

from collections.abc import Iterable, Iterator

import numpy as np

from autorig.arrays import Floats, Pixels
from autorig.cores import streamed_apart
from autorig.mesh.record import Mesh
from autorig.motion.clip import Clip
from autorig.motion.engine import Player
from autorig.progress import counted
from autorig.render.paint import Paint
from autorig.render.picture import View, draw
from autorig.render.preview import face_view
from autorig.rig.record import Rig

_BELOW = 6  # times ES0


def clip_pictures(rig: Rig, clip: Clip, size: int, times: Iterable[float] | None = None) -> Iterator[Pixels]:
    """(size, size, 3) for each of the clip's frames, or for each of these times. The camera holds still."""
    player, view = Player(rig, clip), face_view(rig, margin=1.2)
    moments = counted("Drawing", clip.times, len(clip)) if times is None else times
    return pictures(_seen(rig), ((player.vertices(time), view) for time in moments), size)


def pictures(mesh: Mesh, shots: Iterable[tuple[Floats, View]], size: int) -> Iterator[Pixels]:
    """For each (V, 3) pose and view, drawn side by side."""
    paint, picture = Paint(mesh), np.zeros(0, np.uint8)
    for drawn in streamed_apart(lambda shot: shot and draw(paint, *shot, size).pixels, _changes(shots)):
        yield (picture := picture if drawn is None else drawn)


def _changes(shots: Iterable[tuple[Floats, View]]) -> Iterator[tuple[Floats, View] | None]:
    """With None for a shot that is as the one before."""
    last: tuple[Floats, View | None] = np.zeros(0), None
    for shot in shots:
        yield None if shot[1] is last[1] and np.array_equal(shot[0], last[0]) else shot
        last = shot


def _seen(rig: Rig) -> Mesh:
    """Without a character's body below the picture."""
    heights = np.maximum.reduceat(rig.vertices[rig.mesh.corners, 1], rig.mesh.starts)
    return rig.mesh.with_faces(heights > -_BELOW * rig.fapu["ES0"])
