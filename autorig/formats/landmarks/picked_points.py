"""MeshLab's PickPoints files."""

import re

from autorig.formats.landmarks.record import FileFault, Mark, MarkList
from autorig.formats.landmarks.values import position_of


def read_picked_points(text: str) -> MarkList:
    """The points, without the header, which holds the user's login name."""
    from lxml import etree

    if "<!ENTITY" in text:
        raise FileFault("XML entities are not read. Save the points again from MeshLab.")
    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True)
    try:
        root = etree.fromstring(re.sub(r"^\s*<\?xml[^>]*>", "", text).encode(), parser)  # it is UTF-8 by now
    except etree.XMLSyntaxError as error:
        raise FileFault("this is not well-formed XML. Save the points again from MeshLab.", error.lineno) from None
    marks = []
    for point in root.iter("{*}point", "{*}Point", "{*}POINT"):
        fields = {str(key).lower(): str(value).strip() for key, value in point.items()}
        name = fields.get("name", "")
        line = point.sourceline if isinstance(point.sourceline, int) else None
        axes = {axis: fields[axis].replace(",", ".") for axis in "xyz" if axis in fields}
        marks.append(Mark(name, None if fields.get("active") == "0" else position_of(axes, name, line), line))
    return MarkList(marks)
