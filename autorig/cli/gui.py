"""`autorig gui`."""

from pathlib import Path

import click

from autorig.cli.options import PATH
from autorig.cli.reporting import give_up, guarded
from autorig.extras import require


@click.command()
@click.argument("path", type=PATH, required=False, metavar="[HEAD | RIG | BATCH_OUTPUT]")
@guarded
def gui(path: Path | None) -> None:
    """Click, check, correct and play a head in a window."""
    for module in ("PySide6", "moderngl"):
        require(module, "gui")
    from autorig_gui.launch import launch

    launch(path, give_up)
