"""Marker takes simulated from a known clip, and the files that hold them."""

import numpy as np
from scipy.spatial.transform import Rotation

from autorig.motion.clip import Clip
from autorig.motion.engine import Player

MARKED = (
    *("2.1", "2.11", "2.12", "3.1", "3.2", "3.7", "3.12", "4.1", "4.2", "4.3", "4.4", "4.5", "4.6"),
    *("5.1", "5.2", "5.3", "5.4", "8.1", "8.2", "8.3", "8.4", "8.5", "8.6", "8.7", "8.8"),
    *("9.1", "9.2", "9.3", "9.12", "9.15", "9.6", "9.7", "11.1", "11.2", "11.3"),
)
RATE = 60


def performance(seconds=4.0):
    """Starts neutral, then talks, smiles, blinks, raises its brows and turns its head."""
    times = np.arange(round(seconds * RATE)) / RATE

    def pulses(hertz, start=0.2):
        return np.sin(np.pi * hertz * (times - start).clip(0)) ** 2

    def sway(hertz):
        return np.sin(2 * np.pi * hertz * times) * pulses(0.2)

    jaw, smile, brows = pulses(2.3) * (0.6 + 0.4 * pulses(0.4)), pulses(0.5, 0.5), pulses(0.7, 0.3)
    blink = np.exp(-(((times - seconds / 2) / 0.1) ** 2))
    tracks = {3: 600 * jaw, 52: -750 * jaw, 57: -600 * jaw, 58: -600 * jaw, 51: -250 * pulses(1.1)}
    tracks |= {53: 160 * smile, 54: 130 * smile, 59: 350 * smile - 200 * jaw, 60: 300 * smile - 200 * jaw}
    tracks |= {31: 200 * brows, 32: 200 * brows, 33: 170 * brows, 34: 170 * brows, 35: 140 * brows, 36: 140 * brows}
    tracks |= {19: 900 * blink, 20: 900 * blink, 48: 15_000 * sway(0.6), 49: 35_000 * sway(0.4), 50: 12_000 * sway(0.9)}
    return Clip.of(RATE, tracks)


def marker_paths(rig, clip, points=MARKED):
    """(K, M, 3) cm."""
    player = Player(rig, clip)
    return np.array([[rig.position(point, posed) for point in points] for posed in map(player.vertices, clip.times)])


def as_captured(paths, seed, noise=0.01, gaps=12):
    """In other axes, another unit and another order, on a swaying body, with noise in cm, gaps and reflections."""
    random = np.random.default_rng(seed)
    count, markers = paths.shape[:2]
    paths = paths + random.normal(0, noise, paths.shape) + 3 * np.sin(np.arange(count) / 40)[:, None, None]
    for _ in range(gaps):
        paths[random.integers(count), random.integers(markers)] += 2
        first = random.integers(10, count - 10)
        paths[first : first + random.integers(1, 7), random.integers(markers)] = np.nan
    turned = paths[:, random.permutation(markers)] @ Rotation.random(random_state=seed).as_matrix()
    return (turned + random.normal(0, 100, 3)) * random.choice([10, 1, 0.01, 1 / 2.54])


def _cells(frame):
    return ["" if np.isnan(value) else f"{value:.6f}" for value in frame.ravel()]


def _names(paths, names):
    return names or [f"M{index:03}" for index in range(paths.shape[1])]


def csv_text(paths, names=None):
    rows = [["time", *(f"{name}_{axis}" for name in _names(paths, names) for axis in "xyz")]]
    rows += [[f"{index / RATE:.4f}", *_cells(frame)] for index, frame in enumerate(paths)]
    return "".join(",".join(row) + "\n" for row in rows)


def trc_text(paths, names=None):
    count, markers = paths.shape[:2]
    rows = [
        ["PathFileType", "4", "(X/Y/Z)", "take.trc"],
        ["DataRate", "CameraRate", "NumFrames", "NumMarkers", "Units"],
        [str(RATE), str(RATE), str(count), str(markers), "mm"],
        ["Frame#", "Time", *(cell for name in _names(paths, names) for cell in (name, "", ""))],
        ["", "", *(f"{axis}{index + 1}" for index in range(markers) for axis in "XYZ")],
        [],
        *([str(index + 1), f"{index / RATE:.3f}", *_cells(frame)] for index, frame in enumerate(paths)),
    ]
    return "".join("\t".join(row) + "\n" for row in rows)
