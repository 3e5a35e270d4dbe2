"""The built-in template's tags, and a user's copy of its folder. Lengths are cm."""

import re
import shutil

import numpy as np
import pytest

import autorig
from autorig.formats.templates.folder import SKIN_POINTS, generic_folder, generic_template
from autorig.mpeg4.points import POINTS

X, Y, Z = range(3)
# The standard's placement rules, for the left side: along an axis, a point is midway between two others,
MIDWAY = [
    ("2.6", X, "2.2", "2.4"),
    ("2.8", X, "2.3", "2.4"),
    *((point, X, "3.7", "3.11") for point in ("3.1", "3.3", "3.9", "3.13")),
    ("4.3", X, "4.1", "4.5"),
    ("5.1", Y, "8.3", "8.3"),
    ("8.5", X, "8.1", "8.3"),
    ("8.7", X, "8.2", "8.3"),
    ("9.12", Y, "9.6", "9.3"),
    ("9.13", Y, "9.6", "9.3"),
    ("10.3", Y, "10.1", "10.5"),
    ("11.5", Z, "11.4", "11.4"),
    ("11.6", Y, "3.5", "3.5"),
]
# or these points are in rising order.
RISING = [
    (X, "8.7", "2.11", "8.3"),
    (X, "3.5", "5.3", "3.7"),
    (Y, "9.15", "5.3", "9.12"),
    (X, "4.3", "11.3"),
    (Z, "10.4", "11.4", "10.2"),
    (Y, "2.1", "2.10", "8.2", "2.3", "8.1", "9.15", "9.3"),
    (Y, "3.9", "3.3", "3.1", "3.13", "4.3"),
]


def place(point):
    template = generic_template()
    return template.markers["LEFT_EYE_CENTER"] if point == "3.5" else template.position(point)


def test_the_tags_are_mirror_symmetric():
    for point in SKIN_POINTS:
        assert place(point) == pytest.approx(place(POINTS[point].mirror) * (-1, 1, 1), abs=0.01), point
        assert (place(point)[X] > 0.1) == POINTS[point].name.startswith("left"), point
    markers = generic_template().markers
    assert markers["LEFT_EYE_CENTER"] == pytest.approx(markers["RIGHT_EYE_CENTER"] * (-1, 1, 1))
    assert markers["7.1"][X] == markers["JAW_CENTER"][X] == 0


@pytest.mark.parametrize(("point", "axis", "one", "other"), MIDWAY)
def test_a_tag_is_where_the_standard_puts_it(point, axis, one, other):
    """To a millimetre, or to a twentieth of the span if that is more."""
    ends = place(one)[axis], place(other)[axis]
    assert place(point)[axis] == pytest.approx(np.mean(ends), abs=max(0.1, np.ptp(ends) / 20))


@pytest.mark.parametrize("rule", RISING, ids=str)
def test_tags_are_in_the_standards_order(rule):
    assert (np.diff([place(point)[rule[0]] for point in rule[1:]]) > 0).all()


def test_the_tongue_and_teeth_are_tagged_by_the_standard(template_rig):
    middle = template_rig.position("2.2")[X]
    for point in ("6.1", "6.2", "9.8", "9.9", "9.10", "9.11"):
        assert template_rig.position(point)[X] == pytest.approx(middle, abs=0.1), point
    for edge in ("6.3", "6.4"):
        assert template_rig.position(edge)[Z] == pytest.approx(template_rig.position("6.2")[Z], abs=0.1)


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(generic_folder(), tmp_path / "template")


def rewrite(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(encoding="utf-8"), count=1, flags=re.MULTILINE)
    assert count == 1
    path.write_text(text, encoding="utf-8")


def test_a_changed_tag_takes_effect(copy, head_file, template_rig):
    vertex = int(np.linalg.norm(generic_template().vertices - place("5.1") - (0.5, 1.2, 0), axis=1).argmin())
    rewrite(copy / "points.toml", r'^"5\.1" = .*', f'"5.1" = {{ vertices = [{vertex}] }}')
    rig = autorig.fit(head_file, mesh="template", template=copy)
    assert rig.position("5.1") == pytest.approx(rig.vertices[vertex])
    assert np.linalg.norm(rig.position("5.1") - template_rig.position("5.1")) > 0.8
    assert (rig.pose({"puff_l_cheek": 100}) - rig.vertices)[vertex, X] == pytest.approx(rig.fapu["ES0"] * 100 / 1024)


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "cause"),
    [
        ("points.toml", r'^"9\.3" = .*', "", "9.3"),
        ("points.toml", r'^"9\.3" = .*', '"9.3" = { vertices = [999999] }', "9.3"),
        ("points.toml", r'^"9\.3" = .*', '"9.3" = { vertices = [1, 2], weights = [1] }', "weight"),
        ("points.toml", r'^"9\.3" = .*', '"9.3" = {', "points.toml"),
        ("template.toml", r"^format = \d+", "format = 99", "Upgrade"),
        ("template.toml", r"^scale = \S+", "scale = 0", "zero"),
        ("template.toml", r"^mouth = .*", "mouth = [1, 2000]", "edge loop"),
        ("weights.toml", r'^shape = "\w+"', 'shape = "blob"', "blob"),
    ],
)
def test_a_wrong_line_is_named(copy, head_file, name, pattern, replacement, cause):
    rewrite(copy / name, pattern, replacement)
    with pytest.raises(autorig.InputError, match=cause):
        autorig.fit(head_file, template=copy)


@pytest.mark.parametrize("kept", [None, 0, 5000], ids=["missing", "empty", "cut short"])
def test_damaged_geometry_is_refused(copy, head_file, kept):
    path = copy / "geometry.npz"
    data = path.read_bytes()
    path.unlink()
    if kept is not None:
        path.write_bytes(data[:kept])
    with pytest.raises(autorig.InputError, match=re.escape(str(copy))):
        autorig.fit(head_file, template=copy)
