"""The ears of a head that is wider than the template. Lengths are cm."""

import numpy as np
import pytest

from autorig.fit.refine import mend_ears
from autorig.formats.templates.folder import generic_template


@pytest.fixture(scope="module")
def template():
    return generic_template()


@pytest.fixture(scope="module")
def wide(template):
    return template.vertices * (1.08, 1, 1) + (0, 0.3, 0)


def on_ear(template, sign):
    return template.ears * (sign * template.vertices[:, 0] > 0)


def crumpled(template, vertices, sign):
    noise = np.random.default_rng(0).normal(0, 0.3, (template.control_count, 3))
    return vertices + on_ear(template, sign)[:, None] * (template.subdivision @ noise)


def test_sound_ears_are_kept_even_if_they_stand_out(template, wide):
    standing_out = wide + np.outer(on_ear(template, 1) - on_ear(template, -1), (0.4, 0, 0))
    assert np.array_equal(mend_ears(template, standing_out), standing_out)


@pytest.mark.parametrize("sign", [1, -1], ids=["left", "right"])
def test_a_crumpled_ear_gets_its_shape_back_and_nothing_else_moves(template, wide, sign):
    ear, spoilt = on_ear(template, sign) > 0.5, crumpled(template, wide, sign)
    mended = mend_ears(template, spoilt)
    before, after = (np.linalg.norm(each - wide, axis=1)[ear].mean() for each in (spoilt, mended))
    assert before > 0.2 and after < 0.06
    elsewhere = (sign * template.vertices[:, 0] < 0) | (template.face == 1)
    assert np.array_equal(mended[elsewhere], spoilt[elsewhere])


def test_a_mended_ear_stays_about_as_far_out_as_the_scans(template, wide):
    ear = on_ear(template, 1)
    mended = mend_ears(template, crumpled(template, wide + np.outer(ear, (0.6, 0, 0)), 1))
    assert 0.35 < np.median((mended - wide)[ear > 0.5, 0]) < 0.65
