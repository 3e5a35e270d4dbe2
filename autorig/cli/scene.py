"""`autorig scene`."""

from pathlib import Path

import click

import autorig
from autorig.cli.options import PATH
from autorig.cli.reporting import guarded, report
from autorig.errors import InputError


@click.command()
@click.argument("scene_desc", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="RIG", help="The rig folder.")
@guarded
def scene(scene_desc: Path, output: Path) -> None:
    """Build a rig from the KTH system's three files."""
    from autorig.formats.rig_folder import check_destination, stored_tags

    check_destination(output)
    if output.is_dir() and scene_desc.resolve().parent == output.resolve():
        raise InputError(f"{output}: the rig would replace its own input. Choose another folder.")
    if (tags := stored_tags(output)) and (tags.landmarks or tags.corrected):
        raise InputError(f"{output}: the clicks and corrections in its tags.json would be lost. Choose another folder.")
    rig = autorig.from_scene(scene_desc)
    autorig.save(rig, output)
    report(rig, output)
