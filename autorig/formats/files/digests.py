"""Tells files apart by their content."""

import hashlib
import os
from pathlib import Path


def shortened(sha256: str) -> str:
    """A SHA-256 in hexadecimal, as `file_digest` gives it."""
    return sha256[:24]


def file_digest(path: Path) -> str:
    """Empty if the file cannot be read."""
    try:
        with path.open("rb") as file:
            return shortened(hashlib.file_digest(file, "sha256").hexdigest())
    except OSError:
        return ""


def has_digest(path: Path, sha256: str) -> bool:
    """Whether this is a plain file with that content."""
    return bool(sha256) and os.path.isfile(path) and file_digest(path) == shortened(sha256)  # noqa: PTH113 - never raises
