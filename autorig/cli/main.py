"""The program. Each command is in the module of its name, and imports its work late, so that `--help` is quick."""

import gc
import importlib
import io
import pkgutil
import sys

import click

import autorig.cli
from autorig.cores import tune_process


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="autorig")
@click.option("--verbose", is_flag=True, help="Show the traceback of an error.")
def commands(verbose: bool) -> None:
    """Turn a 3D head into a face that can blink, smile and speak. Start with `autorig demo`."""


for _module in pkgutil.iter_modules(autorig.cli.__path__):
    if _module.name != "main":
        _command = getattr(importlib.import_module(f"autorig.cli.{_module.name}"), _module.name, None)
        if isinstance(_command, click.Command):
            commands.add_command(_command)


def main() -> None:
    tune_process()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a file's name may not suit the terminal
    try:
        # On Windows, click would expand ~, %NAME% and patterns such as `scan[1].obj`, even in quotes.
        commands(prog_name="autorig", standalone_mode=False, windows_expand_args=False)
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
    finally:
        gc.freeze()  # nothing is left to collect but what the system is about to take back
