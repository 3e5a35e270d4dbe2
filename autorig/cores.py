"""Shares work between the machine's cores. Results never depend on how it was shared.

numpy, scipy and LiteRT let go of the interpreter in their long calls, so threads suffice.
"""

import ctypes
import gc
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from itertools import islice
from typing import Generic, TypeVar

_Item, _Result, _Other = TypeVar("_Item"), TypeVar("_Result"), TypeVar("_Other")
# Freed arrays stay in the heap for the next ones. Getting their pages from the system anew takes a fifth of a fit.
_GLIBC = {-1: 256 << 20, -3: 32 << 20}  # M_TRIM_THRESHOLD and M_MMAP_THRESHOLD
_MOST = 4  # beyond this, threads only wait for the interpreter
_COUNT = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, _MOST)
_helpers = ThreadPoolExecutor(_COUNT - 1, "autorig-core") if _COUNT > 1 else None


def tune_process() -> None:
    """For our own programs, before they import numpy. A library must leave these settings to its host."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting threads takes longer than they would save
    gc.set_threshold(50_000)  # our objects are few and large; at the default, imports are scanned again and again
    if sys.platform == "linux" and (setting := getattr(ctypes.CDLL(None), "mallopt", None)):
        for key, value in _GLIBC.items():
            setting(key, value)


def use_one_core() -> None:
    """For a process that is one of several."""
    global _helpers
    _helpers = None


class Offer(Generic[_Result]):
    """Work that a free core takes up. If none has by the time that it is needed, its owner does it, so offers nest."""

    def __init__(self, work: Callable[[], _Result]) -> None:
        self._work = work
        self._future: Future[_Result] = _helpers.submit(work) if _helpers else Future()

    def take_back(self) -> bool:
        """Do the work here and now, unless it has been started."""
        if not self._future.cancel():
            return False
        self._future = Future()
        try:
            self._future.set_result(self._work())
        except Exception as error:
            self._future.set_exception(error)
        return True

    def result(self) -> _Result:
        self.take_back()
        return self._future.result()

    def done(self) -> bool:
        return self._future.done()

    def drop(self) -> None:
        """Afterwards the work is not running."""
        if not self._future.cancel():
            wait([self._future])


def streamed(
    work: Callable[[_Item], _Result], items: Iterable[_Item], ahead: int | None = 2 * _COUNT
) -> Iterator[_Result]:
    """`map`, with so many items in hand at once. The first error in their order is raised, when no work runs."""
    remaining, offers = iter(items), deque[Offer[_Result]]()
    try:
        while True:
            offers.extend(Offer(partial(work, item)) for item in islice(remaining, ahead and ahead - len(offers)))
            if not offers:
                return
            while not offers[0].done() and any(offer.take_back() for offer in offers):
                pass
            yield offers[0].result()
            offers.popleft()
    finally:
        for offer in reversed(offers):
            offer.drop()


def shared(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """The result for each item. Put the slowest first."""
    return list(streamed(work, items, None))


def both(here: Callable[[], _Result], beside: Callable[[], _Other]) -> tuple[_Result, _Other]:
    """Two results. The first is worked out on the calling thread."""
    offer = Offer(beside)
    try:
        return here(), offer.result()
    finally:
        offer.drop()
