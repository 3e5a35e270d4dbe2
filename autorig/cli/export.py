"""`autorig export`."""

from pathlib import Path
from typing import Any

import click

import autorig
from autorig.cli.options import PATH
from autorig.cli.reporting import guarded


@click.command()
@click.argument("rig", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="OUT", help="A .glb, .fbx, .vrm, .usdz or .fdp file.")
@click.option(
    "--targets",
    multiple=True,
    metavar="SETS",
    help="Morph targets: any of faps,arkit,visemes,expressions, or none.  [default: all, or arkit,visemes]",
)
@click.option("--input-frame", is_flag=True, help="Use the coordinates and the unit of the input mesh.")
@click.option("--character", is_flag=True, help="Write the input's own file, with the face added.")
@click.option("--replace-shapes", is_flag=True, help="Let our shapes replace a character's own of the same names.")
@click.option("--web", is_flag=True, help="Write a small, compressed GLB.")
@click.option("--max-triangles", type=int, metavar="N", help="Decimate to this many.  [default: 15000 with --web]")
@guarded
def export(rig: Path, output: Path, targets: tuple[str, ...], **options: Any) -> None:
    """Write a rig as glTF, FBX, VRM, USDZ or an Xface model."""
    autorig.export(autorig.load(rig), output, targets=targets or None, **options)
