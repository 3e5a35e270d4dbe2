"""The template is painted here with a line whose height is known. Lengths are cm."""

from dataclasses import replace

import numpy as np
import pytest

from autorig.fit.anchors import LOOSE
from autorig.fit.colour_cues import anchor_lip_line
from autorig.fit.scan import prepare_scan
from autorig.formats.templates.folder import generic_template
from autorig.mesh.record import Mesh
from autorig.mpeg4.points import Point
from tests.sculpted.face import tube


def anchors_on_board(*lines):
    """A flat board before the lips has no shape to go by. Each line is (height above the rim, darkness, slope)."""
    template = generic_template()
    lip = template.position(Point.UPPER_LIP_INNER)
    x, y = (each.ravel() for each in np.meshgrid(np.linspace(-4, 4, 41), np.linspace(-1.5, 1.5, 151)))
    quads = tube(151, 41).reshape(150, 41, 4)[:, :-1].reshape(-1, 4)
    light = np.full(len(x), 0.7)
    for height, darkness, slope in lines:
        light *= 1 - darkness * np.exp(-(((y - height - slope * x) / 0.06) ** 2))
    board = Mesh.from_faces(lip + np.c_[x, y, 0 * x], quads, colours=np.outer(light, (1, 0.8, 0.7)))
    level = template.vertices.copy()
    level[template.mouth.ring(0), 1] = lip[1]
    anchors = anchor_lip_line(template, board, prepare_scan(board, board.vertices), level)
    return replace(anchors, targets=anchors.targets - lip), anchors.misses(level)


@pytest.mark.parametrize(("height", "slope"), [(0.2, 0), (-0.25, 0), (0, 0.08)])
def test_the_rim_is_pulled_up_or_down_to_the_dark_line(height, slope):
    anchors, misses = anchors_on_board((height, 0.7, slope))
    x = anchors.targets[:, 0]
    assert x.min() < -1.5 and x.max() > 1.5
    assert misses[:, 1] == pytest.approx(height + slope * x, abs=0.03)
    assert not misses[:, [0, 2]].any()
    assert (anchors.errors[:, 1] < 0.1).all() and (anchors.errors[:, [0, 2]] == LOOSE).all()


def test_a_faint_shadow_nearer_to_the_rim_does_not_win():
    _, misses = anchors_on_board((0.25, 0.7, 0), (-0.05, 0.2, 0))
    assert misses[:, 1] == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize("lines", [[], [(1, 0.7, 0)]], ids=["even", "a moustache"])
def test_without_a_line_nearby_the_rim_is_left_alone(lines):
    anchors, misses = anchors_on_board(*lines)
    assert np.abs(misses).max() < 0.01
    assert (anchors.errors == LOOSE).all()
