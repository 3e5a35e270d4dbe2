"""Counts the frames of a tracker's take in which lips cross, an eye comes through a lid, or teeth through the skin.

python benchmarks/mixes.py TAKE.csv HEAD...
"""

import argparse
from pathlib import Path

import numpy as np
from scipy import ndimage

import autorig
from autorig.arrays import Flags, Floats
from autorig.formats.clips.by_ending import read_clip
from autorig.mesh.raster import rasterise
from autorig.motion.clip import Frame
from autorig.motion.engine import Player
from autorig.mpeg4.face import LIP_PAIRS, SIDES
from autorig.mpeg4.faps import HEAD_TURNS
from autorig.mpeg4.parts import IN_MOUTH, Role
from autorig.render.view import View, project
from autorig.rig.record import Rig

PIXELS, WIDTH = 240, 16.0  # of a front view, and its cm
CROSSED, PATCH, MARGIN = 0.1, 2.0, 0.3  # cm of overlap; mm² that count; cm beyond the points of a lid or lip


def faults(rig: Rig, posed: Floats, triangles: np.ndarray, eyes: Flags, organs: Flags) -> list[bool]:
    def at(point: str) -> Floats:
        return rig.position(point, posed)

    flat = project(posed, View(rig.position("nose_tip"), WIDTH, 0), PIXELS)
    seen, per_cm = rasterise(flat, triangles, PIXELS, PIXELS).triangle, PIXELS / WIDTH
    rows, columns = np.indices(seen.shape)

    def astray(shown: Flags, *openings: tuple[list[str], list[str]], wholly: bool = True) -> bool:
        """Whether a patch, or else any part, shows outside the openings, each given by its upper and lower points."""
        inside = np.zeros(seen.shape, bool)
        for opening in openings:
            upper, lower = (
                np.array(sorted(rig.position(each, flat)[:2].tolist() for each in half)) for half in opening
            )
            across = columns[0].clip(upper[0, 0], upper[-1, 0])
            top, bottom = (np.polynomial.Polynomial.fit(*half.T, 2)(across) for half in (upper, lower))
            inside |= (rows > top - MARGIN * per_cm) & (rows < bottom + MARGIN * per_cm)
        patches = ndimage.label(shown[seen] & (seen >= 0))[0]
        return bool(
            ((patches > 0) & ~(np.isin(patches, patches[inside]) if wholly else inside)).sum() * 100 / per_cm**2 > PATCH
        )

    corners = [side.inner_mouth_corner for side in SIDES]
    lips = [*corners, *(pair.upper.inner for pair in LIP_PAIRS)], [*corners, *(pair.lower.inner for pair in LIP_PAIRS)]
    lids = [
        ([side.eye_inner, side.upper_lid, side.eye_outer], [side.eye_inner, side.lower_lid, side.eye_outer])
        for side in SIDES
    ]
    return [
        any((at(pair.lower.inner) - at(pair.upper.inner))[1] > CROSSED for pair in LIP_PAIRS),
        astray(eyes, *lids, wholly=False),
        astray(organs, lips),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("take", type=Path)
    parser.add_argument("heads", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=1, help="look at every so many frames")
    options = parser.parse_args()
    print("| Head | Frames | Lips cross | Eye through lid | Teeth through skin |\n|---|---|---|---|---|")
    for head in options.heads:
        rig = autorig.fit(head)
        player = Player(rig, read_clip(options.take))
        front = rig.vertices[rig.triangles[:, 0], 2] > -rig.fapu["ES0"]
        triangles = rig.triangles[front & ~rig.vertices_in(Role.OTHER)[rig.triangles].all(1)]
        eyes, organs = (
            rig.vertices_in(*roles)[triangles].all(1) for roles in ((Role.LEFT_EYE, Role.RIGHT_EYE), IN_MOUTH)
        )
        found = []
        for time in player.clip.times[:: options.every]:
            frame = player.frame(time)
            faps = frame.faps.copy()
            faps[list(HEAD_TURNS)] = 0
            found.append(faults(rig, player.engine.pose(Frame(faps, frame.shapes)), triangles, eyes, organs))
        print(f"| {head.stem} | {len(found)} | {' | '.join(map(str, np.sum(found, axis=0)))} |", flush=True)


if __name__ == "__main__":
    main()
