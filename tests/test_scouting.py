"""The command shares its work with a second process, and the library does not."""

import subprocess
import sys
from concurrent.futures import Future

import pytest

import autorig
from autorig.fit.detect import networks
from autorig.scouting import await_scout
from tests.scans import write_scan
from tests.test_cores import needs_forks


@pytest.mark.skipif(not networks.available(), reason="LiteRT has no wheel for this platform")
def test_the_command_writes_the_same_files_as_the_library(head, tmp_path):
    scan = write_scan(tmp_path, head.mesh)
    subprocess.run([sys.executable, "-m", "autorig", "fit", scan, "-o", tmp_path / "command"], check=True)
    autorig.save(autorig.fit(scan), tmp_path / "library")
    for name in ("preview.png", "head.obj", "rig.json"):
        assert (tmp_path / "command" / name).read_bytes() == (tmp_path / "library" / name).read_bytes(), name


@needs_forks
@pytest.mark.skipif(not networks.available(), reason="LiteRT has no wheel for this platform")
def test_the_preview_that_was_drawn_ahead_is_the_one_that_is_saved(head, tmp_path):
    program = """if True:
        import sys, autorig
        from autorig import cores
        with cores.partnership():
            rig = autorig.fit(sys.argv[1])
            print(len(cores._orders))
            autorig.save(rig, sys.argv[2])
            print(len(cores._orders))
    """
    command = [sys.executable, "-c", program, write_scan(tmp_path, head.mesh), tmp_path / "rig"]
    assert subprocess.run(command, check=True, capture_output=True, text=True).stdout.split() == ["1", "1"]


def test_a_scout_that_failed_leaves_the_search_to_the_fit():
    scout = Future()
    scout.set_exception(MemoryError())
    assert await_scout(scout) is None


@pytest.mark.skipif(not networks.available(), reason="LiteRT has no wheel for this platform")
def test_reading_a_head_and_seeking_its_face_do_not_wait_for_scipy(head, tmp_path):
    program = """if True:
        import pathlib, sys
        from autorig.formats.job import read_job
        from autorig.scouting import search
        search(read_job(pathlib.Path(sys.argv[1]), None, None).mesh, {})
        print(*sys.modules)
    """
    command = [sys.executable, "-c", program, write_scan(tmp_path, head.mesh)]
    loaded = set(subprocess.run(command, check=True, capture_output=True, text=True).stdout.split())
    assert "ai_edge_litert" in loaded
    assert not loaded & {"scipy.sparse", "scipy.spatial", "scipy.ndimage", "scipy.linalg"}
