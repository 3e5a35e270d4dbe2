"""`autorig pose`."""

from pathlib import Path

import click

import autorig
from autorig.cli.options import PATH
from autorig.cli.reporting import guarded
from autorig.errors import InputError
from autorig.mpeg4.shapes import HighLevelValue, high_level_fap

_EXAMPLES = {"fap": "open_jaw=500", "shape": "jawOpen=0.5", "muscle": "smile=0.5"}


@click.command()
@click.argument("rig", type=PATH)
@click.option(
    "--fap",
    "faps",
    multiple=True,
    metavar="FAP=VALUE",
    help="Such as 3=500, open_jaw=500, viseme=aa or expression=joy. Repeatable.",
)
@click.option("--shape", "shapes", multiple=True, metavar="NAME=WEIGHT", help="Such as jawOpen=0.5. Repeatable.")
@click.option("--muscle", "muscles", multiple=True, metavar="NAME=WEIGHT", help="Such as smile=0.5. Repeatable.")
@click.option("-o", "--output", type=PATH, required=True, metavar="OUT", help="An .obj mesh or a .png picture.")
@guarded
def pose(rig: Path, faps: tuple[str, ...], shapes: tuple[str, ...], muscles: tuple[str, ...], output: Path) -> None:
    """Pose a rig by MPEG-4 FAPs, ARKit shapes and muscles.

    A FAP value of 1024 is one unit, and angles are in 1e-5 rad. Weights run from 0 to 1.
    """
    values: dict[str, HighLevelValue] = {
        name: _choices(text) if high_level_fap(name) else _number("fap", name, text)
        for name, text in _settings("fap", faps).items()
    }
    weights = {name: _number("shape", name, text) for name, text in _settings("shape", shapes).items()}
    activations = {name: _number("muscle", name, text) for name, text in _settings("muscle", muscles).items()}
    loaded = autorig.load(rig)
    autorig.save_pose(loaded, loaded.pose(values, weights, activations), output, shapes=weights)


def _settings(flag: str, texts: tuple[str, ...]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for text in texts:
        name, _, value = text.partition("=")
        if not value.strip():
            raise _badly_written(flag, text)
        if name in settings:
            raise InputError(f"--{flag} {name} is given twice. Give it once.")
        settings[name] = value
    return settings


def _number(flag: str, name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise _badly_written(flag, f"{name}={text}") from None


def _choices(text: str) -> list[float | str]:
    """The values of FAP 1 or 2: numbers, and names of visemes or expressions."""
    choices: list[float | str] = []
    for word in text.split(","):
        try:
            choices.append(float(word))
        except ValueError:
            choices.append(word)
    return choices


def _badly_written(flag: str, text: str) -> InputError:
    noun = "FAP" if flag == "fap" else flag
    return InputError(f"--{flag} {text}: write a {noun}, `=` and a number, as in {_EXAMPLES[flag]}.")
