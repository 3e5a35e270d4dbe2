"""What the rig folder's text files have in common: JSON, numbers and versions."""

import json
import math
import re
from pathlib import Path
from typing import Any

from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.text import text_in


def read_json(path: Path, kind: str, largest: int = limits.TEXT_BYTES) -> dict[str, Any]:
    """The JSON object in a file."""
    document = parse_json(path, text_in(limits.read_bytes(path, kind, largest)))
    if not isinstance(document, dict):
        raise InputError(f"{path}: the file must hold one JSON object, in braces.")
    return document


def parse_json(path: Path, text: str) -> Any:
    """The value in the text of this file. A key that is given two values is an error."""

    def distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if found.setdefault(key, value) != value:
                raise InputError(f"{path}: {key[:60]!r} is given twice. Keep one.")
        return found

    try:
        return json.loads(text, object_pairs_hook=distinct)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Correct the file.") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path}: the JSON is too deep, or a number too long. Correct the file.") from error


def json_bytes(document: dict[str, Any]) -> bytes:
    """UTF-8 JSON with a line for each entry of each section, so that it is easy to read, edit and compare."""

    def inline(value: object) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    def section(value: object) -> str:
        if isinstance(value, dict) and value:
            return "{\n" + ",\n".join(f"    {inline(key)}: {inline(item)}" for key, item in value.items()) + "\n  }"
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(f"    {inline(item)}" for item in value) + "\n  ]"
        return inline(value)

    text = "{\n" + ",\n".join(f"  {inline(key)}: {section(value)}" for key, value in document.items()) + "\n}\n"
    return text.encode("utf-8", "backslashreplace")  # a file name's lone surrogates become JSON escapes


def check_format(path: Path, found: object, known: int) -> None:
    """Refuse a file whose format number is not one that this release reads."""
    if isinstance(found, str) and re.fullmatch("[0-9]{1,9}", found):
        found = int(found)
    if isinstance(found, bool) or not isinstance(found, int | float) or not found >= 1 or found % 1:
        raise InputError(f"{path}: its format is {str(found)[:20]!r}, which is no format number. It should be {known}.")
    if found > known:
        raise InputError(f"{path}: it has format {found}, and this autorig reads up to {known}. Upgrade autorig.")


def as_number(value: object) -> float:
    """A finite number, which may be written as text. Anything else raises ValueError."""
    if not isinstance(value, bool) and isinstance(value, int | float | str):
        number = float(str(value))
        if math.isfinite(number) and abs(number) < limits.COORDINATE:
            return number
    raise ValueError(f"{str(value)[:30]!r} is not a usable number")


def as_vector(value: object) -> tuple[float, float, float]:
    """A list of three finite numbers. Anything else raises ValueError."""
    if not isinstance(value, list) or len(value) != 3:
        raise ValueError(f"{str(value)[:30]!r} is not three numbers")
    return as_number(value[0]), as_number(value[1]), as_number(value[2])


def as_text(value: object) -> str:
    """A string. Anything else raises ValueError."""
    if not isinstance(value, str):
        raise ValueError(f"{str(value)[:30]!r} is not text")
    return value
