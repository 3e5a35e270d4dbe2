"""A virtual screen for the tests that open windows, and heads for them to open."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

from autorig.fit import start
from tests.scans import write_scan

if not os.environ.get("CI") and not all(map(find_spec, ("PySide6", "moderngl", "pytestqt"))):
    collect_ignore_glob = ["test_window*.py", "test_*_panel.py"]


@pytest.fixture(scope="session")
def display():
    """Xvfb, which ends when its last client does. Other systems use their own screen."""
    if sys.platform != "linux":
        return
    if not shutil.which("Xvfb"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Xvfb is missing: run .ci/install-gui")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp", "-terminate"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    number = server.stdout.readline().strip()
    assert number, "Xvfb did not start"
    os.environ.update(DISPLAY=f":{number}", QT_QPA_PLATFORM="xcb")
    return server


@pytest.fixture(scope="session")
def qapp_args(display):
    return ["autorig", "-style", "Fusion"]


@pytest.fixture
def clicked_file(head_file, tmp_path):
    """A head with five clicks beside it, in a folder of the test's own."""
    return shutil.copytree(head_file.parent, tmp_path / "heads") / head_file.name


@pytest.fixture
def faceless_file(head, tmp_path, monkeypatch):
    """A head without clicks, on which the detector finds nothing, as on an animal."""
    monkeypatch.setattr(start, "find_face", lambda *arguments: None)
    return write_scan(tmp_path / "heads", head.mesh)
