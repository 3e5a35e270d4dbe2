"""The small skeleton that GLB and USDZ files carry, and the frame in which they are written."""

from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.mesh.similarity import compose, scale_of, transform
from autorig.mpeg4.face import LEFT, RIGHT
from autorig.mpeg4.faps import FapNumber
from autorig.mpeg4.parts import JAW_CENTER, LEFT_EYE_CENTER, RIGHT_EYE_CENTER
from autorig.mpeg4.points import Point
from autorig.rig.record import Rig

BONES = ("Neck", "Head", "Jaw", "LeftEye", "RightEye")
NECK, HEAD, JAW, LEFT_EYE, RIGHT_EYE = range(5)
PARENTS = (None, NECK, HEAD, HEAD, HEAD)

METRES_A_CM = 0.01


@dataclass(frozen=True, kw_only=True, eq=False)
class Skin:
    """At rest, every bone's axes are the face's: +x to its left, +y up and +z forward."""

    names: tuple[str, ...] = BONES
    parents: tuple[int | None, ...] = PARENTS  # the first bone is the root
    binds: Floats  # (B, 4, 4) from each bone's frame to the file's
    rests: Floats | None = None  # the same, if the bones rest in another pose than they were bound in
    joints: Integers  # (V, 4) into `names`
    weights: Floats  # (V, 4), adding up to 1

    def local(self, bone: int) -> Floats:
        """(4, 4) from a bone's frame to its parent's."""
        parent = self.parents[bone]
        rests = self.binds if self.rests is None else self.rests
        return np.asarray(rests[bone] if parent is None else np.linalg.solve(rests[parent], rests[bone]))


def file_frame(rig: Rig, input_frame: bool) -> Floats:
    """The (4, 4) similarity from the rig's coordinates to a file's: metres, or the input's own."""
    return np.linalg.inv(rig.to_rig) if input_frame else compose(np.eye(3) * METRES_A_CM, np.zeros(3))


def turn_of(frame: Floats) -> Floats:
    """The (3, 3) rotation in a similarity."""
    return frame[:3, :3] / scale_of(frame)


def skin_of(rig: Rig, frame: Floats) -> Skin:
    """Head and eyes turn as under their FAPs. The jaw, unlike the FAP open_jaw, takes the lower lip with it."""
    head, left, right = (rig.fap_weights(fap).clip(0, 1) for fap in (FapNumber.HEAD_PITCH, LEFT.yaw_fap, RIGHT.yaw_fap))
    eye = head * np.maximum(left, right)
    jaw = np.minimum(rig.jaw_shares(), head - eye)
    joints = np.tile(np.array([NECK, HEAD, JAW, LEFT_EYE]), (len(head), 1))
    joints[right > left, 3] = RIGHT_EYE

    neck_base = rig.pivot - [0, rig.fapu["ES0"], 0]
    centres = [rig.markers[name] for name in (JAW_CENTER, LEFT_EYE_CENTER, RIGHT_EYE_CENTER)]
    places = transform(frame, np.array([neck_base, rig.pivot, *centres]))
    return Skin(
        binds=np.array([compose(turn_of(frame), place) for place in places]),
        joints=joints,
        weights=np.stack([1 - head, head - eye - jaw, jaw, eye], axis=1),
    )


def point_nodes(rig: Rig, skin: Skin, frame: Floats) -> list[tuple[str, int, Floats]]:
    """Each feature point's node name, such as FP2_1, the bone that moves it most, and its (3,) place on that bone."""
    bones = {Point.HEAD_PIVOT: HEAD}
    for name, point in rig.points.items():
        rows = list(point.vertices)
        shares = skin.weights[rows] * np.array(point.weights)[:, None]
        bones[name] = int(np.bincount(skin.joints[rows].ravel(), shares.ravel()).argmax())
    to_bone = np.linalg.inv(skin.binds) @ frame
    return [
        (f"FP{name.replace('.', '_')}", bone, transform(to_bone[bone], rig.position(name)))
        for name, bone in sorted(bones.items(), key=lambda item: [int(part) for part in item[0].split(".")])
    ]
