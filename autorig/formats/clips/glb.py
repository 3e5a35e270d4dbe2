"""A clip as a glTF animation: weights for the FAPs' and shapes' targets, and turns of the head and the eyes.

Morph targets are linear, and the engine is not: a lid follows an arc and stops on the other. What the named targets
miss goes into corrective targets, and keys are added between two frames where a straight line would stray.
Blender and others clamp a weight to between 0 and 1, so what lies beyond either end has a target of its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from autorig.arrays import Flags, Floats, Integers
from autorig.formats.exports.glb.writer import GlbAnimation, write_glb
from autorig.formats.exports.morph_targets import morph_targets
from autorig.motion.clip import Clip, Frame
from autorig.motion.engine import JAW_SHAPE, Player
from autorig.mpeg4.face import LID_FAPS
from autorig.mpeg4.faps import FAPS, FAPS_BY_NAME, FULL_VALUE, RADIANS_A_VALUE
from autorig.mpeg4.parts import LEFT_EYE_CENTER, RIGHT_EYE_CENTER
from autorig.progress import counted
from autorig.rig.record import Rig
from autorig.rig.reduction import on_vertices

_AT_A_KEY, _MIDWAY = 0.005, 0.012  # cm that a vertex may be off
_WATCHED = 150  # vertices of each FAP whose motion is not a straight line
_HALVINGS = 6  # Blender takes keys within a hundredth of a frame for one
_HEAD = [48, 49, 50]
_TURNS = {"head": _HEAD, "left_eye": [25, 23, 0], "right_eye": [26, 24, 0]}  # pitch, yaw, roll; column 0 is zero


@dataclass(frozen=True, eq=False)
class _Key:
    time: float
    named: Floats  # (N,) weights of the FAPs' and shapes' targets
    corrective: Floats  # weights of the corrective targets that there were when the key was made
    angles: Floats  # (3, 3) radians, for each of _TURNS


def write_clip_glb(rig: Rig, clip: Clip, path: Path) -> None:
    write_glb(rig, path, targets=(), animation=glb_animation(rig, clip))


def glb_animation(rig: Rig, clip: Clip) -> GlbAnimation:
    maker = _KeyMaker(Player(rig, clip))
    keys = [maker.key(0)]
    for time in counted("Making keys", clip.times[1:], len(clip)):
        keys += maker.keys_until(keys[-1], maker.key(time), _HALVINGS)
    weights: dict[str, Floats] = {}
    extra: dict[str, Floats] = {}

    def add_extra(name: str, track: Floats, offsets: Floats) -> None:
        if abs(most := track[np.abs(track).argmax()]) > 1e-6:
            weights[name], extra[name] = np.abs(track / most), (most * offsets).reshape(-1, 3)

    for index, track in enumerate(np.array([key.named for key in keys]).T):
        name, offsets = maker.names[index], maker.whole_offsets[:, [index]].toarray()
        weights[name] = track.clip(0, 1)
        add_extra(f"{name}_reversed", track.clip(max=0), offsets)
        add_extra(f"{name}_further", (track - 1).clip(0), offsets)
    for index, track in enumerate(np.array([maker.padded(key) for key in keys]).T):
        add_extra(f"corrective_{index + 1}", track.clip(0), maker.whole_correctives[index])
        add_extra(f"corrective_{index + 1}_reversed", track.clip(max=0), maker.whole_correctives[index])
    angles = np.array([key.angles for key in keys])
    turns = {part: angles[:, index] for index, part in enumerate(_TURNS) if part == "head" or angles[:, index].any()}
    used = {name: track for name, track in weights.items() if track.any()}
    return GlbAnimation(np.array([key.time for key in keys]), used, turns, extra)


class _KeyMaker:
    """Makes keys one at a time, and adds a corrective target whenever those so far cannot express a pose.

    It watches a sample of the vertices, and poses them all only to make such a target.
    """

    def __init__(self, player: Player) -> None:
        self.player, rig, clip = player, player.rig, player.clip
        moves = np.asarray(clip.faps.any(0))
        # Contact may call on FAPs of the lips (groups 2 and 8) and the lids (3) that the clip leaves alone.
        faps = [
            fap.name for fap in FAPS.values() if fap.kind != "rotate" and (moves[fap.number] or fap.group in (2, 3, 8))
        ]
        targets = list(morph_targets(rig, (), [*faps, *clip.shapes, JAW_SHAPE, *rig.poser.rules]))
        self.names = [target.name for target in targets]
        cells = [(3 * target.vertices[:, None] + np.arange(3)).ravel() for target in targets]
        self.whole_offsets = sparse.csc_array(  # (3 V, N)
            (
                np.concatenate([np.zeros(0), *(target.offsets.ravel() for target in targets)]),
                np.concatenate([np.zeros(0, int), *cells]),
                np.cumsum([0, *map(len, cells)]),
            ),
            shape=(rig.vertices.size, len(targets)),
        )
        watched = _watched(rig)
        self.bent = np.repeat(_bent(rig), 3)  # (3 V,) elsewhere the named targets are exact, but for their rounding
        self.watched_bent = np.repeat(_bent(rig)[watched], 3)
        self.sample = on_vertices(rig, rig.mesh.with_faces(np.zeros(0, int)), watched)
        self.offsets = self.whole_offsets.tocsr()[(3 * watched[:, None] + np.arange(3)).ravel()].toarray().astype("f")
        self.correctives = np.zeros((0, 3 * len(watched)))  # orthonormal rows, which single precision does not keep so
        self.whole_correctives: list[Floats] = []
        head = np.linalg.norm(rig.vertices[rig.maps[48].vertices] - rig.pivot, axis=1).max(initial=0)
        self.radii = np.array([head, *[rig.fapu["ES0"] / 4] * 2])

    def key(self, time: float) -> _Key:
        frame, rig = self.player.frame(time), self.player.rig
        driven = Frame(frame.faps, rig.poser.driven(frame.shapes))
        named = np.array([_weight(driven, name) for name in self.names], "f")
        angles = frame.faps[list(_TURNS.values())] * RADIANS_A_VALUE
        missing = np.where(self.watched_bent, _before_turns(self.sample, driven, angles) - self.offsets @ named, 0)
        missing = missing.astype(float)
        corrective = self.correctives @ missing
        missing -= corrective @ self.correctives
        if np.abs(missing).max() > _AT_A_KEY:
            length, whole = np.linalg.norm(missing), _before_turns(rig, driven, angles) - self.whole_offsets @ named
            whole -= sum(share * each for share, each in zip(corrective, self.whole_correctives, strict=True))
            self.correctives = np.vstack([self.correctives, missing / length])
            self.whole_correctives.append(whole * self.bent / length)
            corrective = np.append(corrective, length)
        return _Key(time, named, corrective, angles)

    def keys_until(self, first: _Key, last: _Key, halvings: int) -> Iterator[_Key]:
        """The keys after `first`, up to `last`."""
        middle = self.key((first.time + last.time) / 2) if halvings else last
        # Times are stored in single precision, and must differ there.
        distinct = np.float32(first.time) < np.float32(middle.time) < np.float32(last.time)
        if distinct and self._stray(first, middle, last) > _MIDWAY:
            yield from self.keys_until(first, middle, halvings - 1)
            yield from self.keys_until(middle, last, halvings - 1)
        else:
            yield last

    def padded(self, key: _Key) -> Floats:
        return np.pad(key.corrective, (0, len(self.correctives) - len(key.corrective)))

    def _stray(self, first: _Key, middle: _Key, last: _Key) -> float:
        """At most how far, in cm, a vertex midway between two keys is from where it should be."""
        named = middle.named - (first.named + last.named) / 2
        corrective = self.padded(middle) - (self.padded(first) + self.padded(last)) / 2
        moved = float(np.abs(self.offsets @ named + corrective @ self.correctives).max())
        if not (first.angles.any() or middle.angles.any() or last.angles.any()):
            return moved
        start, end = _rotation(first.angles), _rotation(last.angles)
        halfway = start * Rotation.from_rotvec((start.inv() * end).as_rotvec() / 2)
        # Players agree on the middle of a wide turn, but not on the rest: some blend quaternions linearly.
        turned = (halfway.inv() * _rotation(middle.angles)).magnitude() + (start.inv() * end).magnitude() ** 3 / 200
        return moved + float(turned @ self.radii)


def _bent(rig: Rig) -> Flags:
    """(V,) the vertices that some FAP other than the head's turns does not move in a straight line."""
    bent = np.zeros(len(rig.vertices), bool)
    for number, each in rig.maps.items():
        if number not in _HEAD and (each.arc is not None or FAPS[number].kind != "translate" or number in LID_FAPS):
            bent[each.vertices] = True
    return bent


