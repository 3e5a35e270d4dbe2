"""The colour of a mesh at places on it."""

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.mesh.record import Mesh

FLAT_COLOUR = 0.02  # vertex colours that vary less are one colour, which a program gave to a bare mesh


def has_colour(mesh: Mesh) -> bool:
    """Whether a texture or vertex colours paint the mesh."""
    textured = len(mesh.uvs) > 0 and any(material.texture for material in mesh.materials)
    return textured or (mesh.colours is not None and bool(np.ptp(mesh.colours, axis=0).max() > FLAT_COLOUR))


def interpolate(values: Floats, corners: Integers, weights: Floats) -> Floats:
    """(N, K) means of the (V, K) values at (N, 3) corners, by (N, 3) weights."""
    shares = np.ascontiguousarray(weights.T)
    first, second, third = (values.take(corners[:, corner], 0).T for corner in range(3))
    total = np.empty((len(corners), values.shape[1]), np.result_type(values, weights))
    for index, column in enumerate(total.T):  # numpy is slow along short rows
        np.add(first[index] * shares[0] + second[index] * shares[1], third[index] * shares[2], out=column)
    return total


def colours_at(mesh: Mesh, triangles: Integers, weights: Floats) -> Floats:
    """(N, 4) sRGB and opacity, 0 to 1, in (N,) triangles at (N, 3) corner weights."""
    materials = mesh.face_materials[mesh.triangle_faces[triangles]]
    colours = np.array([(*each.colour, each.opacity) for each in mesh.materials], np.float32)[materials]
    if mesh.colours is not None:
        colours[:, :3] = interpolate(mesh.colours, mesh.triangles[triangles], weights)
    triangle_uvs = mesh.corner_uvs.take(mesh.triangle_corners.take(triangles, 0))
    mapped = triangle_uvs.min(1) >= 0
    for index, material in enumerate(mesh.materials):
        if material.texture and len(chosen := np.flatnonzero(mapped & (materials == index))):
            texels = material.sample(interpolate(mesh.uvs, triangle_uvs[chosen], weights[chosen]))
            tint = colours[chosen, :3] if material.tinted and mesh.colours is not None else 1
            colours[chosen, :3] = texels[:, :3] * tint
            if texels.shape[1] == 4:
                colours[chosen, 3] *= texels[:, 3]
    return colours
