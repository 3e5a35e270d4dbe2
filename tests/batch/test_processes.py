"""The real command, with real workers that crash, hang and are killed."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

import autorig
from autorig.batch import machine, pool, process
from autorig.batch.run import run_batch
from autorig.errors import AutorigError
from tests.batch import libraries
from tests.batch.libraries import add_head, finish, is_gone, summary, wait_for, wait_until_fitting, workers_of

posix = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals and limits")


@contextmanager
def running(*arguments, **options):
    with libraries.start(*arguments, **options) as batch:
        try:
            yield batch
        finally:
            batch.kill()


def read_until(batch, text):
    assert any(text in line for line in batch.stderr)


@pytest.fixture
def heads(tmp_path):
    """A broken file, which shows when a worker is warm, and then a head."""
    add_head(tmp_path / "heads/b.obj")
    (tmp_path / "heads/a.obj").write_text("not a mesh")
    return tmp_path / "heads"


@posix
def test_killed_workers_and_a_killed_parent_lose_only_the_head_in_hand(heads, tmp_path):
    add_head(heads / "c/=1+1.obj", 1)
    out = heads / "rigs"
    call = (heads, "-o", out, "--jobs", 1, "--mesh", "template")
    with running(*call) as batch:
        read_until(batch, "a.obj: failed")
        (worker,) = workers_of(batch)
        assert worker.environ()["OPENBLAS_NUM_THREADS"] == "1"
        wait_until_fitting(worker)
        worker.kill()
        read_until(batch, "b.obj: failed: the worker process was killed")
        second = finish(libraries.start(*call))
        assert second.returncode == 2 and "another `autorig batch`" in second.stderr
        first = finish(batch)
    assert first.returncode == 1 and "2 failed" in first.stdout and f"autorig gui {out}" in first.stdout
    assert summary(out)["c/=1+1.obj"]["rig"] == "c/=1+1" and not (out / "b").exists()
    made = (out / "c/=1+1/rig.json").stat().st_mtime_ns

    with running(*call) as batch:
        wait_for(lambda: any(out.glob(".autorig-batch/partial/*/new/head.obj")))
        (worker,) = workers_of(batch)
        batch.kill()
        wait_for(lambda: is_gone(worker), 10)
    assert not (out / "b").exists()

    assert "Rigging: 1 to do" in finish(libraries.start(*call)).stderr
    autorig.load(out / "b")
    assert (out / "c/=1+1/rig.json").stat().st_mtime_ns == made
    assert not any(out.glob(".autorig-batch/partial/*")) and len(summary(out)) == 3

    command = [sys.executable, "-X", "importtime", "-m", "autorig", "batch", *map(str, call)]
    repeat = subprocess.run(command, capture_output=True, text=True, cwd=libraries.CHECKOUT)
    assert "(3 already done)" in repeat.stdout and "numpy" not in repeat.stderr and "sklearn" not in repeat.stderr


@posix
def test_ctrl_c_ends_the_run_and_its_bar_cleanly(heads, tmp_path):
    import pty

    screen, terminal = pty.openpty()
    options = {"stderr": terminal, "start_new_session": True, "env": os.environ | {"TERM": "xterm", "COLUMNS": "100"}}
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with running(heads, "-o", tmp_path / "out", "--jobs", 1, **options) as batch:
        os.close(terminal)
        shown = b""
        while b"1 failed" not in shown:
            shown += os.read(screen, 4096)
        (worker,) = workers_of(batch)
        os.killpg(batch.pid, signal.SIGINT)
        while b"what is left" not in shown:
            shown += os.read(screen, 4096)
        assert finish(batch).returncode == 1
    os.close(screen)
    assert b"1/2" in shown and b"Traceback" not in shown and is_gone(worker)
    assert list(summary(tmp_path / "out")) == ["a.obj"] and not (tmp_path / "out/b").exists()


@posix
def test_a_rig_that_cannot_be_written_is_absent_and_tried_again(heads, tmp_path):
    import resource

    call = (heads, "-o", tmp_path / "out", "--jobs", 1)
    limited = libraries.start(*call, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, 10**5)))
    assert "cannot be written (File too large)" in finish(limited).stdout
    assert not (tmp_path / "out/b").exists()
    with running(*call) as batch:
        read_until(batch, "Rigging: 1 to do")


STAND_IN = """
import faulthandler, os, sys, time, types
import autorig.batch
from dataclasses import replace
from autorig.batch.task import Outcome
from autorig.batch.worker import main

