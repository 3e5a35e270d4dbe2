"""Landmark files, as the product and other tools save them."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.text import text_in
from autorig.formats.landmarks import npy
from autorig.formats.landmarks.identify import identify
from autorig.formats.landmarks.json_files import JSON_START, read_json
from autorig.formats.landmarks.names import by_name
from autorig.formats.landmarks.picked_points import read_picked_points
from autorig.formats.landmarks.record import FileFault, Mark, MarkList, Position, check_count
from autorig.formats.landmarks.tables import read_table
from autorig.formats.landmarks.values import position_of
from autorig.mesh.record import Mesh

_COMMAS_A_POINT, _TAGS_A_POINT = 100, 5  # more than any format spends, so a huge file is refused unparsed
# What follows the head's stem in the name of its landmark file, best first.
_ENDINGS = (
    r"\.landmarks\.json",
    r"\.landmarks\.(?!.*(~|\b(bak|old|orig|tmp|swp|png|jpe?g))$).+",
    r"_picked_points\.pp",
    r"\.(pp|mrk\.json|fcsv|ljson)",
    r"[_-](landmarks|lmks)\.(json|csv|txt|npy|pp|mrk\.json|fcsv|ljson)",
)


@dataclass(frozen=True)
class LandmarkFile:
    points: dict[str, Position]  # by feature point id, in the mesh's coordinates
    notes: tuple[str, ...]  # what the user should be told, such as how unnamed points were taken


def read_landmarks(path: Path, mesh: Mesh) -> LandmarkFile:
    """The feature points that a file gives for this mesh. Its content, not its name, says what format it has."""
    data = limits.read_bytes(path, "landmark", limits.TEXT_BYTES)
    notes: list[str] = []
    try:
        check_count(max(data.count(b",") // _COMMAS_A_POINT, data.count(b"<") // _TAGS_A_POINT))
        points = _first_usable(_mark_lists(path, data, mesh, notes), mesh, notes)
    except FileFault as fault:
        raise InputError(f"{path}, line {fault.line}: {fault}" if fault.line else f"{path}: {fault}") from None
    return LandmarkFile(points, tuple(f"{path.name}: {note}" for note in notes))


def landmarks_beside(head: Path) -> Path | None:
    """The landmark file that belongs to a head by its name, if there is one. Letter case does not matter."""
    stem = unicodedata.normalize("NFC", head.stem)
    try:
        names = {path: unicodedata.normalize("NFC", path.name) for path in sorted(head.parent.iterdir())}
    except (OSError, ValueError):
        return None
    for ending in _ENDINGS:
        for pattern in (f"{re.escape(stem)}(?i:{ending})", f"(?i){re.escape(stem)}{ending}"):
            for path in filter(lambda path: path != head, names):
                if re.fullmatch(pattern, names[path]) and path.is_file():
                    return path
    return None


def checked_landmarks(mapping: Mapping[str, Any]) -> dict[str, Position]:
    """Positions by feature point id, from positions by id or name. None means missing."""
    if not isinstance(mapping, Mapping) or not all(isinstance(name, str) for name in mapping):
        raise InputError('landmarks must map names or ids, as text, to positions: {"nose_tip": (x, y, z), "2.1": ...}.')
    try:
        return by_name([Mark(name, position_of(value, name)) for name, value in mapping.items()], True, [])
    except FileFault as fault:
        raise InputError(str(fault)) from None


def _mark_lists(path: Path, data: bytes, mesh: Mesh, notes: list[str]) -> list[MarkList]:
    if data.startswith(npy.SIGNATURE):
        return [npy.read_npy(data)]
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise FileFault("this is a workbook or an archive. Save the landmarks as CSV.")
    text = text_in(data)
    if re.search(r"[\0-\x08]", text):
        raise FileFault("this is not a landmark file: it is not text. Save the landmarks as JSON or CSV.")
    if JSON_START.match(text):
        return read_json(path, text, mesh, notes)
    if "<xfdp" in text or path.suffix.lower() == ".fdp":
        from autorig.formats.landmarks.xface import read_fdp

        return [read_fdp(path, mesh, notes)]
    return [read_picked_points(path) if re.match(r"\s*<", text) else read_table(path, text, mesh, notes)]


def _first_usable(lists: list[MarkList], mesh: Mesh, notes: list[str]) -> dict[str, Position]:
    """A Menpo file may hold several sets of points."""
    faults = []
    for number, listed in enumerate(lists or [MarkList([])], 1):
        own_notes = [f"set {number} of its {len(lists)} sets of points was used."] if len(lists) > 1 else []
        try:
            points = identify(listed, mesh, own_notes)
        except FileFault as fault:
            faults.append(fault)
        else:
            notes += own_notes
            return points
    raise faults[0]
