"""The one rule for writing: never destroy what a person made or changed.

A file is replaced only if it is as we last wrote it. Any other is kept beside the new one, and its owner is told.
Every output goes through `writing_file` or `writing_folder`, and appears whole or not at all.
"""

import contextlib
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from autorig.cores import shared
from autorig.errors import InputError
from autorig.formats.files import journal, ledger
from autorig.formats.files.digests import file_digest
from autorig.formats.files.keeping import keep, tell
from autorig.formats.files.staging import copy_mode, rename, reporting_failure, workspace

_HIDDEN = ".autorig-"
_CLUTTER = (".DS_Store", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True, kw_only=True)
class Earlier:
    """What a writer knows of a folder's files, by name, beyond their recorded digests."""

    outdated: Collection[str] = ()  # these go, if they are unchanged, even where no new file takes their name
    digests: Mapping[str, str] = field(default_factory=dict)  # in place of the recorded ones; empty to keep the file
    personal: Collection[str] = ()  # new files that hold a person's work, and so are not recorded as ours


def visible_entries(folder: Path) -> list[str]:
    """The names in a folder, less our hidden ones and what file managers leave there."""
    journal.settle(folder)
    return [path.name for path in folder.iterdir() if path.name not in _CLUTTER and not path.name.startswith(_HIDDEN)]


@contextlib.contextmanager
def writing_file(path: Path) -> Iterator[Path]:
    """Yield a path of the same name in an empty folder. It becomes `path`, and files written beside it go along.

    A link at `path` is followed.
    """
    target, folder = Path(os.path.realpath(path)), Path(os.path.realpath(path.parent))
    with reporting_failure(path), workspace(folder) as new, workspace(target.parent) as near:
        yield new / path.name
        main = Path(shutil.move(new / path.name, near / target.name))  # a link may lead to another disk
        moves = {**{file: folder / file.name for file in sorted(new.iterdir())}, main: target}
        _check_no_folder(moves.values())
        kept = []
        for file, home in moves.items():
            digest, earlier = file_digest(file), file_digest(home)
            if digest == earlier and file != main:
                continue  # it stays whose it is, such as the input's own texture
            copy_mode(home, file)
            if os.path.lexists(home) and digest != earlier and not _is_ours(home, earlier):
                kept.append(keep(home, home))
            rename(file, home)
            ledger.note_written(home, digest)
    tell(kept)


@contextlib.contextmanager
def writing_folder(
    folder: Path, *, seal: str, earlier: Callable[[], Earlier] = Earlier, scratch: Path | None = None
) -> Iterator[Path]:
    """Yield an empty folder. Its files enter `folder` as one step, `seal` last, and all else there stays.

    `earlier` is called just before that, under the folder's lock, and may refuse by raising.
    `scratch` is where to write meanwhile, on the same disk. Readers of the folder call `journal.settle` first.
    """
    real = Path(os.path.realpath(folder))
    with reporting_failure(folder), workspace(scratch or (real if real.is_dir() else real.parent)) as place:
        new = place / journal.NEW
        new.mkdir()
        yield new
        files = list(new.iterdir())
        digests = {file.name: digest for file, digest in zip(files, shared(file_digest, files), strict=True)}
        if not real.exists():
            personal = earlier().personal
            ledger.write_folder_digests(new, {name: digests[name] for name in digests if name not in personal})
            real.parent.mkdir(parents=True, exist_ok=True)
            try:
                new.rename(real)
                return
            except OSError:  # another save came first, or Windows holds one of the files
                real.mkdir(exist_ok=True)
        with journal.changing(real):
            kept = journal.commit(place, real, seal, _prepare(new, real, digests, seal, earlier()))
    tell(kept)


def _prepare(new: Path, folder: Path, digests: Mapping[str, str], seal: str, earlier: Earlier) -> dict[str, str]:
    """Make `new` hold what has to move, with the folder's digests. Returns those of the files that may go."""
    _check_no_folder(folder / name for name in digests)
    known = {**ledger.folder_digests(folder), **earlier.digests}
    arriving = {name.casefold() for name in digests}  # on Windows, another letter case is the same file
    outdated = (name for name in earlier.outdated if name.casefold() not in arriving)
    expendable = {name: known.pop(name, "") for name in {*outdated, *digests}}
    for name, digest in digests.items():
        present = file_digest(folder / name)
        same = present == digest
        if name not in earlier.personal and (not same or name == seal or expendable[name] == digest):
            known[name] = digest  # not so a painted texture that was loaded and is saved again
        if same and name != seal:
            (new / name).unlink()
            del expendable[name]
        else:
            copy_mode(folder / name, new / name)
            expendable[name] = present if present in (digest, expendable[name]) else ""
    ledger.write_folder_digests(new, known)
    return expendable | {ledger.DIGESTS: file_digest(folder / ledger.DIGESTS)}


def _is_ours(path: Path, digest: str) -> bool:
    """An empty file counts: scripts make one to reserve a name."""
    return not path.is_symlink() and (path.stat().st_size == 0 or ledger.was_written(path, digest))


def _check_no_folder(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: a folder or a device is in the way of this file. Move it, or write elsewhere.")
