import shutil

import pytest

from autorig.batch.publish import publish
from autorig.errors import InputError
from autorig_gui.review import LEFT, Review
from tests.batch.libraries import record, stored_batch, summary, wait_for


@pytest.fixture
def queue(tmp_path):
    heads = [record("fine.obj"), record("odd.obj", "review", "the Left eye"), record("bad.obj", "failed", "no face")]
    publish(stored_batch(tmp_path / "out", heads))
    queue = Review()
    queue.open(tmp_path / "out")
    return queue


def finish(queue):
    problems = []
    wait_for(lambda: problems.extend(queue.collect()) or not queue.writing)
    return problems


def names(queue, *filters):
    return [entry.name.removesuffix(".obj") for entry in queue.shown(*filters)]


def test_filters_and_counts(queue):
    assert names(queue) == ["bad", "odd", "fine"]
    assert names(queue, LEFT) == ["bad", "odd"]
    assert names(queue, "ok") == ["fine"]
    assert names(queue, LEFT, "EYE left") == ["odd"]
    assert queue.counts() == {"all": 3, "left": 2, "failed": 1, "review": 1, "ok": 1}


def test_an_acceptance_shows_at_once_is_stored_and_moves_no_row(queue):
    queue.accept("odd.obj")
    assert names(queue, LEFT) == ["bad"]
    assert finish(queue) == []
    assert summary(queue.out)["odd.obj"]["accepted"]
    assert names(queue) == ["bad", "odd", "fine"]
    queue.accept("odd.obj", accepted=False)
    finish(queue)
    assert not summary(queue.out)["odd.obj"]["accepted"]


def test_a_failed_head_cannot_be_accepted(queue):
    with pytest.raises(InputError, match="no rig"):
        queue.accept("bad.obj")


def test_an_acceptance_that_cannot_be_stored_is_taken_back(queue):
    stored_batch(queue.out, [record("fine.obj")])
    queue.accept("odd.obj")
    assert ["no longer in this batch" in problem for problem in finish(queue)] == [True]
    assert not queue.entries["odd.obj"].accepted


def test_tags_alone_a_rig_from_elsewhere_and_a_bad_folder_change_nothing(queue, tmp_path, rig_folder):
    queue.rig_saved(shutil.copytree(rig_folder, tmp_path / "odd"))
    (queue.out / "bad").mkdir()
    shutil.copy(rig_folder / "tags.json", queue.out / "bad")
    queue.rig_saved(queue.out / "bad")
    assert not queue.writing
    with pytest.raises(InputError):
        queue.open(tmp_path)
    assert (queue.out, len(queue.entries)) == (tmp_path / "out", 3)
