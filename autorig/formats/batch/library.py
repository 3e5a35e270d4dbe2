"""The folder of heads that a batch is given: what is in it, and whether it has changed. No import brings numpy."""

import bisect
import contextlib
import json
import os
import re
import sys
import tomllib
import traceback
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from autorig.errors import InputError
from autorig.formats.batch.state import STATE, Stamps, digest
from autorig.formats.files.digests import file_digest
from autorig.formats.meshes.endings import BY_PREFERENCE, MESH_ENDINGS, PLAIN_ENDINGS, SCENE_ENDINGS, UNPACKED_PREFIX

# As in formats.meshes.cyberware, which is slow to import.
CYBERWARE_SIGNATURE = b"Cyberware Digitizer Data"
_UNREAD_ENDINGS = (".x3d", ".3ds", ".blend", ".abc", ".max", ".ma", ".mb", ".ztl")
_LANDMARK_NAME = re.compile(r"(\.landmarks\.|[_-](landmarks|lmks|picked_points)\.|\.(pp|mrk\.json|fcsv|ljson)$)")
_PACKAGE = Path(__file__).resolve().parents[2]
_SYSTEM_FOLDERS = ("__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir")


@dataclass(frozen=True, kw_only=True)
class Found:
    """One head."""

    name: str  # its path in the library, with forward slashes
    size: int = 0  # bytes
    namesakes: str = ""  # a digest of the files beside it that might hold its landmarks; empty if there are none
    fault: str = ""  # this is a folder that cannot be read


def find_heads(folder: Path, unread: list[str] | None = None) -> list[Found]:
    """Every mesh under the folder, in order, less hidden files, rigs and the outputs of batches.

    Models in other formats are added to `unread`, unless a mesh of the same stem is beside them.
    """
    if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises on a name that is too long
        fault = "not a folder" if os.path.lexists(folder) else "no such folder"
        raise InputError(f"{folder}: {fault}. Give a folder of heads; `autorig fit` takes a single one.")
    heads: list[Found] = []
    visited: set[str] = set()
    places, links = [(folder, "")], list[tuple[Path, str]]()
    while places or links:  # links come last, so that a folder keeps its own name
        place, prefix = (places or links).pop()
        if (real := os.path.realpath(place)) in visited:
            continue
        visited.add(real)
        try:
            with os.scandir(place) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            fault = f"the folder cannot be read ({error.strerror}). Check its permissions."
            if not prefix:
                raise InputError(f"{folder}: {fault}") from error
            heads.append(Found(name=prefix[:-1], fault=fault))
            continue
        if STATE in entries or ("rig.json" in entries and _is_rig(place)):
            continue
        files = []
        for name in sorted(entries):
            if name.startswith(".") or name in _SYSTEM_FOLDERS:
                continue
            if _is_folder(entries[name]):
                (links if entries[name].is_symlink() else places).append((place / name, f"{prefix}{name}/"))
            else:
                files.append(name)
        found = list(_heads_among(place, prefix, _without_twins(files, entries.keys() - files)))
        heads += found
        if unread is not None and (others := [name for name in files if name.lower().endswith(_UNREAD_ENDINGS)]):
            stems = {folded(head.name.rpartition(".")[0]) for head in found}
            unread += [prefix + name for name in others if folded(prefix + name.rpartition(".")[0]) not in stems]
    return sorted(heads, key=lambda head: head.name)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a loop of links
        return False


def _is_rig(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / "rig.json").read_bytes())["generator"] == "autorig")
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return False


def _without_twins(files: list[str], folders: Iterable[str]) -> list[str]:
    """Less the scenes that were exported as a plain mesh or in a better format, and the archives that were unpacked."""
    stems = {folded(Path(name).stem) for name in files if name.lower().endswith(PLAIN_ENDINGS)}
    twins = set()
    for ending in SCENE_ENDINGS:
        stems |= set(map(folded, folders)) if ending == ".zip" else set()
        own = {name: folded(Path(name).stem) for name in files if name.lower().endswith(ending)}
        twins |= {name for name, stem in own.items() if stem in stems}
        stems |= set(own.values())
    return [name for name in files if name not in twins]


def _heads_among(place: Path, prefix: str, files: list[str]) -> Iterator[Found]:
    marks = sorted((folded(name), name) for name in files if _LANDMARK_NAME.search(folded(name)))
    for name in files:
        path = place / name
        if not _is_head(path):
            continue
        stem = folded(path.stem)
        near = marks[bisect.bisect(marks, (stem, "")) : bisect.bisect(marks, (f"{stem}`", ""))]
        stamps = {other: stamp(place / other) for low, other in near if _LANDMARK_NAME.match(low, len(stem))}
        size = 0
        with contextlib.suppress(OSError):
            size = path.stat().st_size
        yield Found(name=prefix + name, size=size, namesakes=digest(stamps) if stamps else "")


