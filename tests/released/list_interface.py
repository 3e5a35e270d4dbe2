"""Lists the public names and the commands of whichever autorig is on the path. As a script, it prints them as JSON."""

import inspect
import json
from pathlib import Path

import click

import autorig
from autorig.cli.main import commands


def interface():
    """Plain data, as it would come back from JSON."""
    names = {name: getattr(autorig, name) for name in autorig.__all__}
    functions = {name: value for name, value in names.items() if inspect.isfunction(value)}
    functions |= {"pose": autorig.Rig.pose, "position": autorig.Rig.position}
    listed = {
        "source": str(Path(autorig.__file__).parents[1]),
        "names": list(names),
        "functions": {name: _parameters(function) for name, function in functions.items()},
        "commands": {name: _options(command) for name, command in {"autorig": commands, **commands.commands}.items()},
    }
    return json.loads(json.dumps(listed))


def _parameters(function):
    return [
        {
            "name": each.name,
            "positional": each.kind is not each.KEYWORD_ONLY,
            "required": each.default is each.empty,
            "default": None if each.default is each.empty else each.default,
        }
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]


def _options(command):
    """Each spelling of a flag, and each argument by its place."""
    listed = {}
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for each in command.params:
        facts = each.to_info_dict()
        spellings = [f"argument {arguments.index(each)}"] if each in arguments else each.opts + each.secondary_opts
        for spelling in spellings:
            listed[spelling] = {
                "required": each.required,
                "repeats": each.multiple,
                "takes_value": not facts.get("is_flag"),
                "default": facts["default"],
                "choices": list(facts["type"].get("choices", ())),
            }
    return listed


if __name__ == "__main__":
    print(json.dumps(interface()))  # noqa: T201
