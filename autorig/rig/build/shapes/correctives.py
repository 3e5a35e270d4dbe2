"""Shapes that mend what others do wrong together, each with the rule that calls for it. Lengths are cm."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.normals import dot
from autorig.mpeg4.face import LIP_PAIRS, SIDES
from autorig.mpeg4.shapes import SHAPES
from autorig.rig.build.shapes.eyes import EyeGuard
from autorig.rig.build.shapes.face import Face
from autorig.rig.build.shapes.mouth import jaw_at
from autorig.rig.build.shapes.teeth import TeethGuard
from autorig.rig.posing import Shape
from autorig.rig.rules import Factor, Rule

_UNDER_A_BLINK = ("eyeWide", "eyeSquint", "eyeLookUp", "eyeLookDown")
_ROLLS = ("mouthRollLower", "mouthRollUpper")
# Pairs that may bring flesh into the teeth, and the share of their overlap by which they draw on the same muscles.
_MOUTH_PAIRS = {
    ("mouthFunnel", "mouthPucker"): 0.3,
    _ROLLS: 0.0,
    **{(roll, other): 0.0 for roll in _ROLLS for other in ("mouthLeft", "mouthRight")},
    ("mouthRollLower", "jawOpen"): 0.0,
    ("mouthRollLower", "jawForward"): 0.0,
    **{
        (f"mouthSmile{side.suffix}", other.format(side.suffix)): shared
        for side in SIDES
        for other, shared in (
            ("mouthDimple{}", 0.2),
            ("mouthStretch{}", 0.2),
            ("mouthUpperUp{}", 0.2),
            ("jawOpen", 0.0),
        )
    },
}
# By itself, mouthClose stays the shape that ARKit defines: the lips' way back from an open jaw.
_IN_A_MIX = Factor(
    {name: 50.0 for name in SHAPES if name.startswith(("jaw", "mouth", "vis", "exp")) and name != "mouthClose"}
)
_WIDEST_PARTING = 2.0  # that a corrective of the lips' contact gives, at the average size
_MAY_PRESS = 0.04  # by which lips may pass each other before that begins

_Corrective = tuple[str, Rule, Floats]


def make_correctives(
    face: Face, motions: Mapping[str, Floats], teeth: TeethGuard, eyeballs: EyeGuard
) -> dict[str, Shape]:
    """By name, in the order in which their rules apply."""
    found = [*_of_lids(face, motions, eyeballs), *_of_mouth(face, motions, teeth)]
    found += _of_contact(face, {**motions, **{name: motion for name, _, motion in found}})
    return {name: replace(face.shape(motion), rule=rule) for name, rule, motion in found}


def _product(*names: str) -> Rule:
    return tuple(Factor({name: 1.0}) for name in names)


def _of_lids(face: Face, motions: Mapping[str, Floats], eyeballs: EyeGuard) -> Iterator[_Corrective]:
    """A blink wins over whatever else the lids do, and goes round the ball."""
    for side in SIDES:
        blink, upper = f"eyeBlink{side.suffix}", side.blink_fap
        on_lids = face.weights([upper, side.lower_lid_fap]).clip(0, 1)[:, None]
        shut = face.fap_value(upper, face.rig.lid_gap(side))
        bow = face.faps({upper: shut / 2}) - face.faps({upper: shut}) / 2
        yield f"{blink}_halfway", (Factor({blink: 2.0}), Factor({blink: -2.0}, 2.0)), bow
        for other in (name + side.suffix for name in _UNDER_A_BLINK):
            both = motions[blink] + motions[other]
            turned = face.weights([side.yaw_fap])[:, None] > 0
            mended = eyeballs.cleared(both - np.where(turned, 0, np.sqrt(on_lids)) * motions[other])
            yield f"{blink}_{other}", _product(blink, other), mended - both


def _of_mouth(face: Face, motions: Mapping[str, Floats], teeth: TeethGuard) -> Iterator[_Corrective]:
    yield (
        "mouthClose_beyond_jawOpen",
        (Factor({"mouthClose": 1.0, "jawOpen": -1.0}), Factor({"mouthClose": 50.0}), _IN_A_MIX),
        -motions["mouthClose"],
    )
    for (first, second), shared in _MOUTH_PAIRS.items():
        one, other = motions[first], motions[second]
        alike = dot(one, other).clip(0) / np.maximum(dot(one, one), dot(other, other)).clip(1e-9)
        mended = teeth.cleared((one + other) * (1 - shared * alike[:, None]), jaw_at(face, {second: 1}))
        yield f"{first}_{second}", _product(first, second), mended - one - other


def _of_contact(face: Face, motions: Mapping[str, Floats]) -> Iterator[_Corrective]:
    """At three places, the lips part by as much as all the shapes together would make them cross."""
    widest = _WIDEST_PARTING * face.mouth_size
    for place, pair in zip(("Right", "Middle", "Left"), LIP_PAIRS, strict=True):

        def gap(values: Floats, upper: str = pair.upper.inner, lower: str = pair.lower.inner) -> float:
            return float((face.at(upper, values) - face.at(lower, values))[1])

        gains = {name: gain for name, motion in motions.items() if (gain := round(-gap(motion) / widest, 4))}
        alone = (gains.get(name, 0) for name in SHAPES if name != "mouthClose")  # no shape needs it by itself
        bias = -max(round((max(gap(face.rest), 0) + _MAY_PRESS * face.mouth_size) / widest, 4), *alone)
        parting = dict.fromkeys((*pair.upper.faps, *pair.lower.faps), face.fap_value(pair.upper.inner_fap, -widest / 2))
        yield f"lipContact{place}", (Factor(gains, bias), _IN_A_MIX), face.flesh(parting)
