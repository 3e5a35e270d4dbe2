import time
from importlib.util import find_spec

import numpy as np
import pytest

from autorig.errors import AutorigError, InputError
from autorig.motion.clip import Clip, Sound
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.shapes import SHAPES
from autorig.rig.muscles.names import MUSCLE_NAMES, PAIR_NAMES
from autorig_gui.play import controls
from autorig_gui.play.sliders import Sliders
from autorig_gui.play.speaker import Speaker
from autorig_gui.play.timeline import Timeline
from tests.consumers.needs import need
from tests.formats.sample_rig import sample_rig
from tests.gui.play_fakes import FakeDevice, write_clip, write_sound

OTHERS = (*controls.ARKIT_CONTROLS, *controls.LIBRARY_CONTROLS, *controls.MUSCLE_CONTROLS, *controls.PAIR_CONTROLS)
NAMED = {control.name: control for control in (*controls.FAP_CONTROLS, *OTHERS)}


def sliders(follow=True, **values):
    return Sliders({NAMED[name]: value for name, value in values.items()}, follow)


def test_everything_that_a_rig_takes_has_one_slider_with_a_name_of_its_own():
    assert sorted(control.number for control in controls.FAP_CONTROLS) == sorted(FAPS)
    assert sorted(control.name for control in OTHERS) == sorted(
        (*SHAPES, *MUSCLE_NAMES, *PAIR_NAMES, "blush", "pallor")
    )
    assert len({control.label for control in controls.FAP_CONTROLS}) == len(FAPS)


def test_a_fap_is_labelled_with_its_own_side():
    for control in controls.FAP_CONTROLS:
        for letter, side in (("l", "left"), ("r", "right")):
            if {letter, f"{letter}m"} & set(control.name.split("_")):
                assert next(word for word in control.label.split() if word in ("left", "right")) == side


def test_the_filter_takes_words_names_and_numbers():
    def found(query):
        return [control.number for control in controls.FAP_CONTROLS if control.matches(query)]

    assert found("BROW  left") == [31, 33, 35, 37]
    assert found("3") == found("fap 3") == found("open_jaw") == [3]


def test_all_kinds_add_as_the_rig_adds_them(template_rig):
    posed = sliders(head_yaw=9000, jawOpen=0.4, smile=0.5).vertices(template_rig)
    assert np.allclose(posed, template_rig.pose({49: 9000}, {"jawOpen": 0.4}, {"smile": 0.5}))


def test_the_lips_part_only_if_they_follow_the_jaw(template_rig):
    def drop(point, follow):
        posed = sliders(follow, open_jaw=600).vertices(template_rig)
        return (template_rig.position(point) - template_rig.position(point, posed))[1]

    assert drop("2.3", True) > drop("2.1", True) == pytest.approx(drop("2.1", False), abs=0.02)
    assert abs(drop("2.3", False)) < 0.02


def test_sliders_add_to_a_clip(template_rig):
    frame = Clip.of(25, {31: np.array([50.0])}, {"jawOpen": np.array([0.25])}).frame(0)
    posed = sliders(raise_l_i_eyebrow=30, jawOpen=0.5).vertices(template_rig, frame)
    assert np.allclose(posed, template_rig.pose({31: 80}, {"jawOpen": 0.75}))


def test_what_the_rig_lacks_is_passed_over():
    assert sliders(raise_l_ear=50, jawOpen=1, smile=1).vertices(sample_rig()) is None


def test_an_expression_shown_alone_keeps_the_viseme():
    state = sliders(expression_joy=0.5, viseme_aa=1)
    state.show_alone(NAMED["expression_fear"])
    assert state == sliders(expression_fear=1, viseme_aa=1)
    state.show_alone(NAMED["expression_fear"])
    assert state == sliders(viseme_aa=1)


@pytest.fixture
def wall():
    return [100.0]


@pytest.fixture
def timeline(tmp_path, wall):
    """A clip of 2 s with a sound of 3 s."""
    timeline = Timeline(FakeDevice(), lambda: wall[0])
    timeline.open(write_clip(tmp_path / "talk.fap"), write_sound(tmp_path / "talk.wav", 3))
    return timeline


def test_the_sound_is_the_clock(timeline, wall):
    timeline.play()
    for heard, expected in ((0.5, 0.5), (0.49, 0.5), (2.5, 2.5)):
        wall[0] += 10
        timeline.device.heard = heard
        timeline.tick()
        assert timeline.time == expected
    timeline.device.heard = 3.1
    timeline.tick()
    assert (timeline.time, timeline.playing, timeline.device.sounding) == (3, False, False)


def test_the_sound_starts_again_after_a_pause_a_seek_and_a_loop(timeline):
    timeline.looping = True
    timeline.play()
    timeline.device.heard = 0.5
    timeline.tick()
    timeline.pause()
    assert not timeline.device.sounding
    timeline.play()
    timeline.seek(1.5)
    timeline.device.heard = 3.01
    timeline.tick()
    assert timeline.device.starts == [0, 0.5, 1.5, 0]
    assert timeline.playing


def test_with_no_device_the_wall_clock_runs(timeline, wall):
    timeline.device.missing = True
    timeline.play()
    wall[0] += 0.75
    timeline.tick()
    assert (timeline.time, timeline.silence) == (0.75, "no sound device was found")


def test_the_wall_clock_takes_over_from_a_lost_device(timeline, wall):
    timeline.play()
    timeline.device.heard = 1
    timeline.tick()
    timeline.device.heard = None
    wall[0] += 0.25
    timeline.tick()
    assert (timeline.time, timeline.silence) == (1.25, "the sound device stopped")


def test_a_bad_sound_leaves_the_clip_playing(timeline, tmp_path):
    (tmp_path / "bad.wav").write_text("no sound")
    timeline.play()
    before = dict(vars(timeline))
    with pytest.raises(InputError):
        timeline.open(timeline.path, tmp_path / "bad.wav")
    assert vars(timeline) == before


def test_the_speaker_counts_on_past_the_end_of_its_sound():
    need(find_spec("miniaudio"), "the `gui` extra")
    speaker, positions = Speaker(["NULL"]), []
    speaker.start(Sound(np.zeros(8000), 8000), 0.9)
    deadline = time.monotonic() + 30
    while max(positions, default=0) < 1.2 and time.monotonic() < deadline:
        positions.append(speaker.position() or 0.9)
        time.sleep(0.01)
    speaker.stop()
    assert min(positions) >= 0.9
    assert max(positions) >= 1.2


def test_the_speaker_says_if_nothing_can_play():
    need(find_spec("miniaudio"), "the `gui` extra")
    with pytest.raises(AutorigError, match="no sound device"):
        Speaker(["AAUDIO"]).start(Sound(np.zeros(8), 8000), 0)  # Android's
