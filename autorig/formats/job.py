"""Gathers what the user gave for one head: the mesh, its landmarks and an earlier rig's tags."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from autorig.errors import InputError
from autorig.formats.characters.source import read_with_character
from autorig.formats.landmarks import checked_landmarks, landmarks_beside, read_landmarks
from autorig.formats.rig_folder import stored_tags
from autorig.mesh.record import Mesh
from autorig.mpeg4.points import POINTS
from autorig.rig.record import Character, Tags


@dataclass(frozen=True, kw_only=True, eq=False)
class Job:
    mesh: Mesh
    tags: Tags
    notes: tuple[str, ...]
    character: Character | None = None
    blamed: Path | None = None  # the file to name when the fit fails


def read_job(head: Path, landmarks: Path | Mapping[str, Any] | None, previous: Path | None) -> Job:
    """Landmarks that are passed win over the tags of the `previous` rig, and those over a file beside the head."""
    file, character = read_with_character(head)
    notes, blamed, fresh = file.notes, head, Tags(input_name=head.name, input_sha256=file.sha256)
    tags = (stored_tags(previous) if previous else None) or Tags()
    if previous and (tags.landmarks or tags.corrected):
        if not tags.belongs_to(fresh):
            raise InputError(
                f"{previous}: this rig holds the tags of another head, {tags.input_name}. "
                "Choose another folder, or pass --force to drop them."
            )
        changed = ", though the mesh has changed" if tags.input_sha256 not in ("", file.sha256) else ""
        notes += (f"Kept the tags in {previous.name}/tags.json{changed}; --force drops them.",)
        blamed = previous / "tags.json"
    if landmarks is None and not tags.landmarks:
        landmarks = landmarks_beside(head)
    elif landmarks is None:
        notes += _passed_over(head, file.mesh, tags)
    if isinstance(landmarks, Path):
        read = read_landmarks(landmarks, file.mesh)
        given, notes, blamed = read.points, notes + read.notes, landmarks
    else:
        given = checked_landmarks(landmarks) if landmarks else {}
    tags = replace(tags, input_name=head.name, input_sha256=file.sha256, landmarks={**tags.landmarks, **given})
    return Job(mesh=file.mesh, tags=tags, notes=notes, blamed=blamed, character=character)


def _passed_over(head: Path, mesh: Mesh, tags: Tags) -> tuple[str, ...]:
    """A note if the landmark file beside the head says what the kept tags do not."""
    try:
        beside = landmarks_beside(head)
        points = read_landmarks(beside, mesh).points if beside else {}
    except InputError:  # it is not needed
        return ()
    names = [POINTS[name].name for name, position in points.items() if tags.landmarks.get(name) != position]
    if not (beside and names):
        return ()
    listed = ", ".join(names[:5]) + " and others" * (len(names) > 5)
    return (f"{beside.name} was not used, and differs from those tags at {listed}; pass it as --landmarks to use it.",)
