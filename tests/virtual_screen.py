"""A screen for the tests that open windows on Linux."""

import shutil
import subprocess

from tests.consumers.needs import need


def start_screen():
    """Xvfb, which ends when its last client does, and the environment variables that lead Qt to it."""
    need(shutil.which("Xvfb"), "Xvfb: run .ci/install-gui")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp", "-terminate"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    number = server.stdout.readline().strip()
    assert number, "Xvfb did not start"
    return server, {"DISPLAY": f":{number}", "QT_QPA_PLATFORM": "xcb"}
