"""A take of the stage: a line of JSON with its format, and then one for each action with its time in seconds."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from autorig.errors import AutorigError, InputError
from autorig.formats.files import limits
from autorig.formats.files.documents import check_format
from autorig.formats.files.keeping import tell
from autorig.formats.files.text import text_in
from autorig.formats.files.writing import writing_file

FORMAT = 1
_LARGEST = 512 * 1024**2
_LATEST = 30 * 86_400  # seconds
Entry = tuple[float, dict[str, Any]]


def read_take(path: Path) -> list[tuple[int, Entry]]:
    """Each action with its line, in the order of time. Lines that are empty or begin with # are passed over."""
    lines, entries = re.split(r"\r\n?|\n", text_in(limits.read_bytes(path, "take", _LARGEST))), []
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            said = json.loads(line)
            if "format" in said:
                check_format(path, said["format"], FORMAT)
            elif 0 <= (time := said.pop("time")) <= _LATEST:
                entries.append((number, (float(time), said)))
            else:
                raise ValueError(time)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            if number < len(lines) or not entries:
                raise InputError(
                    f'{path}, line {number}: this is no action. Write it as {{"time": 1.5, "do": ...}}.'
                ) from None
            tell([f"{path}: its last line is cut short, and is left out."])
    return sorted(entries, key=lambda each: each[1][0])


@contextmanager
def recording(path: Path, earlier: list[Entry]) -> Iterator[TextIO]:
    """The take, which starts with the `earlier` actions, open for `record`."""
    with writing_file(path) as new, new.open("w", encoding="ascii") as file:
        file.write(json.dumps({"format": FORMAT}) + "\n")
        for entry in earlier:
            record(file, entry)
    with path.open("a", encoding="ascii") as file:
        yield file


def record(file: TextIO, entry: Entry) -> None:
    """It is with the system when this returns, so a kill cannot lose it."""
    try:
        file.write(json.dumps({"time": round(entry[0], 4), **entry[1]}) + "\n")
        file.flush()
    except OSError as error:
        raise AutorigError(f"{file.name}: the take cannot be written ({error.strerror}). Make room.") from error
