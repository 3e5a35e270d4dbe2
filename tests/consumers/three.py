"""Draws a GLB with three.js in headless Chromium, which `.ci/install-consumers` installs."""

import base64
import io
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

from tests.consumers.needs import need

_HERE = Path(__file__).resolve().parent


def draw_with_three(path, poses, page=_HERE / "three_page.html"):
    """The names of the targets, and a (512, 512, 3) front view of each pose. Poses are as in blender.py."""
    node, chromium = shutil.which("node"), shutil.which("chromium")
    installed = node and chromium and (_HERE.parent / "node_modules" / "three").is_dir()
    need(installed, "three.js and Chromium: run .ci/install-consumers")
    command = [node, _HERE / "three_driver.js", chromium, page, path, json.dumps(poses)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == 0, done.stderr
    answer = json.loads(done.stdout)
    assert answer["complaints"] == [], answer["complaints"]
    files = [io.BytesIO(base64.b64decode(each["picture"].partition(",")[2])) for each in answer["drawn"]]
    return answer["drawn"][0]["targets"], [np.asarray(Image.open(file).convert("RGB"), int) for file in files]
