"""The whole `autorig fit` without clicks, beside trimesh's non-rigid ICP alone; then large inputs. Unix only.

FOLDER is laid out as for accuracy.py, and its first three scans named *whole* are used. trimesh warps the face of its
mean_face.npz, from the five clicks. Runs of the two alternate, so that a change in the machine's load meets both.
"""

import argparse
import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image

import autorig
from autorig.formats.job import read_job
from autorig.formats.meshes.obj.writer import write_obj
from autorig.formats.meshes.reading import read_mesh
from autorig.mesh.material import Texture
from autorig.mesh.record import Mesh
from autorig.mesh.similarity import fit_similarity, transform
from autorig.synthetic import scan_like_head

FACE_VERTICES = 6706  # the first of the mean face's: without the skull and the neck
HUGE_TRIANGLES, HUGE_SIDE = 1_400_000, 16_384
ROUNDS = 3  # of each scan in turn with trimesh, and of each large input in turn with a usual one
_WATCHER = (  # a small parent, whose children's use is the command's alone
    "import resource, subprocess, sys, time; start = time.perf_counter();"
    "subprocess.run(sys.argv[1:], check=True, capture_output=True); use = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(time.perf_counter() - start, use.ru_utime + use.ru_stime, use.ru_maxrss)"
)


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.cpu_seconds:6.1f} s of CPU {self.megabytes:6.0f} MB"


def middle(costs: Sequence[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]


def trimesh_seconds(scan: Path) -> float:
    job = read_job(scan, None, None)
    with np.load(scan.with_name("mean_face.npz")) as mean:
        index, face, triangles = (
            dict(zip(mean["names"], mean["index"], strict=True)),
            mean["vertices"],
            mean["triangles"],
        )
    rows, clicks = [index[name] for name in job.tags.landmarks], np.array([*job.tags.landmarks.values()])
    placed = transform(fit_similarity(face[rows], clicks), face[:FACE_VERTICES])
    source = trimesh.Trimesh(placed, triangles[triangles.max(1) < FACE_VERTICES], process=False)
    target = trimesh.Trimesh(job.mesh.vertices, job.mesh.triangles, process=False)
    start = time.perf_counter()
    trimesh.registration.nricp_amberg(source, target, source_landmarks=np.array(rows), target_positions=clicks)
    return time.perf_counter() - start


def whole_fit(head: Path, checkout: Path | None = None) -> Cost:
    """From start-up to the last file, which goes into the folder `rig` beside the head."""
    shutil.rmtree(rig := head.with_name("rig"), ignore_errors=True)
    return cost_of("fit", head, "-o", rig, checkout=checkout)


def cost_of(*arguments: str | Path, checkout: Path | None = None) -> Cost:
    """Of one command of the installed autorig, or of that in a checkout."""
    command = [sys.executable, "-c", _WATCHER, sys.executable, "-m", "autorig", *map(str, arguments)]
    said = subprocess.run(command, check=True, stdout=subprocess.PIPE, cwd=checkout or tempfile.gettempdir()).stdout
    seconds, cpu_seconds, peak = map(float, said.split())
    return Cost(seconds, cpu_seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def stored(mesh: Mesh, path: Path) -> Path:
    trimesh.Trimesh(mesh.vertices, mesh.triangles, process=False).export(path)
    return path


def with_huge_texture(path: Path) -> Path:
    mesh = scan_like_head(0, triangles=80_000).mesh
    look = mesh.materials[0]
    pixels = np.asarray(Image.fromarray(look.texture.pixels).resize((HUGE_SIDE, HUGE_SIDE), Image.Resampling.BILINEAR))
    huge = replace(look, texture=Texture.from_pixels("huge", pixels, "jpg"))
    write_obj(replace(mesh, materials=(huge, *mesh.materials[1:])), path)
    return path


def denser(mesh: Mesh, count: int) -> Mesh:
    """The same surface with about `count` triangles: all split in four, and then the largest in three."""
    vertices, triangles = mesh.vertices, mesh.triangles
    while 3 * len(triangles) < count:
        vertices, triangles = trimesh.remesh.subdivide(vertices, triangles)
    centres = vertices[triangles].mean(1)
    split = np.argsort(-np.linalg.norm(vertices[triangles[:, 0]] - centres, axis=1))[
        : max(count - len(triangles), 0) // 2
    ]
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
    parser.add_argument("folder", type=Path)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="also give the large inputs to this autorig")
    options = parser.parse_args()
    compileall.compile_dir(Path(autorig.__file__).parent, quiet=1)  # as pip does
    scans = sorted(options.folder.glob("*whole*.ply"))[:3]
    with tempfile.TemporaryDirectory() as name:
        scratch, ours, theirs = Path(name), [], []
        os.environ["XDG_CACHE_HOME"] = name
        print(f"with no cache  {whole_fit(Path(shutil.copy(scans[0], scratch / 'scan.ply')))}")
        for scan in ROUNDS * scans:
            alone = Path(shutil.copy(scan, scratch / "scan.ply"))
            ours += [whole_fit(alone), whole_fit(alone)]
            theirs.append(trimesh_seconds(scan))
            ours += [whole_fit(alone), whole_fit(alone)]
        usual = middle(ours)
        print(f"nricp_amberg   {statistics.median(theirs):6.2f} s")
        print(f"whole fit      {usual}: {usual.seconds / statistics.median(theirs):.3f} of that", flush=True)
        shares = np.median(np.reshape([cost.seconds for cost in ours], (len(theirs), -1)), axis=1) / theirs
        print(f"  beside each  {' '.join(f'{share:.2f}' for share in shares)}")
        rig, mesh = autorig.load(scratch / "rig"), read_mesh(alone).mesh
        print(f"one pose of {len(rig.vertices):,} vertices: {pose_milliseconds(rig):.1f} ms")
        for label, head in {
            "ten times": stored(denser(mesh, 10 * len(mesh.triangles)), scratch / "tenfold.ply"),
            "1.4 million": stored(denser(mesh, HUGE_TRIANGLES), scratch / "huge.ply"),
            "16K texture": with_huge_texture(scratch / "painted.obj"),
        }.items():
            runs = [(alone, None), (head, None), *([(head, options.against)] if options.against else [])]
            rounds = [[whole_fit(*run) for run in runs] for _ in range(ROUNDS)]
            usual, cost, *others = map(middle, zip(*rounds, strict=True))
            print(f"{label:14} {cost}: {cost.seconds / usual.seconds:.1f} times the usual", flush=True)
            for other in others:
                print(f"  the other    {other}", flush=True)


if __name__ == "__main__":
    main()
