"""A virtual screen for the tests that open windows, and heads for them to open."""

import os
import shutil
import sys
from importlib.util import find_spec

import pytest

from autorig.fit.detect import search
from tests.scans import write_scan
from tests.virtual_screen import start_screen

if not os.environ.get("CI") and not all(map(find_spec, ("PySide6", "moderngl", "pytestqt"))):
    collect_ignore_glob = ["test_window*.py", "test_*_panel.py"]


@pytest.fixture(scope="session")
def display():
    """Systems other than Linux use their own screen."""
    if sys.platform != "linux":
        return
    server, variables = start_screen()
    os.environ.update(variables)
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
    monkeypatch.setattr(search, "find_face", lambda *arguments: None)
    return write_scan(tmp_path / "heads", head.mesh)
