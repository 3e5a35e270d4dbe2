"""Combines a person's corrections with a landmark file that may have changed since they were made."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec

from autorig.errors import InputError
from autorig.mpeg4.points import POINTS
from autorig.rig.edits import Look, ShapeEdit
from autorig.rig.record import Tags

Landmarks = Mapping[str, Sequence[float]]


def own_clicks(tags: Tags, from_file: Landmarks) -> set[str]:
    """The landmarks that a person has added, moved or removed."""
    return {name for name in {*tags.landmarks, *from_file} if not _same(tags.landmarks.get(name), from_file.get(name))}


def combined(fresh: Tags, saved: Tags | None, from_file: Landmarks) -> tuple[Tags, tuple[str, ...]]:
    """The tags to fit by, and notes.

    `fresh` has the landmarks that the file gives now, and `from_file` those that it gave when the rig with the
    `saved` tags was made. Whatever in `saved` is not from that file is a person's, and wins.
    """
    if saved is None:
        return fresh, ()
    clicked = own_clicks(saved, from_file)
    landmarks = {name: position for name, position in fresh.landmarks.items() if name not in clicked}
    landmarks |= {name: position for name, position in saved.landmarks.items() if name in clicked}
    tags = replace(saved, input_name=fresh.input_name, input_sha256=fresh.input_sha256, landmarks=landmarks)
    if tags == fresh:
        return fresh, ()
    changed = saved.input_sha256 not in ("", fresh.input_sha256)
    if not saved.belongs_to(fresh):
        raise InputError(f"its rig folder holds the tags of another head, {saved.input_name}. Move that folder away.")
    notes = [f"Kept the corrections in tags.json{', though the mesh has changed' if changed else ''}."]
    if overruled := [
        POINTS[name].name
        for name, position in fresh.landmarks.items()
        if name in {*clicked, *saved.points}
        and not _same(position, from_file.get(name))
        and not _same(position, saved.points.get(name, landmarks.get(name)))
    ]:
        notes.append(f"The corrections win over the landmark file at {', '.join(overruled)}.")
    return tags, tuple(notes)


def with_shared_look(tags: Tags, before: str, now: str) -> Tags:
    """With the values of the shared look that is `now`, wherever they are still those of the one `before`."""
    old, new = ({"look": {}, "strengths": {}} | json.loads(each) for each in (before, now))
    was, wanted = (msgspec.convert(each["look"], Look) for each in (old, new))
    taken = {
        key: getattr(wanted, key) for key in Look.__struct_fields__ if getattr(tags.look, key) == getattr(was, key)
    }
    shapes = dict(tags.shapes)
    for name in sorted({*old["strengths"], *new["strengths"]}):
        if (edit := shapes.get(name, ShapeEdit())).strength == old["strengths"].get(name, 1):
            shapes[name] = msgspec.structs.replace(edit, strength=new["strengths"].get(name, 1.0))
    shapes = {name: edit for name, edit in shapes.items() if edit != ShapeEdit()}
    return replace(tags, look=msgspec.structs.replace(tags.look, **taken), shapes=shapes)


def _same(first: Sequence[float] | None, second: Sequence[float] | None) -> bool:
    if first is None or second is None:
        return first is second
    return math.dist(first, second) <= 1e-9 * math.hypot(*first)
