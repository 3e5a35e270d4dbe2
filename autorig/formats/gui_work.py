"""The files of work in progress: tags without a rig, the way from a rig to its head, and recovery after a crash."""

import contextlib
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from autorig.errors import AutorigError, InputError
from autorig.formats.batch.state import State, is_batch_output
from autorig.formats.batch.summary import read_summary
from autorig.formats.files.digests import has_digest
from autorig.formats.files.documents import check_format, json_bytes, read_json
from autorig.formats.files.journal import settle
from autorig.formats.files.staging import replacing, reporting_failure
from autorig.formats.files.writing import writing_file, writing_folder
from autorig.formats.rig_folder import DESCRIPTION, TAGS, check_destination, earlier_tags, holds_only_tags, is_rig
from autorig.formats.stored.tags import read_tags, write_tags
from autorig.formats.templates.folder import is_template
from autorig.rig.record import FitOptions, Tags

FORMAT = 1
_WORK = "work.json"
_SAVING_TAKES = 2.0  # seconds by which the files of one save may differ in age


@dataclass(frozen=True)
class Unsaved:
    head: Path
    folder: Path | None  # where its rig belongs, if that is settled
    tags: Tags


def tags_in(folder: Path) -> Tags | None:
    """The tags in a folder, with or without a rig."""
    settle(folder)
    return read_tags(folder / TAGS) if os.path.lexists(folder / TAGS) else None


def holds_work(folder: Path) -> bool:
    return is_rig(folder) or holds_only_tags(folder)


def tags_are_newer(folder: Path) -> bool:
    """Whether tags.json was changed after the rig was made."""
    try:
        return (folder / TAGS).stat().st_mtime > (folder / DESCRIPTION).stat().st_mtime + _SAVING_TAKES
    except OSError:
        return False


def store_tags(tags: Tags, folder: Path, *, edited: Tags) -> Path:
    """Write tags.json alone, in place of the `edited` ones. A rig in the folder is from then on older than its tags."""
    check_destination(folder)
    with writing_folder(folder, seal=TAGS, earlier=lambda: earlier_tags(folder, tags, edited)) as new:
        write_tags(tags, new / TAGS)
    with reporting_failure(folder):
        if is_rig(folder) and not tags_are_newer(folder):
            earlier = (folder / TAGS).stat().st_mtime - 2 * _SAVING_TAKES
            os.utime(folder / DESCRIPTION, (earlier, earlier))
    return folder / TAGS


def store_clicks(tags: Tags, head: Path) -> Path:
    """Write the landmark file that every command finds beside the head."""
    path = head.with_name(f"{head.stem}.landmarks.json")
    with writing_file(path) as new:
        write_tags(tags, new)
    return path


def find_head(tags: Tags, folder: Path, remembered: Iterable[Path]) -> Path | None:
    """The file that a rig was made from: near the rig, in its batch's library, or in or by the `remembered` files."""
    name, files = Path(tags.input_name).name, list(remembered)
    if not name:
        return None
    candidates = [place / name for place in (*folder.parents[:2], folder, *(file.parent for file in files))]
    if out := batch_of(folder):
        with contextlib.suppress(AutorigError):
            candidates[:0] = [entry.input for entry in read_summary(out) if entry.rig == folder]
    return next((path for path in dict.fromkeys(candidates) if has_digest(path, tags.input_sha256)), None)


def batch_of(folder: Path) -> Path | None:
    """The output of the batch that a rig folder is in."""
    return next(filter(is_batch_output, folder.parents), None)


def batch_options(folder: Path) -> FitOptions | None:
    """The options of the batch that a rig folder is in, or belongs in."""
    if (out := batch_of(folder)) is None:
        return None
    index = State(out).index()
    template = None if index.template is None else Path(index.template)
    return FitOptions(
        mesh=index.mesh, template=template, max_triangles=index.max_triangles, expression=index.expression
    )


def find_template(last_seen: Path, near: Iterable[Path]) -> Path:
    """The template's folder: where it was, or under the same name in one of the two folders above a `near` path."""
    name = PureWindowsPath(last_seen).name  # which takes either kind of slash
    places = (last_seen, *(parent / name for path in near for parent in path.parents[:2]))
    if found := next(filter(is_template, places), None):
        return found
    raise InputError(f"{last_seen}: the template of this rig is gone. Put the folder {name} beside the rig.")


def write_unsaved(work: Unsaved, place: Path) -> None:
    with replacing(place / TAGS) as new:
        write_tags(work.tags, new)
    with replacing(place / _WORK) as new:
        new.write_bytes(json_bytes({"format": FORMAT, "head": str(work.head), "folder": str(work.folder or "")}))


def read_unsaved(place: Path) -> Unsaved:
    document = read_json(place / _WORK, "recovery")
    check_format(place / _WORK, document.get("format"), FORMAT)
    head, folder = document.get("head"), document.get("folder")
    if not isinstance(head, str) or not isinstance(folder, str):
        raise InputError(f"{place / _WORK}: the file is damaged. The edits are in {TAGS} beside it.")
    return Unsaved(Path(head), Path(folder) if folder else None, read_tags(place / TAGS))


def unsaved_places(root: Path) -> list[Path]:
    return sorted(path.parent for path in root.glob(f"*/{_WORK}"))


def drop_unsaved(place: Path) -> None:
    shutil.rmtree(place, ignore_errors=True)
