"""Carries the template's face units to a rig that was fitted with it. Lengths are cm."""

from collections.abc import Collection

import numpy as np
from scipy import sparse

from autorig.arrays import Flags, Floats
from autorig.mesh.closest import Surface
from autorig.mesh.fields import smoothstep
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import POINTS
from autorig.rig.build.shapes.face import LOWER_LIP, UPPER_LIP, Face
from autorig.template.record import Template

_SKIN_FAPS = tuple(number for number, fap in FAPS.items() if fap.group in (2, 4, 5, 8, 9))
_NEIGHBOURHOOD = 3.0  # the radius in which proportions are compared
_DOUBT = 0.6  # a spread of feature points below which a direction keeps the scale of the whole head
_LIP_RINGS = 7  # on each side of the rim: here the two lips may be nearer to each other than to the template


def transferred_units(
    face: Face, template: Template, names: Collection[str], shut: Collection[str]
) -> dict[str, Floats]:
    """The motions of those of these units that the template has. The lips stay together in those named `shut`."""
    fitted, found = face.rig.template_shape, [name for name in names if name in template.expressions]
    if not found or fitted is None or fitted.shape != template.vertices.shape:
        return {}
    control = np.stack([template.expressions[name] for name in found], axis=1)
    moving = np.flatnonzero(control.any((1, 2)))
    control[moving] = control[moving] @ _stretches(face, template, template.vertices[moving])
    units = (template.subdivision @ control.reshape(len(control), -1)).astype(np.float32).reshape(len(fitted), -1, 3)
    for index, name in enumerate(found):
        if name in shut:
            _keep_shut(units[:, index], template)
    off_lids = np.minimum(*(smoothstep(eye.levels, 1, 13) for eye in template.eyes))
    carry = _carrier(face, template, fitted) @ sparse.diags_array(off_lids)
    carried = (carry.astype(np.float32) @ units.reshape(len(fitted), -1)).reshape(-1, len(found), 3)
    return {name: np.ascontiguousarray(carried[:, index]) for index, name in enumerate(found)}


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


def _carrier(face: Face, template: Template, fitted: Floats) -> sparse.csr_array:
    """(N, V) from values at the vertices of the (V, 3) fitted template to the face's. Each lip takes its own."""
    shares = _shares(face)
    rows = np.flatnonzero(shares)
    shape = len(shares), len(fitted)
    if face.rig.vertices[: len(fitted)].shape == fitted.shape and np.allclose(face.rig.vertices[: len(fitted)], fitted):
        return sparse.csr_array((shares[rows], (rows, face.vertices[rows].clip(max=len(fitted) - 1))), shape)

    mouth, triangles = template.mouth, template.skin.triangles
    near = (template.face > 0) & (np.minimum(*(eye.levels for eye in template.eyes)) >= 0)
    triangles = triangles[near[triangles].any(1) | (mouth.levels[triangles[:, 0]] < 0)]
    lead = (face.weights(LOWER_LIP) - face.weights(UPPER_LIP))[rows]
    on_lips = face.lips[rows] > 0.9
    by_lips = triangles[np.abs(mouth.levels[triangles[:, 0]]) < np.abs(mouth.ring_levels).max()]

    def without(spokes: Flags) -> Flags:
        banned = np.zeros(len(fitted), bool)
        banned[mouth.rings[np.abs(mouth.ring_levels) <= _LIP_RINGS][:, spokes]] = True
        return np.asarray(~banned[by_lips].any(1))

    corners, weights = np.zeros((len(rows), 3), np.int64), np.zeros((len(rows), 3))
    for chosen, allowed in (
        (~on_lips, triangles),
        (on_lips & (lead > 0), by_lips[without(mouth.upper)]),
        (on_lips & (lead <= 0), by_lips[without(mouth.lower)]),
    ):
        if chosen.any():
            found = Surface(fitted, allowed).closest(face.rig.vertices[face.vertices[rows[chosen]]], candidates=3)
            corners[chosen], weights[chosen] = allowed[found.triangle], found.weights
    return sparse.csr_array(((weights * shares[rows, None]).ravel(), (rows.repeat(3), corners.ravel())), shape)


def _shares(face: Face) -> Floats:
    """(N,) how much of the skin's motion each vertex takes. What no FAP of the skin moves, no unit moves."""
    reached = sum(np.abs(face.weights([number])) for number in _SKIN_FAPS)
    lids = np.maximum(face.weights((27, 28)), face.weights((19, 20, 21, 22)))
    shares = smoothstep(reached, 0, 0.1) * (1 - smoothstep(lids, 0.75, 1)) * ~face.rigid
    lining = face.part(Role.INNER_MOUTH) & ~face.part(Role.SKIN)
    return np.where(lining, shares * smoothstep(face.lips, 0, 0.6), shares)
