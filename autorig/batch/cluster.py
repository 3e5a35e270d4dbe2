"""Workers on a Dask cluster. Each of its threads keeps a worker process, so a bad head never takes a Dask worker."""

import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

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


class ClusterPool:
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
        try:
            if not self._client.nthreads():
                waiting()
            self._client.wait_for_workers(1, timeout=_WORKER_TIME)
        except TimeoutError as error:
            self.close()
            raise AutorigError(f"{address}: the scheduler has no workers. Run `dask worker {address}`.") from error

    def outcomes(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Outcome]]:
        try:
            yield from self._outcomes(tasks)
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

    def _outcomes(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Outcome]]:
        running: dict[Any, Task] = {}
        finished = self._dask.as_completed(loop=self._client.loop)
        room = self._room()
        for count, task in enumerate(tasks, 1):
            if count % room == 0:
                room = self._room()
            while len(running) >= room:
                yield self._next(finished, running)
            future = self._client.submit(rig_head, to_line(task), pure=False)
            running[future] = task
            finished.add(future)
        while running:
            yield self._next(finished, running)

    def _room(self) -> int:
        return self._jobs or 2 * max(sum(self._client.nthreads().values()), 1)

    def _next(self, finished: Any, running: dict[Any, Task]) -> tuple[Task, Outcome]:
        future = next(finished)
        task = running.pop(future)
        try:
            return task, from_line(future.result(), Outcome)
        except self._dask.KilledWorker:
            return task, Outcome(lost="each Dask worker that took this head died. Give the workers more memory.")
