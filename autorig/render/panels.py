"""The pictures of the preview, without their marks. They depend on so little that they can be drawn ahead."""

from dataclasses import dataclass

from autorig.arrays import Floats, Pixels
from autorig.cores import both, shared
from autorig.mesh.record import Mesh
from autorig.render.paint import Paint
from autorig.render.picture import Picture, View, draw

PANEL = 400  # pixels a side


@dataclass(frozen=True, eq=False)
class Sitting:
    mesh: Mesh
    poses: tuple[Floats, ...]  # each (V, 3), to be seen from the front
    front: View
    turned: View


@dataclass(frozen=True, eq=False)
class Panels:
    front: Pixels
    depth: Floats  # (PANEL, PANEL) from the front
    turned: Pixels
    poses: tuple[Pixels, ...]


def draw_panels(sitting: Sitting) -> Panels:
    paint, vertices = Paint(sitting.mesh), sitting.mesh.vertices

    def from_front() -> tuple[Picture, list[Pixels]]:
        rest = draw(paint, vertices, sitting.front, PANEL)
        return rest, shared(lambda pose: draw(paint, pose, sitting.front, PANEL, like=rest).pixels, sitting.poses)

    frontal, aside = both(from_front, lambda: draw(paint, vertices, sitting.turned, PANEL))
    neutral, poses = frontal
    return Panels(neutral.pixels, neutral.depth, aside.pixels, tuple(poses))
