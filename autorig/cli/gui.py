"""`autorig gui`."""

import os
from pathlib import Path

import click

from autorig.cli.options import PATH
from autorig.cli.reporting import guarded
from autorig.extras import require


@click.command()
@click.argument("path", type=PATH, required=False, metavar="[HEAD | RIG | BATCH_OUTPUT]")
@guarded
def gui(path: Path | None) -> None:
    """Click, check, correct and play a head in a window."""
    for module in ("PySide6", "moderngl"):
        require(module, "gui")
    from autorig_gui.launch import launch

    launch(path, _give_up)


def _give_up(message: str) -> None:
    """End before Qt does, which would abort with a core dump."""
    click.echo(f"autorig: {message}", err=True)
    os._exit(1)
