"""`autorig blender`."""

from pathlib import Path

import click

import autorig
from autorig.cli.options import PATH
from autorig.cli.reporting import guarded, progress
from autorig.errors import InputError


@click.command()
@click.option("-o", "--output", type=PATH, default="autorig.zip", show_default=True, metavar="ZIP", help="The add-on.")
@click.option("--work", type=PATH, hidden=True)  # the add-on's own call: rig the head.obj in this folder
@guarded
def blender(output: Path, work: Path | None) -> None:
    """Pack the add-on for Blender 4.2 and later."""
    from autorig.formats.blender import write_add_on, write_face
    from autorig.formats.files.limits import TRIANGLES

    if work:
        rig = autorig.fit(work / "head.obj", max_triangles=TRIANGLES, previous=work / "rig", progress=progress)
        progress("Writing the rig")
        autorig.save(rig, work / "rig")
        write_face(rig, work / "head.obj", output)
        return
    if output.suffix.lower() != ".zip":
        raise InputError(f"{output}: the add-on is a ZIP. Give the file the ending .zip.")
    write_add_on(output)
    click.echo(f"Wrote {output}. In Blender, choose Edit > Preferences > Add-ons > Install from Disk.")
