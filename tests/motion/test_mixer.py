import numpy as np
import pytest

from autorig.errors import InputError
from autorig.motion.clip import Clip, Sound
from autorig.motion.mixer import Blinks, Emotion, Gaze, HeadMotion, HeadTurn, Mixer, bake, enlivened


def test_an_emotion_has_an_onset_a_hold_and_a_release():
    mixer = Mixer()
    mixer.add(Emotion("joy", 0.8, onset=0.4, hold=1, release=0.2), at=1)
    levels = [mixer.frame(time).shapes.get("expression_joy", 0) for time in (0.9, 1.2, 1.4, 2.4, 2.5, 2.7)]
    assert levels == pytest.approx([0, 0.4, 0.8, 0.8, 0.4, 0])
    assert bake(mixer).duration == pytest.approx(2.6)
    with pytest.raises(InputError, match="surprise"):
        Emotion("glee")


def test_layers_come_and_go_while_it_runs_and_baking_gives_the_same():
    mixer, seen, handles = Mixer(), [], []
    for index in range(75):
        seen.append(mixer.frame(index / 25).faps)
        if index == 10:
            handles = [mixer.add(HeadTurn(yaw=10)), mixer.add(HeadTurn(yaw=-4)), mixer.add(Gaze(pitch=5))]
        if index == 40:
            for handle in handles:
                mixer.release(handle)
    seen = np.array(seen)
    assert not seen[:11].any() and not seen[50:].any()
    assert np.degrees(seen[30, [49, 25]] * 1e-5) == pytest.approx([6, 5])
    assert np.abs(np.diff(seen[:, 49])).max() < seen[30, 49] / 4
    assert bake(mixer, 3).faps == pytest.approx(seen)
    mixer.forget()
    assert not mixer.cues


def test_blinks_and_head_motion_depend_on_the_seed_alone():
    def baked(seed):
        mixer = Mixer()
        mixer.add(Blinks(seed=seed))
        mixer.add(HeadMotion(seed=seed, degrees=3))
        return bake(mixer, 35)

    first, again, other = baked(1), baked(1), baked(2)
    blink = first.shapes["eyeBlinkLeft"]
    assert np.array_equal(blink, again.shapes["eyeBlinkLeft"]) and np.array_equal(first.faps, again.faps)
    assert not np.array_equal(blink, other.shapes["eyeBlinkLeft"]) and not np.array_equal(first.faps, other.faps)
    assert (np.diff((blink == 1).astype(int)) == 1).sum() == 10
    assert 1 < np.degrees(np.abs(first.faps[:, 49]).max() * 1e-5) <= 3


def test_a_clip_brings_its_sound_and_warnings_to_its_place():
    sound = Sound(np.full(4000, 0.5), 8000)
    mixer = Mixer()
    mixer.add(Clip.of(25, {3: np.full(25, 100)}, sound=sound, warnings=["Odd."]), at=1)
    clip = bake(mixer)
    assert clip.warnings == ("Odd.",) and np.flatnonzero(clip.faps[:, 3]).tolist() == list(range(25, 50))
    assert np.flatnonzero(clip.sound.samples)[[0, -1]].tolist() == [8000, 11999]


def test_enlivened_speech_keeps_its_lips_and_ends_at_rest():
    speech = Clip.of(100, shapes={"viseme_PP": np.hanning(300)})
    clip = enlivened(speech, "joy")
    assert clip.shapes["viseme_PP"] == pytest.approx(speech.shapes["viseme_PP"], abs=1e-9)
    assert clip.shapes["expression_joy"][[0, 150, -1]] == pytest.approx([0, 1, 0], abs=0.01)
