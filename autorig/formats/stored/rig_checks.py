"""Checks that a rig which came from files holds together, so that damage shows at loading and not in a pose."""

import numpy as np

from autorig.arrays import Floats, Integers
from autorig.mesh.record import Mesh
from autorig.mpeg4.faps import FAPS
from autorig.mpeg4.parts import MARKERS
from autorig.mpeg4.points import CORE_POINTS, PIVOT, POINTS
from autorig.mpeg4.units import UNITS
from autorig.rig.record import Rig

_ROUNDING = 1e-3  # by which weights that were written as text may miss a sum of 1


def check_rig(rig: Rig) -> None:
    """Raise ValueError, naming the part, if a shape, an index or a number cannot be right."""
    count = len(rig.vertices)
    _check_mesh(rig.mesh)
    _require(set(rig.parts) >= set(rig.mesh.groups), "a group has no role")
    _require(set(CORE_POINTS) <= set(rig.points) <= set(POINTS) - {PIVOT}, "feature points are missing or unknown")
    for name, point in rig.points.items():
        _indices(np.array(point.vertices), len(point.weights), count, f"the vertices of point {name}")
        _require(abs(sum(point.weights) - 1) < _ROUNDING, f"the weights of point {name} do not add up to 1")
    for marker in MARKERS:
        _numbers(rig.markers[marker], (3,), marker)
    _require(all(rig.fapu[unit] > 0 for unit in UNITS), "a FAP unit is not above 0")
    for fixture in (*rig.scene.cameras, *rig.scene.lights):
        numbers = np.hstack([value for value in vars(fixture).values() if isinstance(value, int | float | tuple)])
        _numbers(numbers, numbers.shape, "the numbers of a camera or light")
    _numbers(rig.pivot, (3,), "the coordinates of point 7.1")
    _numbers(rig.to_rig, (4, 4), "the numbers of to_rig")
    _indices(rig.jaw, len(rig.jaw), count, "the jaw's vertices")
    _require(set(rig.maps) == set(FAPS), "FAPs are missing or unknown")
    for number, fap_map in rig.maps.items():
        moved = len(fap_map.vertices)
        _indices(fap_map.vertices, moved, count, f"the vertices of FAP {number}")
        _numbers(fap_map.weights, (moved,), f"the weights of FAP {number}")
        for motion in (fap_map.slide, fap_map.arc):
            if motion is not None:
                _numbers(motion, (moved, 3), f"the motions of FAP {number}")
    for name, shape in rig.shapes.items():
        _indices(shape.vertices, len(shape.vertices), count, f"the vertices of the shape {name}")
        _numbers(shape.offsets, (len(shape.vertices), 3), f"the offsets of the shape {name}")
        for factor in shape.rule:
            _numbers(np.array([factor.bias, *factor.gains.values()]), (len(factor.gains) + 1,), f"the gains of {name}")
    if rig.template_shape is not None:
        _numbers(rig.template_shape, (len(rig.template_shape), 3), "the template's vertices")


def _check_mesh(mesh: Mesh) -> None:
    count, faces = len(mesh.vertices), len(mesh.sizes)
    _numbers(mesh.vertices, (count, 3), "the vertices")
    _numbers(mesh.uvs, (len(mesh.uvs), 2), "the texture coordinates")
    _require(faces > 0, "there are no polygons")
    _indices(mesh.sizes, faces, len(mesh.corners) + 1, "the polygons' sizes", lowest=3)
    _indices(mesh.corners, int(mesh.sizes.sum()), count, "the polygons' vertices")
    _indices(mesh.corner_uvs, len(mesh.corners), len(mesh.uvs), "the polygons' texture coordinates", lowest=-1)
    _indices(mesh.face_groups, faces, len(mesh.groups), "the polygons' groups")
    _indices(mesh.face_materials, faces, len(mesh.materials), "the polygons' materials")
    if mesh.colours is not None:
        _numbers(mesh.colours, (count, 3), "the vertex colours")


def _numbers(values: Floats, shape: tuple[int, ...], what: str) -> None:
    _require(values.shape == shape, f"{what} have the shape {values.shape}, not {shape}")
    _require(values.dtype.kind in "fiu" and bool(np.isfinite(values).all()), f"{what} are not all finite")


def _indices(values: Integers, length: int, end: int, what: str, lowest: int = 0) -> None:
    _require(values.shape == (length,), f"{what} have the shape {values.shape}, not ({length},)")
    in_range = not length or (values.dtype.kind in "iu" and values.min() >= lowest and values.max() < end)
    _require(bool(in_range), f"{what} are out of range")


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def fault_of(error: Exception) -> str:
    """A short phrase for what went wrong while a stored rig was being read."""
    text = " ".join(str(error).split())[:120]
    return f"{text} is missing" if isinstance(error, KeyError) else text or type(error).__name__
