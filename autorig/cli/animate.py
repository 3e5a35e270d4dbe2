"""`autorig animate`."""

import os
from pathlib import Path
from typing import Any

import click

import autorig
from autorig.cli.options import PATH
from autorig.cli.reporting import guarded
from autorig.cores import allow_forks


@click.command()
@click.argument("rig", type=PATH)
@click.argument("source", type=PATH)
@click.option("--audio", type=PATH, metavar="FILE", help="A recording that starts with the source, for an .mp4.")
@click.option("--size", default=512, show_default=True, metavar="N", help="The side of an .mp4 or a .gif, in pixels.")
@click.option("--text", metavar="WORDS|FILE", help="What a recording says, for a closer fit.")
@click.option("--language", default="en", show_default=True, metavar="CODE", help="Of a recording.")
@click.option("--model", metavar="NAME|DIR", help="For noisy English: facebook/wav2vec2-base-960h, fetched once.")
@click.option("--emotion", metavar="NAME", help="One of joy, sadness, anger, fear, disgust and surprise.")
@click.option("--seed", default=0, show_default=True, metavar="N", help="Decides a recording's blinks and nods.")
@click.option("--targets", metavar="SETS", help="Solve the clip into arkit, visemes or expressions.")
@click.option("--clip-only", is_flag=True, help="A GLB of the animation alone, for any head with those targets.")
@click.option("--character", is_flag=True, help="Add the clip to the input's own file.")
@click.option(
    "-o",
    "--output",
    type=PATH,
    required=True,
    metavar="OUT",
    help="A .glb, .mp4, .gif, .fap, .csv, .json or .TextGrid.",
)
@guarded
def animate(rig: Path, source: Path, output: Path, text: str | None, **options: Any) -> None:
    """Play a recording, a folder of them, a FAP stream, a script, phoneme timings or motion capture on a rig."""
    from autorig.formats.files.text import read_text

    allow_forks()
    if text is not None and (os.path.isfile(text) or text.lower().endswith(".txt")):  # noqa: PTH113 - it may be long
        text = read_text(Path(text), "text")
    for warning in autorig.animate(autorig.load(rig), source, output, text=text, **options):
        click.echo(f"Warning: {warning}", err=True)
    if options["audio"] and output.suffix.lower() != ".mp4":
        click.echo(f"Warning: only an .mp4 holds sound, so {output} is silent.", err=True)
    click.echo(f"Wrote {output}")
