import numpy as np
import pytest

from autorig.mesh.easing import smoothstep
from autorig.mesh.fields import adjacency, edge_distance, edge_lengths, harmonic_fill, smooth
from autorig.mesh.topology import border_vertices, unique_edges
from tests.mesh.shapes import grid

VERTICES, QUADS = grid(7)
EDGES = unique_edges(QUADS)[0]


def test_edge_distance_is_to_the_nearest_source_and_ends_at_the_limit():
    lengths = adjacency(EDGES, 49, edge_lengths(2 * VERTICES, EDGES))
    expected = 2 * np.minimum(VERTICES.sum(1), 12 - VERTICES.sum(1))
    assert edge_distance(lengths, np.array([0, 48]), 7) == pytest.approx(np.where(expected > 7, np.inf, expected))


def test_a_harmonic_fill_restores_a_slope_and_zeroes_what_it_cannot_reach():
    known, slope = np.append(border_vertices(QUADS, 49), False), np.append(VERTICES @ (2, -1, 0), 0)
    filled = harmonic_fill(adjacency(EDGES, 50), known, np.where(known, slope, np.nan))
    assert filled == pytest.approx(slope, abs=1e-6)


def test_smoothing_spreads_a_spike_and_keeps_a_constant():
    spread = smooth(adjacency(EDGES, 49), np.c_[np.arange(49) == 24, np.ones(49)], 1)
    assert spread[[24, 23, 25, 17, 31, 0], 0] == pytest.approx([0.5, 0.125, 0.125, 0.125, 0.125, 0])
    assert spread[:, 1] == pytest.approx(1)


def test_easing_runs_either_way_and_stays_level_beyond():
    values = np.array([0.0, 2, 3, 4, 9])
    assert smoothstep(values, 2, 4).tolist() == [0, 0, 0.5, 1, 1]
    assert smoothstep(values, 4, 2).tolist() == [1, 1, 0.5, 0, 0]
