"""The paths of a rig's feature points, as a table."""

from pathlib import Path

import numpy as np

from autorig.motion.clip import Clip
from autorig.motion.engine import Player
from autorig.progress import counted
from autorig.rig.record import Rig


def write_point_paths(rig: Rig, clip: Clip, path: Path) -> None:
    """A row for each frame: seconds, then each point's position in cm.

    A column is named as in FP2_10_x, since a spreadsheet would read 2.10 as a number or a date.
    """
    player = Player(rig, clip)
    points = sorted(rig.points, key=lambda point: tuple(map(int, point.split("."))))
    names = [f"FP{point.replace('.', '_')}_{axis}" for point in points for axis in "xyz"]
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write(",".join(("time", *names)) + "\n")
        for time in counted("Writing", clip.times, len(clip)):
            vertices = player.vertices(time)
            row = np.concatenate([rig.position(point, vertices) for point in points]).round(4) + 0.0
            file.write(f"{time:.5f}," + ",".join(f"{value:.4f}" for value in row) + "\n")
