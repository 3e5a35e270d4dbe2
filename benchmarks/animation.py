"""How fast the engine poses a rig, and how long a 5 s video at 512 pixels takes to write.

The clip is a hard one: every low-level FAP moves, under speech shapes, a smile, blinks and head motion. The rig is
fitted to a synthetic scan of at least 50,000 vertices, unless a folder is given. Exits with 1 if a budget is missed.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import autorig
from autorig.cores import allow_forks, tune_process
from autorig.formats.clips.by_ending import write_clip
from autorig.formats.meshes.obj.writer import write_obj
from autorig.motion.clip import Clip, Sound
from autorig.motion.engine import Player
from autorig.motion.mixer import enlivened
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.shapes import VISEMES
from autorig.synthetic import scan_like_head

FRAMES_A_SECOND, VIDEO_SECONDS_A_SECOND = 200, 6  # the budgets
RATE = 25


def busy_clip(seconds: float) -> Clip:
    times, draw = np.arange(round(seconds * RATE)) / RATE, np.random.default_rng(0)

    def wave() -> np.ndarray:
        return np.sin(draw.uniform(2, 12) * times + draw.uniform(0, 6))

    faps = {number: wave() * (8000 if fap.unit == "AU" else 80) for number, fap in FAPS.items()}
    shapes = {name: (wave() - 0.5).clip(0) for name in VISEMES}
    tone = Sound(0.2 * np.sin(np.arange(round(seconds * 22_050)) / 10), 22_050)
    return enlivened(Clip.of(RATE, faps, shapes, sound=tone), "joy")


def fitted_rig(vertices: int, folder: Path) -> autorig.Rig:
    head = scan_like_head(1, triangles=2 * vertices)
    write_obj(head.mesh, folder / "scan.obj")
    return autorig.fit(folder / "scan.obj", head.clicks(0.1))


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    clock, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - clock, time.process_time() - cpu


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rig", nargs="?", type=Path, help="a rig folder")
    parser.add_argument("--vertices", type=int, default=50_000, help="of the synthetic scan")
    parser.add_argument("--seconds", type=float, default=5, help="the length of the clip")
    arguments = parser.parse_args()
    tune_process()  # as `autorig animate` does
    threadpool_limits(1)  # numpy is imported already
    allow_forks()
    with tempfile.TemporaryDirectory() as name:
        folder, clip = Path(name), busy_clip(arguments.seconds)
        rig = autorig.load(arguments.rig) if arguments.rig else fitted_rig(arguments.vertices, folder)
        print(f"{len(rig.vertices):,} vertices, {len(rig.triangles):,} triangles, {clip.duration:g} s")
        player, moments = Player(rig, clip), np.linspace(0, clip.duration, 500)
        clock, cpu = timed(lambda: sum(len(player.vertices(moment)) for moment in moments))
        speed = len(moments) / clock
        print(f"engine  {speed:6.0f} frames a second ({len(moments) / cpu:.0f} by CPU time); budget {FRAMES_A_SECOND}")
        took = {}
        for ending in ("glb", "mp4"):
            path = folder / f"clip.{ending}"
            took[ending], cpu = timed(lambda path=path: write_clip(rig, clip, path))
            print(f"{ending}     {took[ending]:6.1f} s ({cpu:.1f} s of CPU), {path.stat().st_size / 1e6:.1f} MB")
    print(f"budget for the mp4: {VIDEO_SECONDS_A_SECOND * clip.duration:g} s")
    return int(speed < FRAMES_A_SECOND or took["mp4"] > VIDEO_SECONDS_A_SECOND * clip.duration)


if __name__ == "__main__":
    sys.exit(main())
