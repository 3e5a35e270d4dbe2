"""Which of a character's joints carry the organs that were added to it."""

from collections.abc import Iterator, Sequence

import numpy as np

from autorig.arrays import Flags, Floats, Integers
from autorig.formats.characters.changes import Changes, Ties
from autorig.formats.characters.joints import humanoid_joints
from autorig.mesh.similarity import transform
from autorig.mpeg4.face import SIDES
from autorig.mpeg4.parts import Role

_ASTRAY = 0.6  # cm from an eyeball's centre; a joint that is farther would swing it out of its socket


def organ_joints(
    changes: Changes, vertices: Integers, ties: Ties, names: Sequence[str], places: Floats
) -> Iterator[tuple[Flags, int]]:
    """For the rig's (A,) vertices: (A,) flags, and the joint that carries those. A later pair overrules an earlier.

    The joints have these names and (J, 3) places. Where none suits, an organ goes with the skin of the nose.
    """
    rig, bones = changes.rig, humanoid_joints(names)
    if "head" in bones:
        yield ties.rigid, bones["head"]
    if "jaw" in bones:
        yield ties.rigid & rig.vertices_in(Role.LOWER_TEETH, Role.TONGUE)[vertices], bones["jaw"]
    for side in SIDES:
        joint = bones.get(f"{side.name}Eye")
        if (
            joint is not None
            and np.linalg.norm(transform(rig.to_rig, places[joint]) - rig.markers[side.eye_centre]) < _ASTRAY
        ):
            yield ties.rigid & rig.vertices_in(side.eye)[vertices], joint
