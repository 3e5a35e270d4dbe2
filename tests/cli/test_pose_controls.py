"""`autorig pose` with shapes, muscles and FAPs 1 and 2."""

import shutil

import numpy as np
import pytest
from click.testing import CliRunner

import autorig
from autorig.cli.main import commands
from autorig.errors import InputError


def pose(rig, flags, output):
    return CliRunner().invoke(commands, ["pose", str(rig), *flags.split(), "-o", str(output)])


@pytest.mark.parametrize(
    ("source", "flags"),
    [("", "--fap 1=10,0,63 --fap 2=1,21"), ("output.xml", "--fap viseme=aa --fap expression=joy,21")],
)
def test_a_stored_rig_poses_like_the_fitted_one(template_rig, rig_folder, tmp_path, source, flags):
    result = pose(rig_folder / source, f"{flags} --shape eyeBlink_L=1 --muscle frown=0.5", tmp_path / "pose.obj")
    assert result.exit_code == 0, result.output
    lines = (tmp_path / "pose.obj").read_text().splitlines()
    written = np.array([line.split()[1:4] for line in lines if line.startswith("v ")], float)
    wanted = template_rig.pose(None, {"viseme_aa": 1, "expression_joy": 1 / 3, "eyeBlinkLeft": 1}, {"frown": 0.5})
    assert np.abs(written - wanted).max() < 1e-3


@pytest.mark.parametrize(
    ("flags", "hint"),
    [
        ("--shape jawOpen", "jawOpen=0.5"),
        ("--shape jawOpen=wide", "jawOpen=0.5"),
        ("--shape jawopn=1", "Did you mean jawOpen?"),
        ("--shape jawOpen=1 --shape jawOpen=0", "twice"),
        ("--muscle smle=1", "smile"),
        ("--fap expression=angry", "Did you mean anger?"),
        ("--fap visem=aa", "Did you mean viseme?"),
        ("--fap 1=10,,63", "no choice"),
        ("--fap 3=1,2", "open_jaw=500"),
    ],
)
def test_a_wrong_control_gets_one_line_and_no_file(rig_folder, tmp_path, flags, hint):
    result = pose(rig_folder, flags, tmp_path / "pose.obj")
    assert (result.exit_code, len(result.stderr.splitlines())) == (2, 1)
    assert hint in result.stderr
    assert not (tmp_path / "pose.obj").exists()


@pytest.mark.parametrize("name", ["shape.jawOpen.vertices", "shape.jawOpen.offsets", "muscles.pulls_steps"])
def test_damaged_shapes_and_muscles_show_at_loading(rig_folder, tmp_path, name):
    folder = shutil.copytree(rig_folder, tmp_path / "rig")
    with np.load(folder / "rig.npz") as archive:
        arrays = dict(archive)
    np.savez(folder / "rig.npz", **{**arrays, name: arrays[name][1:]})
    with pytest.raises(InputError, match="damaged"):
        autorig.load(folder)
