"""Lips from a recording, and clips that belong to no head."""

import json
import os
import re

import numpy as np
import pytest
from scipy.io import wavfile

import autorig
from autorig.formats.clips.by_ending import Hearing, read_clip
from autorig.formats.meshes.gltf.buffers import open_gltf
from autorig.motion.clip import Clip, Sound
from autorig.motion.engine import Player
from autorig.motion.retargeting import solved
from autorig.motion.speech.listening import contours_of, utterances
from autorig.motion.speech.voice import spoken_lips
from autorig.mpeg4.shapes import ARKIT_SHAPES
from tests.gltf_validator import validate

if not os.environ.get("CI"):
    pytest.importorskip("pocketsphinx")
    pytest.importorskip("espeakng_loader")

WORDS = "My brother Zorbam bought a map"
TIMES = np.arange(64_000) / 16_000


@pytest.fixture(scope="module")
def spoken():
    return spoken_lips(WORDS, "en-us")


@pytest.fixture(scope="module")
def line(spoken, tmp_path_factory):
    path = tmp_path_factory.mktemp("lines") / "line.wav"
    wavfile.write(path, spoken.sound.rate, np.tile(spoken.sound.samples[:, None] * 30_000, 2).astype(np.int16))
    return path


def closures_found(spoken, heard):
    middles = [(each.start + each.end) / 2 for each in spoken.phones if each.symbol in "pbm"]
    return np.mean([heard.shapes["viseme_PP"][np.abs(heard.times - time) < 0.09].max() > 0.9 for time in middles])


def test_the_words_close_the_lips_in_time_even_one_outside_the_dictionary(spoken, line):
    heard = read_clip(line, hearing=Hearing(text=WORDS))
    assert [each.symbol for each in heard.words] == re.findall("[a-z]+", WORDS.lower())
    assert closures_found(spoken, heard) > 0.8


@pytest.mark.parametrize("language", ["en", "de"])
def test_without_words_the_mouth_moves_while_the_voice_is_heard(line, language):
    heard = read_clip(line, hearing=Hearing(language=language))
    moving = sum(track for name, track in heard.shapes.items() if name.startswith("viseme")) > 0.3
    assert moving[30:-60].mean() > 0.7
    assert not (moving[0] or moving[-1])
    assert bool(heard.words) == (language == "en")


def melody():
    pitch = 220 * 2 ** (np.random.default_rng(0).integers(0, 12, 16)[(TIMES * 4).astype(int)] / 12)
    return sum(np.sin(2 * np.pi * pitch * k * TIMES) / k for k in range(1, 7)) * np.exp(-10 * (TIMES % 0.25)) / 3


def bursts():
    return np.random.default_rng(0).normal(0, 0.2, len(TIMES)) * (TIMES % 0.7 < 0.3)


@pytest.mark.parametrize("make", [lambda: 0 * TIMES, lambda: np.sin(2000 * TIMES), melody, bursts])
def test_silence_music_and_noise_are_no_speech(make):
    assert not list(utterances(contours_of(Sound(make().astype("f"), 16_000))))


def test_a_textgrid_gives_the_same_lips_back(template_rig, line, tmp_path):
    autorig.animate(template_rig, line, tmp_path / "line.TextGrid", text=WORDS)
    first, again = read_clip(line, hearing=Hearing(text=WORDS)), read_clip(tmp_path / "line.TextGrid")
    assert [each.symbol for each in again.phones if each.symbol] == [each.symbol for each in first.phones[:-1]]
    assert np.abs(first.shapes["viseme_PP"][:150] - again.shapes["viseme_PP"][:150]).max() < 0.1


def test_a_folder_of_recordings_becomes_one_of_clips(template_rig, line, tmp_path):
    (tmp_path / "in" / "act").mkdir(parents=True)
    (tmp_path / "in" / "act" / "one.wav").write_bytes(line.read_bytes())
    (tmp_path / "in" / "act" / "one.txt").write_text(WORDS, "utf-16")
    (tmp_path / "in" / "broken.wav").write_bytes(b"no sound")
    warnings = autorig.animate(template_rig, tmp_path / "in", tmp_path / "out", targets="visemes")
    assert any("broken.wav" in each for each in warnings)
    assert np.max(json.loads((tmp_path / "out" / "act" / "one.json").read_bytes())["frames"]) == 1


def test_visemes_and_faps_are_solved_into_arkits_weights(template_rig):
    clip = Clip.of(
        10,
        {**dict.fromkeys((31, 32, 33, 34), np.array([0, 0, 120])), 49: np.array([0, 0, 9000])},
        {"viseme_aa": np.array([0, 1, 0])},
    )
    found = solved(template_rig, clip, ARKIT_SHAPES)
    assert tuple(found.shapes) == ARKIT_SHAPES
    assert all(0 <= track.min() <= track.max() <= 1 for track in found.shapes.values())
    for time, point in ((0.1, "2.3"), (0.2, "4.1")):
        wanted, got = (
            template_rig.position(point, Player(template_rig, each).vertices(time)) for each in (clip, found)
        )
        assert np.linalg.norm(got - wanted) < 0.25 * np.linalg.norm(wanted - template_rig.position(point))
    assert "at most" in solved(template_rig, Clip.of(10, {64: np.array([300.0])}), ARKIT_SHAPES).warnings[0]


