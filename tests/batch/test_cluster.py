"""A real Dask scheduler and two worker processes, on loopback."""

import importlib.util
import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import psutil
import pytest

import autorig
from autorig.batch import cluster as cluster_module
from autorig.batch.cluster import ClusterPool
from autorig.batch.run import run_batch
from autorig.errors import AutorigError, InputError
from tests.batch.libraries import CHECKOUT, add_head, finish, is_gone, start, summary, wait_for, workers_of
from tests.consumers.needs import need


@pytest.fixture
def cluster(tmp_path):
    need(importlib.util.find_spec("distributed"), "the `cluster` extra")
    from distributed import Client

    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common += ["--scheduler-file", str(tmp_path / "scheduler.json")]
    environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(tmp_path)}
    with ExitStack() as cleanup:

        def dask(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *common]
            process = cleanup.enter_context(subprocess.Popen(command, cwd=CHECKOUT, env=environment))
            cleanup.callback(process.kill)
            return process

        def address():
            with suppress(OSError, ValueError):
                return json.loads((tmp_path / "scheduler.json").read_text())["address"]

        scheduler = dask("scheduler", "--port", "0")
        workers = [dask("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with Client(wait_for(address)) as client:
            client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address(), scheduler=scheduler, workers=workers)


def children(cluster):
    """The fitting process of each Dask worker, once both have one."""
    return wait_for(lambda: all(found := list(map(workers_of, cluster.workers))) and [own[0] for own in found])


@pytest.mark.slow
def test_a_cluster_does_the_job_though_one_of_its_workers_is_killed(cluster, tmp_path):
    heads, out = tmp_path / "heads", tmp_path / "out"
    for variant, name in enumerate(("a", "deep/b")):
        add_head(heads / f"{name}.obj", variant)
    (heads / "z.obj").write_text("not a mesh")
    call = (heads, "-o", out, "--scheduler", cluster.address, "--export", "fdp")
    batch = start(*call)
    orphan, _ = children(cluster)
    assert not workers_of(batch)
    cluster.workers[0].kill()
    result = finish(batch)
    assert result.returncode == 1 and "1 failed" in result.stdout and "Traceback" not in result.stderr
    assert is_gone(orphan) and "not a mesh" in summary(out)["z.obj"]["reasons"][0]
    a, b = autorig.load(out / "a"), autorig.load(out / "deep/b")
    assert a.points["2.1"] == b.points["2.1"] and (out / "deep/b/head.fdp").is_file()
    assert "(3 already done)" in finish(start(*call)).stdout

    add_head(heads / "c.obj", 2)
    assert "c.obj: failed: timed out" in finish(start(*call, "--timeout", 0.05)).stdout
    assert not is_gone(psutil.Process(cluster.workers[1].pid))


@pytest.mark.slow
def test_a_scheduler_that_dies_ends_the_run_with_a_message(cluster, tmp_path):
    for name in "ab":
        add_head(tmp_path / f"heads/{name}.obj")
    batch = start(tmp_path / "heads", "-o", tmp_path / "out", "--scheduler", cluster.address)
    children(cluster)
    cluster.scheduler.kill()
    result = finish(batch)
    assert result.returncode == 1 and "the cluster failed" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("workers", [0, 1])
def test_a_scheduler_that_has_or_is_left_with_no_workers_is_given_up(tmp_path, monkeypatch, workers):
    need(importlib.util.find_spec("distributed"), "the `cluster` extra")
    from distributed import LocalCluster

    monkeypatch.setattr(cluster_module, "_WORKER_TIME", 1)
    add_head(tmp_path / "heads/a.obj")
    place = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path / "dask"}
    with LocalCluster(n_workers=workers, threads_per_worker=1, processes=False, protocol="tcp", **place) as own:
        stages = []

        def lose_workers(progress):
            stages.append((progress.stage, progress.total))
            for worker in own.workers.values():
                own.sync(worker.close)

        with pytest.raises(AutorigError, match=r"no workers.*dask worker"):
            run_batch(tmp_path / "heads", tmp_path / "out", scheduler=own.scheduler_address, progress=lose_workers)
    assert stages == [("Rigging", 1), ("Waiting for a Dask worker", 1)]


@pytest.mark.slow
def test_an_address_without_a_scheduler_is_a_wrong_call(tmp_path, monkeypatch):
    need(importlib.util.find_spec("distributed"), "the `cluster` extra")
    monkeypatch.setattr(cluster_module, "_CONNECT_TIME", 1)
    add_head(tmp_path / "heads/a.obj")
    with socket.socket() as silent, pytest.raises(InputError, match="no Dask scheduler"):
        silent.bind(("127.0.0.1", 0))
        run_batch(tmp_path / "heads", tmp_path / "out", scheduler=f"127.0.0.1:{silent.getsockname()[1]}")


def test_a_dashboards_address_is_refused_before_any_connection():
    with pytest.raises(InputError, match="not a Dask scheduler's address"):
        ClusterPool("http://", None, print)


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    add_head(tmp_path / "heads/a.obj")
    with pytest.raises(AutorigError, match=r"\[cluster\]"):
        run_batch(tmp_path / "heads", tmp_path / "out", scheduler="inproc://unused")
