from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from autorig.errors import InputError
from autorig.formats.templates.folder import generic_template
from autorig.motion.mocap.cleaning import smoothed
from autorig.motion.mocap.matching import match_markers
from autorig.motion.mocap.names import Hint, hint_of
from autorig.motion.mocap.solving import Take, marker_clip
from autorig.mpeg4.points import POINTS
from tests.marker_takes import MARKED, RATE, as_captured, marker_paths, performance

CLIP = performance()
NAMES = [POINTS[point].name for point in MARKED]


@pytest.fixture(scope="module")
def paths(template_rig):
    return marker_paths(template_rig, CLIP)


def clip_of(positions, names=None, times=None):
    take = Take(
        names=tuple(names or [f"M{index}" for index in range(positions.shape[1])]),
        times=np.arange(len(positions)) / RATE if times is None else times,
        positions=positions,
        where=lambda index: f"line {index + 2}",
    )
    return marker_clip(take, generic_template())


def worst_errors(found, known=CLIP):
    """Each FAP's largest error in any frame, as a share of its own range."""
    return {n: np.abs(found.faps[:, n] - known.faps[:, n]).max() / np.ptp(CLIP.faps[:, n]) for n in CLIP.sent}


@pytest.mark.parametrize("seed", range(3))
def test_unnamed_markers_with_head_motion_noise_and_gaps_give_the_clip_back(paths, seed):
    found = clip_of(as_captured(paths, seed))
    assert (found.rate, len(found), found.warnings) == (RATE, len(CLIP), ())
    assert max(worst_errors(found).values()) < 0.05, worst_errors(found)
    assert np.abs(found.faps[:, [15, 37, 38, 61, 62, 63, 64]]).max() < 20  # what was still stays so


def test_a_left_handed_take_is_told_by_its_names(paths):
    assert max(worst_errors(clip_of(paths * (1, 1, -1), NAMES)).values()) < 0.05


def test_wrong_names_do_not_overrule_the_geometry(paths):
    names = list(NAMES)
    chin, brow = MARKED.index("2.1"), MARKED.index("4.3")
    names[chin], names[brow] = names[brow], names[chin]
    markers = match_markers(paths[0], names, generic_template()).markers
    assert (markers["2.1"], markers["4.3"]) == (chin, brow)


@pytest.mark.parametrize("groups", [("2.", "5.", "8.", "9."), ("2.", "4.", "8.", "9.3"), ("2.", "8.", "9.3")])
def test_fewer_markers_beside_their_points_are_matched(paths, groups):
    points = [point for point in MARKED if point.startswith(groups)]
    cloud = paths[0, [MARKED.index(point) for point in points]]
    cloud = (cloud + np.random.default_rng(0).normal(0, 0.12, cloud.shape)) @ Rotation.random(
        random_state=1
    ).as_matrix()
    markers = match_markers(cloud, [""] * len(cloud), generic_template()).markers
    for point in ("2.1", "8.1", "8.2", "8.3", "8.4", "9.3"):
        assert markers[point] == points.index(point)


def test_a_long_hidden_lip_follows_its_neighbours_and_is_reported(paths):
    hidden = paths.copy()
    hidden[60:110, MARKED.index("8.2")] = np.nan
    found = clip_of(hidden, NAMES)
    assert worst_errors(found)[52] < 0.05
    assert found.warnings[0].startswith("line 62: marker 'lower_lip' is hidden for 0.8 s")


def test_dropped_and_empty_frames_keep_the_timing(paths):
    kept = np.arange(len(paths)) % 9 != 4
    positions = paths.copy()
    positions[50:52] = np.nan
    found = clip_of(positions[kept], times=(7 + CLIP.times[kept]).round(3))
    assert found.rate == RATE
    assert max(worst_errors(found).values()) < 0.05


def test_a_take_that_starts_with_an_open_mouth_finds_its_neutral_face(paths):
    start = int(CLIP.faps[:120, 3].argmax())
    found = clip_of(paths[start:])
    assert "the mouth is open at first" in found.warnings[0]
    assert np.abs(found.faps[:, 3] - CLIP.faps[start:, 3]).max() < 0.15 * CLIP.faps[:, 3].max()


def test_a_fast_take_is_resampled(paths):
    found = clip_of(paths, times=CLIP.times / 2)
    assert (found.rate, len(found)) == (60, len(CLIP) // 2)
    assert worst_errors(found, replace(CLIP, faps=CLIP.faps[::2]))[3] < 0.05


def test_a_marker_that_falls_off_gives_a_warning(paths):
    fallen = paths.copy()
    fallen[200:, MARKED.index("2.1"), 1] -= 30
    assert any(each.startswith("line 20") and "open_jaw" in each for each in clip_of(fallen).warnings)


@pytest.mark.parametrize(
    "cloud", [np.random.default_rng(0).normal(size=(40, 3)), np.ones((20, 3)), np.outer(np.arange(20), (1, 2, 3.0))]
)
def test_what_is_no_face_is_refused(cloud):
    with pytest.raises(InputError, match="line 2: the markers"):
        clip_of(np.tile(cloud, (5, 1, 1)))


def test_smoothing_removes_noise_and_keeps_a_quick_move():
    times = np.arange(600) / 120
    true = np.c_[np.sin(times), np.sin(2 * np.pi * 7 * times)]
    noisy = true + np.random.default_rng(0).normal(0, 0.05, true.shape)
    assert ((smoothed(noisy, 120) - true).std(0) < (0.015, 0.035)).all()


def test_names_give_hints():
    assert hint_of("FP8_3") == Hint("8.3", "mouth", 1)
    assert hint_of("Actor:RBrow2") == hint_of("Reyebrow_M") == Hint(None, "brow", -1)
    assert hint_of("LowerLip") == Hint(None, "mouth", 0)
    assert hint_of("M017") == Hint()
