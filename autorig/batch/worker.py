"""The worker program. It reads a task a line, and answers each with an empty line as it starts and an outcome."""

import contextlib
import os
import queue
import threading
from dataclasses import replace
from typing import BinaryIO

from autorig.batch.task import Outcome, Task, from_line, to_line
from autorig.cores import become_worker, tune_process
from autorig.errors import AutorigError, InputError

_IDLE = 60  # seconds after which it leaves, so that none stays behind on a cluster


def main() -> None:
    become_worker()
    tune_process()
    requests, answers = _private_streams()
    tasks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, tasks), daemon=True).start()

    import psutil

    from autorig.batch import one_head

    with contextlib.suppress(queue.Empty, BrokenPipeError):
        while True:
            task = from_line(tasks.get(timeout=_IDLE), Task)
            try:
                one_head.prepare(task.settings)
                outcome = None
            except AutorigError as error:
                outcome = Outcome(fatal=str(error), wrong_call=isinstance(error, InputError))
            _send(answers, "")
            outcome = outcome or one_head.do(task)
            _send(answers, to_line(replace(outcome, memory=psutil.Process().memory_info().rss)))
    os._exit(0)


def _private_streams() -> tuple[BinaryIO, BinaryIO]:
    """Take the pipes away from libraries, which may print. On Windows, some hang if standard input is being read."""
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return streams


def _listen(requests: BinaryIO, tasks: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends, on every system."""
    with contextlib.suppress(OSError):
        for line in requests:
            tasks.put(line)
    os._exit(0)


def _send(answers: BinaryIO, line: str) -> None:
    answers.write(f"{line}\n".encode())
    answers.flush()


if __name__ == "__main__":
    main()
