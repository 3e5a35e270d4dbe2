"""The worker program. It reads a task a line, and answers each with an empty line as it starts and an outcome."""

import contextlib
import ctypes
import os
import queue
import signal
import sys
import threading
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from autorig.batch.task import Outcome, Task, from_line, to_line
from autorig.cores import tune_process, use_one_core
from autorig.errors import AutorigError, InputError

_IDLE = 60  # seconds after which it leaves, so that none stays behind on a cluster
_PR_SET_PDEATHSIG = 1


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    _defer_to_parent()
    tune_process()
    use_one_core()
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


def _defer_to_parent() -> None:
    """On Linux, die with the parent even inside compiled code, and go before it when memory runs out."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError, AttributeError):
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
            Path("/proc/self/oom_score_adj").write_text("800")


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
