"""From marker paths to FAPs in the performer's own units. K counts frames and M markers.

Kobayashi ("Using Recorded Motion for Facial Animation", 1997) found that markers which drive a mesh directly bring
their noise and the head's motion along, and suit only a head of the performer's shape. FAPs suit any.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from autorig.arrays import Flags, Floats
from autorig.errors import InputError
from autorig.mesh.similarity import transform
from autorig.motion.clip import FASTEST, LONGEST, Clip, check_duration
from autorig.motion.mocap.cleaning import bridged, resampled, rigid_motion, smoothed, strays, without_head
from autorig.motion.mocap.matching import Match, match_markers
from autorig.motion.plausible import absurd_values
from autorig.mpeg4.face import SIDES, UPPER_RIM, both_sides
from autorig.mpeg4.faps import FAPS, FULL_VALUE, RADIANS_A_VALUE, FapNumber
from autorig.mpeg4.points import Point
from autorig.template.record import Template

_FEWEST, _MOST = 8, 1000  # markers
_CLIP_RATE = 60  # frames a second, at most
_LONG_GAP = 0.5  # seconds
_WORST_MISFIT = 1.2  # cm from the skin if every marker finds a point, and less if fewer do
_OPEN_JAW = 0.5  # cm below where the chin often is
_TO_TURN = 3  # of markers seen, below which a frame tells nothing of the head
_OFTEN_SEEN = 0.25  # of the frames; a marker seen in fewer is left out
_SKIPPED = 1.6  # usual steps; a longer one has lost a frame
_ROUNDED = 0.99  # of a step, which is the least that rounded times may show of it
_DRIFT = 0.1  # frames over the whole take; a rate this near to a whole number is that number
_OFF_GRID = 0.25  # frames; times that stray further are uneven in truth, and are kept
_ALIKE = 0.08  # cm within which two frames show the same face
_FLAT = 1e-3  # of a cloud's length; a thinner one was exported in two dimensions
_FEWEST_PAIRED, _TINY = 6, 0.1  # markers on points, and cm of a unit: with less, the match is a chance one
# Where a point has no marker, the mean of these stands for it.
_STAND_INS = {
    Point.CHIN: ((Point.CHIN_FRONT,), (Point.LEFT_CHIN_CORNER, Point.RIGHT_CHIN_CORNER)),
    **{side.upper_lid: ((side.own(Point.LEFT_UPPER_LID_FOLD),),) for side in SIDES},
    **{side.lower_lid: ((side.own(Point.LEFT_LOWER_LID_FOLD),),) for side in SIDES},
    Point.UPPER_LIP: ((Point.RIGHT_CUPIDS_BOW, Point.LEFT_CUPIDS_BOW), (Point.LEFT_UPPER_LIP, Point.RIGHT_UPPER_LIP)),
    Point.LOWER_LIP: ((Point.LEFT_LOWER_LIP, Point.RIGHT_LOWER_LIP),),
}
_ON_BONE = both_sides(Point.LEFT_EYE_OUTER, Point.LEFT_EYE_INNER, Point.LEFT_NOSE_BRIDGE, Point.LEFT_NOSE_SIDE)
_ON_BONE += (Point.NOSE_RIDGE, Point.NOSE_TIP)
_EARS_AND_HAIR, _EYES_BROWS_AND_CHEEKS = ("10.", "11."), ("3.", "4.", "5.")  # how the ids of these groups start


@dataclass(frozen=True, kw_only=True, eq=False)
class Take:
    names: tuple[str, ...]
    times: Floats  # (K,) rising seconds
    positions: Floats  # (K, M, 3) in any unit and axes; NaN where a marker is hidden
    where: Callable[[int], str]  # the file and line of a frame's index, for messages


def even_times(times: Floats, where: Callable[[int], str]) -> tuple[float, Floats]:
    """The rate of (K,) rising times that may be rounded or skip frames, and the times from 0 put on that grid."""
    if len(times) < 2:
        return _CLIP_RATE, np.zeros(len(times))
    times = times - times[0]
    steps = np.diff(times)
    check_duration(times[-1], where(int(np.argmax(times > LONGEST))))
    usual = np.median(steps)
    if usual < _ROUNDED / FASTEST:
        raise InputError(f"{where(1)}: the frames are {usual:.2g} s apart, over the limit of {FASTEST:g} a second.")
    usual = steps[steps < _SKIPPED * usual].mean()
    counts = np.rint(steps / usual).clip(1)
    if counts.sum() > 20 * len(times) + 1000:
        raise InputError(
            f"{where(int(steps.argmax()) + 1)}: the time jumps by {steps.max():g} s. Split the take there."
        )
    rate = float(counts.sum() / times[-1])
    rate = round(rate) if abs(rate - round(rate)) * times[-1] < _DRIFT and rate > 1 else rate
    on_grid = np.r_[0, counts.cumsum()] / rate
    return rate, on_grid if np.abs(on_grid - times).max() < _OFF_GRID / rate else times


def marker_clip(take: Take, template: Template) -> Clip:
    """The take as FAPs, measured from its first frame. `template` is the human face that markers are matched to."""
    rate, times = even_times(take.times, take.where)
    seen = np.isfinite(take.positions.sum(2))
    telling = seen & (seen.sum(1, keepdims=True) >= _TO_TURN)
    used = np.flatnonzero(telling.mean(0) >= _OFTEN_SEEN)
    if not _FEWEST <= len(used) <= _MOST:
        raise InputError(f"{take.where(0)}: {len(used)} markers are in view. A face needs from {_FEWEST} to {_MOST}.")
    names, frames = [take.names[index] for index in used], np.where(telling[..., None], take.positions, np.nan)[:, used]
    warnings = _gap_warnings(take, times, seen)
    cloud = _usual_cloud(frames, take.where(0))
    match = _matched(cloud, names, template, take.where(0))

    grid = np.arange(round(times[-1] * rate) + 1) / rate
    rest, frames = transform(match.to_face, cloud), transform(match.to_face, frames)
    frames[strays(frames)] = np.nan
    turns, paths = without_head(rest, frames, _trust(rest, match, template))
    paths = resampled(times, bridged(times, paths, rest).reshape(len(times), -1), grid)
    paths = smoothed(paths, rate).reshape(len(grid), -1, 3)

    neutral, start = _neutral(paths, match, rate)
    if start:
        warnings.append(f"{take.where(0)}: the mouth is open at first, so the face at {start:.2f} s counts as neutral.")
    match = _matched(neutral, names, template, take.where(0))  # the usual face may smile, and the units must not
    linear = match.to_face[:3, :3]
    moves = (paths - neutral) @ linear.T
    tracks = _faps({point: moves[:, index] for point, index in match.markers.items()}, match.units)
    angles = _head_angles(linear @ turns @ np.linalg.inv(linear), np.isfinite(frames[..., 0]).sum(1) >= _TO_TURN)
    angles = smoothed(resampled(times, angles, grid), rate)
    tracks |= dict(
        zip((FapNumber.HEAD_ROLL, FapNumber.HEAD_PITCH, FapNumber.HEAD_YAW), angles.T / RADIANS_A_VALUE, strict=True)
    )
    clip = Clip.of(rate, tracks)
    warnings += absurd_values(clip.faps, lambda index: take.where(int(np.abs(times - index / rate).argmin())))
    return Clip.of(rate, tracks, warnings=warnings).resampled(rate / math.ceil(rate / (_CLIP_RATE + 1)))


def _matched(cloud: Floats, names: list[str], template: Template, where: str) -> Match:
    extents = np.linalg.svd(cloud - cloud.mean(0), compute_uv=False)
    if extents[2] <= _FLAT * extents[0]:
        raise InputError(f"{where}: the markers lie in one plane. Export them in three dimensions.")
    match = match_markers(cloud, names, template)
    paired = len(match.markers) / min(len(cloud), 40)  # the rest of a dense set has no points to pair with
    if (
        match.misfit > _WORST_MISFIT * paired
        or len(match.markers) < _FEWEST_PAIRED
        or min(match.units.values()) < _TINY
    ):
        raise InputError(f"{where}: the markers do not form a face. Export those of one face, and no others.")
    return match


def _usual_cloud(frames: Floats, where: str) -> Floats:
    """(M, 3) the markers' median places on the head, in the pose of the first frame that shows the most."""
    first = frames[np.isfinite(frames[..., 0]).sum(1).argmax()]
    shown = np.isfinite(first[:, 0])
    if shown.sum() < _TO_TURN or not np.median(np.linalg.norm(first[shown] - np.median(first[shown], 0), axis=1)):
        raise InputError(f"{where}: the markers are all in one place, or never seen together. Export the take again.")
    sample, cloud, weights = frames[:: len(frames) // 500 + 1], np.nan_to_num(first), shown * 1.0
    sample = np.concatenate([sample[np.isfinite(sample[..., 0]).any(1)], frames[np.isfinite(frames[..., 0]).argmax(0)]])
    for _ in range(3):
        turns, shifts = rigid_motion(cloud, sample, weights + 1e-9)
        held = (sample - shifts[:, None]) @ turns
        cloud = np.nanmedian(held, 0)
        wander = np.nanmedian(((held - cloud) ** 2).sum(2), 0)
        weights = 1 / (1 + wander / max(np.median(wander), 1e-30))
    return np.asarray(cloud)


def _trust(rest: Floats, match: Match, template: Template) -> Floats:
    """(M,) how likely each marker is to move only with the skull."""
    trust = np.where(rest[:, 1] < template.position(Point.NOSE_BASE)[1], 1e-3, 0.3)
    for point, index in match.markers.items():
        if point in _ON_BONE or point.startswith(_EARS_AND_HAIR):
            trust[index] = 1
        elif point.startswith(_EYES_BROWS_AND_CHEEKS):
            trust[index] = min(trust[index], 0.05)
    return trust


def _head_angles(turns: Floats, seen: Flags) -> Floats:
    """(K, 3) radians of roll, pitch and yaw since the first frame, in the order in which a rig turns."""
    angles = np.full((len(turns), 3), np.nan)
    since = turns[seen][0].T @ turns[seen]
    angles[seen] = np.unwrap(Rotation.from_matrix(since).as_euler("zxy"), axis=0)
    return angles


def _neutral(paths: Floats, match: Match, rate: float) -> tuple[Floats, float]:
    """The (M, 3) neutral face and its time: the first, unless the jaw hangs open then."""
    start = 0
    chin = both_sides(Point.CHIN, Point.CHIN_FRONT, Point.LEFT_CHIN_CORNER)
    if chins := [match.markers[point] for point in chin if point in match.markers]:
        height = paths[:, chins[0], 1]
        if height[0] < np.quantile(height, 0.9) - _OPEN_JAW:
            shut = np.flatnonzero(height >= np.quantile(height, 0.8))
            start = shut[np.abs(paths[shut] - np.median(paths[shut], 0)).sum((1, 2)).argmin()]
    alike = np.linalg.norm(paths - paths[start], axis=2).max(1) < _ALIKE  # their mean has less noise than one frame
    return paths[alike].mean(0), start / rate


def _faps(moves: dict[str, Floats], units: Mapping[str, float]) -> dict[int, Floats]:
    """(K,) FAP values from the (K, 3) moves of the marked points."""
    both_on_chin = Point.CHIN in moves and Point.CHIN_FRONT in moves
    for point, choices in _STAND_INS.items():
        for others in choices:
            if point not in moves and all(other in moves for other in others):
                moves[point] = np.mean([moves[other] for other in others], 0)
    if both_on_chin:
        moves[Point.CHIN_FRONT] = moves[Point.CHIN_FRONT] - moves[Point.CHIN]  # its FAP adds to the jaw's motion
    else:
        moves.pop(Point.CHIN_FRONT, None)
    if Point.LOWER_LIP_INNER not in moves:  # then a marker between the lips may be on either
        moves = {point: move for point, move in moves.items() if point not in UPPER_RIM}
    pushed = {FapNumber.PUSH_B_LIP: Point.LOWER_LIP, FapNumber.PUSH_T_LIP: Point.UPPER_LIP}  # these have no outer twin
    points = {fap: fap.point if fap.point in moves else pushed.get(fap.number) for fap in FAPS.values()}
    return {
        fap.number: moves[point] @ fap.axis * FULL_VALUE / units[fap.unit]
        for fap, point in points.items()
        if point in moves and fap.kind == "translate"
    }


def _gap_warnings(take: Take, times: Floats, seen: Flags) -> list[str]:
    gaps = []
    for name, shown in zip(take.names, seen.T, strict=True):
        if shown.any():
            index = np.flatnonzero(shown)
            lengths = np.diff(np.r_[times[0], times[index], times[-1]])
            gaps.append((lengths.max(), np.r_[0, index + 1][lengths.argmax()], name))
    long = sorted((gap for gap in gaps if gap[0] > _LONG_GAP), reverse=True)
    if not long:
        return []
    (length, first, name), others = long[0], f", and {len(long) - 1} more have long gaps" if long[1:] else ""
    return [
        f"{take.where(int(first))}: marker {name[:40]!r} is hidden for {length:.1f} s{others}. Check the result there."
    ]
