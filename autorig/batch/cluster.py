"""Workers on a Dask cluster. Each of its threads keeps a worker process, so a bad head never takes a Dask worker."""

import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future

from autorig.batch.pool import Pool
from autorig.batch.process import Worker
from autorig.batch.task import Outcome, Task, from_line, to_line
from autorig.errors import AutorigError, InputError
from autorig.extras import require

_CONNECT_TIME, _WORKER_TIME = 10, 120  # seconds
_this_thread = threading.local()


def rig_head(task: str) -> str:
    """Runs on the cluster, from JSON to JSON."""
    if not hasattr(_this_thread, "worker"):
        _this_thread.worker = Worker()
    worker: Worker = _this_thread.worker
    return to_line(worker.run(from_line(task, Task)))


class ClusterPool(Pool):
    """At most `jobs` heads at a time; by default, enough to keep the cluster busy as it grows."""

    def __init__(self, address: str, jobs: int | None, waiting: Callable[[], None]) -> None:
        if "://" in address and not address.startswith(("tcp://", "tls://", "ws://", "wss://", "ucx://", "inproc://")):
            raise InputError(f"{address}: this is not a Dask scheduler's address. Give it as tcp://HOST:PORT.")
        self._dask, self._address, self._jobs = require("distributed", "cluster"), address, jobs
        try:
            self._client = self._dask.Client(address, timeout=_CONNECT_TIME, set_as_default=False)
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            raise InputError(
                f"{address}: no Dask scheduler answers there. Start one, and give its address as tcp://HOST:PORT."
            ) from error
        self._waiting = waiting
        self._threads = 0  # that the cluster had when it was last asked
        self._deadline: float | None = None  # by which a worker must have come

    def outcomes(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Outcome]]:
        try:
            yield from super().outcomes(tasks)
        except AutorigError:
            raise
        except Exception as error:
            first_line = str(error).partition("\n")[0]
            raise AutorigError(
                f"{self._address}: the cluster failed ({type(error).__name__}: {first_line}).\n"
                "Check that it is up, with this autorig on the scheduler and every worker, and run this again."
            ) from error

    def close(self) -> None:
        self._client.close()

    def _has_room(self, tasks: Collection[Task]) -> bool:
        return len(tasks) <= (self._jobs or 2 * self._threads)

    def _start(self, task: Task) -> Future[str]:
        future: Future[str] = self._client.get_executor(pure=False).submit(rig_head, to_line(task))
        return future

    def _outcome(self, future: Future[str]) -> Outcome:
        try:
            return from_line(future.result(), Outcome)
        except self._dask.KilledWorker:
            return Outcome(lost="each Dask worker that took this head died. Give the workers more memory.")

    def _finished(self, running: dict[Future[str], Task]) -> Iterator[tuple[Task, Outcome]]:
        """Gives up on a cluster that has been without workers for too long, from the start or since it lost them."""
        yield from super()._finished(running)
        self._threads = sum(self._client.nthreads().values())
        if self._threads or not running:
            self._deadline = None
        elif self._deadline is None:
            self._deadline = time.monotonic() + _WORKER_TIME
            self._waiting()
        elif time.monotonic() > self._deadline:
            raise AutorigError(
                f"{self._address}: the scheduler has had no workers for {_WORKER_TIME} s. "
                f"Run `dask worker {self._address}`, and then this again."
            )
