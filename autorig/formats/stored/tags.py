"""tags.json: what the user said about a head, in a form that they can edit."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from autorig.errors import InputError
from autorig.formats.files.documents import as_vector, check_format, json_bytes, read_json
from autorig.mpeg4.parts import MARKERS, Role
from autorig.mpeg4.points import POINTS, find_point
from autorig.rig.record import Position, Tags

FORMAT = 1
_SECTIONS = ("input", "landmarks", "points", "markers", "parts")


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
    path.write_bytes(json_bytes(document))


def read_tags(path: Path) -> Tags:
    """Read a file that may have been edited by hand. Any section may be left out."""
    document = read_json(path, "tags")
    check_format(path, document.pop("format", FORMAT), FORMAT)
    try:
        _refuse_unknown(document, _SECTIONS)
        source, landmarks, points, markers, parts = (_section(document, name) for name in _SECTIONS)
        _refuse_unknown(source, ("name", "sha256"))
        if not all(isinstance(value, str) for value in source.values()):
            raise InputError('the name and sha256 of "input" must be text, in quotes.')
        return Tags(
            input_name=source.get("name", ""),
            input_sha256=source.get("sha256", ""),
            landmarks=_positions(landmarks, find_point),
            points=_positions(points, find_point),
            markers=_positions(markers, _find_marker),
            parts={group: _find_role(group, role) for group, role in parts.items()},
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _refuse_unknown(entries: Mapping[str, Any], known: tuple[str, ...]) -> None:
    for key in entries:
        if key not in known:
            raise InputError(f"unknown entry {key[:60]!r}. Use {', '.join(known)}.")


def _section(document: Mapping[str, Any], name: str) -> dict[str, Any]:
    section = document.get(name) or {}
    if not isinstance(section, dict):
        raise InputError(f'"{name}" must be a JSON object, in braces.')
    return section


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
