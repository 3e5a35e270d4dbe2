"""Landmarks in JSON: the product's own, Wrap's, 3D Slicer's and Menpo's."""

import re
from pathlib import Path
from typing import Any

from autorig.formats.files.documents import parse_json
from autorig.formats.files.text import quoted
from autorig.formats.landmarks.on_mesh import from_triangles
from autorig.formats.landmarks.record import FileFault, Mark, MarkList, check_count
from autorig.formats.landmarks.values import position_of
from autorig.mesh.record import Mesh

FORMAT = 1
_COMMENT = r"(?://|#|```)[^\n]*+|/\*(?:[^*]|\*(?!/))*+(?:\*/)?"
JSON_START = re.compile(rf"(?:\s|{_COMMENT})*+[\[{{]")
_SLICER_UNITS = {"um": 0.001, "mm": 1.0, "cm": 10.0, "m": 1000.0}


def read_json(path: Path, text: str, mesh: Mesh, notes: list[str]) -> list[MarkList]:
    """Each set of points in the file."""
    tree = parse_json(path, _strict(text))
    try:
        if isinstance(tree, dict) and "markups" in tree:
            return [_slicer(tree["markups"])]
        if isinstance(tree, dict) and (
            "groups" in tree or ("version" in tree and "points" in tree.get("landmarks", ()))
        ):
            return _menpo(tree)
        return [_plain(tree, mesh, notes)]
    except (LookupError, TypeError, AttributeError):
        raise FileFault('this JSON holds no landmarks in a known layout. Write {"nose_tip": [x, y, z], ...}.') from None


def _strict(text: str) -> str:
    """Without the comments and last commas of a file edited by hand. Lines keep their numbers."""
    for extra in (_COMMENT, r",(?=\s*+[\]}])"):
        text = re.sub(rf'("(?:[^"\\\n]|\\.)*+"?)|{extra}', lambda found: found[1] or "\n" * found[0].count("\n"), text)
    return text


def _plain(tree: Any, mesh: Mesh, notes: list[str]) -> MarkList:
    """Points under names or in a list, perhaps inside a wrapper."""
    own = isinstance(tree, dict) and "format" in tree
    if own and (version := tree.pop("format")) not in (FORMAT, str(FORMAT)):
        raise FileFault(
            f"landmark format {quoted(str(version))} is not known; this version reads {FORMAT}. Update autorig."
        )
    if isinstance(tree, dict):
        tree = tree.get("landmarks", tree.get("points", tree))
    check_count(len(tree))
    if isinstance(tree, dict):
        marks = [_mark(value, name) for name, value in tree.items() if name != "$schema"]
    else:
        marks = [_mark(value, "") for value in tree]
    return MarkList(marks if own else from_triangles(marks, mesh, notes), strict=isinstance(tree, dict))


def _mark(value: Any, name: str) -> Mark:
    if isinstance(value, dict):
        fields = {key.lower(): field for key, field in value.items()}
        name = name or next((str(fields[key]) for key in ("name", "label", "id") if key in fields), "")
        value = fields.get("position", fields.get("point", value))
    return Mark(name, position_of(value, name))


def _slicer(markups: Any) -> MarkList:
    """The point lists among the markups. Curves, lines and planes are not landmarks."""
    lists = [markup for markup in markups if markup.get("type", "Fiducial") == "Fiducial"]
    marks, unit = [], 1.0
    for markup in lists:
        code = markup.get("coordinateUnits", "mm")
        unit = _SLICER_UNITS.get(code if isinstance(code, str) else code[0], 1.0)
        sign = 1 if markup.get("coordinateSystem", "LPS") == lists[0].get("coordinateSystem", "LPS") else -1
        for point in markup.get("controlPoints", []):
            name = str(point.get("label", ""))
            placed = point.get("positionStatus", "defined") == "defined"
            position = position_of(point.get("position"), name) if placed else None
            marks.append(Mark(name, position and (sign * position[0], sign * position[1], position[2])))
    return MarkList(marks, slicer_unit=unit)


def _menpo(tree: dict[str, Any]) -> list[MarkList]:
    if tree.get("version", 3) not in (1, 2, 3):
        raise FileFault(f"LJSON version {quoted(str(tree['version']))} is not known. Save it as version 3.")
    groups = tree.get("groups")
    if not isinstance(groups, list):
        return [_menpo_set(group) for group in ([tree] if groups is None else groups.values())]
    points: list[Any] = []
    labels = []
    for group in groups:
        labels.append({"label": group["label"], "mask": range(len(points), len(points) + len(group["landmarks"]))})
        points += [landmark["point"] for landmark in group["landmarks"]]
    return [_menpo_set({"labels": labels, "landmarks": {"points": points}})]


def _menpo_set(group: dict[str, Any]) -> MarkList:
    points = group["landmarks"]["points"]
    indices = range(len(points))
    parts = [(str(each["label"]), [indices[index] for index in each["mask"]]) for each in group.get("labels", [])]
    names = {mask[0]: label for label, mask in parts if len(mask) == 1}
    return MarkList([_mark(point, names.get(index, "")) for index, point in enumerate(points)], parts=parts)
