"""The Blender add-on, installed from its ZIP."""

import subprocess
import sys
import wave
from pathlib import Path

import pytest

from tests.consumers.blender import run_in_blender

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("which", ["head_file", "hero_file"])
def test_it_rigs_refits_and_leaves_a_file_that_works_without_it(request, which, tmp_path):
    subprocess.run([sys.executable, "-m", "autorig", "blender", "-o", tmp_path / "autorig.zip"], check=True)
    (tmp_path / "clip.json").write_text('{"rate": 1, "names": ["mouthSmileLeft"], "frames": [[0], [1]]}')
    with wave.open(str(tmp_path / "clip.wav"), "wb") as sound:
        sound.setparams((1, 2, 16_000, 0, "NONE", ""))
        sound.writeframes(bytes(32_000))
    for step in ("rig", "reopen"):
        run_in_blender(
            Path(__file__).with_name("add_on_script.py"), step, request.getfixturevalue(which), folder=tmp_path
        )
