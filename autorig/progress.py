"""How far a long job has come, for whoever is watching."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

_Item = TypeVar("_Item")
Watcher = Callable[[str, float], None]  # the step's name, and its share that is done
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher | None) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def counted(step: str, items: Iterable[_Item], count: int) -> Iterator[_Item]:
    """The items, of which there are `count`."""
    watcher = _watcher.get()
    for done, item in enumerate(items):
        if watcher:
            watcher(step, done / count)
        yield item
