"""The digests of what we wrote. One that is lost or cannot be stored only means that a file is kept needlessly.

A folder of ours carries its own, so that it can be moved. Those of single files are in the user's state folder,
so that nothing is left beside them.
"""

import contextlib
import os
import sqlite3
from collections.abc import Mapping
from pathlib import Path

import platformdirs

from autorig.errors import InputError
from autorig.formats.files.documents import json_bytes, read_json

FORMAT = 1
DIGESTS = ".autorig-digests.json"


def folder_digests(folder: Path) -> dict[str, str]:
    """By file name."""
    try:
        document = read_json(folder / DIGESTS, "digests")
    except InputError:
        return {}
    digests = document.get("digests")
    return digests if document.get("format") == FORMAT and isinstance(digests, dict) else {}


def write_folder_digests(folder: Path, digests: Mapping[str, str]) -> None:
    (folder / DIGESTS).write_bytes(json_bytes({"format": FORMAT, "digests": dict(sorted(digests.items()))}))


def was_written(path: Path, digest: str) -> bool:
    """Whether this is what we last wrote as a single file at this real path."""
    return bool(_execute("SELECT 1 FROM written WHERE path = ? AND digest = ?", path, digest))


def note_written(path: Path, digest: str) -> None:
    _execute("REPLACE INTO written VALUES (?, ?)", path, digest)


def _execute(statement: str, path: Path, digest: str) -> list[object]:
    with contextlib.suppress(OSError, sqlite3.Error):
        file = platformdirs.user_state_path("autorig", appauthor=False, ensure_exists=True) / f"written-{FORMAT}.sqlite"
        with contextlib.closing(sqlite3.connect(file)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS written (path BLOB PRIMARY KEY, digest TEXT)")
            return database.execute(statement, (os.fsencode(os.path.normcase(path)), digest)).fetchall()
    return []
