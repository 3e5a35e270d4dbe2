"""The commands. Each imports its work late, so that `--help` answers at once."""

import io
import os
import sys
from pathlib import Path
from typing import Literal

import click

import autorig
from autorig.cli.demo import demo
from autorig.cli.reporting import guarded, progress, report
from autorig.errors import InputError

_PATH = click.Path(path_type=Path, readable=False)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="autorig")
@click.option("--verbose", is_flag=True, help="Show the traceback of an error.")
def commands(verbose: bool) -> None:
    """Turn a 3D head into a face that can blink, smile and speak. Start with `autorig demo`."""


@commands.command()
@click.argument("head", type=_PATH)
@click.option("--landmarks", type=_PATH, metavar="FILE", help="Clicks on the head.  [default: HEAD_STEM.landmarks.*]")
@click.option(
    "--mesh",
    type=click.Choice(["own", "template"]),
    default="own",
    show_default=True,
    help="Rig the head's own mesh, or the fitted template.",
)
@click.option("--template", type=_PATH, metavar="DIR", help="Another template, as `autorig template` makes.")
@click.option("--max-triangles", default=300_000, show_default=True, metavar="N", help="Decimate a denser mesh.")
@click.option("-o", "--output", type=_PATH, metavar="RIG", help="The rig folder.  [default: HEAD_STEM_rig]")
@click.option("--force", is_flag=True, help="Drop the tags of the rig that is there.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
@guarded
def fit(
    head: Path,
    landmarks: Path | None,
    mesh: Literal["own", "template"],
    template: Path | None,
    max_triangles: int,
    output: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Rig the head in a mesh file."""
    from autorig.formats.rig_folder import check_destination

    folder = output or Path(f"{head.stem}_rig")
    check_destination(folder)
    if folder.is_dir() and head.resolve() == (folder / "head.obj").resolve():
        raise InputError(f"{head}: the rig would replace its own input. Choose another folder.")
    shown = progress if sys.stderr.isatty() else None  # in a log, an error should stand alone
    rig = autorig.fit(
        head,
        landmarks,
        mesh=mesh,
        template=template,
        max_triangles=max_triangles,
        previous=None if force else folder,
        progress=shown,
    )
    if shown:
        shown(f"Writing {folder}")
    autorig.save(rig, folder)
    report(rig, folder, as_json=as_json)


@commands.command()
@click.argument("rig", type=_PATH)
@click.option("--fap", "faps", multiple=True, metavar="FAP=VALUE", help="Such as 3=500 or open_jaw=500. Repeatable.")
@click.option("-o", "--output", type=_PATH, required=True, metavar="OUT", help="An .obj mesh or a .png picture.")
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


@commands.command()
@click.argument("scene_desc", type=_PATH)
@click.option("-o", "--output", type=_PATH, required=True, metavar="RIG", help="The rig folder.")
@guarded
def scene(scene_desc: Path, output: Path) -> None:
    """Build a rig from the KTH system's three files."""
    from autorig.formats.rig_folder import check_destination

    check_destination(output)
    if output.is_dir() and scene_desc.resolve().parent == output.resolve():
        raise InputError(f"{output}: the rig would replace its own input. Choose another folder.")
    rig = autorig.from_scene(scene_desc)
    autorig.save(rig, output)
    report(rig, output)


commands.add_command(demo)


@commands.command()
@click.argument("rig", type=_PATH)
@click.option("-o", "--output", type=_PATH, required=True, metavar="DIR", help="A new folder for the template.")
@guarded
def template(rig: Path, output: Path) -> None:
    """Turn a finished rig into a template for heads of its kind."""
    autorig.save_template(autorig.load(rig), output)
    click.echo(f"{output}: a template. Use it with `autorig fit HEAD --template {output}`.")


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting threads takes longer than they would save
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a file's name may not suit the terminal
    try:
        commands(prog_name="autorig", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        click.echo(
            f"autorig: {error.format_message()} See `{context.command_path if context else 'autorig'} --help`.",
            err=True,
        )
        sys.exit(2)
    except click.Abort:
        click.echo("autorig: interrupted.", err=True)
        sys.exit(1)
