import csv
import importlib.util
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.io import wavfile
from scipy.spatial.transform import Rotation, Slerp

from autorig.errors import AutorigError, InputError
from autorig.formats.clips.by_ending import ClipOptions, write_clip
from autorig.formats.clips.glb import glb_animation
from autorig.formats.clips.sound import read_sound
from autorig.formats.exports.bones import HEAD, LEFT_EYE, RIGHT_EYE, skin_of
from autorig.formats.exports.morph_targets import morph_targets
from autorig.motion.clip import Clip, Sound
from autorig.motion.engine import Player
from autorig.mpeg4.faps import FAPS
from tests.consumers.blender import largest_error, open_in_blender
from tests.consumers.needs import need
from tests.gltf_validator import validate

# Jumps from frame to frame, in all that is not linear: arcs and stops of lids, crossing lips, and turns on turns.
HARD = Clip.of(
    25,
    {
        3: np.array([0, 600, 0, 100]),
        5: np.array([0, -700, 400, -100]),
        19: np.array([0, 1500, -200, 500]),
        21: np.array([0, 300, 0, 900]),
        23: np.array([0, 40_000, -30_000, 0]),
        25: np.array([0, -20_000, 20_000, 0]),
        27: np.array([0, 0, 60, 0]),
        29: np.array([0, 200, 0, 0]),
        47: np.array([0, 0, 50_000, 0]),
        48: np.array([0, 20_000, -20_000, 0]),
        49: np.array([0, -50_000, 30_000, 0]),
        50: np.array([0, 10_000, 0, 30_000]),
    },
    {
        "viseme_PP": np.array([0, 0, 0, 1]),
        "expression_surprise": np.array([0, 0, 0.5, 1]),
        "eyeBlinkRight": np.array([0, 0, 1, 0]),
        "eyeLookUpLeft": np.array([0, 1, 0, 0]),
    },
)
MOMENTS = np.linspace(0, 0.12, 37)
OPENING = Clip.of(25, {3: np.array([0, 0, 300, 700, 700])})


def test_targets_and_bones_follow_the_engine_between_frames_too(template_rig):
    rig, animation = template_rig, glb_animation(template_rig, HARD)
    skin, player = skin_of(rig, np.eye(4)), Player(rig, HARD)
    targets = list(morph_targets(rig, (), animation.weights))
    assert all(track.min() >= 0 and track.max() <= 1 for track in animation.weights.values())
    assert 0 < sum(name.startswith("corrective") for name in animation.extra_targets) < 24
    for time in MOMENTS:
        weights = {name: np.interp(time, animation.times, track) for name, track in animation.weights.items()}
        posed = rig.vertices + sum(weights[name] * offsets for name, offsets in animation.extra_targets.items())
        for target in targets:
            posed[target.vertices] += weights[target.name] * target.offsets
        for part, bone in (("left_eye", LEFT_EYE), ("right_eye", RIGHT_EYE), ("head", HEAD)):
            if part in animation.turns:
                keys = Rotation.from_euler("zxy", animation.turns[part][:, [2, 0, 1]])
                share = (skin.weights * (skin.joints >= bone if bone == HEAD else skin.joints == bone)).sum(1)
                arm = posed - skin.binds[bone, :3, 3]
                posed += share[:, None] * (Slerp(animation.times, keys)(time).apply(arm) - arm)
        assert np.linalg.norm(posed - player.vertices(time), axis=1).max() < 0.05


@pytest.mark.parametrize("clip", [HARD, Clip.of(25)])
def test_an_animated_glb_is_valid(template_rig, tmp_path, clip):
    write_clip(template_rig, clip, tmp_path / "clip.glb")
    assert validate(tmp_path / "clip.glb") == []


@pytest.mark.slow
def test_blender_plays_what_the_engine_plays(either_rig, tmp_path):
    write_clip(either_rig, HARD, tmp_path / "clip.glb")
    seen, player = open_in_blender(tmp_path / "clip.glb", times=MOMENTS), Player(either_rig, HARD)
    for time, vertices in zip(MOMENTS, seen.frames, strict=True):
        assert largest_error(either_rig, vertices, player.vertices(time)) < 0.05


