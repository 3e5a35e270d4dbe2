"""`autorig say`."""

from pathlib import Path

import click

import autorig
from autorig.cli.options import PATH
from autorig.cli.reporting import guarded
from autorig.cores import allow_forks


@click.command()
@click.argument("rig", type=PATH)
@click.argument("text")
@click.option(
    "--voice", default="en-us", show_default=True, metavar="NAME", help="A language, as in de+f3, or kokoro:af_heart."
)
@click.option("--emotion", metavar="NAME", help="One of joy, sadness, anger, fear, disgust and surprise.")
@click.option("--size", default=512, show_default=True, metavar="N", help="The side of an .mp4 or a .gif, in pixels.")
@click.option("-o", "--output", type=PATH, required=True, metavar="OUT", help="A .glb, .mp4, .gif, .fap or .csv file.")
@guarded
def say(rig: Path, text: str, voice: str, emotion: str | None, size: int, output: Path) -> None:
    """Make a rig speak a text. Unless OUT is an .mp4, the sound goes into a .wav beside it."""
    from autorig.formats.clips.by_ending import check_clip_path
    from autorig.formats.clips.speech_output import write_speech
    from autorig.motion.speech.voice import spoken_clip

    allow_forks()
    check_clip_path(output)
    clip = spoken_clip(text, voice, emotion)
    beside = write_speech(autorig.load(rig), clip, output, size=size)
    click.echo(f"{output}: {clip.duration:.1f} s")
    if beside:
        click.echo(f"{beside}: the sound, which a {output.suffix} file cannot hold")
