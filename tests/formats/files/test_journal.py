"""A folder changes as one step, whenever its writer is killed and whoever else is writing."""

import contextlib
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import autorig
from autorig.render import preview
from tests.formats.sample_rig import sample_rig

pytestmark = pytest.mark.filterwarnings("ignore:.*kept beside")

STEPS = ("mkdir", "rename", "replace", "chmod", "unlink", "rmdir")


def visible(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


@contextlib.contextmanager
def copies_at_each_step(watched, store):
    """Yield a list that fills with copies of `watched`, as a kill before each change to the disk would leave it."""
    copies, copying = [], threading.Lock()

    def watching(step):
        def call(*arguments, **options):
            if copying.acquire(blocking=False):
                place = store / str(len(copies))
                copies.append(shutil.copytree(watched, place, ignore=shutil.ignore_patterns(".autorig-lock")))
                copying.release()
            return step(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in STEPS:
            patch.setattr(os, name, watching(getattr(os, name)))
        yield copies


def opened(folder):
    autorig.load(folder)
    return visible(folder)


def test_a_kill_at_any_step_of_a_save_leaves_the_old_rig_or_the_new_one(folder, tmp_path):
    (folder / "head.obj").write_bytes(b"sculpted")
    (folder / "notes.txt").write_bytes(b"mine")
    old = visible(folder)
    with copies_at_each_step(folder.parent, tmp_path / "killed") as copies:
        autorig.save(sample_rig(side=10), folder)
    new = visible(folder)
    halfway = [copy for copy in copies if not (copy / "rig" / "rig.json").exists()]
    for copy in copies:  # another program, which finishes nothing, sees a whole rig or no rig.json
        if copy not in halfway:
            assert visible(copy / "rig").keys() >= old.keys()
            assert any(visible(copy / "rig").items() <= whole.items() for whole in (old, new))

    # The reader that finishes the save may be killed as well.
    with copies_at_each_step(halfway[0], tmp_path / "killed again") as again:
        autorig.load(halfway[0] / "rig")
    outcomes = [opened(copy / "rig") for copy in copies]
    first_new = outcomes.index(new)
    assert first_new > 0 and outcomes == [old] * first_new + [new] * (len(outcomes) - first_new)
    assert len(again) > 10 and all(opened(copy / "rig") == new for copy in again)
    assert {b"sculpted", b"mine", old["tags.json"]} <= set(new.values())


def test_a_kill_at_any_step_of_a_first_save_leaves_nothing_or_the_rig(original, tmp_path):
    (tmp_path / "work").mkdir()
    with copies_at_each_step(tmp_path / "work", tmp_path / "killed") as copies:
        autorig.save(sample_rig(), tmp_path / "work" / "rig")
    made = [copy / "rig" for copy in copies if (copy / "rig").exists()]
    assert 0 < len(made) < len(copies) and all(opened(rig) == visible(original) for rig in made)


KILLED = """
import os, sys, pathlib, numpy, autorig, autorig.render.preview
from tests.formats.sample_rig import sample_rig

def die(event, arguments):
    if event == "os.rename" and pathlib.Path(arguments[1]) == pathlib.Path(sys.argv[1], "rig.npz"):
        os._exit(9)

autorig.render.preview.preview = lambda rig: numpy.zeros((4, 4, 3), numpy.uint8)
sys.addaudithook(die)
autorig.save(sample_rig(side=10), sys.argv[1])
"""


def test_a_writer_that_dies_frees_the_lock_and_edits_made_since_are_kept(folder):
    (folder / "tags.json").write_text('{"points": {"chin": [1, 2, 3]}}')
    died = subprocess.run([sys.executable, "-c", KILLED, folder.resolve()], cwd=Path(__file__).parents[3])
    assert died.returncode == 9
    (folder / "head.obj").write_bytes(b"sculpted since")
    assert len(autorig.load(folder).vertices) == len(sample_rig(side=10).vertices)
    assert {b"sculpted since", b'{"points": {"chin": [1, 2, 3]}}'} <= set(visible(folder).values())


def test_two_saves_at_once_take_turns(folder, tmp_path, monkeypatch):
    """The second is ready to move its files in when the first is halfway through moving its own."""
    first, second = sample_rig(side=10), sample_rig(side=11)
    autorig.save(second, tmp_path / "alone")
    drawing, halfway, draw = threading.Event(), threading.Event(), preview.preview

    def wait_to_draw(rig):
        if rig.vertices is second.vertices:
            drawing.set()
            assert halfway.wait(60)
        return draw(rig)

    def pausing(move):
        def call(source, target):
            move(source, target)
            if Path(target) == folder / "head.obj" and not halfway.is_set():
                halfway.set()
                with contextlib.suppress(TimeoutError):
                    other.result(2)  # seconds in which it would get through, but for the lock

        return call

    monkeypatch.setattr(preview, "preview", wait_to_draw)
    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, pausing(getattr(os, name)))
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(autorig.save, second, folder)
        assert drawing.wait(60)
        autorig.save(first, folder)
        other.result()
    assert visible(folder) == visible(tmp_path / "alone")
