"""Whether a rig can be trusted."""

from autorig.anatomy.head import Head
from autorig.fit.placement import Placement
from autorig.rig.record import Rig


def judged(rig: Rig, head: Head, placement: Placement) -> Rig:
    return rig
