"""Hands heads to workers as there is room for them."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

from autorig.batch.machine import usable_cores, usable_memory
from autorig.batch.process import Worker
from autorig.batch.task import Outcome, Task

_GLANCE = 0.5  # seconds that a wait lasts at most: on Windows, Ctrl-C does not end an endless one


class Pool(ABC):
    def outcomes(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Outcome]]:
        """In the order in which they finish. Tasks are drawn only as they are needed."""
        running: dict[Future[Any], Task] = {}
        for task in tasks:
            while running and not self._has_room([*running.values(), task]):
                yield from self._finished(running)
            running[self._start(task)] = task
        while running:
            yield from self._finished(running)

    @abstractmethod
    def close(self) -> None:
        """End at once, whatever is under way."""

    @abstractmethod
    def _has_room(self, tasks: Collection[Task]) -> bool: ...

    @abstractmethod
    def _start(self, task: Task) -> Future[Any]: ...

    def _outcome(self, future: Future[Any]) -> Outcome:
        outcome: Outcome = future.result()
        return outcome

    def _finished(self, running: dict[Future[Any], Task]) -> Iterator[tuple[Task, Outcome]]:
        """Those that finish within a glance, which are taken out of `running`."""
        for future in wait(running, _GLANCE, FIRST_COMPLETED).done:
            yield running.pop(future), self._outcome(future)


class LocalPool(Pool):
    """At most `jobs` heads at a time, and only as many as fit in memory together. Workers start when first needed."""

    def __init__(self, jobs: int | None) -> None:
        self._jobs, self._memory = jobs or usable_cores(), usable_memory()
        self._threads = ThreadPoolExecutor(self._jobs)
        self._workers: list[Worker] = []
        self._idle: list[Worker] = []

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        self._threads.shutdown()
        for worker in self._workers:
            worker.release()

    def _has_room(self, tasks: Collection[Task]) -> bool:
        return len(tasks) <= self._jobs and sum(task.memory for task in tasks) <= self._memory

    def _start(self, task: Task) -> Future[Outcome]:
        if not self._idle:
            self._workers.append(worker := Worker())
            self._idle.append(worker)
        return self._threads.submit(self._run, self._idle.pop(), task)

    def _run(self, worker: Worker, task: Task) -> Outcome:
        try:
            return worker.run(task)
        finally:
            self._idle.append(worker)
