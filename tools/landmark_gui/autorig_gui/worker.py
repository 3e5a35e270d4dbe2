"""Runs slow work on one other thread, in order, and hands the results back to the thread that asks for them."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any, TypeVar

_Result = TypeVar("_Result")
Progress = Callable[[str], None]


class CancelledError(BaseException):
    """Raised in the work at its next step. Not an Exception, so that no handler on the way swallows it."""


@dataclass(eq=False)
class Job:
    step: str
    done: Callable[[Any], None]
    failed: Callable[[Exception], None]
    cancellable: bool
    cancelled: bool = False
    future: Future[Any] = field(init=False)

    def progress(self, step: str) -> None:
        if self.cancelled:
            raise CancelledError
        self.step = step


class Worker:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "autorig")
        self._jobs: deque[Job] = deque()

    @property
    def jobs(self) -> list[Job]:
        """Those whose results are still wanted."""
        return [job for job in self._jobs if not job.cancelled]

    def start(
        self,
        step: str,
        work: Callable[[Progress], _Result],
        done: Callable[[_Result], None],
        failed: Callable[[Exception], None],
        *,
        cancellable: bool = True,
    ) -> Job:
        """`done` or `failed` is called from `poll`, unless the job is cancelled by then."""
        job = Job(step, done, failed, cancellable)

        def run() -> _Result:
            job.progress(step)
            return work(job.progress)

        job.future = self._thread.submit(run)
        self._jobs.append(job)
        return job

    def cancel(self) -> None:
        for job in self._jobs:
            job.cancelled |= job.cancellable

    def poll(self) -> None:
        while self._jobs and self._jobs[0].future.done():
            job = self._jobs.popleft()
            if job.cancelled:
                continue
            if isinstance(error := job.future.exception(), Exception):
                job.failed(error)
            else:
                job.done(job.future.result())

    def finish(self, *, started_too: bool = True) -> None:
        """Block until all wanted work is done and, if asked, any that its results start."""
        while jobs := self.jobs:
            wait([job.future for job in jobs])
            self.poll()
            if not started_too:
                return

    def close(self) -> None:
        self.cancel()
        self._thread.shutdown(wait=False)
