"""Heads that are not human, and templates made from rigs."""

from dataclasses import replace

import numpy as np
import pytest

import autorig
from autorig.formats.templates.folder import generic_template, read_template
from autorig.mesh.easing import smoothstep
from autorig.mpeg4.parts import Role
from autorig.mpeg4.points import FIVE_CLICKS
from autorig.synthetic import scan_like_head
from tests.scans import area_in_view, misses, write_scan

MORE_CLICKS = ("3.8", "3.11", "3.1", "3.2", "3.3", "3.4", "9.15", "8.1", "8.2", "2.2", "2.1", "2.13", "2.14", "9.12")


def muzzled(seed, length):
    """A scan whose nose and mouth are drawn far forward, and its true points."""
    head = scan_like_head(seed, triangles=20_000, coloured=False, posed=False)

    def drawn(points):
        x, y, z = points.T
        forward = (
            length
            * smoothstep(-y, 0, 6)
            * (1 - smoothstep(np.abs(x), 0, 5.5))
            * smoothstep(z, -6, 1)
            * smoothstep(y, -15, -10)
        )
        return np.stack([x, y, z + forward], axis=-1)

    return head.mesh.moved(drawn(head.mesh.vertices)), {name: drawn(point) for name, point in head.points.items()}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    mesh, truth = muzzled(1, 6)
    clicks = {name: truth[name] for name in (*FIVE_CLICKS, *MORE_CLICKS)}
    return autorig.fit(write_scan(tmp_path_factory.mktemp("muzzle"), mesh, clicks))


def test_a_smile_pulls_the_corners_back_along_a_muzzle(first, own_rig):
    def back_for_sideways(rig):
        moved = rig.position("8.3", rig.pose({6: 100, 53: 100})) - rig.position("8.3")
        return -moved[2] / moved[0]

    assert back_for_sideways(first) > max(1, 1.5 * back_for_sideways(own_rig))
    assert area_in_view(first, first.pose({19: 1024}), "3.5", Role.LEFT_EYE) < 0.02


def test_the_second_of_a_kind_needs_five_clicks(first, tmp_path):
    autorig.save_template(first, tmp_path / "template")
    assert not read_template(tmp_path / "template").human
    mesh, truth = muzzled(2, 5.5)
    scan = write_scan(tmp_path / "second", mesh, {name: truth[name] for name in FIVE_CLICKS})
    assert misses(autorig.fit(scan, template=tmp_path / "template"), truth).mean() < 0.25
    with pytest.raises(autorig.InputError, match="cannot find a face by itself"):
        autorig.fit(write_scan(tmp_path / "bare", mesh), template=tmp_path / "template")


@pytest.mark.parametrize("holds_its_template", [True, False])
def test_a_template_has_the_shape_of_its_rig(own_rig, tmp_path, holds_its_template):
    autorig.save_template(own_rig if holds_its_template else replace(own_rig, template_shape=None), tmp_path)
    made = read_template(tmp_path)
    assert made.human
    assert made.detector

    def proportions(head):
        spans = np.array([head.position(name) - head.position("9.15") for name in ("3.7", "8.3", "9.3", "2.1", "8.2")])
        return np.linalg.norm(spans, axis=1) / np.linalg.norm(spans[0])

    apart = np.abs(proportions(made) - proportions(own_rig)).max()
    assert apart < min(0.02, np.abs(proportions(generic_template()) - proportions(own_rig)).max())


def test_a_template_never_replaces_a_folder(own_rig, tmp_path):
    (tmp_path / "points.toml").write_text("mine")
    with pytest.raises(autorig.InputError, match="something is there already"):
        autorig.save_template(own_rig, tmp_path)
    assert (tmp_path / "points.toml").read_text() == "mine"
