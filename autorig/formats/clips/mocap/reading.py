"""The one way in for motion capture."""

from dataclasses import replace
from pathlib import Path

from autorig.formats.clips.mocap.arkit import arkit_header, read_arkit_table
from autorig.formats.clips.mocap.c3d import is_c3d, read_c3d
from autorig.formats.clips.mocap.markers import read_marker_table
from autorig.formats.files import limits
from autorig.formats.files.tables import table_of
from autorig.formats.files.text import text_in
from autorig.formats.templates.folder import generic_template
from autorig.motion.clip import Clip
from autorig.motion.mocap.solving import marker_clip

_LARGEST = 512 * 1024**2  # bytes; an hour of 80 markers at 60 frames a second, as text


def read_mocap_clip(path: Path) -> Clip:
    """Markers in TRC, CSV or C3D, or ARKit weights in CSV. The kind is told from the content."""
    data = limits.read_bytes(path, "motion capture", _LARGEST)
    if is_c3d(data) or (path.suffix.lower() == ".c3d" and b"\0" in data[:512]):
        return marker_clip(read_c3d(path, data), generic_template())
    table = table_of(path, text_in(data))
    if header := arkit_header(table):
        return read_arkit_table(table, header)
    take, warnings = read_marker_table(table)
    clip = marker_clip(take, generic_template())
    return replace(clip, warnings=(*warnings, *clip.warnings))
