import os
import sys
import wave

import numpy as np
import pytest
from click.testing import CliRunner

from autorig.cli.say import say
from autorig.errors import AutorigError, InputError
from autorig.formats.clips.by_ending import read_clip
from autorig.motion.speech import voice as speech_voice
from autorig.motion.speech.sounds import gestures_of
from autorig.motion.speech.voice import spoken_clip, synthesise


@pytest.fixture(autouse=True)
def espeak():
    if not os.environ.get("CI"):
        pytest.importorskip("espeakng_loader")


def symbols(text, voice="en-us"):
    return [segment.symbol for segment in synthesise(text, voice)[1]]


def test_say_writes_the_clip_and_its_sound(rig_folder, tmp_path):
    out = tmp_path / "hi.fap"
    result = CliRunner().invoke(say, [str(rig_folder), "Far apart", "--emotion", "joy", "-o", str(out)])
    assert result.exit_code == 0, result.output
    assert f"{tmp_path / 'hi.wav'}: the sound" in result.stdout
    clip = read_clip(out)
    with wave.open(str(tmp_path / "hi.wav")) as sound:
        assert sound.getnframes() / sound.getframerate() == pytest.approx(clip.duration, abs=0.1)
    assert clip.faps[:, 3].max() > 150 and clip.faps[:, 59].max() > 50 and clip.faps[:, 49].any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["..."], "nothing to say"),
        ([""], "nothing to say"),
        (["Hi", "--voice", "germn"], "Did you mean german?"),
        (["Hi", "--voice", "../en_dict"], "no voice"),
        (["Hi", "--voice", "en+../f3"], "no variant"),
        (["Hi", "--emotion", "glee"], "not an emotion"),
    ],
)
def test_a_wrong_call_writes_nothing(rig_folder, tmp_path, arguments, message):
    result = CliRunner().invoke(say, [str(rig_folder), *arguments, "-o", str(tmp_path / "hi.glb")])
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert message in result.stderr


def test_lips_are_shut_in_the_silence_of_each_p_and_open_in_the_vowels():
    clip = spoken_clip("papa papa", "Spanish")
    samples, rate = clip.sound.samples, clip.sound.rate
    loudness = np.array([np.abs(samples[round(time * rate) :][:100]).max(initial=0) for time in clip.times])
    shut = clip.shapes["viseme_PP"] > 0.99
    assert (np.diff(shut * 1) == 1).sum() == 4
    assert loudness[shut].max() < 0.25 * np.median(loudness[clip.shapes["viseme_aa"] > 0.7])


@pytest.mark.parametrize(
    ("voice", "text"),
    [("fr", "maman, le weekend"), ("de_DE+f3", "Mama"), ("ru", "мама"), ("zh", "妈妈"), ("en-GB", "mamma")],
)
def test_other_languages(voice, text):
    spoken = symbols(text, voice)
    assert spoken.count("m") == 2
    assert None not in gestures_of(spoken)


def test_text_is_only_spoken():
    assert "p" in symbols("[[w]] <sub alias='a'>pea</sub>")
    assert "b" in symbols("[[w]]")  # "double-u"
    assert symbols("one \x01400S two") == symbols("one 400S two")
    assert symbols("one\0two\udc80") == symbols("one two")


def test_a_text_of_over_an_hour_is_stopped(monkeypatch):
    monkeypatch.setattr(speech_voice, "LONGEST", 1)
    monkeypatch.setattr("autorig.motion.clip.LONGEST", 1)
    with pytest.raises(InputError, match="one hour"):
        synthesise("On and on. " * 10_000, "en")
    assert symbols("ma")[0] == "m"


def test_without_espeak_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "espeakng_loader", None)
    monkeypatch.setattr("ctypes.util.find_library", lambda name: None)
    with pytest.raises(AutorigError, match=r"\.\[speech\]"):
        speech_voice._espeak.__wrapped__()


def test_say_replaces_its_own_sound_and_never_a_recording(rig_folder, tmp_path):
    call = [str(rig_folder), "Once more", "-o", str(tmp_path / "line.fap")]
    assert [CliRunner().invoke(say, call).exit_code for _ in range(2)] == [0, 0]
    recording = (tmp_path / "line.wav").read_bytes()[:-40]
    (tmp_path / "line.wav").write_bytes(recording)
    result = CliRunner().invoke(say, call)
    assert result.exit_code == 2 and "would replace this recording" in result.stderr
    assert (tmp_path / "line.wav").read_bytes() == recording
