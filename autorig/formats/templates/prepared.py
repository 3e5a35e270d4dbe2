"""Keeps a template in the user's cache folder, with all that a fit has derived from it.

Like Python's own compiled files, it serves only the very code and files that it came from, and may be deleted.
After a line of JSON come a pickle and its arrays, which are mapped so that only those in use are read.
"""

import contextlib
import hashlib
import mmap
import os
import pickle
import sys
from functools import cache
from itertools import accumulate
from pathlib import Path

import msgspec
import numpy as np
import platformdirs
import scipy

from autorig.errors import AutorigError
from autorig.formats.files.staging import replacing
from autorig.template.record import Template

_PACKAGE = Path(__file__).parents[2]
_ALIGNMENT = 64  # bytes


class _Header(msgspec.Struct, frozen=True):
    source: str  # it covers this module, and so is the format's version too
    digest: str  # of the pickle
    sizes: tuple[int, ...]  # bytes of the pickle, and of each array


def read_prepared(folder: Path) -> Template | None:
    """The template of this folder, if this code has kept it."""
    if not (stored := _stored(folder)):
        return None
    main, *arrays = stored
    template: Template = pickle.loads(main, buffers=arrays)
    return template


def keep_prepared(template: Template, folder: Path) -> None:
    """Keep the template that came from this folder, unless it is there already or the cache cannot be written."""
    if _stored(folder):
        return
    arrays: list[pickle.PickleBuffer] = []
    main = pickle.dumps(template, 5, buffer_callback=arrays.append)
    pieces = [memoryview(main), *(each.raw() for each in arrays)]
    header = _Header(_source(folder), hashlib.sha256(main).hexdigest(), tuple(map(len, pieces)))
    with contextlib.suppress(AutorigError), replacing(_path()) as new, new.open("wb") as file:
        *starts, end = _starts(file.write(msgspec.json.encode(header) + b"\n"), header.sizes)
        for start, piece in zip(starts, pieces, strict=True):
            file.seek(start)
            file.write(piece)
        file.truncate(end)
        os.fsync(file.fileno())  # no digest covers the arrays, so a power cut must not leave holes in them


def _stored(folder: Path) -> list[memoryview] | None:
    """The pickle and its arrays."""
    source = _source(folder)
    try:
        with _path().open("rb") as file:
            whole = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        header = msgspec.json.decode(whole.readline(), type=_Header)
    except (OSError, ValueError, msgspec.DecodeError):
        return None
    *starts, end = _starts(whole.tell(), header.sizes)
    pieces = [memoryview(whole)[start : start + size] for start, size in zip(starts, header.sizes, strict=True)]
    sound = header.source == source and end == len(whole) and hashlib.sha256(pieces[0]).hexdigest() == header.digest
    return pieces if sound else None


def _starts(first: int, sizes: tuple[int, ...]) -> list[int]:
    """Where each piece begins, after a header of `first` bytes, and where the file ends."""
    return list(accumulate(size + -size % _ALIGNMENT for size in (first, *sizes)))


def _path() -> Path:
    return platformdirs.user_cache_path("autorig", appauthor=False) / "template"


@cache
def _source(folder: Path) -> str:
    """It changes with the libraries, our code and the template's files. It is taken once, before they are read."""
    files = sorted(
        os.path.join(place, name)  # noqa: PTH118 - several times quicker
        for top in (_PACKAGE, folder)
        for place, _, names in os.walk(top)
        for name in names
        if name.endswith((".py", ".toml", ".npz"))
    )
    stamps = [(status.st_size, status.st_mtime_ns) for status in map(os.stat, files)]
    return hashlib.sha256(repr((sys.version, np.__version__, scipy.__version__, files, stamps)).encode()).hexdigest()
