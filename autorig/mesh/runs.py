"""Runs of unequal length that lie end to end in one array, such as the corners of polygons."""

import numpy as np

from autorig.arrays import Integers


def run_starts(counts: Integers) -> Integers:
    """(R,) where each of the runs of these (R,) lengths starts."""
    return np.asarray(np.cumsum(counts) - counts)


def run_items(counts: Integers) -> tuple[Integers, Integers]:
    """For each item of the runs of these (R,) lengths: its run, and how far along that it is."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - run_starts(counts).take(run)
