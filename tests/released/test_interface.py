"""Today's names and commands against the release's, as its own code lists them."""

import ast

import pytest

from tests.released.list_interface import interface
from tests.released.release import HERE


@pytest.fixture(scope="module")
def today():
    return interface()


def calls_in(file_name):
    return [node for node in ast.walk(ast.parse((HERE / file_name).read_bytes())) if isinstance(node, ast.Call)]


def test_every_name_is_still_public(released, today):
    assert set(released["names"]) <= set(today["names"])


def test_every_function_takes_what_it_took(released, today):
    for function, before in released["functions"].items():
        after = {each["name"]: each for each in today["functions"][function]}
        positional = [each["name"] for each in before if each["positional"]]
        assert [name for name in after if after[name]["positional"]][: len(positional)] == positional, function
        for each in before:
            assert each["name"] in after, (function, each)
            assert each["required"] or after[each["name"]]["default"] == each["default"], (function, each)
        required = {each["name"] for each in before if each["required"]}
        assert {name for name in after if after[name]["required"]} <= required, function


def test_every_command_takes_what_it_took(released, today):
    for command, before in released["commands"].items():
        after = today["commands"][command]
        for name, option in before.items():
            assert name in after, (command, name)
            assert after[name]["takes_value"] == option["takes_value"], (command, name)
            assert after[name]["repeats"] >= option["repeats"], (command, name)
            assert option["required"] or after[name]["default"] == option["default"], (command, name)
            assert not after[name]["choices"] or set() < set(option["choices"]) <= set(after[name]["choices"]), name
        required = {name for name in before if before[name]["required"]}
        assert {name for name in after if after[name]["required"]} <= required, command


def test_the_tests_pass_every_released_argument_by_name(released):
    calls = [call for call in calls_in("test_library.py") if isinstance(call.func, ast.Attribute)]
    used = {(call.func.attr, keyword.arg) for call in calls for keyword in call.keywords}
    wanted = {(function, each["name"]) for function, parameters in released["functions"].items() for each in parameters}
    assert wanted - used == set()


def test_the_tests_give_every_released_flag(released):
    """`test_commands.py` tries `--verbose` on each command in a loop."""
    calls = [call for call in calls_in("test_commands.py") if getattr(call.func, "id", "") == "run"]
    lines = [[word.value for word in call.args if isinstance(word, ast.Constant)] or [""] for call in calls]
    used = {("autorig" if line[0].startswith("-") else line[0], word) for line in lines for word in line}
    wanted = {(command, name) for command, options in released["commands"].items() for name in options}
    assert {(command, name) for command, name in wanted - used if name[0] == "-" and name != "--verbose"} == set()
