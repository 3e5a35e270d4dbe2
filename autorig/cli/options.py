"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path

import click

from autorig.defaults import MAX_TRIANGLES

PATH = click.Path(path_type=Path, readable=False)  # the readers say what is wrong with a path


def fit_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `mesh`, `template`, `max_triangles` and `expression`."""
    for option in (
        click.option(
            "--expression",
            type=click.Choice(["auto", "keep", "remove"]),
            default="auto",
            show_default=True,
            help="Take a smile, a pout or an open jaw off: if a scan clearly has one, never, or however faint.",
        ),
        click.option(
            "--max-triangles",
            default=MAX_TRIANGLES,
            show_default=True,
            metavar="N",
            help="Decimate above this.",
        ),
        click.option("--template", type=PATH, metavar="DIR", help="Another template, as `autorig template` makes."),
        click.option(
            "--mesh",
            type=click.Choice(["own", "template"]),
            default="own",
            show_default=True,
            help="Rig the head's own mesh, or the fitted template.",
        ),
    ):
        command = option(command)
    return command
