"""`autorig template`."""

from pathlib import Path

import click

import autorig
from autorig.cli.options import PATH
from autorig.cli.reporting import guarded


@click.command()
@click.argument("rig", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="DIR", help="A new folder for the template.")
@guarded
def template(rig: Path, output: Path) -> None:
    """Turn a finished rig into a template for heads of its kind."""
    autorig.save_template(autorig.load(rig), output)
    click.echo(f"{output}: a template. Use it with `autorig fit HEAD --template {output}`.")
