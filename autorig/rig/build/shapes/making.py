"""Makes a rig's blend shapes: the 52 of ARKit, the 15 visemes and the six expressions."""

from collections.abc import Mapping

from autorig.arrays import Floats
from autorig.mpeg4.face import LOWER_LIP_FAPS
from autorig.mpeg4.shapes import SHAPES
from autorig.rig.build.shapes.eyes import EyeGuard, eye_motions
from autorig.rig.build.shapes.face import Face
from autorig.rig.build.shapes.mouth import gathered, jaw_at, jaw_motions, lip_to_teeth, sealed, thinned, tongue_placed
from autorig.rig.build.shapes.recipes import (
    BLENDS,
    FROM_TEMPLATE,
    GATHERS,
    LIPS_SHUT,
    SKIN_SHAPES,
    THINNINGS,
    Blend,
    fap_values,
)
from autorig.rig.build.shapes.teeth import TeethGuard
from autorig.rig.build.shapes.transfer import Transfer, transferred_units
from autorig.rig.posing import Shape
from autorig.rig.record import Rig


def make_shapes(rig: Rig, transfer: Transfer) -> dict[str, Shape]:
    """All the shapes, by name."""
    face = Face(rig)
    teeth, eyeballs = TeethGuard(face), EyeGuard(face)
    motions = {name: eyeballs.cleared(motion) for name, motion in _skin_motions(face, teeth, transfer).items()}
    motions |= eye_motions(face)
    jaw = jaw_motions(face)
    closing = jaw.pop("mouthClose")
    motions |= {name: teeth.cleared(motion, jaw_at(face, {name: 1})) for name, motion in jaw.items()}
    shut = teeth.cleared(sealed(face, jaw["jawOpen"] + closing), jaw_at(face, {"jawOpen": 1}))
    motions["mouthClose"] = shut - motions["jawOpen"]
    motions |= {name: eyeballs.cleared(_blended(face, teeth, motions, blend)) for name, blend in BLENDS.items()}
    return {name: face.shape(motions[name]) for name in SHAPES}


def _skin_motions(face: Face, teeth: TeethGuard, transfer: Transfer) -> dict[str, Floats]:
    units = transferred_units(face, transfer, FROM_TEMPLATE, LIPS_SHUT)
    motions = {}
    for name in SKIN_SHAPES:
        of_unit, of_faps = FROM_TEMPLATE[name] if name in units else (0, 1)
        motion = face.flesh({number: of_faps * value for number, value in fap_values(name).items() if of_faps})
        if of_unit:
            motion += of_unit * units[name]
        if name in GATHERS:
            motion += gathered(face, *GATHERS[name])
        if name in THINNINGS:
            motion += thinned(face, *THINNINGS[name], side=name.endswith("Left") - name.endswith("Right"))
        motions[name] = motion if name.startswith("brow") else teeth.cleared(motion, jaw_at(face, {}))
    return motions


def _blended(face: Face, teeth: TeethGuard, motions: Mapping[str, Floats], blend: Blend) -> Floats:
    motion, may_touch = face.still(), None
    for name, weight in blend.weights.items():
        motion += weight * motions[name]
    if blend.lips == "sealed":
        motion = sealed(face, motion)
    elif blend.lips == "lower on teeth":
        motion, may_touch = lip_to_teeth(face, motion), face.weights(LOWER_LIP_FAPS).clip(0, 1)
    if blend.tongue is not None:
        motion = tongue_placed(face, motion, blend.tongue)
    return teeth.cleared(motion, jaw_at(face, blend.weights), may_touch)
