"""`autorig fit`."""

import sys
from pathlib import Path
from typing import Literal

import click

import autorig
from autorig.cli.options import PATH, fit_options
from autorig.cli.reporting import guarded, progress, report
from autorig.cores import partnership, tune_short_command
from autorig.defaults import Expression
from autorig.errors import InputError


@click.command()
@click.argument("head", type=PATH)
@click.option("--landmarks", type=PATH, metavar="FILE", help="Clicks on the head.  [default: HEAD_STEM.landmarks.*]")
@fit_options
@click.option("-o", "--output", type=PATH, metavar="RIG", help="The rig folder.  [default: HEAD_STEM_rig]")
@click.option("--force", is_flag=True, help="Drop the tags of the rig that is there.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
@guarded
@partnership()
def fit(
    head: Path,
    landmarks: Path | None,
    mesh: Literal["own", "template"],
    template: Path | None,
    max_triangles: int,
    expression: Expression,
    output: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Rig the head in a mesh file."""
    from autorig.formats.rig_folder import check_destination

    tune_short_command()
    folder = output or Path(f"{head.stem}_rig")
    check_destination(folder)
    own_files = (folder / name for name in ("head.obj", "head.glb"))
    if folder.is_dir() and any(head.resolve() == path.resolve() for path in own_files):
        raise InputError(f"{head}: the rig would replace its own input. Choose another folder.")
    shown = progress if sys.stderr.isatty() else None  # in a log, an error should stand alone
    rig = autorig.fit(
        head,
        landmarks,
        mesh=mesh,
        template=template,
        max_triangles=max_triangles,
        expression=expression,
        previous=None if force else folder,
        progress=shown,
    )
    if shown:
        shown(f"Writing {folder}")
    autorig.save(rig, folder)
    report(rig, folder, as_json=as_json)
    if template is None:
        from autorig.formats.templates.folder import keep_generic_template

        keep_generic_template()
