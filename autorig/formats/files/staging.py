"""Makes a file, or all the files of a folder together, appear whole or not at all."""

import contextlib
import os
import secrets
import shutil
import time
from collections.abc import Collection, Iterator
from pathlib import Path

from autorig.errors import AutorigError, InputError

_PREFIX = ".autorig-partial-"
_CLUTTER = (".DS_Store", "Thumbs.db", "desktop.ini")
_ABANDONED_AFTER = 24 * 3600  # seconds


def visible_entries(folder: Path) -> list[str]:
    """The names in a folder, less what file managers and interrupted runs leave there."""
    return [entry.name for entry in folder.iterdir() if entry.name not in _CLUTTER and not entry.match(f"{_PREFIX}*")]


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden name beside `path` to write to. If the block succeeds, that file becomes `path`."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f"{_PREFIX}{secrets.token_hex(6)}{path.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.touch()
        yield partial
        partial.replace(target)
    except OSError as error:
        raise AutorigError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


@contextlib.contextmanager
def staged_folder(folder: Path, replaces: Collection[str], seal: str) -> Iterator[Path]:
    """Yield an empty folder to write into. If the block succeeds, its files become those of `folder`.

    Of what `folder` holds, the files named in `replaces` go, and all else stays where it is. The file `seal`
    leaves first and arrives last, so a folder that has it is whole. Any exception leaves `folder` as it was.
    """
    folder = Path(os.path.realpath(folder))
    missing_parents = [parent for parent in folder.parents if not parent.exists()]
    name = _PREFIX + secrets.token_hex(6)
    beside, inside = folder.parent / name, folder / name
    try:
        workspace = _workspace(folder, beside, inside)
        new, old = workspace / "new", workspace / "old"
        new.mkdir()
        yield new
        _rename_all(_moves(folder, new, old, replaces, seal))
        shutil.rmtree(old, ignore_errors=True)
    finally:
        for place in (beside, inside):
            shutil.rmtree(place / "new", ignore_errors=True)
        # "old" still holds files only if they could not be put back. They are then the only copy, and stay.
        for leftover in (beside / "old", inside / "old", beside, inside, *missing_parents):
            with contextlib.suppress(OSError):
                leftover.rmdir()


def _workspace(folder: Path, beside: Path, inside: Path) -> Path:
    """A new hidden folder from which files can be renamed into `folder`: beside it where possible, else inside."""
    _remove_abandoned(folder.parent)
    if not folder.exists():
        beside.mkdir(parents=True)
        return beside
    inside.mkdir()
    try:
        return inside.rename(beside)
    except OSError:  # a mount point, or a parent that is not ours to write in
        _remove_abandoned(folder)
        return inside


def _remove_abandoned(parent: Path) -> None:
    """Clear away the half-written files of runs that were killed long ago."""
    with contextlib.suppress(OSError):
        for workspace in parent.glob(f"{_PREFIX}*"):
            if time.time() - workspace.stat().st_mtime > _ABANDONED_AFTER and not (workspace / "old").exists():
                if workspace.is_dir():
                    shutil.rmtree(workspace)
                else:
                    workspace.unlink()


def _moves(folder: Path, new: Path, old: Path, replaces: Collection[str], seal: str) -> list[tuple[Path, Path]]:
    """An existing folder stays itself, with its owner and permissions: it may be some shell's working directory."""
    if not folder.exists():
        return [(new, folder)]
    arriving = sorted((entry.name for entry in new.iterdir()), key=lambda name: name == seal)
    for name in arriving:
        if (folder / name).is_dir():
            raise InputError(f"{folder / name}: a folder is in the way of this file. Move it, or write elsewhere.")
    going = {*replaces, *arriving}
    leaving = [entry.name for entry in folder.iterdir() if entry.name in going and not entry.is_dir()]
    leaving.sort(key=lambda name: name != seal)
    old.mkdir()
    return [(folder / name, old / name) for name in leaving] + [(new / name, folder / name) for name in arriving]


def _rename_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move, or undo those made."""
    begun: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                target.rename(source)
        raise
