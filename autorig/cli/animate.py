"""`autorig animate`."""

from pathlib import Path

import click

import autorig
from autorig.cli.options import PATH
from autorig.cli.reporting import guarded


@click.command()
@click.argument("rig", type=PATH)
@click.argument("source", type=PATH)
@click.option("--audio", type=PATH, metavar="FILE", help="A recording that starts with the source, for an .mp4.")
@click.option("--size", default=512, show_default=True, metavar="N", help="The side of an .mp4 or a .gif, in pixels.")
@click.option("-o", "--output", type=PATH, required=True, metavar="OUT", help="A .glb, .mp4, .gif, .fap or .csv file.")
@guarded
def animate(rig: Path, source: Path, audio: Path | None, size: int, output: Path) -> None:
    """Play a FAP stream, a script, phoneme timings or motion capture on a rig."""
    for warning in autorig.animate(autorig.load(rig), source, output, audio=audio, size=size):
        click.echo(f"Warning: {warning}", err=True)
    if audio and output.suffix.lower() != ".mp4":
        click.echo(f"Warning: only an .mp4 holds sound, so {output} is silent.", err=True)
    click.echo(f"Wrote {output}")