@pytest.fixture
def weights(tmp_path):
    frames = [[0.0, 0.0, 0.0], [0.5, 0.25, 0.1], [1.0, 0.5, 0.2]]
    said = {"format": 1, "rate": 60, "names": ["jawOpen", "mouthLeft", "head_yaw"], "frames": frames}
    (tmp_path / "source.json").write_text(json.dumps(said))
    return tmp_path / "source.json"


@pytest.mark.parametrize("name", ["a.json", "a.csv"])
def test_json_and_live_link_read_back(template_rig, weights, tmp_path, name):
    autorig.animate(template_rig, weights, tmp_path / name, targets="arkit")
    clip = read_clip(tmp_path / name)
    assert clip.shapes["mouthLeft"] == pytest.approx([0, 0.25, 0.5], abs=1e-3)
    assert clip.faps[:, 49] == pytest.approx([0, 10_000, 20_000], abs=20)


@pytest.mark.filterwarnings("ignore:The character")
def test_a_clip_goes_alone_or_beside_a_characters_own(hero_rig, weights, tmp_path):
    autorig.animate(hero_rig, weights, tmp_path / "alone.glb", clip_only=True)
    autorig.animate(hero_rig, weights, tmp_path / "wave.glb", character=True)
    assert (tmp_path / "alone.glb").stat().st_size < 10_000
    assert [each["name"] for each in open_gltf(tmp_path, (tmp_path / "wave.glb").read_bytes()).tree["animations"]] == [
        "nod",
        "Walking",
        "wave",
    ]
    assert validate(tmp_path / "alone.glb") == validate(tmp_path / "wave.glb") == []


def test_a_scripts_sentence_is_heard_when_it_is_seen(tmp_path):
    (tmp_path / "a.txt").write_text("sentence hi\nm\nah 400\np\nend\nadd hi frame 26\n")
    clip = read_clip(tmp_path / "a.txt")
    vowel, loud = clip.phones[1], np.flatnonzero(np.abs(clip.sound.samples) > 0.05) / clip.sound.rate
    assert vowel.start - 0.15 < loud[0] < vowel.start + 0.05 < vowel.end - 0.1 < loud[-1] < vowel.end + 0.15


@pytest.mark.parametrize(
    ("name", "text", "check"),
    [
        ("a.txt", "0\t0.2\tp\n\\\t100\t200\n0.2\t0.4\ta\n", lambda clip: len(clip.phones) == 2),
        ("a.pho", ";; T = 2\np 100\na 200\n", lambda clip: clip.phones[-1].end == pytest.approx(0.6)),
        ("a.lab", "0 0.5 spn\n", lambda clip: clip.shapes["viseme_aa"].max() > 0.3),
        (
            "a.csv",
            "time,jawOpen,eyeBlink.L,jawOpen,smile\n0,1,1,0,0\n0.1,1,1,0,0\n",
            lambda clip: len(clip.warnings) == 2 and clip.shapes["jawOpen"][0] == clip.shapes["eyeBlinkLeft"][0] == 1,
        ),
        (
            "a.csv",
            "Timecode,BlendShapeCount,JawLeft,MouthLeft,LeftEyeYaw\n0:00:00:00,61,1,1,0.1\n0:00:00:01,61,1,1,0.1\n",
            lambda clip: set(clip.shapes) == {"jawRight", "mouthRight"} and clip.faps[0, 23] < 0,
        ),
    ],
)
def test_other_programs_files_mean_what_they_meant_there(tmp_path, name, text, check):
    (tmp_path / name).write_text(text)
    assert check(read_clip(tmp_path / name))


@pytest.mark.slow
def test_wav2vec_hears_words_in_noise(spoken, tmp_path):
    noisy = spoken.sound.samples + np.random.default_rng(0).normal(
        0, 0.1 * spoken.sound.samples.std(), len(spoken.sound.samples)
    )
    wavfile.write(tmp_path / "a.wav", spoken.sound.rate, noisy.astype("f"))
    assert (
        closures_found(spoken, read_clip(tmp_path / "a.wav", hearing=Hearing(model="facebook/wav2vec2-base-960h")))
        > 0.6
    )


@pytest.mark.slow
def test_kokoro_speaks_from_a_folder_with_the_lips_in_time(tmp_path):
    from huggingface_hub import hf_hub_download

    for name in ("onnx/model_quantized.onnx", "tokenizer.json"):
        hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", name, local_dir=tmp_path)
    (tmp_path / "voices").mkdir()
    np.zeros((510, 256), "<f4").tofile(tmp_path / "voices" / "af_plain.bin")
    clip = spoken_lips("My brother bought a map.", str(tmp_path / "voices" / "af_plain.bin"))
    ((first, end),) = utterances(contours_of(clip.sound))
    assert [each.symbol for each in clip.phones if each.symbol in "pbm"] == list("mbbmp")
    assert (clip.phones[0].start, clip.phones[-2].end) == pytest.approx((first / 100, end / 100), abs=0.45)


def test_a_long_clip_is_solved_alike_from_its_start_to_its_end(template_rig):
    jaw = np.tile(np.linspace(0, 400, 70), 70)
    opening = solved(template_rig, Clip.of(25, {3: jaw}), ARKIT_SHAPES).shapes["jawOpen"].reshape(70, 70)
    assert opening[0, -1] > 0.2
    assert np.abs(opening - opening[0]).max() < 1e-3
