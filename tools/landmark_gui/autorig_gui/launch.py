"""Starts the program, or says why it cannot start."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from autorig.errors import AutorigError

NO_DISPLAY = "Run it on a desktop, or use `autorig fit`, which needs none."


def launch(path: Path | None, give_up: Callable[[str], None]) -> None:
    """Run until the window closes. `give_up` gets the message of a fault that Qt will not return from."""
    named = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    if sys.platform not in ("win32", "darwin") and not named:
        raise AutorigError(f"there is no display to open a window on. {NO_DISPLAY}")
    try:
        from autorig_gui.widgets.application import run
    except ImportError as error:
        raise AutorigError(f"Qt cannot be loaded ({error}). Install the system packages in docs/gui.md.") from error
    run(path, give_up)
