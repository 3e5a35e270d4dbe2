"""tags.json: what the user said about a head, in a form that they can edit."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from autorig.errors import InputError
from autorig.formats.files.documents import as_vector, check_format, json_bytes, read_json
from autorig.formats.stored.rig_checks import fault_of
from autorig.mpeg4.faps import FAPS_BY_NAME
from autorig.mpeg4.parts import MARKERS, Role
from autorig.mpeg4.points import POINTS, find_point
from autorig.mpeg4.shapes import find_shape
from autorig.rig.edits import OWN_NAME, Look, ShapeEdit
from autorig.rig.record import Position, Tags

FORMAT = 1


class _Input(msgspec.Struct, forbid_unknown_fields=True):
    name: str = ""
    sha256: str = ""


class _Sections(msgspec.Struct, forbid_unknown_fields=True):
    """Their entries are read one by one, so that an error names the entry."""

    input: _Input = msgspec.field(default_factory=_Input)
    landmarks: dict[str, Any] = {}
    points: dict[str, Any] = {}
    markers: dict[str, Any] = {}
    parts: dict[str, Any] = {}
    look: Look = Look()
    shapes: dict[str, Any] = {}


def write_tags(tags: Tags, path: Path) -> None:
    """Write feature points under their plain names."""

    def listed(positions: Mapping[str, Position]) -> dict[str, list[float]]:
        return {POINTS[key].name if key in POINTS else key: list(map(float, xyz)) for key, xyz in positions.items()}

    document = {
        "format": FORMAT,
        "input": {"name": tags.input_name, "sha256": tags.input_sha256},
        "landmarks": listed(tags.landmarks),
        "points": listed(tags.points),
        "markers": listed(tags.markers),
        "parts": {group: str(role) for group, role in tags.parts.items()},
    }
    edits = {"look": msgspec.to_builtins(tags.look), "shapes": msgspec.to_builtins(dict(tags.shapes))}
    path.write_bytes(json_bytes(document | {name: section for name, section in edits.items() if section}))


def read_tags(path: Path) -> Tags:
    """Read a file that may have been edited by hand. Any section may be left out."""
    document = read_json(path, "tags")
    check_format(path, document.pop("format", FORMAT), FORMAT)
    try:
        sections = msgspec.convert({name: section or {} for name, section in document.items()}, _Sections)
        return Tags(
            input_name=sections.input.name,
            input_sha256=sections.input.sha256,
            landmarks=_positions(sections.landmarks, find_point),
            points=_positions(sections.points, find_point),
            markers=_positions(sections.markers, _find_marker),
            parts={group: _find_role(group, role) for group, role in sections.parts.items()},
            look=sections.look,
            shapes=dict(_shape_edit(name, edit) for name, edit in sections.shapes.items()),
        )
    except ValueError as error:
        known = ", ".join(_Sections.__struct_fields__)
        raise InputError(f"{path}: {fault_of(error)}. The sections are {known}, each in braces.") from error
    except InputError as error:
        raise error.about(path) from error


def _shape_edit(name: str, section: object) -> tuple[str, ShapeEdit]:
    """A name that is not a standard one is the user's own, if it has something to make it of."""
    try:
        edit = msgspec.convert(section, ShapeEdit)
    except ValueError as error:
        raise InputError(
            f"the shape {name[:60]!r}: {fault_of(error)}. Give strength, weights, moves or sculpts."
        ) from error
    try:
        return find_shape(name), edit
    except InputError:
        if not (edit.moves or edit.sculpts):
            raise
    return own_shape_name(name), edit


def own_shape_name(name: str) -> str:
    if not re.match(OWN_NAME, name) or name in FAPS_BY_NAME:
        raise InputError(f"{name[:60]!r} cannot name a shape. Use letters, digits and _, and no FAP's name.")
    return name


def _positions(section: Mapping[str, Any], find: Callable[[str], str]) -> dict[str, Position]:
    positions: dict[str, Position] = {}
    for key, value in section.items():
        name = find(key)
        if name in positions:
            raise InputError(f"{key[:60]!r} gives {name} a second time. Keep one.")
        try:
            positions[name] = as_vector(value)
        except ValueError as error:
            raise InputError(f"{key[:60]!r} must be three finite numbers. Write it as [x, y, z].") from error
    return positions


def _find_marker(key: str) -> str:
    name = _joined(key).upper().replace("CENTRE", "CENTER")
    if name not in MARKERS:
        raise InputError(f"unknown marker {key[:60]!r}. Use {', '.join(MARKERS)}.")
    return name


def _find_role(group: str, role: object) -> Role:
    try:
        return Role(_joined(str(role)).lower())
    except ValueError as error:
        raise InputError(f"{group[:60]!r} has the unknown role {str(role)[:30]!r}. Use {', '.join(Role)}.") from error


def _joined(words: str) -> str:
    return re.sub(r"[\s-]+", "_", words.strip())
