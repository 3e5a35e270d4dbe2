"""Runs the Khronos glTF validator, which `npm ci --prefix tests` installs."""

import json
import shutil
import subprocess
from pathlib import Path

from tests.consumers.needs import need

_TESTS = Path(__file__).resolve().parent


def validate(path):
    """The errors in a GLB, as text. Without the validator the calling test is skipped, or fails if CI is set."""
    node = shutil.which("node")
    need(node and (_TESTS / "node_modules" / "gltf-validator").is_dir(), "Node.js and `npm ci --prefix tests`")
    done = subprocess.run(
        [node, _TESTS / "gltf_validator.js", path], capture_output=True, encoding="utf-8", timeout=120
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
