"""Text as editors and other systems save it, and names that are safe to write."""

import codecs
import re
import unicodedata
from collections.abc import Iterable

_WIDE_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def narrow(data: bytes) -> bytes:
    """The same text without a byte-order mark, with UTF-16 and UTF-32 turned into UTF-8."""
    encoding = next((name for mark, name in _WIDE_MARKS if data.startswith(mark)), None)
    if encoding is None and len(data) >= 8:
        if not any(data[1:8:2]) and all(data[0:8:2]):
            encoding = "utf-16-le"
        elif not any(data[0:8:2]) and all(data[1:8:2]):
            encoding = "utf-16-be"
    if encoding:
        data = data.decode(encoding, "replace").encode()
    return data.removeprefix(codecs.BOM_UTF8)


def plain_lines(data: bytes) -> bytes:
    """Narrow text in which every line, the last one too, ends in one line feed, and blanks are spaces."""
    data = narrow(data).rstrip(b"\0\x1a")
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    for blank in (b"\t", b"\v", b"\f"):
        data = data.replace(blank, b" ")
    return data if data.endswith(b"\n") else data + b"\n"


def decode(data: bytes) -> str:
    """Narrow text: UTF-8, or else the Korean or the Western code page of Windows."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        pass
    try:
        korean = data.decode("euc-kr")
        if all(letter.isascii() or "\uac00" <= letter <= "\ud7a3" for letter in korean):
            return korean
    except UnicodeDecodeError:
        pass
    return data.decode("cp1252", "replace")


def quoted(text: str | bytes) -> str:
    """A short piece of a user's file, on one line, for a message."""
    text = decode(text[:200]) if isinstance(text, bytes) else text
    return repr(text.strip()[:40])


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
