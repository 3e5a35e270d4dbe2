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
@click.option("--input-frame", is_flag=True, help="Put the head back in the input's own place and unit.")
@guarded
def export(rig: Path, output: Path, targets: tuple[str, ...], input_frame: bool) -> None:
    """Write a rig as glTF, USDZ or an Xface model."""
    from autorig.formats.export import export_rig
    from autorig.formats.morph_targets import ALL_SETS

    export_rig(autorig.load(rig), output, targets=targets or ALL_SETS, input_frame=input_frame)
