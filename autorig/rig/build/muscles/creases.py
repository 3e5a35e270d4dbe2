"""Lays the table's creases on a head, as fine as its mesh can show them. Lengths are cm."""

from dataclasses import dataclass

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.mesh.easing import smoothstep
from autorig.mesh.normals import unit
from autorig.mpeg4.face import Side
from autorig.rig.build.muscles.tissue import Tissue
from autorig.rig.muscles.record import Field
from autorig.rig.muscles.table import Crease

_EDGES_A_FOLD = 3.0  # fewer make spikes
_WIDEST = 1.7  # times the table's spacing; folds fade out on a mesh that needs them wider
_SHALLOWEST = 5e-4  # cm; less is stored as zero
_IN_PATCH = 0.2  # of the full depth; fainter folds do not show how coarse the mesh is


@dataclass(frozen=True, eq=False)
class Folds:
    """A crease of the table, on one side of one head."""

    crease: Crease
    scale: float
    ends: Floats  # (2, 3) of the line across the folds
    axes: Floats  # (3, 3) rows: along that line, along the folds, and out of the skin

    def at(self, places: Floats) -> tuple[Floats, Floats, Floats]:
        """(N,) each of (N, 3) places' share in the patch, and how far it lies across the folds and along them."""
        crease, scale, half = self.crease, self.scale, float(np.linalg.norm(self.ends[1] - self.ends[0])) / 2
        across, along, height = self.axes @ (places - self.ends.mean(0)).T
        patch = smoothstep(np.abs(across), half, 0.45 * half) * smoothstep(np.abs(height) / scale, 3.5, 2)
        patch *= smoothstep(np.abs(along) / scale, crease.length, 0.3 * crease.length)
        return patch, (across - crease.bend * along**2 / scale) / np.maximum(1 + crease.fan * along / scale, 0.4), along

    def relief(self, phase: Floats, spacing: float, sharpness: float = 1.0) -> Floats:
        """(N,) heights at full depth. Sharp folds are narrow furrows between round ridges."""
        ridges = np.cos(2 * np.pi * phase / spacing)
        return np.asarray(self.crease.depth * self.scale * (ridges - sharpness / 4 * (2 * ridges**2 - 1) - 0.3) / 1.5)


def folds_of(tissue: Tissue, crease: Crease, side: Side) -> Folds:
    ends = np.array([tissue.place(at, crease.region, side) for at in (crease.start, crease.end)])
    normal, over = tissue.normals[nearest_row(tissue, ends.mean(0))], unit(ends[1] - ends[0])
    sideways = unit(np.cross(over, normal))
    sideways *= -1 if sideways[0] * ends[:, 0].mean() < 0 else 1
    return Folds(crease, tissue.scales[crease.region], ends, np.array([over, sideways, normal]))


def lay_crease(tissue: Tissue, crease: Crease, side: Side) -> list[tuple[Field, Integers]]:
    """Each strip of the patch at full depth, and the (2,) vertices whose nearing deepens it."""
    folds = folds_of(tissue, crease, side)
    scale, ends, sideways = folds.scale, folds.ends, folds.axes[1]
    rows = tissue.within(ends.mean(0), 1.5 * max(float(np.linalg.norm(ends[1] - ends[0])) / 2, crease.length * scale))
    patch, phase, along = folds.at(tissue.positions.take(rows, 0))
    patch *= tissue.free[rows]

    finest = crease.spacing * scale
    needed = _EDGES_A_FOLD * _edge_step(tissue, rows, phase, patch)
    spacing = float(np.clip(needed, finest, _WIDEST * finest))
    sharpness = float(smoothstep(spacing / max(needed, 1e-9), 1.3, 2))
    lift = smoothstep(needed / spacing, 1.4, 1) * patch * folds.relief(phase, spacing, sharpness)
    centres = (np.arange(crease.strips) - (crease.strips - 1) / 2) * 1.6 * crease.length * scale / crease.strips
    strips = []
    for centre, own in zip(centres, np.eye(crease.strips), strict=True):
        share = lift * np.interp(along, centres, own)
        kept = np.abs(share) > _SHALLOWEST
        field = Field.rounded(tissue.vertices[rows[kept]], share[kept, None] * tissue.normals[rows[kept]])
        strips.append((field, tissue.vertices[[nearest_row(tissue, end + centre * sideways) for end in ends]]))
    return strips


def nearest_row(tissue: Tissue, place: Floats) -> int:
    return int(tissue.squared_distances(place).argmin())


def _edge_step(tissue: Tissue, rows: Integers, phase: Floats, patch: Floats) -> float:
    """How far across the folds the patch's larger triangles reach. One figure for it all keeps seams shut."""
    phases = np.full(len(tissue.vertices), np.nan)
    phases[rows] = phase
    inside = np.zeros(len(tissue.vertices), bool)
    inside[rows] = patch > _IN_PATCH
    steps = np.ptp(phases.take(tissue.triangles.compress(inside[tissue.triangles[:, 0]], 0).T), axis=0)
    steps = np.sort(steps[np.isfinite(steps)])
    if not len(steps):
        return np.inf
    areas = np.cumsum(steps**2)
    return float(steps[np.searchsorted(areas, 0.6 * areas[-1])])
