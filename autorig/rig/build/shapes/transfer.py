"""Carries the template's face units to a rig that was fitted with it. Lengths are cm."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from autorig.arrays import Flags, Floats
from autorig.mesh.easing import smoothstep
from autorig.mesh.normals import lengths
from autorig.mpeg4.face import SIDES
from autorig.mpeg4.faps import FAPS, FLESH_FAPS
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import POINTS
from autorig.rig.build.shapes.face import Face
from autorig.rig.record import Rig
from autorig.template.record import Template

_SKIN_FAPS = (*FLESH_FAPS, *(number for number, fap in FAPS.items() if fap.name.endswith("eyebrow")))
_NEIGHBOURHOOD = 3.0  # the radius in which proportions are compared
_SLIGHT = 0.01
_DOUBT = 0.6  # a spread of feature points below which a direction keeps the scale of the whole head


@dataclass(frozen=True, eq=False)
class Transfer:
    template: Template
    binding: sparse.csc_array  # that of the rig's draft


def drawn_skin(rig: Rig, transfer: Transfer, given: Mapping[str, Floats]) -> Flags:
    """(V,) the rig's skin that any of these (N, 3) offsets of the template's control vertices moves."""
    most = transfer.template.subdivision @ np.max([lengths(each) for each in given.values()], axis=0)
    return np.asarray(rig.vertices_in(Role.SKIN) & (transfer.binding[:, : len(most)] @ most > _SLIGHT))


def transferred_units(
    face: Face, transfer: Transfer, given: Mapping[str, Floats], shut: Collection[str]
) -> dict[str, Floats]:
    """The motions for (N, 3) offsets of the template's control vertices. The lips stay together in those in `shut`."""
    template, count = transfer.template, len(transfer.template.vertices)
    control = np.stack(list(given.values()), axis=1, dtype=np.float32)
    moving = np.flatnonzero(control.any((1, 2)))
    control[moving] = control[moving] @ _stretches(face, template, template.vertices[moving])
    subdivision = template.subdivision.astype(np.float32)
    units = {name: subdivision @ control[:, index] for index, name in enumerate(given)}
    for name in units.keys() & shut:
        _keep_shut(units[name], template)
    off_lids = np.minimum(*(smoothstep(eye.levels, 1, 13) for eye in template.eyes))
    carry = sparse.diags_array(_shares(face)) @ transfer.binding[face.vertices, :count] @ sparse.diags_array(off_lids)
    carry = sparse.csr_array(carry, dtype=np.float32)
    return {name: carry @ unit for name, unit in units.items()}


def _stretches(face: Face, template: Template, places: Floats) -> Floats:
    """(P, 3, 3) matrices that take an offset, as a row, at each of (P, 3) places on the template to this face.

    Each is the affine map that best takes the nearby feature points to the rig's (moving least squares).
    """
    names = [name for name in template.points if name in face.rig.points and POINTS[name].core]
    source = np.array([template.position(name) for name in names])
    target = np.array([face.rig.position(name) for name in names])
    scale = np.sqrt(target.var(0).sum() / source.var(0).sum())
    weights = 1 / (1 + ((places[:, None] - source) ** 2).sum(2) / _NEIGHBOURHOOD**2) ** 3
    weights /= weights.sum(1, keepdims=True)

    def covariance(other: Floats) -> Floats:
        products = weights @ (source[:, :, None] * other[:, None]).reshape(-1, 9)
        return np.asarray(products.reshape(-1, 3, 3) - (weights @ source)[:, :, None] * (weights @ other)[:, None])

    prior = _DOUBT**2 * np.eye(3)
    return np.asarray(np.linalg.solve(covariance(source) + prior, covariance(target) + scale * prior))


def _keep_shut(unit: Floats, template: Template) -> None:
    """Change the (V, 3) offsets so that the two lips' rims move as one."""
    mouth = template.mouth
    rim = unit[mouth.ring(0)]
    apart = mouth.opposite(template.vertices, rim) - rim
    unit[mouth.rings] += (1 - smoothstep(np.abs(mouth.ring_levels), 2, 14))[:, None, None] * apart / 2


def _shares(face: Face) -> Floats:
    """(N,) how much of the skin's motion each vertex takes. Other parts follow only where a FAP of the skin does."""
    reached = sum(np.abs(face.weights([number])) for number in _SKIN_FAPS)
    thrust = face.weights(side.thrust_fap for side in SIDES)
    lids = np.maximum(thrust, face.weights(fap for side in SIDES for fap in (side.blink_fap, side.lower_lid_fap)))
    follows = np.maximum(smoothstep(reached, 0, 0.1), face.part(Role.SKIN)) * ~face.rigid
    shares = follows * (1 - smoothstep(lids, 0.75, 1))
    lining = face.part(Role.INNER_MOUTH) & ~face.part(Role.SKIN)
    return np.asarray(np.where(lining, shares * smoothstep(face.lips, 0, 0.6), shares))
