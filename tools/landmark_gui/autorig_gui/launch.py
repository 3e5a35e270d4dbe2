"""Starts the program, or says why it cannot start."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from autorig.errors import AutorigError

if TYPE_CHECKING:
    from autorig.stage.show import Show

_NO_DISPLAY = "Run it on a desktop, or use `autorig fit`, which needs none."


def launch(path: "Path | Show | None", give_up: Callable[[str], None]) -> None:
    """Open a file or show a stage, until the window closes.

    `give_up` gets the message of a fault that Qt will not return from."""
    named = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    if sys.platform not in ("win32", "darwin") and not named:
        raise AutorigError(f"there is no display to open a window on. {_NO_DISPLAY}")
    try:
        from autorig_gui.widgets.application import run
    except ImportError as error:
        raise AutorigError(f"Qt cannot be loaded ({error}). Install the system packages in docs/gui.md.") from error
    remedy = f"{_NO_DISPLAY}\nFor Qt's system packages, see docs/gui.md."
    run(path, lambda fault: give_up(f"Qt cannot open a window ({fault}). {remedy}"))
