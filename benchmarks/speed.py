"""Error, time and peak memory of autorig's registration, beside trimesh's non-rigid ICP and an RBF warp alone.

All three start from the same template, scans and five clicks, each in a process of its own. Then the whole
`autorig fit` is timed without clicks, on a scan and on one with ten times the triangles. Unix only.

FOLDER holds NAME.ply, NAME.landmarks.json, NAME.truth.npz (`face`, the true vertices in mm, and `to_mm`, the scan's
transform to them) and one mean_face.npz (`names` of feature points, and the `index` of each in `face`). Its scans of
about 90,000 triangles are used. Without it, synthetic heads are.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import autorig
from autorig.fit.anchors import Anchors, anchor_clicks
from autorig.fit.landmarks import align
from autorig.fit.register import register, warp_template
from autorig.fit.scan import prepare_scan
from autorig.formats.job import read_job
from autorig.formats.templates.folder import generic_template
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import scale_of, transform
from autorig.mpeg4.points import FIVE_CLICKS, Point
from autorig.synthetic import scan_like_head
from autorig.template.record import Template

TRIANGLES = 90_000
SCORED = (
    Point.UPPER_LIP_INNER,
    Point.LOWER_LIP_INNER,
    Point.LEFT_INNER_MOUTH_CORNER,
    Point.RIGHT_INNER_MOUTH_CORNER,
    Point.UPPER_LIP,
    Point.LOWER_LIP,
    Point.RIGHT_CUPIDS_BOW,
    Point.LEFT_CUPIDS_BOW,
    Point.RIGHT_EYE_INNER,
    Point.LEFT_EYE_INNER,
    Point.LEFT_UPPER_LID,
    Point.RIGHT_UPPER_LID,
    Point.LEFT_LOWER_LID,
    Point.RIGHT_LOWER_LID,
    Point.NOSE_BASE,
)


@dataclass(frozen=True, eq=False)
class Case:
    mesh: Mesh
    clicks: dict[str, np.ndarray]
    truth: np.ndarray  # (len(SCORED), 3) in the mesh's coordinates
    millimetres: float  # in one unit of the mesh


def cases(folder: Path | None) -> Iterator[Case]:
    if folder is None:
        for seed in range(100):
            head = scan_like_head(seed, triangles=TRIANGLES, coloured=False)
            clicks = dict(zip(FIVE_CLICKS, map(np.array, head.clicks(0.15, seed).values()), strict=True))
            yield Case(head.mesh, clicks, np.array([head.points[name] for name in SCORED]), 10 * scale_of(head.to_cm))
        return
    mean = np.load(folder / "mean_face.npz")
    index = dict(zip(mean["names"].tolist(), mean["index"].tolist(), strict=True))
    for path in sorted(folder.glob("*.ply")):
        job, truth = read_job(path, None, None), np.load(path.with_suffix(".truth.npz"))
        if abs(len(job.mesh.triangles) / TRIANGLES - 1) < 0.1 and "closed" not in path.stem:  # only ours opens eyes
            points = transform(np.linalg.inv(truth["to_mm"]), truth["face"][[index[name] for name in SCORED]])
            clicks = {name: np.array(click) for name, click in job.tags.landmarks.items()}
            yield Case(job.mesh, clicks, points, scale_of(truth["to_mm"]))


def by_rbf(template: Template, mesh: Mesh, clicks: Anchors) -> np.ndarray:
    return warp_template(template, clicks)


def by_autorig(template: Template, mesh: Mesh, clicks: Anchors) -> np.ndarray:
    return register(template, prepare_scan(mesh, mesh.vertices), clicks).vertices


def by_trimesh(template: Template, mesh: Mesh, clicks: Anchors, *, coarse: bool = False) -> np.ndarray:
    """After the same RBF warp, at trimesh's defaults. `coarse` gives it only the template's control mesh."""
    import trimesh

    warped = warp_template(template, clicks)
    count = template.control_count if coarse else len(warped)
    source = trimesh.Trimesh(
        warped[:count], template.control_triangles if coarse else template.skin.triangles, process=False
    )
    nearest = np.linalg.norm(warped[:count, None] - clicks.places @ warped, axis=2).argmin(0)
    fitted = trimesh.registration.nricp_amberg(
        source,
        trimesh.Trimesh(mesh.vertices, mesh.triangles, process=False),
        source_landmarks=nearest,
        target_positions=warped[nearest],
    )
    return warped + template.subdivision @ (fitted - warped[:count]) if coarse else fitted


METHODS: dict[str, Callable[[Template, Mesh, Anchors], np.ndarray]] = {
    "RBF alone": by_rbf,
    "autorig": by_autorig,
    "trimesh": by_trimesh,
    "trimesh, control mesh only": lambda *given: by_trimesh(*given, coarse=True),
}


def run_method(name: str, chosen: list[Case]) -> None:
    """Print the mean error in mm and the median seconds."""
    template, errors, seconds = generic_template(), [], []
    for case in chosen:
        matrix = align(template, case.mesh, case.clicks)
        clicks = anchor_clicks(template, {key: transform(matrix, click) for key, click in case.clicks.items()}, 0.16)
        mesh = case.mesh.moved(transform(matrix, case.mesh.vertices))
        start = time.perf_counter()
        fitted = transform(np.linalg.inv(matrix), METHODS[name](template, mesh, clicks))
        seconds.append(time.perf_counter() - start)
        found = np.array([template.position(point, fitted) for point in SCORED])
        errors.append(np.linalg.norm(found - case.truth, axis=1).mean() * case.millimetres)
    print(json.dumps([statistics.mean(errors), statistics.median(seconds)]))


def measured(*arguments: object) -> tuple[str, float, float]:
    """Run Python: its output, its seconds and its peak megabytes, as a small parent of its own sees them."""
    parent = (
        "import resource, subprocess, sys, time; start = time.perf_counter(); subprocess.run(sys.argv[1:], check=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", parent, sys.executable, *map(str, arguments)]
    *output, last = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    seconds, peak = map(float, last.split())
    return "\n".join(output), seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def whole_fit(mesh: Mesh, scratch: Path, repeats: int) -> tuple[float, float]:
    """The median seconds and the peak megabytes of `autorig fit` without clicks."""
    import trimesh

    trimesh.Trimesh(mesh.vertices, mesh.triangles, process=False).export(scratch / "scan.ply")
    command = ("-m", "autorig", "fit", scratch / "scan.ply", "-o", scratch / "rig", "--force")
    runs = [measured(*command) for _ in range(repeats)]
    return statistics.median(run[1] for run in runs), max(run[2] for run in runs)


def denser(mesh: Mesh, count: int) -> Mesh:
    """The same surface with `count` triangles: every triangle split in four, and then the largest ones again."""
    from trimesh.remesh import subdivide

    vertices, triangles = subdivide(mesh.vertices, mesh.triangles)
    centres = vertices[triangles].mean(1)
    split = np.argsort(-np.linalg.norm(vertices[triangles[:, 0]] - centres, axis=1))[: (count - len(triangles)) // 2]
    middles = len(vertices) + np.arange(len(split))
    fans = [np.c_[triangles[split, side], triangles[split, (side + 1) % 3], middles] for side in range(3)]
    return Mesh.from_faces(np.vstack([vertices, centres[split]]), np.vstack([np.delete(triangles, split, 0), *fans]))


def pose_milliseconds(rig: autorig.Rig) -> float:
    faps = {3: 400, 19: 500, 20: 500, 23: 9000, 24: 9000, 49: 8000} | dict.fromkeys((5, 10, 11, 52, 57, 58), -500)
    faps |= dict.fromkeys((6, 7, 53, 54, *range(31, 37)), 100)
    times = []
    for _ in range(200):
        start = time.perf_counter()
        rig.pose(faps)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--scans", type=int, default=3, help="how many scans to register")
    parser.add_argument("--method", choices=METHODS, help="only register, by this method, and print JSON")
    options = parser.parse_args()
    chosen = [case for _, case in zip(range(options.scans), cases(options.folder), strict=False)]
    if options.method:
        return run_method(options.method, chosen)

    print(f"{len(chosen)} scans of about {TRIANGLES:,} triangles, {os.cpu_count()} cores")
    times = {}
    for name in METHODS:
        output, _, peak = measured(__file__, *sys.argv[1:], "--method", name)
        error, times[name] = json.loads(output)
        print(f"{name:28} {error:5.2f} mm {times[name]:7.2f} s {peak:6.0f} MB", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        seconds, peak = whole_fit(chosen[0].mesh, Path(scratch), 5)
        print(f"{'whole fit, no clicks':37} {seconds:7.2f} s {peak:6.0f} MB", flush=True)
        rig = autorig.load(Path(scratch, "rig"))
        dense, peak = whole_fit(denser(chosen[0].mesh, 10 * len(chosen[0].mesh.triangles)), Path(scratch), 1)
        print(f"{'the same, ten times the triangles':37} {dense:7.2f} s {peak:6.0f} MB, {dense / seconds:.1f} times")
    for name in (name for name in METHODS if name.startswith("trimesh")):
        ratios = times[name] / times["autorig"], times[name] / seconds
        print(f"{name}: {ratios[0]:.1f} times our registration, {ratios[1]:.1f} times our whole fit")
    print(f"autorig --help: {statistics.median(measured('-m', 'autorig', '--help')[1] for _ in range(5)):.2f} s")
    print(f"one pose of {len(rig.vertices):,} vertices: {pose_milliseconds(rig):.1f} ms")


if __name__ == "__main__":
    main()
