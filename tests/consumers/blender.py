"""Opens a GLB, USDZ or FBX file in Blender, which `.ci/install-consumers` installs, and says what it saw.

seen = open_in_blender(path, poses=[{"jawOpen": 1}, {"Head": (0.1, 0.2, 0)}], times=[0, 0.5])
assert largest_error(rig, seen.poses[0], rig.pose(shapes={"jawOpen": 1})) < 0.01
"""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from autorig.formats.exports.shading import primitives
from tests.consumers.needs import need


@dataclass(frozen=True)
class Seen:
    """Vertices are in the rig's axes, and in hundredths of Blender's unit: cm, for a file in metres."""

    shape_keys: list  # without the basis
    actions: list
    bones: list
    empties: dict  # (3,) positions by name
    materials: list
    images: list  # the [width, height] of each that a material uses
    rest: np.ndarray  # (N, 3)
    poses: np.ndarray  # (P, N, 3)
    frames: np.ndarray  # (K, N, 3)


def run_in_blender(*arguments, folder=None):
    """Run a script in the Python that has `bpy`."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    python = Path(os.environ.get("AUTORIG_TEST_BLENDER") or cache / "autorig" / "blender") / "bin" / "python"
    need(python.exists(), "Blender: run .ci/install-consumers")
    done = subprocess.run([python, "-I", *arguments], cwd=folder, capture_output=True, errors="replace", timeout=600)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]


def open_in_blender(path, *, poses=(), times=()):
    """A pose maps shape keys to weights, and bones to (pitch, yaw, roll) in radians. `times` are seconds of a clip."""
    with tempfile.TemporaryDirectory() as scratch:
        request = {"path": str(path), "poses": list(poses), "times": [float(time) for time in times]}
        (Path(scratch) / "request.json").write_text(json.dumps(request))
        run_in_blender(Path(__file__).with_name("blender_script.py"), scratch)
        with np.load(Path(scratch) / "vertices.npz") as vertices:
            return Seen(**json.loads((Path(scratch) / "answer.json").read_text()), **vertices)


def largest_error(rig, seen, expected):
    """The largest distance between Blender's (N, 3) vertices and the rig's (V, 3), which a GLB repeats on seams."""
    in_glb = np.concatenate([part.vertices for part in primitives(rig.mesh)])
    return np.linalg.norm(seen - (expected[in_glb] if len(seen) == len(in_glb) else expected), axis=1).max()
