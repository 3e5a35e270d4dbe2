"""Small libraries of heads, and the command as a user runs it."""

import json
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import psutil

from autorig.formats.batch.state import Index, Record, State, claimed
from autorig.formats.meshes.obj.writer import write_obj
from autorig.synthetic import scan_like_head

CHECKOUT = Path(__file__).parents[2]


@cache
def base_head():
    return scan_like_head(1, triangles=6000, coloured=False, posed=False)


def add_head(path, variant=0):
    """A character on the one base mesh, with five clicks beside it."""
    random = np.random.default_rng(variant)
    stretch, waves = random.uniform(0.95, 1.05, 3), random.normal(0, 0.2, (3, 3))

    def bent(positions):
        return positions * stretch + 0.2 * np.sin(positions @ waves)

    path.parent.mkdir(parents=True, exist_ok=True)
    write_obj(base_head().mesh.moved(bent(base_head().mesh.vertices)), path)
    clicks = {name: bent(np.array(position)).tolist() for name, position in base_head().clicks(0.1, variant).items()}
    path.with_suffix(".landmarks.json").write_text(json.dumps(clicks))
    return path


def edit_json(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def summary(out):
    return {row["input"]: row for row in json.loads((out / "summary.json").read_bytes())}


def stored_batch(out, records):
    """An output that has these records, and no rigs."""
    with claimed(out):
        names = {record.input: record.input.removesuffix(".obj") for record in records}
        State(out).save_index(Index(folder=str(out.parent / "heads"), heads=list(names), names=names))
        for record in records:
            State(out).save_record(record)
    return out


def record(name, status="ok", *reasons, **figures):
    return Record(input=name, status=status, reasons=reasons, figures=figures, fit="first")


def start(*arguments, **options):
    command = [sys.executable, "-m", "autorig", "batch", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, cwd=CHECKOUT, **pipes | options)


def finish(process):
    try:
        output, errors = process.communicate(timeout=300)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def workers_of(process):
    return psutil.Process(process.pid).children(recursive=True)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_until_fitting(worker):
    """Until it has worked a while longer, from a moment when it was given a head."""
    before = worker.cpu_times().user
    wait_for(lambda: worker.cpu_times().user > before + 0.1)
