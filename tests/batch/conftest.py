from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import autorig
from autorig import pipeline
from autorig.batch import describe, one_head, run
from autorig.batch.task import Outcome, Task, from_line, to_line
from autorig.render import preview
from tests.batch.libraries import add_head
from tests.formats.sample_rig import sample_rig


@pytest.fixture(scope="session")
def small_rig(tmp_path_factory):
    return autorig.fit(add_head(tmp_path_factory.mktemp("small") / "head.obj"))


class InlinePool:
    """Does a worker's job in this process."""

    def close(self):
        pass

    def outcomes(self, tasks):
        for task in tasks:
            one_head.prepare(task.settings)
            yield task, from_line(to_line(one_head.do(from_line(to_line(task), Task))), Outcome)


@pytest.fixture
def quick(tmp_path, monkeypatch):
    """A batch whose fit and pictures are instant, for testing what is done when. `run` gives the heads it fitted."""
    batch = SimpleNamespace(heads=tmp_path / "heads", out=tmp_path / "out", fits=[], during_fit=lambda: None)
    rig = sample_rig()

    def fit_mesh(mesh, tags, template, options):
        batch.fits.append(tags.input_name)
        batch.during_fit()
        return replace(rig, tags=tags, reasons=("look at it",), notes=())

    def run_again(**options):
        batch.fits.clear()
        batch.result = run.run_batch(batch.heads, batch.out, **options)
        return sorted(batch.fits)

    blank = np.zeros((8, 8, 3), np.uint8)
    monkeypatch.setattr(pipeline, "fit_mesh", fit_mesh)
    monkeypatch.setattr(one_head, "topology_of", lambda mesh: "")
    monkeypatch.setattr(preview, "preview", lambda rig: blank)
    monkeypatch.setattr(describe, "portrait", lambda *arguments: blank)
    monkeypatch.setattr(describe, "proportions", lambda rig: {})
    monkeypatch.setattr(run, "LocalPool", lambda jobs: InlinePool())
    batch.heads.mkdir()
    batch.run = run_again
    return batch
