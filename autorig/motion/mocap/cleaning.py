"""Takes the head's motion, stray points, gaps and noise out of marker paths. K counts frames and M markers."""

import numpy as np
from scipy import fft, ndimage
from scipy.interpolate import PchipInterpolator

from autorig.arrays import Flags, Floats

_STILL = 0.02  # cm; markers that wander less than this are all trusted alike
_STRAY = 0.5  # cm from where the frames around it have the marker
_HELPERS = 6  # neighbours that tell where a hidden marker went
_HIGHEST = 20.0  # Hz; nothing in a face is faster


def rigid_motion(rest: Floats, frames: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The (K, 3, 3) turns R and (K, 3) shifts t that minimise sum w |R rest + t - frame|^2 (Kabsch 1976).

    `rest` is (M, 3) or (K, M, 3), `frames` is (K, M, 3) with NaN for hidden markers, and `weights` (M,) or (K, M).
    """
    share = np.where(np.isnan(frames[..., 0]), 0, weights)[..., None]
    share, seen = share / share.sum(1, keepdims=True).clip(1e-300), np.nan_to_num(frames)
    before, after = (share * rest).sum(1), (share * seen).sum(1)
    left, _, right = np.linalg.svd((share * (seen - after[:, None])).swapaxes(1, 2) @ (rest - before[:, None]))
    left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
    turns = left @ right
    return turns, after - np.einsum("kij,kj->ki", turns, before)


def without_head(rest: Floats, frames: Floats, trust: Floats) -> tuple[Floats, Floats]:
    """The (K, 3, 3) turns of the head and the (K, M, 3) markers on a head held still. Lengths are cm.

    `trust` (M,) says which markers should sit on bone. Those that turn out to wander count for less.
    """
    weights, sample = trust, frames[:: len(frames) // 2000 + 1]
    for _ in range(8):
        apart = ((_held(sample, *rigid_motion(rest, sample, weights)) - rest) ** 2).sum(2)
        wander = np.nansum(apart.clip(max=4), 0) / np.isfinite(apart).sum(0).clip(1)
        weights = trust / (wander + np.sort(wander)[min(3, len(wander) - 1)] + _STILL**2)
    each = np.broadcast_to(weights, frames.shape[:2])
    for _ in range(3):  # a marker that leaves its place in one frame loses its say there
        turns, shifts = rigid_motion(rest, frames, each)
        held = _held(frames, turns, shifts)
        apart = np.nan_to_num(((held - rest) ** 2).sum(2))
        each = weights / (1 + apart * weights / trust / 4) ** 2
    return turns, held


def _held(frames: Floats, turns: Floats, shifts: Floats) -> Floats:
    return np.asarray((frames - shifts[:, None]) @ turns)


def strays(paths: Floats) -> Flags:
    """(K, M) where a marker of the (K, M, 3) paths, in cm, jumps away for a frame or two, as reflections make it."""
    stray = np.zeros(paths.shape[:2], bool)
    for marker, seen in enumerate(np.isfinite(paths[..., 0]).T):
        path = paths[seen, marker]
        usual = ndimage.median_filter(path, (5, 1), mode="mirror")
        speed = ndimage.median_filter(np.linalg.norm(np.diff(usual, axis=0, prepend=usual[:1]), axis=1), 7)
        stray[seen, marker] = np.linalg.norm(path - usual, axis=1) > _STRAY + 2 * speed
    return stray


def resampled(times: Floats, values: Floats, wanted: Floats) -> Floats:
    """(K, N) values at other times, by cubics that never overshoot. Rows of NaN are bridged; the ends are held."""
    seen = np.isfinite(values).all(1)
    if seen.sum() < 2:
        return np.tile(values[seen].sum(0), (len(wanted), 1))
    return np.asarray(PchipInterpolator(times[seen], values[seen])(wanted.clip(*times[seen][[0, -1]])))


def bridged(times: Floats, paths: Floats, rest: Floats) -> Floats:
    """The (K, M, 3) paths on a still head, with each hidden marker following its neighbours as it does when seen.

    That is a ridge regression, and what it leaves unexplained is interpolated across the gap.
    """
    plain = np.stack([resampled(times, path, times) for path in paths.swapaxes(0, 1)], 1)
    whole, hidden = plain.copy(), np.isnan(paths[..., 0])
    for marker in np.flatnonzero(hidden.any(0) & ((~hidden).sum(0) > 10 * _HELPERS)):
        nearest = np.argsort(np.linalg.norm(rest - rest[marker], axis=1))[1 : 1 + _HELPERS]
        seen, others = ~hidden[:, marker], plain[:, nearest].reshape(len(paths), -1)
        others = others - others[seen].mean(0)
        known = others[seen]
        slopes = np.linalg.solve(
            known.T @ known + len(known) * _STILL**2 * np.eye(known.shape[1]), known.T @ paths[seen, marker]
        )
        whole[:, marker] = others @ slopes + resampled(times, paths[:, marker] - others @ slopes, times)
    return whole


def smoothed(tracks: Floats, rate: float) -> Floats:
    """The (K, N) even tracks without their noise, and with no delay.

    Each minimises |y - x|^2 + s |third differences of y|^2, solved by cosine transform, with its own s from generalised
    cross-validation (Garcia 2010, "Robust smoothing of gridded data"). So a lively track is smoothed less.
    """
    if len(tracks) < 8:
        return tracks
    # The transform assumes level ends, so a parabola with the tracks' slopes there is set aside.
    steps, span = np.arange(len(tracks))[:, None], int(np.clip(rate / 12, 3, len(tracks) // 2))
    first, last = (np.polyfit(np.arange(span), end, 1)[0] for end in (tracks[:span], tracks[-span:]))
    trend = first * steps + (last - first) * steps**2 / (2 * len(tracks))
    spectrum = fft.dct(tracks - trend, axis=0, norm="ortho")
    bends = np.sin(np.pi * np.arange(len(tracks)) / (2 * len(tracks)))
    cutoffs = np.sin(np.pi * (np.geomspace(2, _HIGHEST, 14) / rate).clip(max=0.5))
    gains = 1 / (1 + (bends / cutoffs[:, None]) ** 6)
    scores = (1 - gains) ** 2 @ spectrum**2 / (1 - gains.mean(1, keepdims=True)) ** 2
    return np.asarray(trend + fft.idct(spectrum * gains[scores.argmin(0)].T, axis=0, norm="ortho"))
