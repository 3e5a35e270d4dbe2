"""`autorig pose`."""

from pathlib import Path

import click

import autorig
from autorig.cli.options import PATH
from autorig.cli.reporting import guarded
from autorig.errors import InputError


@click.command()
@click.argument("rig", type=PATH)
@click.option("--fap", "faps", multiple=True, metavar="FAP=VALUE", help="Such as 3=500 or open_jaw=500. Repeatable.")
@click.option("-o", "--output", type=PATH, required=True, metavar="OUT", help="An .obj mesh or a .png picture.")
@guarded
def pose(rig: Path, faps: tuple[str, ...], output: Path) -> None:
    """Pose a rig by MPEG-4 FAPs. A value of 1024 is one unit; angles are in 1e-5 rad."""
    values: dict[str, float] = {}
    for text in faps:
        name, _, value = text.partition("=")
        if name in values:
            raise InputError(f"FAP {name} is given twice. Give it once.")
        try:
            values[name] = float(value)
        except ValueError:
            raise InputError(f"--fap {text}: write a FAP, `=` and a number, as in open_jaw=500.") from None
    loaded = autorig.load(rig)
    autorig.save_pose(loaded, loaded.pose(values), output)
