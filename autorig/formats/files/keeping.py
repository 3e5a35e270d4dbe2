"""Moves a person's file out of the way, and tells them."""

import contextlib
import os
import warnings
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from itertools import count
from pathlib import Path

from autorig.formats.files.staging import rename

_KEPT = "kept-"  # in front, so that the ending still opens the file and HEAD.landmarks.* does not find it
_listener: ContextVar[Callable[[str], object]] = ContextVar("listener", default=warnings.warn)


@contextlib.contextmanager
def telling(listener: Callable[[str], object]) -> Iterator[None]:
    """In this block and thread, `listener` hears of each file that is kept, in place of a Python warning."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def keep(file: Path, home: Path) -> str:
    """Give `file` a free name beside `home`, where it belonged. Returns what to `tell`, once the write is done."""
    names = (f"{_KEPT}{f'{number}-' * (number > 1)}{home.name}" for number in count(1))
    name = next(name for name in names if not os.path.lexists(home.with_name(name)))
    rename(file, home.with_name(name))
    return f"{home}: the earlier file may hold your work, so it is kept beside the new one as {name}."


def tell(messages: list[str]) -> None:
    for message in messages:
        _listener.get()(message)


def kept_files(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.glob(f"{_KEPT}*"))