def _is_head(path: Path) -> bool:
    if path.suffix.lower() == ".zip":
        with (
            contextlib.suppress(OSError, ValueError, RuntimeError, zipfile.BadZipFile),
            zipfile.ZipFile(path) as archive,
        ):
            return any(name.lower().endswith((*BY_PREFERENCE, ".zip")) for name in archive.namelist())
    if path.suffix:
        return path.suffix.lower() in MESH_ENDINGS and not path.name.lower().endswith(".landmarks.xyz")
    with contextlib.suppress(OSError):  # a Cyberware scanner's files have no ending
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(CYBERWARE_SIGNATURE)) == CYBERWARE_SIGNATURE
    return False


def folded(name: str) -> str:
    """The same for two names that some file system takes for one."""
    return unicodedata.normalize("NFC", name).casefold()


def stamp(path: Path | str) -> str:
    """Text that changes when the file does. Empty if it is missing."""
    try:
        facts = os.stat(path)  # noqa: PTH116 - text is quicker than a Path, and this runs for every file
    except OSError:
        return ""
    return f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"


def listing_stamp(folder: Path | str) -> str:
    """Text that changes when a file that a mesh might be missing comes to this folder."""
    try:
        names = [name for name in os.listdir(folder) if not name.lower().endswith(MESH_ENDINGS)]  # noqa: PTH208
    except OSError:
        return ""
    return digest(sorted(name for name in names if name[0] != "." and not _LANDMARK_NAME.search(name.lower())))


@cache
def product_version() -> str:
    """Of the installed package, or of a checkout that is run where it lies."""
    try:
        return metadata.version("autorig")
    except metadata.PackageNotFoundError:
        return str(tomllib.loads((_PACKAGE.parent / "pyproject.toml").read_text("utf-8"))["project"]["version"])


def template_digest(folder: Path | None) -> str:
    """Of the files of a template; by default the built-in one."""
    places = [folder] if folder else [_PACKAGE / "_templates/generic_head", _PACKAGE.parent / "templates/generic_head"]
    files = [path for place in places for pattern in ("*.toml", "*.npz") for path in place.glob(pattern)]
    return digest({path.name: file_digest(path) for path in files})


@dataclass
class Reading:
    """The files that were read for a head, and the folders that were searched for files that it lacks."""

    folder: Path  # the head's own, which the keys are relative to
    stamps: dict[str, str] = field(default_factory=dict)  # a folder's key ends in "/"

    def add(self, path: Path) -> None:
        self.stamps.setdefault(self._key(path), stamp(path))

    def add_folder(self, path: Path) -> None:
        self.stamps.setdefault(f"{self._key(path)}/", listing_stamp(path))

    def content(self) -> str:
        """A digest of the files. Empty if one has changed since it was read."""
        files = {key: known for key, known in self.stamps.items() if not key.endswith("/")}
        content = digest({key: file_digest(self.folder / key) for key in files})
        return content if all(stamp(self.folder / key) == known for key, known in files.items()) else ""

    def _key(self, path: Path) -> str:
        return (path.relative_to(self.folder) if path.is_relative_to(self.folder) else path).as_posix()


_reading: ContextVar[Reading | None] = ContextVar("reading", default=None)


@contextlib.contextmanager
def noting(reading: Reading) -> Iterator[None]:
    """Note what is read within the block. An audit hook sees this, whatever a format's reader may bring in."""
    _install_hook()
    token = _reading.set(reading)
    try:
        yield
    finally:
        _reading.reset(token)


@cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "os.listdir", "os.scandir") or (reading := _reading.get()) is None:
            return
        if not isinstance(arguments[0], str | os.PathLike) or UNPACKED_PREFIX in str(arguments[0]) or _importing():
            return
        token = _reading.set(None)
        try:
            (reading.add if event == "open" else reading.add_folder)(Path(arguments[0]))
        finally:
            _reading.reset(token)

    sys.addaudithook(hook)


def _importing() -> bool:
    """Whether the caller is part of an import, such as Pillow's of a decoder."""
    return any("importlib._bootstrap" in frame.f_code.co_filename for frame, _ in traceback.walk_stack(None))


@dataclass
class Stamper:
    """Compares stored stamps with the files as they are. Each folder is listed once."""

    _listings: dict[str, str] = field(default_factory=dict)

    def unchanged(self, folder: str, stamps: Stamps) -> bool:
        return all(self._stamp(os.path.join(folder, key)) == known for key, known in stamps.items())  # noqa: PTH118

    def _stamp(self, path: str) -> str:
        if not path.endswith("/"):
            return stamp(path)
        if path not in self._listings:
            self._listings[path] = listing_stamp(path)
        return self._listings[path]


def stamps_of(folder: Path, names: Iterable[str]) -> dict[str, str]:
    return {name: stamp(folder / name) for name in names}
