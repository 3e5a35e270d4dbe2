"""MeshLab's PickPoints files."""

from pathlib import Path

from autorig.formats.files import limits
from autorig.formats.files.numbers import parse_number
from autorig.formats.landmarks.record import FileFault, Mark, MarkList
from autorig.formats.landmarks.values import position_of


def read_picked_points(path: Path) -> MarkList:
    """The points, without the header, which holds the user's login name."""
    from autorig.formats.files.xml_files import line_of, read_xml

    marks = []
    for point in read_xml(path, "landmark", limits.TEXT_BYTES).iter("{*}point", "{*}Point", "{*}POINT"):
        fields = {str(key).lower(): str(value).strip() for key, value in point.items()}
        name, line = fields.get("name", ""), line_of(point)
        words = [fields[axis] for axis in "xyz" if axis in fields]
        try:
            axes = None if fields.get("active") == "0" else [parse_number(word, ",.") for word in words]
        except ValueError as error:
            raise FileFault(str(error), line) from None
        marks.append(Mark(name, position_of(axes, name, line), line))
    return MarkList(marks)
