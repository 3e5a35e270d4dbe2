"""Lips from a recording alone, against those that its phone labels give.

    python benchmarks/speech.py RECORDINGS

Each folder in RECORDINGS has a .wav, and `phones.tsv` with a start, an end and a phone on each line.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from scipy import ndimage

from autorig.formats.clips.phonemes import read_phoneme_clip
from autorig.formats.clips.sound import read_sound
from autorig.formats.templates.folder import generic_template
from autorig.motion.clip import Clip, Sound
from autorig.motion.engine import Player
from autorig.motion.speech.listening import STEPS, contours_of
from autorig.motion.speech.performance import heard_lips
from autorig.mpeg4.points import FIVE_CLICKS
from autorig.pipeline import Options, fit_mesh
from autorig.rig.record import Rig, Tags
from autorig.synthetic import scan_like_head

SHUT, SLACK = 0.1, 0.05  # cm between the lips, and seconds round a label


def gaps(rig: Rig, clip: Clip, times: np.ndarray) -> np.ndarray:
    poses = map(Player(rig, clip).vertices, times)
    return np.array([(rig.position("2.2", posed) - rig.position("2.3", posed))[1] for posed in poses])


def noisy(sound: Sound) -> Sound:
    """With white noise 15 dB under it."""
    noise = np.random.default_rng(0).normal(0, sound.samples.std() * 10 ** (-15 / 20), len(sound.samples))
    return Sound((sound.samples + noise).astype(np.float32), sound.rate)


def by_loudness(sound: Sound) -> Clip:
    loudness = ndimage.gaussian_filter1d(contours_of(sound).loudness, 1)
    return Clip.of(STEPS, shapes={"viseme_aa": np.interp(loudness, (loudness.max() - 25, loudness.max()), (0, 1))})


METHODS = {
    "Sound alone": lambda sound: heard_lips(sound)[0],
    "With noise at 15 dB": lambda sound: heard_lips(noisy(sound))[0],
    "The same, with `--model`": lambda sound: heard_lips(noisy(sound), model="facebook/wav2vec2-base-960h")[0],
    "As another language, without words": lambda sound: heard_lips(sound, language="xx")[0],
    "Loudness alone": by_loudness,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path)
    labelled = sorted(parser.parse_args().recordings.glob("*/phones.tsv"))
    head = scan_like_head(1, triangles=20_000, posed=False)
    clicks = Tags(landmarks={name: tuple(head.points[name]) for name in FIVE_CLICKS})
    rig = fit_mesh(head.mesh, clicks, generic_template(), Options())
    sounds = [read_sound(next(each.parent.glob("*.wav"))) for each in labelled]
    print("| Method | p, b and m shut | Correlation of the lips' gap | Time, of the sound's |\n|---|---|---|---|")
    for name, method in METHODS.items():
        shut, agreements, spent = [], [], 0.0
        for labels, sound in zip(labelled, sounds, strict=True):
            began = time.perf_counter()
            clip, truth = method(sound), read_phoneme_clip(labels)
            spent += time.perf_counter() - began
            found = gaps(rig, clip, truth.times)
            agreements.append(np.corrcoef(found, gaps(rig, truth, truth.times))[0, 1])
            for phone in (each for each in truth.phones if each.symbol in ("p", "b", "m")):
                shut.append(found[(truth.times > phone.start - SLACK) & (truth.times < phone.end + SLACK)].min() < SHUT)
        share = spent / sum(sound.duration for sound in sounds)
        print(f"| {name} | {sum(shut)} of {len(shut)} | {np.mean(agreements):.2f} | {share:.2f} |", flush=True)


if __name__ == "__main__":
    main()
