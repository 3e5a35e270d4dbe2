"""Text as editors and other systems save it, and names that are safe to write."""

import math
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from charset_normalizer import from_bytes

from autorig.formats.files import limits

# Unicode, then the Korean and the Western code page of Windows. Latin-1 takes any bytes, so there is always a match.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "euc_kr", "cp1252", "latin_1"]


def read_text(path: Path, kind: str, limit: int = limits.TEXT_BYTES) -> str:
    """The plain lines of a user's file. `kind` names what it should be, such as "script"."""
    return plain_lines(limits.read_bytes(path, kind, limit))


def text_in(data: bytes) -> str:
    """The text in these bytes, without a byte-order mark or padding."""
    matches = from_bytes(
        data,
        cp_isolation=_ENCODINGS,  # a few names among numbers are too little to tell more code pages apart
        steps=1,
        chunk_size=4096,  # in shorter samples of numbers, one accent tips the choice
        threshold=math.inf,  # numbers look like a mess to a judge of prose
        language_threshold=math.inf,  # and are in no language
        preemptive_behaviour=False,  # editors change a file's encoding and leave its declaration
    )
    return str(matches.best()).removeprefix("ï»¿").rstrip("\0\x1a")


def plain_lines(data: bytes) -> str:
    """Text in which every line, the last one too, ends in one line feed, and blanks are spaces."""
    text = text_in(data)
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    for blank in "\t\v\f":
        text = text.replace(blank, " ")
    return text if text.endswith("\n") else text + "\n"


def quoted(text: str | bytes) -> str:
    """A short piece of a user's file, on one line, for a message."""
    return repr((text_in(text) if isinstance(text, bytes) else text).strip()[:40])


def same_in_ascii(name: str) -> re.Pattern[str]:
    """Matches the names that have the same ASCII part, since a wrong code page garbles only the rest."""
    foreign = r"(?:[^\0-\x7f][@-~]?)+"  # in Shift JIS and GBK, the second byte of a character may be ASCII
    return re.compile(foreign.join(map(re.escape, re.split(foreign, name, maxsplit=8))), re.IGNORECASE)


def safe_name(name: str) -> str:
    """A group or material name that is one line of an OBJ or MTL file, and valid in XML.

    Runs of blanks and line breaks become one space. `#`, backslashes and unprintable characters become `_`.
    Nothing at all becomes `default`. A safe name is its own safe name.
    """
    words = " ".join(name.split())
    return "".join(letter if letter.isprintable() and letter not in "#\\" else "_" for letter in words) or "default"


def safe_stem(stem: str) -> str:
    """A file name without its ending that any system stores and any MTL reader takes as one word."""
    stem = re.sub(r"[^\w.-]+", "_", unicodedata.normalize("NFC", stem))[:50].strip(".-") or "texture"
    return f"_{stem}" if re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?", stem) else stem


def safe_names(names: Iterable[str]) -> tuple[str, ...]:
    """The safe name of each, with `_2`, `_3`... added where two would be the same."""
    found: dict[str, None] = {}
    counts: dict[str, int] = {}
    for name in map(safe_name, names):
        unique = name
        while unique in found:
            counts[name] = counts.get(name, 1) + 1
            unique = f"{name}_{counts[name]}"
        found[unique] = None
    return tuple(found)
