"""Decide which feature points a file's marks are: by their names, else by their number and geometry."""

import re
from collections.abc import Sequence

import numpy as np

from autorig.formats.landmarks import ibug
from autorig.formats.landmarks.five_points import from_five_points
from autorig.formats.landmarks.names import by_name, known_point, unknown_name_fault
from autorig.formats.landmarks.on_mesh import in_mesh_frame
from autorig.formats.landmarks.record import FileFault, Mark, MarkList, Position, check_count, positions_of
from autorig.mesh.record import Mesh

_ENOUGH_NAMES = 4


def identify(listed: MarkList, mesh: Mesh, notes: list[str]) -> dict[str, Position]:
    """Positions by feature point id."""
    marks = listed.marks
    check_count(len(marks))
    placed = [mark for mark in marks if mark.position]
    if not placed:
        raise FileFault("no landmark in it has a position. Place the points and save the file again.")
    if listed.slicer_unit is not None:
        marks = in_mesh_frame(marks, listed.slicer_unit, mesh, notes)
    known = sum(known_point(mark.name) is not None for mark in placed)
    numbered = all(re.search(r"\d\W*$|^\W*$", mark.name) for mark in placed)
    if known == len(placed) or known >= _ENOUGH_NAMES or (listed.strict and (known or not numbered)):
        return by_name(marks, listed.strict, notes)
    try:
        points = _by_geometry(_in_order(marks), listed, mesh, notes)
    except FileFault:
        if known:
            return by_name(marks, False, notes)
        if numbered:
            raise
        raise unknown_name_fault(placed[0]) from None
    named = by_name(marks, False, [])
    if any(points.get(point) != position for point, position in named.items()):
        notes.pop()  # the user's few names contradict the geometry, and they win
        return by_name(marks, False, notes)
    return points


def _by_geometry(marks: Sequence[Mark], listed: MarkList, mesh: Mesh, notes: list[str]) -> dict[str, Position]:
    points = positions_of(marks)
    present = np.isfinite(points).all(1)
    if len(points) in ibug.COUNTS and present.sum() > 5:
        return ibug.from_ibug(points, listed.parts, notes)
    if present.sum() in ibug.COUNTS:  # a spreadsheet's empty rows are no points
        return ibug.from_ibug(points[present], (), notes)
    if present.sum() == 5:
        return from_five_points(points[present], mesh, notes)
    raise FileFault(
        f"its {present.sum()} points have no known names, and only sets of 5, 51 or 68 can be told apart without. "
        "Name them, as in nose_tip or left_eye_outer."
    )


def _in_order(marks: Sequence[Mark]) -> Sequence[Mark]:
    """In the order of the numbers in their names, if those count through a known set. Gaps are missing points."""
    numbers = [re.search(r"(?<!\d)(\d{1,9})\W*$", mark.name) for mark in marks]
    numbered = {int(number[1]): mark for number, mark in zip(numbers, marks, strict=True) if number}
    if len(numbered) != len(marks) or max(numbered) - min(numbered) + 1 not in ibug.COUNTS:
        return marks
    return [numbered.get(number, Mark("", None)) for number in range(min(numbered), max(numbered) + 1)]
