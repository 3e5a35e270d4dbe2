"""The steps that every write is made of: a hidden place to write in, a rename, and a lock."""

import contextlib
import errno
import secrets
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from autorig.errors import AutorigError

PARTIAL = ".autorig-partial-"
_ABANDONED_AFTER = 24 * 3600  # seconds
_PAUSES = (0.05, 0.2, 1.0)  # seconds between the tries of a blocked rename


@contextlib.contextmanager
def replacing(path: Path, *, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a hidden name to write to. If the block succeeds, that file becomes `path`, whatever is there.

    This is for autorig's own records. What a person may have touched goes through `writing`.
    """
    with reporting_failure(path), workspace(scratch or path.parent) as place:
        yield place / path.name
        path.parent.mkdir(parents=True, exist_ok=True)
        copy_mode(path, place / path.name)
        rename(place / path.name, path)


@contextlib.contextmanager
def workspace(parent: Path) -> Iterator[Path]:
    """Yield a new hidden folder in `parent`. Afterwards it goes, and after a failure so do parents made for it."""
    made = [folder for folder in (parent, *parent.parents) if not folder.exists()]
    _remove_abandoned(parent)
    place = parent / f"{PARTIAL}{secrets.token_hex(4)}"
    try:
        place.mkdir(parents=True)
        yield place
        made = []
    finally:
        shutil.rmtree(place, ignore_errors=True)
        for folder in made:
            with contextlib.suppress(OSError):
                folder.rmdir()


@contextlib.contextmanager
def reporting_failure(path: Path) -> Iterator[None]:
    """Turn the system's errors into one line that names `path`."""
    try:
        yield
    except OSError as error:
        remedy = "Choose another place"
        if is_disk_full(error):
            remedy = "Make room, and try again"
        elif isinstance(error, PermissionError):
            remedy = "Close any program that has it open, or choose another place"
        raise AutorigError(f"{path}: cannot be written ({error.strerror or error}). {remedy}.") from error


def is_disk_full(error: BaseException | None) -> bool:
    while error is not None and not isinstance(error, OSError):
        error = error.__cause__
    return error is not None and errno.errorcode.get(error.errno or 0) in ("ENOSPC", "EDQUOT")


def rename(source: Path, target: Path) -> None:
    """Windows refuses while a reader or a virus scanner has the file open, which is seldom for long."""
    for pause in _PAUSES:
        with contextlib.suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def copy_mode(earlier: Path, new: Path) -> None:
    with contextlib.suppress(OSError):  # there is no earlier file, or the file system has no modes
        shutil.copymode(earlier, new)


@contextlib.contextmanager
def locked(file: Path, patience: float, refusal: AutorigError) -> Iterator[None]:
    """Hold a lock, waiting for it at most `patience` seconds. The system frees it however the process ends."""
    import filelock

    lock = filelock.FileLock(file, timeout=patience)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise refusal from None
    except (OSError, NotImplementedError) as error:
        raise AutorigError(f"{file.parent}: cannot be locked ({error}). Choose another place.") from error
    try:
        yield
    finally:
        with contextlib.suppress(OSError):  # on Windows it is filelock that removes the file
            file.unlink()
        lock.release()


def _remove_abandoned(parent: Path) -> None:
    """Clear away the half-written files of runs that were killed long ago.

    A folder "old" was left by version 0.1, and holds the only copy of a rig.
    """
    with contextlib.suppress(OSError):
        for place in parent.glob(f"{PARTIAL}*"):
            if time.time() - place.stat().st_mtime > _ABANDONED_AFTER and not (place / "old").exists():
                if place.is_dir():
                    shutil.rmtree(place)
                else:
                    place.unlink()
