"""One clip without a head, played by the manual's recipe on the web exports of two heads."""

import re
from pathlib import Path

import numpy as np
import pytest

import autorig
from tests.consumers.three import draw_with_three
from tests.sculpted.heads import sculpted_scan
from tests.test_sculpted import fit

pytestmark = pytest.mark.slow
HERE = Path(__file__).parent


def test_a_clip_plays_on_any_export_with_its_targets(own_rig, tmp_path):
    (tmp_path / "a.json").write_text(
        '{"rate": 1, "names": ["jawOpen", "eyeBlinkLeft"], "frames": [[0, 0], [1, 1], [0, 0]]}'
    )
    autorig.animate(own_rig, tmp_path / "a.json", tmp_path / "line.glb", clip_only=True)
    (recipe,) = re.findall(
        r"```js\n(.*?)```", (HERE.parents[1] / "docs" / "animation.md").read_text("utf-8"), re.DOTALL
    )
    playing = (
        f"if (pose.time) {{ const loader = new GLTFLoader(); {recipe} mixer.setTime(pose.time); }} renderer.render("
    )
    (tmp_path / "page.html").write_text((HERE / "three_page.html").read_text().replace("renderer.render(", playing))
    for number, rig in enumerate((own_rig, fit(sculpted_scan()))):
        autorig.export(rig, tmp_path / f"{number}.glb", web=True)
        poses = [{}, {"jawOpen": 1, "eyeBlinkLeft": 1}, {"time": 1}]
        rest, posed, played = draw_with_three(tmp_path / f"{number}.glb", poses, tmp_path / "page.html")[1]
        assert np.abs(played - posed).max() < 10 < 100 < np.abs(played - rest).max()
