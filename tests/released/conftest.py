"""What the release offered and what it stored. Both lie in pytest's cache: `--cache-clear` makes them again."""

import json
import shutil
from importlib.util import find_spec

import pytest

from tests.consumers.needs import need
from tests.released import release


@pytest.fixture(scope="session")
def released(pytestconfig):
    """The release's public names and commands, as `list_interface.py` gives them."""
    source = release.unpacked(pytestconfig.cache.mkdir("released"))
    listed = json.loads(release.run_script(source, release.HERE / "list_interface.py"))
    assert source.samefile(listed["source"])
    return listed


@pytest.fixture(scope="session")
def stored(pytestconfig):
    """The folder that `store_work.py` describes. Treat it as read-only."""
    return release.stored_work(pytestconfig.cache.mkdir("released"))


@pytest.fixture
def copy_of(stored, tmp_path):
    return lambda name: shutil.copytree(stored / name, tmp_path / name)


@pytest.fixture
def library(stored, tmp_path):
    """A folder with one head, ann.obj, and its clicks."""
    return shutil.copytree(stored / "library", tmp_path / "heads", ignore=shutil.ignore_patterns("men", "broken.obj"))


@pytest.fixture
def scheduler(tmp_path):
    """A Dask cluster of one worker, on loopback."""
    need(find_spec("distributed"), "the `cluster` extra")
    from distributed import LocalCluster

    place = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path / "dask"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", **place) as cluster:
        yield cluster.scheduler
