"""Solves any clip into the weights of one set of shapes, so that it belongs to no head. K counts frames."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.normals import lengths
from autorig.motion.clip import Clip
from autorig.motion.engine import Player
from autorig.mpeg4.face import SIDES
from autorig.mpeg4.faps import FAPS, FULL_VALUE, HEAD_TURNS, RADIANS_A_VALUE
from autorig.mpeg4.parts import ORGANS, Role
from autorig.mpeg4.points import POINTS
from autorig.progress import counted
from autorig.rig.record import Rig

# The turns that a clip keeps as angles, by name.
ANGLES = dict(zip(("head_pitch", "head_yaw", "head_roll"), map(int, HEAD_TURNS), strict=True)) | {
    f"{side.name}_eye_{name}": int(fap)
    for side in SIDES
    for name, fap in (("pitch", side.pitch_fap), ("yaw", side.yaw_fap))
}
_SKIN_SAMPLES, _POINT_WEIGHT = 600, 4.0  # a feature point counts for so much more in distance than a vertex
_RELUCTANCE, _SWEEPS = 0.004, 60  # of a shape's own square, against two shapes that cancel each other
_AT_A_TIME = 2000  # frames
_WORTH_SAYING = 0.1  # cm
_FULL_GLANCE = 0.45  # radians at weight 1 of an eyeLook shape


def solved(rig: Rig, clip: Clip, names: Sequence[str]) -> Clip:
    """With only these shapes, each from 0 to 1, and the ANGLES. A warning says what they could not do."""
    turns = list(ANGLES.values())
    if not np.delete(clip.faps.any(0), turns).any() and all(
        name in names or not track.any() for name, track in clip.shapes.items()
    ):
        return replace(clip, shapes={name: clip.shapes.get(name, np.zeros(len(clip))).clip(0, 1) for name in names})
    player = Player(rig, clip)
    sources = list(dict.fromkeys([*names, *clip.shapes, "jawOpen"]))
    numbers = [number for number in FAPS if number not in turns]
    poses = [rig.pose(shapes=rig.poser.uncorrected({name: 1})) for name in sources] + [
        rig.pose({each: FULL_VALUE}) for each in numbers
    ]
    points = [name for name in rig.points if POINTS[name].core or name.startswith("6.")]
    moves = _sampled(rig, [posed - rig.vertices for posed in poses], points)
    products, frames = moves @ moves[: len(names)].T, map(player.frame, counted("Solving", clip.times, len(clip)))
    weights, lost = np.zeros((len(clip), len(names))), np.zeros((len(clip), len(points)), np.float32)
    for first in range(0, len(clip), _AT_A_TIME):
        rows = slice(first, first + _AT_A_TIME)
        given = np.array(
            [
                np.r_[[frame.shapes.get(name, 0) for name in sources], frame.faps[numbers] / FULL_VALUE]
                for frame in islice(frames, _AT_A_TIME)
            ]
        )
        found = _bounded_fit(moves[: len(names)], given @ products, given[:, : len(names)].clip(0, 1))
        given[:, : len(names)] -= found
        weights[rows] = found.round(4)
        lost[rows] = lengths((given @ moves[:, : 3 * len(points)]).reshape(len(given), -1, 3)) / _POINT_WEIGHT
    when, where = np.unravel_index(lost.argmax(), lost.shape)
    loss = (
        f"these targets miss the feature points by {10 * lost.mean(dtype=float):.1f} mm on average, and by at most "
        f"{10 * lost.max():.1f} mm: {POINTS[points[where]].name} at {clip.times[when]:.2f} s."
    )
    del player, frames  # they hold a copy of the clip
    faps = np.zeros_like(clip.faps)
    faps[:, turns] = clip.faps[:, turns]
    warnings = (*clip.warnings, *[loss] * bool(lost.max() > _WORTH_SAYING))
    shapes = dict(zip(names, weights.T, strict=True))
    return replace(clip, faps=faps, sent=frozenset(turns), shapes=shapes, warnings=warnings, is_stream=False)


def with_gaze_as_shapes(clip: Clip) -> Clip:
    """For a player that has ARKit's shapes and no bones of ours."""
    shapes, faps = dict(clip.shapes), clip.faps.copy()
    for side in SIDES:
        for number, sign, pair in ((side.pitch_fap, 1, ("Down", "Up")), (side.yaw_fap, side.sign, ("Out", "In"))):
            names = [f"eyeLook{way}{side.suffix}" for way in pair]
            look = sign * faps[:, number] * RADIANS_A_VALUE / _FULL_GLANCE
            if look.any():
                look = look + shapes.get(names[0], 0) - shapes.get(names[1], 0)
                shapes[names[0]], shapes[names[1]], faps[:, number] = look.clip(0, 1), (-look).clip(0, 1), 0
    return replace(clip, faps=faps, shapes=shapes)


def _sampled(rig: Rig, motions: list[Floats], points: list[str]) -> Floats:
    """(S, 3 P) each (V, 3) motion at the feature points, and then at vertices spread evenly over the skin."""
    moving = np.flatnonzero(
        np.any([each.any(1) for each in motions], axis=0) & rig.vertices_in(Role.SKIN) & ~rig.vertices_in(*ORGANS)
    )
    cells = np.unique(np.floor(rig.vertices[moving] * 8 / rig.fapu["ES0"]), axis=0, return_index=True)[1]
    chosen = moving[cells[:: len(cells) // _SKIN_SAMPLES + 1]]
    return np.array(
        [
            np.vstack([*(_POINT_WEIGHT * rig.points[name].of(each) for name in points), each[chosen]]).ravel()
            for each in motions
        ]
    )


def _bounded_fit(shapes: Floats, pulls: Floats, start: Floats) -> Floats:
    """(K, N) weights of (N, 3 P) shapes, by coordinate descent. `pulls` are their (K, N) products with the aims."""
    products, weights = shapes @ shapes.T, np.array(start, order="F")
    reluctance = _RELUCTANCE * products.diagonal() + 1e-6
    for _ in range(_SWEEPS):
        for index, (row, stiffness) in enumerate(zip(products, reluctance, strict=True)):
            slope = pulls[:, index] - weights @ row + stiffness * (start[:, index] - weights[:, index])
            weights[:, index] = (weights[:, index] + slope / (row[index] + stiffness)).clip(0, 1)
    return weights
