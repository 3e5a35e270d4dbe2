"""`autorig batch`."""

import contextlib
import logging
import os
import shlex
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autorig.cli.options import PATH, fit_options
from autorig.cli.reporting import guarded
from autorig.defaults import TIMEOUT
from autorig.errors import AutorigError

if TYPE_CHECKING:
    from autorig.batch.run import Progress, Result

_LISTED = 10  # heads that are named at the end


@click.command()
@click.argument("folder", type=PATH)
@click.option("-o", "--output", type=PATH, metavar="OUT", required=True, help="The folder for the rigs and the report.")
@click.option("--jobs", type=int, metavar="N", help="Heads at a time.  [default: one a core, as memory allows]")
@click.option("--timeout", type=float, default=TIMEOUT, show_default=True, metavar="S", help="Seconds for one head.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, which shares the file system.")
@click.option(
    "--export",
    "exports",
    type=click.Choice(["usdz", "fdp", "fbx", "vrm", "web"], case_sensitive=False),
    multiple=True,
    help="Add this format to every rig. May be repeated.",
)
@click.option(
    "--look", type=PATH, metavar="RIG", help="Give every head the look and strengths of this rig or tags.json."
)
@fit_options
@guarded
def batch(folder: Path, output: Path, scheduler: str | None, **options: Any) -> None:
    """Rig every head under a folder, and say which to look at. Run it again to do only what is left."""
    from autorig.batch.run import run_batch

    if scheduler:
        logging.disable()  # Dask logs a traceback for each error that it also raises
    earlier_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with _bar() if sys.stderr.isatty() else _lines() as show:
            result = run_batch(folder, output, scheduler=scheduler, progress=show, **options)
    except KeyboardInterrupt:
        raise AutorigError("interrupted. Run the same command again to do what is left.") from None
    finally:
        signal.signal(signal.SIGTERM, earlier_handler)
    _conclude(result, output)
    if any(entry.status == "failed" for entry in result.entries):
        sys.exit(1)


@contextlib.contextmanager
def _bar() -> Iterator[Callable[["Progress"], None]]:
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    bar = rich.Progress(
        rich.TextColumn("{task.description}"),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TextColumn("{task.fields[tally]}"),
        rich.TimeRemainingColumn(),
        rich.TextColumn("left"),
        console=console,
        transient=True,
        refresh_per_second=2,
        speed_estimate_period=600,
    )
    task = bar.add_task("", tally="")

    def show(progress: "Progress") -> None:
        if progress.record is None:
            bar.reset(task)
        tally = _tally(progress.statuses)
        bar.update(task, description=progress.stage, completed=progress.done, total=progress.total, tally=tally)
        bar.start()

    try:
        yield show
    finally:
        bar.stop()


@contextlib.contextmanager
def _lines() -> Iterator[Callable[["Progress"], None]]:
    began = 0.0

    def show(progress: "Progress") -> None:
        nonlocal began
        record, done, total = progress.record, progress.done, progress.total
        if record is None:
            began = time.monotonic()
            click.echo(f"{progress.stage}: {total:,} to do", err=True)
            return
        left = timedelta(seconds=round((time.monotonic() - began) / done * (total - done)))
        reason = f": {record.reasons[0]}" if record.reasons else ""
        click.echo(_printable(f"[{done}/{total}, {left} left] {record.input}: {record.status}{reason}"), err=True)

    yield show


def _conclude(result: "Result", output: Path) -> None:
    waiting = [entry for entry in result.entries if entry.waiting]
    for entry in waiting[:_LISTED]:
        click.echo(_printable(f"{entry.name}: {entry.status}: {entry.reasons[0]}"))
    if len(waiting) > _LISTED:
        click.echo(f"...and {len(waiting) - _LISTED:,} more")
    if result.unread:
        names = ", ".join(result.unread[:3]) + f" and {len(result.unread) - 3:,} more" * (len(result.unread) > 3)
        click.echo(_printable(f"Skipped, as their formats are not read: {names}. Export them as OBJ or GLB."))
    statuses = Counter[str]("ok" if entry.accepted else entry.status for entry in result.entries)
    earlier = len(result.entries) - result.fitted
    click.echo(_tally(statuses) + (f" ({earlier:,} already done)" if earlier else ""))
    click.echo(f"Report: {output / 'report.html'}")
    quoted = f'"{output}"' if os.name == "nt" else shlex.quote(str(output))
    click.echo(f"Review: autorig gui {quoted}")


def _tally(statuses: Mapping[str, int]) -> str:
    return f"{statuses['ok']:,} ok, {statuses['review']:,} to review, {statuses['failed']:,} failed"


def _printable(text: str) -> str:
    """A file's name must not start a new line or steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
