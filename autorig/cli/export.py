"""`autorig export`."""

from pathlib import Path

import click

import autorig
from autorig.cli.options import PATH
from autorig.cli.reporting import guarded


@click.command()
@click.argument("rig", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="OUT", help="A .glb, .usdz or .fdp file.")
@click.option(
    "--targets",
    multiple=True,
    metavar="SETS",
    help="The morph targets to write: any of faps,arkit,visemes,expressions, or none.  [default: all]",
)
@click.option("--input-frame", is_flag=True, help="Use the coordinates and the unit of the input mesh.")
@guarded
def export(rig: Path, output: Path, targets: tuple[str, ...], input_frame: bool) -> None:
    """Write a rig as glTF, USDZ or an Xface model."""
    from autorig.formats.exports.morph_targets import ALL_SETS

    autorig.export(autorig.load(rig), output, targets=targets or ALL_SETS, input_frame=input_frame)
