"""Changes several files of a folder as one step.

The new files and a plan enter the folder by one rename, as the hidden folder PENDING. Until then the folder is the
old one. From then on it is the new one: if the writer is killed, the next reader or writer finishes the moves.
"""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from autorig.errors import AutorigError, InputError
from autorig.formats.files.digests import file_digest
from autorig.formats.files.documents import check_format, read_json
from autorig.formats.files.keeping import keep, tell
from autorig.formats.files.staging import locked, rename, reporting_failure, workspace

FORMAT = 1
NEW = "new"
_PENDING, _LOCK, _PLAN, _GONE = ".autorig-pending", ".autorig-lock", "plan.json", "gone"
_PATIENCE = 120  # seconds


def settle(folder: Path) -> None:
    """Wait for a change that is under way, or finish one that was cut short. Call this before reading a folder."""
    if os.path.lexists(folder / _PENDING):
        with reporting_failure(folder), changing(folder):
            pass


@contextlib.contextmanager
def changing(folder: Path) -> Iterator[None]:
    """Have the folder to oneself, with no change pending."""
    refusal = AutorigError(f"{folder}: another program is saving here. Wait for it, and try again.")
    with locked(folder / _LOCK, _PATIENCE, refusal):
        if os.path.lexists(folder / _PENDING):
            plan = read_json(folder / _PENDING / _PLAN, "plan")
            check_format(folder / _PENDING / _PLAN, plan.get("format"), FORMAT)
            seal, expendable = plan.get("seal"), plan.get("expendable")
            if not isinstance(seal, str) or not isinstance(expendable, dict):
                raise InputError(f"{folder / _PENDING}: an interrupted save is damaged. Move this folder away.")
            for source, target in _moves(folder, seal, expendable):
                rename(source, target)
            with workspace(folder) as place:
                kept = _close(folder, expendable, place / _PENDING)
            tell(kept)
        yield


def commit(place: Path, folder: Path, seal: str, expendable: Mapping[str, str]) -> list[str]:
    """Move the files of `place / NEW` into a folder that one is `changing`. An exception leaves it as it was.

    The files that have their `expendable` digests go. Any other that is in the way is kept: returns what to `tell`.
    The file `seal` leaves first and arrives last, so to other programs too, a folder that has it is whole.
    """
    (place / _GONE).mkdir()
    (place / _PLAN).write_text(json.dumps({"format": FORMAT, "seal": seal, "expendable": expendable}))
    begun = [(place, folder / _PENDING)]
    try:
        rename(*begun[0])
        for move in _moves(folder, seal, expendable):
            begun.append(move)
            rename(*move)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                rename(target, source)
        raise
    return _close(folder, expendable, place)


def _moves(folder: Path, seal: str, expendable: Mapping[str, str]) -> Iterator[tuple[Path, Path]]:
    """Those that are still to be made. The folder stays itself: it may be some shell's working directory."""
    new, gone = folder / _PENDING / NEW, folder / _PENDING / _GONE
    arriving = {path.name for path in new.iterdir()}
    if not arriving:
        return
    leaving = {path.name for path in folder.iterdir() if _is_expendable(path, expendable)}
    leaving -= {path.name for path in gone.iterdir()}
    for name in (seal, *sorted((arriving | leaving) - {seal})):
        if os.path.lexists(folder / name):
            if os.path.lexists(gone / name):  # a person has made it again since the kill
                tell([keep(folder / name, folder / name)])
            else:
                yield folder / name, gone / name
        if name in arriving - {seal}:
            yield new / name, folder / name
    yield new / seal, folder / seal


def _close(folder: Path, expendable: Mapping[str, str], waste: Path) -> list[str]:
    """Files are judged after they have left, so that an edit at the last moment is seen."""
    gone = sorted((folder / _PENDING / _GONE).iterdir())
    kept = [keep(path, folder / path.name) for path in gone if not _is_expendable(path, expendable)]
    rename(folder / _PENDING, waste)
    return kept


def _is_expendable(path: Path, expendable: Mapping[str, str]) -> bool:
    return bool(expendable.get(path.name)) and not path.is_symlink() and file_digest(path) == expendable[path.name]