def test_a_clip_that_moves_everything_needs_few_correctives(own_rig):
    random, times = np.random.default_rng(0), np.arange(100) / 25
    waves = {number: np.sin(random.uniform(2, 12) * times) for number in FAPS}
    clip = Clip.of(25, {number: wave * (8000 if FAPS[number].unit == "AU" else 80) for number, wave in waves.items()})
    assert 0 < sum(name.startswith("corrective") for name in glb_animation(own_rig, clip).extra_targets) < 40


def test_a_table_holds_the_points_paths_under_names_that_stay_text(template_rig, tmp_path):
    write_clip(template_rig, OPENING, tmp_path / "paths.csv")
    rows = list(csv.DictReader((tmp_path / "paths.csv").read_text().splitlines()))
    assert all(name[0].isalpha() for name in rows[0]) and {"FP2_1_y", "FP2_10_y"} <= set(rows[0])
    assert [float(row["time"]) for row in rows] == pytest.approx(OPENING.times)
    chin = template_rig.position("2.1")[1] - OPENING.faps[:, 3] / 1024 * template_rig.fapu["MNS0"]
    assert [float(row["FP2_1_y"]) for row in rows] == pytest.approx(chin, abs=0.01)


def test_a_gif_lasts_as_long_as_its_clip_and_needs_no_extra(template_rig, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    write_clip(template_rig, OPENING, tmp_path / "a.gif", ClipOptions(size=64))
    with Image.open(tmp_path / "a.gif") as gif:
        frames = [(gif.seek(n), np.array(gif.convert("L"), int), gif.info["duration"])[1:] for n in range(gif.n_frames)]
    assert [length for _, length in frames] == [80, 40, 80]
    changed = np.abs(frames[-1][0] - frames[0][0]) > 20
    assert changed[32:].sum() > 20 and not changed[:28].any()
    with pytest.raises(AutorigError, match=r"\[video\]"):
        write_clip(template_rig, OPENING, tmp_path / "a.mp4")


@pytest.mark.parametrize("rate", [11_025, 48_000])
def test_a_video_keeps_sound_and_picture_together(template_rig, tmp_path, rate):
    need(importlib.util.find_spec("av"), "the `video` extra")
    import av

    times = np.arange(round(0.4 * rate)) / rate
    beep = np.where(times >= 0.08, 0.5 * np.sin(3000 * times), 0)
    write_clip(template_rig, replace(OPENING, sound=Sound(beep, rate)), tmp_path / "a.mp4", ClipOptions(size=63))
    with av.open(tmp_path / "a.mp4") as file:
        frames = [(frame.time, frame.to_ndarray(format="gray").astype(int)) for frame in file.decode(video=0)]
    assert len(frames) == 10  # held until the sound ends
    assert next(time for time, pixels in frames if np.abs(pixels - frames[0][1]).max() > 30) == pytest.approx(0.08)
    heard = read_sound(tmp_path / "a.mp4")
    assert (np.abs(heard.samples) > 0.2).argmax() / heard.rate == pytest.approx(0.08, abs=0.003)


@pytest.mark.parametrize(
    ("kind", "scale", "zero"), [("u1", 127, 128), ("i2", 2**15, 0), ("i4", 2**31, 0), ("f4", 1, 0)]
)
def test_every_depth_of_wav_sounds_the_same(tmp_path, kind, scale, zero):
    wave = 0.5 * np.sin(np.arange(100) / 5)
    wavfile.write(tmp_path / "a.wav", 8000, (np.stack([wave, wave], axis=1) * scale + zero).astype(kind))
    assert read_sound(tmp_path / "a.wav").samples == pytest.approx(wave, abs=0.02)


def test_a_failed_write_leaves_the_old_file(template_rig, tmp_path):
    (tmp_path / "a.gif").write_text("old")
    with pytest.raises(InputError, match="may last 120 s"):
        write_clip(template_rig, Clip.of(1, {3: np.zeros(121)}), tmp_path / "a.gif")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