def _watched(rig: Rig) -> Integers:
    """(N,) ascending."""
    curved = [
        each.vertices for number, each in rig.maps.items() if each.arc is not None or FAPS[number].kind != "translate"
    ]
    spread = [each[:: len(each) // _WATCHED + 1] for each in (*curved, np.arange(len(rig.vertices)))]
    return np.unique(np.concatenate([*spread, *(point.vertices for point in rig.points.values())]).astype(int))


def _before_turns(rig: Rig, frame: Frame, angles: Floats) -> Floats:
    """(3 V,) the offsets that the bones, turned by (3, 3) angles, take to the frame's pose."""
    faps = {number: value for number, value in enumerate(frame.faps.tolist()) if value and number not in _HEAD}
    posed = rig.poser.pose(faps, rig.poser.uncorrected(frame.shapes))
    for number, centre, turn in zip((23, 24), (LEFT_EYE_CENTER, RIGHT_EYE_CENTER), angles[1:], strict=True):
        _unturn(posed, rig, number, rig.markers[centre], turn)
    return np.asarray((posed - rig.vertices).ravel(), "f")


def _weight(frame: Frame, name: str) -> float:
    return frame.faps[FAPS_BY_NAME[name].number] / FULL_VALUE if name in FAPS_BY_NAME else frame.shapes.get(name, 0)


def _rotation(angles: Floats) -> Rotation:
    return Rotation.from_euler("zxy", angles[..., [2, 0, 1]])


def _unturn(posed: Floats, rig: Rig, number: int, centre: Floats, angles: Floats) -> None:
    """Put an eye's vertices where its bone, turned by (3,) angles, takes them to `posed`."""
    fap_map = rig.maps[number]
    if angles.any() and len(fap_map.vertices):
        shares, kinds = np.unique(fap_map.weights.clip(0, 1), return_inverse=True)
        back = np.linalg.pinv(np.eye(3) + shares[:, None, None] * (_rotation(angles).as_matrix() - np.eye(3)))
        posed[fap_map.vertices] = centre + np.einsum("nab,nb->na", back[kinds], posed[fap_map.vertices] - centre)
