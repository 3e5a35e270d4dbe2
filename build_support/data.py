"""Brings the git-ignored third-party data into the source tree, when it is missing or out of date."""

import hashlib
import tempfile
from pathlib import Path
from zipfile import ZipFile

from build_support import makehuman
from build_support.wheels import ANNY, MEDIAPIPE, fetch

GEOMETRY = "templates/generic_head/geometry.npz"
MODELS = {
    f"autorig/fit/models/{name}.tflite": f"mediapipe/modules/{module}/{name}.tflite"
    for module, name in (("face_detection", "face_detection_short_range"), ("face_landmark", "face_landmark"))
}
STAMP = "build_support/data.stamp"  # a digest of the code that made the data, and of the data


def provide(root: Path) -> None:
    stamp = root / STAMP
    if all((root / name).exists() for name in (STAMP, GEOMETRY, *MODELS)) and stamp.read_text() == _digest(root):
        return
    with tempfile.TemporaryDirectory() as scratch:
        (root / GEOMETRY).parent.mkdir(parents=True, exist_ok=True)
        makehuman.pack(fetch(ANNY, Path(scratch)), root / GEOMETRY)
        with ZipFile(fetch(MEDIAPIPE, Path(scratch))) as archive:
            for target, source in MODELS.items():
                (root / target).parent.mkdir(parents=True, exist_ok=True)
                (root / target).write_bytes(archive.read(source))
    stamp.write_text(_digest(root))


def _digest(root: Path) -> str:
    paths = [*sorted((root / "build_support").glob("*.py")), *(root / name for name in (GEOMETRY, *MODELS))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
