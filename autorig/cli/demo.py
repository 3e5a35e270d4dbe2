"""`autorig demo`."""

import os
import shlex
import subprocess
from pathlib import Path

import click

from autorig.cli.options import PATH
from autorig.cli.reporting import guarded, progress


@click.command()
@click.option(
    "-o",
    "--output",
    type=PATH,
    default="autorig-demo",
    show_default=True,
    metavar="DIR",
    help="Where to put the scan, its rig and a picture.",
)
@guarded
def demo(output: Path) -> None:
    """Make a scan of a made-up person, and rig it."""
    from autorig.demo import CLICKS, RIG, SCAN, WINK, run_demo

    rig = run_demo(output, progress)
    click.echo(f"{output / RIG}: {rig.status}")
    for reason in rig.reasons:
        click.echo(f"  - {reason}")
    click.echo("\nOpen these:")
    files = {
        WINK: "the rig, winking",
        f"{RIG}/preview.png": "its tags and trial poses",
        f"{RIG}/head.glb": "the rig, for Blender or any glTF viewer",
        SCAN: f"the scan that went in, with the five clicks in {CLICKS}",
    }
    width = max(len(str(output / name)) for name in files)
    for name, meaning in files.items():
        click.echo(f"  {output / name!s:{width}}  {meaning}")
    click.echo("\nThen try:")
    for words in (
        ("pose", output / RIG, "--fap", "close_t_l_eyelid=1024", "--fap", "yaw_r_eyeball=30000", "-o", "pose.png"),
        ("fit", output / SCAN, "--mesh", "template"),
    ):
        quote = subprocess.list2cmdline if os.name == "nt" else shlex.join
        click.echo(f"  autorig {quote([str(word) for word in words])}")
    click.echo("\nFor a head of your own: autorig fit HEAD.obj")
