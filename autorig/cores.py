"""Shares work between the machine's cores. Results never depend on how it was shared.

numpy, scipy and LiteRT let go of the interpreter in their long calls, so threads gain about a third. In steps of
many short calls, such as making the shapes, they gain nothing. Forked processes gain a whole core each, but only a
program of our own may fork, and only on Linux.
"""

import contextlib
import ctypes
import gc
import os
import pickle
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from functools import partial
from importlib.util import LazyLoader, find_spec, module_from_spec
from itertools import islice
from pathlib import Path
from typing import Any, Generic, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_Other = TypeVar("_Other")
# Freed arrays stay in one heap for the next ones. Getting their pages from the system anew takes a fifth of a fit.
_GLIBC = {-1: 256 << 20, -4: 0, -8: 1}  # M_TRIM_THRESHOLD, M_MMAP_MAX and M_ARENA_MAX
_MOST = 4  # beyond this, threads only wait for the interpreter
_COUNT = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, _MOST)
_CAN_FORK = sys.platform == "linux" and _COUNT > 1
_PR_SET_PDEATHSIG = 1
_forks = False
_partners: list[Executor] | None = None  # None outside a partnership
_orders: dict[bytes, Future[Any]] = {}  # what the partner has been asked for
_inherited: Callable[[Any], Any]  # in a forked process: its work
_helpers = ThreadPoolExecutor(_COUNT - 1, "autorig-core") if _COUNT > 1 else None


def tune_process() -> None:
    """For our own programs, before they import numpy. A library must leave these settings to its host."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting threads takes longer than they would save
    gc.set_threshold(50_000)  # our objects are few and large; at the default, imports are scanned again and again
    if sys.platform == "linux" and (setting := getattr(ctypes.CDLL(None), "mallopt", None)):
        for key, value in _GLIBC.items():
            setting(key, value)


def tune_short_command() -> None:
    """Before it imports scipy, which would load numpy's Fortran and test tools unasked."""
    gc.set_threshold(1_000_000)  # it ends before cycles could pile up
    import numpy as np

    for name in ("numpy.f2py", "numpy.testing"):
        if name not in sys.modules and (spec := find_spec(name)) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            sys.modules[name] = module = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(np, name.removeprefix("numpy."), module)


def allow_forks() -> None:
    """For a command without a window or a server."""
    global _forks
    _forks = _CAN_FORK


def become_worker() -> None:
    """For a process that is one of several. It keeps to one core, and leaves Ctrl-C to its parent.

    On Linux it dies with the parent even inside compiled code, and goes before it when memory runs out.
    """
    global _helpers, _forks, _partners
    _helpers, _forks, _partners = None, False, None
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        with contextlib.suppress(OSError, AttributeError):
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
            Path("/proc/self/oom_score_adj").write_text("800")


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


def streamed_apart(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """`streamed`, in forked processes where that is allowed. Items and results are pickled, and side effects lost."""
    if not _forks:
        yield from streamed(work, items)
        return
    pool, waiting = _forked(_COUNT, work), deque[Future[_Result]]()
    try:
        for item in items:
            waiting.append(pool.submit(_do_inherited, item))
            if len(waiting) > 4 * _COUNT:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    except BrokenExecutor as error:
        raise MemoryError("the system stopped a helper process") from error
    finally:
        pool.shutdown(cancel_futures=True)


@contextlib.contextmanager
def partnership() -> Iterator[None]:
    """For a command without a window or a server: within this, it may `start_partner`."""
    global _partners
    _partners = [] if _CAN_FORK else None
    try:
        yield
    except BaseException:
        from multiprocessing import active_children

        for child in active_children() if _partners else ():
            child.kill()  # its work may last for seconds
        raise
    finally:
        started, _partners = _partners or [], None
        _orders.clear()
        for partner in started:
            partner.shutdown(cancel_futures=True)


def may_start_partner() -> bool:
    return _partners is not None


def start_partner(work: Callable[[], _Result]) -> Future[_Result] | None:
    """Fork a process, if that is allowed, which does this work and then stays for `apart`. The result is pickled.

    Start it early: after a fork, each page that either process writes to is copied, and by then they are few.
    """
    if _partners is not None:
        with contextlib.suppress(OSError, NotImplementedError):  # the system has no process or semaphore to spare
            partner = _forked(1, partial(_with_helpers, work))
            first: Future[_Result] = partner.submit(_do_inherited, None)
            _partners.append(partner)
            return first
    return None


def _with_helpers(work: Callable[[], _Result], _: None) -> _Result:
    """A partner's first work is what its parent waits for, so it may use every core. Later they work side by side."""
    global _helpers
    try:
        with ThreadPoolExecutor(_COUNT - 1, "autorig-core") as _helpers:
            return work()
    finally:
        _helpers = None


def apart(work: Callable[[_Item], _Result], item: _Item) -> _Result:
    """work(item), in the partner if there is one and it lives. All three are pickled, and side effects lost."""
    if started := ahead(work, item):
        with contextlib.suppress(BrokenExecutor):
            return started.result()
    return work(item)


def ahead(work: Callable[[_Item], _Result], item: _Item) -> Future[_Result] | None:
    """Start what `apart` will probably be asked for. The result serves only an item that pickles to the same bytes."""
    if _partners:
        order = pickle.dumps((work, item), pickle.HIGHEST_PROTOCOL)
        with contextlib.suppress(BrokenExecutor):
            if order not in _orders:
                _orders[order] = _partners[-1].submit(_do_pickled, order)
            return _orders[order]
    return None


def has_partner() -> bool:
    return bool(_partners)


def _do_pickled(order: bytes) -> Any:
    work, item = pickle.loads(order)
    return work(item)


def _forked(count: int, work: Callable[[Any], Any]) -> Executor:
    """Processes for `_do_inherited`. The threads first finish and end, so that a fork inherits no lock that is held."""
    from concurrent.futures.process import ProcessPoolExecutor
    from multiprocessing import get_context

    global _helpers
    if _helpers:
        _helpers.shutdown()
        _helpers = ThreadPoolExecutor(_COUNT - 1, "autorig-core")
    return ProcessPoolExecutor(count, get_context("fork"), _inherit, (work,))


def _inherit(work: Callable[[Any], Any]) -> None:
    global _inherited
    become_worker()
    _inherited = work


def _do_inherited(item: object) -> Any:
    return _inherited(item)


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
