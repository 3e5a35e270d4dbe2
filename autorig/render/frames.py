"""The pictures of a clip, for a video."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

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
from autorig.rig.tints import tint_of

_BELOW = 6  # times ES0


@dataclass(frozen=True, eq=False)
class Shot:
    vertices: Floats  # (V, 3)
    view: View
    tint: Floats | None = None  # (V, 3)


def clip_pictures(rig: Rig, clip: Clip, size: int, times: Iterable[float] | None = None) -> Iterator[Pixels]:
    """(size, size, 3) for each of the clip's frames, or for each of these times. The camera holds still."""
    player, view = Player(rig, clip), face_view(rig, margin=1.2)
    moments = counted("Drawing", clip.times, len(clip)) if times is None else times
    frames = map(player.frame, moments)
    shots = (Shot(player.engine.pose(frame), view, tint_of(rig, frame.shapes)) for frame in frames)
    return pictures(_seen(rig), shots, size)


def pictures(mesh: Mesh, shots: Iterable[Shot], size: int) -> Iterator[Pixels]:
    """One for each shot, drawn side by side."""
    paint, picture = Paint(mesh), np.zeros(0, np.uint8)

    def drawn(shot: Shot | None) -> Pixels | None:
        return draw(paint, shot.vertices, shot.view, size, shot.tint).pixels if shot else None

    for pixels in streamed_apart(drawn, _changes(shots)):
        yield (picture := picture if pixels is None else pixels)


def _changes(shots: Iterable[Shot]) -> Iterator[Shot | None]:
    """With None for a shot that is as the one before."""
    last = None
    for shot in shots:
        still = last and shot.view is last.view and np.array_equal(shot.vertices, last.vertices)
        yield None if last and still and np.array_equal(np.asarray(shot.tint), np.asarray(last.tint)) else shot
        last = shot


def _seen(rig: Rig) -> Mesh:
    """Without a character's body below the picture."""
    heights = np.maximum.reduceat(rig.vertices[rig.mesh.corners, 1], rig.mesh.starts)
    return rig.mesh.with_faces(heights > -_BELOW * rig.fapu["ES0"])
