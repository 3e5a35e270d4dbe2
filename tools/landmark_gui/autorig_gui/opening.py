"""Makes a document of whatever the user points at."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from autorig.errors import InputError
from autorig.formats.gui_work import Unsaved, batch_options, find_head, tags_are_newer, tags_in
from autorig.formats.rig_folder import ARRAYS, DESCRIPTION, TAGS, is_rig, load_rig
from autorig.rig.record import Tags
from autorig_gui.document import Document
from autorig_gui.head import Head


def usual_folder(head: Path) -> Path:
    return head.with_name(f"{head.stem}_rig")


def open_path(path: Path, remembered: Sequence[Path]) -> Document:
    """A head, a rig folder, a file that stands for its rig folder, or an output.xml."""
    if path.name in (DESCRIPTION, TAGS, ARRAYS) or (path.suffix.lower() == ".xml" and is_rig(path.parent)):
        path = path.parent
    if path.suffix.lower() == ".xml":
        rig = load_rig(path)
        return Document(None, rig.tags, rig)
    if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name that is too long
        head, folder = Head.read(path), usual_folder(path)
        earlier = tags_in(folder)
        return open_head(head, folder if earlier and earlier.belongs_to(head.tags) else None)
    tags = tags_in(path)
    if tags and (found := find_head(tags, path, remembered)):
        return open_head(Head.read(found), path)
    if tags and not is_rig(path):
        raise InputError(f"{path}: it holds only tags, for {tags.input_name}. Put that head beside this folder.")
    rig = load_rig(path)
    return Document(None, rig.tags, rig, path)


def open_head(head: Head, folder: Path | None) -> Document:
    """The head with what was saved of it in `folder`, which need not exist."""
    document = _with_saved_work(head, folder)
    if folder and document.rig is None:
        document.options = batch_options(folder) or document.options
    return document


def _with_saved_work(head: Head, folder: Path | None) -> Document:
    saved = tags_in(folder) if folder else None
    if folder is None or saved is None:
        return Document(head, head.tags, folder=folder)
    if not saved.belongs_to(head.tags):
        raise InputError(f"{head.path}: the rig {folder.name} is of another head. Choose {saved.input_name}.")
    try:
        rig = load_rig(folder)
    except InputError:  # only tags, or a damaged rig: the head and its tags make a new one
        return Document(head, head.adopted(saved), folder=folder)
    if tags_are_newer(folder):
        rig = replace(rig, tags=Tags())
    return Document(head, head.adopted(saved), rig, folder)


def open_in_batch(head: Path, folder: Path) -> Document:
    """A rig whose library has been moved away can still be looked at."""
    if is_rig(folder) and not os.path.lexists(head):
        return open_path(folder, ())
    return open_head(Head.read(head), folder)


def open_unsaved(work: Unsaved) -> Document:
    """The recovered edits are one step, which can be undone."""
    document = open_head(Head.read(work.head), work.folder)
    document.edit("Recover", work.tags)
    return document
