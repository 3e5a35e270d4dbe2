"""One warm worker process, as its parent sees it. It is replaced when it dies, overruns or has grown.

Pools built on multiprocessing will not do: they run the caller's script again in each worker, and break when an idle
worker is killed.
"""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
from typing import IO

from autorig.batch.task import Outcome, Task, from_line, to_line

COMMAND = (sys.executable, "-P", "-m", "autorig.batch.worker")
_THREAD_COUNTS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "VECLIB_MAXIMUM", "NUMEXPR_NUM")
_START_ATTEMPTS, _START_TIME = 3, 300  # and seconds, which a crowded network drive may need
_GROWN = 700 * 1024**2  # bytes held between heads


class Worker:
    """One thread at a time calls `run`, and must outlive the process. `close` may be called from any."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._errors: IO[bytes] | None = None
        self._closed = False
        self._starting = threading.Lock()

    def run(self, task: Task) -> Outcome:
        """The head's time starts when the worker is ready. One that dies before that costs the head nothing."""
        fault = ""
        for _ in range(_START_ATTEMPTS):
            try:
                process = self._started()
            except OSError as error:
                fault = str(error)
                continue
            assert process.stdin is not None
            with contextlib.suppress(OSError):
                process.stdin.write(f"{to_line(task)}\n".encode())
                process.stdin.flush()
            if _line(process, _START_TIME)[0]:
                return self._outcome(process, task.settings.timeout)
            fault = self._retire()
        return Outcome(fatal=f"a worker process could not be started: {fault}. Check the installation and the memory.")

    def close(self) -> None:
        with self._starting:
            self._closed = True
            if process := self._process:
                process.kill()

    def release(self) -> None:
        """Free what is left after `close`, once `run` has returned."""
        if self._process:
            self._retire()

    def _started(self) -> "subprocess.Popen[bytes]":
        with self._starting:
            if self._closed:
                raise OSError("the run is over")
            if self._process is None:
                environment = os.environ | {f"{name}_THREADS": "1" for name in _THREAD_COUNTS}
                environment |= {"PXR_WORK_THREAD_LIMIT": "1", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
                with contextlib.suppress(OSError):
                    self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the process
                self._process = subprocess.Popen(
                    COMMAND,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._errors or subprocess.DEVNULL,
                    env=environment,
                )
            return self._process

    def _outcome(self, process: "subprocess.Popen[bytes]", timeout: float) -> Outcome:
        line, overran = _line(process, timeout)
        if line:
            outcome = from_line(line, Outcome)
            if outcome.memory > _GROWN or outcome.lost:
                self._retire()
            return outcome
        fault = self._retire()
        if overran:
            return Outcome(lost=f"timed out after {timeout:g} s. Give a longer --timeout.", timed_out=True)
        return Outcome(lost=f"the worker process {fault}. Run the batch again to retry.")

    def _retire(self) -> str:
        """End the process, and say how it had ended."""
        process, errors = self._process, self._errors
        assert process is not None and process.stdin is not None and process.stdout is not None
        with contextlib.suppress(OSError):
            process.stdin.close()
        try:
            process.wait(2)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        process.stdout.close()
        self._process = self._errors = None
        last_words = ""
        if errors:
            with errors:
                errors.seek(max(errors.seek(0, os.SEEK_END) - 300, 0))
                last_words = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        return _ending(process.returncode, last_words)


def _line(process: "subprocess.Popen[bytes]", limit: float) -> tuple[bytes, bool]:
    """The next whole line, or none if the process dies; and whether it was killed for taking `limit` seconds."""
    overran = threading.Event()

    def stop() -> None:
        overran.set()
        process.kill()

    assert process.stdout is not None
    timer = threading.Timer(min(limit, threading.TIMEOUT_MAX), stop)
    timer.daemon = True
    timer.start()
    line = process.stdout.readline()
    timer.cancel()
    return line if line.endswith(b"\n") else b"", overran.is_set()


def _ending(code: int, last_words: str) -> str:
    name = {-member.value: member.name for member in signal.Signals}.get(code)
    if name in ("SIGKILL", "SIGTERM"):
        return f"was killed ({name}{', as when memory runs out' if name == 'SIGKILL' else ''})"
    how = name or f"exit status {code if code < 256 else hex(code)}"
    return f"crashed ({how}{': ' if last_words and code == 1 else ''}{last_words if code == 1 else ''})"
