"""Heads that stand out from their library."""

from dataclasses import replace

import numpy as np
import pytest

from autorig.batch import publish
from autorig.batch.describe import proportions
from autorig.batch.outliers import FEWEST_HEADS, LENGTHS, standing_out
from tests.batch.libraries import record, stored_batch

MOUTH = "width of the mouth"


def library(count, seed=0, variety=1.0):
    random = np.random.default_rng(seed)
    return {
        f"{number}.obj": {name: float(random.lognormal(0, variety * length[3])) for name, length in LENGTHS.items()}
        for number in range(count)
    }


@pytest.mark.parametrize(("count", "variety"), [(12, 1), (40, 1), (40, 0.02), (40, 0), (300, 1.5)])
def test_the_odd_head_is_found_and_hardly_any_other(count, variety):
    alarms = 0
    for seed in range(10):
        heads = library(count, seed, variety)
        heads["0.obj"][MOUTH] = 2.2
        reasons = standing_out(heads)
        assert MOUTH in reasons.pop("0.obj")
        alarms += len(reasons)
    assert alarms <= 10 * count / 200


def test_nothing_is_claimed_of_a_tiny_library():
    heads = library(FEWEST_HEADS - 1)
    heads["0.obj"][MOUTH] = 3
    assert standing_out(heads) == {}


def test_a_second_kind_of_head_and_missing_points_are_no_alarm():
    heads = library(100)
    for number in range(20):
        heads[f"{number}.obj"][MOUTH] *= 0.5
        del heads[f"{number + 50}.obj"]["width of the nose"]
    assert standing_out(heads) == {}


def test_a_rig_has_every_length(small_rig):
    lengths = proportions(small_rig)
    assert lengths.keys() == LENGTHS.keys() and min(lengths.values()) > 0.1


def test_it_is_marked_for_review_and_not_worked_out_twice(tmp_path, monkeypatch):
    heads = library(20)
    heads["7.obj"][MOUTH] = 0.5
    out = stored_batch(tmp_path / "out", [replace(record(name), proportions=heads[name]) for name in heads])
    entries = publish.publish(out)
    assert [entry.name for entry in entries if entry.status == "review"] == ["7.obj"] == [entries[0].name]
    assert "less than is usual" in entries[0].reasons[0]
    monkeypatch.delattr(publish, "standing_out")
    assert publish.publish(out) == entries
