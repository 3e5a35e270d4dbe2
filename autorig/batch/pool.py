"""Workers on this machine."""

import queue
import threading
from collections.abc import Iterable, Iterator
from typing import Protocol

from autorig.batch.machine import usable_cores, usable_memory
from autorig.batch.process import Worker
from autorig.batch.task import Outcome, Task


class Pool(Protocol):
    def outcomes(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Outcome]]:
        """In the order in which they finish. Tasks are drawn only as they are needed."""

    def close(self) -> None:
        """End at once, whatever is under way."""


class LocalPool:
    """At most `jobs` heads at a time, and only as many as fit in memory together. Workers start when first needed."""

    def __init__(self, jobs: int | None) -> None:
        self._jobs, self._memory = jobs or usable_cores(), usable_memory()
        self._waiting: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
        self._finished: queue.SimpleQueue[tuple[Task, Outcome]] = queue.SimpleQueue()
        self._workers: dict[threading.Thread, Worker] = {}

    def outcomes(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Outcome]]:
        running: dict[str, int] = {}
        for task in tasks:
            while running and (len(running) >= self._jobs or sum(running.values()) + task.memory > self._memory):
                yield self._next(running)
            running[task.head] = task.memory
            if len(self._workers) < len(running):
                worker = Worker()
                thread = threading.Thread(target=self._serve, args=(worker,), daemon=True)
                thread.start()
                self._workers[thread] = worker
            self._waiting.put(task)
        while running:
            yield self._next(running)

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()
            self._waiting.put(None)
        for thread in self._workers:
            thread.join()

    def _next(self, running: dict[str, int]) -> tuple[Task, Outcome]:
        while True:
            try:
                task, outcome = self._finished.get(timeout=0.2)  # on Windows, Ctrl-C does not end an endless wait
            except queue.Empty:
                continue
            del running[task.head]
            return task, outcome

    def _serve(self, worker: Worker) -> None:
        while task := self._waiting.get():
            try:
                outcome = worker.run(task)
            except Exception as error:  # or the run would wait for ever
                outcome = Outcome(fatal=f"unexpected {type(error).__name__}: {error}. Please report it.")
            self._finished.put((task, outcome))
        worker.release()
