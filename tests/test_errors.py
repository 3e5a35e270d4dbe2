"""The kinds of error that the GUI and batches tell apart."""

import pickle
from pathlib import Path

import pytest

from autorig import pipeline
from autorig.errors import InputError, NoFaceError, SidesSwappedError
from autorig.formats.job import Job
from autorig.rig.record import Tags


@pytest.mark.parametrize("kind", [InputError, NoFaceError, SidesSwappedError])
def test_an_error_keeps_its_kind_when_its_file_is_named(kind, monkeypatch):
    def refuse(*arguments):
        raise kind("a fault.")

    monkeypatch.setattr(pipeline, "fit_mesh", refuse)
    with pytest.raises(kind) as caught:
        pipeline.fit_job(Job(mesh=None, tags=Tags(), notes=(), blamed=Path("head.obj")), None, None)
    assert str(pickle.loads(pickle.dumps(caught.value))) == f"head.obj: {kind('a fault.')}"
