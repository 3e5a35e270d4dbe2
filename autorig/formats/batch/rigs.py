"""A batch's rig folders. Each is made aside and renamed into place, so that it is always whole or absent."""

import contextlib
import errno
import io
import json
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from autorig.errors import AutorigError
from autorig.formats.batch.library import stamps_of
from autorig.formats.batch.state import STATE, digest, read_stored, rename, stored_bytes, write_whole
from autorig.formats.batch.summary import thumbnail_names
from autorig.formats.files.digests import file_digest

if TYPE_CHECKING:
    from autorig.arrays import Pixels
    from autorig.rig.record import Rig, Tags

_ORIGIN, _TAGS, _DESCRIPTION = "batch.json", "tags.json", "rig.json"


class CorrectedMeanwhileError(AutorigError):
    """A person saved the rig's tags while the batch was working from the earlier ones."""


@dataclass(frozen=True, kw_only=True)
class Origin:
    """batch.json, in a rig folder: what in it came from the batch, and not from a person."""

    landmarks: Mapping[str, Sequence[float]] = field(default_factory=dict)  # those of the file beside the head
    exported: Sequence[str] = ()  # file names


def read_origin(folder: Path) -> Origin:
    return read_stored(folder / _ORIGIN, Origin) or Origin()


def tags_digest(folder: Path) -> str:
    return file_digest(folder / _TAGS)


def saved_tags(folder: Path) -> "Tags | None":
    """A head that failed may have tags and no rig."""
    from autorig.formats.stored.tags import read_tags

    return read_tags(folder / _TAGS) if os.path.lexists(folder / _TAGS) else None


def copy_tags(source: Path, out: Path, name: str) -> None:
    """Start the rig folder `out / name` with another's tags, unless it exists."""
    if os.path.lexists(out / name):
        return
    try:
        with _aside(out) as workspace:
            (workspace / "new").mkdir()
            shutil.copyfile(source / _TAGS, workspace / "new" / _TAGS)
            (workspace / "new" / _ORIGIN).write_bytes(stored_bytes(Origin(landmarks=read_origin(source).landmarks)))
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            rename(workspace / "new", out / name)
    except OSError as error:
        raise AutorigError(f"{out / name}: cannot be written ({error.strerror}). Run the batch again.") from error


def written_stamps(folder: Path) -> dict[str, str]:
    """What shows that a rig folder is as it was left: its two descriptions, and its own list of names."""
    return stamps_of(folder, (".", _DESCRIPTION, _TAGS))


def is_whole(folder: Path, exports: Sequence[str] = ()) -> bool:
    try:
        files = [*json.loads((folder / _DESCRIPTION).read_bytes())["files"], *(f"head.{kind}" for kind in exports)]
        return all((folder / name).is_file() for name in files)
    except (OSError, ValueError, LookupError, TypeError):
        return False


def has_thumbnails(out: Path, head: str) -> bool:
    return all(os.path.exists(f"{out}/{name}") for name in thumbnail_names(head))  # noqa: PTH110 - quicker


def write_thumbnails(out: Path, head: str, pictures: Sequence["Pixels"]) -> None:
    from PIL import Image

    for name, pixels in zip(thumbnail_names(head), pictures, strict=True):
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "JPEG", quality=85)
        write_whole(out, out / name, file.getvalue())


def store_rig(
    rig: "Rig", out: Path, name: str, *, exports: Sequence[str], landmarks: Mapping[str, Sequence[float]], tags: str
) -> str:
    """Write the rig and its exports as `out / name`, and return the digest of its tags.json.

    `landmarks` are the landmark file's. `tags` is the digest of the tags.json that the rig was made from.
    """
    from autorig.formats.rig_folder import check_destination, is_rig, save_rig

    folder = out / name
    if not any((folder / own).exists() for own in (_TAGS, _ORIGIN)):
        check_destination(folder)
    try:
        with _aside(out) as workspace:
            new = workspace / "new"
            if folder.exists():
                _link_all(folder, new)
            if is_rig(new) or not new.exists():
                save_rig(rig, new)
            else:  # what is left of a rig, or the tags of a head that failed
                save_rig(rig, workspace / "rig")
                for path in (workspace / "rig").iterdir():
                    path.replace(new / path.name)
            exported = _export(rig, new, exports)
            (new / _ORIGIN).write_bytes(stored_bytes(Origin(landmarks=landmarks, exported=exported)))
            written = tags_digest(new)
            _swap(workspace, out, name, tags)
    except (OSError, AutorigError) as error:
        cause = error if isinstance(error, OSError) else error.__cause__
        if not isinstance(cause, OSError):
            raise
        raise AutorigError(f"the rig could not be written ({cause.strerror or cause}). Run the batch again.") from cause
    return written


def is_disk_full(error: BaseException | None) -> bool:
    while error is not None and not isinstance(error, OSError):
        error = error.__cause__
    return error is not None and errno.errorcode.get(error.errno or 0) in ("ENOSPC", "EDQUOT")


def recover(out: Path, names: Sequence[str]) -> None:
    """Clear away what a killed run left, and put back any rig of these that it had moved out of the way."""
    if moved := {path.name: path for path in (out / STATE).glob("partial/*/old-*")}:
        for name in names:
            if (old := moved.get(f"old-{digest(name)}")) and not os.path.lexists(out / name):
                try:
                    (out / name).parent.mkdir(parents=True, exist_ok=True)
                    rename(old, out / name)
                except OSError as error:
                    raise AutorigError(f"{old}: cannot be put back ({error.strerror}). Move it to {name}.") from error
    shutil.rmtree(out / STATE / "partial", ignore_errors=True)


@contextlib.contextmanager
def _aside(out: Path) -> Iterator[Path]:
    workspace = out / STATE / "partial" / secrets.token_hex(4)
    workspace.mkdir(parents=True)
    try:
        yield workspace
    finally:
        if not (any(workspace.glob("old-*")) and (workspace / "new").exists()):  # else it holds the only copy
            shutil.rmtree(workspace, ignore_errors=True)


def _link_all(folder: Path, copy: Path) -> None:
    """All but the batch's own additions. Saving replaces files and never writes into them, so links will do."""
    shutil.copytree(folder, copy, symlinks=True, copy_function=_link_or_copy)
    for name in {_ORIGIN, *read_origin(folder).exported} & {path.name for path in copy.iterdir()}:
        (copy / name).unlink()


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def _export(rig: "Rig", folder: Path, exports: Sequence[str]) -> list[str]:
    """The names of the files that this adds."""
    from autorig.formats.export import export_rig

    before = set(folder.iterdir())
    for kind in exports:
        export_rig(rig, folder / f"head.{kind}")
    return sorted(path.name for path in set(folder.iterdir()) - before)


def _swap(workspace: Path, out: Path, name: str, tags: str) -> None:
    folder, old = out / name, workspace / f"old-{digest(name)}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    if folder.exists():
        rename(folder, old)
    try:
        if tags_digest(old) != tags:
            raise CorrectedMeanwhileError("its tags.json was saved during the fit. Run the batch again.")
        rename(workspace / "new", folder)
    except BaseException:
        if old.exists():
            rename(old, folder)
        raise
