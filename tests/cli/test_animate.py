import numpy as np
import pytest
from click.testing import CliRunner
from scipy.io import wavfile

from autorig.cli.main import commands
from autorig.formats.clips.by_ending import read_clip


@pytest.fixture
def animate(rig_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "act.txt").write_text("open mouth frame 0 9 value 1\nclose mouth frame 5 9 value 0\ncheck\n")
    return lambda *arguments: CliRunner().invoke(commands, ["animate", str(rig_folder), *arguments])


def test_a_script_becomes_a_stream_and_warnings_go_to_standard_error(animate, tmp_path):
    wavfile.write(tmp_path / "long.wav", 8000, np.zeros(24_000, np.int16))
    result = animate("act.txt", "--audio", "long.wav", "-o", "new/act.fap")
    assert result.exit_code == 0 and result.stdout.strip().endswith("act.fap")
    assert all(text in result.stderr for text in ("line 1 and line 2", "lasts 3.0 s", "is silent"))
    assert read_clip(tmp_path / "new" / "act.fap").faps[:, 3].argmax() == 5
    assert animate("new/act.fap", "-o", "new/act.fap").exit_code == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("act.txt -o a.avi", "one of these endings"),
        ("none.fap -o a.glb", "no such file"),
        ("a.wav -o a.glb", "no such file"),
        ("act.txt --audio act.txt -o a.glb", "not a recording"),
        ("act.txt --size 0 -o a.gif", "from 16 to 2048"),
    ],
)
def test_a_wrong_call_says_why_and_writes_nothing(animate, tmp_path, arguments, message):
    result = animate(*arguments.split())
    assert result.exit_code == 2 and message in result.stderr.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["act.txt"]
