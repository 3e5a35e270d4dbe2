"""Lays the table's creases on a head, as fine as its mesh can show them. Lengths are cm."""

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.mesh.fields import smoothstep
from autorig.mesh.normals import dot, unit
from autorig.mpeg4.face import Side
from autorig.rig.build.muscles.tissue import Tissue
from autorig.rig.muscles.record import Field
from autorig.rig.muscles.table import Crease

_EDGES_A_FOLD = 3.0  # fewer make spikes
_WIDEST = 1.7  # times the table's spacing; folds fade out on a mesh that needs them wider
_SHALLOWEST = 5e-4  # cm; less is stored as zero
_IN_PATCH = 0.2  # of the full depth; fainter folds do not show how coarse the mesh is


def lay_crease(tissue: Tissue, crease: Crease, side: Side) -> list[tuple[Field, Integers]]:
    """Each strip of the patch at full depth, and the (2,) vertices whose nearing deepens it."""
    scale = tissue.scales[crease.region]
    ends = np.array([tissue.place(at, crease.region, side) for at in (crease.start, crease.end)])
    middle, half = ends.mean(0), float(np.linalg.norm(ends[1] - ends[0])) / 2
    rows = tissue.within(middle, 1.5 * max(half, crease.length * scale))
    normal, over = tissue.normals[_nearest(tissue, middle)], unit(ends[1] - ends[0])
    sideways = unit(np.cross(over, normal))
    if sideways[0] * middle[0] < 0:
        sideways = -sideways
    across, along, height = np.array([over, sideways, normal]) @ (tissue.positions[rows] - middle).T
    patch = smoothstep(np.abs(across), half, 0.45 * half) * smoothstep(
        np.abs(along) / scale, crease.length, 0.3 * crease.length
    )
    patch *= smoothstep(np.abs(height) / scale, 3.5, 2) * tissue.free[rows]
    phase = (across - crease.bend * along**2 / scale) / np.maximum(1 + crease.fan * along / scale, 0.4)

    finest = crease.spacing * scale
    needed = _EDGES_A_FOLD * _edge_step(tissue, rows, phase, patch)
    spacing = np.clip(needed, finest, _WIDEST * finest)
    depth = crease.depth * scale * smoothstep(needed / spacing, 1.4, 1)
    ridges = np.cos(2 * np.pi * phase / spacing)
    sharpness = 0.25 * smoothstep(spacing / max(needed, 1e-9), 1.3, 2)  # narrow furrows between round ridges
    lift = depth * patch * (ridges - sharpness * (2 * ridges**2 - 1) - 0.3) / 1.5
    centres = (np.arange(crease.strips) - (crease.strips - 1) / 2) * 1.6 * crease.length * scale / crease.strips
    strips = []
    for centre, own in zip(centres, np.eye(crease.strips), strict=True):
        share = lift * np.interp(along, centres, own)
        kept = np.abs(share) > _SHALLOWEST
        field = Field.rounded(tissue.vertices[rows[kept]], share[kept, None] * tissue.normals[rows[kept]])
        strips.append((field, tissue.vertices[[_nearest(tissue, end + centre * sideways) for end in ends]]))
    return strips


def _nearest(tissue: Tissue, place: Floats) -> int:
    apart = tissue.positions - place.astype(np.float32)
    return int(np.argmin(dot(apart, apart)))


def _edge_step(tissue: Tissue, rows: Integers, phase: Floats, patch: Floats) -> float:
    """How far across the folds the patch's larger triangles reach. One figure for it all keeps seams shut."""
    phases = np.full(len(tissue.vertices), np.nan)
    phases[rows] = phase
    inside = np.zeros(len(tissue.vertices), bool)
    inside[rows] = patch > _IN_PATCH
    steps = np.ptp(phases[tissue.triangles[inside[tissue.triangles[:, 0]]]], axis=1)
    steps = np.sort(steps[np.isfinite(steps)])
    if not len(steps):
        return np.inf
    areas = np.cumsum(steps**2)
    return float(steps[np.searchsorted(areas, 0.6 * areas[-1])])
