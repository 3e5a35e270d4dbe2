import numpy as np
import pytest

from autorig.motion.clip import Clip
from autorig.motion.lips import completed


def test_a_clip_is_linear_between_frames_and_still_outside_them():
    clip = Clip.of(10, {3: np.array([0, 100, 40])}, {"jawLeft": np.array([1, 0, 0.5])})
    assert clip.duration == pytest.approx(0.3)
    assert [clip.frame(time).faps[3] for time in (-1, 0.05, 0.15, 9)] == pytest.approx([0, 50, 70, 40])
    assert clip.frame(0.025).shapes == pytest.approx({"jawLeft": 0.75})


@pytest.mark.parametrize("moment", range(40, 45))
def test_a_closure_shorter_than_a_frame_survives_resampling(moment):
    shut = np.zeros(100)
    shut[moment] = 1
    slow = Clip.of(100, shapes={"viseme_PP": shut}).resampled(25)
    assert len(slow) == 25 and slow.shapes["viseme_PP"].max() == 1
    assert abs(slow.times[slow.shapes["viseme_PP"].argmax()] - moment / 100) <= 0.0201


def test_values_that_cannot_be_played_are_refused():
    with pytest.raises(ValueError, match="finite"):
        Clip.of(25, {3: np.array([np.nan])})


@pytest.mark.parametrize("given", [{3: 500}, {5: -600}, {52: -600}, {5: -600, 52: 0}])
def test_part_of_a_mouth_becomes_a_whole_one(given):
    whole = completed(Clip.of(25, {number: np.array([0, value]) for number, value in given.items()}))
    assert whole.faps[1, [3, 5, 52]] == pytest.approx([500, -600, -600])
    assert (whole.faps[1, [10, 11, 57, 58]] < -400).all() and not whole.faps[0].any()
    assert np.array_equal(completed(whole).faps, whole.faps)


def test_what_a_stream_says_is_not_overruled():
    chewing = Clip.of(25, {3: np.array([0, 300]), 5: np.zeros(2)})
    assert np.array_equal(completed(chewing).faps, chewing.faps)
    both = completed(Clip.of(25, {3: np.zeros(1), 5: np.array([-300]), 52: np.array([-200])}))
    assert both.faps[0, [3, 5, 52]].tolist() == [0, -300, -200]
