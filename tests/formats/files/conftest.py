"""A small rig that is quick to save."""

import shutil

import numpy as np
import pytest

import autorig
from tests.formats.sample_rig import sample_rig


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Drawing the preview takes most of a save's time, so it is left out for the whole module."""
    folder = tmp_path_factory.mktemp("original") / "rig"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("autorig.render.preview.preview", lambda rig: np.zeros((4, 4, 3), np.uint8))
        autorig.save(sample_rig(), folder)
        yield folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "work" / "rig")
