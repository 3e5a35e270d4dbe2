"""What differs on Windows, and where LiteRT has no wheel."""

import os
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import click
import pytest
from click.testing import CliRunner
from packaging.requirements import Requirement

import autorig
from autorig.cli.main import commands, main
from autorig.fit.detect import networks
from tests.scans import write_scan


def test_windows_arguments_arrive_as_they_were_typed(tmp_path, monkeypatch, capsys):
    (tmp_path / "scan1.obj").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["autorig", "fit", "scan[1].obj"])
    with pytest.raises(SystemExit):
        main()
    assert "scan[1].obj" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("python", "system", "machine", "wanted"),
    [
        ("3.11", "linux", "x86_64", True),
        ("3.14", "win32", "AMD64", True),
        ("3.14", "darwin", "arm64", True),
        ("3.14", "darwin", "x86_64", False),
        ("3.15", "win32", "AMD64", False),
        ("3.15", "darwin", "arm64", False),
    ],
)
def test_litert_is_required_only_where_it_has_a_wheel(python, system, machine, wanted):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    (litert,) = (each for each in map(Requirement, project["dependencies"]) if each.name == "ai-edge-litert")
    place = {"python_version": python, "sys_platform": system, "platform_machine": machine}
    assert litert.marker.evaluate(place) == wanted


@pytest.fixture
def without_litert(monkeypatch):
    monkeypatch.setitem(sys.modules, "ai_edge_litert", None)
    assert not networks.available()


def test_without_litert_the_user_is_asked_for_clicks(without_litert, head, tmp_path):
    scan = write_scan(tmp_path, head.mesh)
    result = CliRunner().invoke(commands, ["fit", str(scan), "-o", str(tmp_path / "rig")])
    assert result.exit_code == 2 and len(result.stderr.splitlines()) == 2
    assert all(words in result.stderr for words in (str(scan), "ai-edge-litert", "nose_tip", "--landmarks"))


def test_without_litert_clicks_give_a_rig(without_litert, head_file):
    rig = autorig.fit(head_file, mesh="template")
    assert rig.status == "ok" and "did not check the clicks" in rig.notes[0]
