"""Makes a rig's blend shapes: the 52 of ARKit, the 15 visemes and the six expressions."""

from collections.abc import Mapping

import numpy as np

from autorig.arrays import Floats
from autorig.mesh.normals import put_rows
from autorig.mpeg4.face import LOWER_LIP_FAPS
from autorig.mpeg4.faps import FapNumber
from autorig.mpeg4.shapes import SHAPES
from autorig.rig.build.shapes.correctives import make_correctives
from autorig.rig.build.shapes.eyes import EyeGuard, eye_motions
from autorig.rig.build.shapes.face import Face
from autorig.rig.build.shapes.mouth import gathered, jaw_at, jaw_motions, lip_to_teeth, sealed, thinned, tongue_placed
from autorig.rig.build.shapes.recipes import BLENDS, Blend
from autorig.rig.build.shapes.sites import pulled
from autorig.rig.build.shapes.skin import LIPS_SHUT, SKIN, fap_values, sides_of
from autorig.rig.build.shapes.teeth import TeethGuard
from autorig.rig.build.shapes.transfer import Transfer, drawn_skin, transferred_units
from autorig.rig.posing import Shape
from autorig.rig.record import Rig
from autorig.template.record import Template, derived

_CREASING = ("brow", "noseSneer", "eyeSquint", "cheekSquint", "mouthSmile")
_INNER_BROWS = (FapNumber.RAISE_L_I_EYEBROW, FapNumber.RAISE_R_I_EYEBROW)
_SQUEEZES = (FapNumber.SQUEEZE_L_EYEBROW, FapNumber.SQUEEZE_R_EYEBROW)
_CREASE_DEPTH = 0.8  # of the muscles' own, as shapes that crease the same skin add


def make_shapes(rig: Rig, transfer: Transfer) -> dict[str, Shape]:
    """All the shapes and then their correctives, by name. The skin creases if the rig has its muscles."""
    given = template_motions(transfer.template)
    face = Face(rig, drawn_skin(rig, transfer, given))
    skin, teeth, eyeballs = _skin_motions(face, transfer, given), TeethGuard(face), EyeGuard(face)
    jaw = {name: motion + skin.pop(name, 0) for name, motion in jaw_motions(face).items()}
    motions, at_rest = eye_motions(face), jaw_at(face, {})
    for name in list(skin):  # each motion is let go once it has served, as on a dense mesh they are the peak of memory
        clear = skin.pop(name) if name.startswith(("brow", "eye")) else teeth.cleared(skin.pop(name), at_rest)
        motions[name] = _creased(face, name, motions.get(name, 0) + eyeballs.cleared(clear))
    closing = jaw.pop("mouthClose")
    motions |= {name: teeth.cleared(motion, jaw_at(face, {name: 1})) for name, motion in jaw.items()}
    shut = teeth.cleared(sealed(face, jaw["jawOpen"] + closing), jaw_at(face, {"jawOpen": 1}))
    motions["mouthClose"] = shut - motions["jawOpen"]
    motions |= {name: eyeballs.cleared(_blended(face, teeth, motions, blend)) for name, blend in BLENDS.items()}
    correctives = make_correctives(face, motions, teeth, eyeballs)
    return {name: face.shape(motions.pop(name)) for name in SHAPES} | correctives


@derived
def template_motions(template: Template) -> Mapping[str, Floats]:
    """(N, 3) offsets of its control vertices."""
    return {
        name: sum((pulled(template, skin.pulls, side) for side in sides_of(name)), np.zeros(3))
        + skin.unit * template.expressions.get(name, 0)
        for name, skin in SKIN.items()
    }


def _skin_motions(face: Face, transfer: Transfer, given: Mapping[str, Floats]) -> dict[str, Floats]:
    motions = transferred_units(face, transfer, given, LIPS_SHUT)
    for name, skin in SKIN.items():
        if skin.faps:
            motions[name] += face.flesh(fap_values(name))
        if skin.gather:
            motions[name] += gathered(face, *skin.gather)
        if skin.thinning:
            motions[name] += thinned(face, *skin.thinning, side=sum(side.sign for side in sides_of(name)))
    return motions


def _creased(face: Face, name: str, motion: Floats) -> Floats:
    if face.rig.muscles is None or not name.startswith(_CREASING):
        return motion
    moves = np.zeros(face.rig.vertices.shape, np.float32)
    put_rows(moves, face.vertices, motion)
    face.rig.muscles.add_creases(face.rig.vertices, moves)
    return np.asarray(motion + _CREASE_DEPTH * (moves.take(face.vertices, 0) - motion))


def _blended(face: Face, teeth: TeethGuard, motions: Mapping[str, Floats], blend: Blend) -> Floats:
    motion, may_touch = gathered(face, *blend.gather) if any(blend.gather) else face.still(), None
    if any(blend.knit):
        motion += face.flesh(dict.fromkeys(_INNER_BROWS, blend.knit[0]) | dict.fromkeys(_SQUEEZES, blend.knit[1]))
    for name, weight in blend.weights.items():
        motion += weight * motions[name]
    if blend.lips == "sealed":
        motion = sealed(face, motion)
    elif blend.lips == "lower on teeth":
        motion, may_touch = lip_to_teeth(face, motion), face.weights(LOWER_LIP_FAPS).clip(0, 1)
    if blend.tongue is not None:
        motion = tongue_placed(face, motion, blend.tongue)
    return teeth.cleared(motion, jaw_at(face, blend.weights), may_touch)
