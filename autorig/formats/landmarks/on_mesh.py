"""What only the mesh can settle about a landmark file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from autorig.arrays import Floats
from autorig.formats.landmarks.record import FileFault, Mark, as_position, positions_of
from autorig.mesh.record import Mesh

_TOLERANCE = 1e-3  # of weights


def distance_to_mesh(points: Floats, mesh: Mesh) -> float:
    """The median distance from up to 20 of the (N, 3) points to their nearest vertices. NaN rows are skipped."""
    points = points[np.isfinite(points).all(1)]
    sample = points[:: len(points) // 20 + 1]
    return float(np.median([np.linalg.norm(mesh.vertices - point, axis=1).min() for point in sample] or [0]))


def _moved(marks: Sequence[Mark], points: Floats) -> list[Mark]:
    return [replace(mark, position=mark.position and as_position(row)) for mark, row in zip(marks, points, strict=True)]


def in_mesh_frame(marks: Sequence[Mark], unit: float, mesh: Mesh, notes: list[str]) -> list[Mark]:
    """Slicer's points as written, unless they lie clearly nearer the mesh in the other of LPS and RAS, or in mm."""
    points = positions_of(marks)
    choices = [(sign, scale) for scale in (1.0, unit) for sign in (1, -1)]
    distances = [distance_to_mesh(points * [sign, sign, 1] * scale, mesh) for sign, scale in choices]
    sign, scale = choices[int(np.argmin(distances)) if min(distances) < distances[0] / 2 else 0]
    if sign < 0:
        notes.append("x and y were negated (LPS against RAS), which puts the points on the mesh.")
    if scale != 1:
        notes.append("the points were converted to millimetres, which puts them on the mesh.")
    return _moved(marks, points * [sign, sign, 1] * scale)


def from_triangles(marks: Sequence[Mark], mesh: Mesh, notes: list[str]) -> Sequence[Mark]:
    """Wrap's points on triangles as positions; any other marks as they are.

    Wrap writes (triangle, u, v), for the point uA + vB + (1 - u - v)C.
    """
    rows = positions_of(marks)
    given = rows[np.isfinite(rows).all(1)]
    weights = np.c_[given[:, 1:], 1 - given[:, 1:].sum(1)]
    if not len(given) or (given[:, 0] % 1).any() or given[:, 0].min() < 0 or weights.min() < -_TOLERANCE:
        return marks
    if distance_to_mesh(given, mesh) < 0.05 * np.ptp(mesh.vertices, axis=0).max() and given[:, 0].max() <= 1:
        return marks  # midline points of a head in metres look the same
    if given[:, 0].max() >= len(mesh.triangles):
        raise FileFault(
            f"a Wrap point is on triangle {given[:, 0].max():.0f}, but the mesh has {len(mesh.triangles):,}. "
            "Give the mesh on which the points were placed."
        )
    corners = mesh.vertices[mesh.triangles[given[:, 0].astype(np.int64)]]
    rows[np.isfinite(rows).all(1)] = np.einsum("nc,nca->na", weights, corners)
    notes.append("the points were read as Wrap's points on triangles.")
    return _moved(marks, rows)


def from_vertex_weights(rows: Floats, mesh: Mesh) -> Floats | None:
    """(N, 3) positions if the (N, 2K) rows are pairs of a vertex index and a weight."""
    indices, weights = rows[:, ::2], rows[:, 1::2]
    if rows.shape[1] % 2 or (indices % 1).any() or indices.min() < 0 or (abs(weights.sum(1) - 1) > 0.01).any():
        return None
    if indices.max() >= len(mesh.vertices):
        raise FileFault(
            f"a point is on vertex {indices.max():.0f}, but the mesh has {len(mesh.vertices):,}. "
            "Give the mesh on which the points were placed."
        )
    shares = weights / weights.sum(1, keepdims=True)
    return np.asarray(np.einsum("nk,nka->na", shares, mesh.vertices[indices.astype(np.int64)]))
