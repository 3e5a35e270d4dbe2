"""Lays the table's creases on a head, as fine as its mesh can show them. Lengths are cm."""

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.mesh.fields import smoothstep
from autorig.mesh.normals import dot, unit
from autorig.rig.build.muscles.face import Face
from autorig.rig.muscles.record import Field
from autorig.rig.muscles.table import Crease

_EDGES_A_FOLD = 3.0  # fewer make spikes
_WIDEST = 1.7  # times the table's spacing; folds fade out on a mesh that needs them wider


def lay_crease(face: Face, crease: Crease, side: int) -> list[tuple[Field, Integers]]:
    """Each strip of the patch at full depth, and the (2,) vertices whose nearing deepens it."""
    scale = face.scales[crease.region]
    ends = np.array([face.place(at, crease.region, side) for at in (crease.start, crease.end)])
    middle, half = ends.mean(0), float(np.linalg.norm(ends[1] - ends[0])) / 2
    rows = face.within(middle, 1.5 * max(half, crease.length * scale))
    normal, over = face.normals[_nearest(face, middle)], unit(ends[1] - ends[0])
    sideways = unit(np.cross(over, normal))
    if sideways[0] * middle[0] < 0:
        sideways = -sideways
    across, along, height = np.array([over, sideways, normal]) @ (face.positions[rows] - middle).T
    patch = smoothstep(np.abs(across), half, 0.45 * half) * smoothstep(
        np.abs(along) / scale, crease.length, 0.3 * crease.length
    )
    patch *= smoothstep(np.abs(height) / scale, 3.5, 2) * face.free[rows]
    phase = (across - crease.bend * along**2 / scale) / np.maximum(1 + crease.fan * along / scale, 0.4)

    finest = crease.spacing * scale
    needed = _EDGES_A_FOLD * _edge_step(face, rows, phase, patch)
    spacing = np.clip(needed, finest, _WIDEST * finest)
    depth = crease.depth * scale * smoothstep(needed / spacing, 1.4, 1)
    ridges = np.cos(2 * np.pi * phase / spacing)
    sharpness = 0.25 * smoothstep(spacing / max(needed, 1e-9), 1.3, 2)  # narrow furrows between round ridges
    lift = depth * patch * (ridges - sharpness * (2 * ridges**2 - 1) - 0.3) / 1.5
    centres = (np.arange(crease.strips) - (crease.strips - 1) / 2) * 1.6 * crease.length * scale / crease.strips
    strips = []
    for centre, own in zip(centres, np.eye(crease.strips), strict=True):
        share = lift * np.interp(along, centres, own)
        kept = np.abs(share) > 5e-4
        field = Field.rounded(face.vertices[rows[kept]], share[kept, None] * face.normals[rows[kept]])
        strips.append((field, face.vertices[[_nearest(face, end + centre * sideways) for end in ends]]))
    return strips


def _nearest(face: Face, place: Floats) -> int:
    apart = face.positions - place.astype(np.float32)
    return int(np.argmin(dot(apart, apart)))


def _edge_step(face: Face, rows: Integers, phase: Floats, patch: Floats) -> float:
    """How far across the folds the patch's larger triangles reach. One figure for it all keeps seams shut."""
    phases = np.full(len(face.vertices), np.nan)
    phases[rows] = phase
    inside = np.zeros(len(face.vertices), bool)
    inside[rows] = patch > 0.2
    steps = np.ptp(phases[face.triangles[inside[face.triangles[:, 0]]]], axis=1)
    steps = np.sort(steps[np.isfinite(steps)])
    if not len(steps):
        return np.inf
    areas = np.cumsum(steps**2)
    return float(steps[np.searchsorted(areas, 0.6 * areas[-1])])
