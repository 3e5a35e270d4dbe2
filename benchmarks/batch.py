"""Heads an hour and memory of `autorig batch`: with one worker, with two, and on a Dask cluster on this machine.

Without --library, each head is a textured scan of about 80,000 triangles with no landmarks: one of a few people,
stretched and bent, with its vertices in an order of its own, so that no two share a topology. A rig needs 100 MB.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psutil
from distributed import LocalCluster

from autorig.formats.meshes.obj.writer import write_obj
from autorig.synthetic import scan_like_head

PEOPLE = 4
MEGABYTE = 1024**2


@dataclass(frozen=True)
class Run:
    seconds: float
    samples: np.ndarray  # (N, 3) seconds, and the resident bytes of the parent and of all the processes


def make_library(folder: Path, count: int, triangles: int) -> None:
    people = [scan_like_head(seed, triangles=triangles, posed=False).mesh for seed in range(min(PEOPLE, count))]
    for number in range(count):
        random, mesh = np.random.default_rng(number), people[number % len(people)]
        vertices = mesh.vertices * random.uniform(0.95, 1.05, 3)
        vertices += 0.25 * np.sin(vertices @ random.normal(0, 0.15, (3, 3)) + random.uniform(0, 6, 3))
        corners = (mesh.corners + number) % len(vertices)
        place = folder / f"shelf_{number // 50}" / f"person_{number:04}"
        place.mkdir(parents=True)
        write_obj(replace(mesh, vertices=np.roll(vertices, number, axis=0), corners=corners), place / "scan.obj")


def run(library: Path, out: Path, *options: str) -> Run:
    command = [sys.executable, "-m", "autorig", "batch", str(library), "-o", str(out), *options]
    samples, started = [], time.perf_counter()
    with tempfile.TemporaryFile() as log:
        parent = psutil.Popen(command, stdout=log, stderr=log)
        while parent.poll() is None:
            with suppress(psutil.Error):
                sizes = [process.memory_info().rss for process in (parent, *parent.children(recursive=True))]
                samples.append((time.perf_counter() - started, sizes[0], sum(sizes)))
            time.sleep(0.1)
        seconds = time.perf_counter() - started
        if not (out / "summary.json").exists():  # its status also tells of heads that failed
            log.seek(0)
            sys.exit(f"The batch failed:\n{log.read()[-2000:].decode(errors='replace')}")
    return Run(seconds, np.array(samples))


def show(label: str, run: Run, out: Path) -> None:
    counts = Counter(row["status"] for row in json.loads((out / "summary.json").read_bytes()))
    quarters = np.array_split(run.samples, 4)
    everything = ", ".join(f"{quarter[:, 2].max() / MEGABYTE:.0f}" for quarter in quarters)
    parent = ", ".join(f"{np.median(quarter[:, 1]) / MEGABYTE:.0f}" for quarter in quarters)
    print(f"{label}: {run.seconds:.1f} s, {3600 * counts.total() / run.seconds:.0f} heads an hour; {dict(counts)}")
    print(f"  by quarter of the run, MB: peak of all processes {everything}; median of the parent {parent}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("heads", nargs="?", type=int, default=40)
    parser.add_argument("--triangles", type=int, default=80_000)
    parser.add_argument("--library", type=Path, metavar="FOLDER", help="of real heads, in place of made-up ones")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        library, out = arguments.library or Path(scratch, "library"), Path(scratch, "out")
        if not arguments.library:
            make_library(library, arguments.heads, arguments.triangles)
        for label, jobs in {"One worker": "1", "Two workers": "2"}.items():
            show(label, run(library, out, "--jobs", jobs), out)
            print(f"  again, with nothing to do: {run(library, out, '--jobs', jobs).seconds:.2f} s")
            shutil.rmtree(out)
        with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
            show("Dask, two workers", run(library, out, "--scheduler", cluster.scheduler_address), out)


if __name__ == "__main__":
    main()
