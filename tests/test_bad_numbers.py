"""Every public function refuses, in one line, an array where a number belongs and a number that overflows."""

import numpy as np
import pytest

import autorig
from tests.formats.sample_rig import sample_rig

BAD = pytest.mark.parametrize(
    "value", [10**400, np.array([9000, 100]), [100], "100", np.nan], ids=lambda each: type(each).__name__
)


def refusal(call, *arguments, **options):
    with pytest.raises(autorig.InputError) as raised:
        call(*arguments, **options)
    assert "\n" not in str(raised.value) and len(str(raised.value)) < 300
    return str(raised.value)


@BAD
def test_fit_refuses_a_bad_triangle_limit(tmp_path, value):
    assert "triangles" in refusal(autorig.fit, tmp_path / "head.obj", max_triangles=value)


@BAD
@pytest.mark.parametrize(("option", "word"), [("max_triangles", "triangles"), ("jobs", "jobs"), ("timeout", "timeout")])
def test_fit_folder_refuses_a_bad_number(tmp_path, option, word, value):
    assert word in refusal(autorig.fit_folder, tmp_path, tmp_path / "out", **{option: value})
    assert not (tmp_path / "out").exists()


@BAD
def test_animate_refuses_a_bad_size(tmp_path, value):
    (tmp_path / "nod.fap").write_text("2.1 nod 25 1\n" + " ".join("001" + "0" * 65) + "\n0 100\n")
    assert "size " in refusal(autorig.animate, sample_rig(), tmp_path / "nod.fap", tmp_path / "nod.gif", size=value)


@pytest.mark.parametrize(
    "place", [np.zeros((3, 3)), np.zeros(4), 1.0, (10**400, 0, 0), (1e300, 0, 0)], ids=list("abcde")
)
def test_fit_refuses_a_landmark_that_is_no_position(head_file, place):
    assert "nose_tip" in refusal(autorig.fit, head_file, {"nose_tip": place})