def do(task):
    print("a library's chatter")
    if "crash" in task.head:
        faulthandler._sigsegv()
    time.sleep(1000 if "hang" in task.head else 0.5 if "slow" in task.head else 0)
    figures = {"worker": os.getpid()}
    return Outcome(record=replace(task.blank_record(), reasons=["answered"], figures=figures))

autorig.batch.one_head = types.SimpleNamespace(prepare=lambda settings: None, do=do)
main()
"""


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Runs the real worker program, whose heads do what their names say."""
    monkeypatch.setattr(process, "COMMAND", (sys.executable, "-c", STAND_IN))

    def run(*names, **options):
        (tmp_path / "heads").mkdir(exist_ok=True)
        for name in names:
            (tmp_path / f"heads/{name}.obj").touch()
        result = run_batch(tmp_path / "heads", tmp_path / "out", **options)
        return {entry.input.stem: entry for entry in result.entries}, result.fitted

    return run


def test_a_crash_and_a_hang_each_fail_alone(stand_in):
    entries, _ = stand_in("a", "b", "crash", "d", "hang", "z", jobs=1, timeout=1)
    assert "crashed" in entries["crash"].reasons[0] and "timed out after 1 s" in entries["hang"].reasons[0]
    a, b, d, z = (entries[name].figures["worker"] for name in "abdz")
    assert a == b and len({b, d, z}) == 3
    assert stand_in(jobs=1, timeout=1)[1] == 1
    assert stand_in(jobs=2, timeout=0.5)[1] == 2


def test_a_worker_that_has_grown_is_replaced(stand_in, monkeypatch):
    monkeypatch.setattr(process, "_GROWN", 1)
    entries, _ = stand_in("a", "b", jobs=1)
    assert entries["a"].figures["worker"] != entries["b"].figures["worker"]


@pytest.mark.parametrize(("room", "workers"), [(0.5, 1), (2.5, 2), (9, 3)])
def test_as_many_work_as_cores_and_memory_allow(stand_in, monkeypatch, room, workers):
    monkeypatch.setattr(pool, "usable_cores", lambda: 3)
    monkeypatch.setattr(pool, "usable_memory", lambda: room * machine.memory_for("a.obj", 0))
    entries, _ = stand_in(*(f"{'slow' if workers > 1 else ''}{number}" for number in range(4)))
    assert len({entry.figures["worker"] for entry in entries.values()}) == workers


def test_a_worker_that_cannot_start_ends_the_run(stand_in, monkeypatch):
    monkeypatch.setattr(process, "COMMAND", (sys.executable, "-c", "import no_such_library"))
    with pytest.raises(AutorigError, match=r"could not be started.*no_such_library"):
        stand_in("a")


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/job/step", {"job/cpu.max": "100000 100000", "job/step/cpu.max": "max 100000", "job/memory.max": "1000"}),
        (
            "3:cpu,cpuacct:/\n2:memory:/job",
            {
                "cpu,cpuacct/cpu.cfs_quota_us": "50000",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
                "memory/job/memory.limit_in_bytes": "1500",
                "memory/job/memory.stat": "cache 900\ntotal_rss 500",
            },
        ),
    ],
)
def test_a_containers_limits_are_heeded(tmp_path, monkeypatch, membership, files):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    assert (machine.usable_cores(), machine.usable_memory()) == (1, 850)
