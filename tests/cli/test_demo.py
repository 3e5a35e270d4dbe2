import os
import shlex

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import autorig
from autorig.cli.main import commands


def test_the_demo_makes_a_rig_and_its_advice_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(commands, ["demo"])
    assert result.exit_code == 0, result.output
    folder, lines = tmp_path / "autorig-demo", result.stdout.splitlines()
    rig = autorig.load(folder / "rig")
    assert rig.status == "ok" and rig.tags.input_name == "scan.obj" and len(rig.tags.landmarks) == 5
    assert np.asarray(Image.open(folder / "wink.png")).std() > 20
    named = [line.split()[0] for line in lines if line.startswith("  autorig-demo")]
    assert len(named) >= 3 and all((tmp_path / name).is_file() for name in named)
    advised = [shlex.split(line, posix=os.name != "nt")[1:] for line in lines if line.startswith("  autorig ")]
    assert advised
    for arguments in advised:
        assert CliRunner().invoke(commands, arguments).exit_code == 0, arguments

    (folder / "notes.txt").write_text("mine")
    (folder / "wink.png").unlink()
    assert CliRunner().invoke(commands, ["demo"]).exit_code == 0
    assert (folder / "notes.txt").read_text() == "mine" and (folder / "wink.png").is_file()


@pytest.mark.parametrize("name", ["scan.obj", "scan.mtl", "scan.jpg", "scan.landmarks.json", "wink.png", "rig"])
def test_the_demo_replaces_no_file_of_the_users(tmp_path, name):
    (tmp_path / name).write_text("mine")
    result = CliRunner().invoke(commands, ["demo", "-o", str(tmp_path)])
    assert result.exit_code == 2 and name in result.stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]
