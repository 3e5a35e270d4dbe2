"""What commands print, and how they end. Results go to standard output; progress and errors to standard error."""

import functools
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autorig.errors import AutorigError, InputError
from autorig.formats.files.keeping import telling
from autorig.progress import Watcher, watching

if TYPE_CHECKING:
    from autorig.rig.record import Rig

_PATIENCE = 2.0  # seconds


def progress(step: str) -> None:
    click.echo(f"{step}...", err=True)


def _watcher() -> Watcher:
    """Says how far a step has come, once it has taken a while."""
    due = time.monotonic() + _PATIENCE

    def show(step: str, share: float) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + (0.3 if sys.stderr.isatty() else 2 * _PATIENCE)
            click.echo(f"{step}: {share:.0%}   " + ("\r" if sys.stderr.isatty() else "\n"), err=True, nl=False)

    return show


def report(rig: "Rig", folder: Path, *, as_json: bool = False) -> None:
    """Say what became of a rig that was saved."""
    if as_json:
        facts = {"rig": str(folder), "status": rig.status, "reasons": rig.reasons, "notes": rig.notes, "fapu": rig.fapu}
        click.echo(json.dumps(facts))
        return
    for note in rig.notes:
        click.echo(f"Note: {note}", err=True)
    click.echo(f"{folder}: {rig.status}")
    for reason in rig.reasons:
        click.echo(f"  - {reason}")
    click.echo(f"Look at {folder / 'preview.png'}")


def give_up(message: str) -> None:
    """End before Qt does, which would abort with a core dump."""
    click.echo(f"autorig: {message}", err=True)
    os._exit(1)


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `--verbose`, and turn whatever it raises into a short message and an exit status."""

    @click.option("--verbose", is_flag=True, help="Show the traceback of an error.")
    @functools.wraps(command)
    def run(verbose: bool, **arguments: Any) -> None:
        try:
            with telling(lambda message: click.echo(f"Note: {message}", err=True)), watching(_watcher()):
                command(**arguments)
        except click.ClickException:
            raise
        except Exception as error:
            if verbose or click.get_current_context().find_root().params.get("verbose"):
                import traceback

                traceback.print_exc()
            message = str(error)
            if not isinstance(error, AutorigError):
                message = f"unexpected {type(error).__name__}: {error}. Run again with --verbose, and report it."
            click.echo(f"autorig: {message}", err=True)
            sys.exit(2 if isinstance(error, InputError) else 1)

    return run
