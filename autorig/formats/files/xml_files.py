"""Reads XML with entities, DTD loading and the network off, and keeps users' text fit for XML."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

from lxml import etree

from autorig.errors import InputError
from autorig.formats.files import limits
from autorig.formats.files.text import text_in

Element = etree._Element

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TABLE = re.compile(rb"<!--(\d+)-->")  # no user's text gives this, as its < is escaped
_DECLARATION = re.compile(r"(\s*)<\?xml\s[^>]*\?>")


def xml_text(text: str) -> str:
    """The text, with U+FFFD for each character that XML cannot hold even when escaped."""
    return _NOT_IN_XML.sub("\ufffd", text)


def add(parent: Element, tag: str, text: str | None = None, /, **attributes: str) -> Element:
    """Append a child."""
    element = etree.SubElement(parent, tag, {key: xml_text(value) for key, value in attributes.items()})
    element.text = text and xml_text(text)
    return element


@dataclass(frozen=True)
class Tables:
    """Long texts of numbers. They need no escaping, so each is made only as `write_xml` comes to its element."""

    texts: list[Callable[[], bytes]] = field(default_factory=list)

    def add(self, parent: Element, tag: str, text: Callable[[], bytes], /, **attributes: str) -> None:
        add(parent, tag, "", **attributes).append(etree.Comment(str(len(self.texts))))
        self.texts.append(text)


def child(parent: Element, path: str) -> Element:
    """A descendant that the DTD guarantees."""
    return parent.findall(path)[0]


def text_of(element: Element) -> str:
    return element.text or ""


def attribute(element: Element, name: str) -> str:
    return element.get(name) or ""


def line_of(element: Element) -> int | None:
    return element.sourceline if isinstance(element.sourceline, int) else None


def write_xml(root: Element, path: Path, doctype: str = "", tables: Tables | None = None) -> None:
    outline = etree.tostring(root.getroottree(), encoding="utf-8", xml_declaration=False, pretty_print=True)
    with path.open("wb") as file:
        file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{doctype}'.encode())
        for index, piece in enumerate(_TABLE.split(outline)):
            file.write(tables.texts[int(piece)]() if tables and index % 2 else piece)


def own_dtd(name: str) -> bytes:
    return resources.files("autorig.formats.kth").joinpath(name).read_bytes()


def read_xml(path: Path, kind: str, limit: int, *, long_texts: bool = False) -> Element:
    """The root element. The file's own DOCTYPE is never followed."""
    return parse_xml(path, limits.read_bytes(path, kind, limit), long_texts=long_texts)


def parse_xml(path: Path, data: bytes, *, long_texts: bool = False) -> Element:
    text = text_in(data)
    if "<!ENTITY" in text:
        raise InputError(f"{path}: the file declares XML entities, which are not read. Write their text in place.")
    if declaration := _DECLARATION.match(text):
        text = declaration[1] + text[declaration.end() :]
    parser = etree.XMLParser(
        resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True, huge_tree=long_texts
    )
    try:
        root = etree.fromstring(text.encode("utf-8", "replace"), parser)
    except etree.XMLSyntaxError as error:
        fault = " ".join(re.sub(r", line \d+, column \d+$", "", str(error.msg)).split())[:120]
        raise InputError(
            f"{path}, line {error.lineno or 1}: not well-formed XML: {fault}. Correct the file."
        ) from error
    for entity in root.iter(etree.Entity):
        raise InputError(f"{path}: the entity {text_of(entity)[:40]} is not read. Write its text in place.")
    return root


def validate(root: Element, dtd_name: str, path: Path) -> None:
    """Raise InputError at the first place where the document breaks this DTD of ours."""
    dtd = etree.DTD(io.BytesIO(own_dtd(dtd_name)))
    if not dtd.validate(root):
        first = next(iter(dtd.error_log))  # type: ignore[call-overload]
        fault = " ".join(first.message.split())[:240]
        raise InputError(f"{path}, line {first.line}: {fault}. Correct the file to follow {dtd_name}.")
