"""The release's own code, taken from git's history, and run in another process."""

import hashlib
import io
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from filelock import FileLock

from tests.consumers.needs import need

COMMIT = "57668647f959b3fa73ece38a5c2de864dba1ac81"
HERE = Path(__file__).parent
CHECKOUT = HERE.parents[1]


def unpacked(cache):
    """The release's source tree, without the data that its build brings."""

    def unpack(folder):
        need(shutil.which("git"), "git")
        archive = subprocess.run(["git", "archive", "--format=zip", COMMIT], cwd=CHECKOUT, capture_output=True)
        need(archive.returncode == 0, f"commit {COMMIT}: in a shallow clone, run `git fetch --unshallow`")
        zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)

    return _once(cache / COMMIT[:7], unpack)


def stored_work(cache):
    """What `store_work.py` writes. It is kept until that script changes, or the cache is moved."""
    source, script = unpacked(cache), HERE / "store_work.py"
    key = hashlib.sha256(script.read_bytes() + os.fsencode(source)).hexdigest()[:12]
    return _once(cache / key, lambda folder: run_script(source, script, folder))


def run_script(source, script, *arguments):
    """The output of a script that imports autorig from this source tree."""
    path = os.pathsep.join(map(str, (source, source / "tools" / "landmark_gui")))
    command = [sys.executable, str(script), *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run(command, cwd=source, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def _once(folder, make):
    """The folder is made where it stays, since stored work holds absolute paths."""
    finished = folder.with_suffix(".finished")
    with FileLock(folder.with_suffix(".lock")):
        if not finished.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            finished.touch()
    return folder
